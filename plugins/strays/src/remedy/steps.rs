//! The steps that both a move and a removal take.

use argo_model::{Kind, Meta, names};
use argo_plan::{Change, Step, Target, annotation_path};

/// Keeps a controller from putting back a hook finalizer, or a mark, between two steps.
pub(super) fn pause(app: Target) -> Step {
    let summary = format!("Pause {}, so that no controller acts on it meanwhile", app.reference());
    Step::patch(summary, app, [Change::put(annotation_path(names::SKIP_RECONCILE), "true")]).if_present()
}

/// The steps that take an object's finalizers off, and the one that then deletes it.
pub(super) fn delete_alone(kind: &Kind, meta: &Meta) -> (Vec<Step>, Step) {
    Step::delete_alone(&Target::existing(kind, meta), &meta.finalizers)
}
