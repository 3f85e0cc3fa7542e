//! An ApplicationSet, with as much of its generators and template as is free of secrets.

use argo_model::application_set::{ApplicationSetSpec, ApplicationSetStatus};
use argo_model::{Meta, kinds, redact, view};
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::{Map, Value};

use crate::fields::{self, Field, Holder, Place};
use crate::template;

/// The keys that are followed downwards. Helm values, annotations and the settings of other generators are not.
const STRUCTURE: [&str; 11] = [
    "directories",
    "drySource",
    "files",
    "generators",
    "metadata",
    "source",
    "sourceHydrator",
    "sources",
    "spec",
    "template",
    "elements",
];
const SETTINGS: [&str; 9] =
    ["chart", "exclude", "name", "path", "pathParamPrefix", "project", "repoURL", "revision", "targetRevision"];

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Set {
    pub(crate) metadata: Meta,
    pub(crate) spec: SetSpec,
    pub(crate) status: ApplicationSetStatus,
}

view!(Set, "application-set-revisions", kinds::APPLICATION_SET);

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct SetSpec {
    #[serde(flatten)]
    pub(crate) policy: ApplicationSetSpec,
    /// `generators` and `template`, in their own shape.
    #[serde(flatten, deserialize_with = "outline")]
    pub(crate) outline: Value,
}

impl Set {
    pub(crate) fn fields(&self) -> Vec<Field> {
        fields::revisions(Holder::Set, &self.spec.outline)
    }

    /// The parameters that its Applications' names and paths are made of, which are therefore no secret.
    pub(crate) fn identifying_keys(&self) -> Vec<String> {
        identifying_keys(&self.spec.outline)
    }
}

fn identifying_keys(spec: &Value) -> Vec<String> {
    let spec = Place::spec(spec);
    let holders = spec.generators().into_iter().map(|(_, generator)| generator).chain([spec.clone()]);
    let texts = holders.flat_map(|holder| {
        let paths = holder.template_sources().into_iter().map(|source| source.text("path"));
        paths.chain([holder.get("template").get("metadata").text("name")]).collect::<Vec<_>>()
    });
    let mut keys: Vec<String> = texts.flat_map(template::keys).collect();
    keys.sort();
    keys.dedup();
    keys
}

fn outline<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Value, D::Error> {
    let spec = Value::deserialize(deserializer)?;
    Ok(reduce(&spec, &identifying_keys(&spec)))
}

fn reduce(value: &Value, keys: &[String]) -> Value {
    let Some(entries) = value.as_object() else {
        return value.as_array().map(|items| items.iter().map(|item| reduce(item, keys)).collect()).unwrap_or_default();
    };
    let reduced = entries.iter().filter_map(|(key, value)| {
        let kept = match (key.as_str(), value) {
            ("generators", Value::Array(all)) => {
                all.iter().map(|generator| reduce_generator(generator, keys)).collect()
            }
            ("elements", Value::Array(all)) => {
                all.iter().map(|one| Value::from_iter(template::parameters(one, keys))).collect()
            }
            // Only that there is one matters: it may hold anything.
            ("elementsYaml" | "templatePatch", _) => Value::Bool(true),
            ("repoURL", Value::String(url)) => redact::url(url).into(),
            (key, Value::String(_) | Value::Bool(_)) if SETTINGS.contains(&key) => value.clone(),
            (key, Value::Number(number)) if SETTINGS.contains(&key) => number.to_string().into(),
            (key, _) if STRUCTURE.contains(&key) => reduce(value, keys),
            _ => return None,
        };
        Some((key.clone(), kept))
    });
    Value::Object(reduced.collect())
}

fn reduce_generator(generator: &Value, keys: &[String]) -> Value {
    let types = generator.as_object().into_iter().flatten();
    types.map(|(name, settings)| (name.clone(), reduce(settings, keys))).collect::<Map<_, _>>().into()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn the_view_keeps_revisions_drops_secrets_and_reads_back() {
        let source = json!({"repoURL": "https://me:hunter2@git.example/a", "targetRevision": "old", "helm": {"values": "hunter2"}});
        let set = json!({"spec": {
            "syncPolicy": {"applicationsSync": "create-only"},
            "generators": [{"list": {"elements": [{"app": {"name": "web"}, "password": "hunter2"}]}}, {"plugin": {"input": "hunter2"}}],
            "template": {"metadata": {"name": "{{.app.name}}", "annotations": {"a": "hunter2"}}, "spec": {"source": source}},
            "templatePatch": "hunter2",
        }});
        let written = serde_json::to_string(&serde_json::from_value::<Set>(set).unwrap()).unwrap();
        let read: Set = serde_json::from_str(&written).unwrap();
        assert!(!written.contains("hunter2") && written.contains("web"), "{written}");
        assert_eq!(serde_json::to_string(&read).unwrap(), written);
        assert!(read.fields()[0].is_on("old") && read.spec.policy.sync_policy.applications_sync == "create-only");
    }
}
