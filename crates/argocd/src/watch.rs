//! Which namespaces a controller watches besides its home, and how that is known.

use argo_model::pattern::matches_any;
use argo_model::{ConfigMap, KindView, ObjectRef, Timestamp, text};
use argo_snapshot::{Read, ReadExt, Snapshot};

use crate::{Component, Origin, PARAMETERS, Parameter, Role, Setting, setting, started_at};

const APPLICATION_NAMESPACES: Parameter = Parameter::value("--application-namespaces", "ARGOCD_APPLICATION_NAMESPACES");
const SET_NAMESPACES: Parameter =
    Parameter::value("--applicationset-namespaces", "ARGOCD_APPLICATIONSET_CONTROLLER_NAMESPACES");

/// One component's list of namespaces.
#[derive(Clone, Debug)]
pub struct Watch {
    /// Whose list it is.
    pub role: Role,
    /// The workload that it was read from. With none, it is what the stock manifests would pass on.
    pub workload: Option<ObjectRef>,
    /// The globs and regular expressions that it would start with now.
    pub patterns: Vec<String>,
    /// Where they come from.
    pub origin: Origin,
    /// False if that place could not be read.
    pub is_known: bool,
    /// The list in argocd-cmd-params-cm, if the component is started with another.
    pub ignored: Vec<String>,
    /// Set if a running Pod may have been started with other patterns.
    pub pending_restart: Option<PendingRestart>,
}

/// A Pod that is older than its list of namespaces.
#[derive(Clone, Debug)]
pub struct PendingRestart {
    /// The Pod.
    pub pod: ObjectRef,
    /// When its container started.
    pub started_at: Timestamp,
    /// When the ConfigMap was written, if that is what changed.
    pub changed_at: Option<Timestamp>,
    /// What the Pod runs with, if its own spec differs from its workload's and so tells.
    pub patterns: Option<Vec<String>>,
}

impl Watch {
    /// Whether the patterns take in a namespace. The home is watched whatever they say.
    pub fn covers(&self, namespace: &str) -> bool {
        matches_any(&self.patterns, namespace)
    }

    /// Whether the patterns were read from the component's own workload.
    pub fn is_certain(&self) -> bool {
        self.is_known && self.workload.is_some()
    }

    /// The flag and the variable that hold the list.
    pub fn parameter(&self) -> Parameter {
        parameter_and_key(self.role).0
    }

    /// The key of argocd-cmd-params-cm that the stock manifests copy into that variable.
    pub fn key(&self) -> &'static str {
        parameter_and_key(self.role).1
    }

    /// One sentence on what is watched and why, for the Argo CD in `home`.
    pub fn describe(&self, home: &str) -> String {
        let Self { role, origin, .. } = self;
        let patterns = text::list(self.patterns.iter().map(|pattern| format!("\"{pattern}\"")), 8);
        let (watches, caveat) = match self.workload {
            Some(_) => ("watches", ""),
            None => ("likely watches", " (its workload was not seen)"),
        };
        if !self.is_known {
            format!("The {role} in {home} takes its namespaces from {origin}, which could not be read.")
        } else if !self.patterns.is_empty() {
            format!("The {role} {watches} {home} and, by {origin}, {patterns}{caveat}.")
        } else if *origin == Origin::Default {
            format!("The {role} {watches} only {home}{caveat}.")
        } else {
            format!("The {role} {watches} only {home}, since {origin} is empty{caveat}.")
        }
    }

    /// Reads the list of the component that has `role`. `parameters` is argocd-cmd-params-cm, `None` if unreadable.
    pub(crate) fn read<'a>(
        snapshot: Snapshot<'a>,
        role: Role,
        component: Option<&Component<'a>>,
        parameters: Option<Option<&ConfigMap>>,
    ) -> Read<Self> {
        let (parameter, key) = parameter_and_key(role);
        let stock = parameters.flatten().map(|parameters| Setting::from_key(parameters, key));
        let mut watch = Self {
            role,
            workload: None,
            patterns: stock.as_ref().map(Setting::list).unwrap_or_default(),
            origin: stock.map_or(Origin::Default, |stock| stock.origin),
            is_known: parameters.is_some(),
            ignored: Vec::new(),
            pending_restart: None,
        };
        if !watch.is_known {
            watch.origin = Origin::ConfigMap { name: PARAMETERS.to_owned(), key: key.to_owned() };
        }
        let Some((component, container)) = component.and_then(|component| Some((component, component.container()?)))
        else {
            return Ok(watch);
        };
        let namespace = &component.reference.namespace;
        // Nothing is misjudged over a stale argocd-server, so its Pods are not worth a request.
        let pods = if role == Role::Server { Ok(Vec::new()) } else { component.pods(snapshot) };
        let wanted = setting(snapshot, namespace, container, parameter)?;
        let stock_patterns = std::mem::replace(&mut watch.patterns, wanted.list());
        if wanted.is_known() && stock_patterns != watch.patterns {
            watch.ignored = stock_patterns;
        }
        for pod in pods.if_readable()?.unwrap_or_default() {
            let running = pod.spec.containers.iter().find(|running| running.name == container.name);
            let Some((running, started_at)) = running.zip(started_at(pod, &container.name)) else { continue };
            let own = setting(snapshot, namespace, running, parameter)?;
            let differs = own.is_known() && wanted.is_known() && own.list() != watch.patterns;
            let changed_at = wanted.changed_at.filter(|_| !differs && wanted.is_newer_than(pod, &container.name));
            if differs || changed_at.is_some() {
                let patterns = differs.then(|| own.list());
                watch.pending_restart = Some(PendingRestart { pod: pod.reference(), started_at, changed_at, patterns });
            }
        }
        Ok(Self {
            workload: Some(component.reference.clone()),
            is_known: wanted.is_known(),
            origin: wanted.origin,
            ..watch
        })
    }
}

impl PendingRestart {
    /// One sentence on why the Pod is thought to be out of date.
    pub fn describe(&self) -> String {
        let Self { pod, started_at, .. } = self;
        match self.changed_at {
            Some(changed_at) => format!(
                "{pod} started at {started_at}, and the list was written at {changed_at}. It is read only on a restart."
            ),
            None => format!("{pod} still runs with an earlier list than its workload's, until its restart."),
        }
    }
}

fn parameter_and_key(role: Role) -> (Parameter, &'static str) {
    match role {
        Role::ApplicationSetController => (SET_NAMESPACES, "applicationsetcontroller.namespaces"),
        _ => (APPLICATION_NAMESPACES, "application.namespaces"),
    }
}
