//! What Argo CD and Kubernetes will do because of some writes: the one model of what is synced, pruned, recreated,
//! deleted or orphaned.
//!
//! The writes are made in a `world`, which lies over the snapshot. Each is followed through whatever reacts to it
//! (`application`, `set`, `waking`), to syncs (`sync`, with `rendering`) and deletions (`deletion`), until nothing is
//! new. What depends on the last state alone is judged in `ending`. Whatever cannot be read or evaluated gives an
//! [`Outcome::Unknown`] with the most that it could take.

mod application;
mod assumed;
mod collateral;
mod comparing;
mod deletion;
mod effect;
mod ending;
mod merge;
mod operation;
mod passwords;
mod rendering;
mod set;
mod sync;
mod waking;
mod world;

#[cfg(test)]
mod tests;

use argo_model::json::meta_of;
use argo_model::{Application, Meta, ObjectRef, kinds};
use argo_snapshot::{Read, Snapshot};
use serde_json::Value;

use self::application::App;
pub use self::effect::{Effect, Outcome, data_first, lost};
pub use self::merge::{Deployed, Merge, of_merge};
pub use self::rendering::run_mark;
use self::world::{Place, Site, Trail, World};
use crate::sync_options::Pruning;
use crate::versions::Behaviour;

/// Changes a whole object. It may be given one that has only its metadata.
pub type Edit<'e> = Box<dyn Fn(&mut Value) + 'e>;

/// One write.
pub struct Event<'e> {
    /// The kubeconfig context of its cluster; `None` is the current one.
    pub context: Option<&'e str>,
    /// What is written.
    pub object: ObjectRef,
    /// How.
    pub write: Write<'e>,
}

/// What is done to an object.
pub enum Write<'e> {
    /// Nothing that a controller would see.
    Nothing,
    /// It is created so.
    Create(&'e Value),
    /// It is created as an edited copy of another.
    Copy(ObjectRef, Edit<'e>),
    /// It is edited, which may add or remove finalizers, start a sync or ask for a refresh.
    Change(Edit<'e>),
    /// It is deleted.
    Delete {
        /// Whether what it owns is left.
        spares_dependents: bool,
        /// Whether the user asked for this very deletion.
        is_requested: bool,
    },
}

/// Everything that follows from these writes, made in this order. The only gap returned is a pending one.
///
/// `question` tells these writes from others in a capture, and holds no secret.
pub fn foresee(snapshot: Snapshot<'_>, question: &str, events: &[Event<'_>]) -> Read<Vec<Effect>> {
    snapshot.conclude(&format!("what follows from {question}"), || {
        let mut world = World::new(snapshot)?;
        for (position, Event { context, object, write }) in events.iter().enumerate() {
            let place = Place { site: Site::of(*context), object: object.clone() };
            let trail = Trail { event: position, ..Trail::default() };
            world.attempt(&place, &trail, |world| world.make(&place, write, &trail));
        }
        Ok(world.finish())
    })
}

/// What pruning some resources of an Application would delete, those included.
pub fn of_pruning(snapshot: Snapshot<'_>, app: &Application, objects: &[ObjectRef]) -> Read<Vec<Effect>> {
    let mut world = World::new(snapshot)?;
    let (site, trail) = (world.site_of(app)?, Trail::default().through(&argo_model::KindView::reference(app)));
    let release = world.installs.for_app(app).release();
    for object in objects {
        let live = world.live(&Place { site: site.clone(), object: object.clone() }).ok().flatten();
        let is_spared = |meta: &Meta| Pruning::of(meta, app.spec.sync_options(), release) == Pruning::Spares;
        if let Some(live) = live.filter(|live| !live.meta.as_ref().is_ok_and(is_spared)) {
            world.delete(&live, Outcome::Pruned, "", &trail);
        }
    }
    Ok(world.finish())
}

/// Whether a dry run of all of an Application at these revisions is known to change nothing.
pub fn is_dry_run_harmless(snapshot: Snapshot<'_>, app: &Application, revisions: &[String]) -> Read<bool> {
    let world = World::new(snapshot)?;
    if world.installs.for_app(app).release().has(Behaviour::DryRunNeverForces) {
        return Ok(true);
    }
    let place = Place::here(argo_model::KindView::reference(app));
    let Some(json) = world.json(&place)? else { return Ok(false) };
    Ok(!world.may_force(&App::new(&place, json)?, revisions)?)
}

/// What committing an edit would do, with no cluster: each pair is a whole Application or set before and after.
///
/// What the first of each renders is taken to be deployed.
pub fn of_commit(snapshot: Snapshot<'_>, edits: &[(Value, Value)]) -> Read<Vec<Effect>> {
    let mut world = World::new(snapshot)?.without_cluster();
    let place = |object: &Value| {
        let is_set = object["kind"] == *kinds::APPLICATION_SET.kind;
        let (kind, meta) = (if is_set { kinds::APPLICATION_SET } else { kinds::APPLICATION }, meta_of(object));
        Place::here(
            kind.object(if meta.namespace.is_empty() { crate::DEFAULT_HOME } else { &meta.namespace }, &meta.name),
        )
    };
    for (event, (before, _)) in edits.iter().enumerate() {
        world.assume_deployed(&place(before), before.clone(), &Trail { event, ..Trail::default() });
    }
    for (event, (_, after)) in edits.iter().enumerate() {
        let (place, trail) = (place(after), Trail { event, ..Trail::default() });
        let edit = Write::Change(Box::new(|object| argo_model::json::put(object, &["spec"], after["spec"].clone())));
        world.attempt(&place, &trail, |world| world.make(&place, &edit, &trail));
    }
    Ok(world.finish())
}
