//! The `ignoreDifferences` rules in argocd-cm, which every Application of an install has besides its own.

use std::collections::BTreeMap;

use argo_model::application::IgnoreDifferences;
use argo_model::kinds;
use argo_snapshot::{Fetch, Query, Read, Snapshot};
use serde_json::Value;

use crate::{Install, SETTINGS};

/// One key for every kind, by `GROUP/KIND`.
const COMBINED: &str = "resource.customizations";
/// A key for each kind, by `GROUP_KIND`. It replaces that kind's rule in the combined key.
const PREFIX: &str = "resource.customizations.ignoreDifferences.";

impl Install<'_> {
    /// The rules that its settings add to those of each Application.
    pub fn shared_ignores<'a>(&self, snapshot: Snapshot<'a>) -> Read<&'a [IgnoreDifferences]> {
        snapshot.ask(SharedIgnores { home: self.home.clone() }).map(Vec::as_slice)
    }
}

struct SharedIgnores {
    home: String,
}

impl Query for SharedIgnores {
    type Answer = Vec<IgnoreDifferences>;

    fn key(&self) -> String {
        format!("ignoreDifferences for Applications in {}/{SETTINGS}", self.home)
    }

    async fn fetch(&self, from: Fetch<'_>) -> Read<Self::Answer> {
        let settings = from.whole_object(&kinds::CONFIG_MAP, &self.home, SETTINGS).await?;
        Ok(rules(&settings.unwrap_or_default()))
    }
}

fn rules(settings: &Value) -> Vec<IgnoreDifferences> {
    let parse = |text: &Value| argo_files::parse_value(text.as_str()?).ok();
    let combined = parse(&settings["data"][COMBINED]).unwrap_or_default();
    let combined = combined.as_object().into_iter().flatten().map(|(key, it)| (key.clone(), &it["ignoreDifferences"]));
    let split = settings["data"].as_object().into_iter().flatten().filter_map(|(key, text)| {
        let key = key.strip_prefix(PREFIX)?;
        Some((if key == "all" { "*/*".to_owned() } else { key.replacen('_', "/", 1) }, text))
    });
    let by_kind: BTreeMap<String, &Value> = combined.chain(split).collect();
    let rules = by_kind.into_iter().filter_map(|(key, text)| {
        let (group, kind) = key.split_once('/').unwrap_or(("", &key));
        let rule = serde_json::from_value(parse(text)?).ok()?;
        Some(IgnoreDifferences { group: group.to_owned(), kind: kind.to_owned(), ..rule })
    });
    rules.collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_rule_applies_to_the_kind_in_its_key_and_a_split_key_outranks_the_combined_one() {
        let found = rules(&json!({"data": {
            "resource.customizations": "Service: {ignoreDifferences: 'jsonPointers: [/spec/type]'}\n\
                                        apps/Deployment: {ignoreDifferences: 'jsonPointers: [/spec]'}",
            "resource.customizations.ignoreDifferences.apps_Deployment": "jsonPointers: [/spec/replicas]",
            "resource.customizations.ignoreDifferences.all": "jsonPointers: [/metadata/labels]",
            "resource.customizations.ignoreDifferences.Pod": "jsonPointers: [",
        }}));
        let ignored = |kind: &argo_model::Kind| -> Vec<String> {
            let selecting = found.iter().filter(|rule| rule.selects(&kind.object("shop", "web")));
            selecting.flat_map(|rule| rule.json_pointers.clone()).collect()
        };
        assert_eq!(ignored(&kinds::SERVICE), ["/metadata/labels", "/spec/type"]);
        assert_eq!(ignored(&kinds::DEPLOYMENT), ["/metadata/labels", "/spec/replicas"]);
        assert_eq!(ignored(&kinds::POD), ["/metadata/labels"]);
    }
}
