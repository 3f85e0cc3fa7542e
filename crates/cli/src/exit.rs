//! The exit codes.

use std::process::ExitCode;

use argo_report::Diagnosis;

use crate::flags::FailOn;

/// How a run ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    /// Nothing at or above `--fail-on` remains.
    Clean = 0,
    /// Something does, or a plan was refused or did not finish.
    Found = 1,
    /// Bad usage, bad input, or the run failed.
    Failed = 2,
    /// Nothing was found, but a read that the answer depends on failed.
    Partial = 3,
}

impl Exit {
    pub(crate) fn of(diagnosis: &Diagnosis, fail_on: FailOn) -> Self {
        match (diagnosis.worst(), fail_on.threshold()) {
            (Some(worst), Some(threshold)) if worst >= threshold => Self::Found,
            _ if diagnosis.is_partial() => Self::Partial,
            _ => Self::Clean,
        }
    }
}

impl From<Exit> for ExitCode {
    fn from(exit: Exit) -> Self {
        Self::from(exit as u8)
    }
}
