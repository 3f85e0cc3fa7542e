//! A release's history, as the labels of its records tell it.

use std::collections::BTreeSet;

use argo_model::{Kind, Meta, Object, ObjectRef, kinds};
use argo_snapshot::{Fetch, Gap, Read, ReadExt, Scope, Snapshot};

use crate::Release;

/// Where Helm keeps its records: `HELM_DRIVER`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Storage {
    /// In Secrets, the default.
    Secret,
    /// In ConfigMaps.
    ConfigMap,
}

/// One record of a release.
#[derive(Clone, Debug)]
pub struct Revision {
    /// Counted from 1.
    pub number: u64,
    /// Such as `deployed`, `superseded`, `failed`, `pending-upgrade` or `uninstalled`.
    pub status: String,
    /// The Secret or ConfigMap that holds it.
    pub record: ObjectRef,
    /// Which of the two that is.
    pub storage: Storage,
}

/// The revisions of a release, oldest first. There are none if it does not exist.
pub fn revisions(snapshot: Snapshot<'_>, namespace: &str, release: &str) -> Read<Vec<Revision>> {
    let stored_in = |storage: Storage| -> Read<Vec<Revision>> {
        let own = records(snapshot, namespace, storage)?.filter(|record| record.label("name") == Some(release));
        Ok(own.filter_map(|record| Revision::of(record, storage)).collect())
    };
    let mut found = stored_in(Storage::Secret)?;
    if found.is_empty() {
        found = stored_in(Storage::ConfigMap).if_readable()?.unwrap_or_default();
    }
    found.sort_by_key(|revision| revision.number);
    Ok(found)
}

/// The names of the releases in a namespace.
pub fn releases<'a>(snapshot: Snapshot<'a>, namespace: &str) -> Read<BTreeSet<&'a str>> {
    let [secrets, config_maps] =
        [Storage::Secret, Storage::ConfigMap].map(|storage| records(snapshot, namespace, storage));
    let all = secrets?.chain(config_maps.if_readable()?.into_iter().flatten());
    Ok(all.filter_map(|record| record.label("name")).collect())
}

fn records<'a>(
    snapshot: Snapshot<'a>,
    namespace: &str,
    storage: Storage,
) -> Read<impl Iterator<Item = &'a Meta> + use<'a>> {
    let scope = Scope::namespace(namespace).labelled("owner=helm");
    Ok(snapshot.list_as::<Object>(&storage.kind(), &scope)?.iter().map(|record| &record.metadata))
}

impl Storage {
    fn kind(self) -> Kind {
        match self {
            Self::Secret => kinds::SECRET,
            Self::ConfigMap => kinds::CONFIG_MAP,
        }
    }
}

impl Revision {
    fn of(record: &Meta, storage: Storage) -> Option<Self> {
        Some(Self {
            number: record.label("version")?.parse().ok()?,
            status: record.label("status").unwrap_or("unknown").to_owned(),
            record: storage.kind().object(&record.namespace, &record.name),
            storage,
        })
    }

    /// Whether it is the one that last went in without an error.
    pub fn is_deployed(&self) -> bool {
        self.status == "deployed"
    }

    /// Reads its content, for a query to reduce.
    pub async fn fetch(&self, from: Fetch<'_>) -> Read<Release> {
        let release = Release::fetch(from, &self.storage.kind(), &self.record.namespace, &self.record.name).await?;
        release.ok_or_else(|| Gap::failed(format_args!("{} went while it was being read; run this again", self.record)))
    }
}
