//! What the names in `managedFields` say. Each names a tool, never a person.

use argo_model::{Meta, names};

/// What sort of thing a field manager is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Manager {
    /// A sync, or a webhook during one: webhooks leave no entry of their own.
    ArgoCd,
    /// A tool that people drive by hand.
    Person,
    /// Anything else.
    Controller,
}

impl Manager {
    /// By its name.
    pub fn of(name: &str) -> Self {
        match name {
            argo_model::tracking::FIELD_MANAGER | "argocd-application-controller" => Self::ArgoCd,
            // Argo CD's own UI and CLI, terminal UIs, and the user agents of Lens and of web consoles.
            "argocd-server" | "k9s" | "headlamp" | "node-fetch" | "Mozilla" | "oc" | "kubectl" => Self::Person,
            _ if name.starts_with("kubectl-") || name.starts_with("kubectl.") => Self::Person,
            _ => Self::Controller,
        }
    }

    /// Whether the tool of this name holds a desired state outside Argo CD, which it will apply again.
    pub fn keeps_a_copy(name: &str) -> bool {
        let is_unnamed = ["before-first-apply", "unknown"].contains(&name);
        Self::of(name) == Self::Controller && !name.starts_with("argocd") && !is_unnamed
    }
}

/// The tool that made an app, a set or a project that no parent declares.
pub struct Creator {
    /// In words.
    pub name: String,
    /// See [`Manager::keeps_a_copy`].
    pub keeps_a_copy: bool,
}

/// `None` if the object has no record of its writers.
pub fn creator(meta: &Meta) -> Option<Creator> {
    // Nobody edits the destination or the template's metadata in passing, so their writer is the one who made it.
    let mut telling = meta.managers_of(&["spec", "destination"]).chain(meta.managers_of(&["spec", "template"]));
    let others = meta.managers_of(&["spec"]).filter(|entry| Manager::of(&entry.manager) != Manager::ArgoCd);
    let manager = telling.next().or_else(|| others.min_by_key(|entry| entry.time)).map(|entry| entry.manager.as_str());
    let release = meta.annotation(names::HELM_RELEASE_NAME);
    let is_terraform = |tool: &str| tool.to_lowercase().starts_with("terraform") || tool == "HashiCorp";
    let name = match (release, manager) {
        (Some(release), Some(tool)) if is_terraform(tool) => format!("Terraform (Helm release {release})"),
        (Some(release), _) => format!("Helm release {release}"),
        (None, Some(tool)) if is_terraform(tool) => "Terraform".to_owned(),
        (None, Some(tool)) if tool.starts_with("kubectl") => "kubectl".to_owned(),
        (None, Some("argocd-server")) => "Argo CD's UI, CLI or API".to_owned(),
        (None, Some(tool)) => tool.to_owned(),
        (None, None) => meta.annotation(names::LAST_APPLIED).map(|_| "kubectl".to_owned())?,
    };
    Some(Creator { name, keeps_a_copy: release.is_some() || manager.is_some_and(Manager::keeps_a_copy) })
}
