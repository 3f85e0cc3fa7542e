//! The same binaries, run by the real argocd.

use crate::suite::shell::{Shell, application, plugins};

#[test]
fn argocd_frees_a_stuck_app_and_its_commands_are_spelt_its_way() {
    let shell = Shell::linked();
    application(shell.lab, "argocd", "by-argocd", Some("example.com/retired"));

    shell
        .run("argocd unstick by-argocd --kube-context lab --dry-run")
        .assert_exit(1)
        .assert_says("argocd unstick by-argocd");
    shell.run("argocd unstick by-argocd --yes --allow skip-cleanup").assert_exit(0);

    assert!(!shell.lab.exists("argocd", "application/by-argocd"));
}

#[test]
fn help_spells_the_command_as_it_was_typed() {
    let shell = Shell::linked();
    for plugin in plugins() {
        for command in [format!("argocd {plugin}"), format!("kubectl argo-{plugin}")] {
            shell.run(format!("{command} --help")).assert_exit(0).assert_says(&format!("Usage: {command} "));
        }
    }
}

#[test]
fn server_is_refused_since_it_means_something_else_there() {
    let shell = Shell::linked();
    let refused = shell.run(format!("argocd explain --server 127.0.0.1:{}", shell.lab.port("API")));
    refused.assert_exit(2).assert_says("--kube-context");
}

#[test]
fn json_is_whole_on_success_and_otherwise_comes_with_a_warning() {
    let shell = Shell::linked();
    let command = format!("argocd adopt -o json -f {}/examples/adopt-plain-manifests.json", env!("CARGO_MANIFEST_DIR"));

    let spoilt = shell.run(&*command).assert_exit(1).assert_says("In a script, run `kubectl argo-adopt`");
    assert!(spoilt.stdout.trim_end().ends_with("exit status 1"), "{spoilt}");

    let whole = shell.run(format!("{command} --fail-on never")).assert_exit(0).assert_never_says("In a script");
    assert_eq!(whole.json()["plugin"], "argo-adopt");
}
