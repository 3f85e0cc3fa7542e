//! The places where a file names the old revision and stays as it is.

use serde::{Deserialize, Serialize};

const LONGEST_LINE: usize = 500;

/// Why a mention was left alone.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Reason {
    Unparsable,
    NotUtf8,
    Link,
    Encrypted,
    Uneditable,
    Expression,
    Absent,
    OtherSpelling,
    NotAnApplication,
    NotAManifest,
    Hidden,
    Ignored,
    NotSelected,
    OtherRevision,
    RegistryVersion,
    NotARevision,
    Comment,
    StillPermitted,
}

impl Reason {
    /// `noun` is what the move changes.
    pub(crate) fn describe(self, noun: &str) -> String {
        let words = match self {
            Self::Unparsable => "the file is not valid YAML; it may be a template",
            Self::NotUtf8 => "the file is not UTF-8",
            Self::Link => "a symbolic link leads to it; name the file itself with -f to edit it",
            Self::Encrypted => "SOPS has signed the file, and could not decrypt it after an edit; use `sops edit`",
            Self::Hidden => "the file is in a hidden folder; name it with -f to edit it",
            Self::Ignored => "Git ignores the file; name it with -f to edit it",
            Self::Uneditable => "the value cannot be changed without changing something else",
            Self::Expression => "it is inside a template expression",
            Self::Absent => "the NOUN is left to its default, so there is nothing to replace",
            Self::OtherSpelling => "the revision is spelt differently",
            Self::NotAnApplication => "it is not in an Application or an ApplicationSet",
            Self::NotAManifest => "the file is neither YAML nor JSON",
            Self::NotSelected => "the names, labels, project or repository asked for leave it out",
            Self::OtherRevision => "it is part of the name of another NOUN",
            Self::RegistryVersion => "it is the version of a chart or an OCI artifact",
            Self::NotARevision => "the field is not one that Argo CD reads a NOUN from",
            Self::Comment => "it is in a comment or a key",
            Self::StillPermitted => "the project permits both; take the old one out once no app reads it",
        };
        words.replace("NOUN", noun)
    }

    /// Whether Argo CD may well end up tracking the old revision because of it.
    pub(crate) fn needs_attention(self) -> bool {
        self <= Self::OtherSpelling
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Mention {
    pub(crate) reason: Reason,
    pub(crate) line: usize,
}

/// The offset and line of each place where one of some names stands, in order.
pub(crate) fn occurrences(text: &str, names: &[String]) -> Vec<(usize, usize)> {
    let mut all: Vec<_> = names.iter().flat_map(|name| occurrences_of(text, name)).collect();
    all.sort_unstable();
    all
}

/// Only where `name` stands as a name of its own: `main`, but not `domain` or `main.go`.
fn occurrences_of<'a>(text: &'a str, name: &'a str) -> impl Iterator<Item = (usize, usize)> + 'a {
    let is_in_name = |c: char| c.is_alphanumeric() || matches!(c, '-' | '_');
    let stands_alone = move |offset: &usize| {
        let before = text.get(..*offset).unwrap_or_default();
        let after = text.get(offset + name.len()..).unwrap_or_default();
        let follows_escape = before.ends_with("\\n") || before.ends_with(":-");
        (follows_escape || !before.strip_suffix('.').unwrap_or(before).ends_with(is_in_name))
            && !after.strip_prefix('.').unwrap_or(after).starts_with(is_in_name)
    };
    let offsets = text.match_indices(name).map(|(offset, _)| offset).filter(stands_alone);
    offsets.scan((0, 1), |(counted, line), offset| {
        *line += text.get(*counted..offset)?.matches('\n').count();
        *counted = offset;
        Some((offset, *line))
    })
}

/// The lines that mention a name on, or as the value just below, a key such as `targetRevision` or `repoURL`.
pub(crate) fn revision_lines(text: &str, names: &[String]) -> Vec<usize> {
    let lines: Vec<&str> = text.lines().map(|line| line.split('#').next().unwrap_or_default()).collect();
    let code = |number: usize| number.checked_sub(1).and_then(|index| lines.get(index)).copied().unwrap_or_default();
    let has_url = names.iter().any(|name| name.contains(':'));
    let keys = if has_url { &["revision", "branch", "repo"][..] } else { &["revision", "branch"] };
    let is_about_revisions = |line: &str| keys.iter().any(|word| line.to_lowercase().contains(word));
    let sets_it = |&line: &usize| {
        let is_patch_value = code(line).trim_start().starts_with("value:") && is_about_revisions(code(line - 1));
        names.iter().any(|name| code(line).contains(name)) && (is_about_revisions(code(line)) || is_patch_value)
    };
    let mut found: Vec<usize> = occurrences(text, names).into_iter().map(|(_, line)| line).collect();
    found.dedup();
    found.retain(sets_it);
    found
}

/// What precedes an offset on its line, within reason: minified JSON is one line.
pub(super) fn line_before(text: &str, offset: usize) -> &str {
    let start = text.ceil_char_boundary(offset.saturating_sub(LONGEST_LINE));
    text.get(start..offset).and_then(|before| before.rsplit('\n').next()).unwrap_or_default()
}

/// Every occurrence, for one reason.
pub(super) fn all(text: &str, names: &[String], reason: Reason) -> Vec<Mention> {
    occurrences(text, names).into_iter().map(|(_, line)| Mention { reason, line }).collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn only_some_mentions_set_a_revision() {
        let text = "container: main\ntargetRevision: main\n# revision: main\n- path: /spec/source/targetRevision\n  value: main\n";
        assert_eq!(revision_lines(text, &["main".into()]), [2, 5]);
    }

    #[test]
    fn a_longer_name_is_not_a_mention() {
        let text = "domain main.go main-2\nrefs/heads/main\n\n'main'. ?ref=main ${REV:-main}";
        assert_eq!(occurrences_of(text, "main").map(|(_, line)| line).collect::<Vec<_>>(), [2, 4, 4, 4]);
    }

    proptest! {
        #[test]
        fn each_occurrence_is_the_name_on_the_line_given(text in "(old|[-a.:\\\\n\n é]){0,16}") {
            for (offset, line) in occurrences_of(&text, "old") {
                prop_assert!(text[offset..].starts_with("old"));
                prop_assert_eq!(line, text[..offset].matches('\n').count() + 1);
            }
        }
    }
}
