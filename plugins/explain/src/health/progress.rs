//! How far a workload, a claim or a load balancer has come.

use argo_model::json::{items, text};
use argo_model::{Redacted, names};
use serde::{Deserialize, Serialize};
use serde_json::Value;

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Progress {
    /// It waits for nothing that is known here.
    #[default]
    Unremarkable,
    /// It is paused, scaled to zero or done, so its Pods do not count.
    Idle,
    /// It has fewer Pods than it wants, perhaps with the API server's refusal.
    LacksPods(Option<Redacted>),
    /// `status.loadBalancer` is empty. With the class that is to fill it, which may be empty.
    LacksAddress(String),
    /// A claim is Pending, with its storage class unless it names none.
    Unbound(Option<String>),
}

impl Progress {
    pub(crate) fn of(kind: &str, object: &Value) -> Self {
        let (spec, status) = (&object["spec"], &object["status"]);
        let holds = |kind: &str| items(&status["conditions"]).find(|it| it["type"] == kind && it["status"] == "True");
        let number = |value: &Value| value.as_i64().unwrap_or(0);
        let has_address = items(&status["loadBalancer"]["ingress"]).next().is_some();
        let lacks_pods = match kind {
            "Deployment" => number(&status["updatedReplicas"]) < spec["replicas"].as_i64().unwrap_or(1),
            "StatefulSet" | "ReplicaSet" => number(&status["replicas"]) < spec["replicas"].as_i64().unwrap_or(1),
            "DaemonSet" => number(&status["currentNumberScheduled"]) < number(&status["desiredNumberScheduled"]),
            "Job" => number(&status["active"]) == 0 && holds("Failed").is_none(),
            _ => false,
        };
        let refusal = holds("ReplicaFailure").map(|it| Redacted::new(text(&it["message"])));
        match kind {
            _ if spec["paused"] == true || spec["suspend"] == true || spec["replicas"] == 0 => Self::Idle,
            "Job" if holds("Complete").is_some() => Self::Idle,
            _ if lacks_pods || refusal.is_some() => Self::LacksPods(refusal),
            "Ingress" if !has_address => {
                let annotated = &object["metadata"]["annotations"][names::INGRESS_CLASS];
                Self::LacksAddress(text(spec.get("ingressClassName").unwrap_or(annotated)).to_owned())
            }
            "Service" if spec["type"] == "LoadBalancer" && !has_address => {
                Self::LacksAddress(text(&spec["loadBalancerClass"]).to_owned())
            }
            "PersistentVolumeClaim" if status["phase"] == "Pending" => {
                Self::Unbound(spec["storageClassName"].as_str().map(str::to_owned))
            }
            _ => Self::Unremarkable,
        }
    }

    pub(crate) fn is_unremarkable(&self) -> bool {
        *self == Self::Unremarkable
    }
}
