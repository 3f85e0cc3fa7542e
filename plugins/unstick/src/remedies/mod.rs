//! The remedies that several causes share.

mod project;
mod release;
pub(crate) mod suspension;

use argo_model::names;
use argo_plan::{Action, Change, Step, Undo, annotation_path};
pub(crate) use project::{change_project, move_terminating_app};
pub(crate) use release::release;

use crate::node::Node;

/// Writes to a project, because its controller looks at it again only when it changes.
pub(crate) fn touch(project: &Node<'_>) -> Step {
    let change = Change::put(touched_path(), &*project.meta.resource_version);
    Step::patch(format!("Touch {project}, so that the controller looks at it again"), project.target(), [change])
        .if_present()
        .undo(Undo::Nothing)
}

/// Whether a step only draws the controller's attention to a project.
pub(crate) fn is_nudge(step: &Step) -> bool {
    matches!(&step.action, Action::Patch(changes) if matches!(changes.as_slice(), [Change::Put { path, .. }] if *path == touched_path()))
}

fn touched_path() -> String {
    annotation_path(&format!("{}touched", names::OWN_PREFIX))
}
