//! The plan of a restore.

use std::collections::HashMap;

use anyhow::Result;
use argo_model::{ObjectRef, kinds};
use argo_plan::{Action, Plan, Risk, Step, Target, Undo, Until};
use serde_json::json;

use super::order::{self, Stage};
use super::overlay::Overlay;
use super::{Comparison, Family, Pruning};
use crate::state::{Entry, StateKind};

/// Creates what is absent, overwrites what differs, and only then prunes.
///
/// `--undo` keeps old values in a plain file. So for an encrypted backup, `is_encrypted` leaves the way back to the
/// encrypted backup of the previous state alone.
pub(crate) fn plan(comparison: &Comparison, pruning: &Pruning<'_>, is_encrypted: bool) -> Result<Plan> {
    let mut plan = Plan::default();
    plan.steps.extend(comparison.absent_namespaces.iter().map(|name| create_namespace(name)));

    let differing: HashMap<ObjectRef, _> =
        comparison.differing().map(|(saved, live, overlay)| (saved.reference(), (live, overlay))).collect();
    let absent = comparison.absent().filter(|entry| !comparison.unserved.contains(&entry.kind));
    let mut entries: Vec<&Entry> = absent.chain(comparison.differing().map(|(saved, ..)| saved)).collect();
    order::sort(&mut entries, &Family::of(&comparison.backup));
    for saved in &entries {
        let step = match differing.get(&saved.reference()) {
            Some((live, overlay)) => overwrite(saved, live, overlay),
            None => create(saved)?,
        };
        // One refused object should not hold up the rest. But apps must not sync under the wrong settings, and
        // what is safe to prune was judged on the assumption that everything else comes back.
        let is_vital = Stage::of(saved) == Stage::Settings || !pruning.doomed.is_empty();
        plan.push(if is_vital { step } else { step.independent() });
    }
    plan.steps.extend(pruning.doomed.iter().flat_map(|entry| prune(entry)));

    for step in plan.steps.iter_mut().filter(|step| is_encrypted && step.risks.contains(&Risk::Delete)) {
        step.undo = Undo::Impossible("restore the encrypted backup of the previous state instead".to_owned());
    }
    if comparison.absent().any(|entry| Stage::of(entry) == Stage::Settings) {
        plan.note(
            "There is no argocd-cm, so Argo CD does not seem to be installed. If so, install it first: an install \
             made afterwards may overwrite these settings, and Helm may refuse them.",
        );
    } else if entries.iter().any(|entry| Stage::of(entry) == Stage::Parameters) {
        plan.note("Argo CD reads argocd-cmd-params-cm only as it starts, so restart its components afterwards.");
    }
    Ok(plan)
}

fn existing(live: &Entry) -> Target {
    Target { uid: Some(live.metadata.uid.clone()), ..new(live) }
}

fn new(entry: &Entry) -> Target {
    Target::to_be_created(&entry.kind.api(), &entry.metadata.namespace, entry.name())
}

fn create_namespace(name: &str) -> Step {
    let object = json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}});
    let target = Target::to_be_created(&kinds::NAMESPACE, "", name);
    Step::new(format!("Create {}", target.reference()), target, Action::Create(object))
        .undo(Undo::Impossible("deleting it would delete whatever has been put there since".to_owned()))
}

fn create(saved: &Entry) -> Result<Step> {
    let object = serde_json::to_value(saved.for_creation())?;
    Ok(Step::new(format!("Create {}", saved.reference()), new(saved), Action::Create(object)))
}

fn overwrite(saved: &Entry, live: &Entry, overlay: &Overlay) -> Step {
    let name = live.reference();
    let knock_on =
        saved.is_bundled_redis().then_some("the connection to Redis, until all of Argo CD has been restarted");
    Step::patch(format!("Overwrite {name}"), existing(live), overlay.edits.iter().cloned())
        .private()
        .risk(Risk::Delete, overlay.changes.iter().cloned().chain(knock_on.map(str::to_owned)))
        .undo_risks([Risk::Delete], [format!("the restored values of {name}")])
}

/// Removes an object and nothing that it made: its finalizers go first, and a set's apps are orphaned.
fn prune(live: &Entry) -> Vec<Step> {
    let (name, target) = (live.reference(), existing(live));
    let (mut steps, delete) = Step::delete_alone(&target, &live.metadata.finalizers);
    steps.push(delete.requested().risk(Risk::Delete, [format!("{name}, which is not in the backup")]));
    if live.kind == StateKind::ApplicationSet {
        // Until it has gone, its controller could make the apps that the next steps delete.
        steps.push(Step::new(format!("Wait until {name} has gone"), target, Action::Await(Until::Gone)));
    }
    steps
}
