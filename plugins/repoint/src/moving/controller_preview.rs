//! The controller's dry run, which renders the new revision with Argo CD's own tools and credentials.

use argo_model::application::Phase;
use argo_model::{Application, ObjectRef, SignedDuration};
use argo_plan::{Action, Change, Check, Step, Target, Undo, Until};
use serde_json::json;

use super::forecast::Forecast;
use super::mover::Mover;
use super::tree::{Tree, is_in_git};
use crate::revision::{or_head, quoted};

const OPERATION: &str = "/operation";
const INITIATOR: &str = "kubectl argo-repoint";
/// An older result may describe resources that have since changed.
const FRESH: SignedDuration = SignedDuration::from_mins(10);

/// Starts a dry run of each Application that needs one and can have one, then waits for them all.
pub(super) fn steps(tree: &Tree<'_>, forecast: &Forecast) -> Vec<Step> {
    let movers = forecast.unpreviewed.iter().filter_map(|object| tree.get(object));
    let apps = movers.filter_map(|mover| Some((mover, mover.subject.app().filter(|app| app.operation.is_none())?)));
    let pairs = apps.filter_map(|(mover, app)| {
        let revisions = revisions(tree, mover, app)?;
        // Never the source itself: auto-sync would take the dry run for the real one, and skip that.
        let sync = match revisions.as_slice() {
            [revision] if app.spec.sources.is_empty() => json!({"dryRun": true, "prune": true, "revision": revision}),
            _ => json!({"dryRun": true, "prune": true, "revisions": revisions}),
        };
        let start =
            Change::replace(OPERATION, None::<bool>, json!({"initiatedBy": {"username": INITIATOR}, "sync": sync}));
        let summary = format!(
            "Dry-run {} at {}, which replaces the record of its last sync",
            mover.object,
            quoted(&tree.change.to)
        );
        let finished = Action::Await(Until::Holds { all: vec![Check::absent(OPERATION)], then: Vec::new() });
        let wait = Step::new(format!("Wait for the dry run of {}", mover.object), Target::of(app), finished);
        Some((Step::patch(summary, Target::of(app), [start]).undo(Undo::Nothing), wait))
    });
    let (starts, waits): (Vec<Step>, Vec<Step>) = pairs.unzip();
    [starts, waits].concat()
}

pub(super) fn is_step(step: &Step) -> bool {
    match &step.action {
        Action::Patch(changes) => matches!(changes.as_slice(), [Change::Replace { path, .. }] if path == OPERATION),
        action => matches!(action, Action::Await(_)),
    }
}

/// What a recent, successful dry run of exactly this move would prune.
pub(super) fn result(tree: &Tree<'_>, mover: &Mover<'_>, app: &Application) -> Option<Vec<ObjectRef>> {
    let state = app.status.operation_state.as_deref()?;
    let (asked, result) = (state.operation.sync.as_ref()?, state.sync_result.as_ref()?);
    // After a failed dry run, the resources of the sync before it are still listed.
    let is_usable = state.phase == Phase::Succeeded
        && asked.dry_run
        && asked.prune
        && asked.all_revisions() == revisions(tree, mover, app)?
        && tree.repos.snapshot.now().duration_since(state.finished_at?) < FRESH;
    let has_moved_on = mover.sources_after(tree.change).iter().zip(result.all_revisions()).any(|(source, rendered)| {
        let refs = is_in_git(source).then(|| tree.repos.refs(&source.repo_url).ok()).flatten();
        refs.is_some_and(|refs| {
            refs.resolve(&source.target_revision).tip().is_some_and(|tip| !tip.commit.starts_with(rendered))
        })
    });
    let pruned = result.resources.iter().filter(|resource| resource.status == "Pruned");
    (is_usable && !has_moved_on).then(|| pruned.map(|resource| resource.reference()).collect())
}

/// The revision of each source after the move. `None` if more than revisions change, which a dry run cannot show.
fn revisions(tree: &Tree<'_>, mover: &Mover<'_>, app: &Application) -> Option<Vec<String>> {
    let changes_options = mover.moves_values(tree.change) || mover.gets_other_options;
    let is_expressible = app.spec.source_hydrator.is_none() && !changes_options && mover.changes_only_revisions();
    let sources = mover.sources_after(tree.change);
    is_expressible.then(|| sources.iter().map(|source| or_head(&source.target_revision).to_owned()).collect())
}
