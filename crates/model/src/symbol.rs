//! Strings that a fleet repeats hundreds of thousands of times, such as kinds and namespaces.
//!
//! The `ustr` crate does this too, but its tables take 9 MB before the first string.

use std::cell::RefCell;
use std::collections::HashMap;
use std::fmt;
use std::ops::Deref;

use compact_str::CompactString;
use serde::{Deserialize, Deserializer, Serialize};

thread_local! {
    static SYMBOLS: RefCell<HashMap<&'static str, Symbol>> = RefCell::default();
}

/// A string the size of one pointer. Each distinct text is stored once, for as long as the process runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub struct Symbol(&'static &'static str);

impl Symbol {
    /// The text.
    pub fn as_str(&self) -> &'static str {
        self.0
    }
}

impl From<&str> for Symbol {
    fn from(text: &str) -> Self {
        SYMBOLS.with_borrow_mut(|symbols| {
            symbols.get(text).copied().unwrap_or_else(|| {
                let text: &'static str = text.to_owned().leak();
                *symbols.entry(text).or_insert(Self(Box::leak(Box::new(text))))
            })
        })
    }
}

impl Default for Symbol {
    fn default() -> Self {
        Self(&"")
    }
}

impl<'de> Deserialize<'de> for Symbol {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        CompactString::deserialize(deserializer).map(|text| text.as_str().into())
    }
}

impl Deref for Symbol {
    type Target = str;

    fn deref(&self) -> &str {
        self.0
    }
}

impl fmt::Display for Symbol {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

macro_rules! compares_with {
    ($($text:ty),*) => {$(
        impl PartialEq<$text> for Symbol {
            fn eq(&self, other: &$text) -> bool {
                self.as_str() == &other[..]
            }
        }
    )*};
}
compares_with!(str, &str, String);

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn equal_texts_are_stored_once_and_written_back() {
        let symbols: Vec<Symbol> = serde_json::from_str(r#"["apps", "", "apps"]"#).unwrap();
        assert!(std::ptr::eq(symbols[0].as_str(), symbols[2].as_str()));
        assert_eq!(symbols[1], Symbol::default());
        assert_eq!(serde_json::to_string(&symbols).unwrap(), r#"["apps","","apps"]"#);
    }
}
