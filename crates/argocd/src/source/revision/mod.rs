//! How Argo CD turns a revision into a commit. Nothing here does I/O.

mod range;
mod refs;
mod resolve;
mod successor;
mod version;

pub use refs::Refs;
pub use resolve::{
    Resolution, Tip, is_full_commit, is_version_or_range, looks_like_commit, or_head, quoted, short_name,
};
pub use successor::{Reason, Successor};
