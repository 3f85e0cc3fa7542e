//! The five kinds that a backup holds.

use std::fmt;

use argo_model::{Kind, kinds};
use serde::{Deserialize, Serialize};

/// A kind of object in a backup, in the order in which they are written.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) enum StateKind {
    ConfigMap,
    Secret,
    AppProject,
    Application,
    ApplicationSet,
}

impl StateKind {
    pub(crate) const ALL: [Self; 5] =
        [Self::ConfigMap, Self::Secret, Self::AppProject, Self::Application, Self::ApplicationSet];

    pub(crate) fn api(self) -> Kind {
        match self {
            Self::ConfigMap => kinds::CONFIG_MAP,
            Self::Secret => kinds::SECRET,
            Self::AppProject => kinds::APP_PROJECT,
            Self::Application => kinds::APPLICATION,
            Self::ApplicationSet => kinds::APPLICATION_SET,
        }
    }

    /// The kind of a manifest, if it is one of ours.
    pub(crate) fn of(api_version: &str, kind: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|known| known.api().kind == kind && known.api().api_version() == api_version)
    }

    /// The kind that a user means by this word, as kubectl would take it.
    pub(crate) fn named(word: &str) -> Option<Self> {
        let word = word.to_lowercase();
        let word = word.trim_end_matches(".argoproj.io");
        Some(match word.strip_suffix('s').unwrap_or(word) {
            "configmap" | "cm" => Self::ConfigMap,
            "secret" => Self::Secret,
            "appproject" | "appproj" | "project" => Self::AppProject,
            "application" | "app" => Self::Application,
            "applicationset" | "appset" => Self::ApplicationSet,
            _ => return None,
        })
    }

    /// Whether a controller makes other objects for it: workloads, or apps.
    pub(crate) fn makes_objects(self) -> bool {
        matches!(self, Self::Application | Self::ApplicationSet)
    }

    /// Whether its content is a map of keys rather than a `spec`.
    pub(crate) fn holds_keys(self) -> bool {
        matches!(self, Self::ConfigMap | Self::Secret)
    }
}

impl fmt::Display for StateKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.api().kind)
    }
}
