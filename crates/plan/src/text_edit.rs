//! Replacing a few bytes of a text, without the plan holding the rest of it.

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

/// One replacement.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Splice {
    /// Where `old` starts, in bytes.
    pub offset: usize,
    /// What is there.
    pub old: String,
    /// What takes its place.
    pub new: String,
}

/// Replacements that apply to exactly one text, which is known by its digest.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct TextEdit {
    before: String,
    after: String,
    splices: Vec<Splice>,
}

impl TextEdit {
    /// The edit, or `None` if the splices overlap or do not match the text.
    pub fn new(original: &[u8], mut splices: Vec<Splice>) -> Option<Self> {
        splices.sort_by_key(|splice| splice.offset);
        let after = digest(&spliced(original, &splices)?);
        Some(Self { before: digest(original), after, splices })
    }

    /// The edited text, which is the same if it is edited already; `None` if it is some other text.
    pub fn apply(&self, text: &[u8]) -> Option<Vec<u8>> {
        match digest(text) {
            found if found == self.after => Some(text.to_vec()),
            found if found == self.before => spliced(text, &self.splices),
            _ => None,
        }
    }

    pub(crate) fn reversed(&self) -> Self {
        let (mut added, mut removed) = (0_usize, 0_usize);
        let splices = self.splices.iter().map(|Splice { offset, old, new }| {
            let offset = offset.saturating_add(added).saturating_sub(removed);
            (added, removed) = (added + new.len(), removed + old.len());
            Splice { offset, old: new.clone(), new: old.clone() }
        });
        Self { before: self.after.clone(), after: self.before.clone(), splices: splices.collect() }
    }
}

fn spliced(text: &[u8], splices: &[Splice]) -> Option<Vec<u8>> {
    let (mut result, mut position) = (Vec::with_capacity(text.len()), 0);
    for Splice { offset, old, new } in splices {
        result.extend(text.get(position..*offset)?);
        text.get(*offset..)?.starts_with(old.as_bytes()).then_some(())?;
        result.extend(new.as_bytes());
        position = offset + old.len();
    }
    result.extend(text.get(position..)?);
    Some(result)
}

pub(crate) fn digest(bytes: &[u8]) -> String {
    argo_model::text::hex(&Sha256::digest(bytes))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn splice(offset: usize) -> Splice {
        Splice { offset, old: "main".into(), new: "main-2".into() }
    }

    #[test]
    fn an_edit_applies_once_and_reverses() {
        let edit = TextEdit::new(b"a: main\nb: main\n", vec![splice(11), splice(3)]).unwrap();
        let edited = edit.apply(b"a: main\nb: main\n").unwrap();
        assert_eq!(edited, b"a: main-2\nb: main-2\n");
        assert_eq!(edit.apply(&edited).unwrap(), edited);
        assert_eq!(edit.reversed().apply(&edited).unwrap(), b"a: main\nb: main\n");
        assert_eq!(edit.apply(b"a: main\nb: main\nc: 1\n"), None);
    }

    #[test]
    fn splices_must_match_and_not_overlap() {
        assert_eq!(TextEdit::new(b"a: main", vec![splice(2)]), None);
        assert_eq!(TextEdit::new(b"a: main", vec![splice(3), splice(3)]), None);
    }
}
