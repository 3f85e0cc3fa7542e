//! A ConfigMap in Argo CD's namespace, as a holder of plugin configurations and of references to Secrets.

use std::collections::{BTreeMap, BTreeSet};

use argo_model::{Meta, kinds, view};
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;

use super::plugin_config::{KIND, PluginConfig};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct ConfigFiles {
    pub(crate) metadata: Meta,
    #[serde(deserialize_with = "reduced")]
    pub(crate) data: BTreeMap<String, File>,
}

view!(ConfigFiles, "doctor-config-files", kinds::CONFIG_MAP);

/// What is kept of one key's value.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct File {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) plugin: Option<PluginConfig>,
    /// The Secrets that it refers to as `$NAME:KEY`.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub(crate) cited_secrets: BTreeSet<String>,
}

fn reduced<'de, D: Deserializer<'de>>(deserializer: D) -> Result<BTreeMap<String, File>, D::Error> {
    let files = BTreeMap::<String, Value>::deserialize(deserializer)?.into_iter().map(|(key, value)| {
        let file = match value {
            Value::String(text) => File::parse(&key, &text),
            captured => File::deserialize(captured).unwrap_or_default(),
        };
        (key, file)
    });
    Ok(files.collect())
}

impl File {
    fn parse(key: &str, text: &str) -> Self {
        // Loose, so that a configuration with a misspelt kind is still judged.
        let is_yaml = key.ends_with(".yaml") || key.ends_with(".yml");
        let is_plugin = key == "plugin.yaml"
            || text.lines().any(|line| line.trim_end().strip_prefix("kind: ") == Some(KIND))
            || (is_yaml && (text.contains(KIND) || (text.contains("argoproj.io/") && text.contains(" generate:"))));
        let mut cited_secrets = BTreeSet::new();
        if matches!(key, "dex.config" | "oidc.config") || key.starts_with("extension.config") {
            collect_citations(&argo_files::parse_value(text).unwrap_or_default(), &mut cited_secrets);
        }
        Self { plugin: is_plugin.then(|| PluginConfig::parse(text)), cited_secrets }
    }
}

fn collect_citations(settings: &Value, names: &mut BTreeSet<String>) {
    let is_name = |name: &&str| {
        !name.is_empty() && name.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || matches!(c, '-' | '.'))
    };
    match settings {
        Value::String(text) => {
            let name = text.strip_prefix('$').and_then(|citation| citation.split_once(':')).map(|(name, _)| name);
            names.extend(name.filter(is_name).map(str::to_owned));
        }
        Value::Array(items) => items.iter().for_each(|item| collect_citations(item, names)),
        Value::Object(fields) => fields.values().for_each(|field| collect_citations(field, names)),
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn only_the_name_of_a_cited_secret_is_kept(name in "[a-c][a-c0-9.-]{0,5}", literal in "[a-c:é]{0,4}") {
            let settings = serde_json::json!({"a": [{"b": format!("${name}:key")}], "c": literal, "d": "$key"});
            prop_assert_eq!(File::parse("oidc.config", &settings.to_string()).cited_secrets, BTreeSet::from([name]));
        }
    }
}
