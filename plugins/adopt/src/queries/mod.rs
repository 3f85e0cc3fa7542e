//! The inputs that hold secrets: the rendered chart, whole live objects and release records. Each query reads them
//! while collecting, and answers with a conclusion that is safe to capture.

mod chart;
mod compare;
mod dry_run;
mod listing;
mod refusal;

pub(crate) use chart::{Chart, Outline, Pair, Rendered};
pub(crate) use compare::{Compare, Comparison};
pub(crate) use dry_run::DryRun;
pub(crate) use listing::{Listed, Listing};
pub(crate) use refusal::Verdict;
