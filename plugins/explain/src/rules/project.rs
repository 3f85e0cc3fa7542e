//! The app's project is missing, or does not allow what the app asks for.

use argo_model::application::{Destination, SyncStatus};
use argo_model::failure::{Denied, Failure};
use argo_model::text::list;
use argo_model::{AppProject, KindView, ObjectRef, kinds};
use argo_report::{Finding, Fix, Part, Severity};
use argo_rules::codes::{PROJECT_DENIED, PROJECT_MISSING};
use argo_rules::{Findings, Rule, commands};
use argo_snapshot::{Read, ReadExt};

use crate::finding::AppFinding;
use crate::state::AppState;

pub(super) const RULE: Rule<AppState> =
    Rule { name: "kinds and namespaces that the project denies", codes: &[PROJECT_DENIED], check: denied_resources };

pub(super) fn missing(state: &AppState<'_>, project: &str) -> Read<AppFinding> {
    let own = state.snapshot.get::<AppProject>(&state.install.home, project).if_readable()?.flatten();
    // One without a UID is only a manifest.
    if own.is_some_and(|own| !own.metadata.uid.is_empty() && !own.metadata.is_terminating()) {
        let summary = format!("The project {project} was missing when Argo CD last looked, and exists now.");
        return Ok(Finding::new(PROJECT_MISSING, state.app.reference(), summary)
            .severity(Severity::Warning)
            .fix(Fix::new("Refresh the app, or wait for its next comparison."))
            .grouped_by((&state.install.home, project)));
    }
    let summary = format!("There is no project {project} in the namespace {}.", state.install.home);
    let fix = Fix::new("Look for a misspelt or misplaced project. If it was deleted, argo-backup can restore it.")
        .command(commands::strays(&state.app.reference(), ""));
    Ok(Finding::new(PROJECT_MISSING, state.app.reference(), summary)
        .fix(fix)
        .grouped_by((&state.install.home, project)))
}

/// A resource that the project denies shows only as Unknown, until a sync fails on it.
fn denied_resources(state: &AppState<'_>, found: &mut Findings<AppFinding>) -> Read<()> {
    if state.is(SyncStatus::Unknown) {
        return Ok(());
    }

    for entry in state.app.status.resources.iter().filter(|entry| entry.status == Some(SyncStatus::Unknown)) {
        let object = entry.reference();
        let mut said = state.failed_results().filter(|result| result.kind == entry.kind && result.name == entry.name);
        let said = said.find_map(|result| match Failure::of(&result.message) {
            Failure::ProjectDenied { denied, .. } => Some(denied),
            _ => None,
        });
        let there = Destination { namespace: object.namespace.clone(), ..state.app.spec.destination.clone() };
        let by_kind = Denied::Resource { group: &entry.group, kind: &entry.kind };
        let what = match state.project()? {
            Some(project) if project.kind_denial(&object).is_some() => by_kind,
            Some(project) if !object.namespace.is_empty() && !project.permits_destination(&there)? => {
                Denied::Namespace { namespace: &entry.namespace }
            }
            Some(_) => continue,
            None => said.unwrap_or(by_kind),
        };
        found.push(denied(state, what, Some(&object))?);
    }
    Ok(())
}

pub(super) fn denied(state: &AppState<'_>, what: Denied<'_>, resource: Option<&ObjectRef>) -> Read<AppFinding> {
    let (project, destination) = (state.project()?, &state.app.spec.destination);
    let project = project.as_ref();
    let destinations =
        || project.map(|it| it.all(|spec| &spec.destinations).map(|it| format!("{} in {it}", it.namespace)).collect());
    let denial = project.zip(resource).and_then(|(project, resource)| project.kind_denial(resource));
    let is_narrowed = project.is_some_and(|it| it.own.spec.permit_only_project_scoped_clusters);
    let hint = match what {
        Denied::Destination if is_narrowed => {
            Some("It has permitOnlyProjectScopedClusters, so the cluster's Secret must name it too.")
        }
        Denied::Repo { .. } => {
            Some("A * does not cross a slash, and a USER@ in the app's URL counts, though it is not shown here.")
        }
        _ => None,
    };
    let (subject, field, allowed): (String, &str, Option<Vec<String>>) = match what {
        Denied::Destination => {
            (format!("the namespace {} in {destination}", destination.namespace), "destinations", destinations())
        }
        Denied::Namespace { namespace } => {
            (format!("the namespace {namespace} in {destination}"), "destinations", destinations())
        }
        Denied::Repo { url } => (
            format!("the repository {url}"),
            "sourceRepos",
            project.map(|it| it.all(|spec| &spec.source_repos).cloned().collect()),
        ),
        Denied::SourceNamespace => (
            format!("Applications in the namespace {}", state.app.metadata.namespace),
            "sourceNamespaces",
            project.map(|it| it.own.spec.source_namespaces.clone()),
        ),
        Denied::Resource { group, kind } => {
            let name =
                if group.is_empty() { format!("the kind {kind}") } else { format!("the kind {kind} of {group}") };
            let usual = if resource.is_none_or(|it| it.namespace.is_empty()) {
                "clusterResourceWhitelist"
            } else {
                "namespaceResourceWhitelist"
            };
            (name, denial.map_or(usual, |it| it.list), None)
        }
    };
    let reference =
        kinds::APP_PROJECT.object(&state.install.home, denial.map_or(state.app.spec.project_name(), |it| it.holder));
    let listing = match allowed.as_deref() {
        Some([]) => format!("Its spec.{field} is empty."),
        Some(allowed) => format!("Its spec.{field} has only {}.", list(allowed, 5)),
        None => format!("That is decided by its spec.{field}."),
    };
    let edit = format!("kubectl edit {}", reference.kubectl_arguments());
    let finding = Finding::new(
        PROJECT_DENIED,
        reference.clone(),
        format!("The project {} does not allow {subject}.", reference.name),
    )
    .likely_if(resource.is_some() && project.is_none())
    .facts(resource.map(|resource| format!("The app deploys {resource}, so none of its syncs can start.")))
    .facts(
        (reference.name != state.app.spec.project_name())
            .then(|| "It is a global project, which argocd-cm adds to the app's own.".to_owned()),
    )
    .evidence(listing)
    .facts(hint.map(str::to_owned))
    .related(resource.cloned().into_iter().chain([state.app.reference()]))
    .fix(
        Fix::new(format!("Correct the app, or have the project's owner change {field}, which affects all its apps."))
            .command(edit),
    );
    Ok(finding.grouped_by((&reference, field, &subject)).breaks([Part::Syncing(state.app.reference())]))
}
