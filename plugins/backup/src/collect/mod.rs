//! Decides what makes up an Argo CD, and reads it.

mod configuration;
pub(crate) mod needs;
pub(crate) mod references;

use std::collections::BTreeSet;
use std::io::Write;

use anyhow::{Context, Result};
use argo_cluster::ApiError;
use argo_model::ObjectRef;
use argo_snapshot::Gap;
use needs::Needs;

use crate::archive::{Coverage, LeftOut, Omission, Summary, Writer};
use crate::selection::Name;
use crate::state::{Entry, Live, SETTINGS, StateKind};

/// Names the check that a user confined to one namespace cannot make.
pub(crate) const OTHER_NAMESPACES: &str = "objects outside Argo CD's namespace";

/// Which Argo CD to read, and how much of it.
pub(crate) struct Subject<'a> {
    pub home: &'a str,
    /// The namespaces of the cluster's other Argo CDs.
    pub other_homes: &'a BTreeSet<String>,
    /// ConfigMaps and Secrets to save although nothing refers to them.
    pub included: &'a [Name],
    pub includes_deleting: bool,
}

/// Whether a project, app or set belongs to the Argo CD in one of `other_homes`.
pub(crate) fn is_foreign(entry: &Entry, home: &str, other_homes: &BTreeSet<String>) -> bool {
    let namespace = &entry.metadata.namespace;
    if namespace == home || other_homes.is_empty() {
        return false;
    }
    match entry.controller_namespace() {
        // A stray argocd-cm makes a namespace look like another install, so the controller's word comes first.
        Some(controller) if controller == home => false,
        controller => other_homes.contains(namespace) || controller.is_some_and(|it| other_homes.contains(&it)),
    }
}

/// What came to light while reading, besides the objects.
#[derive(Default)]
pub(crate) struct Notes {
    left_out: Vec<LeftOut>,
    pub were_syncing: Vec<ObjectRef>,
    pub needs: Needs,
    /// Each check that could not be made, and why.
    pub gaps: Vec<(&'static str, Gap)>,
    /// How many objects `argocd admin import` will not see.
    pub hidden_from_import: usize,
    is_home_only: bool,
}

impl Notes {
    fn leave_out(&mut self, object: ObjectRef, reason: Omission) {
        self.left_out.push(LeftOut { object, reason, needed_by: None });
    }

    /// The entry as it is saved, or `None` if it is left out.
    fn admit(&mut self, subject: &Subject<'_>, mut entry: Entry) -> Option<Entry> {
        if !entry.kind.holds_keys() && is_foreign(&entry, subject.home, subject.other_homes) {
            self.leave_out(entry.reference(), Omission::OtherInstall);
            return None;
        }
        if entry.is_terminating() && !subject.includes_deleting {
            self.leave_out(entry.reference(), Omission::Deleting);
            return None;
        }
        if entry.drop_requests() {
            self.were_syncing.push(entry.reference());
        }
        self.needs.note(&entry, subject.home);
        Some(entry)
    }

    /// Visits a kind in every namespace or, for a user who may not, in Argo CD's own.
    async fn everywhere(
        &mut self,
        live: Live<'_>,
        subject: &Subject<'_>,
        kind: StateKind,
        mut keep: impl FnMut(Entry) -> Result<()>,
    ) -> Result<()> {
        let mut visited = false;
        let mut visit = |entry| {
            visited = true;
            self.admit(subject, entry).map_or(Ok(()), &mut keep)
        };
        let Err(error) = live.for_each(kind, "", &mut visit).await else { return Ok(()) };
        match error.downcast_ref::<ApiError>() {
            Some(ApiError::NotServed { .. }) if kind == StateKind::ApplicationSet && !visited => Ok(()),
            Some(refusal @ ApiError::Forbidden { .. }) if !visited => {
                self.is_home_only = true;
                self.gaps.push((OTHER_NAMESPACES, refusal.clone().into()));
                live.for_each(kind, subject.home, |entry| self.admit(subject, entry).map_or(Ok(()), &mut keep)).await
            }
            _ => Err(error),
        }
    }
}

/// Everything but the apps, which are too many to hold and are read as they are written.
pub(crate) struct Collection<'a> {
    subject: &'a Subject<'a>,
    /// The ConfigMaps and Secrets, then the projects.
    leading: Vec<Entry>,
    sets: Vec<Entry>,
    notes: Notes,
}

impl<'a> Collection<'a> {
    pub(crate) async fn start(live: Live<'_>, subject: &'a Subject<'a>) -> Result<Self> {
        let mut notes = Notes::default();
        let (mut projects, mut sets) = (Vec::new(), Vec::new());
        for (kind, entries) in [(StateKind::AppProject, &mut projects), (StateKind::ApplicationSet, &mut sets)] {
            let keep = |entry| {
                entries.push(entry);
                Ok(())
            };
            notes.everywhere(live, subject, kind, keep).await?;
        }
        let configuration = configuration::read(live, subject, &sets, &mut notes).await?;
        let admitted = configuration.into_iter().filter_map(|entry| notes.admit(subject, entry));
        Ok(Self { subject, leading: admitted.chain(projects).collect(), sets, notes })
    }

    /// Whether there is an Argo CD to speak of.
    pub(crate) fn has_settings(&self) -> bool {
        self.leading.iter().any(|entry| entry.is(StateKind::ConfigMap, self.subject.home, SETTINGS))
    }

    /// Reads the apps, and writes the whole.
    pub(crate) async fn finish(mut self, live: Live<'_>, mut writer: Writer<impl Write>) -> Result<(Summary, Notes)> {
        let mut write = |entry: &Entry| writer.add(entry).context("cannot write the backup");
        self.leading.iter().try_for_each(&mut write)?;
        self.notes.everywhere(live, self.subject, StateKind::Application, |app| write(&app)).await?;
        self.sets.iter().try_for_each(&mut write)?;
        let coverage = match (self.has_settings(), self.notes.is_home_only) {
            (false, _) => Coverage::Selection,
            (true, true) => Coverage::OwnNamespace,
            (true, false) => Coverage::AllNamespaces,
        };
        self.notes.hidden_from_import = writer.extras;
        let unread: BTreeSet<_> = self.notes.gaps.iter().map(|(check, _)| (*check).to_owned()).collect();
        let left_out = std::mem::take(&mut self.notes.left_out);
        let summary = Summary { coverage, left_out, unread: unread.into_iter().collect(), ..Summary::default() };
        let summary = writer.finish(summary).context("cannot write the backup")?;
        Ok((summary, self.notes))
    }
}
