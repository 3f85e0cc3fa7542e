//! Which controller serves each Ingress, and `class-unserved` for those that none does.

use std::collections::BTreeMap;

use argo_model::text;
use argo_report::{Code, Severity};

use super::controller::{ALB_CLASS, Controller, F5_CLASS, Intake, NGINX_CLASS, TRAEFIK_CLASS};
use super::{Basis, Product};
use crate::inventory::{Found, Inventory, Lookup};
use crate::problem::{Problem, Problems};
use crate::route::Host;
use crate::views::ingress::{CLASS_ANNOTATION, Ingress, IngressClass};

pub(super) const CLASS_UNSERVED: Code = Code::error("class-unserved");

/// Values of the class annotation that controllers take with no IngressClass, and whose workloads are not looked for.
const CLASSLESS_CONTROLLERS: &[&str] = &["alb", "azure/application-gateway", "gce", "gce-internal", "istio"];

/// How an Ingress asks for its controller.
#[derive(Clone, Copy)]
enum Request<'a> {
    Class(&'a str),
    Annotation(&'a str),
    Nothing,
}

impl<'a> Request<'a> {
    fn name(self) -> Option<&'a str> {
        match self {
            Self::Class(name) | Self::Annotation(name) => Some(name),
            Self::Nothing => None,
        }
    }
}

/// What becomes of an Ingress that no controller with a known workload takes.
enum Fate<'a> {
    /// It goes to the controller of this product that the text points to.
    Assumed(Product, String),
    /// It shares a controller with the others that ask for this name, and their annotations must say which.
    Guessed(&'a str),
    Unserved(Box<Problem<'a>>),
}

/// Hands each Ingress to its controllers, adding those that the classes imply.
pub(super) fn assign<'a>(
    inventory: &Inventory<'a>,
    controllers: &mut Vec<Controller<'a>>,
    problems: &mut Problems<'a>,
) {
    let mut assumed: BTreeMap<String, (Product, Vec<_>)> = BTreeMap::new();
    let mut guessed: BTreeMap<&str, Vec<_>> = BTreeMap::new();
    let mut unwatched: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for ingress in inventory.ingresses.iter() {
        let request = request_of(inventory, ingress);
        let fate = match offer(inventory, controllers, ingress, request) {
            Ok(()) => continue,
            Err(limits) if !limits.is_empty() && inventory.workloads.is_complete() => {
                unwatched.entry((&ingress.view.metadata.namespace, limits)).or_default().push(ingress);
                continue;
            }
            Err(_) => {
                problems.found.extend(passed_over(inventory, controllers, ingress, request));
                fate_of(inventory, controllers, ingress, request)
            }
        };
        match fate {
            Fate::Assumed(product, clue) => assumed.entry(clue).or_insert((product, Vec::new())).1.push(ingress),
            Fate::Guessed(name) => guessed.entry(name).or_default().push(ingress),
            Fate::Unserved(problem) => problems.report(problem.on_hosts(ingress.hosts().map(Host::parse))),
        }
    }
    for ((_, limits), ingresses) in unwatched {
        problems.found.extend(out_of_reach(inventory, &ingresses, limits));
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

/// The class that an Ingress is served as.
pub(super) fn class_of<'a>(inventory: &Inventory<'a>, ingress: Found<'a, Ingress>) -> Option<Found<'a, IngressClass>> {
    inventory.classes.find("", request_of(inventory, ingress).name()?)
}

fn request_of<'a>(inventory: &Inventory<'a>, ingress: Found<'a, Ingress>) -> Request<'a> {
    let reads_annotation = |name| inventory.classes.find("", name).is_some_and(|class| prefers_annotation(&class));
    match (ingress.view.spec.ingress_class_name.as_deref(), ingress.view.annotation(CLASS_ANNOTATION)) {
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

fn prefers_annotation(class: &IngressClass) -> bool {
    matches!(product_of(class), Product::F5 | Product::Alb)
}

fn default_class<'a>(inventory: &Inventory<'a>) -> Option<Found<'a, IngressClass>> {
    inventory
        .classes
        .iter()
        .filter(|class| class.is_default())
        .min_by_key(|class| std::cmp::Reverse(class.source().age()))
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

fn claims(inventory: &Inventory<'_>, intake: &Intake, ingress: &Ingress, request: Request<'_>) -> bool {
    // Given both, F5 goes by the annotation and the others by the field.
    let request = match (&ingress.spec.ingress_class_name, ingress.annotation(CLASS_ANNOTATION)) {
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
    Fate::Unserved(Box::new(unserved(inventory, controllers, ingress, request, sees_every_controller)))
}

fn product_of(class: &IngressClass) -> Product {
    match class.spec.controller.as_str() {
        TRAEFIK_CLASS => Product::Traefik,
        F5_CLASS => Product::F5,
        ALB_CLASS => Product::Alb,
        // A second ingress-nginx needs a name of its own, and is usually given one like the first's.
        other if other.starts_with("k8s.io/") && other.contains("nginx") => Product::Nginx,
        _ => Product::Unknown,
    }
}

/// A chart's render has no IngressClass, which leaves the class's name and the annotations to go by.
fn guess_product(class: &str, ingresses: &[Found<'_, Ingress>]) -> Product {
    let uses =
        |prefix| ingresses.iter().flat_map(|i| i.view.metadata.annotations.keys()).any(|key| key.starts_with(prefix));
    let is_called = |word| class.split(['-', '.', '/']).any(|part| part == word);
    let clues = [
        (is_called("traefik"), Product::Traefik),
        (is_called("alb"), Product::Alb),
        (
            ["gce", "haproxy", "contour", "kong", "istio", "cilium", "azure"].into_iter().any(is_called),
            Product::Unknown,
        ),
        (uses("nginx.org/") || is_called("f5"), Product::F5),
        (uses("nginx.ingress.kubernetes.io/") || is_called("nginx"), Product::Nginx),
        (uses("traefik.ingress.kubernetes.io/"), Product::Traefik),
        (uses("alb.ingress.kubernetes.io/"), Product::Alb),
    ];
    clues.into_iter().find_map(|(holds, product)| holds.then_some(product)).unwrap_or(Product::Unknown)
}

/// The class exists and its product runs, but with flags that leave the class out. Only a warning, because another
/// of its kind may run under an image that is not recognised, or outside the cluster.
fn passed_over<'a>(
    inventory: &Inventory<'a>,
    controllers: &[Controller<'a>],
    ingress: Found<'a, Ingress>,
    request: Request<'_>,
) -> Option<Problem<'a>> {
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
    let problem = Problem::new(CLASS_UNSERVED, source, summary)
        .severity(Severity::Warning)
        .likely_if(true)
        .evidence(format!("The class's controller is {}.", class.spec.controller))
        .facts(of_product.iter().map(takes))
        .on_hosts(ingress.hosts().map(Host::parse))
        .involving(class.source())
        .edit(source, "Set ingressClassName to a class that is served, or change the controller's flags");
    Some(problem)
}

/// The Ingresses of one namespace that the same limits leave out.
fn out_of_reach<'a>(
    inventory: &Inventory<'a>,
    ingresses: &[Found<'a, Ingress>],
    limits: Vec<String>,
) -> Option<Problem<'a>> {
    let sources = || ingresses.iter().map(|ingress| ingress.source());
    let summary = format!("No controller of the class watches {}, so visitors get 404.", text::list(sources(), 3));
    let problem = Problem::new(CLASS_UNSERVED, sources().next()?, summary)
        .facts(limits)
        .likely_if(!inventory.sees_cluster())
        .on_hosts(ingresses.iter().flat_map(|ingress| ingress.view.hosts()).map(Host::parse))
        .fix("Widen what the controller watches, or use the class of one that does watch there");
    Some(sources().fold(problem, Problem::involving))
}

fn unserved<'a>(
    inventory: &Inventory<'a>,
    controllers: &[Controller<'a>],
    ingress: Found<'a, Ingress>,
    request: Request<'_>,
    sees_every_controller: bool,
) -> Problem<'a> {
    let source = ingress.source();
    let names: Vec<&str> = inventory.classes.iter().map(|class| class.view.metadata.name.as_str()).collect();
    let (cause, is_sure) = match request {
        Request::Class(name) => (format!("names IngressClass {name}, which does not exist"), !ingress.has_address()),
        Request::Annotation(value) => {
            (format!("has {CLASS_ANNOTATION}: {value}, which no controller takes"), sees_every_controller)
        }
        Request::Nothing => ("has no class, and no controller takes such Ingresses".to_owned(), sees_every_controller),
    };
    let summary = format!("{source} {cause}, so visitors get 404.");
    let mut problem = Problem::new(CLASS_UNSERVED, source, summary).likely_if(!inventory.sees_cluster());
    if !is_sure {
        problem = problem.severity(Severity::Warning).likely_if(true);
    }
    problem = problem.evidence(match names.as_slice() {
        [] => "There is no IngressClass.".to_owned(),
        names => format!("The classes are: {}.", text::list(names, 8)),
    });
    let default = default_class(inventory).map(|class| class.view.metadata.name.as_str());
    if let (Request::Nothing, Some(default)) = (request, default) {
        problem =
            problem.evidence(format!("{default} is the default, but only for Ingresses created after it became so."));
    }
    if let Request::Annotation(_) = request {
        for controller in controllers.iter().filter(|controller| matches!(controller.identity.basis, Basis::Object(_)))
        {
            let values = text::list(controller.intakes.iter().map(|intake| &intake.annotation), 2);
            problem = problem.evidence(format!("{} takes the value {values}.", controller.identity));
        }
    }
    let near = request.name().and_then(|name| text::near_matches(name, names.iter().copied()).first().copied());
    let only = names.first().copied().filter(|_| names.len() == 1);
    match near.or(default).or(only) {
        Some(class) => problem.patch(
            source,
            format!("Set ingressClassName to {class}"),
            &serde_json::json!({"metadata": {"annotations": {CLASS_ANNOTATION: null}}, "spec": {"ingressClassName": class}}),
        ),
        None => problem.edit(source, "Set ingressClassName to the class of a running controller"),
    }
}
