//! Moves a revision in the files of a checkout.

mod diff;
mod edit;
pub(crate) mod mention;
#[cfg(test)]
mod tests;

pub(crate) use diff::{ChangedLine, changed_lines};
pub(crate) use edit::Edit;
