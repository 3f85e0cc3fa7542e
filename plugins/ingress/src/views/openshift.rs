//! OpenShift's Routes. The private key that one may hold is left out.

use argo_model::{Condition, Meta, view};
use serde::{Deserialize, Serialize};

use super::service::Port;

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct OpenShiftRoute {
    pub(crate) metadata: Meta,
    pub(crate) spec: RouteSpec,
    status: RouteStatus,
}

view!(OpenShiftRoute, "openshift-route");

impl OpenShiftRoute {
    /// What each router has said about it.
    pub(crate) fn admissions(&self) -> impl Iterator<Item = &Condition> {
        let current = self.status.ingress.iter().filter(|router| router.host.is_empty() || router.host == self.host());
        current.flat_map(|router| &router.conditions).filter(|condition| condition.kind == "Admitted")
    }

    /// Empty in a manifest that leaves the choice to the router.
    pub(crate) fn host(&self) -> &str {
        let chosen = self.status.ingress.first().filter(|_| self.spec.host.is_empty());
        chosen.map_or(&self.spec.host, |router| &router.host)
    }

    pub(crate) fn termination(&self) -> Option<String> {
        self.spec.tls.as_ref().map(|tls| tls.termination.to_ascii_lowercase())
    }
}

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct RouteSpec {
    host: String,
    pub(crate) path: String,
    pub(crate) wildcard_policy: String,
    pub(crate) to: Target,
    pub(crate) alternate_backends: Vec<Target>,
    pub(crate) port: RoutePort,
    pub(crate) tls: Option<RouteTls>,
}

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Target {
    pub(crate) name: String,
    pub(crate) weight: Option<i64>,
}

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct RoutePort {
    pub(crate) target_port: Option<Port>,
}

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct RouteTls {
    termination: String,
    pub(crate) insecure_edge_termination_policy: String,
}

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
struct RouteStatus {
    ingress: Vec<RouterStatus>,
}

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
struct RouterStatus {
    host: String,
    conditions: Vec<Condition>,
}
