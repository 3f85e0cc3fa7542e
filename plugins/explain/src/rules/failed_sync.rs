//! The last sync failed. Its message may describe a cause that is gone, so each one is checked again.

use argo_model::application::{OperationState, Phase, ResourceResult, SyncStatus};
use argo_model::failure::{Failure, Message, Topic};
use argo_model::text::{count, list, shell_quote};
use argo_model::{KindView, Object, ObjectRef, kinds};
use argo_report::{Code, Finding, Fix, Part, Severity};
use argo_rules::codes::{CLUSTER_UNREACHABLE, PROJECT_DENIED, WEBHOOK_BLOCKS_UPDATE};
use argo_rules::{Findings, Rule, causes, commands};
use argo_snapshot::Read;
use argocd::consequences::Effect;
use argocd::sync_options::{Pruning, SERVER_SIDE_APPLY};

use super::dropped_field;
use super::extraneous::{going_with, prunes_by_itself, pruning};
use super::messages::{self, Lead};
use super::wording::{UNRECOGNISED_CONDITION, inspect, quote, tidy};
use crate::evidence::{LiveFacts, is_result_for};
use crate::finding::{AppFinding, Remedied, Remedy};
use crate::state::AppState;

const ANNOTATION_TOO_LONG: Code = Code::error("annotation-too-long");
pub(super) const IMMUTABLE_FIELD: Code = Code::error("immutable-field");
pub(super) const NAMESPACE_MISSING: Code = Code::error("namespace-missing");
const CRD_MISSING: Code = Code::error("crd-missing");
const HOOK_FAILED: Code = Code::error("hook-failed");
const AUTO_SYNC_GAVE_UP: Code = Code::error("auto-sync-gave-up");

const CREATE_NAMESPACE: &str = "CreateNamespace=true";

pub(super) const RULE: Rule<AppState> = Rule {
    name: "the failed sync",
    codes: &messages::codes_with::<10, { 10 + messages::CODES.len() }>([
        WEBHOOK_BLOCKS_UPDATE,
        ANNOTATION_TOO_LONG,
        AUTO_SYNC_GAVE_UP,
        CRD_MISSING,
        HOOK_FAILED,
        IMMUTABLE_FIELD,
        NAMESPACE_MISSING,
        UNRECOGNISED_CONDITION,
        dropped_field::FIELD_UNDECLARED,
        PROJECT_DENIED,
    ]),
    check,
};

/// What has become of the reason for which one resource failed.
enum Standing {
    Present(Box<AppFinding>),
    /// It is there, and another rule reports it.
    Reported,
    /// It has been put right, as these words say.
    Gone(String),
}

fn check(state: &AppState<'_>, found: &mut Findings<AppFinding>) -> Read<()> {
    let Some(sync) = state.failed_sync().filter(|_| !state.is(SyncStatus::Unknown)) else { return Ok(()) };
    let is_retrying = sync.phase == Phase::Running;
    if !is_retrying && !state.detail()?.is_some_and(|detail| detail.last_sync_is_current) {
        return Ok(());
    }
    let mut standings: Vec<_> = state.failed_results().map(|result| standing(state, sync, result)).collect();
    if standings.is_empty()
        || Failure::of(&sync.message).is_about(Topic::Interrupted) && sync.message.contains("terminat")
    {
        standings = of_whole_sync(state, sync).transpose().into_iter().collect();
    }
    let (mut causes, mut cured, mut is_blocked) = (Vec::<AppFinding>::new(), Vec::new(), false);
    for standing in standings {
        match standing? {
            Standing::Gone(how) => cured.push(how),
            Standing::Reported => is_blocked = true,
            Standing::Present(cause) => {
                // A new sync is all that one which was cut short, or met a passing fault, needs.
                is_blocked |= ![messages::SYNC_INTERRUPTED.name, CLUSTER_UNREACHABLE.name].contains(&cause.code);
                causes.push(cause.breaks([Part::Syncing(state.app.reference())]));
            }
        }
    }

    cured.dedup();
    if is_retrying {
        if !is_blocked && causes.is_empty() && !matches!(Failure::of(&sync.message), Failure::Waiting { .. }) {
            let message = Message::parse(&sync.message);
            let finding = super::source::explain(state, &message).map(Finding::likely).unwrap_or_else(|| {
                Finding::new(
                    UNRECOGNISED_CONDITION,
                    state.app.reference(),
                    "The sync failed, and is being tried again.",
                )
                .evidence(quote(message.detail))
            });
            causes
                .push(finding.severity(Severity::Warning).facts(cured).breaks([Part::Syncing(state.app.reference())]));
        }
        let attempts = format!(
            "The sync has failed {}, and is still retrying.",
            count(sync.retry_count.try_into().unwrap_or(1), "time")
        );
        causes.iter_mut().for_each(|cause| cause.evidence.push(attempts.clone()));
    } else if state.is(SyncStatus::OutOfSync) {
        let is_told = !causes.is_empty() && !is_blocked;
        let last = gave_up(state, sync, is_blocked, cured);
        causes.extend(last.map(|it| if is_told { it.beside(Part::Syncing(state.app.reference())) } else { it }));
    }
    found.extend(causes);
    Ok(())
}

/// Why a sync failed for no one resource. An error of the comparison is over, since the app is not Unknown.
fn of_whole_sync(state: &AppState<'_>, sync: &OperationState) -> Read<Option<Standing>> {
    if sync.message.starts_with("InvalidSpecError") && state.app.condition("InvalidSpecError").is_some() {
        return Ok(Some(Standing::Reported));
    }
    let message = Message::parse(&sync.message);
    let lasts = [Topic::Rights, Topic::Conflict, Topic::Interrupted, Topic::Signature]
        .into_iter()
        .any(|it| message.failure.is_about(it));
    // Nothing is left of a sync that was cut short once the app is as Git has it.
    if sync.message.starts_with("ComparisonError")
        || state.is(SyncStatus::Synced)
        || !lasts && !matches!(message.failure, Failure::Forbidden(_))
    {
        return Ok(None);
    }
    Ok(match messages::follow(state, &message, None)? {
        Lead::Cause(cause) => Some(Standing::Present(cause)),
        Lead::Gone(how) => Some(Standing::Gone(how)),
        Lead::Other => None,
    })
}

fn gave_up(state: &AppState<'_>, sync: &OperationState, is_blocked: bool, cured: Vec<String>) -> Option<AppFinding> {
    let is_automatic = state.app.spec.auto_sync().is_some();
    let (code, summary) = match (is_automatic, is_blocked) {
        (true, true) => (
            AUTO_SYNC_GAVE_UP,
            "Auto-sync does not retry a commit that failed, so the fix needs a new commit or a sync by hand.",
        ),
        (true, false) if cured.is_empty() => {
            (AUTO_SYNC_GAVE_UP, "The sync of this commit failed, and auto-sync never tries a commit again.")
        }
        (true, false) => (
            AUTO_SYNC_GAVE_UP,
            "The sync failed for a reason that is now gone, but auto-sync never tries a commit again.",
        ),
        (false, false) => (UNRECOGNISED_CONDITION, "The last sync failed, and nobody has tried again."),
        (false, true) => return None,
    };
    let cured_nothing = cured.is_empty();
    let finding = Finding::new(code, state.app.reference(), summary)
        .related(state.failed_results().map(ResourceResult::reference));
    Some(if is_blocked {
        finding
            .severity(Severity::Warning)
            .evidence(format!("The sync of {} failed.", state.revision()))
            .grouped_by(is_blocked)
            .beside(Part::Syncing(state.app.reference()))
    } else {
        let failed =
            format!("The sync of {} failed with: {}", state.revision(), tidy(Message::parse(&sync.message).detail));
        finding
            .evidence(failed)
            .facts(cured)
            .grouped_by((is_automatic, cured_nothing))
            .breaks([Part::Syncing(state.app.reference())])
            .remedy(Remedy::Sync)
    })
}

fn standing(state: &AppState<'_>, sync: &OperationState, result: &ResourceResult) -> Read<Standing> {
    let named = result.reference();
    let entry = state.app.status.resources.iter().find(|entry| is_result_for(&named, &entry.reference()));
    let object = entry.map_or(named, |entry| entry.reference());
    let (name, message) = (format!("{} {}", object.kind, object.name), Message::parse(&result.message));
    let was_refused = result.status == "SyncFailed";
    if entry.is_some_and(|entry| entry.status == Some(SyncStatus::Synced)) && was_refused {
        return Ok(Standing::Gone(format!("{name} matches Git now.")));
    }
    let cause = match message.failure {
        Failure::NamespaceMissing { namespace } => return missing_namespace(state, &object, namespace),
        Failure::CrdMissing { .. } => return missing_crd(state, &object),
        Failure::ProjectDenied { .. } if entry.is_some_and(|it| it.status == Some(SyncStatus::Unknown)) => {
            return Ok(Standing::Reported);
        }
        Failure::ProjectDenied { .. } if entry.is_some_and(|it| it.status.is_some()) => {
            return Ok(Standing::Gone(format!("The project allows {name} now.")));
        }
        Failure::ProjectDenied { denied, .. } => super::project::denied(state, denied, Some(&object))?,
        Failure::AnnotationTooLong if state.app.spec.has_sync_option(SERVER_SIDE_APPLY) => {
            return Ok(Standing::Gone(format!("The app has {SERVER_SIDE_APPLY} now.")));
        }
        Failure::AnnotationTooLong => too_long(&object, &name),
        Failure::ImmutableField { .. } if result.message.to_lowercase().contains("remove hook finalizer") => {
            causes::update_blocked(state.destination(), &object, message.detail)?
        }
        Failure::ImmutableField { field } => {
            let live = state.noting("live objects", state.live(&object))?;
            let is_new =
                |live: &LiveFacts| sync.finished_at.is_some() && live.metadata.creation_timestamp > sync.finished_at;
            if live.is_some_and(|live| live.is_none_or(is_new)) {
                return Ok(Standing::Gone(format!("The old {name} has been deleted since.")));
            }
            immutable(state, &object, field, message.detail)
        }
        Failure::FieldUndeclared { path, in_live } => dropped_field::undeclared(state, path, in_live, message.detail)?,
        _ if let Some(standing) = followed(state, result, &message, &object)? => return Ok(standing),
        _ if !result.hook_type.is_empty() && !was_refused => Finding::new(
            HOOK_FAILED,
            object.clone(),
            format!("The {} hook {name} failed, which failed the sync.", result.hook_type),
        )
        .facts((!object.is(&kinds::POD)).then(|| quote(message.detail)))
        .beside(Part::Object(object.clone()))
        .fix(inspect(state, &object))
        .fix(Fix::new("Then commit a fix, or sync by hand to run it again.").command(sync_command(state))),
        _ => {
            let summary = if was_refused {
                format!("The cluster refused {name}.")
            } else {
                format!("{name} did not become healthy, which failed the sync.")
            };
            let fix = Fix::new("Correct that and commit. If the cause lay outside Git, sync by hand.")
                .command(sync_command(state));
            let finding =
                Finding::new(UNRECOGNISED_CONDITION, object.clone(), summary).evidence(quote(message.detail)).fix(fix);
            if was_refused { finding } else { finding.beside(Part::Object(object)) }
        }
    };
    Ok(Standing::Present(Box::new(cause)))
}

/// A failed hook's or an unhealthy resource's own message is the workload's, and may resemble any of Argo CD's.
fn followed(
    state: &AppState<'_>,
    result: &ResourceResult,
    message: &Message<'_>,
    object: &ObjectRef,
) -> Read<Option<Standing>> {
    if result.status != "SyncFailed" && result.hook_phase != Phase::Error {
        return Ok(None);
    }
    Ok(match messages::follow(state, message, Some(object))? {
        Lead::Cause(cause) => Some(Standing::Present(cause)),
        Lead::Gone(how) => Some(Standing::Gone(how)),
        Lead::Other => None,
    })
}

fn too_long(object: &ObjectRef, name: &str) -> AppFinding {
    let finding =
        Finding::new(ANNOTATION_TOO_LONG, object.clone(), format!("{name} is too large for client-side apply."))
            .evidence("That copies the whole object into an annotation, and annotations may hold 256 KiB.")
            .fix(Fix::new(format!(
                "Or annotate this object alone, in Git, with argocd.argoproj.io/sync-options: {SERVER_SIDE_APPLY}."
            )));
    finding
        .grouped_by(())
        .summed_up_as("Objects are too large for client-side apply.")
        .remedy(Remedy::SyncWith(SERVER_SIDE_APPLY))
}

pub(super) fn immutable(state: &AppState<'_>, object: &ObjectRef, field: Option<&str>, message: &str) -> AppFinding {
    let field = field.unwrap_or("a field");
    let drift = state.drifts().ok().and_then(|drifts| drifts.iter().find(|drift| drift.object == *object));
    let differences = drift.into_iter().flat_map(|drift| &drift.fields).map(|it| it.difference.to_string());
    let differences: Vec<String> = differences.filter(|line| line.starts_with(field)).take(6).collect();
    let loss = match object.kind.as_str() {
        "PersistentVolumeClaim" | "PersistentVolume" | "CustomResourceDefinition" => {
            "That destroys its data, so copy the data first."
        }
        "StatefulSet" => "With --cascade=orphan its Pods keep running.",
        _ => "It is out of service in between.",
    };
    Finding::new(
        IMMUTABLE_FIELD,
        object.clone(),
        format!("Git changes {field} of {} {}, which Kubernetes fixes at creation.", object.kind, object.name),
    )
    .facts(differences.is_empty().then(|| quote(message)))
    .facts(differences)
    .fix(Fix::new("Revert that change in Git."))
    .fix(Fix::new(format!(
        "Or give the object a new name. {}",
        after_renaming(state, object, drift.and_then(|it| it.live))
    )))
    .fix(
        Fix::new(format!("Or delete the object yourself, and then run this to sync. {loss}"))
            .command(commands::explain(&state.app.reference(), "--fix")),
    )
}

/// What becomes of the old object, which has then left Git.
fn after_renaming(state: &AppState<'_>, object: &ObjectRef, live: Option<&LiveFacts>) -> String {
    let along = going_with(state, std::slice::from_ref(object)).unwrap_or_default();
    let lost = list([object].into_iter().chain(along.iter().flat_map(Effect::losses)), 5);
    let live = live.or_else(|| state.live(object).ok().flatten());
    match pruning(state, live) {
        Pruning::Spares => "The old one then stays, since it is marked Prune=false.".to_owned(),
        Pruning::Deletes if prunes_by_itself(state) => {
            format!("Auto-sync then prunes the old one, which DELETES {lost}. To keep it, mark it Prune=false first.")
        }
        Pruning::Deletes | Pruning::Waits => {
            format!("The old one then stays until it is pruned, which deletes {lost}.")
        }
    }
}

fn missing_namespace(state: &AppState<'_>, object: &ObjectRef, namespace: &str) -> Read<Standing> {
    let reference = kinds::NAMESPACE.object("", namespace);
    let live_namespace = state.noting("namespaces", state.deployed::<Object>(&reference))?;
    if live_namespace.flatten().is_some() {
        return Ok(Standing::Gone(format!("The namespace {namespace} exists now.")));
    }
    let is_destination = namespace == state.app.spec.destination.namespace;
    if is_destination && state.app.spec.has_sync_option(CREATE_NAMESPACE) {
        return Ok(Standing::Gone(format!("The app has {CREATE_NAMESPACE} now.")));
    }
    let why = if is_destination {
        "is not among the app's syncOptions"
    } else {
        "makes only the destination's own namespace"
    };
    let finding = Finding::new(
        NAMESPACE_MISSING,
        reference,
        format!("The namespace {namespace} does not exist, so nothing can be created in it."),
    )
    .likely_if(live_namespace.is_none())
    .evidence(format!("{CREATE_NAMESPACE} {why}."))
    .related([object.clone()])
    .fix(Fix::new(if is_destination {
        "Or add the Namespace to Git."
    } else {
        "Add the Namespace to Git, or correct the resource's."
    }));
    let remedy = is_destination.then_some(Remedy::SyncWith(CREATE_NAMESPACE));
    Ok(Standing::Present(Box::new(finding.grouped_by(namespace).remedy(remedy))))
}

fn missing_crd(state: &AppState<'_>, object: &ObjectRef) -> Read<Standing> {
    let (kind, group, version) = (&object.kind, object.group(), object.version());
    let served = state.destination().and_then(|there| there.kind(group, kind));
    let served = state.noting("the kinds that the destination serves", served)?;
    let summary = match served.flatten() {
        None => format!("The cluster has no CRD for {kind} in {group}, so no resource of the app is applied."),
        Some(other)
            if other.version != version
                && !state
                    .noting("CRD schemas", state.crd(object))?
                    .flatten()
                    .is_some_and(|crd| crd.serves(version)) =>
        {
            format!("The cluster serves {kind} as {}, not as {}.", other.api_version(), object.api_version)
        }
        Some(_) => return Ok(Standing::Gone(format!("The cluster serves {kind} now."))),
    };
    let same_kind = state.app.status.resources.iter().filter(|entry| entry.kind == *kind && entry.group == group);
    let finding = Finding::new(CRD_MISSING, object.clone(), summary)
        .likely_if(served.is_none())
        .evidence(format!("The app has {kind} {}.", list(same_kind.map(|entry| &entry.name), 5)))
        .fix(
            Fix::new("Install the CRD or its operator, or correct the apiVersion. Then run this to sync.")
                .command(commands::explain(&state.app.reference(), "--fix")),
        );
    Ok(Standing::Present(Box::new(finding.grouped_by((kind, group, version)))))
}

fn sync_command(state: &AppState<'_>) -> String {
    format!("argocd app sync {}", shell_quote(&state.name()))
}
