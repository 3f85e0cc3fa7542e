//! Which kinds a cluster serves, and which of its API groups do not answer.
//!
//! kube's own discovery either fails on a dead APIService or shows its group as empty, so this reads the raw lists.

use std::collections::HashSet;

use argo_model::kinds::api_version;
use futures::future::{join_all, try_join};
use serde::{Deserialize, Serialize};

use super::transport::Call;
use super::{ApiError, Client, Shape, decode, encode_segment};

const AGGREGATED_OR_LEGACY: &str = "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList,\
     application/json;g=apidiscovery.k8s.io;v=v2beta1;as=APIGroupDiscoveryList,application/json";

/// What a cluster serves.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Discovery {
    /// Every kind in every version, without subresources: the core group first, then in the server's order.
    pub resources: Vec<ServedResource>,
    /// Each `group/version` that is registered but stale or failing. Its kinds are unknown, not absent.
    pub failed_groups: Vec<String>,
}

/// One kind in one version.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ServedResource {
    /// Empty for the core group.
    pub group: String,
    /// Such as `v1`.
    pub version: String,
    /// Such as `Deployment`.
    pub kind: String,
    /// The name in URL paths, such as `deployments`.
    pub plural: String,
    /// Such as `deployment`.
    pub singular: String,
    /// Such as `deploy`.
    pub short_names: Vec<String>,
    /// Whether its objects live in a namespace.
    pub namespaced: bool,
    /// Such as `list` and `delete`.
    pub verbs: Vec<String>,
    /// Whether this is the best version that serves the kind. Each kind has exactly one.
    pub preferred: bool,
}

/// The reply of `/api` or `/apis`.
#[derive(Deserialize)]
#[serde(tag = "kind")]
enum Root {
    #[serde(rename = "APIGroupDiscoveryList")]
    Aggregated { items: Option<Vec<AggregatedGroup>> },
    #[serde(rename = "APIVersions")]
    LegacyCore { versions: Vec<String> },
    #[serde(rename = "APIGroupList")]
    LegacyGroups { groups: Option<Vec<LegacyGroup>> },
}

#[derive(Deserialize)]
struct AggregatedGroup {
    #[serde(default)]
    metadata: GroupName,
    versions: Option<Vec<AggregatedVersion>>,
}

#[derive(Default, Deserialize)]
struct GroupName {
    #[serde(default)]
    name: String,
}

#[derive(Deserialize)]
struct AggregatedVersion {
    version: String,
    resources: Option<Vec<AggregatedResource>>,
    freshness: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct AggregatedResource {
    resource: String,
    response_kind: Option<ResponseKind>,
    scope: Option<String>,
    singular_resource: Option<String>,
    short_names: Option<Vec<String>>,
    verbs: Option<Vec<String>>,
}

#[derive(Deserialize)]
struct ResponseKind {
    kind: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct LegacyGroup {
    name: String,
    versions: Vec<LegacyVersion>,
    preferred_version: Option<LegacyVersion>,
}

#[derive(Deserialize, PartialEq)]
struct LegacyVersion {
    version: String,
}

#[derive(Deserialize)]
struct ResourceList {
    resources: Option<Vec<Resource>>,
}

/// A resource as the legacy lists describe it. Aggregated ones are converted to this.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Resource {
    name: String,
    kind: String,
    namespaced: bool,
    singular_name: Option<String>,
    short_names: Option<Vec<String>>,
    verbs: Option<Vec<String>>,
}

impl From<AggregatedResource> for Resource {
    fn from(resource: AggregatedResource) -> Self {
        Self {
            name: resource.resource,
            kind: resource.response_kind.and_then(|response| response.kind).unwrap_or_default(),
            namespaced: resource.scope.as_deref() == Some("Namespaced"),
            singular_name: resource.singular_resource,
            short_names: resource.short_names,
            verbs: resource.verbs,
        }
    }
}

struct GroupVersion {
    group: String,
    version: String,
    /// `None` if they could not be learnt.
    resources: Option<Vec<Resource>>,
}

impl Client {
    /// What the cluster serves: in two requests, or one per group and version on a server older than 1.27.
    pub async fn discover(&self) -> Result<Discovery, ApiError> {
        let (core, named) = try_join(self.group_versions("/api"), self.group_versions("/apis")).await?;
        Ok(flatten(core.into_iter().chain(named)))
    }

    /// The versions of each group under `root`, best first.
    async fn group_versions(&self, root: &str) -> Result<Vec<GroupVersion>, ApiError> {
        let reply = self.transport.fetch(&Call::get(root.to_owned(), AGGREGATED_OR_LEGACY)).await?;
        let legacy: Vec<(String, String)> = match decode::from_json(root, &reply)? {
            Root::Aggregated { items } => return Ok(items.into_iter().flatten().flat_map(aggregated).collect()),
            Root::LegacyCore { versions } => versions.into_iter().map(|version| (String::new(), version)).collect(),
            Root::LegacyGroups { groups } => groups.into_iter().flatten().flat_map(best_first).collect(),
        };
        Ok(join_all(legacy.into_iter().map(|(group, version)| self.legacy(root, group, version))).await)
    }

    async fn legacy(&self, root: &str, group: String, version: String) -> GroupVersion {
        let path = format!("{root}/{}", api_version(&encode_segment(&group), &encode_segment(&version)));
        let list = self.get::<ResourceList>(&path, Shape::Full).await.ok();
        GroupVersion { group, version, resources: list.map(|list| list.resources.unwrap_or_default()) }
    }
}

fn aggregated(group: AggregatedGroup) -> impl Iterator<Item = GroupVersion> {
    group.versions.into_iter().flatten().map(move |served| {
        let current = served.freshness.as_deref() != Some("Stale");
        let resources = current.then(|| served.resources.into_iter().flatten().map(Resource::from).collect());
        GroupVersion { group: group.metadata.name.clone(), version: served.version, resources }
    })
}

fn best_first(mut group: LegacyGroup) -> impl Iterator<Item = (String, String)> {
    group.versions.sort_by_key(|version| Some(version) != group.preferred_version.as_ref());
    group.versions.into_iter().map(move |served| (group.name.clone(), served.version))
}

fn flatten(group_versions: impl Iterator<Item = GroupVersion>) -> Discovery {
    let mut discovery = Discovery::default();
    let mut seen = HashSet::new();
    for GroupVersion { group, version, resources } in group_versions {
        let Some(resources) = resources else {
            discovery.failed_groups.push(api_version(&group, &version));
            continue;
        };
        // An entry without a kind is only the parent of some subresources.
        for resource in resources.into_iter().filter(|it| !it.name.contains('/') && !it.kind.is_empty()) {
            let singular = resource.singular_name.filter(|name| !name.is_empty());
            discovery.resources.push(ServedResource {
                // By kind, not by group: a group's best version need not serve all of its kinds.
                preferred: seen.insert((group.clone(), resource.name.clone())),
                group: group.clone(),
                version: version.clone(),
                singular: singular.unwrap_or_else(|| resource.kind.to_lowercase()),
                kind: resource.kind,
                plural: resource.name,
                short_names: resource.short_names.unwrap_or_default(),
                namespaced: resource.namespaced,
                verbs: resource.verbs.unwrap_or_default(),
            });
        }
    }
    discovery
}
