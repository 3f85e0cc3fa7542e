//! Traefik: every rule is a router, and the one of highest priority that matches a request gets it.

mod conflicts;
mod custom_routes;
mod ingresses;
mod middlewares;
mod settings;

use std::cmp::Reverse;

use argo_rules::Findings;

pub(super) use self::custom_routes::{hosts_of, refusal};
pub(super) use self::settings::Settings;
use crate::finding::RouteFinding;
use crate::inventory::{Found, Inventory};
use crate::patch::Patch;
use crate::program::Product;
use crate::route::{Backend, Dial, Edge, Identity, Protocol, Route, Standing};
use crate::views::ingress::Ingress;
use crate::views::service::ServicePort;
use crate::views::traefik::{IngressRoute, ServersTransport};

/// The part of Traefik that made a router, which decides how its priority is set.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Provider {
    CustomResources,
    Ingress,
    IngressNginx,
}

/// One alternative of a router's rule.
struct Router<'a> {
    route: Route<'a>,
    provider: Provider,
    priority: i64,
    /// Whether somebody chose the priority. If not, it is the length of the rule's text.
    is_chosen: bool,
    is_tcp: bool,
}

impl<'a> Router<'a> {
    /// A priority of 0 means none.
    fn new(mut route: Route<'a>, provider: Provider, chosen_priority: i64, rule_length: usize) -> Self {
        let is_chosen = chosen_priority != 0;
        let priority = if is_chosen { chosen_priority } else { i64::try_from(rule_length).unwrap_or(i64::MAX) };
        route.rank = Some(format!("priority {priority}{}", if is_chosen { "" } else { ", the length of its rule" }));
        // Traefik leaves out a router whose Service is missing.
        if route.backends.iter().any(Backend::is_missing) {
            route.standing = Standing::Lost;
        }
        let is_tcp = route.source.is_a("IngressRouteTCP") || route.is_passthrough();
        Self { route, provider, priority, is_chosen, is_tcp }
    }

    /// Priorities count only within a stage. A TLS connection goes to an HTTP router for its name, else to a TCP
    /// router for its name, and only then to those that take any name.
    fn stage(&self) -> u8 {
        match (self.is_tcp, self.route.matcher.host.specificity()) {
            (false, _) => 0,
            (true, 0) => 2,
            (true, _) => 1,
        }
    }
}

pub(super) fn build<'a>(
    inventory: &Inventory<'a>,
    identity: Identity<'a>,
    settings: &Settings,
    ingresses: &[(Found<'a, Ingress>, Product)],
    custom_routes: &[Found<'a, IngressRoute>],
    found: &mut Findings<RouteFinding<'a>>,
) -> Edge<'a> {
    let mut routers = custom_routes::routers(inventory, settings, custom_routes, found);
    for &(ingress, dialect) in ingresses {
        routers.extend(match dialect {
            Product::Nginx => ingresses::nginx_routers(inventory, settings, ingress),
            _ => ingresses::routers(inventory, settings, ingress),
        });
    }
    routers.sort_by_key(|router| (router.stage(), Reverse(router.priority)));
    conflicts::settle(&identity, &mut routers, found);
    Edge { identity, routes: routers.into_iter().map(|router| router.route).collect() }
}

/// How a backend's protocol was chosen, and the instructions for choosing otherwise.
struct Scheme<'a> {
    /// The value of the setting that overrides the port, or nothing.
    chosen: &'a str,
    setting: &'static str,
    to_http: String,
    /// `to_http` as a patch. The other way has none, since it needs a ServersTransport too.
    patch_to_http: Option<Patch>,
    to_https: &'static str,
    transport: Transport<'a>,
}

/// The ServersTransport that a backend names.
enum Transport<'a> {
    Default,
    Found(Found<'a, ServersTransport>),
    Unseen,
}

fn implies_https(port: &ServicePort) -> bool {
    port.port == 443 || port.name.starts_with("https")
}

fn dial<'a>(settings: &Settings, backend: &Backend<'a>, scheme: Scheme<'a>) -> Dial<'a> {
    let (name, because) = match (scheme.chosen, backend.service_port()) {
        ("", None) => return Dial::default(),
        ("", Some(port)) if implies_https(port) => ("https", format!("the Service's port is {port}")),
        ("", Some(port)) => ("http", format!("the Service's port is {port}, which is neither 443 nor named https")),
        (chosen, _) => (chosen, format!("{} is {chosen}", scheme.setting)),
    };
    let accepts_certificate = match &scheme.transport {
        Transport::Default => settings.skips_verification(),
        Transport::Found(found) => {
            found.spec.insecure_skip_verify || !found.spec.server_name.is_empty() || found.spec.spiffe.is_some()
        }
        Transport::Unseen => true,
    };
    match name {
        "https" => {
            let protocol = if accepts_certificate { Protocol::Https } else { Protocol::VerifiedHttps };
            Dial {
                has_unseen_transport: matches!(scheme.transport, Transport::Unseen),
                patch: scheme.patch_to_http,
                ..Dial::new(protocol, because, scheme.to_http)
            }
        }
        "h2c" => Dial::new(Protocol::CleartextGrpc, because, scheme.to_https),
        "http" => Dial::new(Protocol::Http, because, scheme.to_https),
        _ => Dial::default(),
    }
}
