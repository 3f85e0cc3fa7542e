//! Diagnosis against a cluster: what is read, by whom, and what is said.

use serde_json::json;

use crate::strays::STRAYS;
use crate::strays::stage::{lab, stray};

#[test]
fn a_stray_that_says_synced_is_described_and_its_capture_holds_no_secret() {
    let (report, capture) = STRAYS.on(lab(), "team-a/surveyed").assert_capture_replays();
    assert_eq!(report.findings(), ["namespace-not-watched Application/surveyed"]);
    assert_eq!(report.finding("namespace-not-watched")["confidence"], "certain");
    report
        .assert_says("It says Synced")
        .assert_says("It has 2 live resources")
        .assert_says("would hang on its finalizer until the namespace is watched, then delete its resources");
    assert!(!capture.contains("NEVER-PRINT"));
}

#[test]
fn a_named_stray_costs_no_write_and_no_list_of_the_fleet() {
    let lab = lab();
    let reader = lab.user("reader", None, json!([{"apiGroups": ["*"], "resources": ["*"], "verbs": ["get", "list"]}]));
    STRAYS.on(lab, "team-a/surveyed").kubeconfig(&reader).run().assert_exit(1);
    let requests = lab.plugin_requests("reader");
    assert!(requests.iter().any(|request| request.contains("applications/surveyed")), "{requests:?}");
    let mut lists = requests.iter().filter(|request| request.starts_with("list") && request.contains("/applications"));
    assert!(
        lists.next().is_some_and(|list| list.contains("/namespaces/team-a/")) && lists.next().is_none(),
        "{requests:?}"
    );
    STRAYS.on(lab, "").kubeconfig(&reader).run().assert_exit(1).assert_says("team-a");
    assert_eq!(lab.plugin_writes("reader"), Vec::<String>::new());
}

#[test]
fn a_one_namespace_user_is_told_what_was_not_seen() {
    let lab = lab();
    lab.namespace("limited");
    lab.apply(stray(&lab.repo("limited"), "limited", "limited"));
    let rules = json!([{"apiGroups": ["argoproj.io"], "resources": ["*"], "verbs": ["get", "list"]}]);
    let report = STRAYS.on(lab, "").kubeconfig(lab.user("tenant", Some("limited"), rules)).run();
    assert_ne!(report.code, 0, "{report}");
    report.assert_says("only limited could be read").assert_says("limited/limited").assert_never_says("team-a");
}

#[test]
fn files_are_judged_by_the_live_settings_and_the_cluster_is_not_blamed() {
    let lab = lab();
    let repo = lab.repo("unmerged");
    let manifests = format!("{}\n---\n{}", stray(&repo, "argocd", "right"), stray(&repo, "team-a", "wrong"));
    let report = STRAYS.on(lab, "-f - --with-cluster").stdin(format!("---\n{manifests}")).json().assert_exit(1);
    assert_eq!(report.findings(), ["namespace-not-watched Application/wrong"]);
    assert_eq!(report.finding("namespace-not-watched")["confidence"], "certain");
}
