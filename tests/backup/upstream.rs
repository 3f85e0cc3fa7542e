//! Round trips with the real `argocd admin export` and `import`.

use serde_json::Value;

use crate::backup::discreet;
use crate::backup::site::Site;

/// What the upstream export leaves out of `fixtures/state.yaml`.
const BEYOND_UPSTREAM: [&str; 6] = [
    "configmaps argocd/sops-plugin",
    "secrets argocd/argocd-redis",
    "secrets argocd/forge",
    "secrets argocd/neighbour",
    "secrets argocd/sops-key",
    "secrets argocd/sso",
];

/// The usual state. Before 2.13, upstream neither exported nor imported an app of another namespace.
fn furnished() -> Site {
    let site = Site::furnished();
    if site.predates([2, 13]) {
        site.delete("team-shop", "application/cart");
    }
    site
}

/// The state that both tools know.
fn common_state(site: &Site) -> serde_json::Map<String, Value> {
    let mut state = site.state();
    state.retain(|name, _| !BEYOND_UPSTREAM.contains(&name.as_str()));
    state
}

/// Upstream takes its namespaces from the target's parameters, and does not restore those.
fn reinstall_with_parameters(site: &Site) {
    site.reinstall();
    site.patch("argocd", "configmap/argocd-cmd-params-cm", r#"{"data": {"application.namespaces": "team-*"}}"#);
}

#[test]
fn an_upstream_export_is_restored_without_its_pending_sync() {
    let site = furnished();
    let before = common_state(&site);
    let export = site.run("argocd", "admin export -n argocd");
    reinstall_with_parameters(&site);

    site.backup("restore - --prune --allow delete --yes")
        .stdin(export.clone())
        .run()
        .assert_exit(1)
        .assert_says("no checksum");
    assert!(!site.exists("argocd", "application/web"));

    let report = discreet(site.backup("restore - --allow delete --yes").stdin(export).json()).assert_exit(1).json();
    assert_eq!(common_state(&site), before);
    assert!(site.app("web")["operation"].is_null());
    let remaining = report["outcome"]["remaining"].as_array().unwrap();
    let remaining: Vec<_> = remaining.iter().map(|it| [&it["code"], &it["object"]["name"]]).collect();
    assert_eq!(remaining, [["backup-reference-missing", "forge"], ["backup-reference-missing", "sso"]]);
}

#[test]
fn upstream_imports_our_file_and_restore_adds_what_it_passes_over() {
    let site = furnished();
    site.delete("argocd", "secret/neighbour");
    let (common, whole) = (common_state(&site), site.state());
    site.backup("create backup --format argocd").run().assert_exit(0).assert_says("passes over 6 of them");
    let import = ["admin", "import", "-n", "argocd", &site.path("backup")];
    site.run("argocd", import);

    reinstall_with_parameters(&site);
    site.run("argocd", import);
    assert_eq!(common_state(&site), common);
    assert!(site.app("web")["operation"].is_null());

    site.backup("restore backup --allow delete --yes").run().assert_exit(0);
    assert_eq!(site.state(), whole);
}
