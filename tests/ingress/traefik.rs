//! Traefik's conflicts. `real_traefik` holds the same rules against the program.

use crate::ingress::assert_findings;
use crate::ingress::manifests::{
    Manifest, TRAEFIK, class, deployment, ingress, ingress_route, passthrough_route, service, traefik_controller,
};

fn site(name: &str, place: &str) -> Manifest {
    ingress(name, "traefik", place, name)
}

#[test]
fn equal_rules_tie_whatever_their_age_or_class() {
    let classless = ingress("b", "", "x.test/", "b").created(2);
    assert_findings(
        &[class("traefik", TRAEFIK), site("a", "x.test/").created(1), classless],
        &["error ambiguous-route b"],
    );
}

#[test]
fn a_priority_or_another_entry_point_settles_a_tie() {
    assert_findings(&[site("a", "x.test/"), site("b", "x.test/").traefik("router.priority", "1000")], &[]);
    let on = |name, entry_point| site(name, "x.test/").traefik("router.entrypoints", entry_point);
    assert_findings(&[on("a", "web"), on("b", "websecure")], &[]);
}

#[test]
fn routers_with_and_without_tls_meet_only_on_an_entry_point_that_forces_it() {
    let with = |flags: &str| {
        let traefik =
            traefik_controller(&format!("--providers.kubernetesingress --entryPoints.websecure.address=:8443 {flags}"));
        [traefik, site("a", "x.test/"), site("b", "x.test/").traefik("router.tls", "true")]
    };
    assert_findings(&with(""), &[]);
    assert_findings(&with("--entryPoints.websecure.http.tls=true"), &["error ambiguous-route b"]);
}

#[test]
fn an_ingress_outranks_a_bare_host_rule() {
    let bare = ingress_route("bare", "Host(`x.test`)", "bare");
    assert_findings(&[site("a", "x.test/"), bare.clone()], &["error route-shadowed bare"]).assert_says("priority 33");
    assert_findings(&[site("a", "x.test/a"), bare], &[]);
}

#[test]
fn a_chosen_priority_can_swallow_a_narrower_rule() {
    let wide = ingress_route("wide", "Host(`x.test`)", "wide").with("spec/routes/0/priority", 100);
    let grpc = |priority| {
        ingress_route("grpc", "Host(`x.test`) && Header(`Content-Type`, `application/grpc`)", "grpc")
            .with("spec/routes/0/priority", priority)
    };
    assert_findings(&[wide.clone(), grpc(99)], &["warning route-shadowed grpc"]);
    assert_findings(&[wide, grpc(101)], &[]);
}

#[test]
fn a_wildcard_wins_by_the_length_of_its_rule() {
    assert_findings(&[site("any", "*.x.test/a-long-path"), site("a", "shop.x.test/")], &["warning route-shadowed a"]);
    let on = |image| {
        [
            deployment("traefik", image, "--providers.kubernetesingress"),
            site("any", "*.x.test/"),
            site("a", "shop.x.test/"),
        ]
    };
    assert_findings(&on("traefik:v3.7.1"), &[]);
    assert_findings(&on("traefik:v3.6.2"), &["error route-shadowed a"]);
}

#[test]
fn an_http_router_keeps_its_host_from_passthrough() {
    let passing = passthrough_route("tcp", "x.test", "tcp");
    assert_findings(
        &[passing.clone(), ingress_route("a", "Host(`x.test`) && Path(`/a`)", "a")],
        &["error route-shadowed tcp"],
    );
    assert_findings(&[passing, site("a", "x.test/").traefik("router.entrypoints", "web")], &[]);
}

#[test]
fn a_router_without_its_service_does_not_compete() {
    assert_findings(&[service("a"), site("a", "x.test/"), site("b", "x.test/")], &["error backend-missing b"]);
}

#[test]
fn an_ingress_route_needs_the_provider_and_its_entry_point() {
    let with = |flags| [traefik_controller(flags), ingress_route("a", "Host(`x.test`)", "a")];
    assert_findings(&with("--providers.kubernetesingress"), &["error class-unserved a"]);
    assert_findings(&with("--providers.kubernetescrd --entrypoints.https.address=:443"), &["error class-unserved a"]);
    assert_findings(&with("--providers.kubernetescrd"), &[]);
    assert_findings(&with("--configfile=/etc/traefik.yaml"), &[]);
}

#[test]
fn version_2_and_its_api_group_are_read() {
    let old = |name, rule| {
        ingress_route(name, rule, name)
            .with("apiVersion", "traefik.containo.us/v1alpha1")
            .with("spec/routes/0/priority", 5)
    };
    assert_findings(&[old("a", "Host(`x.test`, `y.test`)"), old("b", "Host(`y.test`)")], &["error ambiguous-route b"]);
}

#[test]
fn a_rule_that_is_not_understood_is_listed_as_unchecked() {
    assert_findings(&[ingress_route("a", "Hots(`x.test`)", "a")], &[]).assert_says("a rule of it was not understood");
}

#[test]
fn a_quoted_port_is_a_name() {
    let quoted = ingress_route("a", "Host(`x.test`)", "a").with("spec/routes/0/services/0/port", "80");
    assert_findings(&[service("a"), quoted], &["error backend-missing a"]).assert_says("A number in quotes");
}
