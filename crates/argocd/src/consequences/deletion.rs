//! What goes with an object: an Application's resources, a set's Applications, what a Namespace or a CRD holds, a
//! claim's volume, and whatever it owns.

use std::collections::BTreeSet;

use argo_model::application_set::ApplicationSet;
use argo_model::{Application, Kind, Meta, decode, kinds, names, view};
use argo_snapshot::{Gap, Read, ReadExt, Scope};
use serde::{Deserialize, Serialize};

use super::effect::UNCHECKED;
use super::ending::Question;
use super::world::{Found, Live, Place, Site, Trail, World};
use super::{Effect, Outcome, lost};
use crate::resources::holding_state;
use crate::sync_options::{Part, survives_cascade};

/// Has the garbage collector release an object's dependents.
const ORPHAN_FINALIZER: &str = "orphan";

/// How many namespaces are searched for the dependents of what only may go.
const MOST_SEARCHES: usize = 20;

/// A claim or a volume.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Storage {
    metadata: Meta,
    spec: StorageSpec,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct StorageSpec {
    volume_name: String,
    persistent_volume_reclaim_policy: String,
}

view!(Storage, "storage");

/// A walk down from some deleted objects. It changes nothing in the world.
pub(super) struct Descent<'d, 'a> {
    world: &'d World<'a>,
    /// Whether Applications may have been pointed anywhere first, so that no finalizer is needed for a loss.
    is_worst_case: bool,
    gone: BTreeSet<Place>,
    gone_uids: BTreeSet<String>,
    effects: Vec<Effect>,
    /// The Applications that go without their resources.
    abandoning: Vec<(Application, Trail)>,
}

impl<'a> World<'a> {
    pub(super) fn delete(&mut self, live: &Live, outcome: Outcome, remark: &str, trail: &Trail) {
        let comes_back = outcome == Outcome::Recreated;
        let is_back = |world: &Self| {
            world.effects.iter().any(|it| it.outcome == Outcome::Recreated && it.object == live.place.object)
        };
        if self.written.get(&live.place).is_some_and(Option::is_none) || comes_back && is_back(self) {
            return;
        }
        let before = self.written.get(&live.place).cloned();
        self.descend(trail, |descent| descent.fall(live, outcome, remark, trail));
        if comes_back {
            self.written.remove(&live.place);
            self.written.extend(before.map(|before| (live.place.clone(), before)));
        }
    }

    /// A step of the plan deletes an object.
    pub(super) fn delete_outright(
        &mut self,
        place: &Place,
        spares_dependents: bool,
        is_requested: bool,
        trail: &Trail,
    ) -> Read<()> {
        let Some(before) = self.json(place)? else { return Ok(()) };
        let meta = argo_model::json::meta_of(&before);
        if Part::of(&meta).is_hook() {
            self.effects.push(trail.effect(place, Outcome::CleanupSkipped, "whatever the hook had yet to do"));
            self.written.insert(place.clone(), None);
            return Ok(());
        }
        let released = if spares_dependents { self.descent(false).dependents(place, &meta)?.live } else { Vec::new() };
        let released = released.into_iter().map(|live| live.place).collect();
        self.questions
            .push((Question::Deleted { place: place.clone(), before, is_requested, released }, trail.clone()));
        if spares_dependents {
            self.written.insert(place.clone(), None);
        } else {
            self.descend(trail, |descent| descent.take_along(place, &meta, trail));
        }
        Ok(())
    }

    /// Walks down, and takes what goes out of the world.
    pub(super) fn descend(&mut self, trail: &Trail, walk: impl FnOnce(&mut Descent<'_, 'a>)) {
        let mut descent = self.descent(false);
        walk(&mut descent);
        let Descent { gone, effects, abandoning, .. } = descent;
        self.effects.extend(effects);
        self.questions.extend(abandoning.into_iter().map(|(app, trail)| (Question::Abandons(Box::new(app)), trail)));
        for place in gone {
            let was_read_by_argo_cd =
                place.is(&kinds::SECRET) && self.installs.at_home(&place.object.namespace).is_some();
            let before = if was_read_by_argo_cd { self.json(&place).ok().flatten() } else { None };
            self.written.insert(place.clone(), None);
            if let Some(before) = before {
                self.attempt(&place, trail, |world| world.dependency_written(&place, Some(&before), None, trail));
            }
        }
    }

    /// Records that `actor` may delete some objects and redirect others, for a reason that cannot be settled.
    pub(super) fn at_worst(&mut self, actor: &Place, deleted: &[Live], redirected: &[Live], why: &Gap, trail: &Trail) {
        let mut descent = self.descent(true);
        deleted.iter().for_each(|live| descent.fall(live, Outcome::Deleted, "", trail));
        let makers = redirected
            .iter()
            .filter(|it| it.place.object.is(&kinds::APPLICATION) || it.place.object.is(&kinds::APPLICATION_SET));
        makers.for_each(|live| descent.follow(live, trail));
        if !descent.effects.is_empty() {
            let at_worst = lost(&descent.effects);
            self.effects.push(trail.effect(actor, Outcome::Unknown { at_worst }, why));
        }
    }

    /// Whether to look for what an object owns though it may never go. A fleet of charts would take a search each.
    fn may_search(&self, owner: &Place) -> bool {
        let (mut searched, scope) = (self.searched.borrow_mut(), (owner.site.clone(), owner.object.namespace.clone()));
        searched.contains(&scope) || searched.len() < MOST_SEARCHES && searched.insert(scope)
    }

    fn descent(&self, is_worst_case: bool) -> Descent<'_, 'a> {
        let (gone, gone_uids, effects, abandoning) = Default::default();
        Descent { world: self, is_worst_case, gone, gone_uids, effects, abandoning }
    }

    /// Whether an Application's cascade leaves one of its resources.
    pub(super) fn is_spared(&self, app: &Application, live: &Live) -> bool {
        let (object, release) = (&live.place.object, self.installs.for_app(app).release());
        live.place == Place::here(argo_model::KindView::reference(app))
            || live.meta.as_ref().is_ok_and(|meta| survives_cascade(object, meta, app.spec.sync_options(), release))
    }

    /// Whether a set's controller releases its Applications as it finalizes the set, or may.
    pub(super) fn releases_its_apps(&self, place: &Place) -> Read<bool> {
        let set = match self.written.get(place) {
            Some(written) => written.as_ref().and_then(|set| decode::<ApplicationSet>(&set.to_string()).ok()),
            None => self.snapshot.get(&place.object.namespace, &place.object.name)?.cloned(),
        };
        let Some(set) = set else { return Ok(false) };
        Ok(self.install_of_set(place).set_policy(self.snapshot, &set.spec.sync_policy)?.releases)
    }
}

impl Descent<'_, '_> {
    fn fall(&mut self, live: &Live, outcome: Outcome, remark: &str, trail: &Trail) {
        if self.gone.contains(&live.place) {
            return;
        }
        let is_going = live.meta.as_ref().is_ok_and(Meta::is_terminating);
        let is_new =
            self.world.written.contains_key(&live.place) && live.meta.as_ref().is_ok_and(|it| it.uid.is_empty());
        if !is_going && !is_new && !is_trivial(live) {
            let remark = if live.meta.is_err() && remark.is_empty() { UNCHECKED } else { remark };
            self.effects.push(trail.effect(&live.place, outcome, remark));
        }
        self.follow(live, &trail.expected(trail.is_expected || is_going));
    }

    fn follow(&mut self, live: &Live, trail: &Trail) {
        match &live.meta {
            Ok(meta) => self.take_along(&live.place, meta, trail),
            Err(gap) => {
                self.gone.insert(live.place.clone());
                let holders = [kinds::APPLICATION, kinds::APPLICATION_SET, kinds::NAMESPACE, kinds::CRD];
                holders
                    .iter()
                    .filter(|kind| live.place.object.is(kind))
                    .for_each(|_| self.unknown(&live.place, gap, trail));
            }
        }
    }

    /// Follows what goes with an object, which is taken to go.
    pub(super) fn take_along(&mut self, place: &Place, meta: &Meta, trail: &Trail) {
        self.gone.insert(place.clone());
        self.gone_uids.insert(meta.uid.clone());
        let below = trail.through(&place.object);
        for found in [self.held(place, meta, trail), self.dependents(place, meta)] {
            let Found { live, gap } = found.unwrap_or_else(|gap| Found { live: Vec::new(), gap: Some(gap) });
            gap.iter().for_each(|gap| self.unknown(place, gap, trail));
            live.iter().for_each(|live| self.fall(live, Outcome::Deleted, "", &below));
        }
    }

    fn unknown(&mut self, place: &Place, gap: &Gap, trail: &Trail) {
        self.effects.push(trail.effect(place, Outcome::Unknown { at_worst: Vec::new() }, gap));
    }

    /// What an object takes with it by its nature.
    fn held(&mut self, place: &Place, meta: &Meta, trail: &Trail) -> Read<Found> {
        let (world, object) = (self.world, &place.object);
        let cascades = self.is_worst_case || meta.finalizers.iter().any(|held| names::is_cascade_finalizer(held));
        if place.is(&kinds::APPLICATION) {
            let Some(app) = world.application(place)? else { return Ok(Found::default()) };
            if !cascades {
                self.abandoning.push((app, trail.clone()));
                return Ok(Found::default());
            }
            let mut resources = world.inventory(&app)?;
            resources.live.retain(|live| self.is_worst_case || !world.is_spared(&app, live));
            // A cascade passes over what the project does not permit. This only ever shortens a list, and never lifts a risk.
            if trail.is_expected
                && let Some(project) = world
                    .installs
                    .for_app(&app)
                    .project(world.snapshot, app.spec.project_name())
                    .if_readable()?
                    .flatten()
            {
                resources
                    .live
                    .retain(|it| project.permits_resource(&app.spec.destination, &it.place.object) != Ok(false));
            }
            Ok(resources)
        } else if object.is(&kinds::APPLICATION) && cascades {
            Err(Gap::unavailable("it belongs to an Argo CD in another cluster"))
        } else if object.is(&kinds::NAMESPACE) {
            self.search(&place.site, &Scope::namespace(&object.name), |kind| kind.namespaced, |_| true)
        } else if object.is(&kinds::CRD) {
            // Without a cluster the plural of a kind is not known.
            let assumed = world.written.get(place).and_then(Option::as_ref).map(|it| &it["spec"]);
            let is_defined = |kind: &Kind| {
                kind.resource() == object.name
                    || assumed.is_some_and(|it| it["names"]["kind"] == *kind.kind && it["group"] == *kind.group)
            };
            self.search(&place.site, &Scope::all(), is_defined, |_| true)
        } else if object.is(&kinds::PERSISTENT_VOLUME_CLAIM) && world.has_cluster {
            Ok(Found { live: self.reclaimed(place).if_readable()?.into_iter().flatten().collect(), gap: None })
        } else {
            Ok(Found::default())
        }
    }

    /// The volume that goes with a claim, or may.
    fn reclaimed(&self, claim: &Place) -> Read<Option<Live>> {
        let cluster = self.world.cluster(&claim.site)?;
        let Some(bound) = cluster.get_ref::<Storage>(&claim.object)? else { return Ok(None) };
        let place = claim.beside(kinds::PERSISTENT_VOLUME.object("", &bound.spec.volume_name));
        if place.object.name.is_empty() {
            return Ok(None);
        }
        let volume = cluster.get_ref::<Storage>(&place.object).transpose();
        let is_kept = |volume: &&Storage| volume.spec.persistent_volume_reclaim_policy == "Retain";
        let volume = volume.filter(|volume| !volume.as_ref().is_ok_and(is_kept));
        Ok(volume.map(|volume| Live { place, meta: volume.map(|it| it.metadata.clone()) }))
    }

    /// What the garbage collector deletes once this owner has gone.
    fn dependents(&self, place: &Place, meta: &Meta) -> Read<Found> {
        let (object, site) = (&place.object, &place.site);
        let is_gone = |uid: &String| *uid == meta.uid || self.gone_uids.contains(uid);
        let is_owned = |it: &Meta| {
            it.owner_references.iter().any(|by| by.uid == meta.uid)
                && it.owner_references.iter().all(|by| is_gone(&by.uid))
        };
        let scope = if object.namespace.is_empty() { Scope::all() } else { Scope::namespace(&object.namespace) };
        let is_in_what_goes = self.gone.contains(&place.beside(kinds::NAMESPACE.object("", &object.namespace)));
        if meta.uid.is_empty() || meta.has_finalizer(ORPHAN_FINALIZER) || is_in_what_goes {
            Ok(Found::default())
        } else if object.is(&kinds::APPLICATION_SET) {
            let is_finalized = place.site == Site::Here && meta.has_finalizer(names::RESOURCES_FINALIZER);
            let install = self.world.install_of_set(place);
            let is_released =
                is_finalized && install.application_sets.is_known && self.world.releases_its_apps(place)?;
            let is_doomed = |it: &Meta| is_owned(it) && (self.is_worst_case || !is_released);
            Ok(Found { live: self.world.list(site, &kinds::APPLICATION, &scope, is_doomed)?, gap: None })
        } else if !self.world.has_cluster {
            // Of all that is assumed, only the claims of a StatefulSet have an owner.
            let claims = object
                .is(&kinds::STATEFUL_SET)
                .then(|| self.world.list(site, &kinds::PERSISTENT_VOLUME_CLAIM, &scope, is_owned));
            Ok(Found { live: claims.transpose()?.unwrap_or_default(), gap: None })
        } else if object.namespace.is_empty() && kinds::is_built_in(object.group())
            || self.is_worst_case && !self.world.may_search(place)
        {
            // Not worth the search: the owner is no kind that owns, or is at stake already.
            Ok(Found::default())
        } else {
            let is_possible = |kind: &Kind| kind.namespaced || object.namespace.is_empty();
            // Few may list every kind, and most objects own nothing, so a refusal here puts nothing at stake.
            let found = self.search(site, &scope, is_possible, is_owned).if_readable()?.unwrap_or_default();
            Ok(Found { gap: None, ..found })
        }
    }

    fn search(
        &self,
        site: &Site,
        scope: &Scope,
        takes: impl Fn(&Kind) -> bool,
        is_wanted: impl Fn(&Meta) -> bool,
    ) -> Read<Found> {
        let served: BTreeSet<_> = if self.world.has_cluster {
            holding_state(self.world.cluster(site)?.discovery()?).cloned().collect()
        } else {
            let kind = |object: &argo_model::ObjectRef| Kind {
                group: object.group().to_owned().into(),
                version: object.version().to_owned().into(),
                kind: object.kind.clone().into(),
                plural: format!("{}s", object.kind.to_lowercase()).into(),
                namespaced: !object.namespace.is_empty(),
            };
            self.world.written.keys().map(|place| kind(&place.object)).collect()
        };
        let mut found = Found::default();
        for kind in served.iter().filter(|kind| takes(kind)) {
            match self.world.list(site, kind, scope, &is_wanted) {
                Ok(live) => found.live.extend(live),
                Err(gap) => found.gap = found.gap.or(Some(gap)),
            }
        }
        Ok(found)
    }
}

/// Whether nothing is lost with it: Kubernetes made it, and would again.
fn is_trivial(Live { place, meta }: &Live) -> bool {
    let object = &place.object;
    let is_owned_run =
        |meta: &Meta| !meta.owner_references.is_empty() && (object.is(&kinds::POD) || object.is(&kinds::REPLICA_SET));
    meta.as_ref().is_ok_and(is_owned_run)
        || object.is(&kinds::SERVICE_ACCOUNT) && object.name == "default"
        || object.is(&kinds::CONFIG_MAP) && object.name == "kube-root-ca.crt"
}
