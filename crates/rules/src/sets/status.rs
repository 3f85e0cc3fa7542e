//! What the ApplicationSet controller has, or has not, recorded.

use std::collections::BTreeSet;

use argo_model::failure::{Failure, Message};
use argo_model::text::{list, shell_quote};
use argo_model::{KindView, names};
use argo_report::{Fix, Part, Severity};
use argo_snapshot::{Mode, Read};
use argocd::{FIRST_LOOK, Role};

use super::SetState;
use super::generating::{FROZEN, GENERATOR_FAILED, TEMPLATE_FAILED};
use crate::codes::{
    CLUSTER_NOT_REGISTERED, DELETION_PENDING, NAMESPACE_NOT_WATCHED, PROJECT_MISSING, REVISION_MISSING, STATUS_STALE,
    UNRECOGNISED_CONDITION,
};
use crate::{Findings, Rule, commands};

/// The fix for an install that has no ApplicationSet controller.
pub const DEPLOY_CONTROLLER: &str = "Deploy it. Under the operator, give the ArgoCD resource a spec.applicationSet.";

pub(super) const WATCH_RULE: Rule<SetState> = Rule {
    name: "whether a set is watched",
    codes: &[DELETION_PENDING, NAMESPACE_NOT_WATCHED, STATUS_STALE],
    check: watched,
};
pub(super) const ERROR_RULE: Rule<SetState> = Rule {
    name: "a set's conditions",
    codes: &[
        CLUSTER_NOT_REGISTERED,
        GENERATOR_FAILED,
        PROJECT_MISSING,
        REVISION_MISSING,
        TEMPLATE_FAILED,
        UNRECOGNISED_CONDITION,
    ],
    check: error,
};
pub(super) const LAG_RULE: Rule<SetState> =
    Rule { name: "whether a set has caught up", codes: &[STATUS_STALE], check: lag };

fn watched(state: &SetState<'_>, found: &mut Findings) -> Read<()> {
    let (set, meta, install) = (state.set.reference(), &state.set.metadata, state.install);
    let (is_silent, is_here) = (state.set.status.conditions.is_empty(), state.snapshot.mode() != Mode::Files);
    let is_old = meta.creation_timestamp.is_some_and(|made| state.snapshot.now().duration_since(made) > FIRST_LOOK);
    let is_unwatched =
        !install.watches_sets(&meta.namespace) && state.installs.iter().all(|it| it.application_sets.is_known);
    let doctor = Fix::new("Find out what ails the ApplicationSet controller.").command(commands::doctor(&install.home));
    let finding = if meta.is_terminating() {
        state
            .finding(DELETION_PENDING, "it is being deleted.")
            .fix(Fix::new("See what that waits for.").command(commands::unstick(&set, "")))
    } else if is_unwatched && (install.application_sets.is_certain() || is_silent && is_here) {
        let finding = state.finding(
            NAMESPACE_NOT_WATCHED,
            format!("no ApplicationSet controller watches the namespace {}.", meta.namespace),
        );
        finding
            .evidence(install.application_sets.describe(&install.home))
            .fix(Fix::new("See how to bring it home.").command(commands::strays(&set, "")))
    } else if let Some(outage) = install.outage(Role::ApplicationSetController).filter(|_| state.is_live()) {
        let workload = install.component(Role::ApplicationSetController).map(|it| Part::Object(it.reference.clone()));
        let finding = state.finding(STATUS_STALE, format!("nothing generates its apps, since {outage}."));
        finding.fix(doctor).grouped_by((&install.home, "sets")).explained_by(workload)
    } else if let Some(lack) = install.lacks_set_controller(state.set).filter(|_| is_old) {
        let finding = state.finding(STATUS_STALE, format!("nothing generates its apps, since {lack}."));
        finding.likely().fix(Fix::new(DEPLOY_CONTROLLER)).grouped_by((&install.home, "sets"))
    } else if is_silent && is_old && is_here {
        state
            .finding(STATUS_STALE, "no controller has ever looked at it.")
            .fix(doctor)
            .grouped_by((&install.home, "sets"))
    } else {
        return Ok(());
    };
    found.push(finding.explained_by([Part::Reconciling(set)]).breaks([state.generating()]));
    Ok(())
}

/// An error that evaluating the set has not accounted for.
fn error(state: &SetState<'_>, found: &mut Findings) -> Read<()> {
    let Some(error) = state.error().filter(|_| !found.all.iter().any(|it| it.is_breaking(&state.generating()))) else {
        return Ok(());
    };
    let message = Message::parse(&error.message);
    let (code, what) = match (message.failure, error.reason.as_str()) {
        (Failure::RevisionMissing { .. }, _) => (REVISION_MISSING, "a generator's revision does not exist"),
        (Failure::ProjectMissing { .. }, _) => (PROJECT_MISSING, "an app's project does not exist"),
        (Failure::ClusterNotRegistered { .. }, _) => (CLUSTER_NOT_REGISTERED, "an app's cluster is not registered"),
        (Failure::RepoUnreachable { .. }, _) => (GENERATOR_FAILED, "Argo CD cannot read a generator's repository"),
        (_, "ApplicationGenerationFromParamsError") => (GENERATOR_FAILED, "a generator fails"),
        (_, "RenderTemplateParamsError") => (TEMPLATE_FAILED, "its template fails"),
        _ => (UNRECOGNISED_CONDITION, "the controller cannot keep its apps up to date"),
    };
    let finding = state
        .finding(code, format!("{what}."))
        .evidence(format!("Argo CD says: {}", message.detail))
        .facts([GENERATOR_FAILED, TEMPLATE_FAILED, REVISION_MISSING].contains(&code).then(|| FROZEN.to_owned()))
        .facts(state.backlog()?)
        .fixes((code == REVISION_MISSING).then(|| {
            Fix::new("Find the revision that replaced it.").command(commands::repoint(&state.set.reference(), ""))
        }))
        .fix(refresh(state, "If that has been put right, have the set read its inputs again."));
    found.push(finding.breaks([state.generating()]));
    Ok(())
}

/// Git is read every three minutes, so a push takes a while to show.
fn lag(state: &SetState<'_>, found: &mut Findings) -> Read<()> {
    let is_explained = found.all.iter().any(|it| it.is_breaking(&state.generating()));
    let Some(generation) =
        state.whole_generation()?.filter(|_| state.snapshot.mode() == Mode::Cluster && !is_explained)
    else {
        return Ok(());
    };
    let mut lacking: BTreeSet<&str> = generation.apps.iter().map(|it| it.app.metadata.name.as_str()).collect();
    for app in state.apps_named(&lacking.clone())? {
        lacking.remove(&*app.metadata.name);
    }
    let backlog = state.backlog()?;
    if lacking.is_empty() && backlog.is_none() {
        return Ok(());
    }
    let finding = state
        .finding(STATUS_STALE, "the controller has not caught up with its inputs yet.")
        .severity(Severity::Warning)
        .likely()
        .facts((!lacking.is_empty()).then(|| format!("It has yet to make {}.", list(lacking, 5))))
        .facts(backlog);
    found.push(finding.fix(refresh(state, "Wait up to three minutes, or have it read them now.")));
    Ok(())
}

fn refresh(state: &SetState<'_>, advice: &str) -> Fix {
    let annotation = shell_quote(&format!("{}=true", names::SET_REFRESH));
    Fix::new(advice).command(commands::kubectl(
        "annotate",
        &state.set.reference(),
        &format!("{annotation} --overwrite"),
        None,
    ))
}
