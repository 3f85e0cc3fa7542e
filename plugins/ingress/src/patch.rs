//! A change to one live object, as a command to paste.

use argo_model::ObjectRef;
use argo_model::text::shell_quote;
use serde_json::Value;

#[derive(Clone)]
pub(crate) enum Patch {
    /// A key, and its new value.
    Annotation(&'static str, &'static str),
    Merge(Value),
    /// A merge patch that names the items of a list by their keys. Only Kubernetes' own kinds take one.
    Strategic(Value),
    /// A list of JSON Patch operations.
    Json(Value),
}

impl Patch {
    pub(crate) fn command(&self, object: &ObjectRef) -> String {
        let target = object.kubectl_arguments();
        let (kind, body) = match self {
            Self::Annotation(key, value) => return format!("kubectl annotate {target} --overwrite {key}={value}"),
            Self::Merge(body) => ("merge", body),
            Self::Strategic(body) => ("strategic", body),
            Self::Json(body) => ("json", body),
        };
        format!("kubectl patch {target} --type {kind} -p {}", shell_quote(&body.to_string()))
    }
}
