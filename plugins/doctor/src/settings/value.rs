//! Values that Argo CD passes over or chokes on. A value is quoted only if it is a switch or a number.

use std::sync::LazyLock;

use argo_model::application::go_bool;
use regex::Regex;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::fields::Type;
use super::keys::Form;

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Flaw {
    /// Completes a sentence that starts with the key.
    pub(crate) problem: String,
    /// An instruction.
    pub(crate) change: String,
    pub(crate) harm: Harm,
}

impl Flaw {
    pub(super) fn new(harm: Harm, problem: impl Into<String>, change: impl Into<String>) -> Self {
        Self { problem: problem.into(), change: change.into(), harm }
    }
}

/// What a flaw costs.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Harm {
    /// Only the setting itself.
    Ignored,
    /// No app can be compared.
    Comparing,
    /// The health of the kinds that match `GROUP/KIND`, or `KIND` in the core group.
    Health(String),
    /// The policy does not load.
    Policy,
    /// The accounts do not load.
    Accounts,
    /// Whatever reads the key fails.
    Feature,
}

const ON: &[&str] = &["true", "t", "1", "yes", "y", "on", "enabled"];
const OFF: &[&str] = &["false", "f", "0", "no", "n", "off", "disabled"];

const CHOICES: &[(&str, &[&str])] = &[
    ("application.resourceTrackingMethod", &["annotation", "annotation+label", "label"]),
    ("policy.matchMode", &["glob", "regex"]),
    ("resource.respectRBAC", &["normal", "strict"]),
];

pub(super) fn flaw(form: Form, key: &str, value: &str) -> Option<Flaw> {
    static DURATION: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"^(0|\d+d|((\d+\.?\d*|\.\d+)(ns|us|µs|ms|s|m|h))+)$").expect("a valid pattern"));
    let word = value.trim().trim_matches(['"', '\'']).to_lowercase();
    let is_number = word.len() < 8 && word.parse::<u32>().is_ok();
    let is_shown = is_number || ON.contains(&&*word) || OFF.contains(&&*word);
    let is = |what: &str| if is_shown { format!("is {value:?}, which is {what}") } else { format!("is {what}") };
    let ignored = |what: &str, change: &str| Some(Flaw::new(Harm::Ignored, is(what), change));
    let harm = match key {
        "scopes" => Harm::Policy,
        "resource.exclusions" | "resource.inclusions" | "resource.compareoptions" | "resource.respectRBAC" => {
            Harm::Comparing
        }
        "policy.matchMode" | "application.resourceTrackingMethod" | "additionalUrls" => Harm::Ignored,
        _ if key.starts_with("accounts.") => Harm::Accounts,
        _ => Harm::Feature,
    };
    let switch = r#"Write "true" or "false""#;
    match form {
        Form::TrueOnly if value != "true" && ON.contains(&&*word) => {
            ignored(r#"not exactly "true""#, r#"Write "true""#)
        }
        Form::FalseOnly if value != "false" && OFF.contains(&&*word) => {
            ignored(r#"not exactly "false""#, r#"Write "false""#)
        }
        Form::Switch if !["true", "false"].contains(&&*value.to_lowercase()) => {
            ignored("neither true nor false", switch)
        }
        Form::Boolean if go_bool(value).is_none() => ignored("neither true nor false", switch),
        Form::StrictBoolean if go_bool(value).is_none() => Some(Flaw::new(harm, is("neither true nor false"), switch)),
        Form::Duration | Form::PlainDuration if is_number && value != "0" => {
            ignored("a duration with no unit", &format!("Add the unit, as in {word}s"))
        }
        Form::Duration if !DURATION.is_match(value) => ignored("no duration", "Write it as in 90s, 3m or 1h30m"),
        Form::PlainDuration if value.strip_suffix(['s', 'm', 'h', 'd']).is_none_or(|it| it.parse::<u64>().is_err()) => {
            ignored("not one number with one unit", "Write it as in 90m, 12h or 7d")
        }
        Form::Number if value.parse::<f64>().is_err() => ignored("no number", "Write a number, with no unit"),
        Form::Choice => {
            let (_, words) = CHOICES.iter().find(|(name, words)| *name == key && !words.contains(&value))?;
            Some(Flaw::new(harm, "has no value that Argo CD knows", format!("Write one of {}", words.join(", "))))
        }
        Form::Capabilities if value.split(',').any(|it| !["login", "apiKey", ""].contains(&it.trim())) => {
            Some(Flaw::new(Harm::Ignored, "has a word that is neither login nor apiKey", "Write login, apiKey or both"))
        }
        Form::Names | Form::List | Form::Map => {
            let typed = |value| Type::of_setting(key).map_or(Ok(Vec::new()), |it| it.check(&value));
            match shape(form, value).and_then(typed) {
                Ok(flaws) => flaws.into_iter().next(),
                Err(problem) => Some(Flaw::new(harm, problem, "Correct it")),
            }
        }
        _ => None,
    }
}

/// The error completes a sentence that starts with the key.
pub(crate) fn yaml(text: &str) -> Result<Value, String> {
    argo_files::parse_value(text).map_err(|error| match error.line {
        Some(line) => format!("is not valid YAML, at its line {line}"),
        None => "is not valid YAML".to_owned(),
    })
}

/// Parses a list or a map.
pub(super) fn shape(form: Form, text: &str) -> Result<Value, String> {
    let value = yaml(text)?;
    let is_list_of =
        |are_maps| value.as_array().is_some_and(|all| all.iter().all(|it| it.is_null() || it.is_object() == are_maps));
    let (fits, wanted) = match form {
        Form::Names => (is_list_of(false), "a YAML list of names, such as [a, b]"),
        Form::List => (is_list_of(true), "a YAML list of maps"),
        _ => (value.is_object(), "a YAML map"),
    };
    if fits || value.is_null() { Ok(value) } else { Err(format!("is not {wanted}")) }
}
