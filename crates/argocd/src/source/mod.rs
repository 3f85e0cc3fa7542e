//! An Application's sources: how a revision resolves, what goes into them, and what they render.

pub(crate) mod cached;
mod divergence;
pub mod folder;
pub(crate) mod ingredients;
pub mod inputs;
mod made_up;

pub mod render;
mod repos;
pub mod revision;

mod vintage;

use argo_model::application::Source;
use argo_model::{Application, kinds};
use argo_snapshot::{Gap, Read, Snapshot};
use serde_json::Value;

pub use self::divergence::{Divergence, divergence, is_as_syncing};
pub(crate) use self::made_up::made_up_at;
pub use self::made_up::{MadeUp, made_up};
pub use self::repos::{At, locate, refs, refs_with, unread, verify};

/// A source with only a `ref` lends its files and renders nothing.
pub fn yields_manifests(source: &Source) -> bool {
    source.ref_name.is_empty() || !source.path.is_empty() || !source.chart.is_empty()
}

/// Whether it is in Git, rather than in a Helm repository or an OCI registry.
pub fn is_in_git(source: &Source) -> bool {
    source.chart.is_empty() && !source.repo_url.starts_with("oci://")
}

/// A live app, secrets and all. Only a conclusion from it can go into a capture.
fn whole_app<'a>(snapshot: Snapshot<'a>, app: &Application) -> Read<&'a Value> {
    let whole = snapshot.whole(&kinds::APPLICATION, &app.metadata.namespace, &app.metadata.name)?;
    whole.ok_or_else(|| Gap::unavailable("it has just been deleted"))
}
