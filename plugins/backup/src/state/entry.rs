//! One object of a backup or of the cluster.

use std::collections::BTreeMap;

use argo_model::{ObjectRef, decode, names};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde::de::DeserializeOwned;
use serde::ser::SerializeMap;
use serde::{Deserialize, Serialize, Serializer};
use serde_json::value::{RawValue, to_raw_value};
use serde_json::{Map, Value};

use super::StateKind;

/// Requests to a controller, which would be carried out a second time.
const REQUEST_ANNOTATIONS: [&str; 3] = [names::REFRESH, "argocd.argoproj.io/hydrate", names::SET_REFRESH];
/// What Kubernetes adds during a deletion.
const DELETION_FINALIZERS: [&str; 2] = ["foregroundDeletion", "orphan"];

/// Metadata with its annotations whole. Only what another cluster can take over is ever written.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Metadata {
    pub name: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub namespace: String,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub labels: BTreeMap<String, String>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub annotations: BTreeMap<String, String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub finalizers: Vec<String>,
    #[serde(skip_serializing)]
    pub uid: String,
    #[serde(skip_serializing)]
    pub deletion_timestamp: Option<String>,
    /// Never written: an owner's UID means nothing after a restore, and would get the object garbage-collected.
    #[serde(skip_serializing)]
    pub owner_references: Vec<argo_model::OwnerReference>,
}

/// A whole object. Its body stays JSON text, which is several times smaller than a tree and is copied unparsed.
#[derive(Clone)]
pub(crate) struct Entry {
    pub kind: StateKind,
    pub metadata: Metadata,
    /// Every top-level field but `apiVersion`, `kind` and `metadata`.
    body: BTreeMap<String, Box<RawValue>>,
}

impl Entry {
    /// Takes an object apart. The error quotes no value.
    pub(crate) fn from_fields(kind: StateKind, mut body: BTreeMap<String, Box<RawValue>>) -> Result<Self, String> {
        let metadata = body.remove("metadata").ok_or("it has no metadata")?;
        let metadata: Metadata = decode(metadata.get()).map_err(|reason| format!("in its metadata, {reason}"))?;
        if metadata.name.is_empty() {
            return Err("it has no name".to_owned());
        }
        body.retain(|field, value| !["apiVersion", "kind"].contains(&field.as_str()) && value.get() != "null");
        let mut entry = Self { kind, metadata, body };
        entry.fold_string_data()?;
        Ok(entry)
    }

    /// Does to a hand-written Secret what the API server would, so that it compares equal once restored.
    fn fold_string_data(&mut self) -> Result<(), String> {
        let Some(plain) = self.body.remove("stringData") else { return Ok(()) };
        let plain: BTreeMap<String, String> = decode(plain.get()).map_err(|reason| format!("stringData: {reason}"))?;
        let mut data: Map<String, Value> = self.field("data");
        data.extend(plain.into_iter().map(|(key, value)| (key, STANDARD.encode(value).into())));
        self.set_field("data", &data.into());
        Ok(())
    }

    pub(crate) fn name(&self) -> &str {
        &self.metadata.name
    }

    pub(crate) fn reference(&self) -> ObjectRef {
        self.kind.api().object(&self.metadata.namespace, self.name())
    }

    pub(crate) fn is(&self, kind: StateKind, namespace: &str, name: &str) -> bool {
        self.kind == kind && self.name() == name && self.metadata.namespace == namespace
    }

    pub(crate) fn is_terminating(&self) -> bool {
        self.metadata.deletion_timestamp.is_some()
    }

    /// `cluster`, `repository` and so on, for the Secrets that Argo CD finds by label.
    pub(crate) fn secret_type(&self) -> Option<&str> {
        self.metadata.labels.get(names::SECRET_TYPE).map(String::as_str).filter(|_| self.kind == StateKind::Secret)
    }

    /// Whether this Secret registers a cluster or a repository, or was made by Argo CD for one.
    pub(crate) fn is_credential(&self) -> bool {
        let is_managed = self.metadata.annotations.get("managed-by").is_some_and(|by| by == "argocd.argoproj.io");
        self.kind == StateKind::Secret && (is_managed || self.secret_type().is_some())
    }

    /// Whether this is a ConfigMap or Secret that is Argo CD's on its face, without anything referring to it.
    pub(crate) fn is_evidently_argocds(&self) -> bool {
        let is_labelled = self.metadata.labels.get(names::PART_OF).is_some_and(|of| of == "argocd");
        let is_plugin = || self.text_data().values().any(|text| text.contains("ConfigManagementPlugin"));
        is_labelled || self.name().starts_with("argocd-") || self.is_credential() || is_plugin()
    }

    /// Whether this is the password or a script that an install makes for its Redis, by the names that the stock
    /// manifests, the chart and the operator use. An old one would break the first Pod to restart.
    pub(crate) fn is_bundled_redis(&self) -> bool {
        let Some((_, suffix)) = self.name().rsplit_once("-redis") else { return false };
        match self.kind {
            StateKind::Secret => !self.is_credential() && ["", "-ha", "-initial-password"].contains(&suffix),
            StateKind::ConfigMap => suffix.ends_with("-configmap"),
            StateKind::AppProject | StateKind::Application | StateKind::ApplicationSet => false,
        }
    }

    /// The project of an app, of a set's apps, or of a credential that is limited to one; a project's own name.
    pub(crate) fn project(&self) -> Option<String> {
        let in_spec = |pointer| {
            let spec: Value = self.field("spec");
            let name = spec.pointer(pointer).and_then(Value::as_str).filter(|name| !name.is_empty());
            name.unwrap_or("default").to_owned()
        };
        match self.kind {
            StateKind::Application => Some(in_spec("/project")),
            StateKind::ApplicationSet => Some(in_spec("/template/spec/project")),
            StateKind::AppProject => Some(self.name().to_owned()),
            StateKind::Secret if self.is_credential() => self.text_data().remove("project"),
            StateKind::Secret | StateKind::ConfigMap => None,
        }
    }

    /// The namespace of the Argo CD that last reconciled an app.
    pub(crate) fn controller_namespace(&self) -> Option<String> {
        #[derive(Default, Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Status {
            controller_namespace: Option<String>,
        }
        self.field::<Status>("status").controller_namespace
    }

    /// The object as one of the shared views, which hold no secret.
    pub(crate) fn view<T: argo_model::View>(&self) -> Option<T> {
        decode(&serde_json::to_string(self).ok()?).ok()
    }

    /// A top-level field, read as `T`; the default if it is absent or of another shape.
    pub(crate) fn field<T: DeserializeOwned + Default>(&self, name: &str) -> T {
        self.body.get(name).and_then(|value| decode(value.get()).ok()).unwrap_or_default()
    }

    /// Sets a top-level field, or removes it if `value` is null.
    pub(crate) fn set_field(&mut self, name: &str, value: &Value) {
        match to_raw_value(value) {
            Ok(json) if !value.is_null() => self.body.insert(name.to_owned(), json),
            _ => self.body.remove(name),
        };
    }

    /// The `data` of a ConfigMap, or that of a Secret decoded.
    pub(crate) fn text_data(&self) -> BTreeMap<String, String> {
        let mut data: BTreeMap<String, String> = self.field("data");
        if self.kind == StateKind::Secret {
            for value in data.values_mut() {
                *value = String::from_utf8_lossy(&STANDARD.decode(&value).unwrap_or_default()).into_owned();
            }
        }
        data
    }

    /// Removes whatever would make a controller repeat old work, and returns whether that included a sync.
    pub(crate) fn drop_requests(&mut self) -> bool {
        self.metadata.annotations.retain(|key, _| !REQUEST_ANNOTATIONS.contains(&key.as_str()));
        self.metadata.finalizers.retain(|finalizer| !DELETION_FINALIZERS.contains(&finalizer.as_str()));
        let had_operation = self.body.remove("operation").is_some();
        if had_operation {
            let mut status: Value = self.field("status");
            drop_unfinished_operation(&mut status);
            self.set_field("status", &status);
        }
        had_operation
    }

    /// The object to create. Of an app's status only its past is kept: the rest is the controller's to work out,
    /// and a stale "Synced" would mislead.
    pub(crate) fn for_creation(&self) -> Self {
        let mut fresh = self.clone();
        match self.kind {
            StateKind::Application => {
                let mut past: Map<String, Value> = self.field("status");
                past.retain(|field, _| ["history", "operationState"].contains(&field.as_str()));
                let mut status = past.into();
                drop_unfinished_operation(&mut status);
                fresh.set_field("status", &status);
            }
            StateKind::ApplicationSet => fresh.set_field("status", &Value::Null),
            // A project's status lists its tokens.
            StateKind::AppProject | StateKind::ConfigMap | StateKind::Secret => {}
        }
        fresh
    }
}

/// The controller would resume an unfinished operation in place of the next one that is asked for.
fn drop_unfinished_operation(status: &mut Value) {
    let phase = status.pointer("/operationState/phase").and_then(Value::as_str);
    if !matches!(phase, Some("Succeeded" | "Failed" | "Error"))
        && let Some(fields) = status.as_object_mut()
    {
        fields.remove("operationState");
    }
}

impl Serialize for Entry {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut object = serializer.serialize_map(None)?;
        object.serialize_entry("apiVersion", &self.kind.api().api_version())?;
        object.serialize_entry("kind", &self.kind)?;
        object.serialize_entry("metadata", &self.metadata)?;
        for (field, value) in &self.body {
            object.serialize_entry(field, value)?;
        }
        object.end()
    }
}

#[cfg(test)]
impl Entry {
    /// An entry from a manifest in YAML, whose `apiVersion` may be left out.
    pub(crate) fn from_yaml(yaml: &str) -> Self {
        let object = argo_files::parse_value(yaml).unwrap();
        let kind = serde_json::from_value(object["kind"].clone()).unwrap();
        Self::from_fields(kind, serde_json::from_str(&object.to_string()).unwrap()).unwrap()
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn nothing_that_binds_it_to_one_cluster_or_one_moment_is_recreated() {
        let mut app = Entry::from_yaml(
            "kind: Application
metadata:
  name: web
  uid: u-1
  resourceVersion: '7'
  ownerReferences: [{kind: ApplicationSet, name: all, uid: u-2}]
  annotations: {argocd.argoproj.io/refresh: hard, team: shop}
  finalizers: [foregroundDeletion, resources-finalizer.argocd.argoproj.io]
spec: {project: default}
status: {history: [{id: 1}], sync: {status: Synced}, operationState: {phase: Running}}",
        );
        assert!(!app.drop_requests());
        let expected = json!({
            "apiVersion": "argoproj.io/v1alpha1",
            "kind": "Application",
            "metadata": {"name": "web", "annotations": {"team": "shop"}, "finalizers": [names::RESOURCES_FINALIZER]},
            "spec": {"project": "default"},
            "status": {"history": [{"id": 1}]},
        });
        assert_eq!(serde_json::to_value(app.for_creation()).unwrap(), expected);
    }

    #[test]
    fn not_everything_named_after_redis_comes_with_the_install() {
        for (kind, name, expected) in [
            ("Secret", "argocd-redis", true),
            ("Secret", "gitops-redis-initial-password", true),
            ("ConfigMap", "argocd-redis-ha-health-configmap", true),
            ("Secret", "argocd-external-redis-login", false),
            ("ConfigMap", "argocd-redis-plugin", false),
            ("Application", "shop-redis", false),
        ] {
            let entry = Entry::from_yaml(&format!("{{kind: {kind}, metadata: {{name: {name}}}}}"));
            assert_eq!(entry.is_bundled_redis(), expected, "{name}");
        }
    }

    #[test]
    fn string_data_becomes_data() {
        let secret = Entry::from_yaml("{kind: Secret, metadata: {name: s}, data: {a: YQ==}, stringData: {b: b}}");
        assert_eq!(secret.field::<Value>("data"), json!({"a": "YQ==", "b": "Yg=="}));
    }
}
