//! The Secrets whose values a sync replaces with made-up ones. Git has never held the old values, so they are lost.

use argo_model::json::entries;
use argo_model::kinds;
use argo_snapshot::{Read, ReadExt};
use serde_json::Value;

use super::application::App;
use super::rendering::{Body, Manifest};
use super::sync::Operation;
use super::world::World;
use crate::json::as_stored;
use crate::source::made_up_at;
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
        if live.as_ref().is_some_and(|live| !replaces_values(live, wanted)) {
            return Ok(None);
        }
        let install = self.installs.for_app(view);
        if operation.has(RESPECT_IGNORES) {
            let shared = install.shared_ignores(self.snapshot).if_readable()?.unwrap_or_default();
            if view.spec.ignore_differences.iter().chain(shared).any(|rule| rule.selects(&place.object)) {
                return Ok(None);
            }
        }
        let is_chart = view.status.source_types.iter().chain([&view.status.source_type]).any(|tool| tool == "Helm");
        Ok(match made_up_at(self.snapshot, install, view, &app.json["spec"], &operation.revisions).if_readable()? {
            Some(all) => all.iter().any(|it| it.object == place.object).then_some("its chart makes them up"),
            None => (is_chart && live.is_some()).then_some("if its chart makes them up, which was not checked"),
        })
    }
}

fn replaces_values(live: &Value, wanted: &Value) -> bool {
    entries(&as_stored(wanted)["data"]).any(|(key, value)| live["data"].get(key).is_some_and(|held| held != value))
}
