//! What a set of objects needs, set against what it provides.

use std::collections::{BTreeMap, HashSet};

use argo_model::application::Destination;
use argo_model::{ObjectRef, kinds, redact};
use serde::Deserialize;

use super::references;
use crate::state::{Entry, StateKind};

/// Something that an object cannot work without.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Need {
    /// A project, a Secret or a ConfigMap.
    Object(ObjectRef),
    /// A cluster Secret with this address.
    ClusterAt(String),
    /// A cluster Secret with this name.
    ClusterNamed(String),
}

/// Takes objects one by one, and keeps only their names.
#[derive(Default)]
pub(crate) struct Needs {
    wanted: BTreeMap<Need, Vec<ObjectRef>>,
    provided: HashSet<Need>,
}

impl Needs {
    pub(crate) fn of<'a>(entries: impl IntoIterator<Item = &'a Entry>, home: &str) -> Self {
        let mut needs = Self::default();
        entries.into_iter().for_each(|entry| needs.note(entry, home));
        needs
    }

    /// Records what an object needs and what it provides.
    pub(crate) fn note(&mut self, entry: &Entry, home: &str) {
        self.provide(entry);
        let required = references::of_entry(entry, home).into_iter().filter(|reference| reference.is_required);
        let mut needs: Vec<Need> = required.map(|reference| Need::Object(reference.target)).collect();
        if entry.kind == StateKind::Application {
            needs.extend(of_app(entry, home));
        }
        needs.sort();
        needs.dedup();
        for need in needs {
            self.wanted.entry(need).or_default().push(entry.reference());
        }
    }

    /// Records only what an object provides.
    pub(crate) fn provide(&mut self, entry: &Entry) {
        if entry.kind != StateKind::Application {
            self.provided.insert(Need::Object(entry.reference()));
        }
        if entry.secret_type() == Some("cluster") {
            let mut data = entry.text_data();
            self.provided.extend(data.remove("server").map(|server| cluster_at(&server)));
            self.provided.extend(data.remove("name").map(Need::ClusterNamed));
        }
    }

    /// Each need that nothing meets, with the objects that have it.
    pub(crate) fn unmet(&self) -> impl Iterator<Item = (&Need, &[ObjectRef])> {
        self.wanted.iter().filter(|(need, _)| !self.provided.contains(need)).map(|(need, by)| (need, by.as_slice()))
    }
}

fn of_app(app: &Entry, home: &str) -> impl Iterator<Item = Need> {
    #[derive(Default, Deserialize)]
    #[serde(default)]
    struct Spec {
        project: String,
        destination: Destination,
    }
    let Spec { project, destination } = app.field("spec");
    let project = kinds::APP_PROJECT.object(home, if project.is_empty() { "default" } else { &project });
    let cluster = match (destination.server.as_str(), destination.name.as_str()) {
        _ if destination.is_in_cluster() => None,
        ("", "") => None,
        ("", name) => Some(Need::ClusterNamed(name.to_owned())),
        (server, _) => Some(cluster_at(server)),
    };
    std::iter::once(Need::Object(project)).chain(cluster)
}

fn cluster_at(server: &str) -> Need {
    Need::ClusterAt(redact::url(server.trim_end_matches('/')))
}
