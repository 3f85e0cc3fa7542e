//! What a release has stored still opens. Each folder holds files that the release wrote, in that version of the formats.

use std::collections::BTreeMap;
use std::fs;

use argo_testkit::{Lab, Suite};
use serde_json::{Value, json};

const SUITE: Suite = Suite::beside(env!("CARGO_BIN_EXE_kubectl-argo_explain"));
const V1: &str = "tests/released/v1";

#[test]
fn captures_of_version_1_give_the_findings_that_they_gave() {
    let recorded = fs::read_to_string(format!("{V1}/findings.txt")).unwrap();
    let mut expected = BTreeMap::<&str, Vec<&str>>::new();
    for (capture, finding) in recorded.lines().filter_map(|line| line.split_once(' ')) {
        expected.entry(capture).or_default().push(finding);
    }
    assert_eq!(expected.len(), fs::read_dir(format!("{V1}/captures")).unwrap().count());
    for (capture, findings) in expected {
        let plugin = capture.split('-').next().unwrap();
        let mut found = SUITE.offline(format!("{plugin} -f {V1}/captures/{capture}")).json().findings();
        found.dedup();
        assert_eq!(found, findings, "{capture}");
    }
}

#[test]
fn a_backup_of_version_1_verifies() {
    SUITE.offline(format!("backup verify {V1}/plain.backup")).run().assert_exit(0);
}

#[test]
fn a_journal_of_version_1_is_undone() {
    const OPTIONS: &str = "argocd.argoproj.io/compare-options";
    let lab = Lab::shared_bare();
    lab.apply(json!({
        "apiVersion": "argoproj.io/v1alpha1", "kind": "Application",
        "metadata": {"name": "crd-defaults", "namespace": "argocd", "annotations": {OPTIONS: "ServerSideDiff=true"}},
        "spec": {"project": "default", "destination": {"server": "https://kubernetes.default.svc"}},
    }));
    // Only the two UIDs differ from the cluster that it was written on.
    let journal = fs::read_to_string(format!("{V1}/explain-fix.jsonl")).unwrap();
    let journal = journal
        .replace("e8937d66-777d-4072-b227-fa268d0ac2ea", &lab.uid("", "namespace/kube-system"))
        .replace("99b26afe-d59c-420b-b457-9d35b2cade07", &lab.uid("argocd", "application/crd-defaults"));

    SUITE.on(lab, ["explain", "--undo", &lab.write("v1.jsonl", &journal), "--yes"]).run().assert_exit(0);
    assert_eq!(lab.app("crd-defaults")["metadata"]["annotations"][OPTIONS], Value::Null);
    lab.delete("argocd", "application/crd-defaults");
}
