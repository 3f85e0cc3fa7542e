//! Small pieces of wording that every report needs.

use std::borrow::Cow;
use std::fmt::Display;

use jiff::SignedDuration;

/// Quotes one word for a POSIX shell, if it needs it.
pub fn shell_quote(word: &str) -> String {
    let is_plain = !word.is_empty() && word.chars().all(|c| c.is_ascii_alphanumeric() || "-_./:=@,+%".contains(c));
    if is_plain { word.to_owned() } else { format!("'{}'", printable(word).replace('\'', r"'\''")) }
}

/// Bytes as lower-case hexadecimal digits.
pub fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

/// Spells out control characters, so that text from a cluster cannot drive the terminal or forge a line.
pub fn printable(text: &str) -> Cow<'_, str> {
    let is_hidden = |c: char| c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    if !text.contains(is_hidden) {
        return Cow::Borrowed(text);
    }
    let mut shown = String::with_capacity(text.len());
    for c in text.chars() {
        match c {
            '\n' | '\r' | '\t' => shown.push(' '),
            _ if is_hidden(c) => shown.extend(c.escape_unicode()),
            _ => shown.push(c),
        }
    }
    Cow::Owned(shown)
}

/// A count with its noun: `1 app`, `2 apps`.
pub fn count(n: usize, noun: &str) -> String {
    match (n, noun) {
        (1, _) => format!("1 {noun}"),
        _ if noun.ends_with('s') => format!("{n} {noun}es"),
        _ if noun.ends_with("ry") || noun.ends_with("cy") => format!("{n} {}ies", noun.trim_end_matches('y')),
        _ => format!("{n} {noun}s"),
    }
}

/// A list in prose, cut short after `most` items: `a, b and 3 more`.
pub fn list<T: Display>(items: impl IntoIterator<Item = T>, most: usize) -> String {
    match capped(items, most, |more| format!("{more} more")).split_last() {
        None => String::new(),
        Some((only, [])) => only.clone(),
        Some((last, rest)) => format!("{} and {last}", rest.join(", ")),
    }
}

/// The same, saying what the rest are: `a, b and 3 more apps`.
pub fn some_of<T: Display>(items: impl IntoIterator<Item = T>, most: usize, noun: &str) -> String {
    list(capped(items, most, |more| count(more, &format!("more {noun}"))), usize::MAX)
}

/// The first few facts, and one that counts the rest: `And 3 more fields.`
pub fn first_facts(facts: impl IntoIterator<Item = String>, most: usize, noun: &str) -> Vec<String> {
    capped(facts, most, |more| format!("And {}.", count(more, &format!("more {noun}"))))
}

fn capped<T: Display>(items: impl IntoIterator<Item = T>, most: usize, rest: impl Fn(usize) -> String) -> Vec<String> {
    let mut items = items.into_iter();
    let mut shown: Vec<String> = items.by_ref().take(most).map(|item| item.to_string()).collect();
    shown.extend(Some(items.count()).filter(|more| *more > 0).map(rest));
    shown
}

/// A span of time in its largest useful unit: `45s`, `12m`, `5h`, `3d`.
pub fn duration(span: SignedDuration) -> String {
    match span.as_secs().max(0) {
        seconds @ ..120 => format!("{seconds}s"),
        seconds @ ..7_200 => format!("{}m", seconds / 60),
        seconds @ ..172_800 => format!("{}h", seconds / 3_600),
        seconds => format!("{}d", seconds / 86_400),
    }
}

/// Whether a word is one keystroke from another, whatever its case.
pub fn is_typo_of(written: &str, right: &str) -> bool {
    strsim::osa_distance(&written.to_lowercase(), &right.to_lowercase()) == 1
}

/// Whether two words are the same, but for their case or one slip.
pub fn is_nearly(written: &str, right: &str) -> bool {
    written.eq_ignore_ascii_case(right) || is_typo_of(written, right)
}

/// Up to three candidates that `wanted` may be a slip for, nearest first.
pub fn near_matches<'a>(wanted: &str, candidates: impl IntoIterator<Item = &'a str>) -> Vec<&'a str> {
    let wanted = wanted.to_lowercase();
    let mut near: Vec<(usize, &str)> = candidates
        .into_iter()
        .filter_map(|candidate| {
            let lower = candidate.to_lowercase();
            let distance = strsim::osa_distance(&wanted, &lower);
            let is_part = wanted.len() >= 3 && lower.contains(&wanted);
            (is_part || distance <= (wanted.len() / 4).clamp(1, 3)).then_some((distance, candidate))
        })
        .collect();
    near.sort_unstable();
    near.dedup();
    near.into_iter().take(3).map(|(_, candidate)| candidate).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_quoted_word_is_one_word_to_a_shell() {
        assert_eq!(shell_quote("argocd/web-1"), "argocd/web-1");
        for word in ["", "a b", "$(reboot)", "it's", "a;b", "*", "~"] {
            assert_eq!(shlex::split(&shell_quote(word)).unwrap(), [word]);
        }
    }

    #[test]
    fn escape_sequences_stay_text() {
        assert_eq!(printable("a\u{1b}[2J\nb\u{202e}"), r"a\u{1b}[2J b\u{202e}");
    }

    #[test]
    fn lists_and_counts_read_as_prose() {
        assert_eq!([list(["a"], 2), list(["a", "b"], 2), list(1..=5, 2)], ["a", "a and b", "1, 2 and 3 more"]);
        assert_eq!(
            [count(1, "app"), count(2, "Ingress"), count(0, "repository")],
            ["1 app", "2 Ingresses", "0 repositories"]
        );
    }

    #[test]
    fn near_matches_are_slips_or_longer_names() {
        assert_eq!(near_matches("paymnets", ["payments", "orders", "paymnets-db"]), ["payments", "paymnets-db"]);
    }
}
