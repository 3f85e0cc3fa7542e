//! What `argocd admin export` writes and `argocd admin import` accepts.

use argo_files::FileError;
use argo_model::names;

use crate::state::{Entry, SETTINGS, StateKind};

/// Follows every document, the last one too.
pub(super) const SEPARATOR: &str = "---";
const CONFIG_MAPS: [&str; 4] = [SETTINGS, names::RBAC, names::KNOWN_HOSTS, names::TLS_CERTIFICATES];

/// Whether the import knows this object. It tries to create any other, and dies if that exists.
pub(super) fn can_import(entry: &Entry, home: &str) -> bool {
    let at_home = entry.metadata.namespace == home;
    match entry.kind {
        StateKind::ConfigMap => at_home && CONFIG_MAPS.contains(&entry.name()),
        StateKind::Secret => at_home && (entry.name() == names::MAIN_SECRET || entry.is_credential()),
        StateKind::AppProject => at_home,
        StateKind::Application | StateKind::ApplicationSet => true,
    }
}

/// An entry as the export would write it, without a namespace if that is Argo CD's own.
pub(super) fn document(entry: &Entry, home: &str) -> Result<String, FileError> {
    let mut entry = entry.clone();
    if entry.metadata.namespace == home {
        entry.metadata.namespace.clear();
    }
    Ok(format!("{}{SEPARATOR}\n", argo_files::to_yaml(&entry)?))
}
