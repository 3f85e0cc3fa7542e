//! What Kubernetes deletes because of what an applied manifest says.

use argo_model::json::{items, meta_of, text};
use argo_model::{Meta, kinds};
use argo_snapshot::{Read, ReadExt};
use serde_json::Value;

use super::world::{Live, Place, World};

impl World<'_> {
    /// Whether a manifest gives an object only owners that do not exist, as one saved from another cluster does.
    pub(super) fn is_left_ownerless(&self, place: &Place, live: &Meta, manifest: &Value) -> Read<bool> {
        let wanted = meta_of(manifest).owner_references;
        let is_known = |uid: &str| live.owner_references.iter().any(|owner| owner.uid == uid);
        if wanted.iter().all(|owner| is_known(&owner.uid)) {
            return Ok(false);
        }
        for owner in wanted.iter().chain(&live.owner_references) {
            let found = self.meta(&place.beside(owner.reference(&place.object.namespace))).if_readable()?.flatten();
            if found.is_some_and(|found| found.uid == owner.uid) {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// The claims that a StatefulSet deletes as a manifest scales it down. With no manifest, all that one could.
    pub(super) fn claims_scaled_away(&self, set: &Place, manifest: Option<&Value>) -> Read<Vec<Live>> {
        let live = set.object.is(&kinds::STATEFUL_SET).then(|| self.whole(set).if_readable()).transpose()?;
        let Some(live) = live.flatten().flatten() else { return Ok(Vec::new()) };
        let (old, new) = (&live["spec"], manifest.map_or(&Value::Null, |it| &it["spec"]));
        let setting = |pointer: &str| new.pointer(pointer).or(old.pointer(pointer));
        if setting("/persistentVolumeClaimRetentionPolicy/whenScaled").is_none_or(|policy| policy != "Delete") {
            return Ok(Vec::new());
        }
        let ordinals = |start: Option<&Value>, replicas: Option<&Value>| {
            let start = start.and_then(Value::as_u64).unwrap_or(0);
            start..start.saturating_add(replicas.and_then(Value::as_u64).unwrap_or(1))
        };
        let had = ordinals(old.pointer("/ordinals/start"), old.get("replicas"));
        let kept = if manifest.is_some() { ordinals(setting("/ordinals/start"), setting("/replicas")) } else { 0..0 };
        let names = had.filter(|ordinal| !kept.contains(ordinal)).flat_map(|ordinal| {
            let templates = items(&old["volumeClaimTemplates"]).map(|template| text(&template["metadata"]["name"]));
            templates.map(move |template| format!("{template}-{}-{ordinal}", set.object.name))
        });
        let claims = names
            .map(|name| self.live(&set.beside(kinds::PERSISTENT_VOLUME_CLAIM.object(&set.object.namespace, &name))));
        Vec::from_iter(claims).into_iter().filter_map(Result::transpose).collect()
    }
}
