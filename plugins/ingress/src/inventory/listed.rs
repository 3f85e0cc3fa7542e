//! The objects of one kind, and what is known of those that are not among them.

use std::ops::Deref;

use argo_model::{Kind, View};
use argo_snapshot::{Cause, Gap, Read, ReadExt, Scope, Snapshot};

use super::Source;

/// An object, with the kind that it was read as.
pub(crate) struct Found<'a, T> {
    kind: &'a Kind,
    pub(crate) view: &'a T,
}

impl<'a, T: View> Found<'a, T> {
    pub(crate) fn source(self) -> Source<'a> {
        Source { kind: self.kind, meta: self.view.meta() }
    }
}

impl<T> Clone for Found<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Found<'_, T> {}

impl<T> Deref for Found<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        self.view
    }
}

pub(crate) enum Lookup<'a, T> {
    Found(Found<'a, T>),
    Absent,
    Unknown,
}

/// The objects of one kind or a few, sorted by namespace and name.
pub(crate) struct Listed<'a, T> {
    items: Vec<Found<'a, T>>,
    /// Why there may be more.
    pub(crate) gap: Option<Gap>,
}

impl<'a, T: View> Listed<'a, T> {
    pub(crate) fn iter(&self) -> impl Iterator<Item = Found<'a, T>> + '_ {
        self.items.iter().copied()
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.items.is_empty()
    }

    pub(crate) fn is_complete(&self) -> bool {
        self.gap.is_none()
    }

    pub(crate) fn in_namespace(&self, namespace: &str) -> &[Found<'a, T>] {
        let start = self.items.partition_point(|item| *item.meta().namespace < *namespace);
        let end = self.items.partition_point(|item| *item.meta().namespace <= *namespace);
        self.items.get(start..end).unwrap_or_default()
    }

    pub(crate) fn get(&self, namespace: &str, name: &str) -> Lookup<'a, T> {
        let neighbours = self.in_namespace(namespace);
        let position = neighbours.binary_search_by(|item| item.meta().name.as_str().cmp(name));
        match position.ok().and_then(|position| neighbours.get(position)) {
            Some(found) => Lookup::Found(*found),
            // A partial list is still whole for each namespace that it reached.
            None if self.is_complete() || !neighbours.is_empty() => Lookup::Absent,
            None => Lookup::Unknown,
        }
    }

    pub(crate) fn find(&self, namespace: &str, name: &str) -> Option<Found<'a, T>> {
        match self.get(namespace, name) {
            Lookup::Found(found) => Some(found),
            Lookup::Absent | Lookup::Unknown => None,
        }
    }

    /// Lists each kind, given by group and name, at whichever version is served.
    pub(super) fn read(snapshot: Snapshot<'a>, kinds: &[(&str, &str)]) -> Read<Self> {
        let mut listed = Self { items: Vec::new(), gap: None };
        let mut gaps = Vec::new();
        for (group, kind) in kinds {
            match listed.add(snapshot, group, kind) {
                Ok(gap) => gaps.extend(gap),
                Err(gap) => gaps.push(gap),
            }
        }
        if let Some(pending) = gaps.iter().find(|gap| gap.is_pending()) {
            return Err(pending.clone());
        }
        // Files need hold only one of several kinds that stand in for each other.
        gaps.retain(|gap| gap.cause != Cause::Unavailable || listed.items.is_empty());
        listed.gap = gaps.into_iter().min_by_key(|gap| !gap.is_failure());
        listed.items.sort_by_key(|item| (&item.view.meta().namespace, &item.view.meta().name));
        Ok(listed)
    }

    fn add(&mut self, snapshot: Snapshot<'a>, group: &str, kind: &str) -> Read<Option<Gap>> {
        let Some(kind) = snapshot.kind(group, kind)? else { return Ok(None) };
        let survey = snapshot.survey_as::<T>(kind, &Scope::all()).or_empty()?;
        self.items.extend(survey.items.into_iter().map(|view| Found { kind, view }));
        Ok(survey.unseen)
    }

    /// Spares the request for a kind that nothing refers to.
    pub(super) fn read_if(needed: bool, snapshot: Snapshot<'a>, kinds: &[(&str, &str)]) -> Read<Self> {
        Self::read(snapshot, if needed { kinds } else { &[] })
    }
}
