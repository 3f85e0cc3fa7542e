//! How the selected part of a backup stands against the cluster.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::rc::Rc;

use argo_model::{ObjectRef, text};
use argo_snapshot::Gap;

use super::overlay::Overlay;
use crate::archive::Backup;
use crate::collect::needs::{Need, Needs};
use crate::state::{Entry, StateKind};

/// How one saved object stands in the cluster.
pub(crate) enum Standing {
    /// Restoring it would change nothing.
    Same,
    Absent,
    Differs {
        live: Box<Entry>,
        overlay: Overlay,
    },
    /// It is being deleted, so whatever is written to it will be lost.
    Terminating,
    /// It differs, and the running install depends on its own version.
    OwnedByInstall,
}

/// A backup and the cluster, side by side.
#[derive(Default)]
pub(crate) struct Comparison {
    pub backup: Rc<Backup>,
    /// One for each entry of the backup; `None` if it is not selected.
    pub(super) standings: Vec<Option<Standing>>,
    /// Selected live objects that the backup would hold had they existed.
    pub extras: Vec<Entry>,
    /// Keys that only the live ConfigMaps and Secrets have.
    pub kept_keys: BTreeMap<ObjectRef, Vec<String>>,
    /// Labels and annotations that only the live objects have.
    pub kept_marks: BTreeMap<ObjectRef, Vec<String>>,
    /// Whether the cluster has another Argo CD too.
    pub is_shared: bool,
    /// When pruning: what each live app and set uses, selected or not.
    pub live_uses: HashMap<ObjectRef, Vec<Need>>,
    pub absent_namespaces: BTreeSet<String>,
    pub terminating_namespaces: BTreeSet<String>,
    /// Kinds whose CRD is not installed.
    pub unserved: BTreeSet<StateKind>,
    /// What the selected objects need, less what they or the cluster provide.
    pub needs: Needs,
    pub gaps: Vec<(&'static str, Gap)>,
}

impl Comparison {
    /// The selected objects, in the backup's order.
    pub(crate) fn objects(&self) -> impl Iterator<Item = (&Entry, &Standing)> {
        self.backup
            .entries
            .iter()
            .zip(&self.standings)
            .filter_map(|(entry, standing)| Some((entry, standing.as_ref()?)))
    }

    /// The selected objects that the cluster lacks.
    pub(crate) fn absent(&self) -> impl Iterator<Item = &Entry> {
        self.objects().filter(|(_, standing)| matches!(standing, Standing::Absent)).map(|(entry, _)| entry)
    }

    /// The selected objects that differ: each as saved, as it is live, and the difference.
    pub(crate) fn differing(&self) -> impl Iterator<Item = (&Entry, &Entry, &Overlay)> {
        self.objects().filter_map(|(saved, standing)| match standing {
            Standing::Differs { live, overlay } => Some((saved, &**live, overlay)),
            _ => None,
        })
    }

    /// How the cluster stands once a restore has nothing left to do, as a predicate.
    pub(crate) fn verdict(&self) -> String {
        let with_more = self
            .kept_keys
            .keys()
            .chain(self.kept_marks.keys())
            .cloned()
            .chain(self.extras.iter().map(Entry::reference));
        match text::list(BTreeSet::from_iter(with_more), 3) {
            more if more.is_empty() => format!("matches the backup ({})", self.extent()),
            more => {
                format!("has all that is in the backup ({}), and keeps what was added since: see {more}", self.extent())
            }
        }
    }

    /// How much matches, for a closing sentence: `17 objects; 1 of Redis's left as installed`.
    fn extent(&self) -> String {
        let kept = self.objects().filter(|(_, standing)| matches!(standing, Standing::OwnedByInstall)).count();
        let count = text::count(self.objects().count() - kept, "object");
        if kept == 0 { count } else { format!("{count}; {kept} of Redis's left as installed") }
    }

    /// Whether a restore has nothing left to do.
    pub(crate) fn is_restored(&self) -> bool {
        self.objects().all(|(_, standing)| matches!(standing, Standing::Same | Standing::OwnedByInstall))
    }
}
