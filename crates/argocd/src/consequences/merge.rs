//! What follows from merging a change to a repository. What its base renders is taken to be deployed.

use std::convert::identity;

use argo_files::Document;
use argo_model::application::Destination;
use argo_model::json::{items, put, text};
use argo_model::{ObjectRef, kinds};
use argo_snapshot::{Mode, Read, ReadExt, Snapshot};
use serde_json::{Value, json};

use super::application::App;
use super::world::{Place, Site, Trail, World};
use super::{Effect, Write};

/// More claims than this for one template of a StatefulSet are not listed.
const MOST_REPLICAS: u64 = 64;

/// A change to a repository. The snapshot's Git already has it.
pub struct Merge<'m> {
    /// The Applications and sets of the base, each after whatever makes it.
    pub deployed: Vec<Deployed<'m>>,
    /// The roots that the change edits or, as `None`, removes. Whoever applied them is taken to do the same.
    pub roots: Vec<(ObjectRef, Option<Value>)>,
    /// Names a destination's cluster where there is none to ask; `None` is Argo CD's own.
    pub cluster_of: &'m dyn Fn(&Destination) -> Option<String>,
}

/// An Application or a set as the base has it.
pub struct Deployed<'m> {
    /// Names it.
    pub object: ObjectRef,
    /// Its manifest.
    pub json: Value,
    /// The set that generates it.
    pub set: Option<ObjectRef>,
    /// What it renders, if that may matter.
    pub documents: Vec<&'m Document>,
    /// Whether it renders or generates something else from the changed files.
    pub is_stirred: bool,
}

/// Everything that follows from a merge. With a cluster, what is live counts in the place of what the base renders.
///
/// Nothing orders the syncs, so the worst order is assumed: each app sees the new files before its parent has changed
/// it. The only gap returned is a pending one.
pub fn of_merge<'m>(snapshot: Snapshot<'m>, merge: &'m Merge<'m>) -> Read<Vec<Effect>> {
    let mut world = World::new(snapshot)?;
    (world.has_cluster, world.merge) = (snapshot.mode() != Mode::Files, Some(merge));
    let trail = Trail::default();
    for deployed in &merge.deployed {
        let place = Place::here(deployed.object.clone());
        world.attempt(&place, &trail, |world| world.assume(&place, deployed));
    }
    snapshot.settled()?;
    for deployed in merge.deployed.iter().rev().filter(|it| it.is_stirred) {
        let place = Place::here(deployed.object.clone());
        world.attempt(&place, &trail, |world| world.stir(&place, &trail));
    }
    for (object, manifest) in &merge.roots {
        let place = Place::here(object.clone());
        let write = match manifest {
            None => Write::Delete { spares_dependents: false, is_requested: false },
            Some(manifest) => Write::Change(Box::new(|root| {
                put(root, &["spec"], manifest["spec"].clone());
                put(root, &["metadata", "finalizers"], manifest["metadata"]["finalizers"].clone());
            })),
        };
        world.attempt(&place, &trail, |world| world.make(&place, &write, &trail));
    }
    let effects = world.finish();
    snapshot.settled().map(|()| effects)
}

impl World<'_> {
    fn is_live(&self, place: &Place) -> Read<bool> {
        Ok(!self.written.contains_key(place) && self.meta(place).if_readable()?.flatten().is_some())
    }

    fn assume(&mut self, place: &Place, deployed: &Deployed<'_>) -> Read<()> {
        let (is_live, mut json) = (self.is_live(place)?, deployed.json.clone());
        // Its parent may have put it there already, with its mark.
        if let Some(Some(marked)) = self.written.get(place) {
            let metadata = marked["metadata"].clone();
            ["annotations", "labels"].iter().for_each(|it| put(&mut json, &["metadata", it], metadata[it].clone()));
        }
        if let Some(set) = deployed.set.as_ref().map(|set| self.meta(&place.beside(set.clone()))).transpose()?.flatten()
        {
            put(&mut json, &["metadata", "ownerReferences"], json!([{"uid": set.uid, "controller": true}]));
        }
        if place.is(&kinds::APPLICATION) {
            let app = App::new(place, json.clone())?;
            let is_seen = is_live && !matches!(self.site_of(&app.view)?, Site::Unreachable(_));
            let manifests = self.placed(&app, deployed.documents.iter().copied().filter(|_| !is_seen))?;
            let listed = manifests.iter().filter(|it| !it.part.is_hook()).map(|it| &it.place.object).map(|it| {
                json!({"group": it.group(), "version": it.version(), "kind": it.kind, "namespace": it.namespace,
                    "name": it.name, "status": "Synced"})
            });
            put(&mut json, &["status"], json!({"sync": {"status": "Synced"}, "resources": Vec::from_iter(listed)}));
            for (place, object) in self.as_synced(&app, manifests) {
                // An app that declares itself is stored below, and another may have been by its own parent.
                if place == app.place {
                    ["annotations", "labels"]
                        .iter()
                        .for_each(|it| put(&mut json, &["metadata", it], object["metadata"][it].clone()));
                } else if !(place.argo_cd_kind().is_some() && self.is_live(&place)?) {
                    self.assume_claims(&place, &object);
                    self.assume_stored(&place, object);
                }
            }
        }
        if !is_live {
            self.assume_stored(place, json);
        }
        Ok(())
    }

    fn assume_stored(&mut self, place: &Place, mut object: Value) {
        put(&mut object, &["metadata", "uid"], uid(place).into());
        self.store(place, object);
    }

    /// A StatefulSet's claims are in no manifest.
    fn assume_claims(&mut self, place: &Place, set: &Value) {
        let spec = &set["spec"];
        let is_owner = spec["persistentVolumeClaimRetentionPolicy"]["whenDeleted"] == "Delete";
        let owners = Vec::from_iter(is_owner.then(|| json!({"uid": uid(place)})));
        let (start, replicas) =
            (spec["ordinals"]["start"].as_u64().unwrap_or(0), spec["replicas"].as_u64().unwrap_or(1));
        for template in items(&spec["volumeClaimTemplates"]).filter(|_| place.object.is(&kinds::STATEFUL_SET)) {
            for ordinal in start..start.saturating_add(replicas.min(MOST_REPLICAS)) {
                let name = format!("{}-{}-{ordinal}", text(&template["metadata"]["name"]), place.object.name);
                let claim = place.beside(kinds::PERSISTENT_VOLUME_CLAIM.object(&place.object.namespace, &name));
                self.assume_stored(&claim, json!({"metadata": {"ownerReferences": owners}}));
            }
        }
    }

    /// An app or a set finds that Git has changed.
    fn stir(&mut self, place: &Place, trail: &Trail) -> Read<()> {
        let Some(json) = self.json(place)? else { return Ok(()) };
        if place.is(&kinds::APPLICATION_SET) {
            return self.regenerate(place, None, &json, trail);
        }
        let app = App::new(place, json)?;
        match self.automated(&app.view) {
            Some(_) => self.auto_sync(&app, identity, trail),
            None => self.list_leftovers(&app, trail),
        }
    }
}

fn uid(place: &Place) -> String {
    format!("{:?} {}", place.site, place.object)
}
