//! A Service that names its container's port.

use argo_testkit::{Lab, await_that};
use serde_json::json;

use crate::ingress::manifests::{
    Manifest, NGINX, TRAEFIK, class, deployment, ingress, list, nginx_controller, service,
};
use crate::ingress::trace::ways;
use crate::ingress::{INGRESS, assert_findings, findings, offline};

const CODE: &str = "target-port-undeclared";

/// Two sites on a Service that targets the port `http`, and whatever it selects.
fn shop(selected: impl IntoIterator<Item = Manifest>) -> Vec<Manifest> {
    let sites = ["a", "b"].map(|name| ingress(name, "nginx", &format!("x.test/{name}"), "shop"));
    sites.into_iter().chain([service("shop").with("spec/ports/0/targetPort", "http")]).chain(selected).collect()
}

fn workload(port: &str) -> Manifest {
    let ports = json!([{"name": port, "containerPort": 8080}]);
    deployment("shop", "shop", "").with("spec/template/spec/containers/0/ports", ports)
}

fn pod(name: &str, container: &str, port: &str) -> Manifest {
    let container = json!({"name": container, "image": "a", "ports": [{"name": port, "containerPort": 8080}]});
    Manifest::new("v1", "Pod", name, json!({"containers": [container]})).with("metadata/labels/app", "shop")
}

#[test]
fn an_undeclared_name_is_one_cause_for_all_its_routes() {
    let objects = shop([workload("web"), pod("shop-1", "main", "web")]);
    let report = assert_findings(&objects, &["error target-port-undeclared shop"]).assert_says("are named web");
    assert_eq!(report.related(CODE), ["Deployment/shop", "Ingress/a", "Ingress/b"]);
    assert_eq!(findings(&offline(&objects, "--trace x.test/b").json()), findings(&report));
    assert_eq!(findings(&offline(&objects, "--trace x.test/c").json()), ["error request-fails b"]);
}

#[test]
fn manifests_alone_give_a_warning() {
    assert_findings(&shop([workload("web")]), &["warning target-port-undeclared shop"]).assert_says("injected");
}

#[test]
fn pods_of_a_workload_that_is_not_read_are_judged_too() {
    assert_findings(&shop([pod("rollout-1", "main", "web")]), &["error target-port-undeclared shop"]);
}

#[test]
fn a_pod_of_the_old_template_only_puts_the_fault_off() {
    assert_findings(&shop([workload("web"), pod("shop-1", "main", "http")]), &["warning target-port-undeclared shop"])
        .assert_says("until it is replaced");
}

#[test]
fn any_selected_container_may_declare_it() {
    let sidecar =
        json!([{"name": "proxy", "restartPolicy": "Always", "ports": [{"name": "http", "containerPort": 80}]}]);
    for selected in [
        vec![workload("http")],
        vec![workload("web").with("spec/template/spec/initContainers", sidecar)],
        vec![workload("web"), workload("http").with("metadata/name", "twin")],
        vec![workload("web"), pod("shop-1", "injected", "http")],
        vec![workload("web"), pod("bare", "main", "http")],
        vec![workload("web"), service("shop").with("spec/ports/0/targetPort", "http").with("spec/selector", json!({}))],
        vec![workload("web").in_namespace("other")],
    ] {
        let objects = shop(selected);
        assert_findings(&objects, &[]);
        assert_eq!(ways(&offline(&objects, "--trace x.test/a").json()), ["arrives a"]);
    }
}

#[test]
fn the_commands_mend_a_misnamed_port_and_a_stopped_controller() {
    let lab = Lab::own_bare();
    lab.namespace("web");
    let controller = nginx_controller("").with("spec/replicas", 0);
    lab.apply(list(&shop([
        workload("http-web"),
        pod("shop-1", "main", "http-web"),
        class("nginx", NGINX),
        controller,
    ])));
    let expected = ["error controller-down ingress-nginx", "error target-port-undeclared shop"];
    await_that("both faults to show", || findings(&INGRESS.on(&lab, "").json()) == expected);

    let (report, _) = INGRESS.on(&lab, "").assert_capture_replays();
    for finding in [CODE, "controller-down"].map(|code| report.finding(code)) {
        assert_eq!(finding["confidence"], "certain");
        lab.run("sh", ["-c", finding["fixes"][0]["command"].as_str().expect("a command")]);
    }
    await_that("both faults to go", || INGRESS.on(&lab, "").run().code == 0);
    assert_eq!(lab.get("web", "service/shop")["spec"]["ports"][1]["name"], "https", "the other port is kept");
}

#[test]
fn only_ingress_nginx_takes_the_containers_port_for_that_of_the_service() {
    let under = |controller: &str| {
        let site = ingress("a", "edge", "x.test/", "shop:8080");
        [class("edge", controller), site, service("shop").with("spec/ports/0/targetPort", 8080)]
    };
    assert_findings(&under(NGINX), &[]);
    assert_findings(&under(TRAEFIK), &["error backend-missing a"]).assert_says("use port 80");
}
