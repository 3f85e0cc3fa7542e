//! What a step may cost.

use std::fmt;

use serde::{Deserialize, Serialize};

/// A way in which a step can lose something. Each needs its own consent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub enum Risk {
    /// Live resources are left with nothing to manage them
    Orphan,
    /// An operator's or a hook's work will never happen
    SkipCleanup,
    /// Something is destroyed or overwritten that nobody has yet asked to delete
    Delete,
}

impl Risk {
    /// The name that `--allow` takes.
    pub fn name(self) -> &'static str {
        match self {
            Self::Orphan => "orphan",
            Self::SkipCleanup => "skip-cleanup",
            Self::Delete => "delete",
        }
    }

    /// What it means, as a clause.
    pub fn meaning(self) -> &'static str {
        match self {
            Self::Orphan => "leaves live resources with nothing to manage them",
            Self::SkipCleanup => "skips an operator's or a hook's work for good",
            Self::Delete => "destroys or overwrites something",
        }
    }
}

impl fmt::Display for Risk {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}
