//! Argo CD under a path.

use serde_json::json;

use crate::ingress::assert_findings;
use crate::ingress::manifests::{
    Manifest, gateway, http_route, ingress, ingress_route, route, traefik_object, with_argocd,
};

fn at(path: &str) -> Manifest {
    ingress("ui", "nginx", &format!("x.test{path}"), "argocd-server")
}

/// Asserts whether the routes work with no setting, with `basehref` alone, and with `rootpath`.
#[track_caller]
fn assert_works(objects: &[Manifest], expected: [bool; 3]) {
    for (flags, works) in ["", "--basehref /cd/", "--rootpath=cd"].into_iter().zip(expected) {
        let finding = (!works).then_some("error subpath-mismatch ui");
        assert_findings(&with_argocd(&format!("--insecure {flags}"), objects.to_vec()), finding.as_slice());
    }
}

const ROOTPATH_ONLY: [bool; 3] = [false, false, true];
const BASEHREF_ONLY: [bool; 3] = [false, true, false];

#[test]
fn an_unchanged_prefix_needs_the_root_path() {
    assert_works(&[at("/cd")], ROOTPATH_ONLY);
    assert_works(&[at("/other")], [false; 3]);
}

#[test]
fn a_stripped_prefix_needs_basehref_alone_on_every_controller() {
    assert_works(&[at("/cd(/|$)(.*)").nginx("rewrite-target", "/$2")], BASEHREF_ONLY);

    let strip = traefik_object("Middleware", "strip", json!({"stripPrefix": {"prefixes": ["/cd"]}}));
    let chain = traefik_object("Middleware", "my-chain", json!({"chain": {"middlewares": [{"name": "strip"}]}}));
    let custom = ingress_route("ui", "Host(`x.test`) && PathPrefix(`/cd`)", "argocd-server");
    assert_works(&[custom.with("spec/routes/0/middlewares", json!([{"name": "strip"}])), strip.clone()], BASEHREF_ONLY);
    let chained =
        at("/cd").with("spec/ingressClassName", "traefik").traefik("router.middlewares", "web-my-chain@kubernetescrd");
    assert_works(&[chained, chain, strip], BASEHREF_ONLY);

    let filter = json!({"type": "URLRewrite", "urlRewrite": {"path": {"replacePrefixMatch": "/"}}});
    let http =
        http_route("ui", "x.test", "argocd-server").with("spec/rules/0/matches", json!([{"path": {"value": "/cd"}}]));
    assert_works(&[gateway(), http.with("spec/rules/0/filters", json!([filter]))], BASEHREF_ONLY);

    let openshift = route("ui", "x.test", "edge", "argocd-server").with("spec/path", "/cd");
    assert_works(&[openshift.annotated("haproxy.router.openshift.io/rewrite-target", "/")], BASEHREF_ONLY);

    let f5 = at("/cd/")
        .with("spec/ingressClassName", "f5")
        .annotated("nginx.org/rewrites", "serviceName=argocd-server rewrite=/");
    assert_works(&[f5], BASEHREF_ONLY);
}

#[test]
fn a_rewrite_without_a_group_sends_everything_to_one_path() {
    assert_works(&[at("/cd").nginx("rewrite-target", "/")], [false; 3]);
}

#[test]
fn an_endpoint_alone_needs_no_base_path() {
    assert_works(&[at("/api/webhook").path_type("Exact")], [true, true, false]);
    assert_works(&[at("/cd/api/webhook")], ROOTPATH_ONLY);
}

#[test]
fn a_whole_host_includes_the_root_path() {
    assert_findings(&with_argocd("--insecure --rootpath /cd", [at("/")]), &[]);
    assert_findings(&with_argocd("--insecure --basehref /cd", [at("/")]), &["warning subpath-mismatch ui"]);
}

#[test]
fn a_rewrite_that_cannot_be_read_is_unchecked() {
    let objects = with_argocd("--insecure", [at("/cd").nginx("configuration-snippet", "rewrite ^/cd(.*) $1 break;")]);
    assert_findings(&objects, &[]).assert_says("it may be changed by configuration-snippet");
}

#[test]
fn the_fix_leaves_a_path_that_takes_the_whole_ui() {
    let stripped = at("/cd(/|$)(.*)").nginx("rewrite-target", "/$2");
    assert_findings(&with_argocd("--insecure --rootpath /cd", [stripped]), &["error subpath-mismatch ui"])
        .assert_says("and use the path /cd with pathType Prefix");
    assert_findings(
        &with_argocd("--insecure --rootpath /cd", [at("/cd").path_type("Exact")]),
        &["error subpath-mismatch ui"],
    )
    .assert_says("match the path as a prefix");
}
