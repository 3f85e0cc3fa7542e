//! What needs no cluster: bad input, stored formats and the report's text.

use crate::unstick::UNSTICK;

const STUCK: &str = "-f tests/unstick/fixtures/dead-operator.yaml";

#[test]
fn a_slip_gets_near_matches() {
    UNSTICK
        .offline(STUCK)
        .args("shpo")
        .run()
        .assert_exit(2)
        .assert_says("there is no Application argocd/shpo; did you mean `shop`?");
    UNSTICK.offline(STUCK).args("databse/orders").run().assert_exit(2).assert_says("did you mean database?");
    UNSTICK.offline(STUCK).args("argocd/shop").run().assert_exit(2).assert_says("say `shop -n argocd`");
    UNSTICK.offline(STUCK).args("a/b/c").run().assert_exit(2).assert_says("not of the form APP or KIND/NAME");
    UNSTICK.offline("--ignore pvc-inuse").run().assert_exit(2).assert_says("pvc-in-use");
}

#[test]
fn a_namesake_that_is_stuck_is_pointed_out_unless_the_namespace_was_given() {
    let unstick = UNSTICK.offline("web -f tests/unstick/fixtures/namesake.yaml");
    unstick.run().assert_says("argocd/web is not being deleted").assert_says("kubectl argo-unstick web -n shop");
    unstick.args("-n argocd").run().assert_exit(0).assert_never_says("shop");
}

#[test]
fn an_unreachable_server_gets_one_sentence() {
    let output = UNSTICK.offline("shop --server https://127.0.0.1:1").run().assert_exit(2).assert_says("127.0.0.1:1");
    assert_eq!((output.stdout.as_str(), output.stderr.lines().count()), ("", 1), "{output}");
}

#[test]
fn a_code_is_described_without_a_cluster() {
    UNSTICK.offline("--describe pvc-in-use").run().assert_exit(0).assert_says("No plan removes this finalizer.");
    UNSTICK.offline("--describe").run().assert_exit(0).assert_says("webhook-unavailable");
}

#[test]
fn a_plan_made_from_files_is_never_applied() {
    UNSTICK.offline(STUCK).args("shop --yes --allow skip-cleanup").run().assert_exit(1).assert_says("only a preview");
}

#[test]
fn a_capture_replaces_only_an_earlier_capture_and_brings_its_question() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("capture.json").display().to_string();
    let capture = UNSTICK.offline(STUCK).args(["database/orders", "--capture", &file]);
    std::fs::write(&file, "my notes").unwrap();
    capture.run().assert_exit(2).assert_says("is not a capture");
    assert_eq!(std::fs::read_to_string(&file).unwrap(), "my notes");

    std::fs::remove_file(&file).unwrap();
    capture.run().assert_exit(1);
    let findings = capture.json().json()["findings"].clone();
    assert_eq!(UNSTICK.offline(["-f", &file]).json().json()["findings"], findings);
    UNSTICK.offline(["namespace/other", "-f", &file]).run().assert_exit(2).assert_says("the capture was made for");
}

#[test]
fn a_version_1_capture_still_opens() {
    let replay = UNSTICK.offline("-f tests/unstick/formats/capture-v1.json").json().assert_exit(1);
    assert_eq!(replay.findings(), ["finalizer-unattended Database/orders"]);
}

#[test]
fn a_file_that_is_not_a_journal_is_refused() {
    UNSTICK.offline("--undo Cargo.toml").run().assert_exit(2).assert_says("is not a journal");
}

#[test]
fn the_report_fits_the_terminal_and_obeys_no_color() {
    let unstick = UNSTICK.offline(STUCK).args("shop");
    let mut coloured = unstick.terminal();
    coloured.finish();
    assert!(coloured.raw().contains("\x1b[31m"));
    assert!(coloured.text().lines().all(|line| line.trim_end().chars().count() <= 80), "{}", coloured.text());
    let mut plain = unstick.env("NO_COLOR", "1").terminal();
    plain.finish();
    assert!(!plain.raw().contains("\x1b[3"), "{}", plain.raw());
}
