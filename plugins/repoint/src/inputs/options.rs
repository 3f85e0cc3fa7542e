//! Whether a parent's manifest gives a live child other Helm, Kustomize or plugin options. They can hold secrets, so
//! only the verdict is kept.

use argo_model::{ObjectRef, decode, kinds};
use argo_snapshot::{Fetch, Gap, Query, Read};
use serde_json::Value;

use super::Declared;
use super::repos::At;
use crate::git::Entry;

const TOOLS: [&str; 5] = ["helm", "kustomize", "plugin", "jsonnet", "templatePatch"];

pub(super) struct OptionsDiffer {
    at: At,
    file: String,
    /// As the manifest names it, which may be without a namespace.
    declared: ObjectRef,
    live: ObjectRef,
}

impl OptionsDiffer {
    pub(super) fn new(at: At, declared: &Declared, live: &ObjectRef) -> Self {
        Self { at, file: declared.origin.file.clone(), declared: declared.object.clone(), live: live.clone() }
    }

    async fn manifest(&self) -> Read<Option<Value>> {
        let commit = self.at.fetch().await?;
        let Some(Entry::File(id)) = commit.tree.get(&self.file) else { return Ok(None) };
        let bytes = self.at.read(&commit, &[id]).await?.concat();
        let mut documents = argo_files::parse(&self.file, &bytes).into_iter().flat_map(|loaded| loaded.documents);
        let ObjectRef { kind, namespace, name, .. } = &self.declared;
        let found = documents.find(|it| {
            (&it.kind, &it.name) == (kind, name) && it.namespace.as_deref().unwrap_or_default() == namespace
        });
        Ok(found.and_then(|document| decode(document.json.get()).ok()))
    }
}

impl Query for OptionsDiffer {
    type Answer = bool;

    fn key(&self) -> String {
        format!("whether /{} of {} changes the options of {}", self.file, self.at.key(), self.live)
    }

    async fn fetch(&self, from: Fetch<'_>) -> Read<bool> {
        let kind = if self.live.is(&kinds::APPLICATION_SET) { kinds::APPLICATION_SET } else { kinds::APPLICATION };
        let live = from.whole_object(&kind, &self.live.namespace, &self.live.name).await?.unwrap_or_default();
        let declared = self.manifest().await?;
        let declared = declared.ok_or_else(|| Gap::failed(format_args!("{} could not be read again", self.file)))?;
        Ok(options(&declared["spec"], false) != options(&live["spec"], false))
    }
}

/// What there is under [`TOOLS`], without the empty values that Argo CD drops when it writes an object.
fn options(value: &Value, is_option: bool) -> Option<Value> {
    match value {
        Value::Object(fields) => {
            let kept = fields.iter().filter_map(|(key, value)| {
                // To a chart, `false` is not the same as unset.
                let is_literal = key == "valuesObject" && value.as_object().is_some_and(|values| !values.is_empty());
                let kept = if is_literal {
                    value.clone()
                } else {
                    options(value, is_option || TOOLS.contains(&key.as_str()))?
                };
                Some((key.clone(), kept))
            });
            Some(kept.collect::<serde_json::Map<_, _>>()).filter(|kept| !kept.is_empty()).map(Value::from)
        }
        Value::Array(items) => {
            let kept: Vec<_> = items.iter().map(|item| options(item, is_option)).collect();
            kept.iter().any(Option::is_some).then(|| kept.into())
        }
        Value::Null | Value::Bool(false) => None,
        scalar => (is_option && scalar != "").then(|| scalar.clone()),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn differ(one: Value, other: Value) -> bool {
        options(&json!({"source": one}), false) != options(&json!({"source": other}), false)
    }

    #[test]
    fn only_what_a_tool_is_given_counts() {
        assert!(!differ(
            json!({"targetRevision": "a", "helm": {"skipCrds": false, "values": ""}}),
            json!({"path": "b"})
        ));
        assert!(differ(json!({"helm": {"valuesObject": {"db": false}}}), json!({"helm": {"valuesObject": {}}})));
        assert!(differ(json!({"kustomize": {"components": ["db"]}}), json!({"kustomize": {}})));
    }
}
