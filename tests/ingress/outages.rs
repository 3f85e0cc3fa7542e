//! Controllers and servers that do not run.

use serde_json::json;

use crate::ingress::manifests::{
    Manifest, NGINX, TRAEFIK, argocd_server, class, deployment, ingress, ingress_route, nginx_controller, service,
    traefik_controller, with_argocd,
};
use crate::ingress::trace::ways;
use crate::ingress::{assert_findings, findings, offline};

fn stopped(workload: Manifest) -> Manifest {
    workload.with("spec/replicas", 0)
}

fn unready(workload: Manifest) -> Manifest {
    workload.with("status", json!({"conditions": [{"type": "Available", "status": "False"}]}))
}

fn renamed(workload: Manifest) -> Manifest {
    workload.with("metadata/name", "twin")
}

fn sites(controllers: impl IntoIterator<Item = Manifest>) -> Vec<Manifest> {
    let sites = [class("nginx", NGINX), ingress("a", "nginx", "a.test/", "a"), ingress("b", "nginx", "b.test/", "b")];
    sites.into_iter().chain(controllers).collect()
}

#[test]
fn a_controller_at_zero_is_one_cause_for_all_its_routes() {
    let objects = sites([stopped(nginx_controller("")).created(1)]);
    let report = assert_findings(&objects, &["error controller-down ingress-nginx"])
        .assert_says("kubectl scale deployment.apps/ingress-nginx -n web --replicas=1");
    assert_eq!(report.related("controller-down"), ["Ingress/a", "Ingress/b"]);
    assert_eq!(report.finding("controller-down")["confidence"], "likely", "the files may lack another controller");

    let traced = offline(&objects, "--trace b.test").json();
    assert_eq!((findings(&traced), ways(&traced)), (findings(&report), vec!["breaks -".to_owned()]));
}

#[test]
fn a_manifest_gets_no_command_to_scale_it() {
    assert_findings(&sites([stopped(nginx_controller(""))]), &["error controller-down ingress-nginx"])
        .assert_never_says("kubectl scale");
}

#[test]
fn a_controller_is_down_only_once_no_pod_is_ready() {
    assert_findings(&sites([unready(nginx_controller(""))]), &["error controller-down ingress-nginx"])
        .assert_says("has no ready Pod");
    assert_findings(&sites([unready(nginx_controller("")).with("status/readyReplicas", 1)]), &[]);
    assert_findings(&sites([nginx_controller("").with("status", json!({}))]), &[]);
}

#[test]
fn a_controller_that_is_replaced_or_unused_is_no_fault() {
    assert_findings(&sites([stopped(nginx_controller("")), renamed(nginx_controller(""))]), &[]);
    assert_findings(&sites([nginx_controller(""), stopped(traefik_controller(""))]), &[]);

    let classless = [class("cloud", "example.com/cloud"), ingress("a", "", "a.test/", "a").created(1)];
    assert_findings(&[&classless[..], &[stopped(traefik_controller(""))]].concat(), &[]);
}

#[test]
fn a_twin_that_watches_elsewhere_is_no_replacement() {
    let objects = sites([stopped(nginx_controller("")), renamed(nginx_controller("--watch-namespace=other"))]);
    assert_findings(&objects, &["error controller-down ingress-nginx"]);
}

#[test]
fn traefiks_own_routes_need_a_traefik_that_runs() {
    let traefik = || traefik_controller("--providers.kubernetescrd");
    let objects = [class("traefik", TRAEFIK), ingress_route("a", "Host(`a.test`)", "a"), stopped(traefik())];
    assert_eq!(
        assert_findings(&objects, &["error controller-down traefik"]).related("controller-down"),
        ["IngressRoute/a"]
    );
    assert_findings(&[&objects[..], &[renamed(traefik())]].concat(), &[]);
}

#[test]
fn argocd_server_must_run_though_other_backends_need_not() {
    let (server, ui) = (|| argocd_server("--insecure"), || ingress("ui", "nginx", "x.test/", "argocd-server"));
    assert_findings(&with_argocd("", [ui(), stopped(server())]), &["error server-down argocd-server"]);
    assert_findings(&with_argocd("", [ui(), unready(server())]), &["error server-down argocd-server"])
        .assert_says("kubectl argo-doctor --argocd-namespace web");

    let replaced = with_argocd("", [ui(), stopped(server()), renamed(server())]);
    assert_findings(&replaced, &[]);
    assert_eq!(ways(&offline(&replaced, "--trace x.test").json()), ["arrives ui"]);

    assert_findings(&[ingress("a", "nginx", "a.test/", "a"), service("a"), stopped(deployment("a", "a", ""))], &[]);
}

#[test]
fn a_daemon_set_is_down_when_no_pod_is_ready() {
    let with_ready = |ready: u8| {
        let status = json!({"desiredNumberScheduled": 3, "numberReady": ready});
        sites([nginx_controller("").with("kind", "DaemonSet").with("status", status)])
    };
    assert_findings(&with_ready(0), &["error controller-down ingress-nginx"]);
    assert_findings(&with_ready(1), &[]);
}
