//! Finds the resources that keep an app OutOfSync, and why each differs.

mod reason;

use argo_model::application::{IgnoreDifferences, ManagedResource, SyncStatus};
use argo_model::failure::Failure;
use argo_model::{Application, KindView, ObjectRef, kinds, names};
use argo_snapshot::{Read, ReadExt};
use argocd::sync_options::SERVER_SIDE_APPLY;

use crate::drift::{Drift, Explained, Presence, Reason};
use crate::evidence::{Comparison, LiveFacts, LiveObject, Route};
use crate::field::Difference;
use crate::state::AppState;

impl<'a> AppState<'a> {
    /// Every resource that keeps the app OutOfSync, with the reason for each of its fields.
    pub(crate) fn drifts(&self) -> Read<&[Drift<'a>]> {
        self.drifts.get_or_init(|| find(self)).as_deref().map_err(Clone::clone)
    }
}

/// Nothing is found for an Unknown app: while manifests fail to load, every resource looks as if it had left Git.
fn find<'a>(state: &AppState<'a>) -> Read<Vec<Drift<'a>>> {
    if !state.is(SyncStatus::OutOfSync) {
        return Ok(Vec::new());
    }
    if state.is_named() {
        // Nearly always wanted later, and asking now saves a round each.
        let _ = (state.detail(), state.project());
    }
    let comparison = state.comparison(None)?;
    let entries =
        state.app.status.resources.iter().filter(|entry| entry.status == Some(SyncStatus::OutOfSync) && !entry.hook);
    let drifts: Vec<Read<Drift<'a>>> = entries.map(|entry| examine(state, entry, comparison)).collect();
    drifts.into_iter().collect()
}

fn examine<'a>(state: &AppState<'a>, entry: &ManagedResource, comparison: Option<&'a Comparison>) -> Read<Drift<'a>> {
    let object = entry.reference();
    // Nothing dates a cached comparison, so one that contradicts the status is passed over.
    let compared =
        comparison.and_then(|comparison| Some((comparison.route, comparison.of(&object)?))).filter(|(_, it)| {
            it.in_git != entry.requires_pruning && !(it.in_git && it.live.is_some() && it.differences.is_empty())
        });
    let (route, live, differences, is_seen) = match compared {
        Some((route, compared)) => (route, compared.live.as_ref(), compared.differences.as_slice(), true),
        None => {
            let read = state.noting("live objects", state.deployed::<LiveObject>(&object))?;
            let digest = read.flatten().map(|live| &live.digest);
            let suspects = digest.filter(|_| !entry.requires_pruning).map(|digest| digest.suspects.as_slice());
            (Route::Objects, digest.map(|digest| &digest.facts), suspects.unwrap_or_default(), read.is_some())
        }
    };
    let presence = match live {
        _ if entry.requires_pruning => Presence::LiveOnly,
        Some(_) => Presence::Both,
        None if is_seen => Presence::GitOnly,
        None => Presence::Unseen,
    };
    let is_outdated =
        if route != Route::Objects && state.is_named() { has_moved_on(state, &object, live) } else { Ok(false) };
    let namesake = namesake(state, &object)?;
    let is_shared = namesake.is_some() || is_shared(state, &object);
    let mut drift =
        Drift { object, presence, route, live, is_outdated: false, is_shared, namesake, fields: Vec::new() };

    let rules = if route == Route::Objects && !differences.is_empty() { ignore_rules(state)? } else { Vec::new() };
    let is_ignored = |it: &Difference| rules.iter().any(|rule| rule.selects(&drift.object) && it.is_covered_by(rule));
    let counted = differences.iter().filter(|it| !is_ignored(it));
    let fields: Vec<_> = counted.map(|difference| reason::explain(state, &drift, difference)).collect();
    drift.fields = fields.into_iter().filter_map(Result::transpose).collect::<Read<_>>()?;
    drift.is_outdated = is_outdated?;
    acquit_defaults(state, &mut drift);
    Ok(drift)
}

/// Under client-side apply, defaults show only while some other difference has their whole list replaced.
fn acquit_defaults(state: &AppState<'_>, drift: &mut Drift<'_>) {
    let is_server_side = state.app.spec.has_sync_option(SERVER_SIDE_APPLY)
        || drift.live.is_some_and(|live| live.metadata.has_option(names::SYNC_OPTIONS, SERVER_SIDE_APPLY));
    let is_default = |field: &Explained<'_>| matches!(field.reason, Reason::SchemaDefault);
    if !is_server_side && !drift.fields.iter().all(is_default) {
        drift.fields.retain(|field| !is_default(field));
    }
}

fn is_shared(state: &AppState<'_>, object: &ObjectRef) -> bool {
    let warnings = state.app.status.conditions.iter().filter(|condition| condition.kind == "SharedResourceWarning");
    warnings.map(|warning| Failure::of(&warning.message)).any(|failure| match failure {
        Failure::SharedResource { kind, name, .. } => kind == object.kind && name == object.name,
        _ => false,
    })
}

fn namesake(state: &AppState<'_>, object: &ObjectRef) -> Read<Option<ObjectRef>> {
    let (own, meta) = (state.install, &state.app.metadata);
    let others = state
        .installs
        .iter()
        .filter(|it| it.home != own.home && it.tracking.installation_id == own.tracking.installation_id);
    for other in others.filter(|_| meta.namespace == own.home) {
        let app = state.snapshot.get::<Application>(&other.home, &meta.name).if_readable()?.flatten();
        let deploys = |app: &&Application| {
            app.status.resources.iter().any(|it| !it.requires_pruning && it.reference() == *object)
        };
        if let Some(app) = app
            .filter(deploys)
            .filter(|app| app.spec.destination.is_in_cluster() && state.app.spec.destination.is_in_cluster())
        {
            return Ok(Some(app.reference()));
        }
    }
    Ok(None)
}

/// Whether the object has changed since it was cached, other than in its status.
fn has_moved_on(state: &AppState<'_>, object: &ObjectRef, cached: Option<&LiveFacts>) -> Read<bool> {
    Ok(match (cached, state.live(object).if_readable()?) {
        (_, None) | (None, Some(None)) => false,
        // An Application has no status subresource, so even its generation moves all the time.
        (Some(_), Some(Some(_))) if object.is(&kinds::APPLICATION) => false,
        (Some(LiveFacts { metadata: then, .. }), Some(Some(LiveFacts { metadata: now, .. }))) => {
            then.resource_version != now.resource_version
                && (now.generation.is_none() || then.generation != now.generation)
        }
        _ => true,
    })
}

/// Argo CD's comparison has these applied already. Live objects do not.
fn ignore_rules<'a>(state: &AppState<'a>) -> Read<Vec<&'a IgnoreDifferences>> {
    let shared = state.install.shared_ignores(state.snapshot).if_readable()?;
    Ok(state.app.spec.ignore_differences.iter().chain(shared.unwrap_or_default()).collect())
}
