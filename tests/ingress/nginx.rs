//! ingress-nginx's conflicts.

use crate::ingress::manifests::{Manifest, NGINX, class, ingress, nginx_controller, service};
use crate::ingress::{assert_findings, offline};

fn site(name: &str, place: &str) -> Manifest {
    ingress(name, "nginx", place, name)
}

fn with_passthrough(ingresses: impl IntoIterator<Item = Manifest>) -> Vec<Manifest> {
    [class("nginx", NGINX), nginx_controller("--enable-ssl-passthrough")].into_iter().chain(ingresses).collect()
}

#[test]
fn the_oldest_wins_across_namespaces_and_path_types() {
    let old = site("a", "x.test/").in_namespace("legacy").path_type("ImplementationSpecific").created(1);
    assert_findings(&[old, site("b", "x.test/").created(2)], &["error duplicate-route b"])
        .assert_says("legacy/a wins")
        .assert_says("Visitors reach Service legacy/a:80, never Service web/b:80");
}

#[test]
fn within_one_second_the_last_name_wins() {
    assert_findings(&[site("a", "x.test/").created(1), site("b", "x.test/").created(1)], &["error duplicate-route a"]);
}

#[test]
fn manifests_have_no_winner() {
    assert_findings(&[site("a", "x.test/"), site("b", "x.test/")], &["error duplicate-route a"])
        .assert_never_says("wins.");
}

#[test]
fn twins_with_one_backend_are_a_warning() {
    let objects =
        [site("a", "x.test/").created(1), ingress("b", "nginx", "x.test/", "a:https").created(2), service("a")];
    assert_findings(&objects, &["warning duplicate-route b"]);
}

#[test]
fn sharing_a_host_is_no_fault() {
    assert_findings(
        &[site("a", "x.test/"), site("b", "x.test/b"), site("c", "x.test/b").path_type("Exact"), site("d", "*.test/")],
        &[],
    );
}

#[test]
fn a_trailing_slash_twin_breaks_every_reload_unless_paths_are_patterns() {
    let (a, b) = (site("a", "x.test/api/").created(1), site("b", "x.test/api").created(2));
    assert_findings(&[a.clone(), b.clone()], &["error duplicate-location b"]);
    assert_findings(&[a.clone(), b.clone(), site("c", "x.test/c").nginx("rewrite-target", "/")], &[]);
    assert_findings(&[a.clone().path_type("Exact"), b.clone()], &[]);
    offline(&[a, b, site("other", "y.test/")], "y.test").run().assert_exit(1).assert_says("duplicate-location");
}

#[test]
fn an_exact_path_keeps_a_repeated_prefix_from_being_dropped() {
    let twins = |exact_month| {
        [
            site("exact", "x.test/a").path_type("Exact").created(exact_month),
            site("a", "x.test/a").created(2),
            site("b", "x.test/a").created(3),
        ]
    };
    assert_findings(&twins(1), &["error duplicate-location b", "error duplicate-route b"]);
    assert_findings(&twins(4), &["error duplicate-route b", "warning duplicate-location b"]);
}

#[test]
fn a_newer_ingress_can_turn_passthrough_on_for_the_whole_host() {
    let asker = site("b", "x.test/b").nginx("ssl-passthrough", "true").created(2);
    let output = assert_findings(
        &with_passthrough([site("a", "x.test/").created(1), asker]),
        &["error passthrough-hides-path b"],
    );
    assert_eq!(output.related("passthrough-hides-path"), ["Ingress/a"]);
    output.assert_says("Visitors reach Service web/a:80 whatever the path");
}

#[test]
fn passthrough_hides_neither_a_challenge_nor_other_hosts() {
    let asker = site("a", "x.test/").nginx("ssl-passthrough", "true");
    assert_findings(
        &with_passthrough([asker, site("solver", "x.test/.well-known/acme-challenge/t"), site("b", "y.test/b")]),
        &[],
    );
}

#[test]
fn passthrough_needs_the_flag_an_exact_host_and_a_cluster_ip() {
    let asker = |place| site("a", place).nginx("ssl-passthrough", "true");
    assert_findings(
        &[class("nginx", NGINX), nginx_controller(""), asker("x.test/"), site("b", "x.test/b")],
        &["warning passthrough-disabled a"],
    );
    assert_findings(&with_passthrough([asker("*.test/")]), &["warning passthrough-disabled a"]);
    assert_findings(
        &with_passthrough([asker("x.test/"), service("a").with("spec/clusterIP", "None")]),
        &["error passthrough-disabled a"],
    );
}

#[test]
fn the_oldest_tls_section_decides_the_certificate() {
    let (plain, a, b) =
        (site("plain", "x.test/").created(1), site("a", "x.test/a").created(2), site("b", "x.test/b").created(3));
    let with = |first, second| [plain.clone(), a.clone().certificate(first), b.clone().certificate(second)];
    assert_findings(&with("old", "new"), &["warning certificate-conflict b"]).assert_says("get Secret web/old");
    assert_findings(&with("", "new"), &["warning certificate-conflict b"]).assert_says("get the default certificate");
    assert_findings(&with("same", "same"), &[]);
    assert_findings(
        &[a.certificate("same"), b.certificate("same").in_namespace("team")],
        &["info certificate-conflict b"],
    );
}

#[test]
fn an_alias_loses_to_a_real_host() {
    let portal = |aliases| site("portal", "portal.test/").nginx("server-alias", aliases);
    assert_findings(&[site("a", "x.test/"), portal("free.test, x.test")], &["warning alias-shadowed portal"]);
    assert_findings(&[site("a", "x.test/"), portal("free.test")], &[]);
}

#[test]
fn a_canary_needs_a_primary_of_the_same_path_and_type() {
    let (primary, canary) =
        (site("a", "x.test/a").created(2), site("canary", "x.test/a").nginx("canary", "true").created(1));
    assert_findings(&[primary.clone(), canary.clone()], &[]);
    assert_findings(&[primary.clone(), canary.clone().path_type("Exact")], &["error canary-without-primary canary"]);
    assert_findings(&[primary, canary.nginx("canary", "false")], &["error duplicate-route a"]);
}

#[test]
fn manifests_do_not_say_whether_the_exact_path_is_the_oldest() {
    let objects = [site("exact", "x.test/a").path_type("Exact"), site("a", "x.test/a"), site("b", "x.test/a")];
    assert_findings(&objects, &["error duplicate-route a", "warning duplicate-location a"])
        .assert_says("if Ingress web/exact is ever the oldest")
        .assert_never_says("Visitors get the last configuration");
}

#[test]
fn passthrough_skips_its_own_access_checks() {
    let guarded = site("a", "x.test/").nginx("ssl-passthrough", "true").nginx("auth-url", "https://sso.test");
    assert_findings(&with_passthrough([guarded]), &["warning passthrough-hides-path a"]).assert_says("auth-url");
}

#[test]
fn with_the_flag_unknown_a_hidden_path_is_info() {
    let objects = [site("a", "x.test/").nginx("ssl-passthrough", "true"), site("b", "x.test/b")];
    assert_findings(&objects, &["info passthrough-hides-path a"]);
}

#[test]
fn the_aliases_of_every_ingress_on_a_host_are_checked() {
    let older = site("a", "x.test/a").nginx("server-alias", "free.test").created(1);
    let newer = site("b", "x.test/b").nginx("server-alias", "y.test").created(2);
    assert_findings(&[older, newer, site("c", "y.test/")], &["warning alias-shadowed b"]);
}
