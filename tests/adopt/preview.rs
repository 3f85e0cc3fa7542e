//! What Helm would break. Each prediction is held against what Helm then does.

use crate::adopt::site::{SHOP, Site, by_tiller, codes, planned, unlabelled};

const DATABASE: &str = "apiVersion: apps/v1
kind: StatefulSet
metadata: {name: NAME}
spec:
  persistentVolumeClaimRetentionPolicy: {whenDeleted: Delete}
  selector: {matchLabels: {app: db, tier: web}}
  template: {metadata: {labels: {app: db, tier: web}}, spec: {containers: [{name: db, image: example/db}]}}
---
apiVersion: v1
kind: Secret
metadata: {name: NAME}
immutable: true
stringData: {pin: NEVER-PRINT-chart}
";

#[test]
fn an_immutable_selector_is_named_with_the_service_that_it_would_cut_off() {
    let site = Site::new("selector");
    site.apply(&unlabelled(SHOP).replace(", tier: web", ""));

    let report = site.adopt_chart("--yes").json().assert_exit(1).assert_says("mend the errors above");
    let finding = report.finding("immutable-field-differs");
    assert_eq!(finding["evidence"][0], "The chart's selector adds tier=web.");
    assert_eq!(report.related("immutable-field-differs"), ["Service/selector"]);

    site.upgrade("selector").assert_exit(1).assert_says("field is immutable");
    assert_eq!(site.get("service")["spec"]["selector"]["tier"], "web");
    assert_eq!(codes(&site.adopt_chart("").json()), ["first-install-failed", "immutable-field-differs"]);

    site.lab.run("bash", ["-c", finding["fixes"][1]["command"].as_str().unwrap()]);
    site.upgrade("selector").assert_exit(0);
    assert_eq!(site.adopt_chart("").json().assert_exit(0).findings(), [""; 0]);
}

#[test]
fn nobody_is_told_to_delete_data() {
    let site = Site::new("stateful");
    site.chart("stateful", DATABASE);
    site.apply(&DATABASE.replace(", tier: web", "").replace("PRINT-chart", "PRINT-live"));

    let report = site.adopt_chart("--dry-run --ignore helm-ownership-missing,settings-overwritten").json();

    assert_eq!(
        report.findings(),
        ["immutable-field-differs Secret/stateful", "immutable-field-differs StatefulSet/stateful"]
    );
    report
        .assert_says("the chart changes spec.selector,")
        .assert_says("deletes its volumes")
        .assert_never_says("kubectl delete");
}

#[test]
fn overwritten_settings_and_conflicts_are_shown_without_a_secret() {
    let site = Site::new("settings");
    let live = by_tiller(SHOP).replace(r#""true", policy.csv: """#, r#""false", policy.csv: "p, a", extra: kept"#);
    site.apply(&live.replace("PRINT-chart", "PRINT-live"));
    let before = site.state("/metadata/resourceVersion");

    let (report, capture) = site.adopt_chart("--dry-run").assert_capture_replays();

    assert_eq!(site.state("/metadata/resourceVersion"), before);
    assert_eq!(codes(&report), ["field-manager-conflict", "helm-ownership-missing", "settings-overwritten"]);
    assert_eq!(
        report.finding("settings-overwritten")["evidence"],
        serde_json::json!([
            r#"ConfigMap settings/settings: data.admin.enabled goes from "false" to "true"; data.policy.csv becomes empty."#,
            "Deployment settings/settings: spec.template.spec.containers[web].env[PIN].value changes.",
            "Secret settings/settings: data.pin changes.",
        ])
    );
    for secret in ["NEVER-PRINT", "TkVWRVItUFJJ"] {
        assert!(!capture.contains(secret) && !report.says(secret), "{secret} is shown");
    }
    report.assert_says("kubectl-client-side-apply owns data.admin.enabled and data.policy.csv");

    site.adopt("--yes").run().assert_exit(0);
    site.upgrade_4("").assert_exit(1).assert_says(r#"with "kubectl-client-side-apply""#);
    site.upgrade_4("--force-conflicts").assert_exit(0);
    assert_eq!(
        site.get("configmap")["data"],
        serde_json::json!({"admin.enabled": "true", "policy.csv": "", "extra": "kept"})
    );
}

#[test]
fn a_release_made_by_helm_3_has_no_conflicts_under_helm_4() {
    let site = Site::new("older");
    site.upgrade("older").assert_exit(0);
    site.lab.patch("older", "configmap/older", r#"{"data": {"admin.enabled": "false"}}"#);

    assert_eq!(site.adopt_chart("").json().assert_exit(0).findings(), [""; 0]);
    site.upgrade_4("").assert_exit(0);
}

#[test]
fn a_clash_and_a_renamed_container_are_foreseen() {
    let site = Site::new("clash");
    site.apply(&SHOP.replace("port: 80", "port: 8080").replace("- name: web", "- name: shop"));

    let report = site.adopt_chart("--yes --ignore helm-ownership-missing").json().assert_exit(1);

    assert_eq!(report.findings(), ["chart-object-rejected Service/clash", "container-doubled Deployment/clash"]);
    site.upgrade("clash").assert_exit(1).assert_says("Duplicate value");
    assert_eq!(site.get("deployment")["spec"]["template"]["spec"]["containers"].as_array().unwrap().len(), 2);
}

#[test]
fn what_the_chart_lacks_is_named_and_hooks_are_passed_over() {
    let site = Site::new("rest");
    let hook = "apiVersion: v1\nkind: ServiceAccount\nmetadata: {name: hook, annotations: {helm.sh/hook: pre-install}}";
    site.chart(
        "rest",
        &format!("{SHOP}---\n{hook}\n---\napiVersion: example.com/v1\nkind: Unserved\nmetadata: {{name: new}}"),
    );
    site.apply(&format!("{}---\n{hook}", unlabelled(SHOP)));
    site.apply(
        "{apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: {name: old, labels: {app.kubernetes.io/part-of: NAME}}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: unrelated, labels: {app.kubernetes.io/part-of: other}}}",
    );

    let report = site.adopt_chart("--dry-run").json();

    assert_eq!(report.findings(), ["helm-ownership-missing ClusterRole/rest", "left-unowned NetworkPolicy/old"]);
    assert_eq!(report.related("left-unowned"), [""; 0]);
    assert_eq!(
        planned(&report),
        ["ClusterRole/rest", "ConfigMap/rest", "Deployment/rest", "Secret/rest", "Service/rest"]
    );
}

#[test]
fn a_second_owner_and_a_chart_rendered_for_another_release_are_named() {
    let site = Site::new("tracked");
    site.apply(&unlabelled(SHOP));
    site.lab.kubectl(
        "annotate -n tracked configmap/tracked argocd.argoproj.io/tracking-id=root:/ConfigMap:tracked/tracked",
    );
    site.chart("tracked", &SHOP.replace("instance: NAME", "instance: release-name"));

    let report = site.adopt_chart("--dry-run").json().assert_says("Application root manages 1 object");

    assert_eq!(codes(&report), ["helm-ownership-missing", "rendered-for-other-release", "tracked-by-argocd"]);
}
