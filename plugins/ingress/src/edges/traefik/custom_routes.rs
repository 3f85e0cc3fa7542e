//! The routers that Traefik makes of IngressRoutes and IngressRouteTCPs.

use argo_model::names;
use argo_rules::Findings;
use argo_snapshot::Gap;

use super::middlewares::{self, by_reference};
use super::{Provider, Router, Scheme, Settings, Transport};
use crate::finding::RouteFinding;
use crate::inventory::{Found, Inventory};
use crate::matching::Host;
use crate::route::{Backend, Dial, Protocol, Route};
use crate::views::traefik::{IngressRoute, RouterService};

pub(crate) fn hosts_of(object: &IngressRoute) -> impl Iterator<Item = Host> {
    object.spec.routes.iter().flat_map(|router| &router.rule.alternatives).map(|matcher| matcher.host.clone())
}

fn class_of(object: &IngressRoute) -> Option<&str> {
    object.spec.ingress_class_name.as_deref().or(object.metadata.annotation(names::INGRESS_CLASS))
}

/// Why this Traefik does not take the object, as a predicate.
pub(crate) fn refusal(inventory: &Inventory<'_>, settings: &Settings, object: &IngressRoute) -> Option<String> {
    let entry_points = &object.spec.entry_points;
    let has_listener =
        entry_points.is_empty() || !settings.listeners(entry_points.iter().map(String::as_str), false).is_empty();
    match settings.custom_reach(class_of(object)) {
        Ok(_) if !has_listener => Some(format!("has no entry point {}", entry_points.join(" or "))),
        Ok(reach) => reach.excludes(inventory, &object.metadata),
        Err(refusal) => Some(refusal),
    }
}

pub(super) fn routers<'a>(
    inventory: &Inventory<'a>,
    settings: &Settings,
    objects: &[Found<'a, IngressRoute>],
    found: &mut Findings<RouteFinding<'a>>,
) -> Vec<Router<'a>> {
    let mut routers = Vec::new();
    for &object in objects {
        let (source, spec) = (object.source(), &object.view.spec);
        let mut listeners = settings.listeners(spec.entry_points.iter().map(String::as_str), spec.tls.is_some());
        // With Traefik's flags unknown, routes of different classes are taken to be for different Traefiks.
        if let Some(class) = class_of(&object).filter(|class| *class != "traefik" && !settings.is_known()) {
            listeners.iter_mut().for_each(|listener| listener.name += &format!(" of class {class}"));
        }
        for router in &spec.routes {
            if router.rule.alternatives.is_empty() || !spec.parent_refs.is_empty() {
                let why = if spec.parent_refs.is_empty() {
                    "a rule of it was not understood"
                } else {
                    "parentRefs are not followed"
                };
                found.skip(source.to_string(), Gap::unavailable(why));
                continue;
            }
            let services = router.services.iter().filter(|service| service.weight != Some(0));
            let (others, services): (Vec<_>, Vec<_>) =
                services.partition(|service| service.kind == "TraefikService" || service.name.contains('@'));
            let backends: Vec<_> =
                services.into_iter().map(|service| backend_of(inventory, settings, object, service)).collect();
            for matcher in &router.rule.alternatives {
                let mut route = Route::new(source, matcher.clone(), listeners.clone(), backends.clone());
                route.action = others.first().map(|service| format!("TraefikService {}", service.name));
                if source.is_a("IngressRoute") {
                    let names = router
                        .middlewares
                        .iter()
                        .map(|reference| middlewares::named(reference, &source.meta.namespace));
                    middlewares::apply(inventory, names, &mut route);
                }
                routers.push(Router::new(route, Provider::CustomResources, router.priority, router.rule.length));
            }
        }
    }
    routers
}

fn backend_of<'a>(
    inventory: &Inventory<'a>,
    settings: &Settings,
    object: Found<'a, IngressRoute>,
    service: &'a RouterService,
) -> Backend<'a> {
    let own_namespace = &object.view.metadata.namespace;
    let namespace = if service.namespace.is_empty() { own_namespace } else { &service.namespace };
    let backend = Backend::new(inventory, namespace, &service.name, service.port.clone());
    if object.source().is_a("IngressRouteTCP") {
        return backend.dialled(|_| match &object.spec.tls {
            Some(tls) if tls.passthrough => Dial::new(
                Protocol::Passthrough,
                "it sets tls.passthrough",
                "Use an IngressRoute that sends plain HTTP instead",
            ),
            Some(_) if !service.tls => {
                Dial::new(Protocol::Http, "it ends TLS without tls.passthrough", "Set tls.passthrough to true")
            }
            _ => Dial::default(),
        });
    }
    let transport = match service.servers_transport.as_str() {
        "" => Transport::Default,
        name => by_reference(&inventory.transports, namespace, name).map_or(Transport::Unseen, Transport::Found),
    };
    let scheme = Scheme {
        chosen: &service.scheme,
        setting: "the service's scheme",
        to_http: "Set the service's scheme to http".to_owned(),
        patch_to_http: None,
        to_https: "Set the service's scheme to https, with a ServersTransport that accepts the certificate",
        transport,
    };
    backend.dialled(|backend| super::dial(settings, backend, scheme))
}
