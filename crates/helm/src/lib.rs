//! Helm's release records, and how live objects differ from a release's manifest.
//!
//! A record can be most of a megabyte and holds the release's values and Secrets. So an analysis lists
//! [`revisions`] by their labels, and a query reads the one [`Release`] that it needs and returns only a conclusion.

mod drift;
mod release;
mod revision;

pub use drift::{Difference, differences, field_name};
pub use release::{ApplyMethod, Chart, Release};
pub use revision::{Revision, Storage, releases, revisions};
