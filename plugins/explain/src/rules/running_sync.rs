//! A sync is under way, and until it ends no other can start.

use argo_model::application::{HealthStatus, OperationState, Phase, SyncStatus};
use argo_model::failure::{Awaited, Failure};
use argo_model::text::{count, duration, shell_quote};
use argo_model::{KindView, ObjectRef, kinds, names};
use argo_report::{Code, Finding, Fix, Part, Severity};
use argo_rules::codes::OPERATION_OUTDATED;
use argo_rules::{Findings, Rule, commands};
use argo_snapshot::{Read, ReadExt};
use argocd::source::is_as_syncing;
use argocd::source::revision::short_revisions;
use argocd::versions::Behaviour;

use super::provisioning;
use super::wording::{in_destination, inspect, quote};
use crate::finding::{AppFinding, Remedied, Remedy};
use crate::question::Chosen;
use crate::state::AppState;

const SYNC_WAITING: Code = Code::warning("sync-waiting");

pub(super) const RULE: Rule<AppState> =
    Rule { name: "the running sync", codes: &[SYNC_WAITING, OPERATION_OUTDATED], check };

fn check(state: &AppState<'_>, found: &mut Findings<AppFinding>) -> Read<()> {
    if !state.is_syncing() {
        return Ok(());
    }
    let Some(sync) = state.last_sync().filter(|sync| matches!(sync.phase, Phase::Running | Phase::Terminating)) else {
        let finding =
            Finding::new(SYNC_WAITING, state.app.reference(), "A sync has been asked for, and has not started yet.");
        found.push(
            finding
                .severity(if matches!(state.question.chosen, Chosen::Fleet) {
                    Severity::Info
                } else {
                    Severity::Warning
                })
                .grouped_by(())
                .beside(Part::Reconciling(state.app.reference()))
                .breaks([Part::Syncing(state.app.reference())]),
        );
        return Ok(());
    };
    // In a survey, a wave that is coming up is everyday work.
    let is_routine = matches!(state.question.chosen, Chosen::Fleet)
        && !state.is_overdue(sync.started_at)
        && !matches!(
            Failure::of(&sync.message),
            Failure::Waiting { until: Awaited::Hook | Awaited::PruneConfirmation, .. }
        );
    let waiting = waiting(state, sync)?
        .map(|it| if is_routine && it.severity == Severity::Warning { it.severity(Severity::Info) } else { it });
    let awaited = waiting.as_ref().map(|finding| finding.object.clone());
    let outdated = match outdated(state, sync, awaited.clone()) {
        // In a repository that many apps share, most commits are for the others, and a new sync would fare no better.
        Some(_) if is_as_syncing(state.snapshot, state.install, state.app).if_readable()? == Some(true) => None,
        outdated => outdated,
    };
    // That a fix in Git cannot arrive matters more than what the old sync waits for.
    let syncing = Part::Syncing(state.app.reference());
    let head = if outdated.is_some() { Some(syncing.clone()) } else { awaited.map(Part::Object) };
    let waiting = waiting.map(|finding| head.into_iter().fold(finding, Finding::beside).breaks([syncing]));
    found.extend(outdated.into_iter().chain(waiting));
    Ok(())
}

fn outdated(state: &AppState<'_>, sync: &OperationState, awaited: Option<ObjectRef>) -> Option<AppFinding> {
    let (running, current) = (sync.sync_result.as_ref()?.all_revisions(), state.app.status.sync.all_revisions());
    let refreshes = sync.operation.retry.refresh && state.install.release().may_have(Behaviour::RetryRefreshes);
    if refreshes && state.is_between_retries()
        || running == current
        || running.is_empty()
        || state.is(SyncStatus::Unknown)
        || sync.phase != Phase::Running
    {
        return None;
    }
    let summary = format!(
        "A sync of {} is still running, so the newer {} cannot start.",
        short_revisions(running),
        state.revision()
    );
    let finding = Finding::new(OPERATION_OUTDATED, state.app.reference(), summary)
        .evidence(if refreshes {
            "retry.refresh takes a new commit only once an attempt has failed, and this one still waits."
        } else {
            "A running sync keeps its commit, even through retries, so a fix in Git does not reach it."
        })
        .evidence(quote(&sync.message))
        .related(awaited.clone());
    let finding = awaited.map(Part::Object).into_iter().fold(finding, Finding::beside);
    Some(
        finding
            .grouped_by(())
            .summed_up_as("Syncs of older commits are still running, so newer ones cannot start.")
            .breaks([Part::Syncing(state.app.reference())])
            .remedy(Remedy::Terminate),
    )
}

/// `None` between the retries of a failed sync, which the rule on failed syncs explains.
fn waiting(state: &AppState<'_>, sync: &OperationState) -> Read<Option<AppFinding>> {
    let age = sync
        .started_at
        .map(|start| format!("It started {} ago.", duration(state.snapshot.now().duration_since(start))));
    let Failure::Waiting { until, group, kind, name } = Failure::of(&sync.message) else {
        let finding = Finding::new(SYNC_WAITING, state.app.reference(), "A sync is under way.")
            .severity(if state.is(SyncStatus::Synced) { Severity::Info } else { Severity::Warning })
            .facts(age)
            .facts((!sync.message.is_empty()).then(|| quote(&sync.message)));
        return Ok((sync.retry_count == 0 && Failure::of(&sync.message) != Failure::HeldByWindow).then_some(finding));
    };
    let result = sync.sync_result.iter().flat_map(|it| &it.resources).find(|it| it.kind == kind && it.name == name);
    let entry = state.app.status.resources.iter().find(|it| it.kind == kind && it.name == name);
    let object = entry.map(|it| it.reference()).or_else(|| result.map(|it| it.reference())).unwrap_or_else(|| {
        ObjectRef::new(&kinds::api_version(group, ""), kind, &state.app.spec.destination.namespace, name)
    });
    let wave = entry.map_or(0, |entry| entry.sync_wave);
    // An app is as its worst resource, so in a Suspended one all that is not healthy is suspended.
    let health = entry.and_then(|it| it.health.as_ref()?.status).or(state.app.status.health.status);
    // The message lags, and may name a resource that has since become healthy.
    let can_pause = !kinds::is_built_in(group) || matches!(kind, "CronJob" | "Deployment" | "Job");
    let is_paused = matches!(until, Awaited::Health) && can_pause && health == Some(HealthStatus::Suspended);
    let summary = match until {
        Awaited::Hook => {
            let phase = result.map_or("sync", |result| result.hook_type.as_str());
            format!("The sync waits for the {phase} hook {kind} {name} to finish.")
        }
        Awaited::Health if is_paused => {
            format!("The sync waits for {kind} {name}, in wave {wave}, which is paused until it is resumed.")
        }
        Awaited::Health => format!("The sync waits for {kind} {name}, in wave {wave}, to become healthy."),
        Awaited::Deletion => format!("The sync waits for {kind} {name} to be deleted."),
        Awaited::PruneConfirmation => {
            format!("The sync waits for someone to confirm that {kind} {name} may be pruned.")
        }
    };
    let trouble = state.noting("live objects", state.live(&object))?.flatten().and_then(|live| live.trouble.as_ref());
    let held =
        state.app.status.resources.iter().filter(|it| it.status == Some(SyncStatus::OutOfSync) && !it.hook).count();
    let terminate = format!(
        "kubectl patch {} --type merge -p {}",
        state.app.reference().kubectl_arguments(),
        shell_quote(r#"{"status":{"operationState":{"phase":"Terminating"}}}"#)
    );
    let deadlock = object
        .is(&kinds::PERSISTENT_VOLUME_CLAIM)
        .then(|| provisioning::deadlock(state, &object, wave))
        .transpose()?
        .flatten();
    let finding = Finding::new(SYNC_WAITING, object.clone(), summary)
        .severity(if deadlock.is_some() { Severity::Error } else { Severity::Warning })
        .fixes(deadlock.as_ref().map(|_| Fix::new("Put the claim in the same wave as its Pod.")))
        .fixes(is_paused.then(|| {
            Fix::new("Resume it, or promote it if it is a Rollout. Argo CD does not count Suspended as healthy.")
        }))
        .facts(deadlock)
        .facts(trouble.map(|trouble| format!("It reports {trouble}.")))
        .facts(age.map(|age| format!("{age} By default a sync never times out.")))
        .facts((held > 0).then(|| format!("It holds back {}.", count(held, "resource"))))
        .fix(next_step(state, until, &object))
        .fix(Fix::new("Correct Git if need be, then end this sync so that a new one can start.").command(terminate));
    Ok(Some(finding))
}

fn next_step(state: &AppState<'_>, until: Awaited, object: &ObjectRef) -> Fix {
    match until {
        Awaited::PruneConfirmation => {
            let approval = format!("{}={}", names::DELETION_APPROVED, state.snapshot.now().strftime("%FT%TZ"));
            let command =
                format!("kubectl annotate {} {approval} --overwrite", state.app.reference().kubectl_arguments());
            Fix::new("If it may be deleted, approve that. This approves every such resource of the app.")
                .command(command)
        }
        Awaited::Deletion => in_destination(state, "See what holds it", "argo-unstick", object),
        _ if object.is(&kinds::APPLICATION) => Fix::new("Explain that app.").command(commands::explain(object, "")),
        _ => inspect(state, object),
    }
}
