//! Which of the objects that are not in the backup `--prune` deletes, and in what order. No workload is deleted.

use std::cmp::Reverse;
use std::collections::HashSet;

use argo_model::names;

use super::Comparison;
use super::family::Family;
use crate::collect::needs::{Need, met_by, used_by};
use crate::state::Entry;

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
            (!entry.kind.makes_objects(), depths.get(&entry.reference()).copied(), Reverse(entry.kind))
        });

        // Every app and set that will exist afterwards, with what it uses. An extra counts until it is doomed.
        let mut survivors = comparison.live_uses.clone();
        let restored = comparison.objects().map(|(entry, _)| entry).filter(|entry| entry.kind.makes_objects());
        survivors.extend(restored.map(|entry| (entry.reference(), used_by(entry, &comparison.backup.home))));
        // Worked out once the last app has been judged.
        let mut in_use: Option<HashSet<Need>> = None;

        let mut pruning = Self::default();
        for entry in candidates {
            let foreign = entry.metadata.finalizers.iter().find(|finalizer| !names::is_argocd_finalizer(finalizer));
            let reason = if let Some(parent) = family.parent(entry).filter(|parent| survivors.contains_key(parent)) {
                // It could also put a cascade finalizer back between our removing it and the deletion.
                Some(format!("{parent} stays, and would make it again"))
            } else if let Some(finalizer) = foreign {
                Some(format!("it has the finalizer {finalizer}, whose effect is unknown"))
            } else if may_be_anothers(entry, comparison) {
                Some("another Argo CD may manage it".to_owned())
            } else if !entry.kind.makes_objects() {
                // Without its cluster's Secret, a set would also delete the apps that it generates for that cluster.
                let in_use = in_use.get_or_insert_with(|| survivors.values().flatten().cloned().collect());
                met_by(entry)
                    .iter()
                    .any(|need| in_use.contains(need))
                    .then(|| "an app or set that stays uses it".into())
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

/// Outside Argo CD's namespace, only an app that a controller has reconciled says whose it is.
fn may_be_anothers(entry: &Entry, comparison: &Comparison) -> bool {
    let home = &comparison.backup.home;
    entry.metadata.namespace != *home && entry.controller_namespace().map_or(comparison.is_shared, |it| it != *home)
}

#[cfg(test)]
mod tests {
    use std::rc::Rc;

    use super::*;
    use crate::archive::Backup;

    #[test]
    fn what_another_argo_cd_may_manage_is_spared() {
        let doomed = |is_shared| {
            let extras = [
                "{kind: ApplicationSet, metadata: {namespace: team, name: unclaimed}}",
                "{kind: Application, metadata: {namespace: argocd, name: at-home}}",
                "{kind: Application, metadata: {namespace: team, name: ours}, status: {controllerNamespace: argocd}}",
                "{kind: Application, metadata: {namespace: team, name: theirs}, status: {controllerNamespace: other}}",
            ];
            let backup = Rc::new(Backup { home: "argocd".to_owned(), ..Backup::default() });
            let extras = extras.map(Entry::from_yaml).into();
            let comparison = Comparison { backup, extras, is_shared, ..Comparison::default() };
            Pruning::of(&comparison).doomed.iter().map(|entry| entry.name().to_owned()).collect::<Vec<_>>()
        };
        assert_eq!(doomed(false), ["unclaimed", "at-home", "ours"]);
        assert_eq!(doomed(true), ["at-home", "ours"]);
    }
}
