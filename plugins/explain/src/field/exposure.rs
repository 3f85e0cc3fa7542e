//! Decides which values may be shown. Argo CD masks only a Secret's data, and secrets live in many more places.
//!
//! A hidden value costs the reader one `kubectl get`, and a leaked one costs a rotation, so every doubt hides.

use argo_model::redact;
use serde_json::Value;

use super::{Path, Side, Step, is_empty};

const LONGEST_SHOWN: usize = 160;
/// A word of letters and digits this long was more likely generated than chosen.
const SHORTEST_TOKEN: usize = 16;

/// Everything below these keys is free-form input to some program.
const OPAQUE_KEYS: &[&str] = &[
    "args",
    "binaryData",
    "command",
    "encryptedData",
    "extraArgs",
    "headers",
    "patch",
    "stringData",
    "values",
    "valuesObject",
];

/// Words, in lower case, that mark a key or a text as sensitive. A hash counts: it may be that of a Secret.
const SENSITIVE_WORDS: &[&str] = &[
    "auth", "bearer", "checksum", "cookie", "cred", "dsn", "hash", "key", "licen", "pass", "private", "pwd", "salt",
    "secret", "sha1", "sha256", "token",
];

/// Endings of keys that refer to a secret, or say how to treat it, without holding it.
const REFERENCE_ENDINGS: &[&str] = &["name", "namespace", "kind", "apiversion", "strategy", "policy", "mode", "type"];

/// The rules for one object's fields.
#[derive(Clone, Copy)]
pub(crate) struct Exposure {
    is_secret: bool,
    makes_secrets: bool,
}

impl Exposure {
    pub(crate) fn of_kind(kind: &str) -> Self {
        Self { is_secret: kind == "Secret", makes_secrets: kind.contains("Secret") }
    }

    /// What may be kept of a value.
    pub(crate) fn side(self, path: &Path, value: Option<&Value>) -> Side {
        match value {
            None => Side::Absent,
            Some(value) if !self.is_harmless(path, value) => Side::Hidden,
            Some(value) if value.to_string().len() > LONGEST_SHOWN => Side::Long,
            Some(value) => Side::Shown(value.clone()),
        }
    }

    fn is_harmless(self, path: &Path, value: &Value) -> bool {
        if self.is_secret {
            return path.is(&["type"]) || path.is(&["immutable"]) || path.starts_with(&["metadata", "labels"]);
        }
        match value {
            _ if self.makes_secrets && path.starts_with(&["data"]) => false,
            Value::Bool(_) => true,
            _ if is_empty(value) => true,
            Value::Object(fields) => {
                fields.iter().all(|(key, value)| self.is_harmless(&path.join(Step::Key(key.clone())), value))
            }
            Value::Array(items) => items.iter().enumerate().all(|(index, item)| {
                let name = item["name"].as_str().map(str::to_owned);
                self.is_harmless(&path.join(Step::Item { index, name }), item)
            }),
            Value::String(text) => !is_sensitive_place(path) && !is_sensitive_text(path, text),
            _ => !is_sensitive_place(path),
        }
    }
}

fn is_sensitive_place(path: &Path) -> bool {
    let has = |wanted: &str| path.keys().any(|key| key == wanted);
    let last = path.keys().next_back().unwrap_or_default().to_lowercase();
    let is_literal = matches!(path.steps(), [.., Step::Item { .. }, Step::Key(key)] if key == "value");
    // Operators take the content of the Secrets that they make under this name too.
    let is_payload = matches!(path.steps(), [_, .., Step::Key(map), Step::Key(_)] if map == "data");
    let is_input = has("env") || (has("parameters") && (has("helm") || has("plugin")));
    let is_opaque = !has("matchExpressions") && path.keys().any(|key| OPAQUE_KEYS.contains(&key));
    if is_literal
        || is_payload
        || is_opaque
        || last.ends_with(".config")
        || (is_input && last != "name" && !has("valueFrom"))
    {
        return true;
    }
    // A ConfigMap's keys are anyone's choice, so their endings promise nothing.
    let is_reference = !path.starts_with(&["data"]) && REFERENCE_ENDINGS.iter().any(|ending| last.ends_with(ending));
    !is_reference && path.keys().any(has_sensitive_word)
}

fn is_sensitive_text(path: &Path, text: &str) -> bool {
    let after_scheme = text.split_once("://").map(|(_, rest)| rest);
    let has_credentials = after_scheme.is_some_and(|rest| rest.contains(['@', '?']));
    if matches!(path.keys().next_back(), Some("image" | "imageName" | "targetRevision" | "revision")) {
        return has_credentials;
    }
    let has_login = text.split_once('@').is_some_and(|(user, _)| user.contains(':'));
    let assigns_secret = text.rsplit_once(['=', ':', ' ']).is_some_and(|(start, _)| has_sensitive_word(start));
    let is_token = |word: &str| {
        let capitals = word.chars().filter(char::is_ascii_uppercase).count();
        word.len() >= SHORTEST_TOKEN && (word.contains(|c: char| c.is_ascii_digit()) || capitals * 4 > word.len())
    };
    let has_token = text.split(|c: char| !c.is_ascii_alphanumeric()).any(is_token);
    let has_uuid = text.split(|c: char| !c.is_ascii_hexdigit() && c != '-').any(|word| word.len() >= 32);
    let is_file = text.trim_end().contains('\n');
    has_credentials || has_login || assigns_secret || has_token || has_uuid || is_file || redact::text(text) != text
}

fn has_sensitive_word(text: &str) -> bool {
    let text = text.to_lowercase();
    SENSITIVE_WORDS.iter().any(|word| text.contains(word))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn is_shown(kind: &str, object: Value) -> bool {
        matches!(Exposure::of_kind(kind).side(&Path::default(), Some(&object)), Side::Shown(_))
    }

    #[test]
    fn secrets_are_hidden_wherever_they_usually_are() {
        assert!(!is_shown("Secret", json!({"data": {"level": "aW5mbw=="}})));
        assert!(!is_shown("ClusterSecret", json!({"data": {"level": "aW5mbw=="}})));
        for object in [
            json!({"spec": {"template": {"data": {"level": "x"}}}}),
            json!({"env": [{"name": "LEVEL", "value": "x"}]}),
            json!({"env": {"LEVEL": "x"}}),
            json!({"args": ["-p", "x"]}),
            json!({"helm": {"parameters": [{"name": "a", "value": "x"}]}}),
            json!({"helm": {"valuesObject": {"name": "x"}}}),
            json!({"plugin": {"parameters": [{"name": "a", "string": "x"}]}}),
            json!({"data": {"oidc.config": "x"}}),
            json!({"data": {"DB_PASSWORD": 1234}}),
            json!({"data": {"url": "postgres://shop:x@db"}}),
            json!({"data": {"url": "shop:x@tcp(db)/shop"}}),
            json!({"data": {"options": "user=shop password=x"}}),
            json!({"data": {"file": "one\ntwo"}}),
            json!({"data": {"hook": "https://example.com/T0a1b2c3d4e5f6g7h8"}}),
            json!({"annotations": {"checksum/config": "ab"}}),
        ] {
            assert!(!is_shown("Thing", object.clone()), "{object}");
        }
    }

    #[test]
    fn ordinary_values_are_shown() {
        for object in [
            json!({"replicas": 3, "data": {"level": "debug"}}),
            json!({"image": "shop/auth@sha256:0123456789abcdef0123456789abcdef"}),
            json!({"secretName": "login", "secretStoreRef": {"kind": "SecretStore"}}),
            json!({"env": [{"name": "POD", "valueFrom": {"fieldRef": {"apiVersion": "v1"}}}]}),
            json!({"automountServiceAccountToken": true}),
        ] {
            assert!(is_shown("Thing", object.clone()), "{object}");
        }
    }
}
