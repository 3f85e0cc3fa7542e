//! Argo CD's Application.

mod ignore;
mod spec;
mod status;

pub use ignore::paths_cover;
use serde::{Deserialize, Serialize};
pub use spec::*;
pub use status::*;

use crate::{Condition, Meta, kinds, names, view};

/// An Application, without its Helm values, plugin environment and other free-form settings.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Application {
    /// Its metadata.
    pub metadata: Meta,
    /// What it should deploy, and where.
    pub spec: ApplicationSpec,
    /// The sync that is asked for or running.
    pub operation: Option<Box<Operation>>,
    /// What the controller last saw. It is kept for ever once no controller looks.
    pub status: ApplicationStatus,
}

view!(Application, "application", kinds::APPLICATION);

impl Application {
    /// The name in tracking marks and cache keys: `NAMESPACE_NAME` outside Argo CD's own namespace.
    pub fn instance_name(&self, home: &str) -> String {
        Self::instance_name_of(&self.metadata, home)
    }

    /// The same, from its metadata alone.
    pub fn instance_name_of(Meta { namespace, name, .. }: &Meta, home: &str) -> String {
        if namespace == home { name.clone() } else { format!("{namespace}_{name}") }
    }

    /// The first condition of a type, such as `ComparisonError`.
    pub fn condition(&self, kind: &str) -> Option<&Condition> {
        self.status.conditions.iter().find(|condition| condition.kind == kind)
    }

    /// Whether deleting the Application deletes its resources.
    pub fn cascades(&self) -> bool {
        self.metadata.finalizers.iter().any(|finalizer| names::is_cascade_finalizer(finalizer))
    }

    /// Whether the Application's own annotation tells the controller to leave it alone.
    pub fn is_paused(&self) -> bool {
        self.metadata.annotation(names::SKIP_RECONCILE).and_then(go_bool) == Some(true)
    }
}

/// Reads a boolean as Go's `strconv.ParseBool` does, for which `yes` is not one.
pub fn go_bool(text: &str) -> Option<bool> {
    match text {
        "1" | "t" | "T" | "true" | "True" | "TRUE" => Some(true),
        "0" | "f" | "F" | "false" | "False" | "FALSE" => Some(false),
        _ => None,
    }
}
