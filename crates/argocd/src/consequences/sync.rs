//! What one sync prunes, recreates, and writes over other Applications and sets.

use std::collections::BTreeMap;

use argo_model::json::meta_of;
use argo_model::tracking::{Mark, application_of};
use argo_model::{Application, Meta, kinds, names};
use argo_snapshot::{Read, ReadExt};
use serde_json::{Value, json};

use super::Outcome;
use super::application::App;
use super::comparing::last_applied;
use super::effect::REFUSED;
use super::operation::Operation;
use super::rendering::{Body, Manifest, Rendering};
use super::world::{Found, Live, Place, Trail, World};
use crate::history::Rollback;
use crate::instance_of;
use crate::json::{applied, keeping};
use crate::source::ingredients::Hazards;
use crate::sync_options::{FORCE, Part, Pruning, REPLACE, RESPECT_IGNORES};
use crate::versions::{Behaviour, Release};

/// A hook of these kinds holds nothing that Git does not, and is meant to be made again by every sync.
const DISPOSABLE: [&str; 9] = [
    "Job",
    "Pod",
    "Workflow",
    "ConfigMap",
    "ServiceAccount",
    "Role",
    "RoleBinding",
    "ClusterRole",
    "ClusterRoleBinding",
];

/// What a sync will do, if it runs.
#[derive(Default)]
struct Work<'m> {
    deletions: Vec<(Live, Outcome, String)>,
    /// What is only worth listing.
    remarks: Vec<(Place, Outcome, &'static str)>,
    /// What follows only if the sync runs, and deletes nothing.
    side_effects: Vec<(Place, Outcome, &'static str)>,
    /// The manifests of objects that Argo CD itself acts on.
    writes: Vec<(&'m Place, &'m Value)>,
    /// What may be deleted, and what may be rewritten, by manifests that were not read.
    doubtful: Vec<Live>,
    redirected: Vec<Live>,
    /// Whether something that has left Git makes the Application OutOfSync.
    has_leftovers: bool,
}

/// One sync of one Application.
pub(super) struct Sync<'s, 'a> {
    pub(super) world: &'s World<'a>,
    pub(super) app: &'s App,
    pub(super) operation: &'s Operation,
}

impl World<'_> {
    pub(super) fn sync(&mut self, app: &App, operation: &Operation, trail: &Trail) -> Read<()> {
        let Some(rendering) = self.rendering(app, &operation.revisions)? else {
            self.effects.push(trail.effect(&app.place, Outcome::Unrenderable, ""));
            return Ok(());
        };
        // With no status to list them, finding the resources takes a search of the cluster.
        let needs_inventory = operation.prunes || rendering.doubt.is_some() || !app.view.status.resources.is_empty();
        let inventory = if needs_inventory { self.inventory(&app.view) } else { Ok(Found::default()) };
        let sync = Sync { world: self, app, operation };
        let work = sync.work(&rendering, inventory.as_ref().map_or(&[], |found| &found.live));
        let (inventory, work) = (inventory?, work?);
        let rollback = Rollback::of(&app.json).filter(|it| operation.only.is_empty() && it.to != operation.revisions);
        let matters = [work.deletions.len(), work.doubtful.len(), work.writes.len(), work.side_effects.len()] != [0; 4];
        let runs = !matters || sync.is_triggered(&rendering, work.has_leftovers)?;

        self.put_off.remove(&app.place);
        let below = trail.through(&app.place.object);
        self.effects.extend(operation.is_automatic.then(|| trail.effect(&app.place, Outcome::Synced, "")));
        self.effects.extend(rollback.map(|_| trail.effect(&app.place, Outcome::Overwritten, "it was rolled back")));
        self.effects.extend(work.remarks.into_iter().map(|(place, outcome, why)| below.effect(&place, outcome, why)));
        let unlisted = inventory.gap.filter(|_| operation.prunes || rendering.doubt.is_some());
        self.effects
            .extend(unlisted.map(|gap| trail.effect(&app.place, Outcome::Unknown { at_worst: Vec::new() }, gap)));
        if !runs {
            return Ok(());
        }
        let side_effects =
            work.side_effects.into_iter().map(|(place, outcome, why)| below.effect(&place, outcome, why));
        match operation.is_automatic && app.view.is_paused() {
            true => self.put_off.entry(app.place.clone()).or_default().extend(side_effects),
            false => self.effects.extend(side_effects),
        }
        let unread = work.doubtful.iter().find_map(|live| live.meta.as_ref().err());
        let why = rendering.doubt.as_ref().map(|(why, _)| why).or(unread);
        why.into_iter().for_each(|why| self.at_worst(&app.place, &work.doubtful, &work.redirected, why, trail));
        for (live, outcome, remark) in work.deletions {
            self.delete(&live, outcome, &remark, &below);
        }
        for (place, manifest) in work.writes {
            self.attempt(place, &below, |world| world.apply(app, place, manifest, &below));
        }
        Ok(())
    }

    /// Lists what an Application that is synced by hand will find to have left Git.
    pub(super) fn list_leftovers(&mut self, app: &App, trail: &Trail) -> Read<()> {
        let Some(manifests) = self.plain_manifests(app).if_readable()? else { return Ok(()) };
        let Some(manifests) = manifests else {
            self.effects.push(trail.effect(&app.place, Outcome::Unrenderable, ""));
            return Ok(());
        };
        let (site, below) = (self.site_of(&app.view)?, trail.through(&app.place.object));
        let listed = app.view.status.resources.iter().filter(|it| !it.hook).map(|it| it.reference());
        let left = listed.filter(|object| manifests.iter().all(|it| it.place.object != *object));
        let left: Vec<_> = left.map(|object| self.live(&Place { site: site.clone(), object })).collect();
        for live in left {
            self.effects.extend(live?.map(|live| below.effect(&live.place, Outcome::LeftBehind, "")));
        }
        Ok(())
    }

    /// Applies the manifest of an object that Argo CD acts on. Where the result is in doubt, each is followed.
    fn apply(&mut self, parent: &App, place: &Place, manifest: &Value, trail: &Trail) -> Read<()> {
        let Some(live) = self.json(place)? else { return self.write(place, manifest.clone(), trail) };
        let merged = |last: &Value| applied(&live, last, manifest);
        let whole_spec = json!({"spec": live["spec"]});
        let replaces =
            parent.view.spec.has_sync_option(REPLACE) || meta_of(manifest).has_option(names::SYNC_OPTIONS, REPLACE);
        let mut results = match last_applied(&live) {
            Some(last) if !replaces => vec![merged(&last)],
            _ => vec![merged(&Value::Null), applied(&applied(&live, &whole_spec, &json!({})), &Value::Null, manifest)],
        };
        if parent.view.spec.has_sync_option(RESPECT_IGNORES) {
            let rules: Vec<_> =
                parent.view.spec.ignore_differences.iter().filter(|it| it.selects(&place.object)).collect();
            let is_ignored = |pointer: &str| rules.iter().any(|rule| rule.covers(pointer));
            let kept: Vec<_> = results.iter().map(|result| keeping(&live, result, "", &is_ignored)).collect();
            // A `select` in jq is not evaluated, so the field may be written after all.
            results.retain(|_| rules.iter().any(|rule| !rule.jq_path_expressions.is_empty()));
            results.extend(kept);
        }
        results.into_iter().try_for_each(|result| self.write(place, result, trail))
    }
}

impl Sync<'_, '_> {
    fn work<'m>(&self, rendering: &'m Rendering, inventory: &[Live]) -> Read<Work<'m>> {
        let mut work = Work::default();
        let hazards = rendering.doubt.as_ref().map(|(_, hazards)| hazards.clone()).unwrap_or_default();
        let inventory = inventory.iter().filter(|live| self.operation.takes(&live.place) && !self.is_copy(live));
        let Some(manifests) = &rendering.manifests else {
            for live in inventory {
                let may_go = self.pruning(live) == Pruning::Deletes
                    || self.may_be_hook(live, &hazards)
                    || !is_hook(live) && self.may_be_forced(live, &hazards)?;
                (if may_go { &mut work.doubtful } else { &mut work.redirected }).push(live.clone());
                work.doubtful.extend(self.world.claims_scaled_away(&live.place, None)?);
            }
            return Ok(work);
        };
        // Of two manifests for one object, the last counts.
        let taken = manifests.iter().filter(|it| self.operation.takes(&it.place));
        let desired: BTreeMap<&Place, &Manifest> = taken.map(|it| (&it.place, it)).collect();
        let is_emptied = manifests.iter().all(|it| it.part.is_hook()) && !self.operation.allows_empty;
        for live in inventory {
            match desired.get(&live.place) {
                Some(manifest) if !manifest.part.is_hook() => {}
                None if self.may_be_hook(live, &hazards) && self.pruning(live) != Pruning::Deletes => {
                    work.has_leftovers |= !is_hook(live);
                    work.doubtful.push(live.clone());
                }
                _ if is_hook(live) || self.is_managed_namespace(&live.place) => {}
                manifest => self.leftover(live, manifest.is_some(), is_emptied, &mut work),
            }
        }
        let lives: Vec<_> = desired.values().map(|manifest| self.world.live(&manifest.place)).collect();
        for (manifest, live) in desired.into_values().zip(lives) {
            // What cannot be read exists only if the status says so.
            let is_listed = || self.app.view.status.resources.iter().any(|it| it.reference() == manifest.place.object);
            let live =
                live?.filter(|live| live.meta.is_ok() || is_listed() || self.app.view.status.sync.status.is_none());
            if live.is_some() && manifest.part == Part::Resource && !rendering.is_deployed {
                let why = self.world.regeneration(self.app, self.operation, manifest)?;
                work.side_effects.extend(why.map(|why| (manifest.place.clone(), Outcome::Regenerated, why)));
            }
            let rival = live.as_ref().map(|live| self.rival_for(live)).transpose()?.flatten();
            let fight = rival.map(|rival| (rival, Outcome::Shared, "each sync takes them from the other"));
            work.side_effects.extend(fight.filter(|fight| !work.side_effects.contains(fight)));
            self.applied(manifest, live, &hazards, &mut work)?;
        }
        Ok(work)
    }

    fn leftover(&self, live: &Live, has_become_hook: bool, is_emptied: bool, work: &mut Work<'_>) {
        let meta = live.meta.as_ref().ok();
        work.has_leftovers |= !meta.is_some_and(|meta| meta.has_option(names::COMPARE_OPTIONS, "IgnoreExtraneous"));
        let remark = match (has_become_hook, is_emptied) {
            (true, _) => "it has become a hook, which is no desired resource",
            // One resource that needs no pruning, such as the next commit's, lifts that refusal.
            (_, true) => REFUSED,
            _ => "",
        };
        match self.pruning(live) {
            Pruning::Deletes => work.deletions.push((live.clone(), Outcome::Pruned, remark.to_owned())),
            Pruning::Waits => {
                work.remarks.push((live.place.clone(), Outcome::LeftBehind, "the sync waits for approval"))
            }
            Pruning::Spares if self.operation.prunes => {}
            Pruning::Spares => work.remarks.push((live.place.clone(), Outcome::LeftBehind, "")),
        }
    }

    fn applied<'m>(
        &self,
        manifest: &'m Manifest,
        live: Option<Live>,
        hazards: &Hazards,
        work: &mut Work<'m>,
    ) -> Read<()> {
        let place = &manifest.place;
        let runs = manifest.part == Part::Resource || manifest.part == Part::SyncHook && !self.operation.skips_hooks;
        match (&manifest.body, &live) {
            _ if !runs => return Ok(()),
            (Body::Read(json), _) if is_acted_on(place, json) => work.writes.push((place, json)),
            (Body::Unread, Some(live)) => work.redirected.push(live.clone()),
            _ => {}
        }
        let Some(live) = live else { return Ok(()) };
        self.collateral(manifest, &live, work)?;
        if manifest.part == Part::SyncHook && is_disposable(&live) {
            work.side_effects.push((live.place, Outcome::RunAgain, ""));
        } else if manifest.part == Part::SyncHook {
            work.deletions.push((
                live,
                Outcome::Recreated,
                "it is a hook in Git, and every sync makes a hook anew".to_owned(),
            ));
        } else if let Some(why) = self.recreation(manifest, &live)? {
            work.deletions.push((live, Outcome::Recreated, why.to_owned()));
        } else if matches!(manifest.body, Body::Unread) || live.meta.is_err() {
            let hazards = if matches!(manifest.body, Body::Unread) { hazards } else { &Hazards::default() };
            work.doubtful.extend(self.may_be_forced(&live, hazards)?.then_some(live));
        }
        Ok(())
    }

    fn collateral(&self, Manifest { place, body, .. }: &Manifest, live: &Live, work: &mut Work<'_>) -> Read<()> {
        match body {
            Body::Read(json) => {
                let why = format!("{} is scaled down under whenScaled: Delete", place.object);
                let claims = self.world.claims_scaled_away(place, Some(json))?;
                work.deletions.extend(claims.into_iter().map(|claim| (claim, Outcome::Deleted, why.clone())));
                if self.world.is_left_ownerless(place, live.meta.as_ref().unwrap_or(&Meta::default()), json)? {
                    let why = "its manifest names an owner that does not exist, so it is garbage-collected";
                    work.deletions.push((live.clone(), Outcome::Deleted, why.to_owned()));
                }
            }
            Body::Unread => work.doubtful.extend(self.world.claims_scaled_away(place, None)?),
            Body::AsLive => {}
        }
        Ok(())
    }

    /// Why applying a manifest deletes its live object, if it does.
    fn recreation(&self, manifest: &Manifest, live: &Live) -> Read<Option<&'static str>> {
        let reads_live = matches!(manifest.body, Body::AsLive) || self.release().may_have(Behaviour::LiveSyncOptions);
        let desired = if let Body::Read(json) = &manifest.body { Some(meta_of(json)) } else { None };
        let metas = desired.iter().chain(live.meta.iter().filter(|_| reads_live));
        let has = |option| metas.clone().any(|meta| meta.has_option(names::SYNC_OPTIONS, option));
        // Among an Application's options `Force=true` does nothing.
        if !self.operation.forces && !has(FORCE) {
            return Ok(None);
        }
        let is_applied = !self.operation.has("ApplyOutOfSyncOnly=true") || self.differs(manifest)?;
        Ok(if self.operation.has(REPLACE) || has(REPLACE) {
            let is_updated = [kinds::CRD, kinds::NAMESPACE].iter().any(|kind| live.place.object.is(kind));
            (is_applied && !is_updated).then_some("Force=true with Replace=true")
        } else {
            self.may_be_refused(manifest)?.then_some("under Force=true, if the change is to an immutable field")
        })
    }

    fn pruning(&self, live: &Live) -> Pruning {
        let unread = Meta::default();
        let pruning = Pruning::of(live.meta.as_ref().unwrap_or(&unread), &self.operation.options, self.release());
        match pruning {
            _ if !self.operation.prunes || is_hook(live) => Pruning::Spares,
            // Its own option, which was not read, would outrank the Application's.
            _ if live.meta.is_err() => Pruning::Deletes,
            pruning => pruning,
        }
    }

    fn may_be_hook(&self, live: &Live, hazards: &Hazards) -> bool {
        !self.operation.skips_hooks && hazards.hooks.contains(&live.place.object.kind) && !is_disposable(live)
    }

    fn may_be_forced(&self, live: &Live, hazards: &Hazards) -> Read<bool> {
        let kind = &live.place.object.kind;
        Ok(hazards.forced.contains(kind)
            || self.release().may_have(Behaviour::LiveSyncOptions)
                && match &live.meta {
                    Ok(meta) => meta.has_option(names::SYNC_OPTIONS, FORCE),
                    Err(_) => self.world.deployed_hazards(self.app)?.forced.contains(kind),
                })
    }

    /// The live app that deploys a resource of one that the plan creates, as after a rename since a backup was made.
    fn rival_for(&self, live: &Live) -> Read<Option<Place>> {
        let (app, object) = (&self.app.view, &live.place.object);
        let install = self.world.installs.for_app(app);
        let owner = live.meta.as_ref().ok().and_then(|meta| install.tracking.owner(object, meta));
        let rival = owner.map(|owner| Place::here(application_of(owner, &install.home)));
        let Some(rival) = rival.filter(|rival| app.metadata.uid.is_empty() && *rival != self.app.place) else {
            return Ok(None);
        };
        let deploys = |other: &Application| {
            !other.metadata.uid.is_empty()
                && other.status.resources.iter().any(|it| !it.requires_pruning && it.reference() == *object)
        };
        Ok(self.world.application(&rival).if_readable()?.flatten().filter(deploys).map(|_| rival))
    }

    fn is_copy(&self, live: &Live) -> bool {
        let install = self.world.installs.for_app(&self.app.view);
        let mark = live.meta.as_ref().ok().and_then(|meta| install.tracking.mark(&live.place.object, meta));
        mark == Some(Mark::Copied(&instance_of(&self.app.view, install)))
    }

    fn is_managed_namespace(&self, place: &Place) -> bool {
        self.app.json["spec"]["syncPolicy"]["managedNamespaceMetadata"].is_object()
            && place.object == kinds::NAMESPACE.object("", &self.app.view.spec.destination.namespace)
    }

    fn release(&self) -> Release {
        self.world.installs.for_app(&self.app.view).release()
    }
}

fn is_hook(live: &Live) -> bool {
    live.meta.as_ref().is_ok_and(|meta| Part::of(meta).is_hook())
}

fn is_disposable(live: &Live) -> bool {
    (is_hook(live) || live.meta.is_err() && live.place.object.is(&kinds::JOB))
        && DISPOSABLE.contains(&live.place.object.kind.as_str())
}

fn is_acted_on(place: &Place, manifest: &Value) -> bool {
    place.argo_cd_kind().is_some()
        || place.is(&kinds::SECRET) && manifest["metadata"]["labels"][names::SECRET_TYPE].is_string()
}
