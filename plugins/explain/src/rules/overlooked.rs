//! What Git has and Argo CD passes over, or the other way round, while the app may well be Synced.

use argo_model::failure::Failure;
use argo_model::{KindView, ObjectRef, kinds};
use argo_report::{Code, Finding, Fix};
use argo_rules::codes::RESOURCE_REPEATED;
use argo_rules::{Findings, Rule};
use argo_snapshot::{Read, ReadExt};
use argocd::{Exclusion, SETTINGS};

use super::wording::quote;
use crate::finding::AppFinding;
use crate::state::AppState;

const RESOURCE_EXCLUDED: Code = Code::warning("resource-excluded");
const RESOURCES_ORPHANED: Code = Code::info("resources-orphaned");

pub(super) const RULE: Rule<AppState> = Rule {
    name: "resources that are passed over",
    codes: &[RESOURCE_EXCLUDED, RESOURCE_REPEATED, RESOURCES_ORPHANED],
    check,
};

fn check(state: &AppState<'_>, found: &mut Findings<AppFinding>) -> Read<()> {
    let destination = &state.app.spec.destination;
    let object = |group, kind, namespace, name| {
        let namespace = if kinds::is_cluster_scoped(group, kind) { "" } else { namespace };
        ObjectRef::new(&kinds::api_version(group, "v1"), kind, namespace, name)
    };
    found.gather(state.app.status.conditions.iter().map(|condition| {
        Ok(match Failure::of(&condition.message) {
            Failure::ResourceExcluded { group, kind, name } => {
                Some(excluded(state, object(group, kind, &destination.namespace, name))?)
            }
            Failure::ResourceRepeated { group, kind, namespace, name } if condition.kind != "SyncError" => {
                let summary =
                    format!("The sources render {kind} {name} more than once, and only the last copy is applied.");
                let fix = Fix::new("Remove a copy, unless a later source is meant to override an earlier one.");
                let finding = Finding::new(RESOURCE_REPEATED, object(group, kind, namespace, name), summary);
                Some(
                    finding
                        .evidence(quote(&condition.message))
                        .fix(fix)
                        .grouped_by(())
                        .summed_up_as("The sources render resources more than once."),
                )
            }
            Failure::Orphans => {
                let summary = format!("The namespace {} has objects that belong to no app.", destination.namespace);
                let fix = Fix::new("Add them to Git, or to the project's orphanedResources.ignore.");
                let finding = Finding::new(RESOURCES_ORPHANED, state.app.reference(), summary);
                Some(finding.evidence(quote(&condition.message)).fix(fix).grouped_by(&destination.namespace))
            }
            _ => None,
        })
    }))
}

fn excluded(state: &AppState<'_>, object: ObjectRef) -> Read<AppFinding> {
    let (kind, server) = (object.kind.clone(), &state.app.spec.destination.server);
    let exclusion = state.install.exclusion(state.snapshot, object.group(), &kind, server).if_readable()?.flatten();
    let (why, advice) = match exclusion {
        Some(Exclusion::BuiltIn) => {
            ("Argo CD never manages that kind".to_owned(), "Remove it from Git, or create it some other way.")
        }
        Some(Exclusion::AbsentFrom(key)) => {
            (format!("{key} in {SETTINGS} lacks that kind"), "Add the kind there, and sync.")
        }
        Some(Exclusion::ListedIn(_)) | None => (
            format!("resource.exclusions in {SETTINGS} lists that kind"),
            "Take the kind out of that list, and sync. The stock list has had Endpoints and EndpointSlice since 3.0.",
        ),
    };
    let finding = Finding::new(
        RESOURCE_EXCLUDED,
        object.clone(),
        format!("{kind} {} is in Git, and is never applied: {why}.", object.name),
    )
    .evidence("The app can be Synced without it.")
    .related([state.install.settings_object()])
    .fix(Fix::new(advice));
    Ok(finding
        .grouped_by((&kind, &state.install.home))
        .summed_up_as(format!("{kind} objects are in Git, and are never applied: {why}.")))
}
