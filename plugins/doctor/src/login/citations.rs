//! References such as `$oidc.clientSecret` and `$sso:secret` that lead nowhere. Argo CD then uses the text itself.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use argo_model::json::{entries, items, text};
use argo_model::{kinds, names};
use argo_snapshot::{Fetch, Query, Read, ReadExt};
use argocd::SETTINGS;
use argocd::json::secret_field;
use regex::Regex;
use serde::{Deserialize, Serialize};
use serde_json::Value;

pub(crate) struct DanglingCitations {
    pub(crate) home: String,
    /// `oidc.config` or `dex.config`.
    pub(crate) key: &'static str,
    /// The variables that Dex may fill in itself; `None` if it may have any.
    pub(crate) variables: Option<Vec<String>>,
    /// The Secrets that come from files.
    pub(crate) declared: Vec<String>,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Dangling {
    /// The last key on the way to the reference.
    pub(crate) field: String,
    pub(crate) secret: String,
    /// Withheld if it may be a password that starts with `$`.
    pub(crate) key: Option<String>,
    /// The Secret's keys, if it exists.
    pub(crate) present: Option<Vec<String>>,
    /// Whether only a manifest shows it, to which something else may add the key.
    pub(crate) is_declared: bool,
}

impl Query for DanglingCitations {
    type Answer = Vec<Dangling>;

    fn key(&self) -> String {
        format!("dangling references in {} of {}/{SETTINGS}", self.key, self.home)
    }

    async fn fetch(&self, from: Fetch<'_>) -> Read<Vec<Dangling>> {
        static CITATION: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"^\$(?:(?<secret>[a-z][a-z0-9.-]*):)?(?<key>[A-Za-z0-9._-]+)$").expect("a valid pattern")
        });
        static WORDS: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"^(?:oidc|dex)\.|^(?i:[a-z._-]*(?:client|bind)[a-z._-]*)$").expect("a valid pattern")
        });
        let settings = from.whole_object(&kinds::CONFIG_MAP, &self.home, SETTINGS).await?.unwrap_or_default();
        let config = argo_files::parse_value(text(&settings["data"][self.key])).unwrap_or_default();
        let (mut dangling, mut secrets) = (Vec::new(), BTreeMap::new());
        for (field, citation) in
            leaves("", &config).into_iter().filter_map(|(field, it)| Some((field, CITATION.captures(it)?)))
        {
            let (named, key) = (citation.name("secret").map(|it| it.as_str()), &citation["key"]);
            let is_variable =
                self.variables.as_ref().map_or(!key.contains(['.', '-']), |all| all.iter().any(|it| it == key));
            if named.is_none() && is_variable {
                continue;
            }
            let name = named.unwrap_or(names::MAIN_SECRET);
            if !secrets.contains_key(name) {
                let read = from.whole_object(&kinds::SECRET, &self.home, name).await;
                secrets.insert(name, if from.is_live() { read? } else { read.if_readable()?.flatten() });
            }
            let secret = secrets.get(name).and_then(Option::as_ref);
            let present: Option<Vec<_>> = secret
                .map(|it| entries(&it["data"]).chain(entries(&it["stringData"])).map(|(key, _)| key.clone()).collect());
            let is_copy = !from.is_live() && secret.is_some_and(|it| it["metadata"]["uid"].is_string());
            let is_declared = !is_copy && self.declared.iter().any(|it| it == name);
            let is_unseen = present.as_ref().map_or(!from.is_live(), |keys| is_declared && keys.is_empty());
            if is_unseen || secret.is_some_and(|secret| !secret_field(secret, key).is_empty()) {
                continue;
            }
            let key = (named.is_some() || WORDS.is_match(key)).then(|| key.to_owned());
            dangling.push(Dangling { field: field.to_owned(), secret: name.to_owned(), key, present, is_declared });
        }
        Ok(dangling)
    }
}

/// Each string, with the key above it.
fn leaves<'v>(field: &'v str, value: &'v Value) -> Vec<(&'v str, &'v str)> {
    let below = items(value).map(|item| (field, item)).chain(entries(value).map(|(key, item)| (key.as_str(), item)));
    below.flat_map(|(field, item)| leaves(field, item)).chain(value.as_str().map(|text| (field, text))).collect()
}
