//! The Gateway API.

use serde_json::{Value, json};

use crate::ingress::assert_findings;
use crate::ingress::manifests::{Manifest, gateway, gateway_object, http_route};

const UNATTACHED: &[&str] = &["error route-not-attached a"];

fn site(name: &str) -> Manifest {
    http_route(name, "x.test", name)
}

fn two_listeners(second: Value) -> Manifest {
    let first = gateway().0["spec"]["listeners"][0].clone();
    gateway().with("spec/listeners", json!([first, second]))
}

fn accepted(route: Manifest, status: &str, generation: u8) -> Manifest {
    let condition =
        json!({"type": "Accepted", "status": status, "reason": "Because", "observedGeneration": generation});
    route
        .with("metadata/generation", 2)
        .with("status/parents", json!([{"parentRef": {"name": "edge", "namespace": "web"}, "conditions": [condition]}]))
}

#[test]
fn the_oldest_wins_and_then_the_first_name() {
    assert_findings(&[gateway(), site("a").created(2), site("b").created(1)], &["error duplicate-route a"]);
    assert_findings(&[gateway(), site("a").created(1), site("b").created(1)], &["error duplicate-route b"]);
}

#[test]
fn listeners_and_matches_keep_routes_apart() {
    let on = |name, section| site(name).with("spec/parentRefs/0/sectionName", section);
    assert_findings(
        &[two_listeners(json!({"name": "http", "port": 80, "protocol": "HTTP"})), on("a", "http"), on("b", "https")],
        &[],
    );

    let matching = |name, version| {
        site(name).with("spec/rules/0/matches", json!([{"headers": [{"name": "v", "value": version}]}]))
    };
    assert_findings(&[gateway(), site("plain"), matching("a", "1"), matching("b", "2")], &[]);
    assert_findings(&[gateway(), matching("a", "1"), matching("b", "1")], &["error duplicate-route b"]);
}

#[test]
fn a_duplicate_on_two_listeners_is_one_finding() {
    let edge = two_listeners(json!({"name": "http", "port": 80, "protocol": "HTTP"}));
    assert_findings(&[edge, site("a"), site("b")], &["error duplicate-route b"]).assert_never_says("The same goes");
}

#[test]
fn http_and_grpc_routes_may_not_share_a_host() {
    let grpc = site("grpc").with("kind", "GRPCRoute").created(2);
    assert_findings(&[gateway(), site("a").created(1), grpc.clone()], &["warning host-taken grpc"]);
    assert_findings(&[gateway(), site("a").created(1), accepted(grpc, "True", 2)], &[]);
}

#[test]
fn a_listener_must_fit_the_route() {
    for (route, reason) in [
        (site("a").with("spec/parentRefs/0/sectionName", "web"), "the Gateway has https (port 443)"),
        (site("a").with("spec/parentRefs/0/name", "other"), "no such Gateway"),
        (site("a").with("spec/hostnames/0", "x.example"), "takes only the hostname *.test"),
        (site("a").with("kind", "TLSRoute"), "has protocol HTTPS"),
        (site("a").in_namespace("team"), "allowedRoutes.namespaces.from is Same"),
    ] {
        assert_findings(&[gateway(), route], UNATTACHED).assert_says(reason);
    }
    let twin = json!({"name": "again", "port": 443, "protocol": "HTTPS", "hostname": "*.test"});
    assert_findings(&[two_listeners(twin), site("a")], UNATTACHED).assert_says("neither is served");
}

#[test]
fn a_selector_admits_namespaces_by_label() {
    let namespace = Manifest::new("v1", "Namespace", "team", json!({}));
    let admitting = |name| {
        let selector =
            json!({"matchExpressions": [{"key": "kubernetes.io/metadata.name", "operator": "In", "values": [name]}]});
        gateway().with("spec/listeners/0/allowedRoutes/namespaces", json!({"from": "Selector", "selector": selector}))
    };
    assert_findings(&[admitting("team"), namespace.clone(), site("a").in_namespace("team")], &[]);
    assert_findings(&[admitting("other"), namespace, site("a").in_namespace("team")], UNATTACHED);
    assert_findings(&[admitting("other"), site("a").in_namespace("team")], &[]).assert_says("allowedRoutes selectors");
}

#[test]
fn a_current_status_is_believed() {
    assert_findings(&[gateway(), accepted(site("a"), "False", 2)], UNATTACHED).assert_says("Its status says Because");
    assert_findings(&[gateway(), accepted(site("a"), "False", 1)], &[]);
    assert_findings(&[gateway(), accepted(site("a").in_namespace("team"), "True", 2)], &[]);
}

#[test]
fn without_gateways_in_the_files_routes_are_still_compared() {
    assert_findings(&[site("a"), site("b")], &["error duplicate-route b"]).assert_says("the files hold no Gateway");
}

#[test]
fn a_backend_in_another_namespace_needs_a_grant() {
    let with_grant_for = |namespace| {
        let spec =
            json!({"from": [{"kind": "HTTPRoute", "namespace": namespace}], "to": [{"group": "", "kind": "Service"}]});
        let route = site("a").with("spec/rules/0/backendRefs/0/namespace", "team");
        [gateway(), route, gateway_object("ReferenceGrant", "g", spec).in_namespace("team")]
    };
    assert_findings(&with_grant_for("web"), &[]);
    assert_findings(&with_grant_for("other"), &["error backend-missing a"]).assert_says("no ReferenceGrant");
}

#[test]
fn a_quoted_port_is_never_an_all_clear() {
    assert_findings(&[gateway().with("spec/listeners/0/port", "443"), site("a")], &[])
        .assert_exit(3)
        .assert_says("spec.listeners[0].port");
    assert_findings(&[gateway(), site("a").with("spec/rules/0/backendRefs/0/port", "80")], &[]).assert_exit(3);
}
