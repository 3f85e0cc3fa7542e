//! How a workload's containers are put together: mounts, probes, limits and ports.

use std::collections::BTreeMap;

use argo_model::{Condition, LabelSelector, Meta, view};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::launch::{self, Launch, SOCKET_FOLDER};

/// A Deployment or StatefulSet.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Wiring {
    pub(crate) metadata: Meta,
    pub(crate) spec: Spec,
    pub(crate) status: Status,
}

view!(Wiring, "doctor-wiring");

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Spec {
    pub(crate) replicas: Option<i64>,
    selector: LabelSelector,
    pub(crate) template: Template,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Status {
    /// Not set until a controller has seen the workload, so never in a manifest.
    pub(crate) observed_generation: Option<i64>,
    pub(crate) ready_replicas: Option<i64>,
    pub(crate) conditions: Vec<Condition>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Template {
    pub(crate) spec: PodWiring,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct PodWiring {
    pub(crate) containers: Vec<Container>,
    pub(crate) init_containers: Vec<Container>,
    pub(crate) security_context: Security,
    volumes: Vec<Volume>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Container {
    pub(crate) name: String,
    pub(crate) image: String,
    #[serde(flatten, with = "launch")]
    pub(crate) launch: Launch,
    pub(crate) liveness_probe: Option<Probe>,
    pub(crate) ports: Vec<Port>,
    pub(crate) security_context: Security,
    pub(crate) volume_mounts: Vec<Mount>,
    resources: Resources,
    restart_policy: String,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Probe {
    timeout_seconds: i64,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Port {
    pub(crate) container_port: i64,
    protocol: Option<String>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Security {
    pub(crate) run_as_user: Option<i64>,
    pub(crate) run_as_non_root: Option<bool>,
    pub(crate) read_only_root_filesystem: bool,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
struct Resources {
    limits: BTreeMap<String, Value>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Mount {
    /// The volume's name.
    pub(crate) name: String,
    pub(crate) mount_path: String,
    pub(crate) sub_path: String,
    read_only: bool,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Volume {
    name: String,
    config_map: Option<ConfigMapVolume>,
    projected: Option<Projected>,
    secret: Option<Present>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
struct Projected {
    sources: Vec<Volume>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
struct ConfigMapVolume {
    name: String,
    items: Vec<Item>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
struct Item {
    key: String,
    path: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Present {}

/// One key of a ConfigMap.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct ConfigSource {
    pub(crate) config_map: String,
    pub(crate) key: String,
}

/// A place in a volume. Two containers see the same file if its places are equal.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Place<'a> {
    pub(crate) volume: &'a str,
    path: String,
}

impl Wiring {
    pub(crate) fn selects(&self, pod: &Meta) -> bool {
        !self.spec.selector.is_empty() && self.spec.selector.matches(&pod.labels)
    }
}

impl PodWiring {
    /// The containers that run side by side, which includes init containers that never end.
    pub(crate) fn running(&self) -> impl Iterator<Item = &Container> {
        self.containers.iter().chain(self.init_containers.iter().filter(|init| init.restart_policy == "Always"))
    }

    pub(crate) fn all(&self) -> impl Iterator<Item = &Container> {
        self.containers.iter().chain(&self.init_containers)
    }

    /// The ConfigMap keys that may be the container's `file`: one, unless the volume projects several ConfigMaps.
    pub(crate) fn sources_of(&self, container: &Container, file: &str) -> Vec<ConfigSource> {
        let Some(place) = container.place_of(file) else { return Vec::new() };
        let Some(volume) = self.volume(place.volume) else { return Vec::new() };
        let parts = std::iter::once(volume).chain(volume.projected.iter().flat_map(|projected| &projected.sources));
        let source = |config: &ConfigMapVolume| {
            let item = config.items.iter().find(|item| item.path == place.path).map(|item| &item.key);
            let key = if config.items.is_empty() { &place.path } else { item? };
            Some(ConfigSource { config_map: config.name.clone(), key: key.clone() })
        };
        parts.filter_map(|part| part.config_map.as_ref()).filter_map(source).collect()
    }

    /// Whether the container can write through this mount.
    pub(crate) fn is_writable(&self, mount: &Mount) -> bool {
        let holds_data =
            |volume: &Volume| volume.config_map.is_some() || volume.secret.is_some() || volume.projected.is_some();
        !mount.read_only && !self.volume(&mount.name).is_some_and(holds_data)
    }

    fn volume(&self, name: &str) -> Option<&Volume> {
        self.volumes.iter().find(|volume| volume.name == name)
    }
}

impl Container {
    /// The innermost mount that holds a path.
    pub(crate) fn mount_of(&self, path: &str) -> Option<&Mount> {
        let mounts = self.volume_mounts.iter().filter(|mount| is_under(path, &mount.mount_path));
        mounts.max_by_key(|mount| mount.mount_path.len())
    }

    /// Where a path really is; `None` if it is in the container's own file system.
    pub(crate) fn place_of(&self, path: &str) -> Option<Place<'_>> {
        let mount = self.mount_of(path)?;
        let inside = parts(&mount.sub_path).chain(parts(path).skip(parts(&mount.mount_path).count()));
        Some(Place { volume: &mount.name, path: inside.collect::<Vec<_>>().join("/") })
    }

    pub(crate) fn socket_folder(&self) -> &str {
        self.launch.socket_folder.as_deref().unwrap_or(SOCKET_FOLDER)
    }

    pub(crate) fn work_folder(&self) -> &str {
        self.launch.work_folder.as_deref().unwrap_or("/tmp")
    }

    /// The limit on `cpu` or `memory`, as it is written.
    pub(crate) fn limit(&self, resource: &str) -> Option<String> {
        self.resources.limits.get(resource).map(|limit| limit.as_str().map_or_else(|| limit.to_string(), str::to_owned))
    }
}

impl Probe {
    /// Kubernetes' default is one second.
    pub(crate) fn timeout_seconds(&self) -> i64 {
        self.timeout_seconds.max(1)
    }
}

impl Port {
    pub(crate) fn collides_with(&self, other: &Self) -> bool {
        let protocols = [self, other].map(|port| port.protocol.as_deref().unwrap_or("TCP"));
        self.container_port == other.container_port && matches!(protocols, [ours, theirs] if ours == theirs)
    }
}

/// Whether `path` is `folder` or lies inside it.
pub(crate) fn is_under(path: &str, folder: &str) -> bool {
    let mut path = parts(path);
    parts(folder).all(|part| path.next() == Some(part))
}

fn parts(path: &str) -> impl Iterator<Item = &str> {
    path.split('/').filter(|part| !matches!(*part, "" | "."))
}
