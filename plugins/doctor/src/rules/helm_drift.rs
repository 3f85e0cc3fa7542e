//! Changes made by hand to a Helm release, which the next upgrade undoes or no one can see in the values.

use argo_helm::{Difference, field_name};
use argo_model::{ObjectRef, text};
use argo_report::{Code, Finding, Fix, Part};
use argo_rules::{Findings, Rule};
use argo_snapshot::Read;
use serde_json::{Value, json};

use super::duplicate_container;
use crate::advice::{self, values_key};
use crate::component::Component;
use crate::helm::{self, Measured};
use crate::state::InstallState;

const DRIFT: Code = Code::warning("helm-drift");
const MOST_FIELDS: usize = 8;

pub(super) const RULE: Rule<InstallState> = Rule { name: "drift from the Helm record", codes: &[DRIFT], check };

fn check(argo: &InstallState<'_>, found: &mut Findings) -> Read<()> {
    let Some(Measured { revision, objects, .. }) = helm::measure(argo)? else { return Ok(()) };
    for drift in objects {
        found.gaps.extend(drift.unread.clone().map(|gap| (format!("drift of {}", drift.object), gap)));
        let component = argo.components()?.iter().find(|component| component.reference == drift.object);
        // A doubled container has a finding of its own, whose advice is the opposite of this one's.
        let doubled: Vec<_> =
            component.map(duplicate_container::doubles).unwrap_or_default().into_iter().flatten().collect();
        let is_doubled = |difference: &Difference| matches!(difference, Difference::ContainerAdded { name } if doubled.iter().any(|container| container.name == *name));
        let differences: Vec<_> = drift.differences.iter().filter(|difference| !is_doubled(difference)).collect();
        if drift.is_deleted {
            found.push(deleted(&drift.object, *revision));
        } else if !differences.is_empty() {
            let finding = changed(argo, &drift.object, *revision, &differences, component);
            found.push(finding.explained_by([Part::SoleOwnership(drift.object.clone())]));
        }
    }
    Ok(())
}

fn deleted(object: &ObjectRef, revision: u64) -> Finding {
    let summary = format!(
        "{} {} is in revision {} of the Helm release, but has been deleted.",
        object.kind, object.name, revision
    );
    Finding::new(DRIFT, object.clone(), summary)
        .fix(Fix::new("Upgrade the release to bring it back, or switch it off in the values if it is not wanted."))
}

fn changed(
    argo: &InstallState<'_>,
    object: &ObjectRef,
    revision: u64,
    differences: &[&Difference],
    component: Option<&Component<'_>>,
) -> Finding {
    let is_undone = differences.iter().any(|difference| !matches!(difference, Difference::ContainerAdded { .. }));
    let outlook = if is_undone { "the next upgrade will undo that" } else { "a reinstall would lose that" };
    let summary =
        format!("{} {} was changed outside Helm since revision {}, and {outlook}.", object.kind, object.name, revision);
    let values = component.and_then(|component| values(component, differences));
    Finding::new(DRIFT, object.clone(), summary)
        .facts(text::first_facts(differences.iter().map(|difference| describe(difference)), MOST_FIELDS, "difference"))
        .fix(advice::with_values(argo, "To keep the change, move it into the release's values.", values))
}

fn describe(difference: &Difference) -> String {
    match difference {
        Difference::Changed { path, recorded: Some(recorded), live: Some(live) } => {
            format!("{} is {live}; Helm has {recorded}.", dotted(path))
        }
        Difference::Changed { path, .. } => format!("{} differs (values are not shown).", dotted(path)),
        Difference::Removed { path, recorded: Some(recorded) } => {
            format!("{} is not set; Helm has {recorded}.", dotted(path))
        }
        Difference::Removed { path, .. } => format!("{} was removed.", dotted(path)),
        Difference::ContainerAdded { name } => {
            format!("The container {name} was added. An upgrade keeps it, unless it is forced.")
        }
        Difference::ContainerRemoved { name } => format!("The container {name} was removed."),
    }
}

fn dotted(path: &[String]) -> String {
    field_name(path).trim_start_matches("spec.template.spec.").to_owned()
}

/// The live values of those changed fields that the chart takes under their own names.
fn values(component: &Component<'_>, differences: &[&Difference]) -> Option<Value> {
    let main = format!("[{}]", component.main.name);
    let mut values = Value::Null;
    for difference in differences {
        let Difference::Changed { path, live: Some(live), .. } = difference else { continue };
        let keys = match path.iter().map(String::as_str).collect::<Vec<_>>().as_slice() {
            ["spec", "replicas"] => vec!["replicas"],
            [.., container, "resources", bound, resource] if *container == main => vec!["resources", *bound, *resource],
            [.., container, probe @ ("livenessProbe" | "readinessProbe"), field] if *container == main => {
                vec![*probe, *field]
            }
            _ => continue,
        };
        *keys.into_iter().fold(&mut values, |node, key| &mut node[key]) =
            live.parse::<i64>().map_or_else(|_| json!(live), Value::from);
    }
    (!values.is_null()).then(|| json!({values_key(component.role): values}))
}
