//! `--trace`.

use serde_json::json;

use crate::ingress::manifests::{Manifest, NGINX, class, gateway, http_route, ingress, nginx_controller, with_argocd};
use crate::ingress::{findings, offline};

/// Each way as `VERDICT NAME`, with the name of the object whose rule was taken.
pub(crate) fn ways(output: &argo_testkit::Output) -> Vec<String> {
    let report = output.json();
    let way = |way: &serde_json::Value| {
        let rule = way["hops"].as_array().expect("hops").iter().find(|hop| hop["stage"] == "rule");
        let name = rule.and_then(|hop| hop["object"]["name"].as_str()).unwrap_or("-");
        format!("{} {name}", way["verdict"].as_str().expect("a verdict"))
    };
    report["trace"]["ways"].as_array().expect("a trace").iter().map(way).collect()
}

fn trace(objects: &[Manifest], url: &str) -> Vec<String> {
    ways(&offline(objects, ["--trace", url]).json())
}

fn site(name: &str, place: &str) -> Manifest {
    ingress(name, "nginx", place, "shop")
}

fn with_shop(others: impl IntoIterator<Item = Manifest>) -> Vec<Manifest> {
    [crate::ingress::manifests::service("shop")].into_iter().chain(others).collect()
}

#[test]
fn every_hop_is_shown() {
    let ui = ingress("ui", "nginx", "x.test/cd(/|$)(.*)", "argocd-server").nginx("rewrite-target", "/$2");
    let objects = with_argocd("--insecure --basehref /cd", [class("nginx", NGINX), nginx_controller(""), ui]);
    let output = offline(&objects, "--trace https://x.test/cd/login").env("COLUMNS", "80").run().assert_exit(0);
    insta::assert_snapshot!(output.stdout, @r"
    The way of https://x.test/cd/login
      Controller  ingress-nginx (Deployment web/ingress-nginx), port 443
      TLS         ends at the controller
      Rule        x.test/cd(/|$)(.*) of Ingress web/ui
      Rewrite     /cd/login becomes /login, by rewrite-target: /$2
      Service     Service web/argocd-server:80, sent plain HTTP, because the Ingress
                  has no backend-protocol annotation
      Container   port 8080 of container main of Deployment web/argocd-server, which
                  speaks plain HTTP
      Result      it reaches argocd-server.

    No fault was found in the routes of 1 object for 1 host.
    ");
}

#[test]
fn nginx_picks_the_closest_host_and_then_the_longest_path() {
    let objects = with_shop([
        site("any", "*.test/"),
        site("api", "x.test/api"),
        site("v2", "x.test/api/v2"),
        site("exact", "x.test/api").path_type("Exact").nginx("server-alias", "alias.example"),
    ]);
    for (url, expected) in [
        ("x.test/api", "arrives exact"),
        ("x.test/api/v1", "arrives api"),
        ("x.test/api/v2/a", "arrives v2"),
        ("x.test/apiary", "breaks -"),
        ("a.b.test/api", "arrives any"),
        ("alias.example/api/v2", "arrives v2"),
    ] {
        assert_eq!(trace(&objects, url), [expected], "{url}");
    }
}

#[test]
fn passthrough_takes_https_and_leaves_port_80() {
    let objects = with_shop([
        nginx_controller("--enable-ssl-passthrough"),
        site("root", "x.test/").nginx("ssl-passthrough", "true"),
        site("a", "x.test/a"),
    ]);
    assert_eq!(trace(&objects, "https://x.test/a"), ["arrives root"]);
    assert_eq!(trace(&objects, "http://x.test/a"), ["arrives a"]);
}

#[test]
fn a_host_with_a_certificate_redirects_port_80() {
    assert_eq!(trace(&with_shop([site("a", "x.test/").certificate("edge")]), "http://x.test"), ["answered a"]);
}

#[test]
fn a_tie_has_no_verdict() {
    assert_eq!(trace(&with_shop([site("a", "x.test/"), site("b", "x.test/")]), "x.test"), ["unknown b"]);
}

#[test]
fn each_controller_of_the_host_has_a_way() {
    let objects = with_shop([site("a", "x.test/"), gateway(), http_route("b", "x.test", "gone")]);
    assert_eq!(trace(&objects, "x.test"), ["arrives a", "breaks b"]);
}

#[test]
fn a_request_that_fails_with_no_object_at_fault_still_exits_1() {
    let objects = with_argocd("--insecure --rootpath /cd", [ingress("ui", "nginx", "x.test/", "argocd-server")]);
    let output =
        offline(&objects, "--trace x.test/login").json().assert_exit(1).assert_says("is not under its root path");
    assert_eq!(findings(&output), ["error request-fails ui"]);
    offline(&objects, "--trace x.test/cd/login").run().assert_exit(0);
}

#[test]
fn a_named_target_port_must_be_declared() {
    let named = crate::ingress::manifests::service("argocd-server").with("spec/ports/0/targetPort", "server");
    let ui = ingress("ui", "nginx", "x.test/", "argocd-server");
    assert_eq!(trace(&with_argocd("--insecure", [named.clone(), ui.clone()]), "x.test"), ["breaks ui"]);
    let declaring = crate::ingress::manifests::argocd_server("--insecure")
        .with("spec/template/spec/containers/0/ports", json!([{"name": "server", "containerPort": 8080}]));
    assert_eq!(trace(&with_argocd("", [declaring, named, ui]), "x.test"), ["arrives ui"]);
}

#[test]
fn a_look_ahead_is_evaluated_and_a_pattern_that_cannot_be_is_never_taken_to_miss() {
    let with_pattern = |pattern: &str| {
        let picky = site("picky", &format!("x.test/{pattern}")).nginx("use-regex", "true");
        with_shop([class("nginx", NGINX), picky.path_type("ImplementationSpecific"), site("rest", "x.test/")])
    };
    assert_eq!(trace(&with_pattern("(?!admin).+"), "x.test/cart"), ["arrives picky"]);
    assert_eq!(trace(&with_pattern("(?!admin).+"), "x.test/admin"), ["arrives rest"]);
    offline(&with_pattern("(*PRUNE)cart"), "--trace x.test/cart")
        .run()
        .assert_exit(3)
        .assert_says("cannot be evaluated");
}
