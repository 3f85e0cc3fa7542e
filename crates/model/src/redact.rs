//! The one place that knows where secrets hide in text.

use std::borrow::Cow;
use std::fmt;
use std::ops::Deref;
use std::sync::LazyLock;

use aho_corasick::AhoCorasick;
use regex::{Regex, RegexBuilder};
use serde::{Deserialize, Deserializer, Serialize};

/// What stands in for a secret.
pub const MASK: &str = "[redacted]";

/// One way in which a secret turns up in text.
struct Leak {
    /// The pattern is compiled and tried only if the lower-cased text holds one of these.
    hints: &'static [&'static str],
    pattern: LazyLock<Option<Regex>>,
    replacement: &'static str,
}

macro_rules! leak {
    ($hints:expr, $pattern:expr, $replacement:expr) => {
        Leak {
            hints: &$hints,
            pattern: LazyLock::new(|| RegexBuilder::new($pattern).dot_matches_new_line(true).build().ok()),
            replacement: $replacement,
        }
    };
}

// Where the end of a quoted secret cannot be told for sure, these patterns take everything to the end.
static LEAKS: [Leak; 16] = [
    // Helm's command line repeats every `--set` value.
    leak!(["`helm "], r"(`helm (?:template|dependency|repo|pull|registry)) (?:.*(` failed)|.*)", "$1 [redacted]$2"),
    leak!(
        ["--set", "--password"],
        r"(--(?:set[a-z-]*[ =][^\s=]+=|password[ =])).*?(?<next> --|` failed|$)",
        "$1[redacted]"
    ),
    // A plugin's command line is its author's script, with whatever that holds.
    leak!(
        ["` failed"],
        r"((?:CMP processing failed|plugin sidecar failed)[^`]*`[^\s`]+) .*?(` failed)",
        "$1 [redacted]$2"
    ),
    // Redis takes its password as an argument, often inside a start script.
    leak!(
        ["--requirepass", "--masterauth"],
        r#"(--(?:requirepass|masterauth)[ =]+)(?:"[^"]*"|'[^']*'|\S+)"#,
        "$1[redacted]"
    ),
    // A plugin's output that is not a manifest is quoted whole, decrypted.
    leak!(["is missing in '"], r"(is missing in ').*", "$1[redacted]'"),
    leak!(["applying patch:"], r"(applying patch:)(?:.*(\sto:\s)|.*)", "$1 [redacted]$2"),
    leak!(["invalid map key:"], r"(invalid map key:).*", "$1 [redacted]"),
    leak!(["cannot unmarshal !!"], r"(cannot unmarshal !!\w+ )`[^`]*`", "$1[redacted]"),
    // The API server quotes a rejected value, which may be a whole Pod template or a Secret's data.
    leak!(["invalid value: "], r#"(Invalid value: )"?&?[\w.\[\]*]*(?:\{|map\[)(?:.*[}\]]"?(: )|.*)"#, "$1[redacted]$2"),
    leak!(
        ["invalid value: "],
        r#"((?:\b(?:stringData|data)(?:\[[^\]]*\]|\.\S+)?|\.value): Invalid value: )"(?:[^"\\]|\\.)*"?"#,
        "$1[redacted]"
    ),
    leak!(["://"], r"(?i)(\b(?:https?|git|oci|rediss?)://)[^/\s]+@|(://)[^/\s:@]*:[^/\s]*@", "$1$2[redacted]@"),
    leak!(
        ["password", "passwd", "token", "secret", "key", "signature", "credential"],
        r#"(?i)((?:password|passwd|token|secret|(?:api|access|private|secret)[_-]?key|signature|credential)=)(?:"[^"]*"|'[^']*'|[^\s&"'`]+)"#,
        "$1[redacted]"
    ),
    leak!(
        ["password", "passwd", "token", "secret", "key"],
        r#"(?i)((?:password|passwd|token|secret|(?:api|access|private|secret)[_-]?key)\\?":\s*\\?")(?:[^"\\]|\\[^"])+"#,
        "$1[redacted]"
    ),
    leak!(
        ["bearer ", "authorization: "],
        r"(\bBearer |(?i:authorization: (?:basic|token) ))[\w.~+/=-]{8,}",
        "$1[redacted]"
    ),
    leak!(["private key-----"], r"-----BEGIN [A-Z ]*PRIVATE KEY-----(?:.*?-----END [A-Z ]*-----|.*)", MASK),
    leak!(
        ["eyj", "age-secret-key-", "ghp_", "ghs_", "github_pat_", "glpat-"],
        r"\b(?:eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*|(?:AGE-SECRET-KEY-|gh[ps]_|github_pat_|glpat-)[\w-]{16,})",
        MASK
    ),
];

/// Every hint, for passing over harmless text in one scan: a large survey reads some 200,000 messages.
static HINTS: LazyLock<Option<AhoCorasick>> = LazyLock::new(|| {
    AhoCorasick::builder().ascii_case_insensitive(true).build(LEAKS.iter().flat_map(|leak| leak.hints)).ok()
});

/// Replaces whatever may be a secret with [`MASK`]. Redacting twice changes nothing more.
pub fn text(text: &str) -> Cow<'_, str> {
    if HINTS.as_ref().is_some_and(|hints| !hints.is_match(text)) {
        return Cow::Borrowed(text);
    }
    let lower = text.to_ascii_lowercase();
    let mut result = Cow::Borrowed(text);
    for leak in LEAKS.iter().filter(|leak| leak.hints.iter().any(|hint| lower.contains(hint))) {
        let Some(pattern) = leak.pattern.as_ref() else { return Cow::Borrowed(MASK) };
        if let Some(replaced) = replace_all(pattern, &result, leak.replacement) {
            result = Cow::Owned(replaced);
        }
    }
    result
}

/// `None` if nothing matches. A last group named `next` is looked at but not consumed, since it may start another leak.
fn replace_all(pattern: &Regex, text: &str, replacement: &str) -> Option<String> {
    let (mut replaced, mut position) = (String::new(), 0);
    while let Some(groups) = pattern.captures_at(text, position) {
        let whole = groups.get_match();
        replaced.push_str(text.get(position..whole.start())?);
        groups.expand(replacement, &mut replaced);
        position = groups.name("next").map_or(whole.end(), |next| next.start());
    }
    (position > 0).then(|| replaced + text.get(position..).unwrap_or_default())
}

/// A URL without its credentials and query, still fit to be compared or fetched. An SSH user name is no secret.
pub fn url(url: &str) -> String {
    let Some((scheme, rest)) = url.split_once("://") else { return url.to_owned() };
    let (authority, path) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
    let path = path.split_once('?').map_or(path, |(path, _)| path);
    match authority.rsplit_once('@') {
        Some((user, host)) if user.contains(':') || !scheme.ends_with("ssh") => format!("{scheme}://{host}{path}"),
        _ => format!("{scheme}://{authority}{path}"),
    }
}

/// For `deserialize_with`: reads a URL as [`url`] gives it.
pub fn deserialize_url<'de, D: Deserializer<'de>>(deserializer: D) -> Result<String, D::Error> {
    crate::view::scalar(deserializer).map(|raw| url(&raw))
}

/// Whether the name of a key, flag or variable suggests that its value is a secret.
pub fn is_secret_name(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    ["password", "passwd", "token", "secret", "credential", "apikey", "requirepass", "masterauth"]
        .iter()
        .any(|word| name.contains(word))
        // Not every name that ends in `auth`: `--disable-auth` and `server.disable.auth` are settings that matter.
        || matches!(name.trim_start_matches('-'), "auth" | "basic-auth" | "dsn" | "pass" | "pwd")
        || ["_key", "-key", ".key", "headers"].iter().any(|ending| name.ends_with(ending))
}

/// Prose from a cluster. The only way to make one is through [`text`], so it is safe to print or capture.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub struct Redacted(Box<str>);

impl Redacted {
    /// Redacts a text.
    pub fn new(raw: &str) -> Self {
        Self(text(raw).into())
    }

    /// The redacted text.
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl<'de> Deserialize<'de> for Redacted {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        crate::view::scalar(deserializer).map(|raw| Self::new(&raw))
    }
}

impl Deref for Redacted {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for Redacted {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    /// Places where a message holds a secret, which is `hunter2hunter2` in each.
    const HOLDERS: &[&str] = &[
        "`helm template . --set a=hunter2hunter2` failed",
        "--password hunter2hunter2",
        "Object 'Kind' is missing in '{\"a\":\"hunter2hunter2\"}'",
        "https://me:hunter2hunter2@git.test/a",
        "API_KEY=hunter2hunter2",
        "{\"Token\": \"hunter2hunter2\"}",
        "Authorization: Bearer hunter2hunter2",
        "-----BEGIN PRIVATE KEY-----\nhunter2hunter2",
    ];

    proptest! {
        #[test]
        fn no_surroundings_let_a_secret_through(
            parts in prop::collection::vec(("[a-z:,.()é\n ]{0,12}", prop::sample::select(HOLDERS)), 1..4),
        ) {
            let message: String = parts.iter().map(|(prose, holder)| format!("{prose} {holder} ")).collect();
            let redacted = text(&message);
            prop_assert!(!redacted.contains("hunter2"), "{redacted}");
        }
    }

    #[test]
    fn a_credential_is_told_from_a_setting_by_its_name() {
        assert_eq!(["--auth", "-pass", "DB_PASSWORD"].map(is_secret_name), [true; 3]);
        assert_eq!(
            ["--disable-auth", "server.disable.auth", "--enable-ssl-passthrough"].map(is_secret_name),
            [false; 3]
        );
    }

    #[test]
    fn every_pattern_compiles() {
        assert!(LEAKS.iter().all(|leak| leak.pattern.is_some()));
    }

    #[test]
    fn secrets_go_and_the_cause_stays() {
        for (raw, redacted) in [
            (
                "`helm template . --set a=hunter2` x` failed exit status 1: Error: bad",
                "`helm template [redacted]` failed exit status 1: Error: bad",
            ),
            (
                "plugin sidecar failed. `sh -c \"x `y` hunter2\"` failed exit status 127: sh: x: not found",
                "plugin sidecar failed. `sh [redacted]` failed exit status 127: sh: x: not found",
            ),
            ("redis-server --requirepass 'hunter2 two' --port 1", "redis-server --requirepass [redacted] --port 1"),
            ("`helm template . --set a=hunter2", "`helm template [redacted]"),
            ("helm x --set-string db.pw=hunter2 two --debug", "helm x --set-string db.pw=[redacted] --debug"),
            ("x --set a=hunter2 --set b=hunter2 --wait", "x --set a=[redacted] --set b=[redacted] --wait"),
            ("Object 'Kind' is missing in '{\"a\":\"it's hunter2\"}'", "Object 'Kind' is missing in '[redacted]'"),
            (
                "when applying patch:\n{\"data\":\"hunter2\"}\nto:\nResource: x",
                "when applying patch: [redacted]\nto:\nResource: x",
            ),
            (
                "spec.template: Invalid value: core.PodTemplateSpec{Env:{Value:\"hunter2\"}}: field is immutable",
                "spec.template: Invalid value: [redacted]: field is immutable",
            ),
            ("patch: Invalid value: \"map[data:map[a:hunter2]]\": bad", "patch: Invalid value: [redacted]: bad"),
            ("data[a]: Invalid value: \"hunter2\": bad", "data[a]: Invalid value: [redacted]: bad"),
            ("Get \"https://me:hun@ter2@git.test/a\"", "Get \"https://[redacted]@git.test/a\""),
            (
                "https://hunter2@git.test/a?private_token=hunter2&b=c",
                "https://[redacted]@git.test/a?private_token=[redacted]&b=c",
            ),
            ("{\"password\": \"hunter2\", \"a\": 1}", "{\"password\": \"[redacted]\", \"a\": 1}"),
            ("Authorization: Bearer hunter2hunter2", "Authorization: Bearer [redacted]"),
            ("key -----BEGIN RSA PRIVATE KEY-----\nhunter2", "key [redacted]"),
        ] {
            assert_eq!(text(raw), redacted);
            assert_eq!(text(redacted), redacted, "redacting twice must change nothing");
        }
    }

    #[test]
    fn ordinary_messages_are_left_alone() {
        for message in [
            "secret \"db\" not found",
            "couldn't find key password in Secret shop/db",
            "ssh://git@git.test/a.git: failed to get token: connection refused",
            "spec.clusterIP: Invalid value: \"10.0.0.1\": field is immutable",
            "metadata.name: Invalid value: \"A\": must be lower case",
        ] {
            assert_eq!(text(message), message);
        }
    }

    #[test]
    fn a_url_stays_usable_without_its_credentials() {
        assert_eq!(url("https://me:hunter2@git.test/a@b.git?token=x"), "https://git.test/a@b.git");
        assert_eq!(url("ssh://git@git.test/a.git"), "ssh://git@git.test/a.git");
        assert_eq!(url("git@git.test:a.git"), "git@git.test:a.git");
    }
}
