//! The steps that both a move and a removal take.

use argo_cluster::Propagation;
use argo_model::{Kind, Meta, kinds, names};
use argo_plan::{Action, Change, Risk, Step, Target, annotation_path};

/// Keeps a controller from putting back a hook finalizer, or a mark, between two steps.
pub(super) fn pause(app: Target) -> Step {
    let summary = format!("Pause {}, so that no controller acts on it meanwhile", app.reference());
    Step::patch(summary, app, [Change::put(annotation_path(names::SKIP_RECONCILE), "true")]).if_present()
}

/// The steps that delete an object alone. Its finalizers go first, so that no cascade can ever start.
pub(super) fn delete_alone(kind: &Kind, meta: &Meta, skips_hooks: bool) -> (Vec<Step>, Step) {
    let target = Target::existing(kind, meta);
    let strips = meta.finalizers.iter().map(|finalizer| {
        let step = Step::remove_finalizer(target.clone(), finalizer);
        match (finalizer.starts_with(names::RESOURCES_FINALIZER), names::is_argocd_finalizer(finalizer)) {
            (false, true) if skips_hooks => {
                step.risk(Risk::SkipCleanup, ["its delete hooks, which will not run".to_owned()])
            }
            (false, false) => step.risk(Risk::SkipCleanup, [format!("whatever {finalizer} was to clean up")]),
            _ => step,
        }
    });
    // An ApplicationSet owns its Applications, which the garbage collector would otherwise delete.
    let propagation = if *kind == kinds::APPLICATION_SET { Propagation::Orphan } else { Propagation::Background };
    (strips.collect(), Step::new(format!("Delete {}", target.reference()), target.clone(), Action::Delete(propagation)))
}
