//! Who manages an object, so that a fix can be given where it will last.

use std::fmt;

use argo_model::names::HELM_RELEASE_NAME;
use argo_model::tracking::{Mark, Tracking};

use crate::inventory::Source;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Owner<'a> {
    /// An object that a controller makes this one from, by kind and name.
    Parent(&'a str, &'a str),
    Application(&'a str),
    Release(&'a str),
    /// Helm and Argo CD both write the instance label, so it alone does not say which.
    Instance(&'a str),
    Nobody,
}

impl<'a> Owner<'a> {
    pub(crate) fn of(source: Source<'a>) -> Self {
        if let Some(parent) = source.meta.controller() {
            return Self::Parent(&parent.kind, &parent.name);
        }
        let is_rendered = !source.is_created() && source.meta.label("app.kubernetes.io/managed-by") == Some("Helm");
        match (Tracking::new(None, None).mark(&source.reference(), source.meta), source.annotation(HELM_RELEASE_NAME)) {
            (Some(Mark::Owner(application) | Mark::OtherInstall(application)), _) => Self::Application(application),
            (_, Some(release)) => Self::Release(release),
            (Some(Mark::Hint(release)), None) if is_rendered => Self::Release(release),
            (Some(Mark::Hint(instance)), None) => Self::Instance(instance),
            (Some(Mark::Copied(_)) | None, None) => {
                source.meta.label("argocd.argoproj.io/instance").map_or(Self::Nobody, Self::Application)
            }
        }
    }

    /// Where a change has to be made, as a phrase that starts with a space, or nothing.
    pub(crate) fn place(self) -> String {
        match self {
            Self::Parent(..) => format!(" through {self}"),
            Self::Application(_) | Self::Instance(_) => format!(" in the source of {self}"),
            Self::Release(_) => format!(" in the values of {self}"),
            Self::Nobody => String::new(),
        }
    }
}

impl fmt::Display for Owner<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Parent(kind, name) => write!(f, "{kind} {name}"),
            Self::Application(instance) => write!(f, "Application {}", application_name(instance)),
            Self::Release(name) => write!(f, "Helm release {name}"),
            Self::Instance(name) => write!(f, "the Application or Helm release {name}"),
            Self::Nobody => f.write_str("no Helm release or Application"),
        }
    }
}

/// `NAME`, or `NAMESPACE/NAME` for an Application outside Argo CD's namespace, whose mark joins the two with `_`.
pub(crate) fn application_name(instance: &str) -> String {
    instance.replacen('_', "/", 1)
}

/// Whether the argo-cd Helm chart made the object, so that its values are known.
pub(crate) fn is_from_argocd_chart(source: Source<'_>) -> bool {
    match source.meta.label("helm.sh/chart") {
        Some(chart) => chart.starts_with("argo-cd-"),
        None => source.annotation(HELM_RELEASE_NAME).is_some() && source.meta.name.contains("argocd-server"),
    }
}

/// The section of the argo-cd chart's values that makes this route, such as `server.ingress`.
pub(crate) fn chart_section(route: Source<'_>) -> Option<&'static str> {
    if !is_from_argocd_chart(route) || !route.meta.name.trim_end_matches("-grpc").ends_with("server") {
        return None;
    }
    match &*route.kind.kind {
        "Ingress" if route.meta.name.ends_with("-grpc") => Some("server.ingressGrpc"),
        "Ingress" => Some("server.ingress"),
        "Route" => Some("server.route"),
        "HTTPRoute" => Some("server.httproute"),
        "GRPCRoute" => Some("server.grpcroute"),
        _ => None,
    }
}
