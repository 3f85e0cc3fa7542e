//! The new revision must exist, hold each path, and leave no Application at two revisions of one repository.

use argo_report::Fix;

use crate::audit::ref_conflict::Conflict;
use crate::moving::forecast::Forecast;
use crate::moving::tree::{Tree, is_in_git};
use crate::new_revision;

pub(super) fn check_revision(tree: &Tree<'_>, forecast: &mut Forecast) {
    let fields = tree.changing().flat_map(|mover| mover.fields.iter().map(|field| (&mover.object, field)));
    new_revision::check(tree.repos, tree.change, fields, &mut forecast.analysis);
    if !forecast.analysis.plan.refusals.is_empty() {
        forecast.contested.extend(tree.changing().map(|mover| mover.object.clone()));
    }
}

pub(super) fn check_sources(tree: &Tree<'_>, forecast: &mut Forecast) {
    let (repos, change) = (tree.repos, tree.change);
    for mover in tree.changing() {
        let Some(app) = mover.subject.app().filter(|_| !forecast.deleted.contains(&mover.object)) else { continue };
        let (sources, refusals) = (mover.sources_after(change), forecast.analysis.plan.refusals.len());
        let moved = sources
            .iter()
            .filter(|source| source.target_revision == change.to && !app.spec.effective_sources().contains(source));
        for source in moved.filter(|source| is_in_git(source)) {
            new_revision::check_path(repos, change, &mover.object, source, &mut forecast.analysis);
        }
        if let Some(conflict) = Conflict::among(repos, &sources, false) {
            let summary = format!(
                "{} would read one repository at two revisions, which Argo CD refuses to render.",
                mover.object
            );
            let fix = Fix::new("Give both sources the same revision first, then move them together.");
            forecast.report(conflict.finding(app, summary).fix(fix));
            forecast.refuse(format!("{} would be left half moved.", mover.object));
        }
        if forecast.analysis.plan.refusals.len() > refusals {
            forecast.contested.insert(mover.object.clone());
        }
    }
}
