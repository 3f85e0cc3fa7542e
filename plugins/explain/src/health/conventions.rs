//! What a custom resource's status says is wrong, by the conventions that operators follow. No Lua is run.

use argo_model::json::{items, text};
use serde_json::Value;

const BAD_WORDS: &[&str] = &[
    "failed",
    "failure",
    "failing",
    "error",
    "errored",
    "degraded",
    "invalid",
    "stalled",
    "unhealthy",
    "rejected",
    "terminal",
];
const BAD_WHEN_FALSE: &[&str] = &[
    "Ready",
    "Healthy",
    "Synced",
    "Accepted",
    "Admitted",
    "Programmed",
    "Reconciled",
    "Available",
    "Succeeded",
    "Established",
    "ResolvedRefs",
    "Valid",
];
/// How many maps may lie between `status` and a condition or a phase.
const DEEPEST: usize = 2;

/// The first sign of a fault, as a phrase that still has to be redacted.
pub(crate) fn fault(object: &Value) -> Option<String> {
    within(&object["status"], object["metadata"]["generation"].as_i64(), 0)
}

fn within(status: &Value, generation: Option<i64>, depth: usize) -> Option<String> {
    let fields = || status.as_object().into_iter().flatten();
    let is_current =
        |it: &&Value| it["observedGeneration"].as_i64().zip(generation).is_none_or(|(seen, now)| seen >= now);
    let conditions =
        fields().filter(|(key, _)| key.to_lowercase().ends_with("conditions")).flat_map(|(_, list)| items(list));
    let below = || {
        let inner = fields().filter(|(key, _)| depth < DEEPEST && !is_record(key)).map(|(_, value)| value);
        inner.flat_map(|value| items(value).chain([value])).find_map(|value| within(value, generation, depth + 1))
    };
    (conditions.filter(is_current).find(|it| is_bad(it)))
        .map(|it| sentence(&format!("{}={}", text(&it["type"]), text(&it["status"])), it))
        .or_else(|| fields().find_map(|(key, value)| field(key, value, status, depth)))
        .or_else(below)
}

/// What is over says nothing of the present.
fn is_record(key: &str) -> bool {
    words(key).any(|word| ["conditions", "history", "last", "previous"].contains(&word.as_str()))
}

fn is_bad(condition: &Value) -> bool {
    let (kind, reason) = (text(&condition["type"]), text(&condition["reason"]));
    match text(&condition["status"]).to_lowercase().as_str() {
        "true" => kind == "NotReady" || has_bad_word(kind),
        // A condition that names a fault is good news when it is False, whatever its reason says.
        "false" => {
            !has_bad_word(kind)
                && (has_bad_word(reason) || reason == "ProgressDeadlineExceeded" || BAD_WHEN_FALSE.contains(&kind))
        }
        _ => false,
    }
}

fn field(key: &str, value: &Value, status: &Value, depth: usize) -> Option<String> {
    let name = key.to_lowercase();
    let is_state = ["phase", "state", "status", "health"].iter().any(|ending| name.ends_with(ending));
    let is_error = depth == 0 && (name.starts_with("err") || name.starts_with("failure"));
    match value {
        Value::String(state)
            if is_state && (has_bad_word(state) || ["red", "lost"].contains(&&*state.to_lowercase())) =>
        {
            Some(sentence(&format!("{key} {state}"), status))
        }
        Value::Bool(false) if name == "healthy" && depth == 0 => Some(sentence("healthy=false", status)),
        Value::String(error) if is_error && !error.is_empty() => Some(format!("{key}: {error}")),
        Value::Array(_) | Value::Object(_) if is_error && !argo_model::diff::is_empty(value) => {
            Some(format!("an error in status.{key}"))
        }
        _ => None,
    }
}

/// Whole words, since `Installed` holds "stalled". One that says `No` or `Not` means the opposite.
fn has_bad_word(name: &str) -> bool {
    words(name).any(|word| BAD_WORDS.contains(&word.as_str()))
        && words(name).next().is_some_and(|first| first != "no" && first != "not")
}

/// The words of `CamelCase`, `snake_case` or a sentence, in lower case.
fn words(name: &str) -> impl Iterator<Item = String> {
    let mut spaced = String::new();
    for c in name.chars() {
        if c.is_uppercase() && spaced.ends_with(char::is_lowercase) {
            spaced.push(' ');
        }
        spaced.push(if c.is_alphanumeric() { c } else { ' ' });
    }
    Vec::from_iter(spaced.split_whitespace().map(str::to_lowercase)).into_iter()
}

/// `start`, with the reason and the message of `detail`.
pub(super) fn sentence(start: &str, detail: &Value) -> String {
    let parts = [start, text(&detail["reason"]), text(&detail["message"])];
    parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(": ")
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn faults_are_told_from_their_healthy_look_alikes() {
        let condition =
            |kind, status, reason| json!({"conditions": [{"type": kind, "status": status, "reason": reason}]});
        for (status, is_faulty) in [
            (condition("Stalled", "True", ""), true),
            (condition("Installed", "True", ""), false),
            (condition("NoErrors", "True", ""), false),
            (condition("Ready", "False", ""), true),
            (condition("Upgrading", "False", "Done"), false),
            (condition("Upgrading", "False", "UpgradeFailed"), true),
            (condition("Degraded", "False", "ErrorCleared"), false),
            (json!({"conditions": [{"type": "Ready", "status": "False", "observedGeneration": 1}]}), false),
            (json!({"parents": [condition("Accepted", "False", "")]}), true),
            (json!({"cluster": {"health": "red"}}), true),
            (json!({"lastBackup": {"phase": "Failed"}}), false),
            (json!({"failureMessage": "no capacity"}), true),
            (json!({"errors": []}), false),
        ] {
            assert_eq!(
                fault(&json!({"metadata": {"generation": 2}, "status": status})).is_some(),
                is_faulty,
                "{status}"
            );
        }
    }
}
