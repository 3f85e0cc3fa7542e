//! The fields that move, and that nothing will put back.

use argo_model::text::{count, list};
use argo_report::{Code, Finding};
use argo_rules::{Findings, Rule};
use argo_snapshot::Read;
use argocd::source::revision::quoted;
use argocd::{Parent, Revert};

use crate::fields::Aspect;
use crate::moving::forecast::Forecast;
use crate::moving::moved::{InGit, MovedObject, Route};
use crate::moving::tree::Tree;
use crate::objection::{MoveFinding, contested};

pub(crate) const WILL_REPOINT: Code = Code::info("will-repoint");

pub(super) const RULE: Rule<Forecast> = Rule { name: "the fields that move", codes: &[WILL_REPOINT], check };

fn check(Forecast { tree, .. }: &Forecast<'_>, found: &mut Findings<MoveFinding>) -> Read<()> {
    let contested = contested(found);
    let is_clear = |member: &&MovedObject<'_>| !member.fields.is_empty() && !contested.contains(&member.object);
    let members: Vec<&MovedObject<'_>> = tree.changing().filter(is_clear).collect();
    let Some(first) = members.first() else { return Ok(()) };
    let fields = || members.iter().flat_map(|member| member.fields.iter().map(move |field| (member, field)));
    let lines = fields().map(|(member, field)| format!("{}: {}{}.", member.object, field.path, remark(tree, member)));
    let mut repos: Vec<&str> = fields().map(|(_, field)| field.repo.as_str()).collect();
    repos.retain(|repo| !repo.is_empty());
    repos.sort_unstable();
    repos.dedup();
    let (old, new) = (tree.change.origin(), tree.change.target());
    let way = match tree.change.shift(Aspect::Repository) {
        Some(_) => format!("from {} to {new}", list(repos, 4)),
        None if repos.is_empty() => format!("to {new}"),
        None => format!("from {old} to {new}, in {}", list(repos, 4)),
    };
    let summary = format!("{} can move {way}.", count(fields().count(), "field"));
    let finding = Finding::new(WILL_REPOINT, first.object.clone(), summary).facts(lines);
    found.push(finding.related(members.iter().map(|member| member.object.clone())));
    Ok(())
}

fn remark(tree: &Tree<'_>, member: &MovedObject<'_>) -> String {
    let Some(parent) = &member.parent else { return String::new() };
    let name = parent.reference().name;
    match (member.route, parent, &member.in_git) {
        (Route::Follows(_), _, InGit::Declared(declared)) => match declared.fields().as_slice() {
            fields if tree.change.is_made_in(fields, &member.fields) => format!(", written by {name}"),
            fields => format!(
                ", which {name} sets to {} instead",
                list(fields.iter().filter(|it| member.moves(it.aspect)).map(|it| quoted(it.written())), 2)
            ),
        },
        (Route::Follows(_), ..) => format!(", written by {name}"),
        (Route::MayFollow(_), ..) => format!(", if {name} passes its {} on", tree.change.noun()),
        (_, Parent::Set { .. }, _) if member.subject.app().is_some_and(|app| !app.spec.sources.is_empty()) => {
            format!(", which {name} leaves alone until anything else in spec.sources changes")
        }
        (_, _, _) if member.reverted(tree.change) == Revert::Never && parent.declares(&member.object) => {
            format!(", which {name} leaves alone")
        }
        _ => String::new(),
    }
}
