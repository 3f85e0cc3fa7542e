//! Dry runs, which pass through admission and so find a policy or a dead webhook before anything is changed.

use argo_cluster::{ApiError, Propagation, Verb, Write};
use argo_model::failure::Failure;
use argo_model::{Redacted, names};
use argo_plan::Target;
use argo_snapshot::{Fetch, Gap, Query, Read, Snapshot, api_path};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

/// How many objects one check tries. Each costs a request, and a fault that is there shows in the first few.
pub(crate) const MOST_DRY_RUNS: usize = 50;

/// What admission makes of a write.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Admission {
    Accepted,
    /// The removal of a finalizer went through, and the finalizer was put back on the way.
    Undone,
    /// A policy or a webhook said no, in these words.
    Denied(Redacted),
    /// A webhook did not answer.
    WebhookDown {
        webhook: String,
        message: Redacted,
    },
}

/// The write to try.
#[derive(Clone)]
pub(crate) enum Attempt {
    Delete,
    Update,
    RemoveFinalizer(String),
}

impl Attempt {
    fn is_undone_in(&self, written: &Value) -> bool {
        matches!(self, Self::RemoveFinalizer(finalizer) if argo_model::json::items(&written["metadata"]["finalizers"]).any(|held| held == finalizer))
    }
}

/// Tries a write without making it. A user who may not write gets a gap that is no failure.
pub(crate) fn dry_run<'a>(cluster: Snapshot<'a>, target: &Target, attempt: Attempt) -> Read<&'a Admission> {
    cluster.ask(DryRun { target: target.clone(), attempt }).map_err(Gap::optional)
}

struct DryRun {
    target: Target,
    attempt: Attempt,
}

impl Query for DryRun {
    type Answer = Admission;

    fn key(&self) -> String {
        let object = self.target.kind.object(&self.target.namespace, &self.target.name);
        let name = format!("{}/{object}", object.api_version);
        match &self.attempt {
            Attempt::Delete => format!("dry-run delete {name}"),
            Attempt::Update => format!("dry-run update {name}"),
            Attempt::RemoveFinalizer(finalizer) => format!("dry-run remove {finalizer} from {name}"),
        }
    }

    async fn fetch(&self, from: Fetch<'_>) -> Read<Admission> {
        let Target { kind, namespace, name, uid, .. } = &self.target;
        let client = from.client().await?;
        let verb = match &self.attempt {
            Attempt::Delete => Verb::Delete { uid: uid.clone(), propagation: Propagation::Foreground },
            Attempt::Update => {
                Verb::MergePatch(json!({"metadata": {"annotations": {format!("{}dry-run", names::OWN_PREFIX): ""}}}))
            }
            Attempt::RemoveFinalizer(finalizer) => {
                let object = from.whole_object(kind, namespace, name).await?.unwrap_or_default();
                let all = object.pointer("/metadata/finalizers").and_then(|all| all.as_array());
                let rest: Vec<_> = all.into_iter().flatten().filter(|held| *held != finalizer).collect();
                Verb::MergePatch(json!({"metadata": {"finalizers": rest}}))
            }
        };
        let error = match client.write(Write { path: api_path(kind, namespace, name), verb, dry_run: true }).await {
            Ok(written) if self.attempt.is_undone_in(&written) => return Ok(Admission::Undone),
            Ok(_) | Err(ApiError::NotFound { .. } | ApiError::Conflict { .. }) => return Ok(Admission::Accepted),
            Err(error) => error,
        };
        let message = Redacted::new(&error.message());
        match (Failure::of(&message), &error) {
            (Failure::WebhookUnavailable { webhook }, _) => {
                Ok(Admission::WebhookDown { webhook: webhook.into(), message: message.clone() })
            }
            _ if is_rbac_refusal(&message) => {
                Err(Gap::unavailable(format_args!("you may not try changes to {}, even as a dry run", kind.resource())))
            }
            _ if message.contains("does not support dry run") => Err(error.into()),
            (Failure::WebhookDenied { .. }, _) | (_, ApiError::Forbidden { .. } | ApiError::Invalid { .. }) => {
                Ok(Admission::Denied(message))
            }
            _ => Err(error.into()),
        }
    }
}

/// Whether a refusal is about who asked, and so says nothing of what anybody else may do.
pub(crate) fn is_rbac_refusal(message: &str) -> bool {
    message.contains("is forbidden: User \"") && message.contains("\" cannot ")
}
