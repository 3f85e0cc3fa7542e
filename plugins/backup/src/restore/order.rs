//! The order in which objects come back.

use std::cmp::Reverse;

use super::family::Family;
use crate::state::{Entry, PARAMETERS, SETTINGS, StateKind};

/// Each stage needs the ones before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Stage {
    /// It says which namespaces may hold apps.
    Parameters,
    Secrets,
    ConfigMaps,
    /// It cites Secrets, and says how resources are tracked.
    Settings,
    Projects,
    Applications,
    /// After their apps, which they then adopt with their history rather than generate anew.
    Sets,
}

impl Stage {
    pub(crate) fn of(entry: &Entry) -> Self {
        match (entry.kind, entry.name()) {
            (StateKind::ConfigMap, PARAMETERS) => Self::Parameters,
            (StateKind::ConfigMap, SETTINGS) => Self::Settings,
            (StateKind::ConfigMap, _) => Self::ConfigMaps,
            (StateKind::Secret, _) => Self::Secrets,
            (StateKind::AppProject, _) => Self::Projects,
            (StateKind::Application, _) => Self::Applications,
            (StateKind::ApplicationSet, _) => Self::Sets,
        }
    }
}

/// Sorts by stage, and children before the app that would otherwise race to create them without their history.
pub(crate) fn sort(entries: &mut [&Entry], family: &Family<'_>) {
    let depths = family.depths(entries);
    entries.sort_by_cached_key(|entry| (Stage::of(entry), Reverse(depths.get(&entry.reference()).copied())));
}
