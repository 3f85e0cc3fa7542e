//! What doctor reads of each object.
//!
//! Start scripts, plugin commands and SSO settings can hold credentials anywhere, so they are not kept and redacted:
//! they are reduced, while being parsed, to the few facts that rules need.

mod config_files;
mod event;
mod launch;
mod plugin_config;
mod pod_state;
mod script;
mod wiring;

use std::collections::BTreeMap;

pub(crate) use config_files::ConfigFiles;
pub(crate) use event::Event;
pub(crate) use launch::{BINARY_FOLDER, CONFIG_FOLDER, SOCKET_FOLDER};
pub(crate) use plugin_config::PluginConfig;
pub(crate) use pod_state::{ContainerState, Ending, PodState};
pub(crate) use script::file_name;
use serde_json::Value;
pub(crate) use wiring::{ConfigSource, Container, PodWiring, Wiring, is_under};

/// The data of a whole ConfigMap, secrets and all. A manifest may have left a value unquoted.
pub(crate) fn strings(map: &Value) -> BTreeMap<&str, String> {
    let spelt = |value: &Value| match value {
        Value::String(text) => text.clone(),
        Value::Null => String::new(),
        other => other.to_string(),
    };
    argo_model::json::entries(&map["data"]).map(|(key, value)| (key.as_str(), spelt(value))).collect()
}
