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

pub(crate) use config_files::ConfigFiles;
pub(crate) use event::Event;
pub(crate) use launch::{BINARY_FOLDER, CONFIG_FOLDER, SOCKET_FOLDER};
pub(crate) use plugin_config::PluginConfig;
pub(crate) use pod_state::{ContainerState, Ending, PodState};
pub(crate) use script::file_name;
pub(crate) use wiring::{ConfigSource, Container, PodWiring, Wiring, is_under};
