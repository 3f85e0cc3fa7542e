//! A running sync keeps its own copy of the source, and goes on applying the old revision after a move.

use std::collections::BTreeMap;

use argo_model::application::Phase;
use argo_model::{Application, KindView};
use argo_report::{Finding, Fix, Severity};
use argo_rules::codes::OPERATION_OUTDATED;
use argo_rules::{Findings, Rule};
use argo_snapshot::Read;
use argocd::source::revision::or_head;

use crate::fields::{Aspect, Shift};
use crate::moving::forecast::Forecast;
use crate::moving::tree::Tree;
use crate::objection::MoveFinding;
use crate::request::Change;
use crate::subject::{Subject, argument};

pub(super) const RULE: Rule<Forecast> = Rule { name: "running syncs", codes: &[OPERATION_OUTDATED], check };

fn check(forecast: &Forecast<'_>, found: &mut Findings<MoveFinding>) -> Read<()> {
    for app in forecast.outdated {
        let is_ended = forecast.terminates && is_running(app);
        let finding = outdated_finding(app, forecast.tree.change);
        found.extend(
            finding.map(|it| if is_ended { Finding { fixes: Vec::new(), ..it }.severity(Severity::Info) } else { it }),
        );
    }
    Ok(())
}

pub(in crate::moving) fn is_running(app: &Application) -> bool {
    app.status.operation_state.as_ref().is_some_and(|state| state.phase == Phase::Running)
}

/// The apps of a move whose sync is outdated. One that an earlier run moved counts too.
pub(in crate::moving) fn outdated_operations<'a>(tree: &Tree<'a>, selected: &[Subject<'a>]) -> Vec<&'a Application> {
    let is_on_new = |subject: &Subject<'a>| {
        subject.all_fields().iter().any(|field| tree.change.reaches(field) && tree.filter.admits_repo(field))
    };
    let is_syncing = |subject: &Subject<'a>| subject.app().is_some_and(|app| app.operation.is_some());
    let moved = selected
        .iter()
        .copied()
        .filter(is_syncing)
        .filter(|subject| tree.get(&subject.reference()).is_none() && is_on_new(subject));
    let apps = tree.changing().map(|member| member.subject).chain(moved).filter_map(Subject::app);
    let outdated = apps.filter(|app| outdated_finding::<()>(app, tree.change).is_some());
    BTreeMap::from_iter(outdated.map(|app| (app.reference(), app))).into_values().collect()
}

pub(in crate::moving) fn outdated_finding<D: Default>(app: &Application, change: &Change) -> Option<Finding<D>> {
    let asked = app.operation.as_ref()?.sync.as_ref().filter(|sync| !sync.dry_run)?;
    let state = app.status.operation_state.as_deref();
    // The request stays in place until the controller has wound the sync up.
    if state.is_some_and(|state| state.phase == Phase::Terminating) {
        return None;
    }
    let state = state.filter(|state| state.phase == Phase::Running);
    let result = state.and_then(|state| state.sync_result.as_ref());
    let sources = asked.source.as_deref().into_iter().chain(&asked.sources);
    let sources = sources.chain(result.into_iter().flat_map(|result| result.source.iter().chain(&result.sources)));
    let is_asked_for = |shift: &Shift| asked.all_revisions().iter().any(|revision| shift.leaves(or_head(revision)));
    let is_outdated = sources.filter(|source| !source.repo_url.is_empty()).any(|source| change.leaves_source(source))
        || change.shift(Aspect::Repository).is_none() && change.shift(Aspect::Revision).is_some_and(is_asked_for);
    is_outdated.then_some(())?;

    let (object, old) = (app.reference(), change.origin());
    let summary = format!("A sync of {object} is running on {old}, and would go on applying that after the move.");
    let command = format!("{} --terminate-sync", change.command(&argument(&object)));
    let finding = Finding::new(OPERATION_OUTDATED, object, summary)
        .severity(Severity::Warning)
        .facts(
            state
                .filter(|state| state.retry_count > 0)
                .map(|state| format!("It keeps failing, and is at retry {}.", state.retry_count)),
        )
        .fix(
            Fix::new(
                "Terminate it right after the patch. That stops its hooks; auto-sync then applies the new revision.",
            )
            .command(command),
        );
    Some(finding)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_sync_that_is_being_terminated_is_no_longer_a_problem() {
        let is_reported = |phase: &str| {
            let app =
                json!({"operation": {"sync": {"revision": "old"}}, "status": {"operationState": {"phase": phase}}});
            outdated_finding::<()>(&serde_json::from_value(app).unwrap(), &Change::new("old", "main")).is_some()
        };
        assert_eq!(["Running", "Terminating"].map(is_reported), [true, false]);
    }
}
