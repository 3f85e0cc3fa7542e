//! What the rules of a move foresee, and the plan is made from.

use std::collections::HashSet;

use argo_cli::Analysis;
use argo_model::ObjectRef;
use argo_report::{Diagnosis, Finding, Fix};
use argocd::consequences::Effect;

/// How many items a finding lists in words. `related` and the plan have them all.
const MOST_ITEMS: usize = 20;

#[derive(Default)]
pub(super) struct Forecast {
    pub(super) analysis: Analysis,
    /// What Argo CD will do once the patches are in.
    pub(super) effects: Vec<Effect>,
    /// The objects that would not stay moved, or not arrive.
    pub(super) contested: HashSet<ObjectRef>,
    /// The Applications that their sets would delete.
    pub(super) deleted: HashSet<ObjectRef>,
}

impl Forecast {
    pub(super) fn new(diagnosis: Diagnosis, effects: Vec<Effect>) -> Self {
        Self { analysis: diagnosis.into(), effects, ..Self::default() }
    }

    pub(super) fn report(&mut self, finding: Finding) {
        self.analysis.diagnosis.push(finding);
    }

    pub(super) fn refuse(&mut self, reason: String) {
        self.analysis.plan.refuse(Fix::new(reason));
    }
}

/// The first few facts, and a count of the rest.
pub(crate) fn at_most(facts: impl IntoIterator<Item = String>) -> Vec<String> {
    let mut facts = facts.into_iter();
    let mut shown: Vec<String> = facts.by_ref().take(MOST_ITEMS).collect();
    shown.extend(Some(facts.count()).filter(|&more| more > 0).map(|more| format!("And {more} more.")));
    shown
}
