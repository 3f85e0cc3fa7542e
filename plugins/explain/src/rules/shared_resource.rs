//! Two apps deploy the same object. Only the one that synced first gets the warning.

use argo_model::application::SyncStatus;
use argo_model::failure::Failure;
use argo_model::tracking::application_of;
use argo_model::{KindView, ObjectRef};
use argo_report::{Finding, Fix, Part};
use argo_rules::codes::SHARED_RESOURCE;
use argo_rules::{Findings, Rule, commands, grouped};
use argo_snapshot::Read;

use super::wording::capped;
use crate::finding::AppFinding;
use crate::state::AppState;

pub(super) const RULE: Rule<AppState> =
    Rule { name: "resources shared with other apps", codes: &[SHARED_RESOURCE], check };

fn check(state: &AppState<'_>, found: &mut Findings<AppFinding>) -> Read<()> {
    let twins = state.drifts()?.iter().filter_map(|drift| Some((drift.namesake.as_ref()?, drift.object.clone())));
    for (twin, objects) in grouped(twins) {
        let summary = format!(
            "{twin}, of another Argo CD, has the same name and so the same tracking mark. Each takes the other's resources for its own."
        );
        let finding = Finding::new(SHARED_RESOURCE, state.app.reference(), summary)
            .evidence(format!("It deploys {}. Do not prune: that would delete them.", argo_model::text::list(&objects, 3)))
            .related(objects.into_iter().chain([twin.clone()]))
            .fix(Fix::new("Give each Argo CD an installationID of its own in argocd-cm, and sync both apps without pruning. Or rename one."));
        found.all.push(finding.breaks([Part::Matching(state.app.reference())]));
    }
    let warnings = state.app.status.conditions.iter().filter(|it| it.kind == "SharedResourceWarning");
    let shared = warnings.filter_map(|warning| {
        let Failure::SharedResource { kind, name, other_app } = Failure::of(&warning.message) else { return None };
        // The warning gives no namespace. Of several namesakes, the one that has lost its mark is OutOfSync.
        let namesakes = state.app.status.resources.iter().filter(|entry| entry.kind == kind && entry.name == name);
        let entry = namesakes.min_by_key(|entry| entry.status != Some(SyncStatus::OutOfSync));
        Some((other_app, entry.map_or_else(|| ObjectRef::new("", kind, "", name), |entry| entry.reference())))
    });
    found.gather(grouped(shared).into_iter().map(|(rival, objects)| describe(state, rival, objects).map(Some)))
}

fn describe(state: &AppState<'_>, rival: &str, objects: Vec<ObjectRef>) -> Read<AppFinding> {
    let other = application_of(&rival.replace('/', "_"), &state.install.home);
    let drifts = state.drifts()?.iter().filter(|drift| objects.contains(&drift.object));
    let fields = drifts.flat_map(|drift| &drift.fields).map(|field| field.difference);
    let content = fields.filter(|it| !it.path.starts_with(&["metadata"])).map(ToString::to_string).collect();
    let (object, what) = match objects.as_slice() {
        [only] => (only.clone(), format!("{} {}", only.kind, only.name)),
        several => (state.app.reference(), argo_model::text::list(several, 3)),
    };
    let finding = Finding::new(SHARED_RESOURCE, object, format!("The apps {} and {rival} both deploy {what}.", state.name()))
        .evidence(format!("{rival} synced last, so the tracking mark is its own. Each sync takes the mark from the other."))
        .facts(capped(content, "field"))
        .related(objects.into_iter().chain([other]))
        .fix(Fix::new("Choose the app that keeps it and sync that one first. Only then remove it from the other's source, or a prune there deletes it."))
        .fix(Fix::new("If one app is a leftover copy of the other, check before deleting it.").command(commands::strays(&state.app.reference(), "")));
    Ok(finding.breaks([Part::Matching(state.app.reference())]))
}
