//! Which of the objects that are not in the backup `--prune` deletes, and in what order. No workload is deleted.

use std::collections::{HashMap, HashSet};

use argo_model::{ObjectRef, names};

use super::Comparison;
use super::family::Family;
use crate::state::{Entry, StateKind};

/// The extras, divided.
#[derive(Default)]
pub(crate) struct Pruning<'a> {
    /// Makers come before what they make, and apps before the projects and credentials that they use.
    pub doomed: Vec<&'a Entry>,
    /// Those that stay, each with the reason.
    pub spared: Vec<(&'a Entry, String)>,
}

impl<'a> Pruning<'a> {
    pub(crate) fn of(comparison: &'a Comparison) -> Self {
        let family = Family::of(&comparison.backup);
        let mut candidates: Vec<&Entry> = comparison.extras.iter().collect();
        let depths = family.depths(&candidates);
        candidates.sort_by_cached_key(|entry| {
            let is_maker = matches!(entry.kind, StateKind::Application | StateKind::ApplicationSet);
            (!is_maker, depths.get(&entry.reference()).copied(), std::cmp::Reverse(entry.kind))
        });

        // Every app and set that will exist afterwards, with its project. An extra counts until it is doomed.
        let mut survivors: HashMap<ObjectRef, String> = comparison.live_projects.clone();
        let restored = comparison.objects().map(|(entry, _)| entry);
        let restored =
            restored.filter(|entry| matches!(entry.kind, StateKind::Application | StateKind::ApplicationSet));
        survivors.extend(restored.filter_map(|entry| Some((entry.reference(), entry.project()?))));
        let mut projects_in_use: Option<HashSet<String>> = None;

        let mut pruning = Self::default();
        for entry in candidates {
            let foreign = entry.metadata.finalizers.iter().find(|finalizer| !names::is_argocd_finalizer(finalizer));
            let reason = if let Some(parent) = family.parent(entry).filter(|parent| survivors.contains_key(parent)) {
                // It could also put a cascade finalizer back between our removing it and the deletion.
                Some(format!("{parent} stays, and would make it again"))
            } else if let Some(finalizer) = foreign {
                Some(format!("it has the finalizer {finalizer}, whose effect is unknown"))
            } else if entry.kind == StateKind::AppProject {
                let in_use = projects_in_use.get_or_insert_with(|| survivors.values().cloned().collect());
                in_use.contains(entry.name()).then(|| "an app or set that stays is in this project".to_owned())
            } else {
                None
            };
            match reason {
                Some(reason) => pruning.spared.push((entry, reason)),
                None => {
                    survivors.remove(&entry.reference());
                    pruning.doomed.push(entry);
                }
            }
        }
        pruning
    }
}
