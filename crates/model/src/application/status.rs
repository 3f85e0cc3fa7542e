//! What the controller last recorded about an Application.

use std::fmt;

use compact_str::CompactString;
use jiff::Timestamp;
use serde::{Deserialize, Deserializer, Serialize};

use super::Source;
use crate::{Condition, ObjectRef, Redacted, Symbol, kinds, view};

/// An Application's `status`.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ApplicationStatus {
    /// The result of the last comparison.
    pub sync: SyncState,
    /// The health of the resources taken together.
    pub health: Health,
    /// Errors and warnings.
    #[serde(deserialize_with = "view::compact")]
    pub conditions: Vec<Condition>,
    /// What Git declares, and what is live with this Application's mark.
    #[serde(deserialize_with = "view::compact")]
    pub resources: Vec<ManagedResource>,
    /// The running or last sync.
    pub operation_state: Option<Box<OperationState>>,
    /// Only the newest entry is kept; see [`Self::last_deployment`].
    #[serde(deserialize_with = "newest_only")]
    history: Vec<Deployment>,
    /// What the hydrator last did. Its faults are in no condition.
    #[serde(skip_serializing_if = "Option::is_none")]
    source_hydrator: Option<Box<HydratorStatus>>,
    /// When the controller last compared the Application.
    pub reconciled_at: Option<Timestamp>,
    /// The namespace of the Argo CD that did so.
    pub controller_namespace: String,
    /// `Directory`, `Helm`, `Kustomize` or `Plugin`, for a single source.
    pub source_type: String,
    /// The same, for each of several sources.
    pub source_types: Vec<String>,
}

impl ApplicationStatus {
    /// The last sync that succeeded.
    pub fn last_deployment(&self) -> Option<&Deployment> {
        self.history.last()
    }

    /// Why the last hydration failed, if it did.
    pub fn hydration_error(&self) -> Option<&Redacted> {
        let last = &self.source_hydrator.as_ref()?.current_operation;
        (last.phase == Phase::Failed).then_some(&last.message)
    }
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct HydratorStatus {
    current_operation: Hydration,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
struct Hydration {
    phase: Phase,
    message: Redacted,
}

/// Whether live state matches Git.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum SyncStatus {
    /// It does.
    Synced,
    /// It does not.
    OutOfSync,
    /// The comparison failed.
    #[serde(other)]
    Unknown,
}

/// How well a resource, or a whole Application, works.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum HealthStatus {
    /// It works.
    Healthy,
    /// It is paused on purpose.
    Suspended,
    /// It may yet become healthy.
    Progressing,
    /// It does not exist.
    Missing,
    /// It has failed.
    Degraded,
    /// It could not be judged.
    #[serde(other)]
    Unknown,
}

/// How far a sync, or one hook, has come.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Phase {
    /// Under way, or between retries.
    Running,
    /// Asked to stop.
    Terminating,
    /// Done.
    Succeeded,
    /// Refused by the cluster.
    Failed,
    /// Stopped by a fault in Argo CD.
    Error,
    /// Not set, or a phase that this release does not know.
    #[default]
    #[serde(other)]
    Unknown,
}

macro_rules! display_as_named {
    ($($status:ty),*) => {$(
        impl fmt::Display for $status {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                fmt::Debug::fmt(self, f)
            }
        }
    )*};
}
display_as_named!(SyncStatus, HealthStatus, Phase);

macro_rules! has_revisions {
    ($($record:ty),*) => {$(
        impl $record {
            /// The revision of each source, whether there is one source or several.
            pub fn all_revisions(&self) -> &[String] {
                let is_single = self.revisions.is_empty() && !self.revision.is_empty();
                if is_single { std::slice::from_ref(&self.revision) } else { &self.revisions }
            }
        }
    )*};
}
has_revisions!(SyncState, SyncOperation, SyncResult, Deployment);

/// `status.sync`.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct SyncState {
    /// Not set if the Application was never compared.
    pub status: Option<SyncStatus>,
    /// The commit compared; while the status is Unknown, the revision as written.
    pub revision: String,
    /// The same, for each of several sources.
    pub revisions: Vec<String>,
    /// The sources as they were at that comparison.
    pub compared_to: Sources,
}

/// A record of the source, or sources, that were used.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Sources {
    /// The single source.
    pub source: Option<Source>,
    /// Several sources.
    pub sources: Vec<Source>,
}

impl Sources {
    /// The sources, whether there is one or several.
    pub fn all(&self) -> &[Source] {
        if self.sources.is_empty() { self.source.as_slice() } else { &self.sources }
    }
}

/// A health status and its reason.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Health {
    /// Not set if health was never judged.
    pub status: Option<HealthStatus>,
    /// The reason, if any.
    pub message: Redacted,
    /// When an Application's health last changed. Recorded since Argo CD 2.14.
    #[serde(rename = "lastTransitionTime", skip_serializing_if = "Option::is_none")]
    pub since: Option<Timestamp>,
}

/// One entry of `status.resources`. A large fleet has some 200,000 of these, hence the interned and inline strings.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ManagedResource {
    /// The API group.
    pub group: Symbol,
    /// The API version.
    pub version: Symbol,
    /// The kind.
    pub kind: Symbol,
    /// Empty for a cluster-scoped resource.
    pub namespace: Symbol,
    /// The name.
    pub name: CompactString,
    /// Hooks and objects with a copied mark have none.
    pub status: Option<SyncStatus>,
    /// Recorded only before Argo CD 3.0.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub health: Option<Box<Health>>,
    /// Whether it is a hook.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub hook: bool,
    /// Live but not in Git. True of every resource while the Application is Unknown, so never trust it then.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub requires_pruning: bool,
    /// Whether deleting it waits for a person's approval.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub requires_deletion_confirmation: bool,
    /// Its sync wave.
    pub sync_wave: i64,
}

impl ManagedResource {
    /// Names the resource.
    pub fn reference(&self) -> ObjectRef {
        ObjectRef::new(&kinds::api_version(&self.group, &self.version), &self.kind, &self.namespace, &self.name)
    }

    /// Whether the resource is of this kind.
    pub fn is(&self, kind: &crate::Kind) -> bool {
        self.kind == *kind.kind && self.group == *kind.group
    }
}

/// A request to sync.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Operation {
    /// What to sync.
    pub sync: Option<SyncOperation>,

    /// What happens if it fails.
    pub retry: Retry,
}

/// How a failed sync is tried again.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Retry {
    /// Whether each attempt takes the newest commit.
    pub refresh: bool,
}

/// What a sync was asked to do.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct SyncOperation {
    /// The revision of a single source.
    pub revision: String,
    /// One for each of several sources.
    pub revisions: Vec<String>,
    /// Overrides the Application's source.
    pub source: Option<Box<Source>>,
    /// Overrides the Application's sources.
    pub sources: Vec<Source>,
    /// Whether it only previews.
    pub dry_run: bool,
    /// Whether it deletes what has left Git.
    pub prune: bool,
}

/// `status.operationState`.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct OperationState {
    /// How far it has come.
    pub phase: Phase,
    /// What it waits for, or why it failed.
    pub message: Redacted,
    /// What was asked.
    pub operation: Operation,
    /// How often it has been retried.
    pub retry_count: i64,
    /// When it began.
    pub started_at: Option<Timestamp>,
    /// When it, or its last attempt, ended.
    pub finished_at: Option<Timestamp>,
    /// What it did.
    pub sync_result: Option<SyncResult>,
}

/// What a sync did.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct SyncResult {
    /// The commit of a single source.
    pub revision: String,
    /// One for each of several sources.
    pub revisions: Vec<String>,
    /// The single source, as it was then.
    pub source: Option<Source>,
    /// Several sources, as they were then.
    pub sources: Vec<Source>,
    /// Only failures, prunes, hooks and Secrets are kept: plain successes would double a survey's memory.
    #[serde(deserialize_with = "notable_only")]
    pub resources: Vec<ResourceResult>,
}

/// What a sync did to one resource.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ResourceResult<Message = Redacted> {
    /// The API group.
    pub group: Symbol,
    /// The API version.
    pub version: Symbol,
    /// The kind.
    pub kind: Symbol,
    /// The namespace; the destination's even for some cluster-scoped resources.
    pub namespace: Symbol,
    /// The name.
    pub name: CompactString,
    /// `Synced`, `SyncFailed`, `Pruned`, `PruneSkipped`, or empty for a hook.
    pub status: Symbol,
    /// The cluster's answer.
    pub message: Message,
    /// Set for a hook, such as `PreSync`.
    pub hook_type: Symbol,
    /// How far the hook, or the resource's wave, has come.
    pub hook_phase: Phase,
}

impl ResourceResult {
    /// Names the resource.
    pub fn reference(&self) -> ObjectRef {
        let namespace = if kinds::is_cluster_scoped(&self.group, &self.kind) { "" } else { &self.namespace };
        ObjectRef::new(&kinds::api_version(&self.group, &self.version), &self.kind, namespace, &self.name)
    }
}

/// One entry of `status.history`.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Deployment {
    /// The commit of a single source.
    pub revision: String,
    /// One for each of several sources.
    pub revisions: Vec<String>,
}

fn newest_only<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<Deployment>, D::Error> {
    Ok(Vec::deserialize(deserializer)?.pop().into_iter().collect())
}

fn notable_only<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<ResourceResult>, D::Error> {
    let mut results = Vec::<ResourceResult<view::Scalar>>::deserialize(deserializer)?;
    let is_plain = |result: &ResourceResult<_>| {
        result.status == "Synced"
            && result.hook_type.is_empty()
            && !matches!(result.hook_phase, Phase::Failed | Phase::Error)
    };
    results.retain(|result| !is_plain(result) || result.kind == "Secret");
    let redacted = |result: &ResourceResult<view::Scalar>| {
        let ResourceResult { group, version, kind, namespace, status, hook_type, hook_phase, .. } = *result;
        // Redacting costs more than all the parsing, and a plain success has nothing to say.
        let message = if is_plain(result) { Redacted::default() } else { Redacted::new(&result.message.0) };
        let name = result.name.clone();
        ResourceResult { group, version, kind, namespace, name, status, message, hook_type, hook_phase }
    };
    Ok(results.iter().map(redacted).collect())
}
