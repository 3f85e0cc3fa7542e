//! The hosts at which the routes in Argo CD's namespace publish argocd-server.

use std::sync::LazyLock;

use argo_model::json::{items, text};
use argo_model::{Digest, Digested, Kind, ObjectRef, View, kinds};
use argo_snapshot::{Read, Scope, Snapshot};
use regex::Regex;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::state::if_present;

const KINDS: [Kind; 4] = [
    kinds::INGRESS,
    Kind::namespaced("gateway.networking.k8s.io", "v1", "HTTPRoute", "httproutes"),
    Kind::namespaced("route.openshift.io", "v1", "Route", "routes"),
    Kind::namespaced("traefik.io", "v1alpha1", "IngressRoute", "ingressroutes"),
];

/// One host of one route.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Entrance {
    /// A glob, which is `*` if the route takes any host or does not say.
    pub(crate) host: String,
    /// Whether the route itself is known to serve it over TLS.
    pub(crate) has_tls: bool,
    services: Vec<String>,
}

#[derive(Debug, Serialize, Deserialize)]
struct Entrances(Vec<Entrance>);

impl Digest for Entrances {
    const NAME: &'static str = "entrances";

    /// The items of a list have no `kind`, and the four kinds share no field that matters here.
    fn of(route: &Value) -> Self {
        static QUOTED_HOST: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"Host\(([^)]*)\)").expect("a valid pattern"));
        let (spec, mut all) = (&route["spec"], Vec::new());
        let mut add = |mut hosts: Vec<&str>, has_tls: bool, services: Vec<&Value>| {
            hosts.extend(hosts.is_empty().then_some(""));
            let services: Vec<_> = services.into_iter().filter_map(Value::as_str).map(str::to_owned).collect();
            all.extend(hosts.into_iter().filter(|_| !services.is_empty()).map(|host| Entrance {
                host: if host.is_empty() { "*".to_owned() } else { host.to_lowercase() },
                has_tls,
                services: services.clone(),
            }));
        };
        add(Vec::new(), false, vec![&spec["defaultBackend"]["service"]["name"]]);
        add(vec![text(&spec["host"])], spec["tls"].is_object(), vec![&spec["to"]["name"]]);
        for rule in items(&spec["rules"]) {
            let has_tls = items(&spec["tls"]).flat_map(|it| items(&it["hosts"])).any(|host| *host == rule["host"]);
            let paths = items(&rule["http"]["paths"]);
            add(vec![text(&rule["host"])], has_tls, paths.map(|it| &it["backend"]["service"]["name"]).collect());
            add(
                items(&spec["hostnames"]).map(text).collect(),
                false,
                items(&rule["backendRefs"]).map(|it| &it["name"]).collect(),
            );
        }
        for rule in items(&spec["routes"]) {
            let lists = QUOTED_HOST.captures_iter(text(&rule["match"])).filter_map(|it| it.get(1));
            let hosts = lists.flat_map(|list| list.as_str().split(',')).map(|host| host.trim_matches([' ', '`', '"']));
            add(hosts.collect(), spec["tls"].is_object(), items(&rule["services"]).map(|it| &it["name"]).collect());
        }
        Self(all)
    }
}

/// Those that lead to a Service with the name of the server's workload, as every installer has it.
pub(crate) fn entrances<'a>(snapshot: Snapshot<'a>, home: &str, server: &str) -> Read<Vec<(ObjectRef, &'a Entrance)>> {
    let reads = KINDS.map(|kind| (snapshot.list_as::<Digested<Entrances>>(&kind, &Scope::namespace(home)), kind));
    let mut all = Vec::new();
    for (read, kind) in reads {
        for route in if_present(read)?.unwrap_or_default() {
            let own = route.digest.0.iter().filter(|it| it.services.iter().any(|name| name == server));
            all.extend(own.map(|entrance| (kind.object(home, &route.meta().name), entrance)));
        }
    }
    Ok(all)
}
