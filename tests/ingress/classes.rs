//! Which controller serves an Ingress, and the faults that hold for any.

use serde_json::json;

use crate::ingress::assert_findings;
use crate::ingress::manifests::{
    Manifest, NGINX, TRAEFIK, class, deployment, ingress, nginx_controller, service, traefik_controller,
};

const ANNOTATION: &str = "kubernetes.io/ingress.class";

fn twins(one: &str, other: &str, others: impl IntoIterator<Item = Manifest>) -> Vec<Manifest> {
    [ingress("a", one, "x.test/", "a").created(1), ingress("b", other, "x.test/", "b").created(2)]
        .into_iter()
        .chain(others)
        .collect()
}

fn default_class(name: &str, controller: &str) -> Manifest {
    class(name, controller).annotated("ingressclass.kubernetes.io/is-default-class", "true")
}

#[test]
fn a_misspelt_class_is_unserved_unless_classes_are_not_in_the_files() {
    let misspelt = ingress("a", "ngnix", "x.test/", "a");
    assert_findings(&[class("nginx", NGINX), misspelt.clone()], &["error class-unserved a"])
        .assert_says("set ingressClassName to nginx");
    assert_findings(&[misspelt], &[]).assert_exit(0).assert_says("the files hold no IngressClass");
}

#[test]
fn one_controller_serves_every_class_that_names_it() {
    let shared = [class("public", NGINX), class("private", NGINX), nginx_controller("")];
    assert_findings(&twins("public", "private", shared), &["error duplicate-route b"]);

    let second = nginx_controller("--controller-class=example.com/private").with("metadata/name", "second");
    let split = [class("public", NGINX), class("private", "example.com/private"), nginx_controller(""), second];
    assert_findings(&twins("public", "private", split), &[]);
}

#[test]
fn the_default_class_is_given_only_at_creation() {
    let with = |ingress, flags| [default_class("nginx", NGINX), nginx_controller(flags), ingress];
    let classless = ingress("a", "", "x.test/", "a");
    assert_findings(&with(classless.clone(), ""), &[]);
    assert_findings(&with(classless.clone().created(1), ""), &["warning class-unserved a"])
        .assert_says("only for Ingresses created after");
    assert_findings(&with(classless.clone().created(1), "--watch-ingress-without-class=true"), &[]);
    assert_findings(&with(classless.annotated(ANNOTATION, "other"), ""), &["warning class-unserved a"]);
}

#[test]
fn the_newest_default_class_wins() {
    let classes = [default_class("nginx", NGINX).created(1), default_class("traefik", TRAEFIK).created(2)];
    let manifests = [ingress("a", "", "x.test/", "a"), ingress("b", "traefik", "x.test/", "b")];
    assert_findings(&[classes, manifests].concat(), &["error ambiguous-route b"]);
}

#[test]
fn the_annotation_needs_no_class_but_must_equal_the_flag() {
    let with = |value| {
        [class("public", NGINX), nginx_controller(""), ingress("a", "", "x.test/", "a").annotated(ANNOTATION, value)]
    };
    assert_findings(&with("nginx"), &[]);
    assert_findings(&with("public"), &["warning class-unserved a"]).assert_says("takes the value nginx");
}

#[test]
fn a_controller_serves_only_what_it_watches() {
    let namespace =
        Manifest::new("v1", "Namespace", "web", json!({})).with("metadata/labels", json!({"edge": "public"}));
    let with = |flags| {
        [class("nginx", NGINX), nginx_controller(flags), namespace.clone(), ingress("a", "nginx", "x.test/", "a")]
    };
    for flags in ["--watch-namespace=other", "--watch-namespace-selector edge=private"] {
        let objects = [&with(flags)[..], &[ingress("b", "nginx", "y.test/", "b")]].concat();
        assert_eq!(assert_findings(&objects, &["error class-unserved a"]).related("class-unserved"), ["Ingress/b"]);
    }
    for flags in ["--watch-namespace=$(POD_NAMESPACE)", "--watch-namespace-selector edge=public"] {
        assert_findings(&with(flags), &[]);
    }
}

#[test]
fn the_class_does_not_prove_the_controller() {
    let retired = nginx_controller("").with("spec/replicas", 0);
    let traefik = [class("nginx", NGINX), retired, traefik_controller("--providers.kubernetesIngressNGINX")];
    assert_findings(&twins("nginx", "nginx", traefik), &["error ambiguous-route b"]);

    let assumed = assert_findings(&twins("nginx", "nginx", [class("nginx", NGINX)]), &["error duplicate-route b"]);
    assert_eq!(assumed.finding("duplicate-route")["confidence"], "likely");
}

#[test]
fn f5_goes_by_the_annotation_when_there_is_a_field_too() {
    let controllers =
        [class("f5", "nginx.org/ingress-controller"), deployment("f5", "nginx/nginx-ingress:5.0", "-ingress-class=f5")];
    let objects = [&controllers[..], &[ingress("a", "f5", "x.test/", "a").annotated(ANNOTATION, "nginx")]].concat();
    assert_findings(&objects, &["warning class-unserved a"]);
}

#[test]
fn an_unknown_controller_gets_no_winner_and_no_tls_verdict() {
    let objects = twins("edge", "edge", [class("edge", "example.com/edge")]);
    assert_findings(&objects, &["info duplicate-route b"]).assert_exit(0).assert_never_says("wins");

    let to_argocd = ingress("a", "edge", "x.test/", "argocd-server").nginx("backend-protocol", "GRPC");
    assert_findings(&crate::ingress::manifests::with_argocd("", [class("edge", "example.com/edge"), to_argocd]), &[])
        .assert_says("the TLS mode of Ingress web/a");
}

#[test]
fn a_backend_must_be_a_port_of_a_service() {
    let to = |backend| [service("shop"), ingress("a", "nginx", "x.test/", backend)];
    assert_findings(&to("shpo"), &["error backend-missing a"]).assert_says("Near matches: shop");
    assert_findings(&to("shop:grpc"), &["error backend-missing a"]);
    assert_findings(&to("shop:https"), &[]);

    let external = Manifest::new("v1", "Service", "shop", json!({"type": "ExternalName", "externalName": "shop.test"}));
    assert_findings(&[external, ingress("a", "nginx", "x.test/", "shop:8443")], &[]);
}

#[test]
fn a_missing_service_leads_to_the_routes_application() {
    let tracked = ingress("a", "nginx", "x.test/", "gone")
        .annotated("argocd.argoproj.io/tracking-id", "team_shop:networking.k8s.io/Ingress:web/a");
    assert_findings(&[service("shop"), tracked.created(1)], &["error backend-missing a"])
        .assert_says("kubectl argo-explain team/shop");
}

#[test]
fn another_controllers_annotation_is_named_unless_it_restates_the_default() {
    let on_traefik = || ingress("a", "traefik", "x.test/", "a");
    assert_findings(&[on_traefik().nginx("ssl-passthrough", "true")], &["warning foreign-annotation a"]);
    assert_findings(&[on_traefik().traefik("service.serversscheme", "https")], &["warning foreign-annotation a"]);
    assert_findings(&[on_traefik().nginx("backend-protocol", "HTTP")], &[]);
}

#[test]
fn a_controllers_flags_can_leave_its_class_out() {
    for (controller, name, workload, reason) in [
        (NGINX, "nginx", nginx_controller("--controller-class=k8s.io/other"), "whose controller is k8s.io/other"),
        (TRAEFIK, "traefik", traefik_controller("--providers.kubernetescrd"), "has no provider for Ingresses"),
        (TRAEFIK, "traefik", traefik_controller("--providers.file.directory=/etc"), "has no provider for Ingresses"),
        (TRAEFIK, "traefik", traefik_controller("--providers.kubernetesingress.ingressclass=b"), "only class b"),
    ] {
        let objects = [class(name, controller), workload, ingress("a", name, "x.test/", "a")];
        assert_findings(&objects, &["warning class-unserved a"]).assert_says(reason);
    }
}

#[test]
fn f5_takes_an_annotated_ingress_even_if_its_workload_is_not_seen() {
    let annotated = ingress("b", "gone", "x.test/b", "b").annotated(ANNOTATION, "f5").created(2);
    let objects =
        [class("f5", "nginx.org/ingress-controller"), ingress("a", "f5", "x.test/", "a").created(1), annotated];
    assert_findings(&objects, &["error host-taken b"]);
}
