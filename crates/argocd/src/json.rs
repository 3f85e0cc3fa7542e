//! Whole objects as JSON: how Argo CD compares them, and how an apply merges them.

use argo_model::json::{entries, put, text};
use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Map, Value};

/// One value of a whole Secret, or of its manifest.
pub fn secret_field(secret: &Value, key: &str) -> String {
    let decoded = || String::from_utf8(BASE64_STANDARD.decode(text(&secret["data"][key])).ok()?).ok();
    secret["stringData"][key].as_str().map(str::to_owned).or_else(decoded).unwrap_or_default()
}

/// A manifest with its `stringData`, if it is a Secret's, in `data`.
pub(crate) fn as_stored(manifest: &Value) -> Value {
    let mut stored = manifest.clone();
    let plain = stored.as_object_mut().filter(|_| manifest["kind"] == "Secret").and_then(|it| it.remove("stringData"));
    for (key, value) in plain.iter().flat_map(entries) {
        put(&mut stored, &["data", key], BASE64_STANDARD.encode(text(value)).into());
    }
    stored
}

/// A value without the empty fields that Argo CD's controllers add and drop as they write an object back.
pub fn without_blanks(value: &Value) -> Value {
    match value {
        Value::Object(fields) => {
            let kept = fields.iter().map(|(key, value)| match key.as_str() {
                // To a chart `false` is not the same as unset, and an empty `automated` switches auto-sync on.
                "valuesObject" if entries(value).next().is_some() => (key.clone(), value.clone()),
                "automated" if value.is_object() && without_blanks(value).is_null() => (key.clone(), Map::new().into()),
                "enabled" => (key.clone(), value.clone()),
                _ => (key.clone(), without_blanks(value)),
            });
            let kept: Map<_, _> = kept.filter(|(_, value)| !value.is_null()).collect();
            if kept.is_empty() { Value::Null } else { kept.into() }
        }
        Value::Array(all) if !all.is_empty() => all.iter().map(without_blanks).collect(),
        Value::Array(_) | Value::Bool(false) => Value::Null,
        _ if value == "" => Value::Null,
        _ => value.clone(),
    }
}

pub(crate) fn is_alike(one: &Value, other: &Value) -> bool {
    without_blanks(one) == without_blanks(other)
}

/// Whether `live` has every field of `wanted`. The API server adds defaults, inside lists too.
pub(crate) fn contains(live: &Value, wanted: &Value) -> bool {
    match (live, wanted) {
        (_, Value::Null) => true,
        (_, Value::Object(fields)) => fields.iter().all(|(key, value)| contains(&live[key], value)),
        (Value::Array(live), Value::Array(wanted)) => {
            live.len() == wanted.len() && live.iter().zip(wanted).all(|(live, wanted)| contains(live, wanted))
        }
        (Value::Null, _) => without_blanks(wanted).is_null(),
        _ => live == wanted,
    }
}

/// What `kubectl apply` leaves of a custom resource: a field goes only if the last apply had it.
pub(crate) fn applied(live: &Value, last: &Value, wanted: &Value) -> Value {
    let (Some(fields), true) = (live.as_object(), wanted.is_object()) else { return wanted.clone() };
    let kept = fields.iter().filter(|(key, _)| last.get(key).is_none());
    let written = entries(wanted).map(|(key, value)| (key.clone(), applied(&live[key], &last[key], value)));
    kept.map(|(key, value)| (key.clone(), value.clone())).chain(written).collect::<Map<_, _>>().into()
}

/// `written`, but as `live` has it wherever `is_ignored` takes a JSON pointer.
pub(crate) fn keeping(live: &Value, written: &Value, pointer: &str, is_ignored: &dyn Fn(&str) -> bool) -> Value {
    let below = |key: &str, live, written| {
        keeping(live, written, &format!("{pointer}{}", argo_model::diff::pointer(&[key])), is_ignored)
    };
    match (live, written) {
        _ if is_ignored(pointer) => live.clone(),
        (Value::Array(live), Value::Array(written)) if live.len() == written.len() => {
            (0..).zip(live).zip(written).map(|((at, live), written)| below(&at.to_string(), live, written)).collect()
        }
        (Value::Object(_), Value::Object(_) | Value::Null) => {
            let keys = entries(live).chain(entries(written)).map(|(key, _)| key);
            let kept = keys.map(|key| (key.clone(), below(key, &live[key], &written[key])));
            let kept: Map<_, _> = kept.filter(|(_, value)| !value.is_null()).collect();
            if kept.is_empty() { written.clone() } else { kept.into() }
        }
        _ => written.clone(),
    }
}

/// Lays `over` on `base`, map by map. Its blanks change nothing, as with Go's mergo.
pub(crate) fn overlay(base: &mut Value, over: &Value) {
    match (base, over) {
        (Value::Object(fields), Value::Object(over)) => {
            over.iter().for_each(|(key, value)| overlay(fields.entry(key).or_insert(Value::Null), value));
        }
        (base, _) if base.is_null() || !without_blanks(over).is_null() => over.clone_into(base),
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn an_apply_removes_only_what_it_once_wrote() {
        let live = json!({"policy": {"byHand": 1, "dropped": 1, "changed": 1}});
        let last = json!({"policy": {"dropped": 1, "changed": 1}});
        let after = applied(&live, &last, &json!({"policy": {"changed": 2}}));
        assert_eq!(after, json!({"policy": {"byHand": 1, "changed": 2}}));
    }

    #[test]
    fn an_ignored_field_stays_even_where_its_parent_goes() {
        let live = json!({"sources": [{"revision": "old", "path": "a"}], "policy": {"automated": {}, "other": 1}});
        let is_ignored = |pointer: &str| ["/sources/0/revision", "/policy/automated"].contains(&pointer);
        let after = keeping(&live, &json!({"sources": [{"revision": "new", "path": "b"}]}), "", &is_ignored);
        assert_eq!(after, json!({"sources": [{"revision": "old", "path": "b"}], "policy": {"automated": {}}}));
    }

    #[test]
    fn blanks_that_mean_something_are_kept() {
        assert!(is_alike(&json!({"helm": {"skipCrds": false, "values": ""}}), &json!({})));
        assert!(!is_alike(&json!({"helm": {"valuesObject": {"db": false}}}), &json!({"helm": {"valuesObject": {}}})));
        assert!(!is_alike(&json!({"automated": {"prune": false}}), &json!({})));
    }
}
