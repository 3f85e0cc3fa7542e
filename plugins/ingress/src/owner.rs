//! Who manages a route, so that a fix can be given where it will last.

use argo_model::names;
use argo_model::names::HELM_RELEASE_NAME;
use argocd::owner::Owner;

use crate::inventory::Source;

pub(crate) fn of(source: Source<'_>) -> Option<Owner<'_>> {
    Owner::of(&source.reference(), source.meta)
}

/// Where a change has to be made, as a phrase that starts with a space, or nothing.
pub(crate) fn place(source: Source<'_>) -> String {
    of(source).map(|owner| format!(" {}", owner.place())).unwrap_or_default()
}

/// Whether the argo-cd Helm chart made the object, so that its values are known.
pub(crate) fn is_from_argocd_chart(source: Source<'_>) -> bool {
    match source.meta.label(names::HELM_CHART) {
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
