//! The same commit renders differently each time.

use argo_report::{Code, Fix};
use argo_rules::{Findings, Rule};
use argo_snapshot::Read;

use super::wording::per_resource;
use crate::drift::Reason;
use crate::finding::AppFinding;
use crate::state::AppState;

const UNSTABLE_RENDER: Code = Code::error("unstable-render");

pub(super) const RULE: Rule<AppState> = Rule { name: "unstable renders", codes: &[UNSTABLE_RENDER], check };

fn check(state: &AppState<'_>, found: &mut Findings<AppFinding>) -> Read<()> {
    per_resource(
        state,
        found,
        |reason| matches!(reason, Reason::UnstableRender),
        |group| {
            let summary = format!("Each render gives {} another value for {}.", group.resource(), group.what());
            let proof = match state.has_applied(&group.drift.object)? {
                true => format!(
                    "The last sync used the same values and commit, {}, and nobody else wrote the field.",
                    state.revision()
                ),
                false => format!("Two renders of {} with your helm gave it different values.", state.revision()),
            };
            let finding = group.finding(UNSTABLE_RENDER, summary).evidence(proof)
.evidence("The usual source is randAlphaNum, genCA, now or lookup in a chart, or an unpinned dependency.")
            .fix(Fix::new("Pin the value, or have the chart use an existing Secret. A sync would replace the live value, and hold only until the next render."));
            Ok(finding.grouped_by(()).summed_up_as("The same commit renders differently each time."))
        },
    )
}
