//! What a move needs to know of the whole object, which views leave out.

use argo_model::json::items;
use argo_model::{Kind, Meta, names};
use argo_plan::{Action, Change, Step, Target, annotation_path, content_digest, label_path};
use argo_snapshot::{Fetch, Gap, Query, Read, Snapshot};
use argocd::Install;
use serde::{Deserialize, Serialize};
use serde_json::Value;

pub(super) const AUTOMATED: &str = "/spec/syncPolicy/automated";
pub(super) const TEMPLATE_AUTOMATED: &str = "/spec/template/spec/syncPolicy/automated";

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Original {
    /// Ties the copy to the very object that was shown and agreed to.
    digest: String,
    /// The auto-sync settings of an Application, or of an ApplicationSet's template.
    pub(super) automated: Value,
    /// Whether the spec uses `$ARGOCD_APP_NAME`, which loses its namespace prefix at home.
    pub(super) uses_own_name: bool,
    /// Whether the sources are still those of the last sync.
    pub(super) sources_are_deployed: bool,
    /// Whether an ApplicationSet's `templatePatch` may switch auto-sync on.
    pub(super) patches_automated: bool,
    /// What a project's roles grant, and to whom.
    pub(super) grants: Vec<String>,
}

impl Original {
    pub(super) fn read<'a>(snapshot: Snapshot<'a>, kind: &Kind, meta: &Meta) -> Read<&'a Self> {
        snapshot.ask(ReadOriginal { kind: kind.clone(), namespace: meta.namespace.clone(), name: meta.name.clone() })
    }

    /// The step that creates its copy, `target`, for `install`. A former parent's mark stays behind.
    pub(super) fn copy(&self, meta: &Meta, target: Target, install: &Install<'_>, mut changes: Vec<Change>) -> Step {
        let original = Target::existing(&target.kind, meta);
        changes.push(Change::clear(annotation_path(names::TRACKING_ID)));
        if install
            .tracking
            .owner(&original.reference(), meta)
            .is_some_and(|owner| meta.label(&install.tracking.label_key) == Some(owner))
        {
            changes.push(Change::clear(label_path(&install.tracking.label_key)));
        }
        let summary = format!("Create {} as a copy", target.reference());
        let action = Action::Copy { original: Box::new(original), digest: Some(self.digest.clone()), changes };
        Step::new(summary, target, action)
    }
}

struct ReadOriginal {
    kind: Kind,
    namespace: String,
    name: String,
}

impl Query for ReadOriginal {
    type Answer = Original;

    fn key(&self) -> String {
        format!("what a move needs of {}", self.kind.object(&self.namespace, &self.name))
    }

    async fn fetch(&self, from: Fetch<'_>) -> Read<Original> {
        let object = from.whole_object(&self.kind, &self.namespace, &self.name).await?;
        let object = object.ok_or_else(|| Gap::failed(format_args!("{} has just been deleted", self.name)))?;
        let spec = &object["spec"];
        let deployed = items(&object["status"]["history"]).last().unwrap_or(&Value::Null);
        let field = if items(&spec["sources"]).next().is_some() { "sources" } else { "source" };
        let grants = items(&spec["roles"]).flat_map(|role| {
            let name = role["name"].as_str().unwrap_or_default();
            let granted = items(&role["policies"]).chain(items(&role["groups"])).filter_map(Value::as_str);
            granted.map(move |grant| format!("role {name}: {grant}"))
        });
        Ok(Original {
            digest: content_digest(&object),
            automated: object.pointer(AUTOMATED).or(object.pointer(TEMPLATE_AUTOMATED)).cloned().unwrap_or_default(),
            uses_own_name: spec.to_string().replace("ARGOCD_APP_NAMESPACE", "").contains("ARGOCD_APP_NAME"),
            sources_are_deployed: spec[field] == deployed[field],
            patches_automated: spec["templatePatch"].as_str().is_some_and(|patch| patch.contains("automated")),
            grants: grants.collect(),
        })
    }
}
