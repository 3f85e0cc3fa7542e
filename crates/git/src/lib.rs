//! Everything that talks to Git.

mod remotes;
mod runner;
mod tree;
pub mod url;

pub use remotes::{Commit, RemoteError, Remotes};
pub use tree::{Entry, Tree, clean_path};
