//! The single words that are safe wherever they stand in a message.

use std::collections::HashSet;
use std::sync::LazyLock;

use regex::Regex;
use serde::Deserializer;

use super::MASK;

/// The words that errors are made of. Favourite passwords, such as `admin` and `root`, are left out.
static VOCABULARY: LazyLock<HashSet<&str>> = LazyLock::new(|| include_str!("words.txt").split_whitespace().collect());

/// An ending of a word, and what its stem had there.
const ENDINGS: [(&str, &str); 11] = [
    ("", ""),
    ("s", ""),
    ("es", ""),
    ("ies", "y"),
    ("d", ""),
    ("ed", ""),
    ("ied", "y"),
    ("ing", ""),
    ("ing", "e"),
    ("ly", ""),
    ("'s", ""),
];

/// A count, an exit status, a time or an amount. A longer number may be a PIN.
static AMOUNT: LazyLock<Option<Regex>> = LazyLock::new(|| {
    let number = r"[0-9]{1,3}(\.[0-9]{1,3})?";
    Regex::new(&format!(r"^([-#]?{number}(%|[KMGT]i|/{number})?|({number}(ms|[smh]))+|v[0-9]((alpha|beta)[0-9])?)$"))
        .ok()
});

/// A file, a field, an address or a repository: it says where, and never what.
static PLACE: LazyLock<Option<Regex>> = LazyLock::new(|| {
    let (part, key) = ("[A-Za-z0-9_./-]", r"(\.[A-Za-z][A-Za-z0-9_/-]*|\[[^\] ]*\]?)");
    let file = format!(r"{part}+\.(ya?ml|json|tpl|(j|lib)sonnet|tgz|txt|sh|sock|lock|git)(:[0-9]+){{0,2}}");
    let field =
        format!(r"(\.?(Values|Release|Chart|metadata|spec|status|data|stringData|rules|webhooks)|\.[a-z]+){key}+");
    let address = r"(([0-9]{1,3}\.){3}[0-9]{1,3}|localhost)(:[0-9]{1,5})?";
    let url =
        format!(r"[a-z]+://(git@)?[a-z0-9.-]+(:[0-9]{{1,5}})?(/|/{part}+(\.git|/info/refs|/index\.yaml)/?|/version)?");
    Regex::new(&format!("^({file}|{field}|{address}|{url})$")).ok()
});

/// Withholds each step of a path that looks generated: some registries take a key there.
pub(super) fn without_keys_in_paths(text: &str) -> String {
    let is_generated = |step: &str| {
        let has = |class: fn(&u8) -> bool| step.as_bytes().iter().any(class);
        let has_inner_digit =
            step.replace("8s", "").as_bytes().windows(2).any(|pair| matches!(pair, [b'0'..=b'9', b'a'..=b'z']));
        let is_kind = step.starts_with(char::is_uppercase) && !has_inner_digit;
        step.len() >= 8
            && has(u8::is_ascii_uppercase)
            && has(u8::is_ascii_lowercase)
            && has(u8::is_ascii_digit)
            && !is_kind
    };
    let steps = text.split('/').enumerate().map(|(position, rest)| {
        let (step, after) = rest.split_at(rest.find(|c: char| !c.is_ascii_alphanumeric()).unwrap_or(rest.len()));
        if position > 0 && is_generated(step) { [MASK, after].concat() } else { rest.to_owned() }
    });
    steps.collect::<Vec<_>>().join("/")
}

pub(super) fn is_common(word: &str) -> bool {
    // The bracket that closes `node(s)` has been taken for punctuation.
    let word = word.trim_end_matches(['!', '?']).trim_end_matches("(s");
    let is_symbol = word.len() == 1 && !word.starts_with(char::is_alphanumeric);
    let is_key = word.contains('.') && word.split('.').all(is_listed);
    is_symbol || is_listed(word) || is_key || word.contains(|c: char| c.is_ascii_digit()) && matches(&AMOUNT, word)
}

pub(super) fn is_place(word: &str) -> bool {
    (word.contains(['.', '[']) || word.contains("://") || word.starts_with("localhost")) && matches(&PLACE, word)
}

fn matches(pattern: &Option<Regex>, word: &str) -> bool {
    pattern.as_ref().is_some_and(|pattern| pattern.is_match(word))
}

/// As it is listed, or with a capital. Words that are joined are a name or a value, so each such is listed by itself.
fn is_listed(word: &str) -> bool {
    let mut lower = word.to_owned();
    lower.get_mut(..1).into_iter().for_each(str::make_ascii_lowercase);
    let is_form = |word: &str| {
        let mut stems = ENDINGS.iter().filter_map(|(ending, stem)| Some([word.strip_suffix(ending)?, stem].concat()));
        VOCABULARY.contains(word) || stems.any(|stem| stem.len() > 2 && VOCABULARY.contains(&*stem))
    };
    is_form(word) || is_form(&lower)
}

/// For `deserialize_with`: reads a condition's reason, which by convention is one word in CamelCase.
pub fn deserialize_reason<'de, D: Deserializer<'de>>(deserializer: D) -> Result<String, D::Error> {
    let reason = crate::view::scalar(deserializer)?;
    let is_camel_case = reason.starts_with(char::is_uppercase) && reason.chars().all(|c| c.is_ascii_alphabetic());
    Ok(if is_camel_case || reason == MASK { reason } else { super::Redacted::new(&reason).to_string() })
}
