//! How the specs of two namesakes differ. Worked out while collecting, since a spec may hold secrets.

use std::collections::BTreeSet;
use std::fmt;

use argo_model::{Kind, ObjectRef, redact};
use argo_snapshot::{Fetch, Gap, Query, Read};
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// Blocks that mean something even when they are empty.
const SWITCHES: &[&str] = &[".automated", ".plugin"];

/// Compares the stray in one namespace with its namesake in another.
pub(crate) struct Compare {
    pub(crate) kind: Kind,
    pub(crate) stray: ObjectRef,
    pub(crate) other_namespace: String,
}

/// One field that differs.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Difference {
    path: String,
    stray: String,
    other: String,
}

impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { path, stray, other } = self;
        if stray == other { write!(f, "{path} differs") } else { write!(f, "{path}: {stray} here, {other} there") }
    }
}

impl Query for Compare {
    type Answer = Vec<Difference>;

    fn key(&self) -> String {
        format!("spec differences of {} from its namesake in {}", self.stray, self.other_namespace)
    }

    async fn fetch(&self, from: Fetch<'_>) -> Read<Vec<Difference>> {
        let stray = from.whole_object(&self.kind, &self.stray.namespace, &self.stray.name).await?;
        let other = from.whole_object(&self.kind, &self.other_namespace, &self.stray.name).await?;
        let (stray, other) = stray.zip(other).ok_or_else(|| Gap::failed("one of the two has just been deleted"))?;
        Ok(differences("spec", &stray["spec"], &other["spec"]))
    }
}

fn differences(path: &str, stray: &Value, other: &Value) -> Vec<Difference> {
    let is_switch = SWITCHES.iter().any(|switch| path.ends_with(switch));
    match (stray, other) {
        (Value::Object(_), Value::Null) | (Value::Null, Value::Object(_)) if is_switch => {}
        // The keys inside Helm values are the user's own, and may say as much as the values.
        _ if path.ends_with(".valuesObject") => {}
        (Value::Object(_), Value::Object(_) | Value::Null) | (Value::Null, Value::Object(_)) => {
            let keys: BTreeSet<&String> =
                [stray, other].into_iter().filter_map(Value::as_object).flat_map(|map| map.keys()).collect();
            return keys
                .into_iter()
                .flat_map(|key| differences(&format!("{path}.{key}"), &stray[key], &other[key]))
                .collect();
        }
        (Value::Array(strays), Value::Array(others)) if strays.len() == others.len() => {
            let pairs = strays.iter().zip(others).enumerate();
            return pairs
                .flat_map(|(index, (stray, other))| differences(&format!("{path}[{index}]"), stray, other))
                .collect();
        }
        _ => {}
    }
    if stray == other || is_unset(stray) && is_unset(other) && !path.ends_with(".enabled") {
        return Vec::new();
    }
    vec![Difference { path: path.to_owned(), stray: shown(path, stray), other: shown(path, other) }]
}

/// The controller drops such values from the Applications that it watches.
fn is_unset(value: &Value) -> bool {
    value.is_null() || value == "" || value == false || value.as_array().is_some_and(Vec::is_empty)
}

fn shown(path: &str, value: &Value) -> String {
    let keys: Vec<&str> = path.split('.').filter_map(|step| step.split('[').next()).collect();
    match redact::field("", &keys, value) {
        Some(Value::Null) => "not set".to_owned(),
        Some(shown) if !shown.is_object() => shown.to_string(),
        _ => "set".to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn paths_are_named_and_only_harmless_values_shown() {
        let stray = json!({
            "sources": [{"targetRevision": "release",
                         "helm": {"parameters": [{"name": "password", "value": "hunter2"}]}}],
            "syncPolicy": {"automated": {}, "syncOptions": []},
        });
        let other = json!({
            "sources": [{"targetRevision": "main", "helm": {"parameters": [{"name": "password", "value": "hunter3"}]}}],
        });
        let lines: Vec<_> = differences("spec", &stray, &other).iter().map(ToString::to_string).collect();
        assert_eq!(
            lines,
            [
                "spec.sources[0].helm.parameters[0].value differs",
                r#"spec.sources[0].targetRevision: "release" here, "main" there"#,
                "spec.syncPolicy.automated: set here, not set there",
            ]
        );
    }
}
