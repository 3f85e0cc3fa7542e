//! What the API server would say to Helm: a server-side apply that stores nothing.

use argo_cluster::{ApiError, Verb, Write};
use argo_model::names;
use argo_snapshot::{Fetch, Gap, Query, Read, api_path};
use serde_json::Value;

use super::chart::Pair;
use super::refusal;
use super::refusal::Verdict;

/// The field manager that Helm applies as.
const HELM: &str = "helm";

pub(crate) struct DryRun(pub(crate) Pair);

impl Query for DryRun {
    type Answer = Verdict;

    fn key(&self) -> String {
        format!("dry run of the chart's {}", self.0.key())
    }

    async fn fetch(&self, from: Fetch<'_>) -> Read<Verdict> {
        let object = as_sent(self.0.rendered()?, &self.0.object.namespace);
        let verdict = match self.apply(from, &object, false).await? {
            Ok(()) => Ok(Verdict::Accepted),
            // Conflicts are found before validation, so they can hide a worse fault.
            Err(ApiError::Conflict { message }) => {
                self.apply(from, &object, true).await?.map(|()| Verdict::Conflicts(refusal::conflicts(&message)))
            }
            Err(error) => Err(error),
        };
        verdict.or_else(|error| refusal::verdict(&error, &self.0.kind).ok_or_else(|| self.unknown(error)))
    }
}

impl DryRun {
    async fn apply(&self, from: Fetch<'_>, object: &Value, force: bool) -> Read<Result<(), ApiError>> {
        let path = api_path(&self.0.kind, &self.0.object.namespace, &self.0.object.name);
        let verb = Verb::Apply { object: object.clone(), manager: HELM.into(), force };
        from.request(async |client| client.write(Write { path, verb, dry_run: true }).await.map(drop)).await
    }

    fn unknown(&self, error: ApiError) -> Gap {
        match error {
            ApiError::Forbidden { .. } => Gap::failed("a dry run needs the right to patch the object, which you lack"),
            ApiError::Rejected { code, .. } if self.0.kind.kind == "Secret" => {
                Gap::failed(format_args!("the API server answered {code}, in words that may quote the Secret"))
            }
            other => other.into(),
        }
    }
}

/// The object as Helm would send it, less the marks of ownership: those will be equal by then, and so no conflict.
fn as_sent(mut object: Value, namespace: &str) -> Value {
    let Some(metadata) = object.get_mut("metadata").and_then(Value::as_object_mut) else { return object };
    metadata.retain(|key, value| {
        !value.is_null() && !matches!(key.as_str(), "managedFields" | "namespace" | "resourceVersion" | "uid")
    });
    if !namespace.is_empty() {
        metadata.insert("namespace".into(), namespace.into());
    }
    let marks = [
        ("labels", names::MANAGED_BY),
        ("annotations", names::HELM_RELEASE_NAME),
        ("annotations", names::HELM_RELEASE_NAMESPACE),
    ];
    for (map, key) in marks {
        if let Some(map) = metadata.get_mut(map).and_then(Value::as_object_mut) {
            map.remove(key);
        }
    }
    object
}
