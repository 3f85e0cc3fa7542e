//! The routers that Traefik makes of IngressRoutes and IngressRouteTCPs.

use argo_snapshot::Gap;

use super::middlewares::{self, by_reference};
use super::{Provider, Router, Scheme, Settings, Transport};
use crate::edges::classes::CLASS_UNSERVED;
use crate::edges::controller::{self, Controller, Controllers};
use crate::inventory::{Found, Inventory};
use crate::problem::{Problem, Problems};
use crate::program::Product;
use crate::route::{Backend, Dial, Host, Protocol, Route};
use crate::views::ingress::CLASS_ANNOTATION;
use crate::views::traefik::{IngressRoute, RouterService};

/// Hands each of these routes to the Traefiks that take it, assuming one if none was found, and reports the rest.
pub(crate) fn assign_custom_routes<'a>(
    inventory: &Inventory<'a>,
    Controllers { up, down }: &mut Controllers<'a>,
    problems: &mut Problems<'a>,
) {
    if up.iter().chain(&*down).all(|controller| controller.identity.product != Product::Traefik) {
        up.push(Controller::assumed(Product::Traefik, "its custom resources".to_owned()));
    }
    for object in inventory.traefik_routes.iter() {
        let Err(mut refusals) = offer(inventory, up, object) else { continue };
        let Err(further_refusals) = offer(inventory, down, object) else { continue };
        refusals.extend(further_refusals);
        let source = object.source();
        let problem = Problem::new(CLASS_UNSERVED, source, format!("No Traefik takes {source}, so visitors get 404."));
        let problem = problem
            .facts(refusals)
            .likely_if(!inventory.sees_cluster() || !inventory.workloads.is_complete())
            .on_hosts(hosts_of(&object))
            .fix("Change Traefik's flags, or the route's class, namespace or entry points, so that they fit");
        problems.report(problem);
    }
}

/// Gives an object to each Traefik that takes it. Failing that, says why each does not.
fn offer<'a>(
    inventory: &Inventory<'a>,
    controllers: &mut [Controller<'a>],
    object: Found<'a, IngressRoute>,
) -> Result<(), Vec<String>> {
    let (mut is_taken, mut refusals) = (false, Vec::new());
    for Controller { identity, settings, custom_routes, .. } in controllers {
        let controller::Settings::Traefik(settings) = settings else { continue };
        if let Some(why) = refusal(inventory, settings, &object) {
            refusals.push(format!("{identity} {why}."));
        } else {
            custom_routes.push(object);
            is_taken = true;
        }
    }
    if is_taken { Ok(()) } else { Err(refusals) }
}

fn hosts_of(object: &IngressRoute) -> impl Iterator<Item = Host> {
    object.spec.routes.iter().flat_map(|router| &router.rule.alternatives).map(|matcher| matcher.host.clone())
}

fn class_of(object: &IngressRoute) -> Option<&str> {
    object.spec.ingress_class_name.as_deref().or(object.metadata.annotation(CLASS_ANNOTATION))
}

/// Why this Traefik does not take the object, as a predicate.
fn refusal(inventory: &Inventory<'_>, settings: &Settings, object: &IngressRoute) -> Option<String> {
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
    problems: &mut Problems<'a>,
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
                problems.skip_for(Host::Any, source.to_string(), Gap::unavailable(why));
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
