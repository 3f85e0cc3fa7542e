//! From a backup and a cluster to the steps that make the cluster match.

mod comparison;
mod family;
mod order;
mod overlay;
mod projects;
mod prune;
mod question;
mod steps;

pub(crate) use comparison::{Comparison, Standing};
pub(crate) use family::Family;
pub(crate) use projects::changed_projects;
pub(crate) use prune::Pruning;
pub(crate) use question::Question;
pub(crate) use steps::plan;
