//! What evaluating a set comes to. None of it holds a parameter's value, but for those that go into a name.

use std::fmt::Display;

use argo_model::Application;
use argo_snapshot::Gap;
use serde::{Deserialize, Serialize};

/// What a set generates, and what goes wrong on the way.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Generation {
    /// What the inputs that do render give.
    pub apps: Vec<Generated>,
    /// Any one of these stops the whole set.
    pub faults: Vec<Fault>,
    /// The generators that give no parameters.
    pub empty: Vec<Empty>,
    /// The files that a Git generator nearly takes, though it does take others.
    pub missed: Vec<Missed>,
    /// The files and folders that a Git generator would take, but for an exclusion.
    pub excluded: Vec<Missed>,
    /// The first placeholder that is left in each field which Argo CD itself reads.
    pub placeholders: Vec<Placeholder>,
    /// The template of the apps' names.
    pub name_template: String,
}

/// One app, and where it comes from.
#[derive(Serialize, Deserialize)]
pub struct Generated {
    /// The file, folder, cluster or element.
    pub input: String,
    /// What the template makes of it.
    pub app: Application,
}

/// Why Argo CD generates nothing.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[expect(missing_docs, reason = "each variant's comment covers its fields")]
pub enum Fault {
    /// A Git generator's revision does not exist.
    Revision { repo: String, revision: String },
    /// A generator fails, for a reason that names its input.
    Generator { kind: String, reason: String },
    /// The template fails for one input.
    Template { input: String, reason: String },
}

/// A generator that gives nothing.
#[derive(Serialize, Deserialize)]
pub struct Empty {
    /// Its kind, and what it looks for.
    pub generator: String,
    /// What nearly matches, as a sentence.
    pub near: Option<String>,
}

/// A path that a Git generator does not take.
#[derive(Clone, Serialize, Deserialize)]
pub struct Missed {
    /// The pattern that nearly matches it, or that excludes it.
    pub pattern: String,
    /// The file or the folder.
    pub path: String,
}

/// A placeholder that was not filled in.
#[derive(Serialize, Deserialize)]
pub struct Placeholder {
    /// Where it is in the app.
    pub field: String,
    /// As the template has it.
    pub written: String,
    /// The first input that lacks it.
    pub input: String,
    /// Whether it is in Go's dialect, and `goTemplate` is off.
    pub wants_go: bool,
    /// A parameter that may be meant.
    pub near: Option<String>,
}

/// Why an evaluation ends early.
pub(super) enum Stop {
    /// It would for Argo CD too.
    Fails(Fault),
    Unknown(Gap),
}

impl From<Gap> for Stop {
    fn from(gap: Gap) -> Self {
        Self::Unknown(gap)
    }
}

impl Stop {
    pub(super) fn generator(kind: &str, reason: impl Display) -> Self {
        Self::Fails(Fault::Generator { kind: kind.to_owned(), reason: reason.to_string() })
    }
}

/// Why a template gives no text. No reason quotes a parameter.
#[derive(Debug, PartialEq)]
pub(super) enum Unrendered {
    /// Go would fail too.
    Fails(String),
    Unmodelled(String),
}

impl Unrendered {
    pub(super) fn stop(self, fault: impl FnOnce(String) -> Fault) -> Stop {
        match self {
            Self::Fails(reason) => Stop::Fails(fault(reason)),
            Self::Unmodelled(reason) => unevaluated(reason).into(),
        }
    }
}

pub(super) fn unevaluated(reason: impl Display) -> Gap {
    Gap::unavailable(format_args!("only Argo CD can evaluate it, since {reason}"))
}
