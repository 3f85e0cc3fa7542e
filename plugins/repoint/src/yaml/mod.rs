//! Edits YAML by the byte, so that comments, quoting, anchors and line endings stay as they are.

mod edit;
mod tree;

pub(crate) use edit::Editor;
#[cfg(test)]
pub(crate) use edit::apply;
pub(crate) use tree::{Node, Scalar, parse};
