//! Which requests a route takes.

mod condition;
mod host;
mod path;
mod pattern;
pub(crate) mod traefik_rule;

use std::collections::BTreeSet;
use std::fmt;

pub(crate) use condition::Condition;
pub(crate) use host::Host;
pub(crate) use path::{PathMatch, is_within};
use serde::{Deserialize, Serialize};

/// A set of requests.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Match {
    pub(crate) host: Host,
    pub(crate) path: PathMatch,
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub(crate) conditions: BTreeSet<Condition>,
    /// Requests that are left out.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) exceptions: Vec<Match>,
}

impl Match {
    pub(crate) fn new(host: Host, path: PathMatch) -> Self {
        Self { host, path, ..Self::default() }
    }

    /// Whether it takes a browser's plain request.
    pub(crate) fn takes(&self, host: &str, path: &str) -> bool {
        self.conditions.is_empty()
            && self.host.matches(host)
            && self.path.matches(path)
            && !self.exceptions.iter().any(|exception| exception.takes(host, path))
    }

    /// A pattern in it of which it cannot be told what it takes. Only nginx has look-around and back-references.
    pub(crate) fn unreadable_pattern(&self, has_pcre: bool) -> Option<&str> {
        let host = if let Host::Regex(pattern) = &self.host { Some(pattern) } else { None };
        let path = if let PathMatch::Regex(pattern) = &self.path { Some(pattern) } else { None };
        let own = host.into_iter().chain(path).find(|it| !pattern::is_readable(it, has_pcre)).map(String::as_str);
        own.or_else(|| self.exceptions.iter().find_map(|exception| exception.unreadable_pattern(has_pcre)))
    }

    /// Whether it takes every request that `other` takes. False when that cannot be told.
    pub(crate) fn covers(&self, other: &Self) -> bool {
        self.path.covers(&other.path)
            && self.host.covers(&other.host)
            && self.conditions.is_subset(&other.conditions)
            && self.exceptions.iter().all(|exception| other.exceptions.contains(exception))
    }
}

impl fmt::Display for Match {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.host, self.path)?;
        for (index, condition) in self.conditions.iter().enumerate() {
            write!(f, " {} {condition}", if index == 0 { "for" } else { "and" })?;
        }
        Ok(())
    }
}
