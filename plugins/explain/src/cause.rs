//! A finding about one app, with what `--fix` and a fleet report need to know about it.

use argo_model::ObjectRef;
use argo_model::application::IgnoreDifferences;
use argo_plan::Target;
use argo_report::{Finding, Fix};

use crate::field::Path;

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
    /// Sync the whole app, though a person has rolled it back.
    UndoRollback,
    /// Add a sync option, then sync the whole app.
    SyncWith(&'static str),
    /// Sync one resource, over a change by hand.
    Restore(ObjectRef),
    Prune(Vec<ObjectRef>),
    /// End the running sync.
    Terminate,
    HardRefresh,
}

pub(crate) struct Cause {
    pub(crate) finding: Finding,
    pub(crate) remedy: Option<Remedy>,
    /// The cause in words that name no app. Causes that agree in these are one block of a fleet report.
    pub(crate) shared_summary: Option<String>,
    /// One fix for all those apps.
    pub(crate) shared_fix: Option<Fix>,
}

impl From<Finding> for Cause {
    fn from(finding: Finding) -> Self {
        Self { finding, remedy: None, shared_summary: None, shared_fix: None }
    }
}

impl Cause {
    /// A cause whose own summary names no app.
    pub(crate) fn common(finding: Finding) -> Self {
        Self { shared_summary: Some(finding.summary.clone()), ..finding.into() }
    }

    pub(crate) fn shared_as(finding: Finding, summary: impl Into<String>) -> Self {
        Self { shared_summary: Some(summary.into()), ..finding.into() }
    }

    pub(crate) fn remedy(self, remedy: impl Into<Option<Remedy>>) -> Self {
        Self { remedy: remedy.into(), ..self }
    }
}
