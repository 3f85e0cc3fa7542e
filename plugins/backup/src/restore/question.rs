//! Reads the cluster, and sets it against a backup.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::rc::Rc;

use anyhow::Result;
use argo_cluster::ApiError;
use argo_model::{Object, ObjectRef, kinds};
use argo_snapshot::{Fetch, Gap, Query, Read, Snapshot};
use futures::future::try_join_all;
use serde::{Deserialize, Serialize};

use super::overlay::Overlay;
use super::{Comparison, Standing};
use crate::archive::{Backup, Coverage, Omission};
use crate::collect::needs::{Need, Needs, used_by};
use crate::collect::{OTHER_NAMESPACES, is_foreign};
use crate::selection::Selection;
use crate::state::{Entry, Live, StateKind};

/// What to compare. A run has only one.
#[derive(Clone)]
pub(crate) struct Question {
    pub backup: Rc<Backup>,
    pub selection: Selection,
    /// The namespaces of the cluster's other Argo CDs.
    pub other_homes: BTreeSet<String>,
    pub prune: bool,
}

/// A comparison holds secrets, so it serialises as nothing at all.
#[derive(Serialize, Deserialize)]
pub(crate) struct Answer {
    #[serde(skip)]
    comparison: Comparison,
}

impl Query for Question {
    type Answer = Answer;

    fn key(&self) -> String {
        "comparison with the backup".to_owned()
    }

    async fn fetch(&self, from: Fetch<'_>) -> Read<Answer> {
        let client = from.client().await?;
        let comparison = Reader::new(self, Live(&client)).read().await;
        Ok(Answer { comparison: comparison.map_err(|error| Gap::failed(format_args!("{error:#}")))? })
    }
}

impl Question {
    pub(crate) fn ask<'a>(&self, snapshot: Snapshot<'a>) -> Read<&'a Comparison> {
        Ok(&snapshot.ask(self.clone())?.comparison)
    }
}

struct Reader<'a> {
    question: &'a Question,
    live: Live<'a>,
    selected: Vec<&'a Entry>,
    /// Where each object is in the backup.
    positions: HashMap<ObjectRef, usize>,
    /// What existed when the backup was made, and is not in it.
    left_out: HashSet<&'a ObjectRef>,
    comparison: Comparison,
}

impl<'a> Reader<'a> {
    fn new(question: &'a Question, live: Live<'a>) -> Self {
        let Question { backup, selection, other_homes, .. } = question;
        let is_shared = !other_homes.is_empty();
        let mut comparison = Comparison { backup: Rc::clone(backup), is_shared, ..Comparison::default() };
        let mut selected = Vec::new();
        for entry in &backup.entries {
            let is_selected = selection.admits(entry);
            comparison.standings.push(is_selected.then_some(Standing::Absent));
            selected.extend(is_selected.then_some(entry));
        }
        comparison.needs = Needs::of(selected.iter().copied(), &backup.home);
        let positions = backup.entries.iter().map(Entry::reference).zip(0..).collect();
        let left_out = backup.left_out().iter().filter(|it| it.reason != Omission::Absent).map(|it| &it.object);
        Self { question, live, selected, positions, left_out: left_out.collect(), comparison }
    }

    async fn read(mut self) -> Result<Comparison> {
        for kind in StateKind::ALL {
            match self.read_kind(kind).await {
                Err(error) if matches!(error.downcast_ref(), Some(ApiError::NotServed { .. })) => {
                    self.comparison.unserved.insert(kind);
                }
                outcome => outcome?,
            }
        }
        self.read_namespaces().await?;
        if let Err(error) = self.read_needs().await {
            self.comparison.needs = Needs::default();
            self.comparison.gaps.push(("what the selected objects need", Gap::unavailable(error)));
        }
        Ok(self.comparison)
    }

    /// Named objects are read one by one, so that restoring an app does not read the fleet.
    async fn read_kind(&mut self, kind: StateKind) -> Result<()> {
        let Question { backup, selection, .. } = self.question;
        let mut unread: Vec<&Entry> = self.selected.iter().copied().filter(|entry| entry.kind == kind).collect();
        if !selection.is_by_name() && backup.coverage() != Some(Coverage::Selection) {
            let listed = self.list(kind).await?;
            unread.retain(|entry| !listed.is_empty() && entry.metadata.namespace != listed);
        }
        let live = self.live;
        let reads = unread.iter().map(|entry| live.get(kind, &entry.metadata.namespace, entry.name()));
        try_join_all(reads).await?.into_iter().flatten().for_each(|entry| self.see(entry));
        Ok(())
    }

    /// Lists a kind as widely as it should and may be, and returns that namespace (empty for all).
    async fn list(&mut self, kind: StateKind) -> Result<&'a str> {
        let (live, home) = (self.live, self.question.backup.home.as_str());
        let only = self.question.selection.namespace.as_deref();
        // Pruning has to know every app that stays.
        let mut namespace =
            if kind.holds_keys() { only.unwrap_or(home) } else { only.filter(|_| !self.question.prune).unwrap_or("") };
        loop {
            let visit = |entry| {
                self.see(entry);
                Ok(())
            };
            let Err(error) = live.for_each(kind, namespace, visit).await else { return Ok(namespace) };
            match error.downcast_ref::<ApiError>() {
                Some(refusal @ ApiError::Forbidden { .. }) if namespace.is_empty() && !self.question.prune => {
                    if self.question.backup.coverage() == Some(Coverage::AllNamespaces) {
                        self.comparison.gaps.push((OTHER_NAMESPACES, refusal.clone().into()));
                    }
                    namespace = home;
                }
                _ => return Err(error),
            }
        }
    }

    fn see(&mut self, live: Entry) {
        let reference = live.reference();
        self.comparison.needs.provide(&live);
        if live.kind.makes_objects() && self.question.prune {
            self.comparison.live_uses.insert(reference.clone(), used_by(&live, &self.question.backup.home));
        }
        let Some(&position) = self.positions.get(&reference) else {
            if self.is_extra(&live) {
                self.comparison.extras.push(live);
            }
            return;
        };
        let saved = self.question.backup.entries.get(position);
        let Some((saved, Some(standing))) = saved.zip(self.comparison.standings.get_mut(position)) else { return };
        let mut overlay = Overlay::of(&live, saved, self.question.prune);
        let is_left_alone = live.is_bundled_redis() && !self.question.selection.has_name_of(&live);
        if !overlay.kept_marks.is_empty() {
            self.comparison.kept_marks.insert(reference.clone(), std::mem::take(&mut overlay.kept_marks));
        }
        if !overlay.kept_keys.is_empty() && !is_left_alone {
            self.comparison.kept_keys.insert(reference, std::mem::take(&mut overlay.kept_keys));
        }
        *standing = if live.is_terminating() {
            Standing::Terminating
        } else if overlay.edits.is_empty() {
            Standing::Same
        } else if is_left_alone {
            Standing::OwnedByInstall
        } else {
            Standing::Differs { live: Box::new(live), overlay }
        };
    }

    /// Whether the backup's silence about a live object means that it did not exist then.
    fn is_extra(&self, live: &Entry) -> bool {
        let Question { backup, selection, other_homes, .. } = self.question;
        let is_at_home = live.metadata.namespace == backup.home;
        let is_covered = match backup.coverage() {
            Some(Coverage::AllNamespaces) => !is_foreign(live, &backup.home, other_homes),
            Some(Coverage::OwnNamespace) | None => is_at_home,
            Some(Coverage::Selection) => false,
        };
        is_covered
            && (!live.kind.holds_keys() || (is_at_home && live.is_credential()))
            && !live.is_terminating()
            && !self.left_out.contains(&live.reference())
            && selection.admits(live)
    }

    async fn read_namespaces(&mut self) -> Result<()> {
        let names: BTreeSet<&str> = self.selected.iter().map(|entry| entry.metadata.namespace.as_str()).collect();
        let live = self.live;
        let reads =
            names.into_iter().map(async |name| match live.get_as::<Object>(&kinds::NAMESPACE, "", name).await {
                // A user confined to a namespace may not read it. If it is not usable, the writes will say so.
                Err(ApiError::Forbidden { .. }) => Ok((name, Some(Object::default()))),
                read => read.map(|namespace| (name, namespace)),
            });
        for (name, namespace) in try_join_all(reads).await? {
            if namespace.is_none() {
                self.comparison.absent_namespaces.insert(name.to_owned());
            } else if namespace.is_some_and(|namespace| namespace.metadata.is_terminating()) {
                self.comparison.terminating_namespaces.insert(name.to_owned());
            }
        }
        Ok(())
    }

    /// Looks for what is still needed, since the lists may not have covered it.
    async fn read_needs(&mut self) -> Result<()> {
        let Comparison { needs, unserved, backup, .. } = &mut self.comparison;
        let (mut found, mut needs_a_cluster) = (Vec::new(), false);
        for (need, _) in needs.unmet() {
            let Need::Object(object) = need else {
                needs_a_cluster = true;
                continue;
            };
            if let Some(kind) = StateKind::of(&object.api_version, &object.kind).filter(|it| !unserved.contains(it)) {
                found.extend(self.live.get(kind, &object.namespace, &object.name).await?);
            }
        }
        if needs_a_cluster {
            found.extend(self.live.list(StateKind::Secret, &backup.home).await?);
        }
        found.iter().for_each(|entry| needs.provide(entry));
        Ok(())
    }
}
