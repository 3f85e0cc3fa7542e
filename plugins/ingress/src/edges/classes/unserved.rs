//! `class-unserved`: the three ways in which an Ingress is left without a controller.

use argo_model::names::INGRESS_CLASS;
use argo_model::text;
use argo_report::Severity;

use super::products::product_of;
use super::request::{Request, default_class};
use crate::edges::codes::CLASS_UNSERVED;
use crate::edges::controller::Controller;
use crate::finding::{RouteFinding, Routed, about};
use crate::inventory::{Found, Inventory};
use crate::matching::Host;
use crate::patch::Patch;
use crate::route::Basis;
use crate::views::ingress::Ingress;

/// The class exists and its product runs, but with flags that leave the class out. Only a warning, because another
/// of its kind may run under an image that is not recognised, or outside the cluster.
pub(super) fn passed_over<'a>(
    inventory: &Inventory<'a>,
    controllers: &[Controller<'a>],
    ingress: Found<'a, Ingress>,
    request: Request<'_>,
) -> Option<RouteFinding<'a>> {
    let Request::Class(name) = request else { return None };
    let class = inventory.classes.find("", name)?;
    let of_product: Vec<_> = controllers.iter().filter(|c| c.identity.product == product_of(&class)).collect();
    if of_product.is_empty() || !inventory.workloads.is_complete() {
        return None;
    }
    let takes = |controller: &&Controller<'a>| {
        let classes = controller.intakes.iter().map(|intake| match &intake.only_class {
            Some(only) => format!("class {only}"),
            None => format!("classes whose controller is {}", intake.class_controller),
        });
        match text::list(classes, 2).as_str() {
            "" => format!("{} has no provider for Ingresses.", controller.identity),
            classes => format!("{} takes only {classes}.", controller.identity),
        }
    };
    let source = ingress.source();
    let summary = format!("No controller that was found takes class {name} of {source}, so visitors get 404.");
    let finding = about(CLASS_UNSERVED, source, summary)
        .severity(Severity::Warning)
        .likely_if(true)
        .evidence(format!("The class's controller is {}.", class.spec.controller))
        .facts(of_product.iter().map(takes))
        .on_hosts(ingress.hosts().map(Host::parse))
        .involving(class.source())
        .edit(source, "Set ingressClassName to a class that is served, or change the controller's flags");
    Some(finding)
}

/// The Ingresses of one namespace that the same limits leave out.
pub(super) fn out_of_reach<'a>(
    inventory: &Inventory<'a>,
    ingresses: &[Found<'a, Ingress>],
    limits: Vec<String>,
) -> Option<RouteFinding<'a>> {
    let sources = || ingresses.iter().map(|ingress| ingress.source());
    let summary = format!("No controller of the class watches {}, so visitors get 404.", text::list(sources(), 3));
    let finding = about(CLASS_UNSERVED, sources().next()?, summary)
        .facts(limits)
        .likely_if(!inventory.sees_cluster())
        .on_hosts(ingresses.iter().flat_map(|ingress| ingress.view.hosts()).map(Host::parse))
        .advise("Widen what the controller watches, or use the class of one that does watch there");
    Some(sources().fold(finding, RouteFinding::involving))
}

/// The Ingress asks for a class that is not there, or for none.
pub(super) fn unclaimed<'a>(
    inventory: &Inventory<'a>,
    controllers: &[Controller<'a>],
    ingress: Found<'a, Ingress>,
    request: Request<'_>,
    sees_every_controller: bool,
) -> RouteFinding<'a> {
    let source = ingress.source();
    let names: Vec<&str> = inventory.classes.iter().map(|class| class.view.metadata.name.as_str()).collect();
    let (cause, is_sure) = match request {
        Request::Class(name) => (format!("names IngressClass {name}, which does not exist"), !ingress.has_address()),
        Request::Annotation(value) => {
            (format!("has {INGRESS_CLASS}: {value}, which no controller takes"), sees_every_controller)
        }
        Request::Nothing => ("has no class, and no controller takes such Ingresses".to_owned(), sees_every_controller),
    };
    let summary = format!("{source} {cause}, so visitors get 404.");
    let mut finding = about(CLASS_UNSERVED, source, summary).likely_if(!inventory.sees_cluster());
    if !is_sure {
        finding = finding.severity(Severity::Warning).likely_if(true);
    }
    finding = finding.evidence(match names.as_slice() {
        [] => "There is no IngressClass.".to_owned(),
        names => format!("The classes are: {}.", text::list(names, 8)),
    });
    let default = default_class(inventory).map(|class| class.view.metadata.name.as_str());
    if let (Request::Nothing, Some(default)) = (request, default) {
        finding =
            finding.evidence(format!("{default} is the default, but only for Ingresses created after it became so."));
    }
    if let Request::Annotation(_) = request {
        for controller in controllers.iter().filter(|controller| matches!(controller.identity.basis, Basis::Object(_)))
        {
            let values = text::list(controller.intakes.iter().map(|intake| &intake.annotation), 2);
            finding = finding.evidence(format!("{} takes the value {values}.", controller.identity));
        }
    }
    let near = request.name().and_then(|name| text::near_matches(name, names.iter().copied()).first().copied());
    let only = names.first().copied().filter(|_| names.len() == 1);
    match near.or(default).or(only) {
        Some(class) => finding.patch(
            source,
            format!("Set ingressClassName to {class}"),
            &Patch::Merge(serde_json::json!({
                "metadata": {"annotations": {INGRESS_CLASS: null}},
                "spec": {"ingressClassName": class},
            })),
        ),
        None => finding.edit(source, "Set ingressClassName to the class of a running controller"),
    }
}
