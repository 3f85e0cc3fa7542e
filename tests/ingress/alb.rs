//! ALB groups.

use serde_json::json;

use crate::ingress::assert_findings;
use crate::ingress::manifests::{Manifest, class, ingress, service};

fn member(name: &str, place: &str) -> Manifest {
    ingress(name, "alb", place, name).alb("group.name", "shared")
}

#[test]
fn the_first_match_wins_by_order_and_then_by_name() {
    let (all, orders) = (member("all", "x.test/").created(2), member("orders", "x.test/orders").created(1));
    assert_findings(&[all.clone(), orders.clone()], &["error route-shadowed orders"])
        .assert_says("raise group.order to 1");
    assert_findings(&[all.alb("group.order", "1"), orders], &[]);
}

#[test]
fn patterns_and_wildcards_shadow_only_what_they_take() {
    let pattern =
        |place| [member("all", place).path_type("ImplementationSpecific"), member("orders", "a.x.test/orders")];
    assert_findings(&pattern("*.test/*"), &["error route-shadowed orders"]);
    assert_findings(&pattern("a.x.test/"), &[]);
}

#[test]
fn groups_ports_and_conditions_keep_rules_apart() {
    let orders = member("orders", "x.test/orders");
    for all in [
        ingress("all", "alb", "x.test/", "all"),
        member("all", "x.test/").alb("listen-ports", r#"[{"HTTPS": 443}]"#),
        member("all", "x.test/").alb("conditions.all", "[]"),
    ] {
        assert_findings(&[all, orders.clone()], &[]);
    }
}

#[test]
fn the_classs_parameters_outrank_the_annotation() {
    let imposing =
        class("alb", "ingress.k8s.aws/alb").with("spec/parameters", json!({"kind": "IngressClassParams", "name": "p"}));
    let parameters =
        Manifest::new("elbv2.k8s.aws/v1beta1", "IngressClassParams", "p", json!({"group": {"name": "one"}}));
    let objects =
        [imposing, parameters, member("all", "x.test/").alb("group.name", "own"), member("orders", "x.test/orders")];
    assert_findings(&objects, &["error route-shadowed orders"]);
}

#[test]
fn an_action_is_not_a_service_and_a_redirect_leaves_https_alone() {
    let on_both = |ingress: Manifest| ingress.alb("listen-ports", r#"[{"HTTP": 80}, {"HTTPS": 443}]"#);
    let redirect = ingress("a", "alb", "x.test/", "ssl-redirect:use-annotation").alb("group.name", "shared");
    assert_findings(&[on_both(redirect), on_both(member("orders", "x.test/orders")), service("orders")], &[]);
}
