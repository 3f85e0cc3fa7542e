//! Why an input is not known. "Not known" is never the same as "absent".

use std::fmt;

use argo_cluster::ApiError;
use argo_model::redact;
use serde::{Deserialize, Serialize};

/// An input, or why it is not known. An object that is known not to exist is `Ok(None)`.
pub type Read<T> = Result<T, Gap>;

/// An input that is not known, with the reason in one sentence.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Gap {
    /// What kind of gap it is.
    pub cause: Cause,
    /// The reason, fit to print.
    pub reason: String,
}

/// The kinds of [`Gap`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Cause {
    /// Not fetched yet. The analysis will run again, so this never reaches a report.
    Pending,
    /// The cluster does not serve the kind.
    NotInstalled,
    /// This source does not have it, and need not: a kind that is not in the files, or a cache miss.
    Unavailable,
    /// The capture was made for another question.
    NotCaptured,
    /// The user may not read it.
    Forbidden,
    /// The read failed.
    Failed,
}

impl Gap {
    /// A gap that is listed as skipped, and leaves the exit code alone.
    pub fn unavailable(reason: impl fmt::Display) -> Self {
        Self::new(Cause::Unavailable, reason)
    }

    /// A gap that rules out a clean bill.
    pub fn failed(reason: impl fmt::Display) -> Self {
        Self::new(Cause::Failed, reason)
    }

    pub(crate) fn new(cause: Cause, reason: impl fmt::Display) -> Self {
        Self { cause, reason: redact::urls(&reason.to_string()).into_owned() }
    }

    pub(crate) fn pending() -> Self {
        Self { cause: Cause::Pending, reason: String::new() }
    }

    /// Whether the input is merely still to be fetched.
    pub fn is_pending(&self) -> bool {
        self.cause == Cause::Pending
    }

    /// Whether a read failed, so that finding nothing proves nothing.
    pub fn is_failure(&self) -> bool {
        matches!(self.cause, Cause::NotCaptured | Cause::Forbidden | Cause::Failed)
    }

    /// The same gap, for evidence that the answer does not depend on: listed as skipped, but no failure.
    #[must_use]
    pub fn optional(self) -> Self {
        if self.is_failure() { Self { cause: Cause::Unavailable, ..self } } else { self }
    }
}

impl From<ApiError> for Gap {
    fn from(error: ApiError) -> Self {
        match error {
            ApiError::Forbidden { .. } => Self::new(Cause::Forbidden, error),
            ApiError::NotServed { .. } => Self::new(Cause::NotInstalled, error),
            _ => Self::failed(error),
        }
    }
}

impl fmt::Display for Gap {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.reason)
    }
}

impl std::error::Error for Gap {}

/// Ways to carry on past a [`Gap`].
pub trait ReadExt<T> {
    /// Reads a kind that the cluster does not serve as having no objects, which is true.
    fn or_empty(self) -> Read<T>
    where
        T: Default;

    /// For an input that only adds detail: waits for it if it is pending, and does without it otherwise.
    fn if_readable(self) -> Read<Option<T>>;
}

impl<T> ReadExt<T> for Read<T> {
    fn or_empty(self) -> Self
    where
        T: Default,
    {
        self.or_else(|gap| if gap.cause == Cause::NotInstalled { Ok(T::default()) } else { Err(gap) })
    }

    fn if_readable(self) -> Read<Option<T>> {
        self.map(Some).or_else(|gap| if gap.is_pending() { Err(gap) } else { Ok(None) })
    }
}
