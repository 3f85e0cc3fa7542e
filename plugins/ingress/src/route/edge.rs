//! A controller, and the routes that it serves.

use std::fmt;

use super::Route;
use crate::inventory::Source;
use crate::program::Product;
use crate::views::workload::Outage;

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
    /// Why its workload serves nothing, if that is so.
    pub(crate) outage: Option<Outage>,
}

impl<'a> Identity<'a> {
    pub(crate) fn new(product: Product, basis: Basis<'a>) -> Self {
        Self { product, basis, outage: None }
    }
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
