//! A user's machine: a home of their own, the lab's programs, and the plugins.

use std::path::{Path, PathBuf};
use std::process::Command;

use argo_testkit::{Args, Lab, Output};
use tempfile::TempDir;

/// Every plugin's name, from the one list of them.
pub(crate) fn plugins() -> Vec<&'static str> {
    let names = include_str!("../../Cargo.toml").lines().filter_map(|line| line.strip_prefix("name = \"kubectl-argo_"));
    let names: Vec<_> = names.map(|name| name.trim_end_matches('"')).collect();
    assert!(names.contains(&"unstick"), "Cargo.toml has changed its shape");
    names
}

/// The folder that cargo built them in.
pub(crate) fn binaries() -> &'static str {
    env!("CARGO_BIN_EXE_kubectl-argo_unstick").trim_end_matches("/kubectl-argo_unstick")
}

pub(crate) struct Shell {
    pub(crate) lab: &'static Lab,
    home: TempDir,
    /// Where the plugins are installed.
    folder: PathBuf,
}

impl Shell {
    /// With no plugin, and krew's folder on `PATH`.
    pub(crate) fn bare() -> Self {
        let home = TempDir::new().unwrap();
        Self { lab: Lab::shared_bare(), folder: home.path().join(".krew/bin"), home }
    }

    /// With the plugins on `PATH`.
    pub(crate) fn installed() -> Self {
        Self { folder: binaries().into(), ..Self::bare() }
    }

    /// With their links too.
    pub(crate) fn linked() -> Self {
        let shell = Self::installed();
        shell.run("kubectl argo-unstick --install-links").assert_exit(0);
        shell
    }

    pub(crate) fn home(&self) -> &Path {
        self.home.path()
    }

    /// Runs a command in the home folder, far from the checkout.
    pub(crate) fn run(&self, line: impl Args) -> Output {
        let words = line.words();
        let path = format!("{}/.local/bin:{}:{}", self.home().display(), self.folder.display(), self.lab.var("PATH"));
        // argocd runs plugins from 3.1 on, whatever the version of the server.
        let needs_newer_client = words[0] == "argocd" && self.lab.predates([3, 1]);
        let program =
            if needs_newer_client { self.lab.tool("argocd-cli=3.1.9").join("argocd") } else { words[0].clone().into() };
        let mut command = Command::new(program);
        command.args(&words[1..]).current_dir(self.home()).env_clear();
        command.env("HOME", self.home()).env("PATH", path).env("KUBECONFIG", self.lab.kubeconfig());
        Output::of(command.env("KREW_NO_UPGRADE_CHECK", "1"), "")
    }
}

/// Makes an Application. One with a finalizer is then deleted, and hangs, since no controller runs.
pub(crate) fn application(lab: &Lab, namespace: &str, name: &str, finalizer: Option<&str>) {
    lab.apply(serde_json::json!({
        "apiVersion": "argoproj.io/v1alpha1", "kind": "Application",
        "metadata": {"namespace": namespace, "name": name, "finalizers": finalizer.as_slice()},
        "spec": {
            "project": "default",
            "source": {"repoURL": format!("{}/none.git", lab.var("LAB_GIT")), "path": "."},
            "destination": {"server": "https://kubernetes.default.svc", "namespace": "default"},
        },
    }));
    if finalizer.is_some() {
        lab.delete(namespace, &format!("application/{name}"));
    }
}
