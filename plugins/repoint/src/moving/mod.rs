//! Moves live objects to another revision, repository or project, so that they stay moved.

mod controller_preview;
mod forecast;
mod moved;
mod outcome;
mod rules;
mod steps;
mod tree;
mod watch;

use std::collections::BTreeSet;

use argo_cli::{Analysis, Stage};
use argo_model::application::SyncStatus;
use argo_model::text::{list, near_matches};
use argo_plan::Plan;
use argo_report::{Diagnosis, Finding};
use argo_snapshot::{Gap, Read};
use argocd::source::revision::{or_head, quoted};

pub(crate) use self::forecast::Forecast;
pub(crate) use self::outcome::Outcome;
pub(crate) use self::rules::{REVISION_PASSED_DOWN, WILL_REPOINT, include_values};
use self::tree::Tree;
use crate::fields::{Aspect, Shift, is_expression};
use crate::inputs::Repos;
use crate::objection;
use crate::request::{Change, Filter};
use crate::subject::{self, Subject};

const ADD_PREVIEW: &str =
    "To see what would be pruned, add --preview-prune. The controller then renders the new revision in a dry run.";

/// A move in the cluster, as asked for.
pub(crate) struct Move<'a> {
    pub(crate) change: &'a Change,
    pub(crate) filter: &'a Filter,
    /// Whether the controller may be asked for dry runs.
    pub(crate) previews: bool,
    /// Whether syncs that still apply the old revision are to be ended.
    pub(crate) terminates: bool,
}

impl Move<'_> {
    pub(crate) fn analyse(&self, repos: Repos<'_>, stage: Stage<'_>) -> Read<Analysis> {
        match stage {
            Stage::Before => self.plan(repos, self.previews),
            _ if is_planning(stage) => self.plan(repos, false),
            Stage::After { applied, elapsed } => {
                let mut analysis = watch::watch(repos.snapshot, self.change, applied, elapsed)?;
                // After dry runs, a plan that went out of date is made again from here.
                if self.previews && analysis.waiting_for.is_none() {
                    analysis.plan = self.plan(repos, false)?.plan;
                }
                Ok(analysis)
            }
        }
    }

    fn plan(&self, repos: Repos<'_>, may_preview: bool) -> Read<Analysis> {
        let mut diagnosis = Diagnosis::default();
        let selected = subject::select(repos.snapshot, self.filter, Some(self.change), &mut diagnosis)?;
        let tree = Tree::grow(repos, self.change, self.filter, &selected)?;
        diagnosis.all_clear = match self.change.is_only_of(Aspect::Project) {
            true => format!("Nothing that was selected has to move to {}.", self.change.target()),
            false => format!("Nothing that was selected is on {}.", self.change.of_sources().origin()),
        };
        if let Some(revision) = self.change.shift(Aspect::Revision) {
            self.note_other_spellings(revision, &selected, &mut diagnosis);
            if tree.members.is_empty() {
                repos.snapshot.settled()?;
                self.check_for_typo(revision, &selected, &mut diagnosis)?;
            }
        } else if self.change.is_only_of(Aspect::Project) {
            note_templated_projects(&selected, &mut diagnosis);
        }

        let outdated = rules::outdated_operations(&tree, &selected);
        let ended: Vec<_> = outdated.iter().copied().filter(|app| self.terminates && rules::is_running(app)).collect();
        let steps = steps::of(&tree, &ended);
        let effects = argo_plan::foresee(repos.snapshot, &steps)?;
        let forecast = Forecast { tree: &tree, effects: &effects, outdated: &outdated, terminates: self.terminates };
        let mut analysis = Analysis::from(diagnosis);
        objection::raise(argo_rules::run::<Forecast>(&forecast), &mut analysis);
        let plan = &mut analysis.plan;
        if !plan.refusals.is_empty() {
            return Ok(analysis);
        }
        let previews =
            if may_preview || !self.previews { controller_preview::plan(&tree, &effects)? } else { Plan::default() };
        plan.notes.extend(previews.notes.into_iter().filter(|_| may_preview));
        if may_preview && !previews.steps.is_empty() {
            plan.steps = previews.steps;
            plan.note("The move itself is planned once these dry runs have finished.");
        } else {
            plan.steps = steps;
            plan.notes.extend((!previews.steps.is_empty()).then(|| ADD_PREVIEW.to_owned()));
        }
        Ok(analysis)
    }

    /// Nothing to move is how a finished move looks, and also a mistyped `--from`. An app that is broken tells them apart.
    fn check_for_typo(
        &self,
        Shift { from, to, .. }: &Shift,
        selected: &[Subject<'_>],
        diagnosis: &mut Diagnosis,
    ) -> Read<()> {
        let (mut in_use, mut broken) = (BTreeSet::new(), BTreeSet::new());
        for subject in selected {
            let is_broken = subject.app().is_some_and(|app| app.status.sync.status == Some(SyncStatus::Unknown));
            for field in subject.fields().into_iter().filter(|field| self.filter.admits_repo(field)) {
                let is_other = !field.is_on(to) && !field.is_respelling_of(from);
                let revision = or_head(&field.revision).to_owned();
                broken.extend((is_broken && is_other).then(|| revision.clone()));
                in_use.insert(revision);
            }
        }
        if let Some(near) = near_matches(from, broken.iter().map(String::as_str)).first() {
            let (from, near) = (quoted(from), quoted(near));
            return Err(Gap::failed(format_args!(
                "nothing that was selected is on {from}; did you mean {near}, where an app is Unknown?"
            )));
        }
        if !in_use.is_empty() {
            diagnosis.all_clear += &format!(" In use: {}.", list(in_use.iter().map(|revision| quoted(revision)), 5));
        }
        Ok(())
    }

    fn note_other_spellings(
        &self,
        Shift { from, to, .. }: &Shift,
        selected: &[Subject<'_>],
        diagnosis: &mut Diagnosis,
    ) {
        let respelt = selected.iter().filter_map(|subject| {
            let mut fields = subject.fields().into_iter().filter(|field| self.filter.admits_repo(field));
            let field = fields.find(|field| field.is_respelling_of(from) && !field.is_on(to))?;
            Some((subject.meta().name.as_str(), field.revision))
        });
        let (names, spellings): (Vec<_>, Vec<_>) = respelt.unzip();
        if let Some(spelling) = spellings.first() {
            let gap = Gap::unavailable(format_args!(
                "the revision is spelt {spelling} there, which takes a --from of its own"
            ));
            diagnosis.skip(list(names, 3), &gap);
        }
    }
}

/// Nothing to move would otherwise look like a finished move.
fn note_templated_projects(selected: &[Subject<'_>], diagnosis: &mut Diagnosis) {
    if selected.is_empty() {
        diagnosis.all_clear = "Nothing was selected, so nothing was moved.".to_owned();
    }
    for subject in selected.iter().filter(|it| it.all_fields().iter().any(|field| is_expression(&field.project))) {
        let gap =
            Gap::failed("a template expression is never overwritten; change the value where the generator reads it");
        diagnosis.skip(format!("the project of {}", subject.reference()), &gap);
    }
}

/// Whether no revision has been patched yet. Dry runs may have run.
pub(crate) fn is_planning(stage: Stage<'_>) -> bool {
    match stage {
        Stage::Before => true,
        Stage::After { applied, .. } => applied.iter().all(controller_preview::is_step),
    }
}

/// The findings of a plan that still hold once it has run, without the evidence that has been shown already.
pub(crate) fn lasting(diagnosis: &Diagnosis) -> Vec<Finding> {
    let lasting =
        diagnosis.findings.iter().filter(|finding| rules::LASTING.iter().any(|code| code.name == finding.code));
    lasting.map(|finding| Finding { evidence: Vec::new(), ..finding.clone() }).collect()
}
