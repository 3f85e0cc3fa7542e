//! An Event about a Pod.

use argo_model::{Meta, Redacted, kinds, view};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Event {
    pub(crate) metadata: Meta,
    pub(crate) count: Option<i64>,
    #[serde(deserialize_with = "liveness_only")]
    pub(crate) message: Redacted,
    involved_object: Involved,
}

view!(Event, "doctor-event", kinds::EVENT);

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Involved {
    name: String,
    field_path: String,
}

const LIVENESS: &str = "Liveness probe failed";

impl Event {
    pub(crate) fn is_failed_liveness_of(&self, pod: &str, container: &str) -> bool {
        let Involved { name, field_path } = &self.involved_object;
        let is_container = field_path.is_empty() || field_path.ends_with(&format!("{{{container}}}"));
        name == pod && is_container && self.message.starts_with(LIVENESS)
    }
}

/// Argo CD's own Events quote sync errors, and with them whatever those quote.
fn liveness_only<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<Redacted, D::Error> {
    let message = String::deserialize(deserializer)?;
    Ok(if message.starts_with(LIVENESS) { Redacted::new(&message) } else { Redacted::default() })
}
