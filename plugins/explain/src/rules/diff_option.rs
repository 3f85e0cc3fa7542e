//! ServerSideDiff is asked for in a place or a spelling that Argo CD does not read.

use argo_model::application::SyncStatus;
use argo_model::{KindView, names};
use argo_report::{Finding, Fix, Part, Severity};
use argo_rules::codes::OPTION_INEFFECTIVE;
use argo_rules::{Findings, Rule};
use argo_snapshot::Read;

use crate::finding::{AppFinding, Remedied, Remedy};
use crate::state::{AppState, SERVER_SIDE_DIFF};

pub(super) const RULE: Rule<AppState> = Rule { name: "diff options", codes: &[OPTION_INEFFECTIVE], check };

fn check(state: &AppState<'_>, found: &mut Findings<AppFinding>) -> Read<()> {
    let is_meant = |option: &&str| {
        let letters = option.chars().filter(char::is_ascii_alphabetic).map(|c| c.to_ascii_lowercase());
        String::from_iter(letters).contains("serversidedifftrue")
    };
    let annotated =
        |key| state.app.metadata.annotation(key).into_iter().flat_map(|options| options.split(',')).find(is_meant);
    let (place, fault) = if state.diffs_on_server() {
        return Ok(());
    } else if let Some(option) = state.app.spec.sync_options().iter().map(String::as_str).find(is_meant) {
        (("syncOptions", option), format!("{option} is in syncOptions, where it has no effect."))
    } else if let Some(option) = annotated(names::SYNC_OPTIONS) {
        (
            (names::SYNC_OPTIONS, option),
            format!("{} is in the sync-options annotation, where it has no effect.", option.trim()),
        )
    } else if let Some(option) = annotated(names::COMPARE_OPTIONS).filter(|option| option.trim() != SERVER_SIDE_DIFF) {
        (
            (names::COMPARE_OPTIONS, option),
            format!("The compare option {:?} is misspelt, so it has no effect.", option.trim()),
        )
    } else {
        return Ok(());
    };
    let matters = state.is(SyncStatus::OutOfSync);
    let finding = Finding::new(OPTION_INEFFECTIVE, state.app.reference(), fault)
        .severity(if matters { Severity::Warning } else { Severity::Info })
        .evidence(format!(
            "Argo CD reads only the exact text {SERVER_SIDE_DIFF}, in the annotation {}.",
            names::COMPARE_OPTIONS
        ))
        .fixes((!matters).then(|| Fix::new("Move it there, or remove it.")));
    found.push(
        finding
            .grouped_by(place)
            .beside(Part::Diffing(state.app.reference()))
            .remedy(matters.then_some(Remedy::ServerSideDiff)),
    );
    Ok(())
}
