//! Everything that talks to Git.

mod remotes;
mod runner;
mod tree;
pub(crate) mod url;

pub(crate) use remotes::{Commit, RemoteError, Remotes};
pub(crate) use tree::{Entry, Tree, clean_path};
