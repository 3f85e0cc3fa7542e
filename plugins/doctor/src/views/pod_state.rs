//! Any Pod of the cluster, cut down to why it does not run. There may be a great many.

use std::collections::BTreeMap;

use argo_model::{Condition, Meta, Redacted, Timestamp, kinds, view};
use serde::{Deserialize, Deserializer, Serialize};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct PodState {
    #[serde(deserialize_with = "identity_only")]
    pub(crate) metadata: Meta,
    spec: Spec,
    status: Status,
}

view!(PodState, "doctor-pod-state", kinds::POD);

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
struct Spec {
    #[serde(deserialize_with = "required_secrets_only", skip_serializing_if = "Vec::is_empty")]
    volumes: Vec<Volume>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
struct Volume {
    secret: Option<SecretVolume>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct SecretVolume {
    secret_name: String,
    optional: bool,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Status {
    #[serde(deserialize_with = "unschedulable_only", skip_serializing_if = "Vec::is_empty")]
    conditions: Vec<Condition>,
    #[serde(deserialize_with = "troubled_only", skip_serializing_if = "Vec::is_empty")]
    init_container_statuses: Vec<ContainerState>,
    #[serde(deserialize_with = "troubled_only", skip_serializing_if = "Vec::is_empty")]
    container_statuses: Vec<ContainerState>,
}

/// A container that waits, or has ended at least once.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct ContainerState {
    pub(crate) name: String,
    pub(crate) restart_count: i64,
    state: State,
    last_state: State,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
struct State {
    #[serde(skip_serializing_if = "Option::is_none")]
    waiting: Option<Waiting>,
    #[serde(skip_serializing_if = "Option::is_none")]
    terminated: Option<Ending>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Waiting {
    #[serde(deserialize_with = "argo_model::redact::deserialize_reason")]
    pub(crate) reason: String,
    pub(crate) message: Redacted,
}

/// How a container ended. Its termination message is the program's own output, so it is not kept.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Ending {
    #[serde(deserialize_with = "argo_model::redact::deserialize_reason")]
    pub(crate) reason: String,
    pub(crate) exit_code: i64,
    pub(crate) finished_at: Option<Timestamp>,
}

impl PodState {
    pub(crate) fn troubled_containers(&self) -> impl Iterator<Item = &ContainerState> {
        self.status.init_container_statuses.iter().chain(&self.status.container_statuses)
    }

    /// The scheduler's reason for placing it nowhere.
    pub(crate) fn unschedulable(&self) -> Option<&str> {
        self.status.conditions.first().map(|condition| condition.message.as_str())
    }

    /// The Secrets that it must mount, while no container has got further than that.
    pub(crate) fn awaited_volumes(&self) -> impl Iterator<Item = &str> {
        let first = self.status.init_container_statuses.first().or(self.status.container_statuses.first());
        let is_mounting = first.and_then(ContainerState::waiting).is_some_and(Waiting::is_routine);
        let secrets = self.spec.volumes.iter().filter(move |_| is_mounting).filter_map(|volume| volume.secret.as_ref());
        secrets.map(|secret| secret.secret_name.as_str())
    }
}

impl ContainerState {
    pub(crate) fn waiting(&self) -> Option<&Waiting> {
        self.state.waiting.as_ref()
    }

    pub(crate) fn last_ending(&self) -> Option<&Ending> {
        self.state.terminated.as_ref().or(self.last_state.terminated.as_ref())
    }
}

impl Waiting {
    /// Whether this is a step that every Pod goes through.
    pub(crate) fn is_routine(&self) -> bool {
        matches!(self.reason.as_str(), "" | "ContainerCreating" | "PodInitializing")
    }
}

impl Ending {
    pub(crate) fn is_out_of_memory(&self) -> bool {
        self.reason == "OOMKilled"
    }
}

fn identity_only<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Meta, D::Error> {
    #[derive(Default, Deserialize)]
    #[serde(default, rename_all = "camelCase")]
    struct Identity {
        name: String,
        namespace: String,
        labels: BTreeMap<String, String>,
        deletion_timestamp: Option<Timestamp>,
    }
    let Identity { name, namespace, labels, deletion_timestamp } = Identity::deserialize(deserializer)?;
    Ok(Meta { name, namespace, labels, deletion_timestamp, ..Meta::default() })
}

fn required_secrets_only<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<Volume>, D::Error> {
    keeping(deserializer, |volume: &Volume| volume.secret.as_ref().is_some_and(|secret| !secret.optional))
}

fn unschedulable_only<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<Condition>, D::Error> {
    keeping(deserializer, |condition: &Condition| condition.reason == "Unschedulable")
}

fn troubled_only<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<ContainerState>, D::Error> {
    keeping(deserializer, |container: &ContainerState| {
        container.waiting().is_some() || container.restart_count > 0 || container.last_ending().is_some()
    })
}

fn keeping<'de, D, T>(deserializer: D, keep: impl Fn(&T) -> bool) -> Result<Vec<T>, D::Error>
where
    D: Deserializer<'de>,
    T: Deserialize<'de>,
{
    let mut items = Vec::deserialize(deserializer)?;
    items.retain(keep);
    items.shrink_to_fit();
    Ok(items)
}
