//! One request through one controller, hop by hop.

use argo_model::{ObjectRef, text};
use serde::Serialize;

use crate::edges::{Edge, Product};
use crate::owner::Owner;
use crate::request::Request;
use crate::route::{Backend, Listener, Protocol, Route, Source, Standing, Target};
use crate::rules::{Scene, subpath, tls_matrix};
use crate::server::{Mode, Server, container_port};

/// The names of the variants are part of the JSON report.
#[derive(Clone, Copy, Debug, Serialize)]
#[serde(rename_all = "kebab-case")]
enum Stage {
    Controller,
    Tls,
    Rule,
    Rewrite,
    Service,
    Container,
}

#[derive(Serialize)]
struct Hop {
    stage: Stage,
    detail: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    object: Option<ObjectRef>,
}

/// How a way ends. The names of the variants are part of the JSON report.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
enum Verdict {
    Arrives,
    /// The controller or the server answers with a redirect, or with a response of its own.
    Answered,
    /// It breaks at the last hop.
    Breaks,
    Unknown,
}

type End = (Verdict, String);

#[derive(Serialize)]
pub(super) struct Way<'a> {
    hops: Vec<Hop>,
    verdict: Verdict,
    outcome: String,
    /// The route that was taken, or else one for the same host.
    #[serde(skip)]
    source: Option<Source<'a>>,
}

impl<'a> Way<'a> {
    fn start(edge: &Edge<'a>, routes: &[&Route<'a>], door: String) -> Self {
        let hop = Hop { stage: Stage::Controller, detail: format!("{}{door}", edge.identity), object: None };
        Self {
            hops: vec![hop],
            verdict: Verdict::Unknown,
            outcome: String::new(),
            source: routes.first().map(|route| route.source),
        }
    }

    fn end(self, (verdict, outcome): End) -> Self {
        Self { verdict, outcome, ..self }
    }

    pub(super) fn without_listener(edge: &Edge<'a>, routes: &[&Route<'a>], request: &Request) -> Self {
        let outcome = format!("no route for {} takes {}.", request.host, request.scheme().to_uppercase());
        Self::start(edge, routes, String::new()).end((Verdict::Breaks, outcome))
    }

    /// `routes` are the edge's for this host, in order of precedence.
    pub(super) fn follow(
        scene: &Scene<'_, 'a>,
        edge: &Edge<'a>,
        listener: &Listener,
        routes: &[&Route<'a>],
        request: &Request,
    ) -> Self {
        let mut way = Self::start(edge, routes, format!(", {}", listener.name));
        let on_listener = || routes.iter().copied().filter(|route| route.listens_on(listener));
        let matching: Vec<_> =
            on_listener().filter(|route| route.matcher.takes(&request.host, &request.path)).collect();
        // A route that was dropped for its missing Service is still the best account of the 404.
        let chosen = (matching.iter().find(|route| route.standing != Standing::Lost))
            .or_else(|| matching.iter().find(|route| route.backends.iter().any(Backend::is_missing)));
        way.hop(Stage::Tls, tls_hop(request, chosen.is_some_and(|route| route.is_passthrough())), None);
        let Some(&route) = chosen else {
            let others = text::list(
                on_listener().filter(|route| route.standing != Standing::Lost).map(|route| &route.matcher),
                5,
            );
            let rules = if others.is_empty() { String::new() } else { format!("; there are only {others}") };
            way.hop(Stage::Rule, format!("none takes {}{rules}", request.path), None);
            return way.end((Verdict::Breaks, format!("{} answers 404.", edge.identity.product)));
        };
        way.source = Some(route.source);
        let ties: Vec<_> =
            matching.iter().filter(|other| other.standing == Standing::Tied && other.source != route.source).collect();
        let is_tied = ties.iter().any(|other| other.rank == route.rank && other.matcher.path == route.matcher.path);
        let diversions = on_listener()
            .filter(|other| !other.matcher.conditions.is_empty() && other.matcher.path.matches(&request.path));
        way.hop(Stage::Rule, rule_hop(route, &matching, is_tied, diversions), Some(route.source));

        let (verdict, outcome) = way.forward(scene, edge, listener, route, request);
        if is_tied {
            return way.end((Verdict::Unknown, format!("the winner cannot be told. If it is this one, {outcome}")));
        }
        way.end((verdict, outcome))
    }

    fn hop(&mut self, stage: Stage, detail: String, source: Option<Source<'_>>) {
        self.hops.push(Hop { stage, detail, object: source.map(Source::reference) });
    }

    fn forward(
        &mut self,
        scene: &Scene<'_, 'a>,
        edge: &Edge<'a>,
        listener: &Listener,
        route: &Route<'a>,
        request: &Request,
    ) -> End {
        if route.listeners.iter().any(|own| own.is(listener) && own.redirects) {
            return (Verdict::Answered, format!("{} redirects to HTTPS.", edge.identity.product));
        }
        let Some((backend, other_backends)) = route.backends.split_first() else {
            return (Verdict::Answered, format!("the request goes to {}.", route.destination()));
        };
        let path = route.rewritten(&request.path);
        let settings = text::list(route.rewrites.iter().map(|rewrite| &rewrite.setting), 3);
        let rewrite = match &path {
            _ if route.rewrites.is_empty() => "none".to_owned(),
            Some(path) => format!("{} becomes {path}, by {settings}", request.path),
            None => format!("not known: the path may be changed by {settings}"),
        };
        let action = route.action.as_ref().map(|action| format!("; there may first be {action}")).unwrap_or_default();
        self.hop(Stage::Rewrite, rewrite + &action, None);

        let sent = backend.dial.protocol.for_visitor(request.tls);
        self.hop(
            Stage::Service,
            service_hop(backend, sent, other_backends),
            backend.service().map(|service| service.source()),
        );
        match backend.target {
            Target::Unknown => (Verdict::Unknown, "the Service cannot be followed further.".to_owned()),
            Target::NoService | Target::NoPort(_) | Target::NotGranted => {
                (Verdict::Breaks, format!("visitors get {}.", edge.identity.product.status_without_backend()))
            }
            Target::Port(service, _)
                if sent == Protocol::Passthrough
                    && service.is_headless()
                    && edge.identity.product == Product::Nginx =>
            {
                (Verdict::Breaks, "passthrough needs a cluster IP, so the connection is closed.".to_owned())
            }
            Target::Port(..) => self.deliver(scene, route, backend, request),
        }
    }

    fn deliver(&mut self, scene: &Scene<'_, 'a>, route: &Route<'a>, backend: &Backend<'a>, request: &Request) -> End {
        let Target::Port(service, port) = backend.target else { return (Verdict::Unknown, String::new()) };
        let server = scene.servers.iter().find(|server| server.is_behind(backend));
        let mut workloads = scene.inventory.workloads.in_namespace(backend.namespace).iter().copied();
        let workload = server
            .map(|server| server.workload)
            .or_else(|| workloads.find(|w| service.selects(&w.spec.template.metadata)));
        let Some(workload) = workload else {
            self.hop(
                Stage::Container,
                format!("port {}; no workload that the Service selects was found", port.target()),
                None,
            );
            return (Verdict::Arrives, format!("it reaches {backend}. What is behind that is not known."));
        };
        let source = workload.source();
        let Some((container, number)) = container_port(&workload, &port.target()) else {
            self.hop(Stage::Container, format!("{source} has no port named {}", port.target()), Some(source));
            return (Verdict::Breaks, "the Service has no endpoint, so visitors get 503.".to_owned());
        };
        let container = container.map(|container| format!("container {} of ", container.name)).unwrap_or_default();
        let speaks = match server.and_then(Server::mode) {
            Some(Mode::Tls) => ", which speaks TLS",
            Some(Mode::Insecure) => ", which speaks plain HTTP",
            None => "",
        };
        self.hop(Stage::Container, format!("port {number} of {container}{source}{speaks}"), Some(source));
        match server {
            _ if workload.spec.replicas == Some(0) => {
                (Verdict::Breaks, "it is scaled to zero, so visitors get 503.".to_owned())
            }
            Some(server) => at_server(scene, server, route, backend.dial.protocol.for_visitor(request.tls), request),
            None => {
                (Verdict::Arrives, format!("it reaches {source}. Whether that speaks the same protocol is not known."))
            }
        }
    }

    pub(super) fn fails(&self) -> bool {
        self.verdict == Verdict::Breaks
    }

    pub(super) fn outcome(&self) -> &str {
        &self.outcome
    }

    pub(super) fn source(&self) -> Option<Source<'a>> {
        self.source
    }

    pub(super) fn rows(&self) -> Vec<(String, String)> {
        let label = |stage| match stage {
            Stage::Tls => "TLS".to_owned(),
            other => format!("{other:?}"),
        };
        let verdict = if self.fails() { "BREAKS" } else { "Result" };
        let hops = self.hops.iter().map(|hop| (label(hop.stage), hop.detail.clone()));
        hops.chain([(verdict.to_owned(), self.outcome.clone())]).collect()
    }
}

fn tls_hop(request: &Request, is_passthrough: bool) -> String {
    match (request.tls, is_passthrough) {
        (false, _) => "none",
        (true, true) => "passed through unopened, so only the host counts",
        (true, false) => "ends at the controller",
    }
    .to_owned()
}

fn rule_hop<'r, 'a: 'r>(
    route: &Route<'a>,
    matching: &[&Route<'a>],
    is_tied: bool,
    diversions: impl Iterator<Item = &'r Route<'a>>,
) -> String {
    let owner = Some(Owner::of(route.source)).filter(|owner| *owner != Owner::Nobody).map(|owner| owner.to_string());
    let notes: Vec<_> = owner.into_iter().chain(route.rank.clone()).collect();
    let notes = if notes.is_empty() { String::new() } else { format!(" ({})", notes.join("; ")) };
    let mut detail = format!("{} of {}{notes}", route.matcher, route.source);
    let name = |other: &Route<'_>| format!("{} of {}", other.matcher.path, other.source);
    let rivals = text::list(matching.iter().filter(|other| !std::ptr::eq(**other, route)).map(|other| name(other)), 3);
    if !rivals.is_empty() {
        detail += &format!(", {} {rivals}", if is_tied { "tied with" } else { "ahead of" });
    }
    let diversions = text::list(diversions.map(|other| format!("{} of {}", other.matcher, other.source)), 3);
    if !diversions.is_empty() {
        detail += &format!(". Other requests may take {diversions}");
    }
    detail
}

fn service_hop(backend: &Backend<'_>, sent: Protocol, others: &[Backend<'_>]) -> String {
    let state = match backend.target {
        Target::NoService => ", which does not exist".to_owned(),
        Target::NoPort(_) => ", but it has no such port".to_owned(),
        Target::NotGranted => ", but no ReferenceGrant allows that".to_owned(),
        Target::Port(..) | Target::Unknown if sent == Protocol::Unknown => String::new(),
        Target::Port(..) | Target::Unknown => format!(", sent {sent}, because {}", backend.dial.because),
    };
    let shared = if others.is_empty() {
        String::new()
    } else {
        format!(". Some requests go to {} instead", text::list(others, 3))
    };
    format!("{backend}{state}{shared}")
}

fn at_server<'a>(
    scene: &Scene<'_, 'a>,
    server: &Server<'a>,
    route: &Route<'a>,
    sent: Protocol,
    request: &Request,
) -> End {
    let Some(mode) = server.mode().filter(|_| sent != Protocol::Unknown) else {
        return (
            Verdict::Unknown,
            "it reaches argocd-server, but whether both sides agree on TLS is not known.".to_owned(),
        );
    };
    match (tls_matrix::fault(sent, mode), route.rewritten(&request.path).as_deref()) {
        (Some(_), _) if sent == Protocol::Http && !request.tls => {
            (Verdict::Answered, "argocd-server redirects to HTTPS.".to_owned())
        }
        (Some(fault), _) => (Verdict::Breaks, format!("visitors get {}.", fault.effect)),
        (None, _) if sent.is_grpc() => (
            Verdict::Arrives,
            "the CLI reaches argocd-server; a browser gets an error, since only gRPC is taken that way.".to_owned(),
        ),
        (None, Some(path)) if !subpath::is_served(server, path) => (
            Verdict::Breaks,
            format!("argocd-server answers 404, because {path} is not under its root path, {}.", server.root()),
        ),
        (None, Some(_)) if subpath::breaks_ui(scene, server, route) => (
            Verdict::Breaks,
            "visitors get 404 or a blank page, because argocd-server is not set up for this path.".to_owned(),
        ),
        (None, _) => (Verdict::Arrives, "it reaches argocd-server.".to_owned()),
    }
}
