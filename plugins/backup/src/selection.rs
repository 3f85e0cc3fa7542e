//! Which objects of a backup the user means.

use std::fmt;
use std::str::FromStr;

use anyhow::{Result, bail};
use argo_model::{Selector, text};

use crate::state::{Entry, StateKind};

/// `APP`, `NAMESPACE/APP`, `KIND/NAME` or `KIND/NAMESPACE/NAME`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Name {
    kind: StateKind,
    /// `None` until it is known to mean Argo CD's own, or the one given with `-n`.
    namespace: Option<String>,
    name: String,
    as_typed: String,
}

impl Name {
    /// The argument that selects this entry alone.
    pub(crate) fn spell(entry: &Entry, home: &str) -> String {
        let (kind, namespace) = (entry.kind.to_string().to_lowercase(), &entry.metadata.namespace);
        if namespace == home {
            format!("{kind}/{}", entry.name())
        } else {
            format!("{kind}/{namespace}/{}", entry.name())
        }
    }

    pub(crate) fn matches(&self, entry: &Entry) -> bool {
        let is_in_namespace = self.namespace.as_ref().is_none_or(|namespace| *namespace == entry.metadata.namespace);
        self.kind == entry.kind && self.name == entry.name() && is_in_namespace
    }
}

impl FromStr for Name {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let parts: Vec<&str> = text.split('/').collect();
        let (kind, namespace, name) = match (parts.as_slice(), parts.first().and_then(|word| StateKind::named(word))) {
            _ if parts.contains(&"") => return Err("a part of the name is empty".to_owned()),
            ([name], _) => (StateKind::Application, None, name),
            ([_, name], Some(kind)) => (kind, None, name),
            ([namespace, name], None) => (StateKind::Application, Some(namespace), name),
            ([_, namespace, name], Some(kind)) => (kind, Some(namespace), name),
            _ => return Err("expected APP, NAMESPACE/APP, KIND/NAME or KIND/NAMESPACE/NAME".to_owned()),
        };
        let namespace = namespace.map(|namespace| (*namespace).to_owned());
        Ok(Self { kind, namespace, name: (*name).to_owned(), as_typed: text.to_owned() })
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.as_typed)
    }
}

/// Names and projects add up; a namespace and labels narrow the result. The default is everything.
#[derive(Clone, Debug, Default)]
pub(crate) struct Selection {
    pub names: Vec<Name>,
    pub projects: Vec<String>,
    pub namespace: Option<String>,
    pub labels: Option<Selector>,
}

impl Selection {
    /// Gives bare names their namespace, and refuses a selection that misses: a slip must not pass for success.
    pub(crate) fn resolve(mut self, entries: &[Entry], home: &str) -> Result<Self> {
        for name in &mut self.names {
            let namespace = name.namespace.get_or_insert_with(|| self.namespace.as_deref().unwrap_or(home).to_owned());
            let wanted = name.kind.api().object(namespace, &name.name);
            if !entries.iter().any(|entry| name.matches(entry)) {
                let same_kind = || entries.iter().filter(|entry| entry.kind == name.kind);
                let near = text::near_matches(&name.name, same_kind().map(Entry::name));
                let near = same_kind().filter(|entry| near.contains(&entry.name()));
                bail!("the backup has no {wanted}{}", suggest(near.map(|entry| entry.reference().qualified_name())));
            }
        }
        let known: Vec<String> =
            entries.iter().filter(|_| !self.projects.is_empty()).filter_map(Entry::project).collect();
        if let Some(unknown) = self.projects.iter().find(|project| !known.contains(project)) {
            let near = text::near_matches(unknown, known.iter().map(String::as_str));
            bail!("the backup has nothing in the project {unknown}{}", suggest(near));
        }
        if !entries.iter().any(|entry| self.admits(entry)) {
            bail!("nothing in the backup matches -n and -l; Argo CD's own namespace is set with --argocd-namespace");
        }
        Ok(self)
    }

    pub(crate) fn admits(&self, entry: &Entry) -> bool {
        let is_asked_for = (self.names.is_empty() && self.projects.is_empty())
            || self.has_name_of(entry)
            || (!self.projects.is_empty() && entry.project().is_some_and(|project| self.projects.contains(&project)));
        is_asked_for
            && self.namespace.as_ref().is_none_or(|namespace| *namespace == entry.metadata.namespace)
            && self.labels.as_ref().is_none_or(|labels| labels.matches(&entry.metadata.labels))
    }

    /// Whether the user asked for this very object.
    pub(crate) fn has_name_of(&self, entry: &Entry) -> bool {
        self.names.iter().any(|name| name.matches(entry))
    }

    /// Whether the user has narrowed it at all.
    pub(crate) fn is_everything(&self) -> bool {
        self.names.is_empty() && self.projects.is_empty() && self.namespace.is_none() && self.labels.is_none()
    }

    /// Whether only named objects can match, so that nothing need be listed.
    pub(crate) fn is_by_name(&self) -> bool {
        !self.names.is_empty() && self.projects.is_empty()
    }
}

fn suggest<T: fmt::Display>(near: impl IntoIterator<Item = T>) -> String {
    match text::list(near, 3) {
        none if none.is_empty() => String::new(),
        near => format!("; it does have {near}"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn selected(names: &str, projects: &str) -> Result<Vec<String>> {
        let entries = [
            "{kind: ConfigMap, metadata: {namespace: argocd, name: web}}",
            "{kind: Secret, metadata: {namespace: argocd, name: repo, labels: {argocd.argoproj.io/secret-type: repository}}, stringData: {project: shop}}",
            "{kind: AppProject, metadata: {namespace: argocd, name: shop}}",
            "{kind: Application, metadata: {namespace: argocd, name: web}, spec: {project: ''}}",
            "{kind: Application, metadata: {namespace: team, name: web}, spec: {project: shop}}",
            "{kind: ApplicationSet, metadata: {namespace: argocd, name: all}, spec: {template: {spec: {project: shop}}}}",
        ]
        .map(Entry::from_yaml);
        let selection = Selection {
            names: names.split_whitespace().map(|name| name.parse().unwrap()).collect(),
            projects: projects.split_whitespace().map(str::to_owned).collect(),
            ..Selection::default()
        };
        let selection = selection.resolve(&entries, "argocd")?;
        Ok(entries.iter().filter(|entry| selection.admits(entry)).map(|entry| entry.reference().to_string()).collect())
    }

    #[test]
    fn a_name_means_one_object() {
        assert_eq!(selected("web", "").unwrap(), ["Application argocd/web"]);
        assert_eq!(selected("team/web cm/web", "").unwrap(), ["ConfigMap argocd/web", "Application team/web"]);
        assert_eq!(selected("applications.argoproj.io/team/web", "").unwrap(), ["Application team/web"]);
    }

    #[test]
    fn a_project_brings_its_apps_sets_and_credentials() {
        let expected =
            ["Secret argocd/repo", "AppProject argocd/shop", "Application team/web", "ApplicationSet argocd/all"];
        assert_eq!(selected("", "shop").unwrap(), expected);
        assert_eq!(selected("", "default").unwrap(), ["Application argocd/web"]);
    }

    #[test]
    fn a_slip_is_an_error_with_near_matches() {
        let error = |names, projects| selected(names, projects).unwrap_err().to_string();
        assert_eq!(error("wbe", ""), "the backup has no Application argocd/wbe; it does have argocd/web and team/web");
        assert_eq!(error("", "shpo"), "the backup has nothing in the project shpo; it does have shop");
    }
}
