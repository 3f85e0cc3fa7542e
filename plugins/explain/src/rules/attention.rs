//! No controller has compared the app lately, so its status means nothing.

use argo_model::text::{duration, shell_quote};
use argo_model::{ConfigMap, KindView, SignedDuration, Timestamp, names};
use argo_report::{Code, Finding, Fix, Severity};
use argo_snapshot::{Gap, Mode, Read, ReadExt};
use argocd::{Attention, Clusters, PARAMETERS};

use super::wording::quote;
use crate::case::Case;
use crate::cause::Cause;

const STATUS_STALE: Code = Code::error("status-stale");
const NAMESPACE_NOT_WATCHED: Code = Code::error("namespace-not-watched");
const RECONCILE_SKIPPED: Code = Code::warning("reconcile-skipped");
const DELETION_PENDING: Code = Code::warning("deletion-pending");

/// How many periods a busy controller may fall behind.
const MISSED_PERIODS: i32 = 10;
/// What a first comparison may take, cloning the repository included.
const FIRST_COMPARISON: SignedDuration = SignedDuration::from_mins(1);

/// Why the controller leaves this app alone, if it does so on purpose.
pub(super) fn unattended(case: &Case<'_>) -> Option<Cause> {
    let (app, namespace) = (case.app.reference(), &case.app.metadata.namespace);
    let strays = Fix::new("See what resuming it would apply, and how.").command(case.command("strays", ""));
    if let Some(since) = case.app.metadata.deletion_timestamp {
        let command = format!("kubectl argo-unstick {} -n {}", shell_quote(&app.name), shell_quote(namespace));
        let finding = Finding::new(DELETION_PENDING, app, "The app is being deleted, so it is no longer synced.")
            .evidence(format!("Deletion was asked for {} ago.", duration(case.snapshot.now().duration_since(since))))
            .facts(case.app.condition("DeletionError").map(|error| quote(&error.message)))
            .fix(Fix::new("See what the deletion waits for.").command(command));
        return Some(Cause::common(finding));
    }
    let attention = case.installs.attention(case.app, case.snapshot.now());
    // Files without Argo CD's settings say nothing about what it watches.
    let is_judged =
        case.snapshot.mode() != Mode::Files || case.install.parameters.is_some() || case.installs.is_certain();
    if is_judged && matches!(attention, Attention::Unwatched | Attention::AfterRestart(_)) {
        let finding = Finding::new(
            NAMESPACE_NOT_WATCHED,
            app,
            format!("No Argo CD watches the namespace {namespace}, so apps there are never compared."),
        )
        .likely_if(!case.installs.is_certain() || matches!(attention, Attention::AfterRestart(_)))
        .evidence(case.install.applications.describe(&case.install.home))
        .facts(case.install.applications.pending_restart.as_ref().map(|restart| restart.describe()))
        .fix(strays);
        return Some(Cause::common(finding));
    }
    case.app.is_paused().then(|| {
        let finding = Finding::new(RECONCILE_SKIPPED, app, "The app is paused, so its status is frozen.");
        Cause::common(finding.evidence(format!("It has the annotation {}.", names::SKIP_RECONCILE)).fix(strays))
    })
}

/// Fails if the app may be in a namespace that no controller watches, and the list of those could not be read.
pub(super) fn watched(case: &Case<'_>) -> Read<Vec<Cause>> {
    if !may_be_unwatched(case) {
        return Ok(Vec::new());
    }
    let unread = case.installs.iter().find(|install| !install.applications.is_known).unwrap_or(case.install);
    case.snapshot.get::<ConfigMap>(&unread.home, PARAMETERS)?;
    let gap = Gap::failed(unread.applications.describe(&unread.home));
    Err(if case.snapshot.mode() == Mode::Files { gap.optional() } else { gap })
}

fn may_be_unwatched(case: &Case<'_>) -> bool {
    matches!(case.installs.attention(case.app, case.snapshot.now()), Attention::Unknown)
}

pub(super) fn stale(case: &Case<'_>) -> Read<Vec<Cause>> {
    let outage = case.install.controller_outage().filter(|_| case.app.status.sync.status.is_some());
    if case.snapshot.mode() == Mode::Files && outage.is_none() {
        return Err(Gap::unavailable("files do not say when they were saved"));
    }
    let status = &case.app.status;
    let period = case.install.period().unwrap_or_default();
    let age = status.reconciled_at.map(|time| case.snapshot.now().duration_since(time));
    let fact = match age {
        _ if let Some(outage) = outage => format!("{outage}."),
        // An app that is invalid, or may not use its project, is looked at without being compared.
        _ if ["InvalidSpecError", "UnknownError"].iter().any(|kind| case.app.condition(kind).is_some()) => {
            return Ok(Vec::new());
        }
        Some(age) if case.install.is_overdue(age, MISSED_PERIODS) => {
            format!("The last comparison was {} ago, and one is due every {}.", duration(age), duration(period))
        }
        None if status.sync.status.is_none() && status.conditions.is_empty() => {
            match case.app.metadata.creation_timestamp {
                Some(made) => format!(
                    "It was created {} ago, and has never been compared.",
                    duration(case.snapshot.now().duration_since(made))
                ),
                None => return Ok(Vec::new()),
            }
        }
        _ => return Ok(Vec::new()),
    };
    let clusters = Clusters::of(case.snapshot, &case.install.home).if_readable()?.unwrap_or_default();
    let finding = if clusters.find(&case.app.spec.destination).is_some_and(|cluster| cluster.is_paused()) {
        let summary =
            format!("The cluster {} is paused, so the status of its apps is frozen.", case.app.spec.destination);
        Finding::new(RECONCILE_SKIPPED, case.app.reference(), summary)
            .evidence(format!("Its Secret has the annotation {}.", names::SKIP_RECONCILE))
            .fix(Fix::new("See what resuming it would apply, and how.").command(case.command("strays", "")))
    } else if age.is_none() && case.app.metadata.creation_timestamp.is_some_and(|made| is_new(case, made)) {
        Finding::new(STATUS_STALE, case.app.reference(), "The app is new, and has no status yet.")
            .severity(Severity::Warning)
            .likely()
            .evidence(fact)
            .fix(Fix::new("Run this again in a minute. A controller that is running will have compared it by then."))
    } else {
        Finding::new(
            STATUS_STALE,
            case.app.reference(),
            "The application controller is not comparing, so the status shown means nothing.",
        )
        .likely_if(case.install.settings.is_none() || may_be_unwatched(case))
        .evidence(fact)
        .fixes(may_be_unwatched(case).then(|| {
            Fix::new("Check that Argo CD watches the app's namespace at all.").command(case.command("strays", ""))
        }))
        .fix(
            Fix::new("First look for pending deletions, which a revived controller carries out.")
                .command("kubectl argo-unstick"),
        )
        .fix(Fix::new("Then find out what ails the controller.").command("kubectl argo-doctor"))
    };
    Ok(vec![Cause::common(finding)])
}

fn is_new(case: &Case<'_>, made: Timestamp) -> bool {
    case.snapshot.now().duration_since(made) < FIRST_COMPARISON
}
