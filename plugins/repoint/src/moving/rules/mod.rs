//! What a move would do, and why it may have to be refused.

mod appset_owned;
mod deleted_apps;
mod external_owner;
mod old_in_git;
mod operation;
mod parent_reverts;
mod passed_down;
mod prune;
mod target;
mod will_repoint;

use std::collections::{HashMap, HashSet};

use argo_cli::Analysis;
use argo_model::ObjectRef;
use argo_report::{Code, Diagnosis, Finding, Fix};

pub(super) use self::operation::{outdated_finding, outdated_operations};
pub(crate) use self::passed_down::REVISION_PASSED_DOWN;
pub(crate) use self::will_repoint::WILL_REPOINT;
use super::tree::Tree;

/// A rule passes over what an earlier one has found deleted or contested, so the order matters.
const RULES: [fn(&Tree<'_>, &mut Forecast); 10] = [
    target::check_revision,
    deleted_apps::check,
    target::check_sources,
    old_in_git::check,
    parent_reverts::check,
    appset_owned::check,
    prune::check,
    passed_down::check,
    external_owner::check,
    will_repoint::check,
];

/// The warnings that a patch does not settle.
pub(super) const LASTING: [Code; 2] = [parent_reverts::PARENT_REVERTS, external_owner::EXTERNAL_OWNER];

/// How many items a finding lists in words. `related` and the plan have them all.
const MOST_ITEMS: usize = 20;

/// What the rules foresee.
#[derive(Default)]
pub(super) struct Forecast {
    pub(super) analysis: Analysis,
    /// What may be deleted, by the object whose patch sets that off.
    pub(super) at_stake: HashMap<ObjectRef, Vec<String>>,
    /// The Applications that prune by themselves, and whose new manifests only the controller can render.
    pub(super) unpreviewed: Vec<ObjectRef>,
    /// The objects that would not stay moved, or not arrive.
    contested: HashSet<ObjectRef>,
    /// The Applications that their sets would delete.
    deleted: HashSet<ObjectRef>,
}

impl Forecast {
    pub(super) fn new(diagnosis: Diagnosis) -> Self {
        Self { analysis: diagnosis.into(), ..Self::default() }
    }

    fn report(&mut self, finding: Finding) {
        self.analysis.diagnosis.push(finding);
    }

    fn refuse(&mut self, reason: String) {
        self.analysis.plan.refuse(Fix::new(reason));
    }
}

pub(super) fn run(tree: &Tree<'_>, forecast: &mut Forecast) {
    RULES.iter().for_each(|rule| rule(tree, forecast));
}

/// Only the rules that fill in what is at stake.
pub(super) fn run_for_losses(tree: &Tree<'_>, forecast: &mut Forecast) {
    deleted_apps::check(tree, forecast);
    prune::check(tree, forecast);
}

/// The first few facts, and a count of the rest.
fn at_most(facts: impl IntoIterator<Item = String>) -> Vec<String> {
    let mut facts = facts.into_iter();
    let mut shown: Vec<String> = facts.by_ref().take(MOST_ITEMS).collect();
    shown.extend(Some(facts.count()).filter(|&more| more > 0).map(|more| format!("And {more} more.")));
    shown
}
