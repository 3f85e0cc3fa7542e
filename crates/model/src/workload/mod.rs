//! Pods, and the workloads that make them.

mod image;

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::{Deserialize, Deserializer, Serialize};

pub use self::image::Image;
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
    /// The command, with the values of secret flags masked.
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
        let is_kept = is_setting && !name.starts_with("ARGOCD_ENV_") && !redact::is_secret_name(name);
        *value = if is_kept { redact::text(value).into_owned() } else { redact::MASK.to_owned() };
    }
    Ok(variables)
}

fn without_secret_flags<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<String>, D::Error> {
    let mut follows_secret_flag = false;
    let words = Vec::<view::Scalar>::deserialize(deserializer)?.into_iter().map(|view::Scalar(word)| {
        let is_flag = word.starts_with('-');
        let is_secret_value = std::mem::take(&mut follows_secret_flag) && !is_flag;
        match word.split_once('=') {
            _ if is_secret_value => redact::MASK.to_owned(),
            Some((flag, _)) if is_flag && redact::is_secret_name(flag) => format!("{flag}={}", redact::MASK),
            assignment => {
                // Database clients and redis-cli take a password after these.
                let names_secret = redact::is_secret_name(&word) || ["-p", "-a"].contains(&word.as_str());
                follows_secret_flag = is_flag && assignment.is_none() && names_secret;
                redact::text(&without_preamble(&word)).into_owned()
            }
        }
    });
    Ok(words.collect())
}

/// A start script without the commands that only prepare the start. Those may hold a credential in any form.
fn without_preamble(word: &str) -> String {
    let joined = word.replace("\\\n", " ");
    if word.starts_with('-') || !joined.contains(char::is_whitespace) {
        return joined;
    }
    let mut commands: Vec<&str> = joined.trim_end().split(['\n', ';']).flat_map(|line| line.split("&&")).collect();
    commands.retain(|command| !command.trim().is_empty());
    let last = commands.pop();
    commands.retain(|command| {
        let program = command.split_whitespace().find(|word| *word != "exec").unwrap_or_default();
        !program.contains('=') && program.rsplit('/').next().is_some_and(|name| name.starts_with("argocd-"))
    });
    commands.into_iter().chain(last).map(str::trim).collect::<Vec<_>>().join(" ; ")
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
    fn a_script_keeps_only_what_starts_the_program() {
        let script = "login hunter2 && echo hunter2 >key\nargocd-server \\\n--insecure; wait\n";
        let pod = json!({"containers": [{"args": [script]}], "initContainers": [{"args": ["hunter2"]}]});
        let pod: PodSpec = serde_json::from_value(pod).unwrap();
        assert_eq!(pod.containers[0].args, ["argocd-server  --insecure ; wait"]);
        assert_eq!(without_preamble(&pod.containers[0].args[0]), pod.containers[0].args[0]);
        assert_eq!(pod.init_containers[0].args, [""; 0]);
    }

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
