//! More about one Application than a survey can afford to keep for every one.

use argo_model::json::items;
use argo_model::kinds::api_version;
use argo_model::{Digest, ObjectRef};
use argocd::Rollback;
use argocd::credentials::{has_password, has_user};
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// Drawn from the whole Application, Helm values and all.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct AppDetail {
    /// Whether the last sync, however it ended, used the commits, paths and values that were last compared.
    pub(crate) last_sync_is_current: bool,
    /// Whether the last whole sync that succeeded did.
    pub(crate) deployment_is_current: bool,
    /// Whether the last sync took only some resources, as self-healing does.
    pub(crate) last_sync_was_selective: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) rollback: Option<Rollback>,
    last_applied: Vec<ObjectRef>,
    /// The repositories whose URL is written with a user part.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) repos_with_user: Vec<String>,
    /// Those of them whose user part has a password.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) repos_with_password: Vec<String>,
    /// `spec.ignoreDifferences` to the letter, which a patch must test before replacing it.
    pub(crate) ignore_differences: Value,
    /// `spec.syncPolicy.syncOptions`, likewise.
    pub(crate) sync_options: Value,
}

impl Digest for AppDetail {
    const NAME: &'static str = "explain-app-detail";

    fn of(app: &Value) -> Self {
        let (sync, state) = (&app["status"]["sync"], &app["status"]["operationState"]);
        let (source, revision) =
            if sync["revisions"].is_array() { ("sources", "revisions") } else { ("source", "revision") };
        let is_current =
            |record: &Value| record[revision] == sync[revision] && record[source] == sync["comparedTo"][source];
        let repos_with = |has: fn(&str) -> bool| {
            let sources = items(&app["spec"]["sources"]).chain([&app["spec"]["source"]]);
            sources.filter_map(|it| it["repoURL"].as_str()).filter(|it| has(it)).map(argo_model::redact::url).collect()
        };
        let request = &state["operation"]["sync"];
        let results = state["syncResult"]["resources"].as_array().into_iter().flatten();
        let applied = results.filter(|result| result["status"] == "Synced" && result["hookType"].is_null());
        let name = |result: &Value| {
            let text = |key: &str| result[key].as_str().unwrap_or_default();
            ObjectRef::new(&api_version(text("group"), text("version")), text("kind"), text("namespace"), text("name"))
        };
        Self {
            last_sync_is_current: is_current(&state["syncResult"]) && request["dryRun"] != true,
            deployment_is_current: app["status"]["history"]
                .as_array()
                .and_then(|all| all.last())
                .is_some_and(is_current),
            last_sync_was_selective: request["resources"].is_array(),
            rollback: Rollback::of(app),
            repos_with_user: repos_with(has_user),
            repos_with_password: repos_with(has_password),
            last_applied: applied.map(name).collect(),
            ignore_differences: app["spec"]["ignoreDifferences"].clone(),
            sync_options: app["spec"]["syncPolicy"]["syncOptions"].clone(),
        }
    }
}

impl AppDetail {
    /// Whether the last sync applied the resource from what Git holds now.
    pub(crate) fn has_just_applied(&self, object: &ObjectRef) -> bool {
        self.last_sync_is_current && self.last_applied.iter().any(|result| is_result_for(result, object))
    }
}

/// A sync result gives the destination's namespace even for a cluster-scoped resource.
pub(crate) fn is_result_for(result: &ObjectRef, object: &ObjectRef) -> bool {
    (&result.kind, &result.name, result.group()) == (&object.kind, &object.name, object.group())
        && (object.namespace.is_empty() || result.namespace == object.namespace)
}
