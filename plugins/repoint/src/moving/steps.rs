//! The steps of a move. Parents are patched first, so that none of them writes the old revision back meanwhile.

use argo_model::{Application, KindView, names, redact};
use argo_plan::{Action, Change, Check, Risk, Step, Target, Until, annotation_path};

use super::moved::{MovedObject, Route};
use super::tree::Tree;
use crate::fields::{Aspect, Field};
use crate::subject::Subject;

pub(super) fn of(tree: &Tree<'_>, to_terminate: &[&Application]) -> Vec<Step> {
    let patched = || tree.changing().filter(|member| member.route == Route::Patch);
    let mut steps: Vec<Step> = patched().map(|member| patch(tree, member)).collect();
    for app in to_terminate {
        // Ended before the revision has changed, the sync could be started again on the old one.
        let follower = tree.get(&app.reference()).filter(|member| matches!(member.route, Route::Follows(_)));
        steps.extend(follower.map(|member| {
            let checks =
                member.fields.iter().map(|field| Check::is(field.path.json_pointer(), tree.change.new_value(field)));
            wait(format!("Wait for {} to be moved by its parent", member.object), member, checks.collect())
        }));
        steps.push(Step::terminate_operation(Target::of(*app)));
    }
    // An Application that declares itself can show the new revision as Synced while it is moving itself back.
    for member in
        patched().filter(|member| member.parent_app().is_some_and(|parent| parent.reference() == member.object))
    {
        steps.push(wait(
            format!("Wait for {} to be compared", member.object),
            member,
            compared_on(member, |field| tree.change.new_value(field).to_owned()),
        ));
        steps.push(Step::refresh(member.subject.target()));
    }
    steps
}

fn patch(tree: &Tree<'_>, member: &MovedObject<'_>) -> Step {
    let change = tree.change;
    let refresh = match member.subject {
        // Without it a changed generator is resolved from cached refs, and may delete what has only just been merged.
        Subject::Set(_) => Some(Change::put(annotation_path(names::SET_REFRESH), "true")),
        // The controller's record of what it compared shows no values, dry source or project.
        Subject::App(app)
            if member.moves_values(change) || app.spec.source_hydrator.is_some() || member.moves(Aspect::Project) =>
        {
            Some(Change::put(annotation_path(names::REFRESH), "normal"))
        }
        Subject::App(_) => None,
    };
    // An undo shows the same words, and a URL is not recalled as a branch is.
    let from = change.shift(Aspect::Repository).map(|shift| format!(" from {}", redact::url(&shift.from)));
    let summary = format!("Move {}{} to {}", member.object, from.unwrap_or_default(), change.target());
    let mut step =
        Step::patch(summary, member.subject.target(), member.field_changes(change).into_iter().chain(refresh));
    step.after_undo = after_undo(tree, member);
    if member.moves(Aspect::Project) {
        step.after_undo.extend(member.subject.app().map(|app| Step::refresh(Target::of(app))));
        if member.inspection.is_some_and(|it| it.names_project) {
            let stake =
                format!("whatever {} renders differently, since it uses $ARGOCD_APP_PROJECT_NAME", member.object);
            return step.risk(Risk::Delete, [stake.clone()]).undo_risks([Risk::Delete], [stake]);
        }
    }
    step
}

/// A parent on a dead revision cannot carry its children back, so the reverse moves them itself.
fn after_undo(tree: &Tree<'_>, top: &MovedObject<'_>) -> Vec<Step> {
    let change = tree.change;
    let mut steps = Vec::new();
    for member in tree.below(top).filter(|member| member.changes_nothing_else() && !member.fields.is_empty()) {
        if member.route == Route::Patch
            && tree.changing_parent(member).and_then(MovedObject::spec).is_none_or(|spec| spec.auto_sync().is_none())
        {
            continue;
        }
        let back = member
            .plain_fields()
            .map(|field| Change::replace(field.path.json_pointer(), change.new_value(field), field.written()));
        let summary = format!("Move {} back to {}", member.object, change.origin());
        // Until the parent has been compared again, it may still heal its children to the new revision.
        let parent =
            tree.changing_parent(member).filter(|parent| parent.subject.app().is_some() && !parent.fields.is_empty());
        let settled = parent.map(|parent| {
            wait(
                format!("Wait for {} to be compared", parent.object),
                parent,
                compared_on(parent, |field| field.written().to_owned()),
            )
        });
        steps.extend(settled.filter(|settled| !steps.contains(settled)));
        steps.push(Step::patch(summary, member.subject.target(), back).if_present());
    }
    steps
}

fn wait(summary: String, member: &MovedObject<'_>, all: Vec<Check>) -> Step {
    Step::new(summary, member.subject.target(), Action::Await(Until::Holds { all, then: Vec::new() }))
}

/// That the controller has compared the moving fields of its sources with these values in them.
fn compared_on(member: &MovedObject<'_>, value: impl Fn(&Field) -> String) -> Vec<Check> {
    let checks = member.plain_fields().filter_map(|field| {
        let pointer = field.path.json_pointer();
        let compared = format!("/status/sync/comparedTo/source{}", pointer.strip_prefix("/spec/source")?);
        let expected = value(field);
        (!pointer.contains("Hydrator"))
            .then(|| Check::is(compared, Some(expected).filter(|expected| !expected.is_empty())))
    });
    checks.collect()
}
