//! Which class an Ingress asks for, and whether a controller answers to that.

use argo_model::names;

use super::products::product_of;
use crate::edges::intake::Intake;
use crate::inventory::{Found, Inventory, Lookup};
use crate::program::Product;
use crate::views::ingress::{Ingress, IngressClass};

/// How an Ingress asks for its controller.
#[derive(Clone, Copy)]
pub(super) enum Request<'a> {
    Class(&'a str),
    Annotation(&'a str),
    Nothing,
}

impl<'a> Request<'a> {
    pub(super) fn name(self) -> Option<&'a str> {
        match self {
            Self::Class(name) | Self::Annotation(name) => Some(name),
            Self::Nothing => None,
        }
    }
}

/// The class that an Ingress is served as.
pub(crate) fn class_of<'a>(inventory: &Inventory<'a>, ingress: Found<'a, Ingress>) -> Option<Found<'a, IngressClass>> {
    inventory.classes.find("", request_of(inventory, ingress).name()?)
}

pub(super) fn request_of<'a>(inventory: &Inventory<'a>, ingress: Found<'a, Ingress>) -> Request<'a> {
    let reads_annotation = |name| inventory.classes.find("", name).is_some_and(|class| prefers_annotation(&class));
    match (ingress.view.spec.ingress_class_name.as_deref(), ingress.view.annotation(names::INGRESS_CLASS)) {
        (Some(class), Some(annotation)) if reads_annotation(class) || reads_annotation(annotation) => {
            Request::Annotation(annotation)
        }
        (Some(class), _) => Request::Class(class),
        (None, Some(annotation)) => Request::Annotation(annotation),
        // The API server writes the default class into an Ingress once, as it is created.
        (None, None) if ingress.source().is_created() => Request::Nothing,
        (None, None) => {
            default_class(inventory).map_or(Request::Nothing, |class| Request::Class(&class.view.metadata.name))
        }
    }
}

pub(super) fn prefers_annotation(class: &IngressClass) -> bool {
    matches!(product_of(class), Product::F5 | Product::Alb)
}

pub(super) fn default_class<'a>(inventory: &Inventory<'a>) -> Option<Found<'a, IngressClass>> {
    inventory
        .classes
        .iter()
        .filter(|class| class.is_default())
        .min_by_key(|class| std::cmp::Reverse(class.source().age()))
}

pub(super) fn claims(inventory: &Inventory<'_>, intake: &Intake, ingress: &Ingress, request: Request<'_>) -> bool {
    // Given both, F5 goes by the annotation and the others by the field.
    let request = match (&ingress.spec.ingress_class_name, ingress.annotation(names::INGRESS_CLASS)) {
        (Some(_), Some(annotation)) if intake.dialect == Product::F5 => Request::Annotation(annotation),
        (Some(class), Some(_)) => Request::Class(class),
        _ => request,
    };
    match request {
        Request::Class(name) => match inventory.classes.get("", name) {
            Lookup::Found(class) => intake.takes_class(&class),
            Lookup::Absent => false,
            Lookup::Unknown => intake.annotation == name,
        },
        Request::Annotation(value) => intake.annotation == value,
        Request::Nothing => intake.takes_classless,
    }
}
