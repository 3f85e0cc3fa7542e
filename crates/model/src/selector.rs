//! Label selectors, as `-l` spells them.

use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;

/// A parsed label selector. Files are filtered with it here; a cluster is sent its text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Selector {
    text: String,
    requirements: Vec<Requirement>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
struct Requirement {
    key: String,
    /// Empty when any value will do.
    values: Vec<String>,
    negated: bool,
}

impl Selector {
    /// Whether an object with these labels is selected.
    pub fn matches(&self, labels: &BTreeMap<String, String>) -> bool {
        self.requirements.iter().all(|Requirement { key, values, negated }| {
            labels.get(key).is_some_and(|value| values.is_empty() || values.contains(value)) != *negated
        })
    }
}

impl fmt::Display for Selector {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

impl FromStr for Selector {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let mut in_set = false;
        let terms = text.split(move |c| {
            in_set = (in_set || c == '(') && c != ')';
            c == ',' && !in_set
        });
        let requirements = terms
            .map(|term| {
                requirement(term.trim()).ok_or_else(|| {
                    format!("`{term}` is not of the form KEY, !KEY, KEY=VALUE, KEY!=VALUE or KEY in (A,B)")
                })
            })
            .collect::<Result<_, _>>()?;
        Ok(Self { text: text.to_owned(), requirements })
    }
}

fn requirement(term: &str) -> Option<Requirement> {
    let (key, values, negated) = if let Some((head, set)) = term.split_once('(') {
        let (key, operator) = head.trim_end().rsplit_once(' ')?;
        let negated = [("in", false), ("notin", true)].into_iter().find(|(word, _)| *word == operator)?.1;
        (key, set.strip_suffix(')')?.split(',').collect(), negated)
    } else if let Some((key, value)) = term.split_once("!=") {
        (key, vec![value], true)
    } else if let Some((key, value)) = term.split_once("==").or_else(|| term.split_once('=')) {
        (key, vec![value], false)
    } else {
        (term.strip_prefix('!').unwrap_or(term), vec![], term.starts_with('!'))
    };
    let is_word = |word: &str| word.chars().all(|c| c.is_ascii_alphanumeric() || "-_./".contains(c));
    let (key, values) = (key.trim(), values.into_iter().map(|value| value.trim().to_owned()).collect::<Vec<_>>());
    (!key.is_empty() && is_word(key) && values.iter().all(|value| is_word(value))).then(|| Requirement {
        key: key.to_owned(),
        values,
        negated,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_form_selects_as_kubernetes_does() {
        let labels = BTreeMap::from([("team".to_owned(), "shop".to_owned())]);
        let selects = |text: &str| text.parse::<Selector>().unwrap().matches(&labels);
        for text in ["team", "team=shop", "team == shop", "tier!=db", "!tier", "team in (a, shop),tier notin (b)"] {
            assert!(selects(text), "{text}");
        }
        for text in ["tier", "team=", "team!=shop", "!team", "team notin (shop)", "team,tier"] {
            assert!(!selects(text), "{text}");
        }
    }

    #[test]
    fn nonsense_is_refused_rather_than_selecting_everything() {
        for text in ["", "a,", "=b", "a b", "a in b", "a within (b)", "a in (b"] {
            assert!(text.parse::<Selector>().is_err(), "{text}");
        }
    }
}
