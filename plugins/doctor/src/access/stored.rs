//! Where the lines are kept: argocd-rbac-cm, and the roles of projects without their tokens.

use argo_model::json::{items, text};
use argo_model::{Digest, Digested, kinds, names};
use argo_snapshot::{Read, Scope, Snapshot};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::line::Written;
use crate::views::strings;

/// What argocd-rbac-cm says.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Stored {
    pub(super) lines: Vec<Written>,
    pub(super) default_role: String,
    pub(super) is_regex: bool,
    /// The claims of a token that count as groups, if they are given.
    scopes: Option<Vec<String>>,
}

impl Stored {
    pub(crate) fn scopes(&self) -> Vec<&str> {
        self.scopes.as_ref().map_or(vec!["groups"], |scopes| scopes.iter().map(String::as_str).collect())
    }
}

impl Digest for Stored {
    const NAME: &'static str = "rbac-policy";

    fn of(map: &Value) -> Self {
        let data = strings(map);
        let value = |key: &str| data.get(key).map_or("", String::as_str);
        let mut keys: Vec<_> = data.keys().filter(|key| key.starts_with("policy.") && key.ends_with(".csv")).collect();
        keys.sort_by_key(|key| **key != "policy.csv");
        let lines =
            keys.into_iter().flat_map(|key| Written::all(value(key), move |number| format!("{key}, line {number}")));
        let scopes = argo_files::parse_value(value("scopes")).ok().and_then(|it| serde_json::from_value(it).ok());
        Self {
            lines: lines.collect(),
            default_role: value("policy.default").to_owned(),
            is_regex: value("policy.matchMode") == "regex",
            scopes,
        }
    }
}

/// The lines that the server makes of a project's roles.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Roles(pub(super) Vec<Written>);

impl Digest for Roles {
    const NAME: &'static str = "project-roles";

    fn of(project: &Value) -> Self {
        let (mut lines, name) = (Vec::new(), text(&project["metadata"]["name"]));
        for role in items(&project["spec"]["roles"]) {
            let role_name = text(&role["name"]);
            let subject = format!("proj:{name}:{role_name}");
            let mut add = |line: &str, part: String| {
                lines.extend(Written::all(line, |_| format!("project {name}, role {role_name}, {part}")));
            };
            add(&format!("p, {subject}, projects, get, {name}, allow"), "implied".to_owned());
            for (number, policy) in (1..).zip(items(&role["policies"])) {
                add(text(policy), format!("policy {number}"));
            }
            for (number, group) in (1..).zip(items(&role["groups"])) {
                add(&format!("g, {}, {subject}", text(group)), format!("group {number}"));
            }
        }
        Self(lines)
    }
}

/// It is read by name, so it needs no label.
pub(crate) fn stored<'a>(snapshot: Snapshot<'a>, home: &str) -> Read<Option<&'a Stored>> {
    Ok(snapshot.get_as::<Digested<Stored>>(&kinds::CONFIG_MAP, home, names::RBAC)?.map(|it| &it.digest))
}

pub(crate) fn projects<'a>(snapshot: Snapshot<'a>, home: &str) -> Read<&'a [Digested<Roles>]> {
    snapshot.list_as(&kinds::APP_PROJECT, &Scope::namespace(home))
}
