//! What the move would have Argo CD delete.

use argo_model::text::list;
use argo_model::{ObjectRef, kinds};
use argo_report::Fix;
use argo_rules::codes::WOULD_LEAVE_BEHIND;
use argo_rules::{Findings, Rule};
use argo_snapshot::{Gap, Read};
use argocd::consequences::Outcome;

use crate::losses::{self, WOULD_DELETE_APP};
use crate::moving::forecast::Forecast;
use crate::objection::{MoveFinding, Objecting};

pub(super) const RULE: Rule<Forecast> = Rule { name: "what would be deleted", codes: losses::CODES, check };

fn check(Forecast { tree, effects, .. }: &Forecast<'_>, found: &mut Findings<MoveFinding>) -> Read<()> {
    for mut finding in losses::findings(effects, tree.change) {
        let dropped =
            effects.iter().filter(|it| it.outcome == Outcome::Dropped && it.chain.last() == Some(&finding.object));
        let dropped: Vec<&ObjectRef> = dropped.map(|it| &it.object).collect();
        // An edited list of elements is pruning like any other, but a merge that was forgotten is never meant.
        if finding.code == WOULD_DELETE_APP.name && tree.get(&finding.object).is_some_and(|set| set.moves_generator()) {
            let old = tree.change.origin();
            let refusal = format!("{} would delete {}.", finding.object, list(dropped.iter().map(|app| &app.name), 3));
            finding = finding.refusing(refusal).fix(Fix::new(format!(
                "If they are meant to go, remove them from {old} first. If that is gone, delete them by hand."
            )));
        } else if finding.code != WOULD_LEAVE_BEHIND.name {
            finding = finding.fix(Fix::new("If they are meant to go, add --allow delete."));
        }
        found.push(finding.contesting(dropped.into_iter().cloned()));
    }
    for effect in effects.iter().filter(|it| matches!(it.outcome, Outcome::Unknown { .. }) && !it.is_expected) {
        let what = if effect.object.is(&kinds::APPLICATION) { "pruning in" } else { "what would go with or from" };
        found.skip(format!("{what} {}", effect.object), Gap::unavailable(&effect.remark));
    }
    Ok(())
}
