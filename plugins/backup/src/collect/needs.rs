//! What a set of objects needs, set against what it provides.

use std::collections::{BTreeMap, HashSet};

use argo_model::application::Destination;
use argo_model::{ObjectRef, kinds, names, redact};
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

impl Need {
    /// The cluster that Argo CD runs in needs no Secret.
    fn is_built_in(&self) -> bool {
        match self {
            Self::Object(_) => false,
            Self::ClusterAt(server) => server == names::IN_CLUSTER_SERVER,
            Self::ClusterNamed(name) => name == names::IN_CLUSTER_NAME,
        }
    }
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
            needs.extend(used_by(entry, home).into_iter().filter(|need| !need.is_built_in()));
        }
        needs.sort();
        needs.dedup();
        for need in needs {
            self.wanted.entry(need).or_default().push(entry.reference());
        }
    }

    /// Records only what an object provides.
    pub(crate) fn provide(&mut self, entry: &Entry) {
        self.provided.extend(met_by(entry));
    }

    /// Each need that nothing meets, with the objects that have it.
    pub(crate) fn unmet(&self) -> impl Iterator<Item = (&Need, &[ObjectRef])> {
        self.wanted.iter().filter(|(need, _)| !self.provided.contains(need)).map(|(need, by)| (need, by.as_slice()))
    }
}

/// The needs that an object meets.
pub(crate) fn met_by(entry: &Entry) -> Vec<Need> {
    let mut met = Vec::new();
    if entry.kind != StateKind::Application {
        met.push(Need::Object(entry.reference()));
    }
    if entry.secret_type() == Some("cluster") {
        let mut data = entry.text_data();
        met.extend(data.remove("server").map(|server| cluster_at(&server)));
        met.extend(data.remove("name").map(Need::ClusterNamed));
    }
    met
}

/// The project of an app or a set, and the cluster of an app.
pub(crate) fn used_by(entry: &Entry, home: &str) -> Vec<Need> {
    #[derive(Default, Deserialize)]
    #[serde(default)]
    struct Spec {
        destination: Destination,
    }
    let Destination { server, name, .. } = entry.field::<Spec>("spec").destination;
    let cluster = match (server.is_empty(), name.is_empty()) {
        (false, _) => Some(cluster_at(&server)),
        (true, false) => Some(Need::ClusterNamed(name)),
        (true, true) => None,
    };
    let project = entry.project().map(|project| Need::Object(kinds::APP_PROJECT.object(home, &project)));
    project.into_iter().chain(cluster).collect()
}

fn cluster_at(server: &str) -> Need {
    Need::ClusterAt(redact::url(server.trim_end_matches('/')))
}
