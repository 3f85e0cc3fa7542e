//! An undo is a move too. What it would delete depends on what has been deployed since, so that is judged afresh.

use std::collections::{HashMap, HashSet};

use argo_model::ObjectRef;
use argo_plan::{Action, Change as FieldChange, Plan, Risk, Step};
use argo_report::Diagnosis;
use argo_snapshot::Read;

use super::forecast::Forecast;
use super::mover::Mover;
use super::rules;
use super::tree::Tree;
use crate::inputs::Repos;
use crate::request::{Change, Filter};
use crate::revision::{Resolution, or_head, quoted};
use crate::subject::Subject;

/// Replaces the risks in a journal's plan with those that it has now.
pub(crate) fn reassess(repos: Repos<'_>, plan: &mut Plan) -> Read<()> {
    let Some(change) = change_of(plan) else { return Ok(()) };
    let mut pointers: HashMap<ObjectRef, HashSet<String>> = HashMap::new();
    for step in plan.steps.iter().filter(|step| spec_changes(step).next().is_some()) {
        let paths = spec_changes(step).map(|(path, _)| path.to_owned());
        pointers.entry(step.target.reference()).or_default().extend(paths);
    }
    let subjects: Vec<_> = pointers.keys().map(|object| Subject::get(repos.snapshot, object)).collect();
    let subjects: Vec<Subject<'_>> = subjects.into_iter().collect::<Read<Vec<_>>>()?.into_iter().flatten().collect();
    let filter = Filter { pointers, ..Filter::default() };
    let mut forecast = Forecast::new(Diagnosis::default());
    let tree = Tree::grow(repos, &change, &filter, &subjects)?;
    rules::run_for_losses(&tree, &mut forecast);
    for step in plan.steps.iter_mut().filter(|step| spec_changes(step).next().is_some()) {
        step.at_stake = forecast.at_stake.remove(&step.target.reference()).unwrap_or_default();
        step.risks = (!step.at_stake.is_empty()).then_some(Risk::Delete).into_iter().collect();
        step.at_stake.extend(tree.get(&step.target.reference()).and_then(|mover| dead_end(repos, mover, &change.to)));
    }
    Ok(())
}

/// The usual reason for a move is that the old revision has gone.
fn dead_end(repos: Repos<'_>, mover: &Mover<'_>, revision: &str) -> Option<String> {
    let is_gone = |repo| repos.refs(repo).is_ok_and(|refs| matches!(refs.resolve(revision), Resolution::Missing));
    let repo = &mover.fields.iter().find(|field| is_gone(&field.repo))?.repo;
    Some(format!("{} does not exist in {repo}, so {} will not render.", quoted(revision), mover.object))
}

/// The move that a plan makes. `None` if it only edits files or `helm.values`.
fn change_of(plan: &Plan) -> Option<Change> {
    let changes = || plan.steps.iter().flat_map(spec_changes);
    let is_value = |path: &str| ["/helm/", "/elements/", "/values/"].iter().any(|part| path.contains(part));
    let include_values = changes().any(|(path, _)| is_value(path));
    changes().find_map(|(_, change)| {
        let FieldChange::Replace { from, to, .. } = change else { return None };
        Some(Change { include_values, ..Change::new(from.as_str()?, or_head(to.as_str().unwrap_or_default())) })
    })
}

fn spec_changes(step: &Step) -> impl Iterator<Item = (&str, &FieldChange)> {
    let changes = if let Action::Patch(changes) = &step.action { changes.as_slice() } else { &[] };
    changes.iter().filter_map(|change| {
        let (FieldChange::Replace { path, .. } | FieldChange::Put { path, .. } | FieldChange::Edit { path, .. }) =
            change;
        path.starts_with("/spec/").then_some((path.as_str(), change))
    })
}
