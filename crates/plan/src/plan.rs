//! A plan, and the risks that it takes.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use argo_model::ObjectRef;
use argo_report::Fix;
use serde::{Deserialize, Serialize};

use crate::Step;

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

/// Steps to take in order. With a refusal, none is taken.
#[derive(Clone, Debug, Default)]
pub struct Plan {
    /// The steps.
    pub steps: Vec<Step>,
    /// Why the plan may not run whatever the consent, each with the narrower command that would work.
    pub refusals: Vec<Fix>,
    /// What a person should know before agreeing.
    pub notes: Vec<String>,
    /// What a person could do first, to lose less. [`Self::assess`] fills it in.
    pub precautions: Vec<Fix>,
    /// The objects that each risk is to, data first. [`Self::assess`] fills it in.
    pub lost: BTreeMap<Risk, Vec<ObjectRef>>,
}

impl Plan {
    /// Adds a step.
    pub fn push(&mut self, step: Step) {
        self.steps.push(step);
    }

    /// Stops the whole plan from running.
    pub fn refuse(&mut self, reason: Fix) {
        self.refusals.push(reason);
    }

    /// Adds something that a person should know before agreeing.
    pub fn note(&mut self, note: impl Into<String>) {
        self.notes.push(note.into());
    }

    /// Whether there is nothing to do and nothing was refused.
    pub fn is_empty(&self) -> bool {
        self.steps.is_empty() && self.refusals.is_empty()
    }

    /// Every risk that some step takes.
    pub fn risks(&self) -> BTreeSet<Risk> {
        self.steps.iter().flat_map(|step| step.risks.iter().copied()).collect()
    }
}
