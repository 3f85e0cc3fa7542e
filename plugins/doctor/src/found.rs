//! Where rules put their results.

use argo_snapshot::{Gap, Read};

use crate::story::Fault;

/// What the rules have found, and the parts of their work that they could not do.
pub(crate) struct Found {
    pub(crate) faults: Vec<Fault>,
    pub(crate) gaps: Vec<(String, Gap)>,
}

impl Found {
    pub(crate) fn push(&mut self, fault: impl Into<Fault>) {
        self.faults.push(fault.into());
    }

    /// The value of a read, or `None` once its gap has been noted.
    pub(crate) fn attempt<T>(&mut self, check: impl Into<String>, read: Read<T>) -> Option<T> {
        read.map_err(|gap| self.gaps.push((check.into(), gap))).ok()
    }
}
