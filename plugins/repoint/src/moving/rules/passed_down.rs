//! A value that equals the old revision. It may be how a parent tells its children, or just an image tag.

use std::collections::BTreeMap;

use argo_model::text::list;
use argo_report::{Code, Finding, Fix, Severity};

use crate::moving::forecast::{Forecast, at_most};
use crate::moving::mover::{Mover, Route};
use crate::moving::tree::{Tree, is_child};
use argocd::source::revision::quoted;

pub(crate) const REVISION_PASSED_DOWN: Code = Code::warning("revision-passed-down");

pub(super) fn check(tree: &Tree<'_>, forecast: &mut Forecast) {
    let change = tree.change;
    let mut groups: BTreeMap<(Severity, &str), Vec<&Mover<'_>>> = BTreeMap::new();
    for mover in
        tree.movers.iter().filter(|mover| !mover.values().is_empty() && (mover.is_selected || mover.changes(change)))
    {
        let has_children = mover.subject.app().is_none_or(|app| app.status.resources.iter().any(is_child));
        let group = match (change.include_values, mover.route) {
            (true, Route::Patch) => (Severity::Info, "which changes in the same patch"),
            (true, _) => (Severity::Info, "which only a parent can change"),
            (false, _) => {
                (if has_children { Severity::Warning } else { Severity::Info }, "which this move leaves as it is")
            }
        };
        groups.entry(group).or_default().push(mover);
    }
    for ((severity, fate), movers) in groups {
        let Some(first) = movers.first() else { continue };
        let names = list(movers.iter().map(|mover| &mover.object.name), 3);
        let summary = format!("{} is also a value in {names}, {fate}.", quoted(&change.from));
        let places = movers
            .iter()
            .flat_map(|mover| mover.values().iter().map(|(value, _)| format!("{}: {value}.", mover.object)));
        let fix = Fix::new("If it is a Git revision and not, say, an image tag, add --include-values.");
        let finding = Finding::new(REVISION_PASSED_DOWN, first.object.clone(), summary)
            .severity(severity)
            // What is about to change is listed in full.
            .facts(if change.include_values { places.collect() } else { at_most(places) })
            .related(movers.iter().map(|mover| mover.object.clone()))
            .fixes((!change.include_values).then_some(fix));
        forecast.report(finding);
    }
}
