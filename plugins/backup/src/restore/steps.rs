//! The plan of a restore.

use std::collections::HashMap;

use anyhow::Result;
use argo_cluster::Propagation;
use argo_model::application::ApplicationSpec;
use argo_model::{Application, ObjectRef, kinds, names, text};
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
    let automated: Vec<_> = comparison.absent().filter(|entry| syncs_itself(entry)).map(Entry::name).collect();
    if !automated.is_empty() {
        plan.note(format!("Auto-sync deploys what is in Git now for {}.", text::list(automated, 5)));
    }
    Ok(plan)
}

fn existing(live: &Entry) -> Target {
    Target { uid: Some(live.metadata.uid.clone()), ..new(live) }
}

fn new(entry: &Entry) -> Target {
    Target::to_be_created(&entry.kind.api(), &entry.metadata.namespace, entry.name())
}

fn syncs_itself(entry: &Entry) -> bool {
    entry.kind == StateKind::Application && entry.field::<ApplicationSpec>("spec").auto_sync().is_some()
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
    let knock_on = if overlay.changes_spec && syncs_itself(saved) {
        Some("its workloads, which auto-sync will then change")
    } else if overlay.changes_spec && saved.kind == StateKind::ApplicationSet {
        Some("its apps: any that it no longer generates is deleted, and may take its workloads along")
    } else if overlay.changes_labels && saved.secret_type() == Some("cluster") {
        Some("the apps of any ApplicationSet that selects this cluster by label, and their workloads")
    } else if saved.is_bundled_redis() {
        Some("the connection to Redis, until all of Argo CD has been restarted")
    } else {
        None
    };
    Step::patch(format!("Overwrite {name}"), existing(live), overlay.edits.iter().cloned())
        .private()
        .risk(Risk::Delete, overlay.changes.iter().cloned().chain(knock_on.map(str::to_owned)))
        .undo_risks([Risk::Delete], [format!("the restored values of {name}")])
}

/// Removes an object and nothing that it made: its finalizers go first, and a set's apps are orphaned.
fn prune(live: &Entry) -> Vec<Step> {
    let (name, target) = (live.reference(), existing(live));
    let release = |finalizer: &String| {
        let step = Step::remove_finalizer(target.clone(), finalizer);
        if names::is_cascade_finalizer(finalizer) {
            step
        } else {
            step.risk(Risk::SkipCleanup, [format!("the deletion hooks of {name}")])
        }
    };
    let mut steps: Vec<Step> = live.metadata.finalizers.iter().map(release).collect();

    let is_set = live.kind == StateKind::ApplicationSet;
    let propagation = if is_set { Propagation::Orphan } else { Propagation::Background };
    let mut delete = Step::new(format!("Delete {name}"), target.clone(), Action::Delete(propagation))
        .risk(Risk::Delete, [format!("{name}, which is not in the backup")]);
    let app = live.view::<Application>().filter(|_| live.kind == StateKind::Application);
    if let Some(resources) = app.map(|app| app.status.resources).filter(|resources| !resources.is_empty()) {
        let left = resources.iter().map(|it| ObjectRef::new("", &it.kind, &it.namespace, &it.name).to_string());
        delete = delete.risk(Risk::Orphan, left.map(|resource| format!("{resource} stays, unmanaged")));
    }
    steps.push(delete);
    if is_set {
        // Until it has gone, its controller could make the apps that the next steps delete.
        steps.push(Step::new(format!("Wait until {name} has gone"), target, Action::Await(Until::Gone)));
    }
    steps
}
