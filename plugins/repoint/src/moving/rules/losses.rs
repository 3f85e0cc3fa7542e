//! What the move would have Argo CD delete.

use argo_model::text::list;
use argo_model::{ObjectRef, kinds};
use argo_report::Fix;
use argo_snapshot::Gap;
use argocd::consequences::Outcome;
use argocd::source::revision::quoted;

use crate::losses::{self, WOULD_DELETE_APP, WOULD_LEAVE_BEHIND};
use crate::moving::forecast::Forecast;
use crate::moving::tree::Tree;

pub(super) fn check(tree: &Tree<'_>, forecast: &mut Forecast) {
    let effects = forecast.effects.clone();
    for mut finding in losses::findings(&effects, tree.change) {
        let dropped =
            effects.iter().filter(|it| it.outcome == Outcome::Dropped && it.chain.last() == Some(&finding.object));
        let dropped: Vec<&ObjectRef> = dropped.map(|it| &it.object).collect();
        // An edited list of elements is pruning like any other, but a merge that was forgotten is never meant.
        if finding.code == WOULD_DELETE_APP.name && tree.get(&finding.object).is_some_and(|set| set.moves_generator()) {
            let old = quoted(&tree.change.from);
            forecast.refuse(format!(
                "{} would delete {}.",
                finding.object,
                list(dropped.iter().map(|app| &app.name), 3)
            ));
            finding = finding.fix(Fix::new(format!(
                "If they are meant to go, remove them from {old} first. If that is gone, delete them by hand."
            )));
        } else if finding.code != WOULD_LEAVE_BEHIND.name {
            finding = finding.fix(Fix::new("If they are meant to go, add --allow delete."));
        }
        forecast.contested.extend(dropped.iter().copied().cloned());
        forecast.deleted.extend(dropped.into_iter().cloned());
        forecast.report(finding);
    }
    for effect in effects.iter().filter(|it| matches!(it.outcome, Outcome::Unknown { .. }) && !it.is_expected) {
        let what = if effect.object.is(&kinds::APPLICATION) { "pruning in" } else { "what would go with or from" };
        forecast.analysis.diagnosis.skip(format!("{what} {}", effect.object), &Gap::unavailable(&effect.remark));
    }
}
