//! What every object has.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{ManagedFields, ObjectRef, Redacted, View, redact, view};

/// An object's metadata. A string that is not set is empty.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Meta {
    /// The object's name.
    #[serde(deserialize_with = "view::scalar")]
    pub name: String,
    /// Empty for a cluster-scoped object.
    #[serde(deserialize_with = "view::scalar", skip_serializing_if = "String::is_empty")]
    pub namespace: String,
    /// Tells this object from an earlier or later one of the same name. Empty in a manifest.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub uid: String,
    /// Changes with every write.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub resource_version: String,
    /// Changes with every write to the desired state.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub generation: Option<i64>,
    /// Not set in a manifest.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub creation_timestamp: Option<Timestamp>,
    /// When deletion was asked for; for a Pod, when its grace period ends.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub deletion_timestamp: Option<Timestamp>,
    /// Zero once nothing but finalizers holds the object.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub deletion_grace_period_seconds: Option<i64>,
    /// The labels.
    #[serde(deserialize_with = "view::scalar_map", skip_serializing_if = "BTreeMap::is_empty")]
    pub labels: BTreeMap<String, String>,
    /// Every annotation's key, but an empty value unless it is listed as safe.
    #[serde(deserialize_with = "redact::annotations::deserialize", skip_serializing_if = "BTreeMap::is_empty")]
    pub annotations: BTreeMap<String, String>,
    /// What must happen before the object may go.
    #[serde(deserialize_with = "view::compact", skip_serializing_if = "Vec::is_empty")]
    pub finalizers: Vec<String>,
    /// The objects whose deletion deletes this one.
    #[serde(deserialize_with = "view::compact", skip_serializing_if = "Vec::is_empty")]
    pub owner_references: Vec<OwnerReference>,
    /// Which tool wrote which field. Some objects have none.
    #[serde(deserialize_with = "view::compact", skip_serializing_if = "Vec::is_empty")]
    pub managed_fields: Vec<ManagedFields>,
}

impl Meta {
    /// The value of a label.
    pub fn label(&self, key: &str) -> Option<&str> {
        self.labels.get(key).map(String::as_str)
    }

    /// The value of an annotation.
    pub fn annotation(&self, key: &str) -> Option<&str> {
        self.annotations.get(key).map(String::as_str)
    }

    /// Whether a comma-separated annotation holds this item, matched as Argo CD does: trimmed, and exact.
    pub fn has_option(&self, key: &str, option: &str) -> bool {
        self.annotation(key).is_some_and(|options| options.split(',').any(|item| item.trim() == option))
    }

    /// Whether the object has this finalizer.
    pub fn has_finalizer(&self, finalizer: &str) -> bool {
        self.finalizers.iter().any(|held| held == finalizer)
    }

    /// Whether deletion has been asked for.
    pub fn is_terminating(&self) -> bool {
        self.deletion_timestamp.is_some()
    }

    /// The owner that manages this object.
    pub fn controller(&self) -> Option<&OwnerReference> {
        self.owner_references.iter().find(|owner| owner.controller)
    }

    /// The managers that wrote the field at a path of plain keys, such as `["spec", "replicas"]`.
    pub fn managers_of<'a>(&'a self, path: &'a [&str]) -> impl Iterator<Item = &'a ManagedFields> {
        self.managed_fields.iter().filter(|entry| entry.owns(path))
    }
}

/// One entry of `metadata.ownerReferences`.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct OwnerReference {
    /// The owner's API version.
    pub api_version: String,
    /// The owner's kind.
    pub kind: String,
    /// The owner's name.
    pub name: String,
    /// The owner's UID.
    pub uid: String,
    /// Whether this is the owner that manages the object.
    pub controller: bool,
    /// Whether a foreground deletion of the owner waits for the object.
    pub block_owner_deletion: bool,
}

impl OwnerReference {
    /// Names the owner, given the namespace of the object that it owns.
    pub fn reference(&self, namespace: &str) -> ObjectRef {
        ObjectRef::new(&self.api_version, &self.kind, namespace, &self.name)
    }
}

/// One entry of `status.conditions`, of any kind.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Condition {
    /// The condition's `type`.
    #[serde(rename = "type")]
    pub kind: String,
    /// `True`, `False` or `Unknown`. An Application's conditions have none.
    #[serde(deserialize_with = "view::scalar", skip_serializing_if = "String::is_empty")]
    pub status: String,
    /// One word for the cause.
    #[serde(deserialize_with = "redact::deserialize_reason", skip_serializing_if = "String::is_empty")]
    pub reason: String,
    /// The cause in prose.
    pub message: Redacted,
    /// When the condition last changed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_transition_time: Option<Timestamp>,
}

impl Condition {
    /// Whether the status is `True`.
    pub fn is_true(&self) -> bool {
        self.status.eq_ignore_ascii_case("true")
    }
}

/// The metadata of an object of any kind.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Object {
    /// That metadata.
    pub metadata: Meta,
}

impl View for Object {
    const NAME: &'static str = "metadata";
    const METADATA_ONLY: bool = true;

    fn meta(&self) -> &Meta {
        &self.metadata
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::names;

    #[test]
    fn only_listed_annotation_values_are_kept() {
        let meta: Meta = serde_json::from_value(json!({"annotations": {
            names::LAST_APPLIED: "{\"password\": \"hunter2\"}",
            "example.com/note": "hunter2",
            "nginx.ingress.kubernetes.io/configuration-snippet": "proxy_set_header X hunter2",
            "argocd.argoproj.io/sync-wave": -1,
        }}))
        .unwrap();
        assert_eq!(meta.annotations.values().collect::<Vec<_>>(), ["-1", "", "", ""]);
    }

    #[test]
    fn a_finalizer_is_traced_to_its_manager() {
        let fields = json!({"f:metadata": {"f:finalizers": {".": {}, "v:\"a/b\"": {}}}, "f:status": {"f:phase": {}}});
        let entry: ManagedFields = serde_json::from_value(json!({"manager": "op", "fieldsV1": fields})).unwrap();
        let entry: ManagedFields = serde_json::from_str(&serde_json::to_string(&entry).unwrap()).unwrap();
        assert!(entry.added_finalizer("a/b") && !entry.added_finalizer("a/c"));
        assert!(entry.owns(&["metadata"]) && !entry.owns(&["status"]));
    }
}
