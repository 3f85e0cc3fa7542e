//! A live object bears the app's mark, and Git does not have it.

use argo_model::text::{count, list, shell_quote};
use argo_model::{KindView, ObjectRef, names};
use argo_plan::Target;
use argo_report::{Code, Finding, Fix};
use argo_snapshot::Read;

use super::wording::capped;
use crate::case::Case;
use crate::cause::{Cause, Remedy};
use crate::drift::{Drift, Presence};
use crate::evidence::LiveFacts;
use crate::field::Role;

const PRUNE_DISABLED: Code = Code::warning("prune-disabled");
const PRUNE_PROTECTED: Code = Code::warning("prune-protected");
const TRACKING_COPIED: Code = Code::error("tracking-copied");

const NEVER_PRUNE: &str = "Prune=false";

/// Why an object that Git does not have is still there.
#[derive(PartialEq, Eq)]
pub(super) enum Leftover {
    /// Argo CD never made it.
    Copied,
    Protected,
    Prunable,
}

/// `None` for a resource that Git has, or that Argo CD has been told to overlook.
pub(super) fn leftover(case: &Case<'_>, drift: &Drift<'_>) -> Option<Leftover> {
    let has_option = |key, option| drift.live.is_some_and(|live| live.metadata.has_option(key, option));
    let is_copied = drift.live.is_some_and(|live| {
        live.metadata.annotation(names::TRACKING_ID).is_none()
            && !live.writers.is_empty()
            && live.writers.iter().all(|writer| writer.role() != Role::ArgoCd)
    });
    let mut results =
        case.last_sync().and_then(|sync| sync.sync_result.as_ref()).into_iter().flat_map(|it| &it.resources);
    let was_spared = drift.live.is_none()
        && results.any(|result| result.message.contains("(no prune)") && result.reference() == drift.object);
    if drift.presence != Presence::LiveOnly || has_option(names::COMPARE_OPTIONS, "IgnoreExtraneous") {
        None
    } else if is_copied {
        Some(Leftover::Copied)
    } else if was_spared || has_option(names::SYNC_OPTIONS, NEVER_PRUNE) || case.app.spec.has_sync_option(NEVER_PRUNE) {
        Some(Leftover::Protected)
    } else {
        Some(Leftover::Prunable)
    }
}

pub(super) fn check(case: &Case<'_>) -> Read<Vec<Cause>> {
    let (mut causes, mut prunable) = (Vec::new(), Vec::new());
    for drift in case.drifts()? {
        match (leftover(case, drift), drift.live) {
            (Some(Leftover::Copied), Some(live)) => causes.push(copied(case, drift, live)),
            (Some(Leftover::Protected), _) => causes.push(protected(case, drift)?),
            (Some(_), _) => prunable.push(drift),
            (None, _) => {}
        }
    }
    if !prunable.is_empty() && !prunes_by_itself(case) {
        causes.push(unpruned(case, &prunable));
    }
    Ok(causes)
}

pub(super) fn prunes_by_itself(case: &Case<'_>) -> bool {
    case.app.spec.auto_sync().is_some_and(|automated| automated.prune)
}

fn copied(case: &Case<'_>, drift: &Drift<'_>, live: &LiveFacts) -> Cause {
    let makers = list(live.writers.iter().map(|writer| &writer.manager), 3);
    let (object, label) = (&drift.object, &case.install.tracking.label_key);
    let summary = format!(
        "{makers} put the app's tracking label on {} {}, so Argo CD wants to prune it.",
        object.kind, object.name
    );
    let patch = shell_quote(r#"{"data":{"application.resourceTrackingMethod":"annotation"}}"#);
    let danger = if prunes_by_itself(case) {
        "Automatic pruning is on, and will delete it."
    } else {
        "Do not prune it: it is not the app's."
    };
    let finding = Finding::new(TRACKING_COPIED, object.clone(), summary)
        .evidence(format!("It has the label {label}, but Argo CD never wrote any of its fields."))
        .evidence(danger)
        .fix(
            Fix::new(
                "Track by annotation, which a copy cannot claim. This affects every app, and each then needs one sync.",
            )
            .command(format!(
                "kubectl patch configmap argocd-cm -n {} --type merge -p {patch}",
                shell_quote(&case.install.home)
            )),
        );
    Cause::shared_as(
        finding,
        format!("{makers} copies tracking labels to objects of its own, which Argo CD wants to prune."),
    )
}

fn protected(case: &Case<'_>, drift: &Drift<'_>) -> Read<Cause> {
    let object = &drift.object;
    let summary = format!(
        "{} {} has left Git, and {NEVER_PRUNE} keeps it, so the app stays OutOfSync.",
        object.kind, object.name
    );
    let finding = Finding::new(PRUNE_PROTECTED, object.clone(), summary)
        .fix(Fix::new("Or put it back in Git, or delete it yourself."));
    let target = |there: argo_snapshot::Snapshot<'_>| {
        let kind = there.kind(object.group(), &object.kind)?;
        Ok(kind.zip(drift.live).map(|(kind, live)| Target::existing(kind, &live.metadata).at(there.context())))
    };
    let target = case.noting("the way to the destination", case.destination().and_then(target))?;
    let options = drift.live.and_then(|live| live.metadata.annotation(names::COMPARE_OPTIONS)).map(str::to_owned);
    let remedy = target.flatten().map(|target| Remedy::Overlook { target: Box::new(target), options });
    Ok(Cause::shared_as(finding, format!("Resources have left Git, and {NEVER_PRUNE} keeps them.")).remedy(remedy))
}

fn unpruned(case: &Case<'_>, drifts: &[&Drift<'_>]) -> Cause {
    let objects: Vec<ObjectRef> = drifts.iter().map(|drift| drift.object.clone()).collect();
    let (object, what) = match objects.as_slice() {
        [only] => (only.clone(), format!("{} {} has", only.kind, only.name)),
        several => (case.app.reference(), format!("{} have", count(several.len(), "resource"))),
    };
    let why = match case.app.spec.auto_sync() {
        Some(_) => "Auto-sync is on, but spec.syncPolicy.automated.prune is not.",
        None => "Only a sync with prune deletes what has left Git.",
    };
    // Unread, an object may be protected or someone else's.
    let are_read = drifts.iter().all(|drift| drift.live.is_some());
    let listed = if objects.len() > 1 {
        objects.iter().map(|object| format!("{object} is only live.")).collect()
    } else {
        Vec::new()
    };
    let finding = Finding::new(PRUNE_DISABLED, object, format!("{what} left Git without being pruned."))
        .likely_if(!are_read)
        .facts(capped(listed, "resource"))
        .evidence(why)
        .related(objects.iter().cloned())
        .fix(Fix::new(
            "If it is still needed, put it back in Git. To delete such leftovers from now on, set prune: true.",
        ));
    Cause::shared_as(finding, "Resources have left Git, and nothing prunes them.")
        .remedy(are_read.then_some(Remedy::Prune(objects)))
}
