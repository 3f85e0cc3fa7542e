//! Git sets a field that the live object can never hold.

use argo_model::kinds::is_built_in;
use argo_model::text::{list, near_matches};
use argo_model::{KindView, kinds};
use argo_report::{Code, Finding, Fix};
use argo_rules::{Findings, Rule};
use argo_snapshot::Read;

use super::wording::{Group, per_resource, quote};
use crate::drift::Reason;
use crate::field::Side;
use crate::finding::AppFinding;
use crate::state::AppState;

const FIELD_DROPPED: Code = Code::error("field-dropped");
pub(super) const FIELD_UNDECLARED: Code = Code::error("field-undeclared");
const EMPTY_VALUE_DROPPED: Code = Code::error("empty-value-dropped");

pub(super) const RULE: Rule<AppState> =
    Rule { name: "dropped fields", codes: &[FIELD_DROPPED, EMPTY_VALUE_DROPPED], check };

fn check(state: &AppState<'_>, found: &mut Findings<AppFinding>) -> Read<()> {
    per_resource(state, found, |reason| matches!(reason, Reason::Undeclared { .. }), |group| Ok(unknown(&group)))?;
    per_resource(state, found, |reason| matches!(reason, Reason::EmptyDropped), |group| Ok(empty(&group)))
}

fn unknown(group: &Group<'_, '_>) -> AppFinding {
    let mut hints: Vec<String> = Vec::new();
    for field in &group.fields {
        if let Reason::Undeclared { key, declared } = &field.reason {
            hints.push(match near_matches(key, declared.iter().copied()).as_slice() {
                [] => format!("The schema has no {key} there, only {}.", list(declared, 6)),
                near => format!("The schema has no {key} there; did you mean {}?", near.join(" or ")),
            });
        }
    }
    hints.dedup();
    let summary = format!(
        "Git sets {} on {}, which its schema does not declare, so the API server drops it.",
        group.what(),
        group.resource()
    );
    let definer = if is_built_in(group.drift.object.group()) { "Kubernetes" } else { "the CRD" };
    let finding = group
        .finding(FIELD_DROPPED, summary)
        .facts(hints)
        .evidence("A sync succeeds and changes nothing. The setting has no effect.")
        .fix(Fix::new(format!(
            "Correct or remove the field in Git, or upgrade {definer}. ServerSideDiff would make the app Unknown."
        )));
    finding.grouped_by((&group.drift.object.kind, group.what())).summed_up_as(format!(
        "Git sets {} on {} objects, which the API server drops.",
        group.what(),
        group.drift.object.kind
    ))
}

fn empty(group: &Group<'_, '_>) -> AppFinding {
    let is_filled = group.fields.iter().all(|field| field.difference.git == Side::Absent);
    let fate = if is_filled { "which the API server fills in" } else { "which is left out when the object is saved" };
    let summary = format!("Git spells out an empty value on {}, {fate}.", group.resource());
    let finding = group
        .finding(EMPTY_VALUE_DROPPED, summary)
        .evidence("Unset means the same, but Argo CD compares the text, so no sync can end this.")
        .fix(Fix::new("Remove the field from Git, along with any map that this leaves empty."));
    finding.grouped_by(&group.drift.object.kind).summed_up_as(format!(
        "Git spells out empty values on {} objects, which are not saved.",
        group.drift.object.kind
    ))
}

/// Under server-side apply the same fault fails the whole comparison, with a message that names no resource.
pub(super) fn undeclared(state: &AppState<'_>, path: &str, is_in_live: bool, message: &str) -> Read<AppFinding> {
    let app = state.app.reference();
    if is_in_live {
        let summary = format!("The cluster has the field {path}, which Argo CD's built-in schema is too old to know.");
        let fix = Fix::new("Upgrade Argo CD, or set ServerSideDiff=true in the app's compare-options annotation.");
        return Ok(Finding::new(FIELD_UNDECLARED, app, summary)
            .evidence(quote(message))
            .fix(fix)
            .grouped_by((path, is_in_live)));
    }
    let compared = state.comparison(Some(path))?.into_iter().flat_map(|comparison| &comparison.resources);
    let mut culprits: Vec<_> = compared.filter(|it| it.sets_sought_field).map(|it| it.object.clone()).collect();
    if culprits.is_empty() {
        let results =
            state.last_sync().and_then(|sync| sync.sync_result.as_ref()).into_iter().flat_map(|it| &it.resources);
        culprits.extend(results.filter(|result| result.message.contains(path)).map(|result| result.reference()));
    }
    let place = if culprits.is_empty() { format!("a resource of {}", state.name()) } else { list(&culprits, 3) };
    let summary = format!("Git sets {path} on {place}, which the schema does not declare.");
    let defines =
        |crd: &str| crd.split_once('.').is_some_and(|(_, group)| culprits.iter().any(|it| it.group() == group));
    let brings_crd =
        state.diffs_on_server() && state.app.status.resources.iter().any(|it| it.is(&kinds::CRD) && defines(&it.name));
    let finding = Finding::new(FIELD_UNDECLARED, culprits.first().cloned().unwrap_or(app), summary)
        .evidence(quote(message))
        .facts(brings_crd.then(|| {
            "The app also deploys CRDs of that group, and ServerSideDiff tries the resource against the live one."
                .to_owned()
        }))
        .fixes(brings_crd.then(|| {
            Fix::new("If Git adds the field to the CRD too, apply the CRD first, or commit it ahead of the resource.")
        }))
        .related(culprits)
        .fix(Fix::new("Correct or remove the field in Git, or upgrade the CRD."));
    Ok(finding
        .grouped_by((path, is_in_live))
        .summed_up_as(format!("Git sets {path}, which the schema does not declare.")))
}
