//! An ApplicationSet that holds the resources finalizer, which its own controller removes.

use argo_insight::Role;
use argo_model::{Object, kinds, names};
use argo_plan::Step;
use argo_snapshot::{Read, Scope};

use super::controller;
use crate::case::Case;
use crate::hold::{self, Cause, Hold, Remedy};
use crate::node::Node;

pub(super) fn check<'a>(case: &Case<'a>, node: &Node<'a>) -> Read<Vec<Hold<'a>>> {
    if !node.is(&kinds::APPLICATION_SET) || !node.meta.has_finalizer(names::RESOURCES_FINALIZER) {
        return Ok(Vec::new());
    }
    node.require_current_cluster()?;
    let namespace = &node.meta.namespace;
    let apps = case.snapshot.list_as::<Object>(&kinds::APPLICATION, &Scope::namespace(namespace));
    let installs = case.installs()?;
    let owned = apps?.iter().filter(|app| app.metadata.owner_references.iter().any(|owner| owner.uid == node.meta.uid));
    let owned: Vec<_> = owned.map(|app| Node::new(node.cluster, &kinds::APPLICATION, &app.metadata)).collect();
    let mut holds = hold::waits_for(owned.iter().cloned());
    let cause = match installs.iter().find(|install| install.watches_sets(namespace)) {
        Some(install) => controller::absent(case, node, install, Role::ApplicationSetController)?,
        None => Some(controller::unwatched(
            case,
            node,
            installs.iter().map(|install| install.application_sets.describe(&install.home)).collect(),
        )?),
    };
    let is_idle = holds.is_empty().then(|| Cause::left_to(node, "Argo CD's ApplicationSet controller"));
    if let Some(cause) = cause.or(is_idle) {
        let doomed = owned
            .iter()
            .filter(|app| !app.meta.is_terminating())
            .map(|app| format!("Kubernetes then deletes {app}, and its finalizers decide what goes with it"));
        let step = Step::remove_finalizer(node.target(), names::RESOURCES_FINALIZER).at_stake(doomed);
        let remedy = Remedy::resuming(
            "Remove the finalizer. The set's Applications then go together, in no particular order.",
            [step],
        );
        let is_working = cause.is_transient() && node.is_fresh();
        holds.push(cause.remedy((!is_working).then_some(remedy)).into());
    }
    Ok(holds)
}
