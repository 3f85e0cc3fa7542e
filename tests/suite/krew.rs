//! From the packaging command to a diagnosis, by way of the real krew.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Command, Stdio};

use argo_testkit::Output;

use crate::suite::packaging::package;
use crate::suite::shell::{Shell, application, binaries, plugins};

/// Serves a folder on loopback for as long as it lives.
struct Server {
    process: Child,
    url: String,
}

impl Server {
    fn start(folder: &Path) -> Self {
        let mut command = Command::new("python3");
        command.args(["-u", "-m", "http.server", "--bind", "127.0.0.1", "0"]).current_dir(folder);
        let mut process = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        let mut greeting = String::new();
        BufReader::new(process.stdout.as_mut().unwrap()).read_line(&mut greeting).unwrap();
        Self { process, url: greeting.split(['(', ')']).nth(1).expect("a URL in brackets").to_owned() }
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

/// A run that reads the cluster. Most plugins survey it when given nothing.
fn survey(shell: &Shell, plugin: &str) -> Output {
    let arguments = match plugin {
        "adopt" => "--release packaged -n argocd --dry-run",
        "backup" => "create argocd.backup",
        "repoint" => "--no-remote",
        _ => "",
    };
    shell.run(format!("kubectl argo-{plugin} {arguments} -o json"))
}

#[test]
fn every_plugin_installs_from_an_index_and_runs() {
    let shell = Shell::bare();
    let (server, out) = (Server::start(shell.home()), shell.home().display().to_string());
    package(["--from", binaries(), "--any-size", "--out", &out, "--url", &server.url]).assert_exit(0);
    shell.run("sha256sum --check SHA256SUMS").assert_exit(0);
    shell.lab.kubectl("create configmap packaged -n argocd");
    shell.lab.kubectl("label configmap packaged -n argocd app.kubernetes.io/instance=packaged");

    shell.run(format!("kubectl krew index add argo {out}/index")).assert_exit(0);
    for plugin in plugins() {
        // Updating would also fetch krew's public index.
        shell.run(format!("kubectl krew install --no-update-index argo/argo-{plugin}")).assert_exit(0);
        let report = survey(&shell, plugin);
        assert!(report.code != 2 && report.json()["plugin"] == format!("argo-{plugin}"), "{report}");
    }

    shell.run("kubectl argo-doctor --install-links .krew/bin").assert_exit(2).assert_says("is krew's");
    shell.run("kubectl argo-doctor --install-links").assert_exit(0);
    for plugin in plugins() {
        shell.run(format!("kubectl __complete argo-{plugin} --fail")).assert_says("--fail-on");
        // Not into krew's store, whose paths change with each version.
        let target = shell.home().join(format!(".local/bin/argocd-{plugin}")).read_link().unwrap();
        assert_eq!(target, shell.home().join(format!(".krew/bin/kubectl-argo_{plugin}")));
    }
}

#[test]
fn a_plugin_installed_from_its_manifest_and_archive_frees_a_stuck_app() {
    let shell = Shell::bare();
    package(["argo-unstick", "--from", binaries(), "--any-size", "--out", shell.home().to_str().unwrap()])
        .assert_exit(0);
    application(shell.lab, "argocd", "packaged-stuck", Some("example.com/retired"));

    shell
        .run(["sh", "-c", "kubectl krew install --manifest argo-unstick.yaml --archive argo-unstick_*"])
        .assert_exit(0);
    shell.run("kubectl argo-unstick packaged-stuck --yes --allow skip-cleanup").assert_exit(0);

    assert!(!shell.lab.exists("argocd", "application/packaged-stuck"));
}
