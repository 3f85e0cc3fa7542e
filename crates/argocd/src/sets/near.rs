//! What a generator that gives nothing has nearly matched, and what a placeholder may have meant.

use std::collections::BTreeMap;

use argo_model::text::{is_typo_of, list, near_matches};
use argo_model::{LabelSelector, redact};
use serde_json::Value;

use super::outcome::Placeholder;
use super::template::{Dialect, flatten};

/// The fields that Argo CD reads itself. Elsewhere a placeholder may be meant for another program.
const OWN_FIELDS: [&str; 9] =
    ["name", "project", "server", "namespace", "repoURL", "path", "targetRevision", "chart", "releaseName"];

/// How one of some labelled things nearly passes a selector. Parameters' values are not shown, and labels' are.
pub(super) fn label(
    selector: &LabelSelector,
    things: &[(String, BTreeMap<String, String>)],
    shows_values: bool,
) -> Option<String> {
    let is_near = |one: &str, other: &str| {
        one != other && (!near_matches(one, [other]).is_empty() || !near_matches(other, [one]).is_empty())
    };
    let mut pairs = things.iter().flat_map(|thing| selector.wanted().map(move |wanted| (thing, wanted)));
    pairs.find_map(|((name, labels), (key, values))| {
        let (found, value) = match labels.get_key_value(key) {
            Some(own) => {
                Some(own).filter(|(_, value)| !values.contains(value) && values.iter().any(|it| is_near(it, value)))
            }
            None => labels.iter().find(|(other, value)| {
                !other.starts_with("argocd.argoproj.io/")
                    && is_near(key, other)
                    && (values.is_empty() || values.contains(value))
            }),
        }?;
        let wanted = if values.is_empty() { key.to_owned() } else { format!("{key}={}", values.join(" or ")) };
        let own = if shows_values {
            format!("{found}={value}")
        } else if found == key {
            format!("a slightly different {key}")
        } else {
            found.clone()
        };
        Some(format!("It asks for {wanted}, and {name} has {own}."))
    })
}

/// The paths that a pattern misses narrowly: by their depth, their case, their ending or a slip.
pub(super) fn paths<'p>(pattern: &str, all: impl Iterator<Item = &'p str>) -> Option<String> {
    let wanted: Vec<String> = pattern
        .split('/')
        .filter(|part| !part.contains(['*', '?', '[']) && !["", "."].contains(part))
        .map(stem)
        .collect();
    let is_near = |path: &&str| {
        let mut parts = path.split('/').map(stem);
        let has_all = wanted.iter().all(|it| parts.any(|part| part == *it || is_typo_of(it, &part)));
        // The folder that is to hold the matches is no near miss itself.
        has_all && (parts.next().is_some() || !pattern.trim_end_matches('/').ends_with('*'))
    };
    let near = list(all.filter(is_near).filter(|_| !wanted.is_empty()).take(3), 3);
    (!near.is_empty()).then(|| format!("{pattern} does not match {near}."))
}

/// Whether a file's name differs from the one that is looked for by its case, its ending or a slip.
pub(super) fn is_near_name(wanted: &str, name: &str) -> bool {
    wanted != name && (stem(wanted) == stem(name) || is_typo_of(&stem(name), &stem(wanted)))
}

fn stem(name: &str) -> String {
    name.rsplit_once('.')
        .filter(|(_, end)| ["yaml", "yml", "json"].contains(end))
        .map_or(name, |(stem, _)| stem)
        .to_lowercase()
}

/// The placeholders that rendering has left in an app.
pub(super) fn placeholders(
    dialect: Dialect,
    template: &Value,
    app: &Value,
    parameters: &Value,
    input: &str,
) -> Vec<Placeholder> {
    let leaves = argo_model::diff::all_leaves(app).into_iter().filter_map(|(path, value)| {
        let keys: Vec<&str> = path.keys().collect();
        let is_own = matches!(
            keys[..],
            ["metadata", "name"]
                | ["spec", _]
                | ["spec", "source" | "sources" | "destination", _]
                | [.., "helm", "releaseName"]
        );
        let text = value.as_str().filter(|text| is_own && (text.contains("{{") || text.contains("<no value>")))?;
        keys.last().filter(|key| OWN_FIELDS.contains(key))?;
        let source = path.find(template).and_then(Value::as_str).filter(|_| dialect != Dialect::Flat).unwrap_or(text);
        let mut tags =
            source.split("{{").skip(1).filter_map(|rest| Some(format!("{{{{{}}}}}", rest.split_once("}}")?.0)));
        let is_lacking = |tag: &String| {
            dialect == Dialect::Flat || dialect.render(tag, parameters).is_ok_and(|it| it.contains("<no value>"))
        };
        let written = tags.find(is_lacking).unwrap_or_else(|| "<no value>".to_owned());
        let name = written.trim_matches(['{', '}', '-', ' ']);
        let known = flatten(parameters);
        let near = near_matches(name.trim_start_matches('.'), known.keys().map(String::as_str))
            .first()
            .map(|it| (*it).to_owned());
        let wants_go = dialect == Dialect::Flat && (name.starts_with('.') || name.contains([' ', '|']));
        Some(Placeholder {
            field: path.to_string(),
            written: redact::urls(&written).into_owned(),
            input: input.to_owned(),
            wants_go,
            near,
        })
    });
    leaves.collect()
}
