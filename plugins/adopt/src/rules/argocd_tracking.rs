//! Objects that an Argo CD Application manages, which would then have two owners.

use std::collections::BTreeMap;

use argo_model::text;
use argo_model::tracking::{Mark, Tracking};
use argo_report::{Code, Finding, Fix};
use argo_snapshot::Read;

use crate::adoption::{Adoption, MOST_NAMED};

const TRACKED_BY_ARGOCD: Code = Code::warning("tracked-by-argocd");

pub(super) fn check(adoption: &Adoption<'_>) -> Read<Vec<Finding>> {
    let tracking = Tracking::default();
    let mut by_app = BTreeMap::<_, Vec<_>>::new();
    for member in &adoption.members {
        if let Some(Mark::Owner(app) | Mark::OtherInstall(app)) = tracking.mark(&member.object, member.meta) {
            by_app.entry(app.replacen('_', "/", 1)).or_default().push(member.object.clone());
        }
    }
    let findings = by_app.into_iter().filter_map(|(app, objects)| {
        let summary = format!(
            "Application {app} manages {} too, so it may revert the adoption and whatever Helm changes.",
            text::count(objects.len(), "object")
        );
        let release = Fix::new(format!(
            "Keep one owner. To hand them to Helm, annotate them `argocd.argoproj.io/sync-options: Prune=false,Delete=false` \
             in the source of {app}, sync, and only then remove them from that source."
        ));
        Some(
            Finding::new(TRACKED_BY_ARGOCD, objects.first()?.clone(), summary)
                .likely()
                .evidence(format!("Its tracking mark is on {}.", text::list(&objects, MOST_NAMED)))
                .related(objects)
                .fix(release),
        )
    });
    Ok(findings.collect())
}
