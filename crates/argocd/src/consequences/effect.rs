//! One thing that will happen to one object.

use std::fmt;

use argo_model::text::{count, list};
use argo_model::{ObjectRef, kinds};
use serde::{Deserialize, Serialize};

/// The remark on an object that could not be read, and so may not exist.
pub(super) const UNCHECKED: &str = "not checked";

/// The remark on a prune that would leave an Application with nothing.
pub(super) const REFUSED: &str = "once auto-sync no longer refuses to prune everything";

/// What becomes of an object.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Outcome {
    /// Auto-sync applies whatever differs in this Application.
    Synced,
    /// This Application's revision or path does not exist, so it goes Unknown and syncs nothing.
    Unrenderable,
    /// It has left Git, and no sync deletes it unless a person says so.
    LeftBehind,
    /// A sync deletes it, since it has left Git.
    Pruned,
    /// A sync deletes it and creates another of its name.
    Recreated,
    /// It is a hook that holds nothing, and a sync runs it anew.
    RunAgain,
    /// Its set no longer generates it, and deletes it.
    Dropped,
    /// It is deleted outright, or with whatever holds it.
    Deleted,
    /// A person's decision about this Application is undone.
    Overwritten,
    /// A sync replaces a Secret's values with others that its chart makes up.
    Regenerated,
    /// This Application's resources come to belong to another as well.
    Shared,
    /// It stays, with nothing to manage it.
    Orphaned,
    /// This Application leaves whatever it deployed, which could not be listed.
    MayOrphan,
    /// What its finalizer or hook was to do is never done.
    CleanupSkipped,
    /// What it will do cannot be foreseen.
    Unknown {
        /// The most that could go, as far as that could be listed.
        at_worst: Vec<ObjectRef>,
    },
}

/// What will happen to one object, and how that comes about. It holds no secret.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Effect {
    /// The position of the write that sets it off.
    pub event: usize,
    /// The object.
    pub object: ObjectRef,
    /// The kubeconfig context of its cluster, unless that is the current one or is not known.
    pub context: Option<String>,
    /// What becomes of it.
    pub outcome: Outcome,
    /// The Applications, sets and owners that lead to it, the nearest last.
    pub chain: Vec<ObjectRef>,
    /// Whether it was asked for already, so that it is only worth listing.
    pub is_expected: bool,
    /// More about it, as a clause, or nothing.
    pub remark: String,
}

impl Effect {
    /// Whether the object's UID goes for certain.
    pub fn destroys(&self) -> bool {
        matches!(self.outcome, Outcome::Pruned | Outcome::Recreated | Outcome::Dropped | Outcome::Deleted)
    }

    /// Whether it is a prune that waits until the Application has something to keep.
    pub fn is_refused(&self) -> bool {
        self.remark == REFUSED
    }

    /// The objects that go, or may.
    pub fn losses(&self) -> &[ObjectRef] {
        match &self.outcome {
            Outcome::Unknown { at_worst } => at_worst,
            _ if self.destroys() => std::slice::from_ref(&self.object),
            _ => &[],
        }
    }

    /// The volumes that go, or may, because their claims do. Setting `Retain` keeps those.
    pub fn reclaimed_volumes(&self) -> impl Iterator<Item = &ObjectRef> {
        self.losses().iter().filter(|lost| lost.is(&kinds::PERSISTENT_VOLUME) && self.outcome != Outcome::Pruned)
    }
}

impl fmt::Display for Effect {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let object = &self.object;
        let by = |word: &str| self.chain.last().map(|agent| format!(" {word} {agent}")).unwrap_or_default();
        match &self.outcome {
            Outcome::Synced => write!(f, "{object} syncs"),
            Outcome::Unrenderable => write!(f, "{object} will not render: its revision or its path does not exist"),
            Outcome::LeftBehind => write!(f, "{object} is left behind{}", by("by")),
            Outcome::Pruned => write!(f, "{object} is pruned{}", by("by")),
            Outcome::Recreated => write!(f, "{object} is deleted and created anew{}", by("by")),
            Outcome::RunAgain => write!(f, "the hook {object} is run again{}", by("by")),
            Outcome::Dropped => write!(f, "{object} is deleted{}, which no longer generates it", by("by")),
            // The remark then says how it comes about.
            Outcome::Deleted if !["", UNCHECKED].contains(&self.remark.as_str()) => write!(f, "{object} is deleted"),
            Outcome::Deleted => write!(f, "{object} is deleted{}", by("with")),
            Outcome::Overwritten => write!(f, "{object} is synced over a person's decision"),
            Outcome::Regenerated => write!(f, "{object} loses its values to a new render{}", by("of")),
            Outcome::Shared => write!(f, "{object} shares its resources{}", by("with")),
            Outcome::Orphaned => write!(f, "{object} stays, unmanaged"),
            Outcome::MayOrphan => write!(f, "whatever {object} deployed stays, unmanaged"),
            Outcome::CleanupSkipped => write!(f, "{object} goes without its cleanup"),
            Outcome::Unknown { at_worst } => match at_worst.len() {
                0 => write!(f, "{object} may delete more than is listed"),
                1..=5 => write!(f, "{object} may delete {}", list(at_worst, 5)),
                many => write!(f, "{object} may delete any of {}: {}", count(many, "object"), list(at_worst, 5)),
            },
        }?;
        if self.remark.is_empty() { Ok(()) } else { write!(f, " ({})", self.remark) }
    }
}

/// Every object that goes, or may, data first.
pub fn lost(effects: &[Effect]) -> Vec<ObjectRef> {
    let mut lost: Vec<_> = effects.iter().flat_map(Effect::losses).cloned().collect();
    lost.sort_by_cached_key(data_first);
    lost.dedup();
    lost
}

/// A key that sorts what holds data, and then what holds the most, before the rest.
pub fn data_first(object: &ObjectRef) -> (usize, ObjectRef) {
    const GRAVEST: [&str; 8] = [
        "PersistentVolumeClaim",
        "PersistentVolume",
        "StatefulSet",
        "Namespace",
        "CustomResourceDefinition",
        "Secret",
        "ApplicationSet",
        "Application",
    ];
    let other = GRAVEST.len() + usize::from(kinds::is_built_in(object.group()));
    (GRAVEST.iter().position(|kind| *kind == object.kind).unwrap_or(other), object.clone())
}
