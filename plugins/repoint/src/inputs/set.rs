//! An ApplicationSet, with as much of its generators and template as is free of secrets.

use argo_model::application_set::{ApplicationSetSpec, ApplicationSetStatus};
use argo_model::{Meta, kinds, redact, view};
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::{Map, Value};

use crate::fields::{self, Field, Holder, Place};
use crate::{post_selector, template};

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

    /// The parameters that its Applications' names, paths and revisions are made of or that a selector tests, which
    /// are therefore no secret.
    pub(crate) fn identifying_keys(&self) -> Vec<String> {
        identifying_keys(&self.spec.outline)
    }

    /// Whether the two have the same generators, and name their Applications alike.
    pub(crate) fn generates_like(&self, other: &Self) -> bool {
        let parts = |set: &Self| {
            ["/generators", "/template/metadata/name"]
                .map(|part| set.spec.outline.pointer(part).and_then(without_blanks))
        };
        parts(self) == parts(other)
    }

    /// Whether nothing overrides the template or an item's parameters.
    pub(crate) fn has_one_template(&self) -> bool {
        let generators = Place::spec(&self.spec.outline).generators();
        self.spec.outline.get("templatePatch").is_none()
            && generators.iter().all(|(name, settings)| *name != "merge" && settings.template_sources().is_empty())
    }
}

/// The controller writes a set back with empty templates and defaults that its manifest lacks.
fn without_blanks(value: &Value) -> Option<Value> {
    match value {
        Value::Object(entries) => {
            let kept = entries.iter().filter_map(|(key, value)| Some((key.clone(), without_blanks(value)?)));
            Some(kept.collect::<Map<_, _>>()).filter(|kept| !kept.is_empty()).map(Value::Object)
        }
        Value::Array(items) => (!items.is_empty()).then(|| items.iter().map(without_blanks).collect()),
        Value::Null | Value::Bool(false) => None,
        _ => (value != "").then(|| value.clone()),
    }
}

fn identifying_keys(spec: &Value) -> Vec<String> {
    let spec = Place::spec(spec);
    let mut keys = Vec::new();
    for holder in spec.generators().into_iter().map(|(_, generator)| generator).chain([spec.clone()]) {
        let sources = holder.template_sources();
        let texts = sources.iter().flat_map(|source| [source.text("path"), source.text("targetRevision")]);
        keys.extend(texts.chain([holder.get("template").get("metadata").text("name")]).flat_map(template::keys));
        let generators = holder.get("generators").items();
        keys.extend(generators.iter().flat_map(post_selector::requirements).map(|requirement| requirement.key));
    }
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
    let kept =
        |name: &str, settings: &Value| if name == "selector" { settings.clone() } else { reduce(settings, keys) };
    types.map(|(name, settings)| (name.clone(), kept(name, settings))).collect::<Map<_, _>>().into()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn what_the_controller_fills_in_changes_no_generator() {
        let set = |git: Value| serde_json::from_value::<Set>(json!({"spec": {"generators": [{"git": git}]}})).unwrap();
        let written = set(json!({"revision": "a"}));
        assert!(
            written
                .generates_like(&set(json!({"revision": "a", "template": {"metadata": {}, "spec": {"project": ""}}})))
        );
        assert!(!written.generates_like(&set(json!({"revision": "b"}))));
    }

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
