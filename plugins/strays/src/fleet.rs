//! What every rule starts from: the installs, the objects, and who looks at each.

use std::cell::{Cell, OnceCell};
use std::collections::HashMap;

use argo_model::{AppProject, Application, ApplicationSet, Meta, ObjectRef, SignedDuration, Timestamp};
use argo_snapshot::{Mode, Read, ReadExt, Snapshot};
use argocd::{FIRST_LOOK, Install, Installs, Parent, WatchState};

use crate::selection::Subjects;

/// How many Applications have their resources read in one report. The rest are described from their status.
const MOST_LIVE_CHECKS: usize = 25;

pub(crate) struct Fleet<'a> {
    pub(crate) snapshot: Snapshot<'a>,
    pub(crate) installs: &'a Installs<'a>,
    pub(crate) subjects: &'a Subjects<'a>,
    /// Each Application that is judged, and whether a controller looks at it.
    pub(crate) apps: Vec<(&'a Application, WatchState<'a, 'a>)>,
    /// The snapshot's time. For files, when Argo CD was last seen at work in them.
    pub(crate) now: Timestamp,
    /// False for files that do not show when they were saved.
    has_clock: bool,
    live_checks: Cell<usize>,
    apps_by_name: OnceCell<HashMap<&'a str, Vec<&'a Application>>>,
}

impl<'a> Fleet<'a> {
    pub(crate) fn new(snapshot: Snapshot<'a>, installs: &'a Installs<'a>, subjects: &'a Subjects<'a>) -> Self {
        let at_home = subjects.apps.iter().filter(|app| installs.at_home(&app.metadata.namespace).is_some());
        let last_active = at_home.filter_map(|app| app.status.reconciled_at).max();
        let now = last_active.filter(|_| snapshot.mode() == Mode::Files).unwrap_or(snapshot.now());
        let apps = subjects.apps.iter().map(|&app| (app, installs.watch_state(app, now))).collect();
        let has_clock = snapshot.mode() != Mode::Files || last_active.is_some();
        Self {
            snapshot,
            installs,
            subjects,
            apps,
            now,
            has_clock,
            live_checks: Cell::new(0),
            apps_by_name: OnceCell::new(),
        }
    }

    /// The Applications that a controller looks at, each with its Argo CD.
    pub(crate) fn watched(&self) -> impl Iterator<Item = (&'a Application, &'a Install<'a>)> {
        self.apps.iter().filter_map(|&(app, watch_state)| Some((app, watch_state.watcher()?)))
    }

    /// Whether no controller looks at an Application, or soon none will.
    pub(crate) fn is_stray(&self, app: &Application) -> bool {
        match self.installs.watch_state(app, self.now) {
            WatchState::Watched(_) => false,
            WatchState::Unknown => self.is_neglected(&app.metadata, has_status(app)),
            WatchState::Unwatched | WatchState::UntilRestart(_) | WatchState::AfterRestart(_) => true,
        }
    }

    /// Whether no ApplicationSet controller looks at a set.
    pub(crate) fn is_stray_set(&self, set: &ApplicationSet) -> bool {
        let namespace = &set.metadata.namespace;
        let has_status = !set.status.conditions.is_empty();
        match self.installs.iter().find(|install| install.watches_sets(namespace)) {
            Some(install) if install.home == *namespace => false,
            Some(install) => {
                install.application_sets.pending_restart.is_some() && is_live(&set.metadata) && !has_status
            }
            None if self.installs.iter().all(|install| install.application_sets.is_known) => true,
            None => self.is_neglected(&set.metadata, has_status),
        }
    }

    /// Whether a project is outside every home.
    pub(crate) fn is_stray_project(&self, project: &AppProject) -> bool {
        self.installs.at_home(&project.metadata.namespace).is_none()
    }

    /// Whether there is no cluster to ask, so that what the files lack may well exist.
    pub(crate) fn is_files_only(&self) -> bool {
        self.snapshot.mode() == Mode::Files
    }

    /// Whether a manifest names no namespace, and `-n` does not say where it will be applied.
    pub(crate) fn lacks_namespace(&self, object: &ObjectRef) -> bool {
        self.snapshot.selection().namespace.is_none()
            && self.snapshot.placement(object).is_some_and(|placement| placement.namespace_defaulted)
    }

    /// How long an object has existed, if that can be told.
    pub(crate) fn age_of(&self, meta: &Meta) -> Option<SignedDuration> {
        meta.creation_timestamp.filter(|_| self.has_clock).map(|created| self.now.duration_since(created))
    }

    /// The parent that would put an object back if it were moved or deleted.
    pub(crate) fn declaring_parent(&self, object: &ObjectRef, meta: &Meta) -> Read<Option<Parent<'a>>> {
        let parent = self.installs.parent_of(self.snapshot, object, meta).if_readable()?;
        Ok(parent.flatten().filter(|parent| parent.declares(object)))
    }

    /// Every Application by its name, if they were all read.
    pub(crate) fn apps_by_name(&self) -> Option<&HashMap<&'a str, Vec<&'a Application>>> {
        let all_apps = self.subjects.all_apps.as_ref()?;
        Some(self.apps_by_name.get_or_init(|| {
            let mut by_name = HashMap::<_, Vec<_>>::new();
            all_apps.iter().for_each(|&app| by_name.entry(app.metadata.name.as_str()).or_default().push(app));
            by_name
        }))
    }

    /// Whether one more Application's resources may be read.
    pub(crate) fn may_check_live(&self) -> bool {
        self.live_checks.replace(self.live_checks.get() + 1) < MOST_LIVE_CHECKS
    }

    /// What is left to go by when the settings cannot be read: nothing has ever written to the object.
    fn is_neglected(&self, meta: &Meta, has_status: bool) -> bool {
        !has_status && meta.creation_timestamp.is_some_and(|created| self.now.duration_since(created) > FIRST_LOOK)
    }
}

/// Whether the object is from a cluster, rather than a manifest that has yet to be applied.
pub(crate) fn is_live(meta: &Meta) -> bool {
    meta.creation_timestamp.is_some() || !meta.uid.is_empty()
}

/// Whether any controller has ever written to the Application.
pub(crate) fn has_status(app: &Application) -> bool {
    app.status.sync.status.is_some() || !app.status.conditions.is_empty() || !app.status.resources.is_empty()
}
