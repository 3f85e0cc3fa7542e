//! Findings, and the reports that show them as text, JSON or SARIF.

pub mod json;
pub mod sarif;
pub mod text;
pub mod tree;

mod catalogue;
mod diagnosis;
mod finding;
mod page;
mod section;

pub use catalogue::{Catalogue, Entry};
pub use diagnosis::{Diagnosis, Rule, Skipped};
pub use finding::{Code, Confidence, Finding, Fix, Severity};
pub use page::{Page, Tone};
pub use section::{Block, Line, Position, Section};
