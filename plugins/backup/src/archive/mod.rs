//! The backup file. `docs/backup-format.md` describes it for other readers.

mod encryption;
mod reader;
mod upstream;
mod writer;

#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, HashSet};

use anyhow::{Result, bail};
use argo_model::{ObjectRef, Timestamp};
pub(crate) use encryption::{Keys, Lock};
pub(crate) use reader::{ReadError, read};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
pub(crate) use writer::Writer;

use crate::state::{Entry, StateKind};

const FORMAT_NAME: &str = "kubectl-argo-backup";
const VERSION: u32 = 1;
/// Turns a line of the envelope into a YAML comment.
const COMMENT: &str = "# ";
/// Starts the comment that holds an object which `argocd admin import` could not take.
const EXTRA: &str = "# extra ";

/// How the objects are written.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum Format {
    /// One JSON object a line
    #[default]
    Native,
    /// YAML that `argocd admin import` accepts too
    Argocd,
}

/// The first line.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Header {
    format: String,
    version: u32,
    pub created_at: Timestamp,
    pub created_by: String,
    pub context: String,
    pub server: String,
    /// Argo CD's namespace.
    pub namespace: String,
}

impl Header {
    pub(crate) fn new(context: &str, server: &str, namespace: &str, now: Timestamp) -> Self {
        Self {
            format: FORMAT_NAME.to_owned(),
            version: VERSION,
            created_at: now,
            created_by: concat!("kubectl-argo ", env!("CARGO_PKG_VERSION")).to_owned(),
            context: context.to_owned(),
            server: server.to_owned(),
            namespace: namespace.to_owned(),
        }
    }
}

/// The line after the objects: what is known only once they have all been read.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Summary {
    pub objects: usize,
    pub kinds: BTreeMap<StateKind, usize>,
    pub coverage: Coverage,
    #[serde(default)]
    pub left_out: Vec<LeftOut>,
    /// What could not be looked at, in words.
    #[serde(default)]
    pub unread: Vec<String>,
}

/// How much a backup set out to hold, and so where the absence of an object means something.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Coverage {
    /// The whole install.
    AllNamespaces,
    /// Only Argo CD's own namespace, because the others could not be read.
    OwnNamespace,
    /// Only some objects: those that a restore was about to change, or what was left of a deleted install.
    #[default]
    Selection,
}

/// An object that the backup knows of and does not hold.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct LeftOut {
    pub object: ObjectRef,
    pub reason: Omission,
    /// What refers to it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub needed_by: Option<ObjectRef>,
}

/// Why an object was left out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Omission {
    /// It was being deleted.
    Deleting,
    /// Something refers to it, and it did not exist.
    Absent,
    /// Something refers to it, or may do so through it, and it could not be read.
    Unreadable,
    /// It belongs to another Argo CD.
    OtherInstall,
    /// It lay in Argo CD's namespace, and nothing of Argo CD's refers to it.
    Unreferenced,
    /// It is Helm's record of a release.
    HelmRelease,
}

/// The last line.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Checksum {
    sha256: String,
}

fn hex(digest: Sha256) -> String {
    argo_model::text::hex(&digest.finalize())
}

/// What proves a file whole. An export by `argocd admin export` has none.
pub(crate) struct Seal {
    pub header: Header,
    pub summary: Summary,
}

/// A file that has been read and found whole, as far as can be told.
#[derive(Default)]
pub(crate) struct Backup {
    pub seal: Option<Seal>,
    /// Argo CD's namespace. It is empty for an export, which does not say, and so is that of the entries in it.
    pub home: String,
    pub entries: Vec<Entry>,
    /// The apps that came with a sync under way, which has been dropped.
    pub were_syncing: Vec<ObjectRef>,
}

impl Backup {
    /// Moves what was in Argo CD's namespace to `home`.
    pub(crate) fn move_to(&mut self, home: &str) -> Result<()> {
        let left_out = self.seal.iter_mut().flat_map(|seal| &mut seal.summary.left_out);
        let references = left_out.flat_map(|it| std::iter::once(&mut it.object).chain(&mut it.needed_by));
        let namespaces = references.chain(&mut self.were_syncing).map(|object| &mut object.namespace);
        for namespace in namespaces.chain(self.entries.iter_mut().map(|entry| &mut entry.metadata.namespace)) {
            if namespace.is_empty() || *namespace == self.home {
                home.clone_into(namespace);
            }
        }
        home.clone_into(&mut self.home);

        let mut seen = HashSet::new();
        match self.entries.iter().find(|it| !seen.insert((it.kind, &it.metadata.namespace, it.name()))) {
            Some(twin) => bail!("the backup holds two objects that would both be {}", twin.reference()),
            None => Ok(()),
        }
    }

    /// An object in Argo CD's own namespace.
    pub(crate) fn at_home(&self, kind: StateKind, name: &str) -> Option<&Entry> {
        self.entries.iter().find(|entry| entry.is(kind, &self.home, name))
    }

    /// `None` for an export.
    pub(crate) fn coverage(&self) -> Option<Coverage> {
        self.seal.as_ref().map(|seal| seal.summary.coverage)
    }

    pub(crate) fn left_out(&self) -> &[LeftOut] {
        self.seal.as_ref().map_or(&[], |seal| &seal.summary.left_out)
    }
}

/// How many entries there are of each kind.
pub(crate) fn count_kinds<'a>(entries: impl IntoIterator<Item = &'a Entry>) -> BTreeMap<StateKind, usize> {
    let mut counts = BTreeMap::new();
    for entry in entries {
        *counts.entry(entry.kind).or_default() += 1;
    }
    counts
}
