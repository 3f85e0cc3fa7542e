//! What Argo CD's cache holds about a source: the manifests that it rendered, and the refs that it still believes.

use argo_cache::CachedResource;
use argo_model::Meta;
use argo_model::json::{entries, items, text};
use argo_model::tracking::Tracking;
use argo_snapshot::{Fetch, Gap, Private, Query, Read};
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::revision::Refs;
use crate::hash::fnv1a;
use crate::json::without_blanks;

async fn entry<T: DeserializeOwned + Default>(from: Fetch<'_>, home: &str, key: &str) -> Read<Option<T>> {
    let home = from.home(home).await?;
    from.cache().entry(&home, key).await.map_err(|error| Gap::unavailable(format_args!("{error:#}")))
}

/// Asks for the refs that Argo CD resolves a revision with, unless it is told to refresh. `None` once they expire.
pub(crate) struct CachedRefs {
    pub(crate) home: String,
    pub(crate) repo: String,
}

impl Query for CachedRefs {
    type Answer = Private<Option<Refs>>;

    fn key(&self) -> String {
        format!("cached refs of {} in {}", argo_model::redact::url(&self.repo), self.home)
    }

    async fn fetch(&self, from: Fetch<'_>) -> Read<Self::Answer> {
        let pairs = entry::<Vec<[String; 2]>>(from, &self.home, &format!("git-refs|{}", self.repo)).await?;
        Ok(Private(pairs.map(|pairs| {
            let commit_of = |target: &str| {
                let named = pairs.iter().find(|[name, _]| Some(name.as_str()) == target.strip_prefix("ref: "));
                named.map_or(target, |[_, commit]| commit).to_owned()
            };
            Refs::parse(&pairs.iter().map(|[name, to]| commit_of(to) + "\t" + name + "\n").collect::<String>())
        })))
    }
}

/// Asks for Argo CD's last comparison of an app.
pub(crate) struct Comparison {
    pub(crate) home: String,
    pub(crate) app: Meta,
}

impl Query for Comparison {
    type Answer = Private<Option<Vec<CachedResource>>>;

    fn key(&self) -> String {
        format!("whole comparison of {}/{}", self.app.namespace, self.app.name)
    }

    async fn fetch(&self, from: Fetch<'_>) -> Read<Self::Answer> {
        let home = from.home(&self.home).await?;
        let comparison = from.cache().comparison(&home, &self.app).await;
        comparison.map(Private).map_err(|error| Gap::unavailable(format_args!("{error:#}")))
    }
}

/// Asks for what the repo-server rendered from exactly this source, for this app and cluster.
pub(crate) struct Rendered {
    pub(crate) home: String,
    pub(crate) tracking: Tracking,
    pub(crate) instance: String,
    /// A commit, or a chart's version.
    pub(crate) revision: String,
    pub(crate) server: String,
    pub(crate) namespace: String,
    /// The [`source_hash`].
    pub(crate) source: u32,
}

impl Query for Rendered {
    type Answer = Private<Option<Vec<Value>>>;

    fn key(&self) -> String {
        let Self { home, instance, revision, server, namespace, source, .. } = self;
        format!("cached manifests of {instance} in {home} at {revision} for {server} {namespace} {source}")
    }

    async fn fetch(&self, from: Fetch<'_>) -> Read<Self::Answer> {
        let Self { home, tracking, instance, revision, server, namespace, source } = self;
        let Some(cluster) = entry::<Value>(from, home, &format!("cluster|info|{server}")).await? else {
            return Ok(Private(None));
        };
        let mut apis: Vec<&str> = items(&cluster["apiVersions"]).map(text).collect();
        apis.sort_unstable();
        let hash = source.wrapping_add(fnv1a(&format!("{}|{}", text(&cluster["serverVersion"]), apis.join(","))));
        let installation = Some(&tracking.installation_id).filter(|id| !id.is_empty());
        let installation = installation.map(|id| format!("|{id}")).unwrap_or_default();
        // The way of tracking changes only the marks, so an entry under any of them will do.
        for method in ["annotation:", "", "annotation+label:"] {
            let key =
                format!("mfst|{method}{}|{instance}|{revision}|{namespace}|{hash}{installation}", tracking.label_key);
            let cached = entry::<Value>(from, home, &key).await?.unwrap_or_default();
            if cached["manifestResponse"].is_object() {
                let manifests = items(&cached["manifestResponse"]["manifests"]);
                return Ok(Private(manifests.map(|json| serde_json::from_str(text(json)).ok()).collect()));
            }
        }
        Ok(Private(None))
    }
}

/// The repo-server's hash of an app's only source. A source that this gets wrong is merely not found.
pub(crate) fn source_hash(source: &Value) -> u32 {
    let mut source = without_blanks(source);
    if text(&source["chart"]).is_empty() {
        argo_model::json::put(&mut source, &["repoURL"], "".into());
        source.as_object_mut().map(|fields| fields.remove("targetRevision"));
    }
    let json = format!(r#"{{"appSrc":{},"srcRefs":{{}}}}"#, go_json("", &source));
    fnv1a(&json.replace('<', r"\u003c").replace('>', r"\u003e").replace('&', r"\u0026"))
}

/// Go writes a struct's fields in the order of their declaration, and a map's keys sorted.
fn go_json(field: &str, value: &Value) -> String {
    let order = match field {
        "" => "repoURL path targetRevision helm kustomize directory plugin chart ref name",
        "helm" => {
            "valueFiles parameters releaseName values fileParameters version passCredentials ignoreMissingValueFiles \
             skipCrds valuesObject namespace kubeVersion apiVersions skipTests skipSchemaValidation"
        }
        "kustomize" => {
            "namePrefix nameSuffix images commonLabels version commonAnnotations forceCommonLabels \
             forceCommonAnnotations namespace commonAnnotationsEnvsubst replicas patches components \
             ignoreMissingComponents labelWithoutSelector kubeVersion apiVersions labelIncludeTemplates"
        }
        "plugin" => "name env parameters",
        "parameters" | "fileParameters" | "env" | "replicas" => "name value forceString path count string map array",
        "patches" => "path patch target options",
        "target" => "group version kind name namespace annotationSelector labelSelector",
        _ => return value.to_string(),
    };
    if let Value::Array(all) = value {
        return format!("[{}]", all.iter().map(|item| go_json(field, item)).collect::<Vec<_>>().join(","));
    }
    let mut fields: Vec<_> = entries(value).collect();
    fields.sort_by_key(|(key, _)| order.split(' ').position(|known| known == *key));
    let fields: Vec<_> = fields.into_iter().map(|(key, value)| format!("\"{key}\":{}", go_json(key, value))).collect();
    format!("{{{}}}", fields.join(","))
}
