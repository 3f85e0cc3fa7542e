//! The steps that carry out one app's remedies.

use argo_model::{KindView, names};
use argo_plan::{Action, Change, Check, Plan, Risk, Step, Target, Undo, Until, annotation_path};
use argo_rules::commands;
use argo_snapshot::Read;
use argocd::Revert;
use argocd::owner::creator;

use super::amendment::Amendment;
use super::{advice, sync};
use crate::finding::Remedy;
use crate::state::AppState;

pub(crate) fn add_steps(state: &AppState<'_>, remedies: &[&Remedy], plan: &mut Plan) -> Read<()> {
    if remedies.is_empty() {
        return Ok(());
    }
    let (app, name) = (Target::of(state.app), state.name());
    let amendment = Amendment::of(state, remedies);
    let mut steps = Vec::new();
    if !amendment.is_empty() {
        if !may_amend(state, &amendment, plan)? {
            return Ok(());
        }
        let step = Step::patch(format!("Set on the Application {name}"), app.clone(), amendment.changes(state)?);
        steps.push(
            step.details(amendment.yaml().lines())
                .at_stake(amendment.side_effect(state))
                .after_undo(Step::refresh(app.clone())),
        );
    }
    for remedy in remedies {
        steps.extend(match remedy {
            Remedy::Overlook { target, options } => {
                Some(overlook(target, options.as_deref()).after_undo(Step::refresh(app.clone())))
            }
            Remedy::Terminate => {
                let stake = format!("Any running hooks of {name} are deleted, and its later waves are not applied.");
                Some(Step::terminate_operation(app.clone()).risk(Risk::SkipCleanup, [stake]))
            }
            _ => None,
        });
    }
    let sync = sync::step(state, remedies, &amendment, plan)?;
    if remedies.contains(&&Remedy::HardRefresh) {
        let change = Change::put(annotation_path(names::REFRESH), "hard");
        steps.push(Step::patch(format!("Hard-refresh {name}"), app, [change]).undo(Undo::Nothing));
    } else if let Some(sync) = sync {
        if state.is_between_retries() && !remedies.contains(&&Remedy::Terminate) {
            // Retries keep the old options. Nothing is lost by ending them, since the new sync starts from the top.
            steps.push(Step::terminate_operation(app.clone()).undo(Undo::Nothing));
        }
        if state.is_syncing() {
            let ended = Until::Holds { all: vec![Check::absent("/operation")], then: Vec::new() };
            steps.push(Step::new(format!("Wait for the sync of {name} to end"), app, Action::Await(ended)));
        }
        steps.push(sync);
    } else if !steps.is_empty() {
        // A new annotation alone starts no comparison.
        steps.push(Step::refresh(app));
    }
    plan.steps.extend(steps);
    Ok(())
}

/// Says where the amendment belongs, and whether it would last if it were made here.
fn may_amend(state: &AppState<'_>, amendment: &Amendment, plan: &mut Plan) -> Read<bool> {
    let name = state.name();
    match amendment.keeper(state)? {
        Some(keeper) if keeper.revert == Revert::Never => {
            plan.note(format!(
                "Git will not have this change. Commit it to {name} too, in {}.",
                keeper.parent.location()
            ));
        }
        Some(keeper) if state.is_named() => {
            plan.refuse(advice::commit(state, "This cannot be fixed on the live app", amendment, &keeper));
            return Ok(false);
        }
        // One app that has to be fixed in Git should not stop the rest of a fleet.
        Some(keeper) => {
            plan.note(format!(
                "{name} is left out, since {} would revert it; `{}` prints the YAML to commit.",
                keeper.parent.reference(),
                commands::explain(&state.app.reference(), "")
            ));
            return Ok(false);
        }
        None => {
            if let Some(tool) = creator(&state.app.metadata).filter(|tool| tool.keeps_a_copy) {
                plan.note(format!(
                    "{name} comes from {}. Make the same change there, or its next run may undo this.",
                    tool.name
                ));
            }
        }
    }
    Ok(true)
}

fn overlook(target: &Target, options: Option<&str>) -> Step {
    let all: Vec<&str> = options.into_iter().filter(|it| !it.is_empty()).chain(["IgnoreExtraneous"]).collect();
    let change = Change::replace(annotation_path(names::COMPARE_OPTIONS), options, all.join(","));
    Step::patch(format!("Mark {} as IgnoreExtraneous", target.reference()), target.clone(), [change])
}
