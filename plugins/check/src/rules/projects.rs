//! An app whose project is not declared, or does not allow what the app asks for.

use argo_model::application::Destination;
use argo_model::text::{list, near_matches};
use argo_model::{AppProject, ObjectRef, kinds};
use argo_report::{Finding, Fix, Severity};
use argo_rules::codes::{PROJECT_DENIED, PROJECT_MISSING};
use argo_rules::{Findings, Rule, grouped};
use argo_snapshot::{Gap, Read, ReadExt, Scope};
use argocd::Project;

use super::Rendered;
use crate::finding::{Placed, about};
use crate::node::{App, Node};

pub(super) const RULE: Rule<Rendered> = Rule { name: "projects", codes: &[PROJECT_MISSING, PROJECT_DENIED], check };

fn check(rendered: &Rendered<'_>, found: &mut Findings<Placed>) -> Read<()> {
    let mut reads = Vec::new();
    for (name, apps) in grouped(rendered.apps().map(|it| (it.1.view.spec.project_name(), it))) {
        if rendered.estate.has_variants_of(name) {
            found.skip(
                format!("the project {name}"),
                Gap::unavailable("several files declare it, and no app deploys any"),
            );
            continue;
        }
        match rendered.install().project(rendered.snapshot, name).if_readable().map(Option::flatten) {
            Ok(Some(project)) if may_be_widened(rendered, &project)? => {
                let gap = Gap::unavailable("a global project may add to it, and argocd-cm is not in the checkout");
                found.skip(format!("the project {name}"), gap);
            }
            Ok(Some(project)) => {
                reads.extend(apps.into_iter().map(|(node, app)| denials(rendered, &project, node, app)))
            }
            Ok(None) if name != "default" && !rendered.has_projects && !rendered.side.is_live() => {
                found.skip(
                    format!("the project {name}"),
                    Gap::unavailable("the checkout declares no project; --with-cluster reads them"),
                );
            }
            Ok(None) => reads.push(missing(rendered, name, &apps)),
            Err(gap) => reads.push(Err(gap)),
        }
    }
    found.gather(reads)
}

/// A global project selects others by their labels, and no app names it.
fn may_be_widened(rendered: &Rendered<'_>, project: &Project<'_>) -> Read<bool> {
    if rendered.install().settings.is_some() || project.own.metadata.labels.is_empty() {
        return Ok(false);
    }
    let is_named = |name: &str| rendered.estate.apps().any(|(_, app)| app.view.spec.project_name() == name);
    Ok(rendered.snapshot.list::<AppProject>(&Scope::all())?.iter().any(|it| !is_named(&it.metadata.name)))
}

/// With a cluster, argo-strays knows for certain.
fn missing(rendered: &Rendered<'_>, name: &str, apps: &[(&Node, &App)]) -> Read<Vec<Placed>> {
    let is_at_home = |app: &App| rendered.estate.cluster_of(&app.view.spec.destination).is_none();
    let may_hold_it = |(node, app): (&Node, &App)| {
        is_at_home(app) && node.unknown().is_some() && app.namespace() == rendered.estate.home
    };
    let is_hidden = rendered.hides_apps || rendered.estate.apps().any(may_hold_it);
    if name == "default" || rendered.side.is_live() || is_hidden {
        return Ok(Vec::new());
    }
    let declared = rendered.snapshot.list::<AppProject>(&Scope::all())?.iter().map(|it| it.metadata.name.as_str());
    let near = near_matches(name, declared.clone());
    let findings = apps.iter().map(|(node, _)| {
        let summary = format!("The project {name} is not among those that this checkout declares.");
        let finding = Finding::new(PROJECT_MISSING, node.object().clone(), summary)
            .severity(Severity::Warning)
            .likely()
            .of_apps([node.object().name.clone()])
            .evidence(if near.is_empty() {
                format!("It declares {}.", list(declared.clone(), 6))
            } else {
                format!("Near it: {}.", list(&near, 3))
            })
            .fix(Fix::new(
                "Correct spec.project, or declare the project. Until it exists, nothing of the app is synced.",
            ));
        about(finding.grouped_by(name), name)
    });
    Ok(findings.collect())
}

fn denials(rendered: &Rendered<'_>, project: &Project<'_>, node: &Node, app: &App) -> Read<Vec<Placed>> {
    let (destination, name) = (&app.view.spec.destination, &project.own.metadata.name);
    let denied = |what: String, field: &str, allowed: Vec<String>, text: &str| {
        let listing = match allowed.as_slice() {
            [] => format!("That is decided by its spec.{field}."),
            allowed => format!("Its spec.{field} has only {}.", list(allowed, 5)),
        };
        let finding =
            Finding::new(PROJECT_DENIED, node.object().clone(), format!("The project {name} does not allow {what}."))
                .of_apps([node.object().name.clone()])
                .evidence(listing)
                .related([kinds::APP_PROJECT.object(&rendered.estate.home, name)])
                .fix(Fix::new(format!(
                    "Correct the app, or change the project's {field}, which affects all its apps."
                )));
        about(finding.grouped_by((name, what)), text)
    };
    // A project may name by its server the cluster that an app names otherwise, and only a Secret links the two.
    let is_comparable =
        |entry: &Destination| entry.server.is_empty() == destination.server.is_empty() || entry.cluster() == "*";
    let is_linked = rendered.side.is_live() || destination.is_in_cluster() || rendered.estate.registers(destination);
    let permits = |namespace: &str| {
        let there = Destination { namespace: namespace.to_owned(), ..destination.clone() };
        let may_be_it = |it: &Destination| {
            !is_linked
                && (!is_comparable(it) || it.cluster() == "*")
                && argo_model::pattern::glob_matches(&it.namespace, namespace)
        };
        Read::Ok(
            project.permits_destination(&there)?
                || project.all(|spec| &spec.destinations).any(may_be_it)
                || project.own.spec.permit_only_project_scoped_clusters && !is_linked,
        )
    };
    let elsewhere = |namespace: &str| {
        let allowed = project.all(|spec| &spec.destinations).map(|it| format!("{} in {it}", it.namespace)).collect();
        denied(format!("the namespace {namespace} in {destination}"), "destinations", allowed, namespace)
    };
    let (permits_sources, permits_destination) = (project.permits_sources(&app.view), permits(app.namespace()));
    let mut findings = Vec::new();
    if !permits_sources? {
        let repos = list(
            std::collections::BTreeSet::from_iter(app.view.spec.effective_sources().iter().map(|it| &it.repo_url)),
            3,
        );
        let what = if repos.contains(' ') { format!("all of {repos}") } else { format!("the repository {repos}") };
        findings.push(denied(
            what,
            "sourceRepos",
            project.all(|spec| &spec.source_repos).cloned().collect(),
            "repoURL",
        ));
    }
    if !permits_destination? {
        findings.push(elsewhere(app.namespace()));
        return Ok(findings);
    }
    let by_kind = grouped(
        rendered.scopes.resources(app).map(|it| ((it.object.kind.clone(), it.object.namespace.clone()), it.object)),
    );
    for objects in by_kind.into_values() {
        let is_namespaced = objects.first().and_then(|it| rendered.scopes.is_namespaced(it));
        // A kind whose definition is elsewhere may have no namespaces.
        let is_denied_either_way = |it: &ObjectRef| {
            is_namespaced.is_some()
                || project.kind_denial(&ObjectRef { namespace: String::new(), ..it.clone() }).is_some()
        };
        let denial =
            objects.iter().filter(|it| is_denied_either_way(it)).find_map(|it| Some((it, project.kind_denial(it)?)));
        let finding = match (denial, objects.first()) {
            (Some((object, denial)), _) => denied(format!("the kind {}", object.kind), denial.list, Vec::new(), name),
            (None, Some(object)) if is_namespaced == Some(true) && !permits(&object.namespace)? => {
                elsewhere(&object.namespace)
            }
            _ => continue,
        };
        findings.push(
            finding
                .evidence(format!("The app deploys {}, so none of its syncs can start.", list(&objects, 3)))
                .related(objects),
        );
    }
    Ok(findings)
}
