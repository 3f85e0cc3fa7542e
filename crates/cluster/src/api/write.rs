//! Requests that change something.

use http::Method;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::client::with_query;
use super::transport::{Call, JSON};
use super::{ApiError, Client, decode};

/// The name under which our changes appear in `managedFields`.
pub const FIELD_MANAGER: &str = "kubectl-argo";

/// What becomes of a deleted object's dependents.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Propagation {
    /// They are deleted after it.
    Background,
    /// They are deleted before it.
    Foreground,
    /// They stay.
    Orphan,
}

/// The kind of change. It has no `Debug`, since the object may be a Secret.
#[derive(Clone, PartialEq)]
pub enum Verb {
    /// Creates the object. The path is that of its collection.
    Create(Value),
    /// Applies an RFC 6902 patch. A failed `test` is [`ApiError::Invalid`], not a conflict.
    JsonPatch(Value),
    /// Applies an RFC 7386 patch.
    MergePatch(Value),
    /// Server-side apply.
    Apply {
        /// The fields to own.
        object: Value,
        /// Who owns them.
        manager: String,
        /// Whether to take fields from other managers.
        force: bool,
    },
    /// Asks for the object to be deleted.
    Delete {
        /// Fail with a conflict unless the object has this UID.
        uid: Option<String>,
        /// What becomes of its dependents.
        propagation: Propagation,
    },
}

/// One change.
#[derive(Clone, PartialEq)]
pub struct Write {
    /// The URL path of the object, or of its collection for [`Verb::Create`].
    pub path: String,
    /// What to do.
    pub verb: Verb,
    /// Run validation and admission, but store nothing.
    pub dry_run: bool,
}

impl Write {
    fn into_call(self) -> Call {
        let dry_run = self.dry_run.then_some("All");
        let (manager, force) = match &self.verb {
            Verb::Apply { manager, force, .. } => (Some(manager.as_str()), force.then_some("true")),
            Verb::Delete { .. } => (None, None),
            _ => (Some(FIELD_MANAGER), None),
        };
        let url = with_query(&self.path, &[("fieldManager", manager), ("force", force), ("dryRun", dry_run)]);
        let (method, content_type, content) = match self.verb {
            Verb::Create(object) => (Method::POST, JSON, object),
            Verb::JsonPatch(patch) => (Method::PATCH, "application/json-patch+json", patch),
            Verb::MergePatch(patch) => (Method::PATCH, "application/merge-patch+json", patch),
            Verb::Apply { object, .. } => (Method::PATCH, "application/apply-patch+yaml", object),
            Verb::Delete { uid, propagation } => {
                let options = json!({
                    "apiVersion": "v1",
                    "kind": "DeleteOptions",
                    "propagationPolicy": propagation,
                    "preconditions": uid.map(|uid| json!({"uid": uid})),
                    // When a delete has a body, the server ignores the options in its query.
                    "dryRun": dry_run.as_slice(),
                });
                (Method::DELETE, JSON, options)
            }
        };
        Call { method, url, accept: JSON, body: Some((content_type, content.to_string().into())) }
    }
}

impl Client {
    /// Makes one change, and returns the object as stored (for a delete, that or a `Status`).
    ///
    /// It is sent again only after a 429, which means that it was not carried out. After other failures, see
    /// [`ApiError::leaves_outcome_unknown`].
    pub async fn write(&self, request: Write) -> Result<Value, ApiError> {
        let call = request.into_call();
        decode::from_json(&call.url, &self.transport.fetch(&call).await?)
    }
}
