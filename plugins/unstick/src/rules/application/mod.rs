//! An Application that holds one of Argo CD's finalizers.
//!
//! The controller goes through the stages below in order and stops at the first that it cannot pass, so only that
//! one is a cause.

mod attention;
mod cascade;
mod cluster;
mod hooks;
mod operation;
mod project;

use argo_insight::Install;
use argo_model::{Application, Condition, kinds, names};
use argo_report::Finding;
use argo_snapshot::Read;

use super::controller;
use crate::case::Case;
use crate::hold::{Cause, DELETION_STALLED, Hold, Remedy};
use crate::node::Node;

type Stage = for<'c, 'a> fn(&Deletion<'c, 'a>) -> Read<Vec<Hold<'a>>>;

const STAGES: &[Stage] = &[
    attention::unwatched,
    attention::no_controller,
    attention::paused,
    operation::check,
    project::check,
    cluster::check,
    hooks::before,
    cascade::check,
    hooks::after,
    unexplained,
];

/// One Application's deletion.
struct Deletion<'c, 'a> {
    case: &'c Case<'a>,
    node: &'c Node<'a>,
    app: &'a Application,
    install: &'c Install<'a>,
}

impl<'a> Deletion<'_, 'a> {
    /// The controller's last error. It outlives its cause, so a stage checks that cause before reporting it.
    fn error(&self) -> Option<&'a Condition> {
        self.app.condition("DeletionError")
    }

    /// Adds the remedy that lets the Application go and leaves its resources.
    fn released(&self, cause: Cause, also_at_stake: Option<String>) -> Read<Vec<Hold<'a>>> {
        let (remedy, resources) = crate::remedies::release(self.case, self.node, self.app, also_at_stake)?;
        Ok(cause.particulars(resources).remedy(remedy).alone())
    }
}

pub(super) fn check<'a>(case: &Case<'a>, node: &Node<'a>) -> Read<Vec<Hold<'a>>> {
    if !node.is(&kinds::APPLICATION) || !node.meta.finalizers.iter().any(|held| is_served(held)) {
        return Ok(Vec::new());
    }
    super::require_current_cluster(node)?;
    let (app, installs) = (node.view::<Application>(), case.installs());
    let Some(app) = app? else { return Ok(Vec::new()) };
    let deletion = Deletion { case, node, app, install: installs?.for_app(app) };
    // Most stages want the resources and the project, so they are asked for now rather than one round after another.
    let _ = (crate::inventory::Inventory::of(case, app), project::of(&deletion));
    STAGES
        .iter()
        .map(|stage| stage(&deletion))
        .find(|holds| !holds.as_ref().is_ok_and(Vec::is_empty))
        .unwrap_or(Ok(Vec::new()))
}

/// Whether the application controller acts on this finalizer.
pub(super) fn is_served(finalizer: &str) -> bool {
    let hook = finalizer.strip_suffix("/cleanup").unwrap_or(finalizer);
    names::is_cascade_finalizer(finalizer)
        || [names::PRE_DELETE_FINALIZER, names::POST_DELETE_FINALIZER].contains(&hook)
}

fn unexplained<'a>(deletion: &Deletion<'_, 'a>) -> Read<Vec<Hold<'a>>> {
    let Deletion { case, node, install, .. } = deletion;
    if let Some(cause) = controller::silent(case, node, install)? {
        return deletion.released(cause, None);
    }
    let retry = Remedy::resuming("Have the controller try again.", []);
    let Some(error) = deletion.error() else {
        return Ok(Cause::left_to(node, "Argo CD's controller").remedy((!node.is_fresh()).then_some(retry)).alone());
    };
    let summary = format!("Argo CD's last attempt to delete {node} failed, and it has not tried again with success.");
    let finding = Finding::new(DELETION_STALLED, node.reference(), summary)
        .likely()
        .evidence(format!("DeletionError: {}", error.message))
        .evidence("That error may be out of date: no check of its usual causes bears it out.");
    Ok(Cause::new(finding, "its last attempt failed").remedy(retry).alone())
}
