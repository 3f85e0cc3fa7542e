//! No controller has compared the app lately, so its status means nothing.

use argo_model::text::duration;
use argo_model::{ConfigMap, KindView, Timestamp, names};
use argo_report::{Finding, Fix, Part, Severity};
use argo_rules::codes::{DELETION_PENDING, NAMESPACE_NOT_WATCHED, RECONCILE_SKIPPED, SHARD_UNSERVED, STATUS_STALE};
use argo_rules::{Findings, Rule, causes, commands};
use argo_snapshot::{Gap, Mode, Read, ReadExt};
use argocd::{Clusters, FIRST_LOOK, PARAMETERS, Role, WatchState};

use super::wording::quote;
use crate::finding::AppFinding;
use crate::state::AppState;

pub(super) const RULE: Rule<AppState> = Rule {
    name: "whether Argo CD watches the app's namespace",
    codes: &[DELETION_PENDING, NAMESPACE_NOT_WATCHED, RECONCILE_SKIPPED],
    check,
};

pub(super) const STALE_RULE: Rule<AppState> =
    Rule { name: "the age of the status", codes: &[STATUS_STALE, RECONCILE_SKIPPED, SHARD_UNSERVED], check: stale };

/// The status of an app that nothing looks at is history, and explaining it would mislead.
fn check(state: &AppState<'_>, found: &mut Findings<AppFinding>) -> Read<()> {
    let Some(finding) = left_alone(state) else { return require_watched(state) };
    found.push(finding);
    found.settle();
    Ok(())
}

/// Why the controller leaves this app alone, if it does so on purpose.
fn left_alone(state: &AppState<'_>) -> Option<AppFinding> {
    let (app, namespace) = (state.app.reference(), &state.app.metadata.namespace);
    let strays =
        Fix::new("See what resuming it would apply, and how.").command(commands::strays(&state.app.reference(), ""));
    if let Some(since) = state.app.metadata.deletion_timestamp {
        let command = commands::unstick(&app, "");
        let finding = Finding::new(DELETION_PENDING, app, "The app is being deleted, so it is no longer synced.")
            .evidence(format!("Deletion was asked for {} ago.", duration(state.snapshot.now().duration_since(since))))
            .facts(state.app.condition("DeletionError").map(|error| quote(&error.message)))
            .fix(Fix::new("See what the deletion waits for.").command(command));
        return Some(finding.grouped_by(()));
    }
    let watch_state = state.installs.watch_state(state.app, state.snapshot.now());
    // Files without Argo CD's settings say nothing about what it watches.
    let is_judged =
        state.snapshot.mode() != Mode::Files || state.install.parameters.is_some() || state.installs.is_certain();
    if is_judged && matches!(watch_state, WatchState::Unwatched | WatchState::AfterRestart(_)) {
        let finding = Finding::new(
            NAMESPACE_NOT_WATCHED,
            app,
            format!("No Argo CD watches the namespace {namespace}, so apps there are never compared."),
        )
        .likely_if(!state.installs.is_certain() || matches!(watch_state, WatchState::AfterRestart(_)))
        .evidence(state.install.applications.describe(&state.install.home))
        .facts(state.install.applications.pending_restart.as_ref().map(|restart| restart.describe()))
        .fix(strays);
        return Some(finding.grouped_by(namespace));
    }
    state.app.is_paused().then(|| {
        let finding = Finding::new(RECONCILE_SKIPPED, app, "The app is paused, so its status is frozen.");
        finding
            .evidence(format!("It has the annotation {}.", names::SKIP_RECONCILE))
            .fix(strays)
            .grouped_by(())
            .breaks([Part::Reconciling(state.app.reference())])
    })
}

/// Fails if the app may be in a namespace that no controller watches, and the list of those could not be read.
fn require_watched(state: &AppState<'_>) -> Read<()> {
    if !may_be_unwatched(state) {
        return Ok(());
    }
    let unread = state.installs.iter().find(|install| !install.applications.is_known).unwrap_or(state.install);
    state.snapshot.get::<ConfigMap>(&unread.home, PARAMETERS)?;
    let gap = Gap::failed(unread.applications.describe(&unread.home));
    Err(if state.snapshot.mode() == Mode::Files { gap.optional() } else { gap })
}

fn may_be_unwatched(state: &AppState<'_>) -> bool {
    matches!(state.installs.watch_state(state.app, state.snapshot.now()), WatchState::Unknown)
}

fn stale(state: &AppState<'_>, found: &mut Findings<AppFinding>) -> Read<()> {
    if let Some(shards) = state.install.idle_shards(state.snapshot)?
        && causes::is_stranded(state.snapshot, state.install, &shards, state.app)
    {
        found.push(causes::idle_shards::<Option<_>>(&shards, &[state.app]));
        found.settle();
        return Ok(());
    }
    let outage = state.install.outage(Role::ApplicationController).filter(|_| state.app.status.sync.status.is_some());
    if state.snapshot.mode() == Mode::Files && outage.is_none() && !is_cluster_paused(state)? {
        return Err(Gap::unavailable("files do not say when they were saved"));
    }
    let status = &state.app.status;
    let period = state.install.period().unwrap_or_default();
    let age = status.reconciled_at.map(|time| state.snapshot.now().duration_since(time));
    let fact = match age {
        _ if let Some(outage) = outage => format!("{outage}."),
        // An app that is invalid, or may not use its project, is looked at without being compared.
        _ if ["InvalidSpecError", "UnknownError"].iter().any(|kind| state.app.condition(kind).is_some()) => {
            return Ok(());
        }
        Some(age) if state.install.is_overdue(age) => {
            format!("The last comparison was {} ago, and one is due every {}.", duration(age), duration(period))
        }
        None if status.sync.status.is_none() && status.conditions.is_empty() => {
            match state.app.metadata.creation_timestamp {
                Some(made) => format!(
                    "It was created {} ago, and has never been compared.",
                    duration(state.snapshot.now().duration_since(made))
                ),
                None if state.snapshot.mode() == Mode::Files => String::new(),
                None => return Ok(()),
            }
        }
        _ if state.snapshot.mode() == Mode::Files => String::new(),
        _ => return Ok(()),
    };
    let finding = if is_cluster_paused(state)? {
        let summary =
            format!("The cluster {} is paused, so the status of its apps is frozen.", state.app.spec.destination);
        Finding::new(RECONCILE_SKIPPED, state.app.reference(), summary)
            .grouped_by(state.app.spec.destination.cluster())
            .evidence(format!("Its Secret has the annotation {}.", names::SKIP_RECONCILE))
            .fix(
                Fix::new("See what resuming it would apply, and how.")
                    .command(commands::strays(&state.app.reference(), "")),
            )
    } else if age.is_none() && state.app.metadata.creation_timestamp.is_some_and(|made| is_new(state, made)) {
        Finding::new(STATUS_STALE, state.app.reference(), "The app is new, and has no status yet.")
            .grouped_by(())
            .severity(Severity::Warning)
            .likely()
            .evidence(fact)
            .fix(Fix::new("Run this again in a minute. A controller that is running will have compared it by then."))
    } else {
        Finding::new(
            STATUS_STALE,
            state.app.reference(),
            "The application controller is not comparing, so the status shown means nothing.",
        )
        .grouped_by(&state.install.home)
        .explained_by(
            state.install.component(argocd::Role::ApplicationController).map(|it| Part::Object(it.reference.clone())),
        )
        .likely_if(state.install.settings.is_none() || may_be_unwatched(state))
        .evidence(fact)
        .fixes(may_be_unwatched(state).then(|| {
            Fix::new("Check that Argo CD watches the app's namespace at all.")
                .command(commands::strays(&state.app.reference(), ""))
        }))
        .fix(
            Fix::new("First look for pending deletions, which a revived controller carries out.")
                .command("kubectl argo-unstick"),
        )
        .fix(Fix::new("Then find out what ails the controller.").command("kubectl argo-doctor"))
    };
    found.push(finding.breaks([Part::Reconciling(state.app.reference())]));
    Ok(())
}

fn is_new(state: &AppState<'_>, made: Timestamp) -> bool {
    state.snapshot.now().duration_since(made) < FIRST_LOOK
}

fn is_cluster_paused(state: &AppState<'_>) -> Read<bool> {
    let clusters = Clusters::of(state.snapshot, &state.install.home).if_readable()?.unwrap_or_default();
    Ok(clusters.pausing(&state.app.spec.destination, state.install.release()).is_some())
}
