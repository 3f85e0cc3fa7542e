//! Which object makes which: an app that deploys others, or a set that generates them.

use std::collections::HashMap;

use argo_model::tracking::{Mark, Tracking, application_of};
use argo_model::{ConfigMap, Meta, ObjectRef, kinds};

use crate::archive::Backup;
use crate::state::{Entry, SETTINGS, StateKind};

/// Reads parentage from the marks on objects, by the backup's own settings.
pub(crate) struct Family<'a> {
    tracking: Tracking,
    home: &'a str,
}

impl<'a> Family<'a> {
    pub(crate) fn of(backup: &'a Backup) -> Self {
        let settings = backup.at_home(StateKind::ConfigMap, SETTINGS).and_then(Entry::view::<ConfigMap>);
        Self { tracking: Tracking::new(settings.as_ref(), None), home: &backup.home }
    }

    /// The set or app that `entry` names as its maker, whether or not that exists.
    pub(crate) fn parent(&self, entry: &Entry) -> Option<ObjectRef> {
        let (own, metadata) = (entry.reference(), &entry.metadata);
        let mut owners = metadata.owner_references.iter().map(|owner| owner.reference(&metadata.namespace));
        if let Some(set) = owners.find(|owner| owner.is(&kinds::APPLICATION_SET)) {
            return Some(set);
        }
        let marks =
            Meta { labels: metadata.labels.clone(), annotations: metadata.annotations.clone(), ..Meta::default() };
        let (Mark::Owner(instance) | Mark::Hint(instance)) = self.tracking.mark(&own, &marks)? else { return None };
        Some(application_of(instance, self.home)).filter(|parent| *parent != own)
    }

    /// How many of its ancestors each entry has among `entries`.
    pub(crate) fn depths(&self, entries: &[&Entry]) -> HashMap<ObjectRef, usize> {
        /// Deeper than any real tree; it ends a cycle.
        const DEEPEST: usize = 16;
        let parents: HashMap<_, _> = entries.iter().map(|entry| (entry.reference(), self.parent(entry))).collect();
        let depth = |object| {
            let ancestors = std::iter::successors(Some(object), |child| parents.get(*child)?.as_ref());
            ancestors.skip(1).take(DEEPEST).filter(|ancestor| parents.contains_key(*ancestor)).count()
        };
        parents.keys().map(|object| (object.clone(), depth(object))).collect()
    }
}
