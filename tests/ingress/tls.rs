//! argocd-server's TLS mode, and every controller's way of dialling it.

use serde_json::{Value, json};

use crate::ingress::manifests::{
    Manifest, NGINX, argocd_server, class, gateway, gateway_object, http_route, ingress, ingress_route,
    nginx_controller, parameters, passthrough_route, route, service, traefik_controller, traefik_object, with_argocd,
};
use crate::ingress::{assert_findings, offline};

fn to_argocd(class: &str, port: u16) -> Manifest {
    ingress("ui", class, "argocd.test/", &format!("argocd-server:{port}"))
}

fn passthrough() -> Manifest {
    to_argocd("nginx", 443).nginx("ssl-passthrough", "true")
}

/// Asserts the finding, or none for an empty text, against a server with TLS and against an insecure one.
#[track_caller]
fn assert_matrix(objects: &[Manifest], with_tls: &str, insecure: &str) {
    for (flags, expected) in [("", with_tls), ("--insecure", insecure)] {
        let expected = (!expected.is_empty()).then(|| format!("{expected} ui"));
        assert_findings(&with_argocd(flags, objects.to_vec()), expected.as_deref().as_slice());
    }
}

#[test]
fn ingress_nginx_dials_by_backend_protocol_whatever_the_port() {
    assert_matrix(&[to_argocd("nginx", 443)], "error redirect-loop", "");
    let by = |protocol| [to_argocd("nginx", 80).nginx("backend-protocol", protocol)];
    for protocol in ["https", "GRPCS", "AUTO_HTTP"] {
        assert_matrix(&by(protocol), "", "error tls-to-plaintext");
    }
    assert_matrix(&by("GRPC"), "error plaintext-to-tls", "");
}

#[test]
fn passthrough_depends_on_the_controllers_flag() {
    let (on, https) = (nginx_controller("--enable-ssl-passthrough"), passthrough().nginx("backend-protocol", "HTTPS"));
    assert_matrix(&[on.clone(), passthrough()], "", "error passthrough-to-plaintext");
    assert_matrix(&[on, https.clone()], "", "error passthrough-to-plaintext");
    let off = with_argocd("--insecure", [nginx_controller(""), https]);
    assert_findings(&off, &["error tls-to-plaintext ui", "warning passthrough-disabled ui"]);
}

#[test]
fn with_the_flag_unknown_only_what_fails_either_way_counts() {
    assert_matrix(&[passthrough().nginx("backend-protocol", "HTTPS")], "", "error passthrough-to-plaintext");
    assert_matrix(&[passthrough()], "", "info passthrough-to-plaintext");
}

#[test]
fn traefik_dials_by_port_or_scheme_and_checks_the_certificate() {
    assert_matrix(&[to_argocd("traefik", 80)], "error redirect-loop", "");
    assert_matrix(&[to_argocd("traefik", 443)], "warning backend-cert-untrusted", "error tls-to-plaintext");
    let trusting = traefik_controller("--providers.kubernetesingress --serversTransport.insecureSkipVerify=true");
    assert_matrix(&[trusting, to_argocd("traefik", 443)], "", "error tls-to-plaintext");
    let as_http = service("argocd-server").traefik("service.serversscheme", "http");
    assert_matrix(&[as_http, to_argocd("traefik", 443)], "error redirect-loop", "");

    let custom = ingress_route("ui", "Host(`argocd.test`)", "argocd-server:443");
    assert_matrix(&[custom.clone().with("spec/routes/0/services/0/scheme", "h2c")], "error plaintext-to-tls", "");
    let through = |spec| {
        [
            custom.clone().with("spec/routes/0/services/0/serversTransport", "t"),
            traefik_object("ServersTransport", "t", spec),
        ]
    };
    assert_matrix(&through(json!({"insecureSkipVerify": true})), "", "error tls-to-plaintext");
    assert_matrix(
        &through(json!({"maxIdleConnsPerHost": 1})),
        "warning backend-cert-untrusted",
        "error tls-to-plaintext",
    );
    assert_matrix(&[passthrough_route("ui", "argocd.test", "argocd-server")], "", "error passthrough-to-plaintext");
}

#[test]
fn an_alb_dials_by_the_ingress_or_the_service() {
    let ui = to_argocd("alb", 443).alb("listen-ports", r#"[{"HTTPS": 443}]"#);
    assert_matrix(std::slice::from_ref(&ui), "error redirect-loop", "");
    assert_matrix(&[ui.clone().alb("backend-protocol", "HTTPS")], "", "error tls-to-plaintext");
    assert_matrix(&[ui, service("argocd-server").alb("backend-protocol", "HTTPS")], "", "error tls-to-plaintext");
}

#[test]
fn f5_dials_tls_for_listed_services() {
    let ui = to_argocd("f5", 443).certificate("edge");
    assert_matrix(&[ui.clone().annotated("nginx.org/ssl-services", "other")], "error redirect-loop", "");
    assert_matrix(&[ui.annotated("nginx.org/ssl-services", "other,argocd-server")], "", "error tls-to-plaintext");
}

#[test]
fn a_gateway_dials_tls_for_a_policy_and_passes_a_tls_route_through() {
    let ui = http_route("ui", "argocd.test", "argocd-server:443");
    let policy = |port| {
        gateway_object(
            "BackendTLSPolicy",
            "p",
            json!({"targetRefs": [{"group": "", "kind": "Service", "name": "argocd-server", "sectionName": port}]}),
        )
    };
    assert_matrix(&[gateway(), ui.clone(), policy("http")], "warning redirect-loop", "");
    assert_matrix(&[gateway(), ui.clone(), policy("https")], "", "error tls-to-plaintext");
    let passing = gateway().with("spec/listeners/0/protocol", "TLS").with("spec/listeners/0/tls/mode", "Passthrough");
    assert_matrix(&[passing, ui.with("kind", "TLSRoute")], "", "error passthrough-to-plaintext");
}

#[test]
fn openshift_dials_by_termination() {
    let by = |termination| [route("ui", "argocd.test", termination, "argocd-server")];
    assert_matrix(&by("edge"), "error redirect-loop", "");
    assert_matrix(&by("reencrypt"), "", "error tls-to-plaintext");
    assert_matrix(&by("passthrough"), "", "error passthrough-to-plaintext");
}

#[test]
fn a_redirect_from_port_80_is_fine_when_https_is_served() {
    let plain = ingress_route("plain", "Host(`argocd.test`)", "argocd-server")
        .with("spec/entryPoints/0", "web")
        .with("spec/tls", Value::Null);
    assert_findings(&with_argocd("", [plain.clone(), passthrough_route("ui", "argocd.test", "argocd-server")]), &[]);
    assert_findings(&with_argocd("", [plain]), &["warning redirect-loop plain"]);
}

#[test]
fn only_the_servers_own_port_is_judged() {
    let metrics = service("argocd-server").with("spec/ports/0/targetPort", 8083);
    assert_findings(&with_argocd("", [metrics, to_argocd("nginx", 80)]), &[]);
    assert_findings(&with_argocd("", [service("shop"), ingress("shop", "nginx", "shop.test/", "shop")]), &[]);
}

#[test]
fn the_mode_is_the_one_that_reaches_the_process() {
    let with = |server, data| vec![server, parameters(data), service("argocd-server"), to_argocd("nginx", 80)];
    let looping = ["error redirect-loop ui"];
    assert_findings(&with(argocd_server(""), json!({"server.insecure": "TRUE"})), &[]);
    assert_findings(&with(argocd_server(""), json!({"server.insecure": "yes"})), &looping).assert_says("counts");
    assert_findings(&with(argocd_server(""), json!({"server": "map[insecure:true]"})), &looping)
        .assert_says("a nested Helm value");
    assert_findings(&with(argocd_server("--insecure=false"), json!({"server.insecure": "true"})), &looping)
        .assert_says("outranks it");
    let unwired = argocd_server("").with("spec/template/spec/containers/0/env", json!([]));
    assert_findings(&with(unwired, json!({"server.insecure": "true"})), &looping)
        .assert_says("has no ARGOCD_SERVER_INSECURE");
    assert_findings(
        &with(argocd_server("--insecure false"), json!({})),
        &["error insecure-flag-invalid argocd-server"],
    );
}

#[test]
fn without_the_config_map_the_mode_is_unchecked() {
    assert_findings(&[argocd_server(""), service("argocd-server"), to_argocd("nginx", 80)], &[])
        .assert_says("argocd-server's TLS mode");
}

#[test]
fn a_setting_written_after_the_start_is_pending() {
    let written =
        json!([{"manager": "edit", "time": "2025-06-01T09:00:00Z", "fieldsV1": {"f:data": {"f:server.insecure": {}}}}]);
    let settings = parameters(json!({"server.insecure": "true"})).with("metadata/managedFields", written);
    let started = |time| {
        let pod = Manifest::new("v1", "Pod", "argocd-server-1", json!({})).with("metadata/labels/app", "argocd-server");
        let pod =
            pod.with("status/containerStatuses", json!([{"name": "main", "state": {"running": {"startedAt": time}}}]));
        with_argocd("", [settings.clone(), pod, to_argocd("nginx", 80)])
    };
    assert_findings(&started("2025-05-01T09:00:00Z"), &["warning restart-pending argocd-server"])
        .assert_says("rollout restart");
    assert_findings(&started("2025-07-01T09:00:00Z"), &[]);
}

#[test]
fn a_fix_at_the_server_warns_of_the_routes_that_it_would_break() {
    let working = ingress("cli", "nginx", "grpc.test/", "argocd-server").nginx("backend-protocol", "GRPCS");
    let output = assert_findings(
        &with_argocd("", [class("nginx", NGINX), working, to_argocd("nginx", 80)]),
        &["error redirect-loop ui"],
    );
    let fixes = &output.finding("redirect-loop")["fixes"];
    assert_eq!(fixes[0]["summary"], "In Ingress web/ui, set nginx.ingress.kubernetes.io/backend-protocol to HTTPS.");
    assert!(fixes[1]["summary"].as_str().unwrap().ends_with("That would break Ingress web/cli."));
}

#[test]
fn the_charts_flag_is_traded_for_its_parameter() {
    let labels = json!({"helm.sh/chart": "argo-cd-10.1.1", "app.kubernetes.io/managed-by": "Helm", "app.kubernetes.io/instance": "cd"});
    let objects =
        with_argocd("", [argocd_server("--insecure").with("metadata/labels", labels), to_argocd("traefik", 443)]);
    assert_findings(&objects, &["error tls-to-plaintext ui"])
        .assert_says("take --insecure out of server.extraArgs")
        .assert_says("in the values of Helm release cd");
}

#[test]
fn the_flag_takes_only_a_boolean() {
    for flag in ["--insecure=yes", "--insecure=", "--insecure no"] {
        assert_findings(&with_argocd(flag, []), &["error insecure-flag-invalid argocd-server"]).assert_says(flag);
    }
    assert_findings(&with_argocd("--insecure=1", []), &[]);
}

#[test]
fn the_key_in_the_wrong_config_map_is_pointed_out() {
    let misplaced = parameters(json!({"server.insecure": "true"})).with("metadata/name", "argocd-cm");
    assert_findings(&with_argocd("", [misplaced, to_argocd("nginx", 80)]), &["error redirect-loop ui"])
        .assert_says("server.insecure in argocd-cm has no effect");
}

#[test]
fn a_transport_that_is_not_found_leaves_the_certificate_unchecked() {
    let ui = ingress_route("ui", "Host(`argocd.test`)", "argocd-server:443");
    assert_findings(&with_argocd("", [ui.with("spec/routes/0/services/0/serversTransport", "typo")]), &[])
        .assert_says("its ServersTransport was not found");
}

#[test]
fn a_policy_of_the_first_version_has_one_target() {
    let policy =
        gateway_object("BackendTLSPolicy", "p", json!({"targetRef": {"kind": "Service", "name": "argocd-server"}}))
            .with("apiVersion", "gateway.networking.k8s.io/v1alpha2");
    assert_matrix(
        &[gateway(), http_route("ui", "argocd.test", "argocd-server:443"), policy],
        "",
        "error tls-to-plaintext",
    );
}

#[test]
fn a_route_with_no_owner_gets_a_command_to_paste() {
    let commands = |flags, route: Manifest, code| {
        let objects = with_argocd(flags, [argocd_server(flags).created(1), route.created(1)]);
        let fixes = offline(&objects, "").json().finding(code)["fixes"].clone();
        let commands = fixes.as_array().unwrap().iter().filter_map(|fix| fix["command"].as_str());
        commands.filter(|command| !command.is_empty()).collect::<Vec<_>>().join("\n")
    };
    let to_server = |class| ingress("ui", class, "x.test/", "argocd-server:443");
    let on_nginx = commands("--insecure", to_server("nginx").nginx("backend-protocol", "HTTPS"), "tls-to-plaintext");
    assert!(on_nginx.ends_with("--overwrite nginx.ingress.kubernetes.io/backend-protocol=HTTP"), "{on_nginx}");

    // Changing the server alone would turn the 500 into a 502.
    let on_traefik = commands("", to_server("traefik"), "backend-cert-untrusted");
    let both = ["configmap/argocd-cmd-params-cm", r#"/backend/service/port/number","value":80"#];
    assert!(on_traefik.lines().count() == 1 && both.iter().all(|part| on_traefik.contains(part)), "{on_traefik}");
}
