//! Kubernetes and Argo CD objects as plain data, with no I/O.
//!
//! Objects are read into [`View`]s: slim structs that keep only the fields that rules use. Secrets are dropped or
//! redacted while a view is parsed, so that nothing later in the pipeline can leak one.

pub mod application;
pub mod application_set;
pub mod config;
pub mod diff;
pub mod failure;
pub mod json;
pub mod kinds;
pub mod names;
pub mod pattern;
pub mod project;
pub mod quantity;
pub mod redact;
pub mod text;
pub mod tracking;
pub mod webhook;
pub mod workload;

mod decode;
mod digest;
mod managed_fields;
mod meta;
mod reference;
mod selector;
mod symbol;
mod view;

pub use application::Application;
pub use application_set::ApplicationSet;
pub use config::{ConfigMap, SecretKeys};
pub use decode::decode;
pub use digest::{Digest, Digested, slim_metadata};
pub use jiff::{SignedDuration, Timestamp};
pub use kinds::Kind;
pub use managed_fields::ManagedFields;
pub use meta::{Condition, Meta, Object, OwnerReference};
pub use project::AppProject;
pub use redact::Redacted;
pub use reference::ObjectRef;
pub use selector::{LabelSelector, Selector};
pub use symbol::Symbol;
pub use view::{KindView, View};
pub use workload::{Pod, Workload};
