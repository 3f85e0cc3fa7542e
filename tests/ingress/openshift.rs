//! OpenShift's Routes.

use serde_json::json;

use crate::ingress::assert_findings;
use crate::ingress::manifests::{Manifest, deployment, route, service};

fn shop() -> Manifest {
    route("shop", "x.test", "edge", "shop").created(1)
}

fn blog() -> Manifest {
    route("blog", "x.test", "edge", "blog").with("spec/path", "/blog").created(2)
}

fn admitted(route: Manifest, status: &str, reason: &str) -> Manifest {
    route.with(
        "status/ingress",
        json!([{"host": "x.test", "conditions": [{"type": "Admitted", "status": status, "reason": reason}]}]),
    )
}

#[test]
fn a_host_belongs_to_one_namespace() {
    assert_findings(&[shop(), blog()], &[]);
    assert_findings(&[shop(), blog().in_namespace("team")], &["error host-taken blog"]);
    let variable = json!([{"name": "ROUTER_DISABLE_NAMESPACE_OWNERSHIP_CHECK", "value": "true"}]);
    let router = deployment("router-default", "router", "").with("spec/template/spec/containers/0/env", variable);
    assert_findings(&[router, shop(), blog().in_namespace("team")], &[]);
}

#[test]
fn within_a_namespace_the_path_or_passthrough_decides() {
    assert_findings(&[shop(), blog().with("spec/path", "")], &["error host-taken blog"]);
    assert_findings(&[shop().with("spec/tls/termination", "passthrough"), blog()], &["error host-taken blog"]);
}

#[test]
fn the_routers_status_is_believed() {
    assert_findings(&[shop(), admitted(blog().in_namespace("team"), "True", "")], &[]);
    assert_findings(&[admitted(blog(), "False", "HostAlreadyClaimed")], &["error host-taken blog"]);
}

#[test]
fn routes_that_leave_the_host_to_the_router_do_not_collide() {
    assert_findings(&[shop().with("spec/host", ""), blog().with("spec/host", "").in_namespace("team")], &[]);
}

#[test]
fn a_numbered_port_is_the_containers() {
    assert_findings(&[service("shop"), shop().with("spec/port/targetPort", 8080)], &[]);
    assert_findings(&[service("shop"), shop().with("spec/port/targetPort", "8080")], &[]);
    assert_findings(&[service("shop"), shop().with("spec/port/targetPort", 80)], &["error backend-missing shop"]);
}
