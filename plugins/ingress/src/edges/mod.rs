//! The controllers in front of a cluster. Each product's module turns its objects into [`Route`]s, ranks them as
//! the product does, and reports the conflicts that its rules produce.

mod alb;
mod classes;
mod conflicts;
mod controller;
mod f5;
mod flags;
mod foreign_annotation;
mod gateway;
mod nginx;
mod openshift;
mod traefik;
mod unknown;

use std::fmt;

pub(crate) use self::controller::routing_arguments;
use self::controller::{Controller, Settings};
use crate::inventory::Inventory;
use crate::problem::Problems;
use crate::route::{Route, Source};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Product {
    Nginx,
    Traefik,
    Alb,
    F5,
    OpenShift,
    Gateway,
    Unknown,
}

impl Product {
    /// The status that it answers with when a route's Service is missing.
    pub(crate) fn status_without_backend(self) -> &'static str {
        match self {
            Self::Nginx | Self::Alb | Self::OpenShift => "503",
            Self::Traefik => "404, or the next route that matches",
            Self::F5 => "502",
            Self::Gateway => "500",
            Self::Unknown => "an error",
        }
    }

    /// Whether it picks the closest host first, and then looks only at the paths of that host.
    pub(crate) fn picks_host_first(self) -> bool {
        matches!(self, Self::Nginx | Self::F5)
    }
}

impl fmt::Display for Product {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Nginx => "ingress-nginx",
            Self::Traefik => "Traefik",
            Self::Alb => "the ALB",
            Self::F5 => "F5 NGINX",
            Self::OpenShift => "the OpenShift router",
            Self::Gateway => "the Gateway",
            Self::Unknown => "the controller",
        })
    }
}

/// How a controller is known to be there.
#[derive(Clone)]
pub(crate) enum Basis<'a> {
    /// Its workload or its Gateway was found.
    Object(Source<'a>),
    /// Only this product serves such objects. The text tells it from others of its kind, or is empty.
    Implied(String),
    /// It is inferred from this, which another product could serve too.
    Assumed(String),
}

/// Which controller is meant.
#[derive(Clone)]
pub(crate) struct Identity<'a> {
    pub(crate) product: Product,
    pub(crate) basis: Basis<'a>,
}

impl fmt::Display for Identity<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.basis, self.product) {
            (Basis::Object(gateway), Product::Gateway) => gateway.fmt(f),
            (Basis::Implied(name), Product::Gateway) => write!(f, "Gateway {name}"),
            (Basis::Object(workload), product) => write!(f, "{product} ({workload})"),
            (Basis::Implied(name), product) if name.is_empty() => product.fmt(f),
            (Basis::Implied(name), product) | (Basis::Assumed(name), product @ Product::Unknown) => {
                write!(f, "{product} of {name}")
            }
            (Basis::Assumed(clue), product) => write!(f, "{product} (assumed from {clue})"),
        }
    }
}

/// One controller, or one load balancer. Routes of different edges never conflict.
pub(crate) struct Edge<'a> {
    pub(crate) identity: Identity<'a>,
    /// In order of precedence, among those that can match one request.
    pub(crate) routes: Vec<Route<'a>>,
}

/// Every edge that has a route.
pub(crate) fn build<'a>(inventory: &Inventory<'a>, problems: &mut Problems<'a>) -> Vec<Edge<'a>> {
    let mut controllers = controller::running(inventory);
    classes::assign(inventory, &mut controllers, problems);
    traefik::account_for_custom_routes(inventory, &mut controllers, problems);

    let mut edges = Vec::new();
    for Controller { identity, settings, ingresses, .. } in controllers {
        foreign_annotation::check(&identity, &ingresses, problems);
        let of_any_dialect = || ingresses.iter().map(|(ingress, _)| *ingress).collect();
        match settings {
            Settings::Nginx(passthrough) => {
                edges.push(nginx::build(inventory, identity, passthrough, of_any_dialect(), problems));
            }
            Settings::Traefik(settings) => {
                edges.push(traefik::build(inventory, identity, &settings, &ingresses, problems));
            }
            Settings::Alb => edges.extend(alb::build(inventory, of_any_dialect(), problems)),
            Settings::F5 => edges.push(f5::build(inventory, identity, of_any_dialect(), problems)),
            Settings::Unknown => edges.push(unknown::build(inventory, identity, of_any_dialect(), problems)),
        }
    }
    edges.extend(gateway::build(inventory, problems));
    edges.push(openshift::build(inventory, problems));
    edges.retain(|edge| !edge.routes.is_empty());
    edges
}
