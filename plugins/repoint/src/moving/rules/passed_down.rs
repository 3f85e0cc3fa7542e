//! A value that equals the old revision. It may be how a parent tells its children, or just an image tag.

use argo_report::{Code, Finding, Fix, Severity};

use super::Forecast;
use crate::audit::quoted;
use crate::moving::mover::Route;
use crate::moving::tree::{Tree, is_child};
use crate::request::Change;
use crate::subject::argument;

pub(crate) const REVISION_PASSED_DOWN: Code = Code::warning("revision-passed-down");

pub(super) fn check(tree: &Tree<'_>, forecast: &mut Forecast) {
    let change = tree.change;
    for mover in
        tree.movers.iter().filter(|mover| !mover.values().is_empty() && (mover.is_selected || mover.changes(change)))
    {
        let has_children = mover.subject.app().is_none_or(|app| app.status.resources.iter().any(is_child));
        let fate = match (change.include_values, mover.route) {
            (true, Route::Patch) => "which changes in the same patch",
            (true, _) => "which only its parent can change",
            (false, _) => "which this move leaves as it is",
        };
        let summary = format!("{} passes {} down as a value, {fate}.", mover.object, quoted(&change.from));
        let command = Change { include_values: true, ..change.clone() }.command(&argument(&mover.object));
        let fix = Fix::new("If it is a Git revision and not, say, an image tag, change it too.").command(command);
        let finding = Finding::new(REVISION_PASSED_DOWN, mover.object.clone(), summary)
            .severity(if has_children && !change.include_values { Severity::Warning } else { Severity::Info })
            .facts(mover.values().iter().map(|(value, _)| format!("It is in {value}.")))
            .fixes((!change.include_values).then_some(fix));
        forecast.report(finding);
    }
}
