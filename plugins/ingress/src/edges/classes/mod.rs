//! Which controller serves each Ingress.

mod custom_routes;
mod products;
mod request;
mod unserved;

use std::collections::BTreeMap;

use argo_rules::Findings;

pub(super) use self::custom_routes::assign_custom_routes;
use self::products::{guess_product, product_of};
pub(super) use self::request::class_of;
use self::request::{Request, claims, prefers_annotation, request_of};
use super::controller::{Controller, Controllers};
use crate::edges::intake::{NGINX_CLASS, TRAEFIK_CLASS};
use crate::finding::{RouteFinding, Routed};
use crate::inventory::{Found, Inventory};
use crate::matching::Host;
use crate::program::Product;
use crate::views::ingress::{Ingress, IngressClass};

/// Values of the class annotation that controllers take with no IngressClass, and whose workloads are not looked for.
const CLASSLESS_CONTROLLERS: &[&str] = &["alb", "azure/application-gateway", "gce", "gce-internal", "istio"];

/// What becomes of an Ingress that no controller with a known workload takes.
enum Fate<'a> {
    /// It goes to the controller of this product that the text points to.
    Assumed(Product, String),
    /// It shares a controller with the others that ask for this name, and their annotations must say which.
    Guessed(&'a str),
    Unserved(Box<RouteFinding<'a>>),
}

/// Hands each Ingress to its controllers, adding those that the classes imply.
pub(super) fn assign<'a>(
    inventory: &Inventory<'a>,
    Controllers { up: controllers, down }: &mut Controllers<'a>,
    found: &mut Findings<RouteFinding<'a>>,
) {
    let mut assumed: BTreeMap<String, (Product, Vec<_>)> = BTreeMap::new();
    let mut guessed: BTreeMap<&str, Vec<_>> = BTreeMap::new();
    let mut unwatched: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for ingress in inventory.ingresses.iter() {
        let request = request_of(inventory, ingress);
        let fate = match offer(inventory, controllers, ingress, request) {
            Ok(()) => continue,
            Err(_) if !may_go_to_stranger(inventory, request) && offer(inventory, down, ingress, request).is_ok() => {
                continue;
            }
            Err(limits) if !limits.is_empty() && inventory.workloads.is_complete() => {
                unwatched.entry((&ingress.view.metadata.namespace, limits)).or_default().push(ingress);
                continue;
            }
            Err(_) => {
                found.extend(unserved::passed_over(inventory, controllers, ingress, request));
                fate_of(inventory, controllers, ingress, request)
            }
        };
        match fate {
            Fate::Assumed(product, clue) => assumed.entry(clue).or_insert((product, Vec::new())).1.push(ingress),
            Fate::Guessed(name) => guessed.entry(name).or_default().push(ingress),
            Fate::Unserved(finding) => found.push(finding.on_hosts(ingress.hosts().map(Host::parse))),
        }
    }
    for ((_, limits), ingresses) in unwatched {
        found.extend(unserved::out_of_reach(inventory, &ingresses, limits));
    }
    let guessed = guessed.into_iter().map(|(name, ingresses)| {
        let clue = if name.is_empty() { "Ingresses without a class".to_owned() } else { format!("class {name}") };
        (clue, (guess_product(name, &ingresses), ingresses))
    });
    for (clue, (product, ingresses)) in assumed.into_iter().chain(guessed) {
        let ingresses = ingresses.into_iter().map(|ingress| (ingress, product)).collect();
        controllers.push(Controller { ingresses, ..Controller::assumed(product, clue) });
    }
}

/// Gives an Ingress to each controller that takes it. Failing that, says why those of its class do not.
fn offer<'a>(
    inventory: &Inventory<'a>,
    controllers: &mut [Controller<'a>],
    ingress: Found<'a, Ingress>,
    request: Request<'_>,
) -> Result<(), Vec<String>> {
    let (mut is_taken, mut out_of_reach) = (false, Vec::new());
    for controller in controllers {
        for intake in controller.intakes.iter().filter(|intake| claims(inventory, intake, ingress.view, request)) {
            if let Some(limit) = intake.reach.excludes(inventory, &ingress.metadata) {
                out_of_reach.push(format!("{} {limit}.", controller.identity));
            } else {
                controller.ingresses.push((ingress, intake.dialect));
                is_taken = true;
            }
        }
    }
    if is_taken { Ok(()) } else { Err(out_of_reach) }
}

/// A controller whose workload is not looked for may take the Ingresses that have no class.
fn may_go_to_stranger(inventory: &Inventory<'_>, request: Request<'_>) -> bool {
    request.name().is_none() && inventory.classes.iter().any(|class| product_of(&class) == Product::Unknown)
}

fn fate_of<'a>(
    inventory: &Inventory<'a>,
    controllers: &[Controller<'a>],
    ingress: Found<'a, Ingress>,
    request: Request<'a>,
) -> Fate<'a> {
    let is_claimed =
        |class: &IngressClass| controllers.iter().flat_map(|c| &c.intakes).any(|intake| intake.takes_class(class));
    let mut unclaimed = inventory.classes.iter().filter(|class| !is_claimed(class));
    let class = match request {
        Request::Class(name) => inventory.classes.find("", name),
        Request::Annotation(value) => unclaimed.find(|class| {
            let default = (class.spec.controller.as_str(), value);
            let reads_annotation = ingress.spec.ingress_class_name.is_none() || prefers_annotation(class);
            reads_annotation
                && (class.metadata.name == value
                    || matches!(default, (NGINX_CLASS, "nginx") | (TRAEFIK_CLASS, "traefik")))
        }),
        Request::Nothing => unclaimed.find(|class| product_of(class) == Product::Traefik),
    };
    if let Some(class) = class {
        return match product_of(&class) {
            // One of these serves every class that names it.
            product @ (Product::Nginx | Product::Traefik | Product::Alb) => {
                Fate::Assumed(product, format!("the class's controller, {}", class.spec.controller))
            }
            product => Fate::Assumed(product, format!("class {}", class.metadata.name)),
        };
    }
    let may_be_served = match request {
        _ if !inventory.classes.is_complete() => true,
        Request::Class(_) => false,
        Request::Annotation(value) => CLASSLESS_CONTROLLERS.contains(&value) || ingress.has_address(),
        Request::Nothing => {
            let has_stranger =
                inventory.classes.iter().any(|class| product_of(&class) == Product::Unknown && !is_claimed(&class));
            has_stranger || ingress.has_address()
        }
    };
    if may_be_served {
        return Fate::Guessed(request.name().unwrap_or_default());
    }
    let sees_every_controller = inventory.sees_cluster() && inventory.classes.iter().all(|class| is_claimed(&class));
    Fate::Unserved(Box::new(unserved::unclaimed(inventory, controllers, ingress, request, sees_every_controller)))
}
