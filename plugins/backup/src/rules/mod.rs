//! The findings about a backup, and about a cluster set against one. All of them are pure.

pub(crate) mod damage;
pub(crate) mod differences;
pub(crate) mod left_out;
pub(crate) mod namespaces;
pub(crate) mod obstacles;
pub(crate) mod references;

use argo_model::{ObjectRef, text};
use argo_report::{Code, Finding};

/// How many objects a sentence names before it counts the rest.
const NAMED: usize = 5;

/// One finding about several objects, if there are any. `summary` gets them as a phrase.
fn about_all(code: Code, objects: Vec<ObjectRef>, summary: impl FnOnce(&str) -> String) -> Option<Finding> {
    let first = objects.first()?.clone();
    Some(Finding::new(code, first, summary(&text::list(&objects, NAMED))).related(objects))
}
