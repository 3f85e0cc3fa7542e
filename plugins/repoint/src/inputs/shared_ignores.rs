//! The `ignoreDifferences` rules in argocd-cm, which every Application of an install has besides its own.

use argo_model::application::IgnoreDifferences;
use argo_model::kinds;
use argo_snapshot::{Fetch, Query, Read};
use serde_json::Value;

const PREFIX: &str = "resource.customizations.ignoreDifferences.";
/// The keys that can apply to a child, with the kind that each stands for.
const KEYS: [(&str, &str); 3] =
    [("all", "*"), ("argoproj.io_Application", "Application"), ("argoproj.io_ApplicationSet", "ApplicationSet")];

pub(crate) struct SharedIgnores {
    /// The install's namespace.
    pub(crate) home: String,
}

impl Query for SharedIgnores {
    type Answer = Vec<IgnoreDifferences>;

    fn key(&self) -> String {
        format!("ignoreDifferences for Applications in {}/argocd-cm", self.home)
    }

    async fn fetch(&self, from: Fetch<'_>) -> Read<Self::Answer> {
        let settings = from.whole_object(&kinds::CONFIG_MAP, &self.home, "argocd-cm").await?;
        Ok(rules(&settings.unwrap_or_default()))
    }
}

fn rules(settings: &Value) -> Vec<IgnoreDifferences> {
    let rules = KEYS.iter().filter_map(|(key, kind)| {
        let text = settings.get("data")?.get(format!("{PREFIX}{key}"))?.as_str()?;
        let rule = serde_json::from_value(argo_files::parse_value(text).ok()?).ok()?;
        Some(IgnoreDifferences { group: "argoproj.io".to_owned(), kind: (*kind).to_owned(), ..rule })
    });
    rules.collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_rule_applies_to_the_kind_in_its_key() {
        let found = rules(&json!({"data": {
            "resource.customizations.ignoreDifferences.argoproj.io_Application": "jsonPointers: [/spec/source]",
            "resource.customizations.ignoreDifferences.apps_Deployment": "jsonPointers: [/spec]",
            "resource.customizations.ignoreDifferences.all": "jsonPointers: [",
        }}));
        let [rule] = found.as_slice() else { panic!("{found:?}") };
        assert!(rule.selects(&kinds::APPLICATION.object("argocd", "a")) && rule.covers("/spec/source/targetRevision"));
        assert!(!rule.selects(&kinds::APPLICATION_SET.object("argocd", "a")));
    }
}
