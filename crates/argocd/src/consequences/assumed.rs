//! A world with no cluster: what some Applications and sets render is taken to be deployed.

use argo_model::json::{meta_of, put};
use argo_model::tracking::{INSTALLATION_ID, Method};
use argo_model::{kinds, names};
use argo_snapshot::{Gap, Read};
use serde_json::{Value, json};

use super::application::App;
use super::rendering::{Body, Manifest};
use super::world::{Place, Trail, World};
use crate::sync_options::Part;

impl World<'_> {
    /// Puts an object in the world, with all that it renders or generates.
    pub(super) fn assume_deployed(&mut self, place: &Place, mut object: Value, trail: &Trail) {
        if self.written.contains_key(place) {
            return;
        }
        put(&mut object, &["metadata", "uid"], place.object.to_string().into());
        let object = self.store(place, object);
        self.attempt(place, trail, |world| {
            for (place, below) in world.made_by(place, &object)? {
                world.assume_deployed(&place, below, trail);
            }
            Ok(())
        });
    }

    fn made_by(&self, place: &Place, object: &Value) -> Read<Vec<(Place, Value)>> {
        let is_gone = || Gap::unavailable("what it deployed is no longer in Git");
        if place.is(&kinds::APPLICATION_SET) {
            let owners = json!([{"uid": object["metadata"]["uid"], "controller": true}]);
            let apps = self.generated(place, object)?.ok_or_else(is_gone)?.into_iter().map(|mut app| {
                put(&mut app, &["metadata", "ownerReferences"], owners.clone());
                (place.beside(kinds::APPLICATION.object(&place.object.namespace, &meta_of(&app).name)), app)
            });
            return Ok(apps.collect());
        }
        let app = place.is(&kinds::APPLICATION).then(|| App::new(place, object.clone())).transpose()?;
        let Some(app) = app.filter(|app| self.automated(&app.view).is_some()) else { return Ok(Vec::new()) };
        let manifests = self.plain_manifests(&app)?.ok_or_else(is_gone)?;
        Ok(self.as_synced(&app, manifests))
    }

    /// Manifests as a sync by an app leaves them in the cluster.
    pub(super) fn as_synced(&self, app: &App, manifests: Vec<Manifest>) -> Vec<(Place, Value)> {
        let install = self.installs.for_app(&app.view);
        let (instance, tracking) = (app.view.instance_name(&install.home), &install.tracking);
        let manifests = manifests.into_iter().filter(|it| matches!(it.part, Part::Resource | Part::SyncHook));
        let manifests = manifests.filter_map(|manifest| {
            let (Body::Read(mut json), object) = (manifest.body, &manifest.place.object) else { return None };
            let last_applied = json.to_string();
            put(&mut json, &["metadata", "annotations", names::LAST_APPLIED], last_applied.into());
            if !object.is(&kinds::CRD) {
                let id = format!("{instance}:{}/{}:{}/{}", object.group(), object.kind, object.namespace, object.name);
                put(&mut json, &["metadata", "annotations", names::TRACKING_ID], id.into());
                if tracking.method == Method::Label {
                    put(&mut json, &["metadata", "labels", &tracking.label_key], instance.as_str().into());
                } else if !tracking.installation_id.is_empty() {
                    put(
                        &mut json,
                        &["metadata", "annotations", INSTALLATION_ID],
                        tracking.installation_id.as_str().into(),
                    );
                }
            }
            Some((manifest.place, json))
        });
        manifests.collect()
    }
}
