//! argocd-server as a backend: where it runs, whether it speaks TLS, and under which path it serves.

mod advice;

use argo_model::ConfigMap;
use argo_model::application::go_bool;
use argo_model::workload::Container;
use argo_snapshot::{Gap, Read, ReadExt};
use argocd::{Origin, PARAMETERS, Parameter, SETTINGS, Setting, setting};

use crate::inventory::{Found, Inventory, Source};
use crate::program::runs_server;
use crate::route::{Backend, Target};
use crate::views::workload::Workload;

const INSECURE_KEY: &str = "server.insecure";

const INSECURE: Parameter = Parameter::switch("--insecure", "ARGOCD_SERVER_INSECURE");
const ROOT_PATH: Parameter = Parameter::ROOT_PATH;
const BASE_HREF: Parameter = Parameter::BASE_HREF;
const PORT: Parameter = Parameter::value("--port", "");
const DEFAULT_PORT: i64 = 8080;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Mode {
    Tls,
    Insecure,
}

pub(crate) struct Server<'a> {
    pub(crate) workload: Found<'a, Workload>,
    pub(crate) container: &'a Container,
    pub(crate) insecure: Setting,
    pub(crate) root_path: Setting,
    pub(crate) base_href: Setting,
    pub(crate) port: i64,
    /// The ConfigMap in which people set these, whether or not the container reads it.
    parameters: Option<&'a ConfigMap>,
    /// Whether `server.insecure` is in argocd-cm, where nothing reads it.
    is_key_misplaced: bool,
}

/// Every argocd-server, found by what it runs: renders and hand-written manifests often lack Argo CD's labels.
pub(crate) fn find<'a>(inventory: &Inventory<'a>) -> Read<Vec<Server<'a>>> {
    let servers = inventory.workloads.iter().filter_map(|workload| {
        let container = workload.view.spec.template.spec.containers.iter().find(|container| runs_server(container))?;
        Some(Server::read(inventory, workload, container))
    });
    // Gathered first, so that the settings of all are fetched in one round.
    servers.collect::<Vec<_>>().into_iter().collect()
}

impl<'a> Server<'a> {
    fn read(inventory: &Inventory<'a>, workload: Found<'a, Workload>, container: &'a Container) -> Read<Self> {
        let (snapshot, namespace) = (inventory.snapshot, &workload.view.metadata.namespace);
        let [insecure, root_path, base_href, port] =
            [INSECURE, ROOT_PATH, BASE_HREF, PORT].map(|parameter| setting(snapshot, namespace, container, parameter));
        let [parameters, settings] = [PARAMETERS, SETTINGS].map(|name| snapshot.get::<ConfigMap>(namespace, name));
        let (parameters, settings) = (parameters.if_readable()?.flatten(), settings.if_readable()?.flatten());
        let port = port?.text().and_then(|port| port.parse().ok()).unwrap_or(DEFAULT_PORT);
        Ok(Self {
            workload,
            container,
            insecure: insecure?,
            root_path: root_path?,
            base_href: base_href?,
            port,
            parameters,
            is_key_misplaced: settings.is_some_and(|settings| settings.get(INSECURE_KEY).is_some()),
        })
    }

    pub(crate) fn source(&self) -> Source<'a> {
        self.workload.source()
    }

    pub(crate) fn mode(&self) -> Option<Mode> {
        self.insecure.is_known().then(|| if self.insecure.is_on() { Mode::Insecure } else { Mode::Tls })
    }

    /// The value of `--insecure=`, if it is known and is no boolean.
    pub(crate) fn invalid_insecure_value(&self) -> Option<&str> {
        let value = self.insecure.text().filter(|_| matches!(self.insecure.origin, Origin::Flag(_)))?;
        // A script's shell may yet fill a variable in.
        (go_bool(value).is_none() && !value.contains('$')).then_some(value)
    }

    /// Why a setting is not known. A ConfigMap that a cluster would not hand over is a failure.
    pub(crate) fn gap(&self, inventory: &Inventory<'_>, setting: &Setting) -> Gap {
        let reason = format!("{} takes a setting from {}, which was not read", self.source(), setting.origin);
        match setting.origin {
            Origin::ConfigMap { .. } if inventory.sees_cluster() => Gap::failed(reason),
            _ => Gap::unavailable(reason),
        }
    }

    /// Whether a backend leads to its listener, and not to its metrics or to a sidecar.
    pub(crate) fn is_behind(&self, backend: &Backend<'_>) -> bool {
        let Target::Port(service, port) = backend.target else { return false };
        service.metadata.namespace == self.workload.metadata.namespace
            && service.selects(&self.workload.spec.template.metadata)
            && self.workload.port(&port.target()).is_some_and(|(_, number)| number == self.port)
    }

    /// The path that it serves under, with no trailing slash.
    pub(crate) fn root(&self) -> String {
        normalised(&self.root_path)
    }

    /// The path from which its pages tell the browser to load the rest. The root path overrides `basehref`.
    pub(crate) fn base(&self) -> String {
        if self.root().is_empty() { normalised(&self.base_href) } else { self.root() }
    }

    /// Why it is in its mode, and which settings look as if they said otherwise.
    pub(crate) fn mode_evidence(&self) -> Vec<String> {
        let (source, origin) = (self.source(), &self.insecure.origin);
        let cause = match (self.mode(), self.insecure.text()) {
            (Some(Mode::Insecure), _) => format!("{source} is insecure because of {origin}."),
            (_, None) => format!("{source} speaks TLS, the default: neither {INSECURE_KEY} nor --insecure reaches it."),
            (_, Some(value)) if matches!(origin, Origin::Flag(_)) || value.eq_ignore_ascii_case("false") => {
                format!("{source} speaks TLS: {origin} is {value}.")
            }
            (_, Some(value)) => format!("{source} speaks TLS: {origin} is {value:?}, and only \"true\" counts."),
        };
        let misplaced = (self.is_key_misplaced)
            .then(|| format!("{INSECURE_KEY} in {SETTINGS} has no effect: it belongs in {PARAMETERS}."));
        [Some(cause), self.ineffective_setting(), misplaced].into_iter().flatten().collect()
    }

    fn ineffective_setting(&self) -> Option<String> {
        let parameters = self.parameters?;
        let Some(value) = parameters.get(INSECURE_KEY) else {
            return (parameters.get("server").is_some() && self.mode() == Some(Mode::Tls))
                .then(|| format!("{PARAMETERS} has a key named server, which a nested Helm value makes; it must be \"{INSECURE_KEY}\"."));
        };
        let reason = match &self.insecure.origin {
            _ if value.eq_ignore_ascii_case("true") == self.insecure.is_on() => return None,
            Origin::Default => format!("the container has no {} that refers to it", INSECURE.variable),
            other => format!("{other} outranks it"),
        };
        Some(format!("{INSECURE_KEY}: {value:?} in {PARAMETERS} has no effect, because {reason}."))
    }
}

fn normalised(setting: &Setting) -> String {
    match setting.text().unwrap_or_default().trim_matches('/') {
        "" => String::new(),
        path => format!("/{path}"),
    }
}
