//! GKE's Ingress, which sends no request to a backend until its health check has been answered with 200.

use std::collections::BTreeMap;

use argo_model::json::{entries, text};
use argo_model::{Digest, Digested, Kind, names, redact};
use argo_report::Severity;
use argo_rules::Findings;
use argo_snapshot::{Cause, Gap, Read};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{HEALTH_CHECK_FAILS, is_not_found};
use crate::finding::{RouteFinding, Routed, about};
use crate::inventory::{Found, Inventory};
use crate::matching::Host;
use crate::route::{Backend, Target};
use crate::server::{Mode, Server};
use crate::views::ingress::Ingress;
use crate::views::service::{Service, ServicePort};

const BACKEND_CONFIG: Kind = Kind::namespaced("cloud.google.com", "v1", "BackendConfig", "backendconfigs");
const APP_PROTOCOLS: &str = "cloud.google.com/app-protocols";

/// What a Service's annotations tell GKE.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Hints {
    /// The names of the ports that it dials with TLS.
    tls_ports: Vec<String>,
    /// BackendConfigs, by a port's name or number.
    configs: BTreeMap<String, String>,
    default_config: Option<String>,
}

impl Digest for Hints {
    const NAME: &'static str = "gke-hints";

    fn of(service: &Value) -> Self {
        let annotation = |keys: [&str; 2]| {
            let mut parsed = keys
                .iter()
                .filter_map(|key| serde_json::from_str::<Value>(text(&service["metadata"]["annotations"][key])).ok());
            parsed.next().unwrap_or_default()
        };
        let protocols = annotation([APP_PROTOCOLS, "service.alpha.kubernetes.io/app-protocols"]);
        let configs = annotation(["cloud.google.com/backend-config", "beta.cloud.google.com/backend-config"]);
        Self {
            tls_ports: entries(&protocols).filter(|(_, it)| *it != "HTTP").map(|(port, _)| port.clone()).collect(),
            configs: entries(&configs["ports"]).map(|(port, name)| (port.clone(), text(name).to_owned())).collect(),
            default_config: configs["default"].as_str().map(str::to_owned),
        }
    }
}

/// A BackendConfig's `healthCheck`. What it leaves out is taken from the Service and the readiness probe.
#[derive(Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Check {
    is_tls: Option<bool>,
    path: Option<String>,
    port: Option<i64>,
}

impl Digest for Check {
    const NAME: &'static str = "gke-health-check";

    fn of(config: &Value) -> Self {
        let check = &config["spec"]["healthCheck"];
        Self {
            is_tls: check["type"].as_str().map(|it| it != "HTTP"),
            path: check["requestPath"].as_str().and_then(|path| path.split('?').next()).map(redact::url),
            port: check["port"].as_i64(),
        }
    }
}

/// GKE goes by the annotation alone, and takes an Ingress that has no class at all.
fn is_gkes(ingress: &Ingress) -> bool {
    let signs = [
        "networking.gke.io/",
        "ingress.gcp.kubernetes.io/",
        "kubernetes.io/ingress.global-static-ip-name",
        "ingress.kubernetes.io/backends",
    ];
    match ingress.annotation(names::INGRESS_CLASS).or(ingress.spec.ingress_class_name.as_deref()) {
        Some(class) => matches!(class, "gce" | "gce-internal"),
        None => ingress.metadata.annotations.keys().any(|key| signs.iter().any(|sign| key.starts_with(sign))),
    }
}

pub(super) fn check<'a>(inventory: &Inventory<'a>, server: &Server<'a>, found: &mut Findings<RouteFinding<'a>>) {
    let neighbours = inventory.ingresses.in_namespace(&server.source().meta.namespace);
    for &ingress in neighbours.iter().filter(|it| is_gkes(it)) {
        for (_, named) in ingress.view.backends() {
            let backend = Backend::new(inventory, &ingress.view.metadata.namespace, &named.name, Some(named.port()));
            if let (Target::Port(service, port), true) = (&backend.target, server.is_behind(&backend)) {
                let read = fault(inventory, server, ingress, *service, port).map_err(Gap::optional);
                let finding = found.attempt(format!("GKE's health check for {}", ingress.source()), read);
                found.extend(finding.flatten());
            }
        }
    }
}

fn fault<'a>(
    inventory: &Inventory<'a>,
    server: &Server<'a>,
    ingress: Found<'a, Ingress>,
    service: Found<'a, Service>,
    port: &ServicePort,
) -> Read<Option<RouteFinding<'a>>> {
    let (snapshot, meta) = (inventory.snapshot, &service.view.metadata);
    let hints = snapshot.get_as::<Digested<Hints>>(service.source().kind, &meta.namespace, &meta.name)?;
    let (Some(hints), Some(mode)) = (hints.map(|it| &it.digest), server.mode()) else { return Ok(None) };
    let by_port = hints.configs.get(&port.name).or_else(|| hints.configs.get(&port.port.to_string()));
    let name = by_port.or(hints.default_config.as_ref());
    let config =
        match name.map(|name| (name, snapshot.get_as::<Digested<Check>>(&BACKEND_CONFIG, &meta.namespace, name))) {
            None => None,
            Some((_, Ok(Some(config)))) => Some(&config.digest),
            Some((_, Err(gap))) if gap.cause != Cause::NotInstalled => return Err(gap),
            Some((name, _)) => return Err(Gap::unavailable(format_args!("its BackendConfig {name} was not found"))),
        };
    let unset = Check::default();
    let (check, config) = (config.unwrap_or(&unset), format!("BackendConfig {}", name.map_or("", String::as_str)));

    let is_tls = check.is_tls.unwrap_or(hints.tls_ports.contains(&port.name));
    let switch = |protocol: &str| match check.is_tls {
        Some(_) => format!(
            "Set healthCheck.type to {protocol} in {config}, and have {APP_PROTOCOLS} of {} agree",
            service.source()
        ),
        None => {
            format!("Give {} the annotation {APP_PROTOCOLS}: '{{\"{}\": \"{protocol}\"}}'", service.source(), port.name)
        }
    };
    let is_of_service = |number: &i64| {
        let is_of_pod = server.workload.ports().any(|(_, it)| it.container_port == *number) || *number == server.port;
        !is_of_pod && service.spec.ports.iter().any(|it| it.port == *number)
    };
    let path = check
        .path
        .as_deref()
        .filter(|path| is_not_found(server, path) || !server.root().is_empty() && *path == server.root());
    let (problem, change, other_mode) = match (check.port.filter(is_of_service), is_tls, mode, path) {
        (Some(number), ..) => (
            format!("it dials port {number}, which is the Service's and not the Pod's"),
            format!("Remove healthCheck.port from {config}"),
            None,
        ),
        // Another port may well speak otherwise.
        _ if check.port.is_some_and(|it| {
            it != server.port && server.workload.ports().any(|(_, own)| own.container_port == it)
        }) =>
        {
            return Ok(None);
        }
        (_, false, Mode::Tls, _) => (
            "it is plain HTTP, which the server answers with a redirect".to_owned(),
            switch("HTTPS"),
            Some(Mode::Insecure),
        ),
        (_, true, Mode::Insecure, _) => {
            ("it uses TLS, and the server speaks plain HTTP".to_owned(), switch("HTTP"), None)
        }
        (.., Some(path)) => (
            format!("it asks for {path}, and the server is under {}/", server.root()),
            format!("Set healthCheck.requestPath to /healthz in {config}"),
            None,
        ),
        _ => return Ok(None),
    };
    let summary = format!("GKE's health check of argocd-server fails, so visitors get 502: {problem}.");
    let hosts = ingress.view.hosts().chain(ingress.view.spec.default_backend.iter().map(|_| "")).map(Host::parse);
    let finding = about(HEALTH_CHECK_FAILS, ingress.source(), summary)
        .severity(Severity::Error)
        .facts(server.mode_evidence())
        .related(name.map(|name| BACKEND_CONFIG.object(&meta.namespace, name)))
        .on_hosts(hosts)
        .involving_all([service.source(), server.source()])
        .advise(change)
        .fixes(other_mode.map(|mode| server.switch_to(mode)));
    Ok(Some(finding))
}
