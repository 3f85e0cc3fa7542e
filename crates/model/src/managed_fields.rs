//! Which tool wrote which field.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;

/// One entry of `metadata.managedFields`. It holds field names, never their values.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ManagedFields {
    /// The name that the tool gave itself.
    pub manager: String,
    /// `Apply` or `Update`.
    pub operation: String,
    /// `scale`, `status`, or empty.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub subresource: String,
    /// When this manager last changed any of its fields.
    pub time: Option<Timestamp>,
    /// Kept as text and parsed on demand: a parsed tree per object would dominate a large survey's memory.
    #[serde(rename = "fieldsV1", deserialize_with = "without_status")]
    fields: Option<Box<RawValue>>,
}

impl ManagedFields {
    /// The tree of owned fields outside `status`, in the API server's `f:`, `k:` and `v:` notation.
    pub fn fields(&self) -> Value {
        self.fields.as_ref().and_then(|raw| serde_json::from_str(raw.get()).ok()).unwrap_or_default()
    }

    /// Whether this manager wrote the field at a path of plain keys, or anything under it.
    pub fn owns(&self, path: &[&str]) -> bool {
        descend(&self.fields(), path).is_some()
    }

    /// Whether this manager added the finalizer.
    pub fn added_finalizer(&self, finalizer: &str) -> bool {
        descend(&self.fields(), &["metadata", "finalizers"])
            .is_some_and(|entries| entries.get(format!("v:{}", Value::from(finalizer))).is_some())
    }
}

fn descend<'a>(fields: &'a Value, path: &[&str]) -> Option<&'a Value> {
    path.iter().try_fold(fields, |node, key| node.get(format!("f:{key}")))
}

fn without_status<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Box<RawValue>>, D::Error> {
    let Some(mut top) = Option::<BTreeMap<String, Box<RawValue>>>::deserialize(deserializer)? else { return Ok(None) };
    top.remove("f:status");
    serde_json::value::to_raw_value(&top).map(Some).map_err(serde::de::Error::custom)
}
