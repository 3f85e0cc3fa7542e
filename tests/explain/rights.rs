//! A user who may not read everything.

use argo_testkit::Lab;
use serde_json::json;

use crate::explain::EXPLAIN;
use crate::explain::saved::app;

#[test]
fn an_unreadable_list_of_namespaces_is_no_all_clear_for_an_app_outside_argo_cds_own() {
    let lab = Lab::shared_bare();
    lab.namespace("outside");
    lab.apply(app("frozen", json!({"metadata": {"namespace": "outside", "uid": null}})));
    let reader = lab.user(
        "reader",
        None,
        json!([{"apiGroups": ["argoproj.io", "apps"], "resources": ["*"], "verbs": ["get", "list"]}]),
    );

    let report = EXPLAIN.on(lab, "outside/frozen --argocd-namespace argocd").kubeconfig(reader).json().assert_exit(3);
    let skipped = &report.json()["skipped"][0];
    assert_eq!(skipped["check"], "whether Argo CD watches the app's namespace", "{report}");
    assert!(skipped["reason"].as_str().is_some_and(|reason| reason.to_lowercase().contains("configmap")), "{report}");
}
