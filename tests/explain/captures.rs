//! Rules on captures of a real Argo CD, whose comparisons came from Redis.

use crate::explain::EXPLAIN;

const FLEET: &str = "-f tests/explain/fixtures/faulty-fleet.capture.json";

/// Each app, a fact that its report must state, and its exact findings.
#[rustfmt::skip]
const APPS: &[(&str, &str, &[&str])] = &[
    ("annotation-too-long", "ServerSideApply=true", &["annotation-too-long ConfigMap/dashboards", "auto-sync-gave-up Application/annotation-too-long", "git-ahead ConfigMap/dashboards"]),
    ("auto-sync-gave-up", "exists now", &["auto-sync-gave-up Application/auto-sync-gave-up", "git-ahead ConfigMap/settings"]),
    ("bad-path", "no folder apps/shop", &["path-missing Application/bad-path"]),
    ("crd-defaults", "roles[shop].connectionLimit: Git unset, live -1", &["schema-default Cluster/db", "schema-default ExternalSecret/db-password"]),
    ("deleted-branch", "--from v2_deployment", &["revision-missing Application/deleted-branch"]),
    ("destination-denied", "spec.destinations has only team-*", &["project-denied AppProject/destination-denied"]),
    ("diff-option-misplaced", "is in syncOptions", &["option-ineffective Application/diff-option-misplaced", "schema-default Cluster/db"]),
    ("git-ahead", r#"data.level: Git "debug", live "info""#, &["auto-sync-off Application/git-ahead", "git-ahead Application/git-ahead"]),
    ("healthy-lookalikes", "is Synced", &[]),
    ("helm-random", "data.password: differs (values hidden)", &["unstable-render Deployment/web", "unstable-render Secret/login"]),
    ("helm-render-error", "level must be set", &["render-failed Application/helm-render-error"]),
    ("hook-stuck", "PreSync hook Job migrate", &["git-ahead ConfigMap/settings", "sync-waiting Job/migrate"]),
    ("hpa-replicas", "web-scaler", &["autoscaler-conflict Deployment/web", "self-heal-off Application/hpa-replicas"]),
    ("ignore-rule-misses", r#"Its group is """#, &["controller-overwrite Receiver/hook", "ignore-rule-ineffective Application/ignore-rule-misses", "self-heal-off Application/ignore-rule-misses"]),
    ("immutable-field", "spec.selector", &["auto-sync-gave-up Application/immutable-field", "git-ahead Deployment/web", "immutable-field Deployment/web"]),
    ("manual-edit", "with kubectl-edit", &["manual-change Deployment/web", "self-heal-off Application/manual-edit"]),
    ("missing-crd", "no CRD for Monitor", &["auto-sync-gave-up Application/missing-crd", "crd-missing Monitor/web", "git-ahead Application/missing-crd"]),
    ("missing-namespace", "CreateNamespace=true", &["auto-sync-gave-up Application/missing-namespace", "git-ahead ConfigMap/settings", "namespace-missing Namespace/missing-namespace"]),
    ("prune-off", "--allow delete", &["prune-disabled ConfigMap/retired"]),
    ("repo-unreachable", "the host does not answer", &["repo-unreachable Application/repo-unreachable"]),
    ("secret-drift", "data.password: differs (values hidden)", &["manual-change Secret/login", "self-heal-off Application/secret-drift"]),
    ("shared-resource", "shared-resource-rival", &["self-heal-off Application/shared-resource", "shared-resource ConfigMap/settings"]),
    ("shared-resource-rival", "is Synced", &[]),
    ("sync-window", "no break in sight", &["git-ahead ConfigMap/settings", "sync-window AppProject/sync-window"]),
    ("synced-but-degraded", "ProgressDeadlineExceeded", &["health-degraded Deployment/web"]),
    ("unknown-field", "did you mean retention?", &["field-dropped Queue/orders"]),
    ("value-normalised", r#"Git "2048Mi", live "2Gi""#, &["list-reordered Cache/sessions", "value-normalised Cache/sessions"]),
    ("webhook-rewrite", "The webhook image-mirror", &["admission-mutation Deployment/web"]),
];

#[test]
fn each_fault_gets_exactly_its_findings() {
    let capture = std::fs::read_to_string("tests/explain/fixtures/faulty-fleet.capture.json").unwrap();
    for (app, fact, findings) in APPS {
        let run = EXPLAIN.offline("-f -").stdin(capture.as_str()).args([*app]);
        assert_eq!(run.json().findings(), *findings, "{app}");
        run.run().assert_says(fact).assert_exit(i32::from(!findings.is_empty()));
    }
}

#[test]
fn a_fleet_is_grouped_by_cause() {
    let report = EXPLAIN.offline(FLEET).json();
    let by_hand = ["Application/manual-edit", "Application/secret-drift", "Secret/login"];
    assert_eq!(report.related("manual-change"), by_hand);
    assert_eq!(report.json()["evidence"], serde_json::json!({"redis": 20}));
}

#[test]
fn ignoring_a_code_leaves_its_remedy_out_of_the_plan() {
    let plan = |ignored: &str| EXPLAIN.offline(FLEET).args(format!("--fix --dry-run {ignored}")).run();
    plan("").assert_says("Sync Deployment manual-edit/web").assert_says("is not synced here");
    plan("--ignore manual-change,prune-disabled")
        .assert_says("ServerSideDiff=true")
        .assert_never_says("manual-edit/web");
}

#[test]
fn the_example_reads_as_documented() {
    let report = EXPLAIN.offline("-f examples/explain-defaulted-fields.json").run().assert_exit(1);
    let manual = std::fs::read_to_string("docs/explain.md").unwrap();
    let words = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ");
    assert!(words(&manual).contains(&words(&report.stdout)), "docs/explain.md should show:\n{report}");
}

#[test]
fn yes_needs_a_fix_and_a_selection() {
    EXPLAIN.offline("shop --yes").run().assert_exit(2).assert_says("add --fix");
    EXPLAIN.offline("--fix --yes").run().assert_exit(2).assert_says("--yes needs a name, -l or --all");
}
