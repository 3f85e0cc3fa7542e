//! The errors that Argo CD records on an app. One that no rule knows is still shown.

use argo_model::application::SyncStatus;
use argo_model::failure::{Failure, Message};
use argo_model::text::{list, shell_quote};
use argo_model::{Condition, KindView, ObjectRef, Redacted, kinds, names};
use argo_report::{Code, Finding, Fix, Part, Severity};
use argo_rules::codes::{
    CLUSTER_NOT_REGISTERED, CLUSTER_UNREACHABLE, PATH_MISSING, PROJECT_DENIED, PROJECT_MISSING,
    REPO_SERVER_UNAVAILABLE, REVISION_MISSING,
};
use argo_rules::{Findings, Rule, commands};
use argo_snapshot::{Read, ReadExt};
use argocd::consequences;

use super::extraneous::going_with;
use super::messages::{self, Lead};
use super::wording::{UNRECOGNISED_CONDITION, quote};
use super::{dropped_field, failed_sync, project, source};
use crate::finding::{AppFinding, Remedy};
use crate::state::AppState;

const PRUNE_ALL_REFUSED: Code = Code::error("prune-all-refused");

pub(super) const RULE: Rule<AppState> = Rule {
    name: "conditions",
    codes: &messages::codes_with::<11, { 11 + messages::CODES.len() }>([
        CLUSTER_NOT_REGISTERED,
        PATH_MISSING,
        PROJECT_MISSING,
        PRUNE_ALL_REFUSED,
        REPO_SERVER_UNAVAILABLE,
        REVISION_MISSING,
        UNRECOGNISED_CONDITION,
        dropped_field::FIELD_UNDECLARED,
        failed_sync::IMMUTABLE_FIELD,
        failed_sync::NAMESPACE_MISSING,
        PROJECT_DENIED,
    ]),
    check,
};

fn check(state: &AppState<'_>, found: &mut Findings<AppFinding>) -> Read<()> {
    // An invalid spec stops the comparison, and leaves the error of an earlier one in place.
    let is_invalid = state.app.condition("InvalidSpecError").is_some();
    let mut conditions: Vec<&Condition> = state.app.status.conditions.iter().collect();
    conditions.retain(|condition| !(is_invalid && condition.kind == "ComparisonError"));
    conditions.sort_by_key(|condition| condition.kind != "InvalidSpecError");

    found.gather(conditions.into_iter().map(|condition| explain(state, condition)))?;
    if let Some(error) = state.app.status.hydration_error() {
        found.extend(hydration(state, error)?);
    }
    Ok(())
}

/// The app goes on syncing what was hydrated last, so nothing else shows this.
fn hydration(state: &AppState<'_>, error: &Redacted) -> Read<Option<AppFinding>> {
    let condition = Condition { kind: "HydrationError".to_owned(), message: error.clone(), ..Condition::default() };
    let cause = explain(state, &condition)?.map(|cause| match cause.code {
        code if code == UNRECOGNISED_CONDITION.name => {
            Finding::new(messages::HYDRATION_FAILED, state.app.reference(), "The hydrator fails.")
                .evidence(quote(error))
                .fix(Fix::new("Correct that, then push to the dry branch or refresh the app."))
        }
        _ => cause,
    });
    Ok(cause.map(|it| {
        it.evidence("The hydrator is stopped by this, so new commits do not arrive even while the app is Synced.")
    }))
}

fn allow_empty(state: &AppState<'_>) -> Read<Fix> {
    let leftovers = state.app.status.resources.iter().filter(|it| it.requires_pruning && !it.hook);
    let mut lost: Vec<_> = leftovers.map(|it| it.reference()).collect();
    lost.extend(consequences::lost(&going_with(state, &lost)?));
    lost.sort_by_cached_key(consequences::data_first);
    let lost = if lost.is_empty() { "all that it deployed".to_owned() } else { list(lost, 5) };
    Ok(Fix::new(format!("Only if the app is meant to be empty, set allowEmpty: true. That DELETES {lost}.")))
}

fn explain(state: &AppState<'_>, condition: &Condition) -> Read<Option<AppFinding>> {
    let message = Message::parse(&condition.message);
    let (app, destination) = (state.app.reference(), &state.app.spec.destination);
    let strays = || {
        Fix::new("Correct the destination, or register the cluster.")
            .command(commands::strays(&state.app.reference(), ""))
    };
    let mut cause = match message.failure {
        Failure::WouldPruneEverything => Finding::new(
            PRUNE_ALL_REFUSED,
            app,
            "The source now renders nothing, so auto-sync refuses to prune everything.",
        )
        .evidence(quote(message.detail))
        .fix(Fix::new("Check the path, the values and the last commit."))
        .fix(allow_empty(state)?)
        .breaks([Part::Syncing(state.app.reference())]),
        // These have rules of their own, which know more than the condition does.
        Failure::SharedResource { .. } if condition.kind == "SharedResourceWarning" => return Ok(None),
        Failure::ResourceExcluded { .. } | Failure::ResourceRepeated { .. } | Failure::Orphans => return Ok(None),
        _ if condition.kind == "SyncError"
            && condition.message.starts_with("Failed")
            && state.last_sync().is_some() =>
        {
            return Ok(None);
        }
        Failure::ClusterUnreachable { .. } => {
            // One app may name the cluster, and another give its address.
            let clusters = argocd::Clusters::of(state.snapshot, &state.install.home).if_readable()?.unwrap_or_default();
            let server = clusters.complete(destination).map(|it| it.server);
            Finding::new(CLUSTER_UNREACHABLE, app, format!("Argo CD cannot read the cluster {destination}."))
                .evidence(quote(message.detail))
                .fix(Fix::new(
                    "Restore the connection or the credentials in its cluster Secret. Do not sync or prune meanwhile.",
                ))
                .grouped_by(server.as_deref().unwrap_or(destination.cluster()))
                .explained_by([Part::Access(state.app.reference())])
        }
        Failure::ClusterNotRegistered { cluster } => {
            Finding::new(CLUSTER_NOT_REGISTERED, app, format!("Argo CD knows no cluster {cluster}."))
                .evidence(quote(message.detail))
                .fix(strays())
                .grouped_by(cluster)
                .explained_by([Part::Access(state.app.reference())])
        }
        Failure::InClusterDisabled => Finding::new(
            CLUSTER_NOT_REGISTERED,
            app,
            "cluster.inClusterEnabled is false in argocd-cm, so Argo CD does not deploy to its own cluster.",
        )
        .evidence("Before 3.0 that setting only kept new apps out.")
        .fix(Fix::new("Remove the setting, or give the app another destination."))
        .grouped_by(&state.install.home),
        Failure::ClusterNameAmbiguous => {
            Finding::new(CLUSTER_NOT_REGISTERED, app, format!("Several clusters are registered as {destination}."))
                .evidence(quote(message.detail))
                .fix(Fix::new("Rename one of them, or give the destination as a server."))
                .grouped_by(destination.cluster())
        }
        Failure::ProjectMissing { project } => project::missing(state, project)?,
        Failure::ProjectDenied { denied, .. } => project::denied(state, denied, None)?,
        Failure::FieldUndeclared { path, in_live } => dropped_field::undeclared(state, path, in_live, message.detail)?,
        Failure::DryRunRefused { kind, name, reason } => dry_run_refused(state, condition, kind, name, reason)?,
        _ => match source::explain(state, &message) {
            Some(cause) => cause,
            None => followed(state, condition, &message, None)?,
        },
    };
    if message.cached {
        cause.evidence.push("The repo-server is repeating a cached error, whose cause may be gone.".to_owned());
        cause.detail = Some(Remedy::HardRefresh);
    }
    let has_failed_sync = state.failed_sync().is_some_and(|sync| sync.message.starts_with(&condition.kind));
    let syncing =
        (has_failed_sync && condition.kind == "InvalidSpecError").then(|| Part::Syncing(state.app.reference()));
    Ok(Some(
        cause.breaks(syncing).breaks(state.is(SyncStatus::Unknown).then(|| Part::Rendering(state.app.reference()))),
    ))
}

fn dry_run_refused(
    state: &AppState<'_>,
    condition: &Condition,
    kind: &str,
    name: &str,
    reason: &str,
) -> Read<AppFinding> {
    let entry = state.app.status.resources.iter().find(|entry| entry.kind == kind && entry.name == name);
    let object = entry.map_or_else(|| ObjectRef::new("", kind, "", name), |entry| entry.reference());
    let mut cause = match Failure::of(reason) {
        Failure::ImmutableField { field } => failed_sync::immutable(state, &object, field, reason),
        Failure::NamespaceMissing { namespace } => {
            let summary = format!("The namespace {namespace} does not exist yet.");
            Finding::new(failed_sync::NAMESPACE_MISSING, kinds::NAMESPACE.object("", namespace), summary)
                .fix(Fix::new("Create it."))
        }
        _ => followed(state, condition, &Message::parse(reason), Some(&object))?,
    };
    cause
        .evidence
        .push(format!("ServerSideDiff tries {object} as a dry run, so this refusal makes the whole app Unknown."));
    cause.related.push(object);
    Ok(cause)
}

fn followed(
    state: &AppState<'_>,
    condition: &Condition,
    message: &Message<'_>,
    resource: Option<&ObjectRef>,
) -> Read<AppFinding> {
    Ok(match messages::follow(state, message, resource)? {
        Lead::Cause(cause) => *cause,
        Lead::Gone(how) => {
            let refresh = Fix::new("Have it compared again. The controller retries a cluster only every few minutes.");
            Finding::new(
                UNRECOGNISED_CONDITION,
                state.app.reference(),
                "Argo CD still shows an error whose cause is gone.",
            )
            .severity(Severity::Warning)
            .facts([quote(message.detail), how.clone()])
            .fix(refresh.command(refresh_command(state, "hard")))
            .grouped_by(how)
        }
        Lead::Other => unrecognised(state, condition, message.detail),
    })
}

fn unrecognised(state: &AppState<'_>, condition: &Condition, detail: &str) -> AppFinding {
    let severity = if condition.kind.ends_with("Warning") { Severity::Warning } else { Severity::Error };
    let finding = Finding::new(
        UNRECOGNISED_CONDITION,
        state.app.reference(),
        format!("Argo CD reports the condition {}.", condition.kind),
    );
    let shared = format!("Argo CD reports the condition {}: {}", condition.kind, super::wording::tidy(detail));
    finding.severity(severity).evidence(quote(detail)).grouped_by((&condition.kind, detail)).summed_up_as(shared)
}

pub(super) fn refresh_command(state: &AppState<'_>, depth: &str) -> String {
    let annotation = shell_quote(&format!("{}={depth}", names::REFRESH));
    format!("kubectl annotate {} {annotation} --overwrite", state.app.reference().kubectl_arguments())
}
