//! Whether a manifest differs from its live object, and so starts a sync or is refused by one.

use argo_model::application::SyncStatus;
use argo_model::json::{meta_of, put};
use argo_model::tracking::INSTALLATION_ID;
use argo_model::{kinds, names};
use argo_snapshot::{Read, ReadExt};
use serde_json::{Value, json};

use super::rendering::{Body, Manifest, Rendering};
use super::sync::Sync;
use crate::json::{applied, as_stored, contains, is_alike, keeping};
use crate::sync_options::{Part, SERVER_SIDE_APPLY};

impl Sync<'_, '_> {
    /// Whether auto-sync will find a reason to run.
    pub(super) fn is_triggered(&self, rendering: &Rendering, has_leftovers: bool) -> Read<bool> {
        let Some(manifests) = rendering.manifests.as_ref().filter(|_| !self.operation.is_certain) else {
            return Ok(true);
        };
        // Without pruning, leftovers start a sync only beside a resource that has no status.
        let is_without_status = |it: &Manifest| it.part == Part::Skipped;
        let has_copy = self.app.view.status.resources.iter().any(|it| it.status.is_none() && !it.requires_pruning);
        if has_leftovers && (self.operation.prunes || has_copy || manifests.iter().any(is_without_status)) {
            return Ok(true);
        }
        let verdicts: Vec<_> =
            manifests.iter().filter(|it| it.part == Part::Resource).map(|it| self.differs(it)).collect();
        Ok(verdicts.into_iter().collect::<Read<Vec<_>>>()?.contains(&true))
    }

    /// Whether a resource may be OutOfSync.
    pub(super) fn differs(&self, manifest: &Manifest) -> Read<bool> {
        let Body::Read(wanted) = &manifest.body else { return Ok(matches!(manifest.body, Body::Unread)) };
        let Some(live) = self.world.content(&manifest.place).if_readable()?.flatten() else { return Ok(true) };
        let meta = self.world.whole(&manifest.place).if_readable()?.flatten().as_ref().map(meta_of).unwrap_or_default();
        let (app, object) = (&self.app.view, &manifest.place.object);
        let install = self.world.installs.for_app(app);
        let is_marked = object.is(&kinds::CRD)
            || install.tracking.mark(object, &meta).is_some_and(|it| it.instance() == app.instance_name(&install.home));
        let shared = install.shared_ignores(self.world.snapshot).if_readable()?.unwrap_or_default();
        let rules = app.spec.ignore_differences.iter().chain(shared).filter(|rule| rule.selects(object));
        // A `select` in jq is not evaluated, so such a rule may leave the field to be compared.
        let rules: Vec<_> =
            rules.filter(|rule| !rule.jq_path_expressions.iter().any(|it| it.contains("select"))).collect();
        let compared = |json: &Value| {
            let mut json =
                keeping(&live, &as_stored(json), "", &|pointer| rules.iter().any(|rule| rule.covers(pointer)));
            put(&mut json, &["metadata", "namespace"], Value::Null);
            put(&mut json, &["metadata", "labels", &install.tracking.label_key], Value::Null);
            for key in [names::TRACKING_ID, INSTALLATION_ID] {
                put(&mut json, &["metadata", "annotations", key], Value::Null);
            }
            json
        };
        // Under server-side apply no annotation tells which fields Git has dropped.
        let is_server_side =
            json!([self.operation.options, wanted["metadata"]]).to_string().contains(SERVER_SIDE_APPLY);
        let drops_fields =
            last_applied(&live).map_or(is_server_side, |last| !is_alike(&compared(&last), &compared(wanted)));
        let was_out_of_sync = self.app.is_status_fresh
            && app
                .status
                .resources
                .iter()
                .any(|it| it.status == Some(SyncStatus::OutOfSync) && it.reference() == *object);
        Ok(!is_marked || drops_fields || was_out_of_sync || !contains(&live, &compared(wanted)))
    }

    /// Whether the API server may refuse a manifest as an update.
    pub(super) fn may_be_refused(&self, manifest: &Manifest) -> Read<bool> {
        let Body::Read(wanted) = &manifest.body else { return Ok(matches!(manifest.body, Body::Unread)) };
        let Some(live) = self.world.whole(&manifest.place).if_readable()?.flatten() else { return Ok(true) };
        let holds_keys = [kinds::CONFIG_MAP, kinds::SECRET].iter().any(|kind| manifest.place.object.is(kind));
        if holds_keys && live["immutable"] != true {
            return Ok(!contains(&live["type"], &wanted["type"]));
        }
        let content = |object: &Value| applied(object, &json!({"metadata": 0, "apiVersion": 0}), &json!({}));
        let drops_fields = last_applied(&live).is_some_and(|last| !is_alike(&content(&last), &content(wanted)));
        Ok(drops_fields || !contains(&live, &content(wanted)))
    }
}

pub(super) fn last_applied(live: &Value) -> Option<Value> {
    serde_json::from_str(live["metadata"]["annotations"][names::LAST_APPLIED].as_str()?).ok()
}
