//! How a sync is asked for: by auto-sync, or in an Application's `operation`.

use argo_model::application::Automated;
use argo_model::json::{entries, items, text};
use argo_model::{Application, ObjectRef, kinds};
use serde_json::Value;

use super::world::Place;
use crate::history::revisions;

#[derive(Default)]
pub(super) struct Operation {
    /// Whether it runs even if nothing seems to differ.
    pub(super) is_certain: bool,
    pub(super) is_automatic: bool,
    pub(super) prunes: bool,
    pub(super) allows_empty: bool,
    pub(super) forces: bool,
    pub(super) skips_hooks: bool,
    pub(super) options: Vec<String>,
    /// Empty for those of the spec.
    pub(super) revisions: Vec<String>,
    /// Empty for every resource.
    pub(super) only: Vec<ObjectRef>,
}

impl Operation {
    pub(super) fn automatic(app: &Application, automated: &Automated) -> Self {
        let (prunes, allows_empty, options) =
            (automated.prune, automated.allow_empty, app.spec.sync_options().to_vec());
        Self { is_automatic: true, prunes, allows_empty, options, ..Self::default() }
    }

    /// From an Application's `operation.sync`.
    pub(super) fn asked(sync: &Value) -> Self {
        let named = |it: &Value| {
            let api_version = kinds::api_version(text(&it["group"]), "v1");
            ObjectRef::new(&api_version, text(&it["kind"]), text(&it["namespace"]), text(&it["name"]))
        };
        let only: Vec<_> = items(&sync["resources"]).map(named).collect();
        Self {
            is_certain: true,
            prunes: sync["prune"] == true,
            allows_empty: true,
            forces: entries(&sync["syncStrategy"]).any(|(_, strategy)| strategy["force"] == true),
            skips_hooks: sync["syncStrategy"]["apply"].is_object() || !only.is_empty(),
            options: items(&sync["syncOptions"]).map(|option| text(option).to_owned()).collect(),
            revisions: revisions(sync),
            only,
            is_automatic: false,
        }
    }

    pub(super) fn takes(&self, place: &Place) -> bool {
        self.only.is_empty() || self.only.contains(&place.object)
    }

    pub(super) fn has(&self, option: &str) -> bool {
        self.options.iter().any(|set| set == option)
    }
}
