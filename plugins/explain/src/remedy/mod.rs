//! From causes to `--fix`: the narrowest change for each, and whether it worked.

mod advice;
mod amendment;
mod outcome;
mod steps;
mod sync;

use argo_cli::Analysis;
use argo_model::ObjectRef;
use argo_model::application::IgnoreDifferences;
use argo_plan::{Plan, Target};
use argo_snapshot::{Read, Snapshot};

pub(crate) use self::advice::advise;
pub(crate) use self::outcome::outcome;
use crate::field::Path;
use crate::survey::{Question, Subjects, examine};

/// What would end one cause.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Remedy {
    /// Have the API server predict each resource.
    ServerSideDiff,
    /// Leave these fields to whoever writes them.
    Ignore {
        object: ObjectRef,
        fields: Vec<Path>,
    },
    /// Replace one `ignoreDifferences` rule.
    CorrectRule {
        index: usize,
        rule: IgnoreDifferences,
    },
    /// Mark a live object, which has these compare options, as one that may stay.
    Overlook {
        target: Box<Target>,
        options: Option<String>,
    },
    /// Sync the whole app.
    Sync,
    /// Add a sync option, then sync the whole app.
    SyncWith(&'static str),
    /// Sync one resource, over a change by hand.
    Restore(ObjectRef),
    Prune(Vec<ObjectRef>),
    /// End the running sync.
    Terminate,
    HardRefresh,
}

/// The diagnosis, and the plan for every cause whose code is not ignored.
pub(crate) fn propose(
    snapshot: Snapshot<'_>,
    question: &Question,
    is_ignored: &dyn Fn(&str) -> bool,
) -> Read<Analysis> {
    let subjects = Subjects::find(snapshot, question)?;
    let (mut plan, mut planned) = (Plan::default(), Ok(()));
    let diagnosis = examine(snapshot, question, &subjects, |case, causes| {
        let wanted = causes.iter().filter(|cause| !is_ignored(cause.finding.code));
        let remedies: Vec<&Remedy> = wanted.filter_map(|cause| cause.remedy.as_ref()).collect();
        if let Err(gap) = steps::add(case, &remedies, &mut plan) {
            planned = Err(gap);
        }
    });
    planned?;
    if plan.is_empty() && plan.notes.is_empty() && diagnosis.worst() > Some(argo_report::Severity::Info) {
        plan.note("--fix has nothing to apply here. Each finding above says what to do instead.");
    }
    Ok(Analysis { plan, ..diagnosis.into() })
}
