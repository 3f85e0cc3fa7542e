//! What an object's own status says is wrong with it. Since 3.0 an Application no longer records this.

use argo_model::Redacted;
use argo_model::json::{items, text};
use serde_json::Value;

use super::conventions::{self, sentence};

/// Kinds that have no health, so that reading them would tell nothing.
const WITHOUT_HEALTH: &[&str] = &[
    "AppProject",
    "ClusterRole",
    "ClusterRoleBinding",
    "ConfigMap",
    "LimitRange",
    "Namespace",
    "NetworkPolicy",
    "ResourceQuota",
    "Role",
    "RoleBinding",
    "Secret",
    "ServiceAccount",
];

pub(crate) fn has_health(kind: &str) -> bool {
    !WITHOUT_HEALTH.contains(&kind)
}

/// The reason why the object is failing, if it gives one. Being under way is no failure.
pub(crate) fn trouble(kind: &str, object: &Value) -> Option<Redacted> {
    let status = &object["status"];
    let condition = |is_bad: &dyn Fn(&str, &str) -> bool| {
        let bad = items(&status["conditions"]).find(|it| is_bad(text(&it["type"]), text(&it["status"])))?;
        Some(sentence(&format!("{}={}", text(&bad["type"]), text(&bad["status"])), bad))
    };
    let group = text(&object["apiVersion"]).split_once('/').map_or("", |(group, _)| group);
    let found = match kind {
        "Application" if group == "argoproj.io" => {
            (status["health"]["status"] == "Degraded").then(|| "its own health is Degraded".to_owned())
        }
        _ if !argo_model::kinds::is_built_in(group) => conventions::fault(object),
        "Deployment" | "ReplicaSet" => {
            condition(&|kind, status| matches!((kind, status), ("Progressing", "False") | ("ReplicaFailure", "True")))
        }
        "HorizontalPodAutoscaler" => condition(&|kind, status| {
            // Scaling is off on purpose while the target has no replicas.
            let is_idle = items(&object["status"]["conditions"]).any(|it| it["reason"] == "ScalingDisabled");
            matches!((kind, status), ("AbleToScale" | "ScalingActive", "False")) && !is_idle
        }),
        "Pod" => failing_container(status).or_else(|| (status["phase"] == "Failed").then(|| "phase Failed".to_owned())),
        "CronJob" => (text(&status["lastSuccessfulTime"]) < text(&status["lastScheduleTime"])
            && items(&status["active"]).next().is_none())
        .then(|| "its last run did not succeed".to_owned()),
        "PodDisruptionBudget" => condition(&|kind, status| (kind, status) == ("DisruptionAllowed", "False"))
            .filter(|reason| !reason.contains("InsufficientPods")),
        "CustomResourceDefinition" => condition(&|kind, status| {
            matches!((kind, status), ("NamesAccepted" | "Established", "False") | ("NonStructuralSchema", "True"))
        }),
        _ => conventions::fault(object),
    };
    found.as_deref().map(Redacted::new)
}

fn failing_container(status: &Value) -> Option<String> {
    items(&status["initContainerStatuses"]).chain(items(&status["containerStatuses"])).find_map(|container| {
        let reason = text(&container["state"]["waiting"]["reason"]);
        let is_failing = reason.starts_with("Err") || reason.ends_with("Error") || reason.ends_with("BackOff");
        is_failing.then(|| format!("container {}: {reason}", text(&container["name"])))
    })
}
