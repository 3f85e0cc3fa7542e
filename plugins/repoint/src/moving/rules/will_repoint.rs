//! The fields that move, and that nothing will put back.

use argo_model::text::{count, list};
use argo_report::{Code, Finding};
use argocd::{Parent, Revert};

use crate::moving::forecast::Forecast;
use crate::moving::mover::{InGit, Mover, Route};
use crate::moving::tree::Tree;
use argocd::source::revision::quoted;

pub(crate) const WILL_REPOINT: Code = Code::info("will-repoint");

pub(super) fn check(tree: &Tree<'_>, forecast: &mut Forecast) {
    let is_clear = |mover: &&Mover<'_>| !mover.fields.is_empty() && !forecast.contested.contains(&mover.object);
    let movers: Vec<&Mover<'_>> = tree.changing().filter(is_clear).collect();
    let Some(first) = movers.first() else { return };
    let fields = || movers.iter().flat_map(|mover| mover.fields.iter().map(move |field| (mover, field)));
    let lines = fields().map(|(mover, field)| format!("{}: {}{}.", mover.object, field.path, remark(tree, mover)));
    let mut repos: Vec<&str> = fields().map(|(_, field)| field.repo.as_str()).collect();
    repos.sort_unstable();
    repos.dedup();
    let (old, new) = (quoted(&tree.change.from), quoted(&tree.change.to));
    let summary = format!("{} can move from {old} to {new}, in {}.", count(fields().count(), "field"), list(repos, 4));
    let finding = Finding::new(WILL_REPOINT, first.object.clone(), summary).facts(lines);
    forecast.report(finding.related(movers.iter().map(|mover| mover.object.clone())));
}

fn remark(tree: &Tree<'_>, mover: &Mover<'_>) -> String {
    let Some(parent) = &mover.parent else { return String::new() };
    let name = parent.reference().name;
    match (mover.route, parent, &mover.in_git) {
        (Route::Follows(_), _, InGit::Declared(declared)) => match declared.fields().as_slice() {
            fields if fields.iter().any(|field| field.is_on(&tree.change.to)) => format!(", written by {name}"),
            fields => format!(
                ", which {name} sets to {} instead",
                list(fields.iter().map(|field| quoted(&field.revision)), 2)
            ),
        },
        (Route::Follows(_), ..) => format!(", written by {name}"),
        (Route::MayFollow(_), ..) => format!(", if {name} passes its revision on"),
        (_, Parent::Set { .. }, _) if mover.subject.app().is_some_and(|app| !app.spec.sources.is_empty()) => {
            format!(", which {name} leaves alone until anything else in spec.sources changes")
        }
        (_, _, _) if mover.reverted(tree.change) == Revert::Never && parent.declares(&mover.object) => {
            format!(", which {name} leaves alone")
        }
        _ => String::new(),
    }
}
