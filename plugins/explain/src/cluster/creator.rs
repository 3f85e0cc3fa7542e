//! Which tool made an object that no parent declares.

use argo_model::{Meta, names};

pub(crate) struct Creator {
    pub(crate) name: String,
    /// Whether the tool holds a desired state of its own, which it will apply again.
    pub(crate) keeps_a_copy: bool,
}

/// `None` if the object has no record of its writers.
pub(crate) fn of(meta: &Meta) -> Option<Creator> {
    // Nobody edits the destination or the template's metadata in passing, so their writer is the one who made it.
    let mut writers = meta.managers_of(&["spec", "destination"]).chain(meta.managers_of(&["spec", "template"]));
    let manager = writers.next().map(|entry| entry.manager.as_str());
    let (name, keeps_a_copy) = match (meta.annotation(names::HELM_RELEASE_NAME), manager) {
        (Some(release), Some(tool)) if is_terraform(tool) => (format!("Terraform (Helm release {release})"), true),
        (Some(release), _) => (format!("Helm release {release}"), true),
        (None, Some(tool)) if is_terraform(tool) => ("Terraform".to_owned(), true),
        (None, Some(tool)) if tool.starts_with("kubectl") => ("kubectl".to_owned(), false),
        (None, Some("argocd-server")) => ("Argo CD's UI, CLI or API".to_owned(), false),
        (None, Some(tool)) => (tool.to_owned(), !tool.starts_with("argocd")),
        (None, None) => (meta.annotation(names::LAST_APPLIED).map(|_| "kubectl".to_owned())?, false),
    };
    Some(Creator { name, keeps_a_copy })
}

fn is_terraform(manager: &str) -> bool {
    manager.to_lowercase().starts_with("terraform") || manager == "HashiCorp"
}
