//! What stops Helm now, and what it would break once nothing does.

mod argocd_tracking;
mod conflicts;
mod doubled_containers;
mod failed_install;
mod immutable;
mod left_unowned;
mod other_release;
mod overwritten;
mod ownership;
mod rejected;
mod render_mismatch;

use argo_report::{Diagnosis, Finding, Rule};
use argo_snapshot::Read;

use crate::adoption::Adoption;

type Check = fn(&Adoption<'_>) -> Read<Vec<Finding>>;

const RULES: &[Rule<Check>] = &[
    Rule { name: "the other releases", check: other_release::check },
    Rule { name: "Helm's marks", check: ownership::check },
    Rule { name: "immutable fields", check: immutable::check },
    Rule { name: "the validity of the chart's objects", check: rejected::check },
    Rule { name: "how the chart was rendered", check: render_mismatch::check },
    Rule { name: "the release's history", check: failed_install::check },
    Rule { name: "overwritten settings", check: overwritten::check },
    Rule { name: "containers", check: doubled_containers::check },
    Rule { name: "field managers", check: conflicts::check },
    Rule { name: "Argo CD's marks", check: argocd_tracking::check },
    Rule { name: "objects left unowned", check: left_unowned::check },
];

pub(crate) fn run(adoption: &Adoption<'_>, diagnosis: &mut Diagnosis) {
    for rule in RULES {
        diagnosis.record(rule.name, (rule.check)(adoption));
    }
    // The rules carry on past one object or one release that cannot be read, so those gaps are noted here.
    for (member, verdict) in adoption.verdicts() {
        diagnosis.attempt(format!("the dry run of {}", member.object), verdict);
    }
    for (rival, listed) in adoption.rivals() {
        diagnosis.attempt(format!("the objects of release {rival}"), listed);
    }
}

/// Whether Helm would start, and then be refused by the API server.
pub(crate) fn helm_would_fail(diagnosis: &Diagnosis) -> bool {
    let fatal = [immutable::IMMUTABLE_FIELD_DIFFERS.name, rejected::CHART_OBJECT_REJECTED.name];
    diagnosis.findings.iter().any(|finding| fatal.contains(&finding.code))
}

/// Whether Helm has been run already, and has never succeeded.
pub(crate) fn helm_has_failed(diagnosis: &Diagnosis) -> bool {
    diagnosis.findings.iter().any(|finding| finding.code == failed_install::FIRST_INSTALL_FAILED.name)
}
