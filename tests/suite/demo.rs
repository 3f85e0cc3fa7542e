//! The demo, with each command that its shell suggests.

use std::process::Command;

use argo_testkit::Output;

use crate::suite::shell::binaries;

#[test]
fn each_suggested_command_finds_its_incident_and_the_lab_goes_afterwards() {
    let suggested = include_str!("../../demo/bashrc").lines().filter(|line| line.starts_with("  kubectl argo-"));
    let commands: Vec<_> = suggested.filter_map(|line| line.trim().split("  ").next()).collect();
    let script = format!("{}; echo \"$LAB\"", commands.join("; "));

    let demo = Output::of(Command::new("demo/run").arg(script).env("DEMO_BINARIES", binaries()), "").assert_exit(0);

    for finding in [
        "] Deployment shop/web",
        "[revision-missing",
        "[finalizer-unattended",
        "[namespace-not-watched",
        "] Ingress shop/",
        "[helm-ownership-missing",
        "argocd.backup",
    ] {
        assert!(demo.says(finding), "expected {finding:?} from {demo}");
    }
    let lab = demo.stdout.lines().last().unwrap();
    assert!(lab.contains("argo-demo-") && !std::path::Path::new(lab).exists(), "{lab}");
}
