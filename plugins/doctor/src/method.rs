//! How Argo CD was installed, which decides how it must be changed.

use std::fmt;

use argo_helm::Revision;
use argo_model::{KindView, Meta, ObjectRef, names};
use argo_snapshot::{Read, ReadExt, Snapshot};
use argocd::{Installs, Parent};
use serde::Serialize;

use crate::component::Component;

#[derive(Clone, Debug)]
pub(crate) enum Method<'a> {
    /// An operator makes the workloads from this resource.
    Operator(ObjectRef),
    /// An Application deploys Argo CD. A Helm release that bootstrapped it is history.
    Application {
        app: ObjectRef,
        location: String,
    },
    Helm(Release<'a>),
    /// Helm 2, whose labels are still there.
    Tiller,
    /// A chart's output, applied by something other than Helm.
    RenderedChart,
    Manifests,
    /// No workload was seen.
    Unknown,
}

/// Names a Helm release.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub(crate) struct Release<'a> {
    pub(crate) name: &'a str,
    pub(crate) namespace: &'a str,
}

impl Release<'_> {
    /// Oldest first.
    pub(crate) fn revisions(self, snapshot: Snapshot<'_>) -> Read<Vec<Revision>> {
        argo_helm::revisions(snapshot, self.namespace, self.name)
    }
}

impl<'a> Method<'a> {
    pub(crate) fn detect(snapshot: Snapshot<'a>, installs: &Installs<'a>, components: &[Component<'a>]) -> Read<Self> {
        let metas = || components.iter().map(Component::meta);
        for meta in metas() {
            if let Some(owner) = meta.owner_references.iter().find(|owner| owner.kind == "ArgoCD") {
                return Ok(Self::Operator(owner.reference(&meta.namespace)));
            }
        }
        for Component { reference, wiring, .. } in components {
            let parent = installs.parent_of(snapshot, reference, &wiring.metadata).if_readable()?.flatten();
            if let Some(parent @ Parent::App(app)) = &parent.filter(|parent| parent.declares(reference)) {
                return Ok(Self::Application { app: app.reference(), location: parent.location() });
            }
        }
        Ok(match metas().find_map(release_of) {
            Some(release) => Self::Helm(release),
            None if metas().any(is_tillers) => Self::Tiller,
            None if metas().any(is_from_chart) => Self::RenderedChart,
            None if components.is_empty() => Self::Unknown,
            None => Self::Manifests,
        })
    }

    /// Its name in the JSON report.
    pub(crate) fn id(&self) -> &'static str {
        match self {
            Self::Operator(_) => "operator",
            Self::Application { .. } => "application",
            Self::Helm(_) => "helm",
            Self::Tiller => "tiller",
            Self::RenderedChart => "rendered-chart",
            Self::Manifests => "manifests",
            Self::Unknown => "unknown",
        }
    }

    pub(crate) fn release(&self) -> Option<Release<'a>> {
        if let Self::Helm(release) = self { Some(*release) } else { None }
    }
}

impl fmt::Display for Method<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Operator(resource) => write!(f, "an operator, from {resource}"),
            Self::Application { app, .. } => write!(f, "Argo CD, through {app}"),
            Self::Helm(release) => write!(f, "Helm, release {}", release.name),
            Self::Tiller => f.write_str("Helm 2 (Tiller)"),
            Self::RenderedChart => f.write_str("a rendered chart, with no Helm release"),
            Self::Manifests => f.write_str("plain manifests"),
            Self::Unknown => f.write_str("unknown: no workload of Argo CD was seen"),
        }
    }
}

/// The Helm release that claims an object.
pub(crate) fn release_of(meta: &Meta) -> Option<Release<'_>> {
    let namespace = meta.annotation(names::HELM_RELEASE_NAMESPACE).unwrap_or(&meta.namespace);
    Some(Release { name: meta.annotation(names::HELM_RELEASE_NAME)?, namespace })
}

/// `NAME-VERSION`.
pub(crate) fn chart_of(meta: &Meta) -> Option<&str> {
    meta.label(names::HELM_CHART).or_else(|| meta.label("chart"))
}

pub(crate) fn is_from_chart(meta: &Meta) -> bool {
    meta.label(names::MANAGED_BY) == Some("Helm") || chart_of(meta).is_some()
}

pub(crate) fn is_tillers(meta: &Meta) -> bool {
    meta.label(names::MANAGED_BY).or_else(|| meta.label("heritage")) == Some("Tiller")
}

/// The release that Tiller's labels name.
pub(crate) fn tillers_release(meta: &Meta) -> &str {
    meta.label(names::INSTANCE_LABEL).or_else(|| meta.label("release")).unwrap_or("argocd")
}
