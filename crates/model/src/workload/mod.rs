//! Pods, and the workloads that make them.

mod image;
mod needs;

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::{Deserialize, Deserializer, Serialize};

pub use self::image::Image;
pub use self::needs::{Need, needs, pod_spec};
use crate::{Condition, Meta, Redacted, kinds, redact, view};

/// A Deployment, StatefulSet or DaemonSet.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Workload {
    /// Its metadata.
    pub metadata: Meta,
    /// What it should run.
    pub spec: WorkloadSpec,
    /// Not set in a manifest.
    pub status: Option<WorkloadStatus>,
}

view!(Workload, "workload");

impl Workload {
    /// How many of its Pods are ready; `None` for a manifest, which cannot tell.
    pub fn ready_replicas(&self) -> Option<i64> {
        let status = self.status.as_ref()?;
        Some(status.ready_replicas.max(status.number_ready))
    }

    /// Whether its status shows that no Pod is ready. An empty one, which some tools write, shows nothing.
    pub fn is_unready(&self) -> bool {
        let is_written = |it: &WorkloadStatus| {
            it.replicas.max(it.desired_number_scheduled).max(it.observed_generation) > 0
                || it.conditions.iter().any(|condition| condition.kind == "Available" && !condition.is_true())
        };
        self.status.as_ref().is_some_and(is_written) && self.ready_replicas() == Some(0)
    }
}

/// A workload's `spec`.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct WorkloadSpec {
    /// Not set means one.
    pub replicas: Option<i64>,
    /// The Pod that it makes.
    pub template: Pod,
}

/// A workload's `status`.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct WorkloadStatus {
    ready_replicas: i64,
    number_ready: i64,
    replicas: i64,
    desired_number_scheduled: i64,
    observed_generation: i64,
    /// Its conditions.
    pub conditions: Vec<Condition>,
}

/// A Pod, or a Pod template.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Pod {
    /// Its metadata.
    pub metadata: Meta,
    /// What it runs.
    pub spec: PodSpec,
    /// How that is going.
    pub status: PodStatus,
}

view!(Pod, "pod", kinds::POD);

impl Pod {
    /// Whether it takes traffic.
    pub fn is_ready(&self) -> bool {
        self.status.conditions.iter().any(|condition| condition.kind == "Ready" && condition.is_true())
    }
}

/// A Pod's `spec`.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct PodSpec {
    /// Empty until it is scheduled.
    pub node_name: String,
    /// Its containers.
    pub containers: Vec<Container>,
    /// The containers that run first, without their commands, which often log in somewhere.
    #[serde(deserialize_with = "without_commands")]
    pub init_containers: Vec<Container>,
}

/// A container, as far as it says how a program was started.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Container {
    /// Its name.
    pub name: String,
    /// Its image.
    pub image: String,
    /// The command, with all masked but known programs, flags, and the values of listed ones.
    #[serde(deserialize_with = "without_secret_flags")]
    pub command: Vec<String>,
    /// The arguments, likewise.
    #[serde(deserialize_with = "without_secret_flags")]
    pub args: Vec<String>,
    /// The variables. A literal reads as [`redact::MASK`] unless it is one of Argo CD's harmless settings.
    #[serde(deserialize_with = "without_secret_literals")]
    pub env: Vec<EnvVar>,
    /// ConfigMaps and Secrets whose keys all become variables.
    pub env_from: Vec<EnvFrom>,
    /// The ports that it declares.
    pub ports: Vec<ContainerPort>,
}

/// One variable.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct EnvVar {
    /// Its name.
    pub name: String,
    /// Its literal value.
    #[serde(deserialize_with = "view::scalar")]
    pub value: String,
    /// Where the value comes from instead.
    pub value_from: Option<EnvSource>,
}

/// Where a variable's value comes from. With neither set, it is a field of the Pod.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct EnvSource {
    /// A key of a ConfigMap.
    pub config_map_key_ref: Option<KeyRef>,
    /// A key of a Secret.
    pub secret_key_ref: Option<KeyRef>,
}

/// One entry of `envFrom`.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct EnvFrom {
    /// Put before each key.
    pub prefix: String,
    /// A whole ConfigMap.
    pub config_map_ref: Option<KeyRef>,
    /// A whole Secret.
    pub secret_ref: Option<KeyRef>,
}

/// A reference to a ConfigMap or Secret, or to one of its keys.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct KeyRef {
    /// The object's name.
    pub name: String,
    /// Empty for the whole object.
    pub key: String,
    /// Whether the container starts without it.
    pub optional: bool,
}

/// A port that a container declares.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ContainerPort {
    /// The name that a Service may use for it.
    pub name: String,
    /// Its number.
    pub container_port: i64,
}

/// A Pod's `status`.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct PodStatus {
    /// `Pending`, `Running`, `Succeeded`, `Failed` or `Unknown`.
    pub phase: String,
    /// Its conditions.
    pub conditions: Vec<Condition>,
    /// The state of each container.
    pub container_statuses: Vec<ContainerStatus>,
    /// The state of each init container.
    pub init_container_statuses: Vec<ContainerStatus>,
}

/// The state of one container.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ContainerStatus {
    /// The container's name.
    pub name: String,
    /// How often it has been restarted.
    pub restart_count: i64,
    /// One entry, under `waiting`, `running` or `terminated`.
    pub state: BTreeMap<String, StateDetail>,
    /// The same, before the last restart.
    pub last_state: BTreeMap<String, StateDetail>,
}

/// The details of a container's state.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct StateDetail {
    /// One word for the cause, such as `OOMKilled`.
    #[serde(deserialize_with = "redact::deserialize_reason")]
    pub reason: String,
    /// The cause in prose.
    pub message: Redacted,
    /// When the container started.
    pub started_at: Option<Timestamp>,
    /// How it ended.
    pub exit_code: Option<i64>,
}

/// How the variables start that configure Argo CD, or a controller in front of it.
const SETTING_PREFIXES: &[&str] = &[
    "ARGOCD_",
    "REDIS_",
    "ROUTER_DISABLE_NAMESPACE_OWNERSHIP_CHECK",
    "TRAEFIK_ENTRYPOINTS_",
    "TRAEFIK_PROVIDERS_KUBERNETES",
    "TRAEFIK_SERVERSTRANSPORT_INSECURESKIPVERIFY",
];

fn without_secret_literals<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<EnvVar>, D::Error> {
    let mut variables = Vec::<EnvVar>::deserialize(deserializer)?;
    for EnvVar { name, value, .. } in variables.iter_mut().filter(|variable| !variable.value.is_empty()) {
        let is_setting = SETTING_PREFIXES.iter().any(|prefix| name.starts_with(prefix));
        let kept = redact::setting(name, value).filter(|_| is_setting && !name.starts_with("ARGOCD_ENV_"));
        *value = kept.unwrap_or_else(|| redact::MASK.to_owned());
    }
    Ok(variables)
}

fn without_secret_flags<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<String>, D::Error> {
    let words: Vec<_> =
        Vec::<view::Scalar>::deserialize(deserializer)?.into_iter().map(|view::Scalar(word)| word).collect();
    Ok(redact::command_line(&words))
}

fn without_commands<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<Container>, D::Error> {
    let containers = Vec::<Container>::deserialize(deserializer)?.into_iter();
    Ok(containers.map(|container| Container { command: Vec::new(), args: Vec::new(), ..container }).collect())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_container_keeps_settings_and_drops_secrets() {
        let container: Container = serde_json::from_value(json!({
            "args": ["--insecure", "--redis-password", "hunter2", "--otlp-headers=a=hunter2", "--port", 8080, "-p", "hunter2"],
            "env": [{"name": "ARGOCD_SERVER_INSECURE", "value": "true"}, {"name": "DSN", "value": "hunter2"},
                    {"name": "REDIS_PASSWORD", "value": "hunter2"}],
        }))
        .unwrap();
        assert_eq!(
            container.args.join(" "),
            "--insecure --redis-password [redacted] --otlp-headers=[redacted] --port 8080 -p [redacted]"
        );
        let values: Vec<_> = container.env.iter().map(|variable| variable.value.as_str()).collect();
        assert_eq!(values, ["true", redact::MASK, redact::MASK]);
    }
}
