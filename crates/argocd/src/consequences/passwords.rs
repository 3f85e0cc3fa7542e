//! The Secrets whose values a sync replaces with made-up ones. Git has never held the old values, so they are lost.

use argo_model::diff::pointer;
use argo_model::json::entries;
use argo_model::kinds;
use argo_snapshot::{Read, ReadExt};
use serde_json::Value;

use super::application::App;
use super::operation::Operation;
use super::rendering::{Body, Manifest};
use super::world::World;
use crate::json::as_stored;
use crate::source::{MadeUp, made_up_at};
use crate::sync_options::RESPECT_IGNORES;

impl World<'_> {
    /// Why applying a manifest over its live object loses values, if it does.
    pub(super) fn regeneration(
        &self,
        app: &App,
        operation: &Operation,
        manifest: &Manifest,
    ) -> Read<Option<&'static str>> {
        let (Manifest { place, body, .. }, view) = (manifest, &app.view);
        let Body::Read(wanted) = body else { return Ok(None) };
        // Every commit has such a chart rendered anew, so a merge is not to blame.
        if !place.object.is(&kinds::SECRET) || self.merge.is_some() {
            return Ok(None);
        }
        let live = self.content(place).if_readable()?.flatten();
        let mut keys = replaced_keys(live.as_ref(), wanted);
        let install = self.installs.for_app(view);
        if !keys.is_empty() && operation.has(RESPECT_IGNORES) {
            let shared = install.shared_ignores(self.snapshot).if_readable()?.unwrap_or_default();
            let rules = view.spec.ignore_differences.iter().chain(shared).filter(|rule| rule.selects(&place.object));
            let is_kept = |field, key| rules.clone().any(|rule| rule.covers(&pointer(&[field, key])));
            // What stays in `stringData` is written over the live value that was put back in `data`.
            keys.retain(|key| {
                !is_kept("data", key) || wanted["stringData"].get(key).is_some() && !is_kept("stringData", key)
            });
        }
        if keys.is_empty() {
            return Ok(None);
        }
        let is_lost = |it: &MadeUp| it.object == place.object && it.keys.iter().any(|key| keys.contains(&&**key));
        let is_chart = view.status.source_types.iter().chain([&view.status.source_type]).any(|tool| tool == "Helm");
        Ok(match made_up_at(self.snapshot, install, view, &app.json["spec"], &operation.revisions).if_readable()? {
            Some(all) => all.iter().any(is_lost).then_some("its chart makes them up"),
            None => (is_chart && live.is_some()).then_some("if its chart makes them up, which was not checked"),
        })
    }
}

/// Of a Secret that cannot be read, any key may be.
fn replaced_keys<'w>(live: Option<&Value>, wanted: &'w Value) -> Vec<&'w str> {
    let (stored, keys) = (as_stored(wanted), entries(&wanted["data"]).chain(entries(&wanted["stringData"])));
    let is_replaced =
        |key: &&str| live.is_none_or(|live| live["data"].get(key).is_some_and(|it| *it != stored["data"][key]));
    keys.map(|(key, _)| key.as_str()).filter(is_replaced).collect()
}
