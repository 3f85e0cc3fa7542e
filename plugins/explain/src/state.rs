//! One Application under examination: what every rule is handed.

use std::cell::{OnceCell, RefCell};

use argo_model::application::{HealthStatus, OperationState, Phase, ResourceResult, SyncStatus};
use argo_model::{Application, Digested, KindView, ObjectRef, Timestamp, View, kinds, names};
use argo_snapshot::{Cause, Gap, Mode, Read, ReadExt, Snapshot};
use argocd::source::revision::short_revisions;
use argocd::{Install, Installs, Project, destination};

use crate::cluster::schema::Crd;
use crate::drift::Drift;
use crate::evidence::{self, AppDetail, Comparison, Judged, LiveFacts, LiveObject, Route};
use crate::question::{Chosen, Question};

/// The compare option that has the API server predict each resource, defaults and webhooks included.
pub(crate) const SERVER_SIDE_DIFF: &str = "ServerSideDiff=true";

pub(crate) struct AppState<'a> {
    pub(crate) snapshot: Snapshot<'a>,
    pub(crate) installs: &'a Installs<'a>,
    pub(crate) install: &'a Install<'a>,
    pub(crate) app: &'a Application,
    pub(crate) question: &'a Question,
    pub(crate) drifts: OnceCell<Read<Vec<Drift<'a>>>>,
    /// Inputs that the rules did without, each with what it was wanted for.
    gaps: RefCell<Vec<(&'static str, Gap)>>,
}

impl<'a> AppState<'a> {
    pub(crate) fn new(
        snapshot: Snapshot<'a>,
        question: &'a Question,
        installs: &'a Installs<'a>,
        app: &'a Application,
    ) -> Self {
        let (drifts, gaps) = Default::default();
        Self { snapshot, installs, install: installs.for_app(app), app, question, drifts, gaps }
    }

    /// Whether the user named one app, which is worth more requests than one app of a fleet.
    pub(crate) fn is_named(&self) -> bool {
        self.question.is_named()
    }

    /// The app's name for prose, with its namespace only outside Argo CD's own.
    pub(crate) fn name(&self) -> String {
        let meta = &self.app.metadata;
        if meta.namespace == self.install.home { meta.name.clone() } else { self.app.reference().qualified_name() }
    }

    pub(crate) fn is(&self, status: SyncStatus) -> bool {
        self.app.status.sync.status == Some(status)
    }

    /// Whether its health is worth following down to the Pods.
    pub(crate) fn is_ailing(&self) -> bool {
        matches!(self.question.chosen, Chosen::Resource(_))
            || matches!(
                self.app.status.health.status,
                Some(HealthStatus::Degraded | HealthStatus::Progressing | HealthStatus::Missing)
            )
    }

    /// Whether mere waiting that began then counts as a fault.
    pub(crate) fn is_overdue(&self, since: Option<Timestamp>) -> bool {
        // A dump may be read long after it was saved, and was saved no later than its next comparison.
        let saved = self.app.status.reconciled_at.filter(|_| self.snapshot.mode() == Mode::Files);
        let age = since.map(|since| saved.unwrap_or(self.snapshot.now()).duration_since(since));
        self.app.status.health.status == Some(HealthStatus::Degraded)
            || self.question.stuck_after.is_zero()
            || age.is_some_and(|age| age >= self.question.stuck_after)
    }

    pub(crate) fn judged(&self) -> Read<Option<&'a [Judged]>> {
        evidence::judged(self.snapshot, self.app, &self.install.home)
    }

    /// The commits that were last compared, shortened.
    pub(crate) fn revision(&self) -> String {
        short_revisions(self.app.status.sync.all_revisions())
    }

    /// The running or last sync, unless it was only a preview.
    pub(crate) fn last_sync(&self) -> Option<&'a OperationState> {
        let state = self.app.status.operation_state.as_deref();
        state.filter(|state| !state.operation.sync.as_ref().is_some_and(|sync| sync.dry_run))
    }

    /// The sync that failed, or that is between retries.
    pub(crate) fn failed_sync(&self) -> Option<&'a OperationState> {
        self.last_sync().filter(|sync| match sync.phase {
            Phase::Failed | Phase::Error => self.app.operation.is_none(),
            Phase::Running => sync.retry_count > 0,
            _ => false,
        })
    }

    pub(crate) fn failed_results(&self) -> impl Iterator<Item = &'a ResourceResult> + use<'a> {
        let results =
            self.failed_sync().and_then(|sync| sync.sync_result.as_ref()).into_iter().flat_map(|it| &it.resources);
        results
            .filter(|result| result.status == "SyncFailed" || matches!(result.hook_phase, Phase::Failed | Phase::Error))
    }

    pub(crate) fn is_syncing(&self) -> bool {
        self.app.operation.is_some()
            || self.last_sync().is_some_and(|state| matches!(state.phase, Phase::Running | Phase::Terminating))
    }

    /// Whether a failed sync is waiting for its next attempt, so that none of its hooks is running.
    pub(crate) fn is_between_retries(&self) -> bool {
        self.last_sync()
            .is_some_and(|state| state.phase == Phase::Running && state.message.contains("Retrying attempt"))
    }

    pub(crate) fn has_compare_option(&self, option: &str) -> bool {
        self.app.metadata.has_option(names::COMPARE_OPTIONS, option)
    }

    pub(crate) fn diffs_on_server(&self) -> bool {
        let for_all = self.install.parameters.and_then(|map| map.get("controller.diff.server.side")) == Some("true");
        (for_all || self.has_compare_option(SERVER_SIDE_DIFF)) && !self.has_compare_option("ServerSideDiff=false")
    }

    /// The routes by which the differing fields were learnt.
    pub(crate) fn routes(&self) -> impl Iterator<Item = Route> {
        self.drifts.get().into_iter().flatten().flatten().map(|drift| drift.route)
    }

    pub(crate) fn comparison(&self, sought_field: Option<&str>) -> Read<Option<&'a Comparison>> {
        let comparison =
            evidence::comparison(self.snapshot, &self.question.evidence, self.app, &self.install.home, sought_field);
        self.noting("Argo CD's comparison (the only sign of Git's new values and of unstable renders)", comparison)
    }

    pub(crate) fn detail(&self) -> Read<Option<&'a AppDetail>> {
        let meta = &self.app.metadata;
        let detail = self.snapshot.get_as::<Digested<AppDetail>>(&kinds::APPLICATION, &meta.namespace, &meta.name);
        Ok(self.noting("what the last sync applied", detail)?.flatten().map(|detail| &detail.digest))
    }

    /// Whether the resource was last applied from the very commits and values that Git has now.
    pub(crate) fn has_applied(&self, object: &ObjectRef) -> Read<bool> {
        Ok(self.detail()?.is_some_and(|detail| detail.deployment_is_current || detail.has_just_applied(object)))
    }

    pub(crate) fn project(&self) -> Read<Option<Project<'a>>> {
        let project = self.install.project(self.snapshot, self.app.spec.project_name());
        Ok(self.noting("the project's windows and permissions", project)?.flatten())
    }

    pub(crate) fn destination(&self) -> Read<Snapshot<'a>> {
        destination(self.snapshot, self.app)
    }

    /// An object in the destination cluster.
    pub(crate) fn deployed<T: View>(&self, object: &ObjectRef) -> Read<Option<&'a T>> {
        let there = self.destination()?;
        match there.kind(object.group(), &object.kind)? {
            // Fields move between versions, so an object is read at the version that Git uses.
            Some(kind) if kind.version != object.version() && !object.version().is_empty() => {
                let as_in_git = argo_model::Kind { version: object.version().to_owned().into(), ..kind.clone() };
                let found = there.get_as(&as_in_git, &object.namespace, &object.name).if_readable()?;
                found.map_or_else(|| there.get_ref(object), Ok)
            }
            _ => there.get_ref(object),
        }
    }

    pub(crate) fn live(&self, object: &ObjectRef) -> Read<Option<&'a LiveFacts>> {
        // An inspection is many times larger, and only a difference needs one. An older capture has nothing else.
        if !self.is(SyncStatus::OutOfSync) {
            match self.deployed::<Digested<LiveFacts>>(object) {
                Err(gap) if gap.cause == Cause::NotCaptured => {}
                live => return Ok(live?.map(|live| &live.digest)),
            }
        }
        Ok(self.deployed::<LiveObject>(object)?.map(|live| &live.digest.facts))
    }

    /// The CRD of an object's kind, in the destination cluster.
    pub(crate) fn crd(&self, object: &ObjectRef) -> Read<Option<&'a Crd>> {
        let there = self.destination()?;
        there.kind(object.group(), &object.kind)?.map_or(Ok(None), |kind| there.get("", &kind.resource()))
    }

    /// Carries on without an input that cannot be read, and has the report say so.
    pub(crate) fn noting<T>(&self, check: &'static str, read: Read<T>) -> Read<Option<T>> {
        read.inspect_err(|gap| self.gaps.borrow_mut().push((check, gap.clone()))).if_readable()
    }

    pub(crate) fn take_gaps(&self) -> Vec<(&'static str, Gap)> {
        self.gaps.take()
    }
}
