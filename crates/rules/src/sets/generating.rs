//! A generator or the template fails, or gives what was not meant.

use std::collections::BTreeSet;

use argo_model::KindView;
use argo_model::text::list;
use argo_report::{Code, Finding, Fix, Part, Severity};
use argo_snapshot::Read;
use argocd::sets::{Empty, Fault, Placeholder};

use super::SetState;
use crate::codes::REVISION_MISSING;
use crate::{Findings, Rule, commands, grouped};

pub(super) const GENERATOR_FAILED: Code = Code::error("generator-failed");
pub(super) const TEMPLATE_FAILED: Code = Code::error("template-failed");
const GENERATOR_EMPTY: Code = Code::warning("generator-empty");
const GENERATOR_NEAR_MISS: Code = Code::info("generator-near-miss");
const PLACEHOLDER_UNRESOLVED: Code = Code::error("placeholder-unresolved");

pub(super) const FROZEN: &str = "The whole set stands still: no app is created, updated or deleted.";

pub(super) const RULE: Rule<SetState> = Rule {
    name: "what a set generates",
    codes: &[
        GENERATOR_EMPTY,
        GENERATOR_FAILED,
        GENERATOR_NEAR_MISS,
        PLACEHOLDER_UNRESOLVED,
        REVISION_MISSING,
        TEMPLATE_FAILED,
    ],
    check,
};

fn check(state: &SetState<'_>, found: &mut Findings) -> Read<()> {
    let Some(generation) = state.generation()? else { return Ok(()) };
    let mut by_reason = Vec::new();
    for fault in &generation.faults {
        let finding = match fault {
            Fault::Revision { repo, revision } => state
                .finding(REVISION_MISSING, format!("its generator's revision {revision} does not exist in {repo}."))
                .fix(
                    Fix::new("Find the revision that replaced it.")
                        .command(commands::repoint(&state.set.reference(), "")),
                )
                .grouped_by((argo_git::url::normalised(repo), revision)),
            Fault::Generator { kind, reason } => {
                state.finding(GENERATOR_FAILED, format!("its {kind} generator fails: {reason}.")).fix(Fix::new(
                    "Correct that. The set then catches up at once, and deletes whatever it no longer generates.",
                ))
            }
            Fault::Template { input, reason } => {
                by_reason.push((reason, input));
                continue;
            }
        };
        found.push(finding.evidence(FROZEN).breaks([state.generating()]));
    }
    for (reason, inputs) in grouped(by_reason) {
        let advice = if generation.apps.is_empty() {
            "Correct the template."
        } else {
            "Correct that input, or give the template a default for it."
        };
        let finding = state.finding(TEMPLATE_FAILED, format!("its template fails for {}: {reason}.", list(inputs, 4)));
        found.push(finding.evidence(FROZEN).facts(state.backlog()?).fix(Fix::new(advice)).breaks([state.generating()]));
    }
    if let Some(finding) = unresolved(state, &generation.placeholders) {
        let apps = generation.apps.iter().map(|it| Part::Rendering(it.app.reference()));
        found.push(finding.facts(state.backlog()?).breaks(apps.chain([state.generating()])));
    }
    let empty = generation.empty.iter().filter(|_| generation.faults.is_empty());
    found.extend(empty.map(|it| gives_nothing(state, it, generation.apps.is_empty())));
    for (pattern, paths) in grouped(generation.missed.iter().map(|it| (&it.pattern, &it.path))) {
        let paths = list(BTreeSet::from_iter(paths), 4);
        let finding =
            state.finding(GENERATOR_NEAR_MISS, format!("{paths} makes no app, since {pattern} does not match it."));
        found.push(finding.fix(Fix::new("If it is meant to make one, give it the name that the pattern has.")));
    }
    Ok(())
}

fn unresolved(state: &SetState<'_>, all: &[Placeholder]) -> Option<Finding> {
    let Placeholder { field, written, input, wants_go, near } = all.first()?;
    let (why, advice) = match near {
        _ if *wants_go => {
            ("it is in Go's dialect, and goTemplate is not set".to_owned(), "Set spec.goTemplate: true.".to_owned())
        }
        Some(near) => (format!("{input} has no such parameter"), format!("If {near} is meant, write that.")),
        None => (
            format!("{input} has no such parameter"),
            "Give every input that parameter, or correct the name.".to_owned(),
        ),
    };
    let others = all.iter().skip(1).map(|it| format!("So does {} in {}.", it.written, it.field));
    let finding = state.finding(PLACEHOLDER_UNRESOLVED, format!("{written} stays unfilled in {field}: {why}."));
    Some(finding.facts(others).fix(Fix::new(advice)))
}

fn gives_nothing(state: &SetState<'_>, Empty { generator, near }: &Empty, is_all: bool) -> Finding {
    let effect = if is_all { ", so it makes no app" } else { "" };
    let finding =
        state.finding(GENERATOR_EMPTY, format!("{} finds nothing{effect}.", generator.replacen("The", "the", 1)));
    match near {
        Some(near) => finding
            .evidence(near)
            .evidence("Argo CD reports success all the same.")
            .fix(Fix::new("Make the two agree.")),
        None => finding.severity(Severity::Info),
    }
}
