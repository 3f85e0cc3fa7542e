//! Parses replies, and says what is wrong with one without quoting it: any value may be a secret.

use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::ApiError;

/// Parses the reply to a request for `path`, or one item of it.
pub(super) fn from_json<T: DeserializeOwned>(path: &str, json: &[u8]) -> Result<T, ApiError> {
    let text = text(path, json)?;
    serde_json::from_str(text).map_err(|error| {
        let problem = if error.is_data() {
            format!("{} {}", name_of(text).unwrap_or_else(|| "it".to_owned()), mismatch(&error))
        } else if error.is_eof() {
            "it was cut short".to_owned()
        } else {
            "it is not JSON".to_owned()
        };
        ApiError::malformed(path, problem)
    })
}

/// Checks the encoding once, which is faster than letting the parser check each string.
pub(super) fn text<'a>(path: &str, json: &'a [u8]) -> Result<&'a str, ApiError> {
    std::str::from_utf8(json).map_err(|_| ApiError::malformed(path, "it is not UTF-8"))
}

/// Keeps only the parts of serde's message that come from our types.
fn mismatch(error: &serde_json::Error) -> String {
    let message = error.to_string();
    let message = message.rsplit_once(" at line ").map_or(message.as_str(), |(message, _)| message);
    if let Some(field) = message.strip_prefix("missing field ") {
        return format!("lacks the field {field}");
    }
    let from_serde = ["invalid type", "invalid value", "invalid length"].iter().any(|start| message.starts_with(start));
    match message.rsplit_once(", expected ") {
        Some((_, expected)) if from_serde => format!("has a value that should be {expected}"),
        _ => "has a value of an unexpected form".to_owned(),
    }
}

fn name_of(json: &str) -> Option<String> {
    #[derive(Deserialize)]
    struct Object {
        metadata: Metadata,
    }
    #[derive(Deserialize)]
    struct Metadata {
        namespace: Option<String>,
        name: String,
    }
    let Metadata { namespace, name } = serde_json::from_str::<Object>(json).ok()?.metadata;
    Some(namespace.map(|namespace| format!("{namespace}/{name}")).unwrap_or(name))
}
