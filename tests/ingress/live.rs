//! Against a real API server.

use argo_testkit::{Lab, LabOptions, await_that};
use serde_json::json;

use crate::ingress::manifests::{
    Manifest, NGINX, class, definitions, gateway, http_route, ingress, ingress_route, list, nginx_controller,
    parameters, route, service, with_argocd,
};
use crate::ingress::{INGRESS, findings};

const FAULTS: [&str; 2] = ["error passthrough-to-plaintext chart", "warning duplicate-route bootstrap"];

/// Lists come from the API server's cache, which may lag behind a write.
#[track_caller]
fn await_findings(lab: &Lab, expected: &[&str]) {
    await_that(&format!("the findings {expected:?}"), || findings(&INGRESS.on(lab, "").json()) == expected);
}

fn passthrough(name: &str) -> Manifest {
    ingress(name, "nginx", "argocd.test/", "argocd-server:443").nginx("ssl-passthrough", "true")
}

#[test]
fn the_passthrough_fault_and_the_duplicate_host_are_found_and_fixed() {
    let lab = Lab::own_with(LabOptions { bare: true, audit: true });
    lab.namespace("web");
    let edge = [class("nginx", NGINX), nginx_controller("--enable-ssl-passthrough"), passthrough("chart")];
    lab.apply(list(&with_argocd("", edge)));
    lab.apply(parameters(json!({"server.insecure": "true"})).0);
    // Whether in the same second or later, this one loses: its name sorts first.
    lab.apply(passthrough("bootstrap").0);

    await_findings(&lab, &FAULTS);
    let (output, _) = INGRESS.on(&lab, "").assert_capture_replays();
    assert_eq!(output.json()["skipped"], json!([]), "CRDs that are not installed hide nothing");

    a_render_is_checked_against_the_cluster(&lab);
    a_partial_view_is_no_all_clear(&lab);
    the_optional_kinds_are_read_once_installed(&lab);

    let fix = output.finding("passthrough-to-plaintext")["fixes"][0]["command"].as_str().unwrap().to_owned();
    lab.run("sh", ["-c", &fix]);
    lab.delete("web", "ingress/bootstrap");
    assert_eq!(lab.get("web", "configmap/argocd-cmd-params-cm")["data"]["server.insecure"], "false");
    await_that("the host to be clean", || INGRESS.on(&lab, "argocd.test").run().code == 0);
}

fn a_render_is_checked_against_the_cluster(lab: &Lab) {
    let render =
        list(&[ingress("new", "nginx", "argocd.test/", "new").nginx("ssl-passthrough", "true"), service("new")]);
    INGRESS.offline("-f -").stdin(render.clone()).run().assert_exit(0);
    let output = INGRESS.on(lab, "-f - --with-cluster").stdin(render).json();
    assert!(findings(&output).contains(&"error duplicate-route new".to_owned()), "{output}");
    output.assert_says("Ingress web/chart exists already");

    let certified = |name: &str| ingress(name, "nginx", &format!("x.test/{name}"), "argocd-server").certificate(name);
    lab.apply(certified("old").0);
    await_that("the missing Secret to be named", || {
        INGRESS
            .on(lab, "x.test -f - --with-cluster")
            .stdin(list(&[certified("new")]))
            .run()
            .says("Secret web/old does not exist")
    });
    lab.delete("web", "ingress/old");
}

fn a_partial_view_is_no_all_clear(lab: &Lab) {
    let read = |groups, resources| json!({"apiGroups": groups, "resources": resources, "verbs": ["get", "list"]});
    let ingresses = read(json!(["networking.k8s.io"]), json!(["ingresses", "ingressclasses"]));
    let rest = read(
        json!(["", "apps"]),
        json!(["services", "configmaps", "pods", "deployments", "daemonsets", "statefulsets"]),
    );

    let reader = lab.user("reader", None, json!([ingresses, rest]));
    await_that("the reader to see both faults", || findings(&INGRESS.on(lab, "").kubeconfig(&reader).json()) == FAULTS);

    assert!(!lab.plugin_requests("reader").is_empty() && lab.plugin_writes("reader").is_empty());

    let blind = lab.user("blind", None, json!([ingresses]));
    INGRESS.on(lab, "--ignore duplicate-route").kubeconfig(blind).run().assert_exit(3).assert_says("Not checked");
    let tenant = lab.user("tenant", Some("web"), json!([ingresses, rest]));
    INGRESS
        .on(lab, "")
        .kubeconfig(tenant)
        .run()
        .assert_exit(1)
        .assert_says("passthrough-to-plaintext")
        .assert_says("Not checked");
}

fn the_optional_kinds_are_read_once_installed(lab: &Lab) {
    let kinds = [
        definitions("traefik.io", "v1alpha1", &["IngressRoute", "IngressRouteTCP", "Middleware"]),
        definitions("gateway.networking.k8s.io", "v1", &["Gateway", "HTTPRoute"]),
        definitions("gateway.networking.k8s.io", "v1alpha2", &["TLSRoute"]),
        definitions("route.openshift.io", "v1", &["Route"]),
    ];
    lab.create(list(&kinds.concat()));
    lab.kubectl("wait --for condition=established crd --all");
    await_findings(lab, &FAULTS);

    let tls_route = http_route("tls", "tls.test", "argocd-server")
        .with("kind", "TLSRoute")
        .with("apiVersion", "gateway.networking.k8s.io/v1alpha2");
    let broken = [
        ingress_route("traefik", "Host(`t.test`)", "gone"),
        gateway(),
        tls_route,
        route("openshift", "o.test", "edge", "gone"),
    ];
    lab.create(list(&broken));
    let expected = [
        "error backend-missing openshift",
        "error backend-missing traefik",
        FAULTS[0],
        "error route-not-attached tls",
        FAULTS[1],
    ];
    await_findings(lab, &expected);
}
