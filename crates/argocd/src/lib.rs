//! All that Argo CD does: its installs, owners and destinations, and what it will do next.
//!
//! Everything here is a pure function of a [`argo_snapshot::Snapshot`], asks only for named or labelled objects, and
//! does what it can for a user who may read a single namespace. Call [`installs`] once per analysis and pass it on.

pub mod admission;
pub mod consequences;
pub mod credentials;
pub mod json;

pub mod owner;
pub mod rbac;
pub mod secret_generators;
pub mod sets;
pub mod source;
pub mod sync_options;
pub mod versions;
pub mod windows;

mod clusters;
mod component;
mod destination;
mod discover;
mod environment;
mod filters;
mod find;
mod hash;
mod history;
mod install;
mod project;
mod reconciling;
mod resources;
mod setting;
mod shards;
mod shared_ignores;
mod spec;
mod typos;
mod watch;

#[cfg(test)]
mod tests;

pub use clusters::{Cluster, Clusters};
pub use component::{Component, Role};
pub use destination::destination;
pub use discover::{home_in_files, installs, installs_near};
pub use filters::Exclusion;
pub use find::{apps_around, find_app, home_namespace, split_app_argument};
pub use history::{Rollback, revisions};
pub use install::{Basis, DEFAULT_HOME, Install, Installs, SETTINGS};
pub use owner::parent::{Parent, Revert};
pub use project::{KindDenial, Project};
pub use reconciling::{FIRST_LOOK, WatchState, age_of_view};
pub use resources::{LiveResource, LiveResources, instance_of};
pub use setting::{Origin, PARAMETERS, Parameter, Setting, setting, started_at};
pub use shards::IdleShards;
pub use spec::{SpecDifference, spec_differences};
pub use typos::require_namespace;
pub use watch::{PendingRestart, Watch};
