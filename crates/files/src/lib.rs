//! Reads manifests as people save them, and writes private files safely.
//!
//! Input goes through four stages: `encoding` turns bytes into text, `banner` cuts away what Helm prints around
//! its manifests, `json` or `yaml` parses the rest, and `objects` picks out the Kubernetes objects.
//!
//! No error or reason from this crate quotes its input, since any file may hold a Secret.

mod banner;
mod checkout;
mod document;
mod dump;
mod encoding;
mod error;
mod folder;
mod head;
mod input;
mod json;
pub mod limits;
mod list_splitter;
mod objects;
mod scratch;
mod unread;
mod walk;
mod write;
mod yaml;

pub use document::{Document, Holds, Loaded, Origin, PassedOver};
pub use dump::{Dump, Span};
pub use error::FileError;
pub use folder::{is_manifest, mentions_kind};
pub use head::{Head, HeadMeta};
pub use input::{STDIN, decode_text, is_pipe, parse, parse_value, read, read_raw};
pub use list_splitter::{ListSplitter, SplitError};
pub use scratch::{Scratch, remove_scratch};
pub use unread::is_sops;
pub use walk::{Aside, Found, checkout_files, walk};
pub use write::{PrivateFile, replace_contents, write_private};
pub use yaml::{to_yaml, tree};
