//! Finds the Ingress controllers among the workloads, and reads from their flags which Ingresses they take.

use argo_model::workload::Container;
use argo_model::{Meta, Selector};

use super::{nginx, traefik};
use crate::inventory::{Found, Inventory};
use crate::program::{Flags, Product, product_of};
use crate::route::{Basis, Identity};
use crate::views::ingress::{Ingress, IngressClass};
use crate::views::traefik::IngressRoute;
use crate::views::workload::Workload;

pub(super) const NGINX_CLASS: &str = "k8s.io/ingress-nginx";
pub(super) const TRAEFIK_CLASS: &str = "traefik.io/ingress-controller";
pub(super) const F5_CLASS: &str = "nginx.org/ingress-controller";
pub(super) const ALB_CLASS: &str = "ingress.k8s.aws/alb";

pub(super) enum Settings {
    Nginx(nginx::Passthrough),
    Traefik(traefik::Settings),
    Alb,
    F5,
    Unknown,
}

pub(super) struct Controller<'a> {
    pub(super) identity: Identity<'a>,
    pub(super) settings: Settings,
    /// Empty for a controller whose workload was not found.
    pub(super) intakes: Vec<Intake>,
    /// What it serves, each with the product whose annotations it obeys there.
    pub(super) ingresses: Vec<(Found<'a, Ingress>, Product)>,
    /// The IngressRoutes and IngressRouteTCPs that it serves.
    pub(super) custom_routes: Vec<Found<'a, IngressRoute>>,
}

impl Controller<'_> {
    /// A controller that something points to, though its workload was not found.
    pub(super) fn assumed(product: Product, clue: String) -> Self {
        let settings = match product {
            Product::Nginx => Settings::Nginx(nginx::Passthrough::Unknown),
            Product::Traefik => Settings::Traefik(traefik::Settings::default()),
            Product::Alb => Settings::Alb,
            Product::F5 => Settings::F5,
            Product::OpenShift | Product::Gateway | Product::Unknown => Settings::Unknown,
        };
        let identity = Identity::new(product, Basis::Assumed(clue));
        Self { identity, settings, intakes: Vec::new(), ingresses: Vec::new(), custom_routes: Vec::new() }
    }
}

/// Which Ingresses a controller takes. Traefik has one of these for each of its providers.
pub(super) struct Intake {
    /// The product whose annotations it obeys.
    pub(super) dialect: Product,
    /// It takes the classes with this `spec.controller`...
    pub(super) class_controller: String,
    /// ...or, if this is set, only the one of them with this name.
    pub(super) only_class: Option<String>,
    /// The value of the class annotation that it takes.
    pub(super) annotation: String,
    /// Whether it also takes any class that is named like that value.
    pub(super) by_name: bool,
    pub(super) takes_classless: bool,
    pub(super) reach: Reach,
}

impl Intake {
    pub(super) fn takes_class(&self, class: &IngressClass) -> bool {
        let name = &class.metadata.name;
        (class.spec.controller == self.class_controller && self.only_class.as_ref().is_none_or(|only| only == name))
            || (self.by_name && self.annotation == *name)
    }
}

/// The namespaces and labels that a controller is limited to.
#[derive(Default)]
pub(super) struct Reach {
    pub(super) namespaces: Vec<String>,
    pub(super) namespace_labels: Option<Selector>,
    pub(super) labels: Option<Selector>,
}

impl Reach {
    pub(super) fn new(flags: &Flags, namespaces: &str, namespace_labels: &str, labels: &str) -> Self {
        let selector = |name| flags.get(name)?.parse().ok();
        Self {
            namespaces: flags.list(namespaces),
            namespace_labels: selector(namespace_labels),
            labels: selector(labels),
        }
    }

    /// Why an object is out of reach, as a predicate, if it is known to be.
    pub(super) fn excludes(&self, inventory: &Inventory<'_>, object: &Meta) -> Option<String> {
        if !self.namespaces.is_empty() && !self.namespaces.contains(&object.namespace) {
            return Some(format!("watches only namespace {}", self.namespaces.join(", ")));
        }
        if let Some((selector, namespace)) =
            self.namespace_labels.as_ref().zip(inventory.namespaces.find("", &object.namespace))
            && !selector.matches(&namespace.metadata.labels)
        {
            return Some(format!("watches only namespaces labelled {selector}"));
        }
        let selector = self.labels.as_ref().filter(|selector| !selector.matches(&object.labels))?;
        Some(format!("watches only objects labelled {selector}"))
    }
}

pub(super) struct Controllers<'a> {
    /// Those that run, or are assumed to.
    pub(super) up: Vec<Controller<'a>>,
    /// Those with an outage. They get only what no other takes, so one that has been replaced gets nothing.
    pub(super) down: Vec<Controller<'a>>,
}

pub(super) fn find<'a>(inventory: &Inventory<'a>) -> Controllers<'a> {
    let found = inventory.workloads.iter().filter_map(|workload| {
        workload.view.spec.template.spec.containers.iter().find_map(|container| recognise(workload, container))
    });
    let (up, down) = found.partition(|controller| controller.identity.outage.is_none());
    Controllers { up, down }
}

fn recognise<'a>(workload: Found<'a, Workload>, container: &Container) -> Option<Controller<'a>> {
    let product = product_of(container)?;
    let flags = Flags::of(container, &workload.metadata.namespace);
    let class = flags.get("ingress-class").unwrap_or("nginx").to_owned();
    let reach = Reach::new(&flags, "watch-namespace", "watch-namespace-selector", "");
    let (settings, intakes) = match product {
        Product::Traefik => {
            let settings = traefik::Settings::of(container, flags);
            let intakes = settings.intakes();
            (Settings::Traefik(settings), intakes)
        }
        Product::F5 => {
            let intake = Intake {
                dialect: product,
                class_controller: F5_CLASS.to_owned(),
                only_class: Some(class.clone()),
                annotation: class,
                by_name: false,
                takes_classless: false,
                reach,
            };
            (Settings::F5, vec![intake])
        }
        _ => {
            let intake = Intake {
                dialect: product,
                class_controller: flags.get("controller-class").unwrap_or(NGINX_CLASS).to_owned(),
                only_class: None,
                annotation: class,
                by_name: flags.is_on("ingress-class-by-name"),
                takes_classless: flags.is_on("watch-ingress-without-class"),
                reach,
            };
            let passthrough =
                if flags.is_on("enable-ssl-passthrough") { nginx::Passthrough::On } else { nginx::Passthrough::Off };
            (Settings::Nginx(passthrough), vec![intake])
        }
    };
    let identity = Identity { product, basis: Basis::Object(workload.source()), outage: workload.outage() };
    Some(Controller { identity, settings, intakes, ingresses: Vec::new(), custom_routes: Vec::new() })
}
