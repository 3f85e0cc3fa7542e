//! Rules on live objects alone, as when Argo CD's comparison is out of reach.

use serde_json::{Value, json};

use crate::explain::saved::{LAST_APPLIED, NEW, app, entry, explain, given, merged, object, out_of_sync};

/// The object as client-side apply left it, then changed by `drift`, with these further managers.
fn applied(manifest: Value, drift: Value, managers: &[(&str, Value)]) -> Value {
    let own = json!({"f:metadata": {"f:annotations": {format!("f:{LAST_APPLIED}"): {}}}});
    let entries = [("argocd-controller", own)].into_iter().chain(managers.iter().cloned());
    let entries: Vec<_> = entries.map(|(name, fields)| json!({"manager": name, "fieldsV1": fields})).collect();
    let record = json!({"metadata": {"annotations": {LAST_APPLIED: manifest.to_string()}, "managedFields": entries}});
    merged(merged(manifest, record), drift)
}

fn settings(writer: &str) -> Value {
    let manifest = object("v1", "ConfigMap", "settings", json!({"data": {"level": "info"}}));
    applied(manifest, json!({"data": {"level": "debug"}}), &[(writer, json!({"f:data": {"f:level": {}}}))])
}

fn crd(properties: Value) -> Value {
    let schema = json!({"openAPIV3Schema": {"properties": {"spec": {"properties": properties}}}});
    json!({
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": "clusters.example.com"},
        "spec": {
            "group": "example.com",
            "scope": "Namespaced",
            "names": {"kind": "Cluster", "plural": "clusters"},
            "versions": [{"name": "v1", "schema": schema}],
        },
    })
}

fn cluster(spec: Value) -> Value {
    object("example.com/v1", "Cluster", "db", json!({"spec": spec}))
}

fn findings(live: &Value, patch: Value, others: &[Value]) -> Vec<String> {
    let self_healing = merged(json!({"spec": {"syncPolicy": {"automated": {"selfHeal": true}}}}), patch);
    explain(&[&[out_of_sync(live, self_healing), live.clone()], others].concat()).findings()
}

#[test]
fn the_writer_decides_between_a_person_and_a_controller() {
    assert_eq!(findings(&settings("kubectl-patch"), json!({}), &[]), ["manual-change ConfigMap/settings"]);
    assert_eq!(findings(&settings("tuner"), json!({}), &[]), ["controller-overwrite ConfigMap/settings"]);
    let report = explain(&[out_of_sync(&settings("tuner"), json!({})), settings("tuner")]);
    assert_eq!(report.finding("controller-overwrite")["confidence"], "likely");
    assert_eq!(report.json()["evidence"], json!({"objects": 1}));
}

#[test]
fn kubectl_edit_is_seen_although_it_rewrites_the_record() {
    let manifest = object("v1", "ConfigMap", "settings", json!({"data": {"level": "debug"}}));
    let fields = json!({"f:data": {"f:level": {}}, "f:metadata": {"f:annotations": {format!("f:{LAST_APPLIED}"): {}}}});
    let live = applied(manifest, json!({}), &[("kubectl-edit", fields)]);
    assert_eq!(findings(&live, json!({}), &[]), ["manual-change ConfigMap/settings"]);
}

#[test]
fn what_argo_cd_overlooks_is_not_blamed() {
    let quota =
        object("v1", "ResourceQuota", "limits", json!({"spec": {"hard": {"cpu": "1000m", "pods": "1"}, "scopes": []}}));
    let drift =
        json!({"metadata": {"labels": {"extra": "1"}}, "spec": {"hard": {"cpu": "1", "pods": "2"}, "scopes": null}});
    let live = applied(quota, drift, &[("kubectl-patch", json!({"f:spec": {"f:hard": {"f:pods": {}}}}))]);
    let rule = json!({"kind": "ResourceQuota", "jsonPointers": ["/spec/hard/pods"]});
    let patch = json!({"spec": {"ignoreDifferences": [rule]}, "status": {"sync": {"revision": NEW}}});
    assert_eq!(findings(&live, patch, &[]), ["git-ahead ResourceQuota/limits"]);
}

#[test]
fn a_default_in_an_atomic_list_is_suspected_unless_git_has_moved() {
    let owner = json!({"manager": "argocd-controller", "operation": "Apply", "fieldsV1": {"f:spec": {"f:roles": {}}}});
    let live = |limit: i32| {
        merged(cluster(json!({"roles": [{"limit": limit}]})), json!({"metadata": {"managedFields": [owner]}}))
    };
    let crd = [crd(json!({"roles": {"items": {"properties": {"limit": {"default": -1}}}}}))];
    assert_eq!(findings(&live(-1), json!({}), &crd), ["schema-default Cluster/db"]);
    assert_eq!(findings(&live(5), json!({}), &crd), ["difference-unexplained Cluster/db"]);
    assert_eq!(findings(&live(-1), json!({"status": {"sync": {"revision": NEW}}}), &crd), ["git-ahead Cluster/db"]);
}

#[test]
fn a_missing_field_was_undeclared_empty_or_removed() {
    let crd = [crd(json!({"backup": {}, "size": {}}))];
    let without = |spec: Value| findings(&applied(cluster(spec), json!({"spec": null}), &[]), json!({}), &crd);
    assert_eq!(without(json!({"sise": 1})), ["field-dropped Cluster/db"]);
    assert_eq!(without(json!({"backup": false})), ["empty-value-dropped Cluster/db"]);
    assert_eq!(without(json!({"size": 1})), ["manual-change Cluster/db"]);
}

#[test]
fn a_resource_that_was_synced_and_is_gone_was_deleted() {
    let (gone, other) = (object("v1", "ConfigMap", "gone", json!({})), object("v1", "ConfigMap", "other", json!({})));
    let result = json!({"resources": [entry(&gone, json!({"status": "Synced"}))]});
    let app = out_of_sync(&gone, json!({"status": {"operationState": {"syncResult": result}}}));
    let report = explain(&[app, other]);
    assert_eq!(report.findings(), ["manual-change ConfigMap/gone", "self-heal-off Application/shop"]);
}

#[test]
fn a_leftover_is_prunable_protected_or_someone_elses() {
    let leftover = |metadata: Value| {
        let live = object("v1", "ConfigMap", "old", json!({"metadata": metadata}));
        let status =
            json!({"sync": {"status": "OutOfSync"}, "resources": [entry(&live, json!({"requiresPruning": true}))]});
        let report = given(&[app("shop", json!({"status": status})), live]).args("shop --fix --dry-run").json();
        (report.findings().join(", "), report.json()["plan"][0]["risk"].as_str().unwrap_or("no plan").to_owned())
    };
    let by = |manager: &str| json!({"managedFields": [{"manager": manager, "fieldsV1": {}}]});
    let protected = json!({"annotations": {"argocd.argoproj.io/sync-options": "Prune=false"}});
    assert_eq!(leftover(by("argocd-controller")), ("prune-disabled ConfigMap/old".into(), "delete".into()));
    assert_eq!(leftover(protected), ("prune-protected ConfigMap/old".into(), "none".into()));
    assert_eq!(leftover(by("operator")), ("tracking-copied ConfigMap/old".into(), "no plan".into()));
}

#[test]
fn a_rule_that_misses_is_told_from_one_for_another_resource() {
    let (live, other) = (settings("tuner"), object("v1", "ConfigMap", "other", json!({})));
    let with_rule = |name: &str, pointer: &str| {
        let resources = [entry(&live, json!({})), entry(&other, json!({"status": "Synced"}))];
        let rules = [json!({"kind": "ConfigMap", "name": name, "jsonPointers": [pointer]})];
        let found =
            findings(&live, json!({"spec": {"ignoreDifferences": rules}, "status": {"resources": resources}}), &[]);
        found.contains(&"ignore-rule-ineffective Application/shop".to_owned())
    };
    assert!(with_rule("setings", "/data/level"));
    assert!(with_rule("settings", "data.level"));
    assert!(!with_rule("other", "/data/level"));
    assert!(!with_rule("settings", "/data/size"));
}

#[test]
fn server_side_diff_counts_only_in_its_exact_spelling() {
    let with = |options: &str| {
        explain(&[app("shop", json!({"metadata": {"annotations": {"argocd.argoproj.io/compare-options": options}}}))])
            .findings()
    };
    assert_eq!(with("serverSideDiff=True"), ["option-ineffective Application/shop"]);
    assert!(with("IncludeMutationWebhook=true, ServerSideDiff=true").is_empty());
}

#[test]
fn no_secret_reaches_a_report_or_a_capture() {
    let login = object("v1", "Secret", "login", json!({"stringData": {"user": "hunter1", "password": "hunter2"}}));
    let drift = json!({"stringData": null, "data": {"user": "aHVudGVyMQ==", "password": "aHVudGVyMw=="}});
    let login = applied(login, drift, &[("kubectl-patch", json!({"f:data": {"f:password": {}}}))]);
    let env = |value: &str| json!({"spec": {"env": [{"name": "A", "value": value}], "args": [value]}});
    let pod = applied(object("v1", "Pod", "web", env("hunter4")), env("hunter5"), &[]);
    let resources = [entry(&login, json!({})), entry(&pod, json!({}))];
    let helm = json!({"helm": {"parameters": [{"name": "a", "value": "hunter6"}]}});
    let app = out_of_sync(&login, json!({"spec": {"source": helm}, "status": {"resources": resources}}));

    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("capture.json").display().to_string();
    let report = given(&[app, login, pod]).args(["shop", "--capture", &file]).run();
    let report = report.assert_says("data.password").assert_never_says("data.user").assert_says("env[A].value");
    let everything = format!("{report}{}", std::fs::read_to_string(&file).unwrap());
    assert!(!everything.contains("hunter") && !everything.contains("aHVudGVy"), "{everything}");
    assert_eq!(crate::explain::EXPLAIN.offline(["-f", &file]).run().stdout, report.stdout);
}
