//! The findings about a backup, and about a cluster set against one. All of them are pure.

pub(crate) mod damage;
pub(crate) mod differences;
pub(crate) mod left_out;
pub(crate) mod namespaces;
pub(crate) mod obstacles;
pub(crate) mod references;

use argo_model::{ObjectRef, text};
use argo_report::{Code, Finding};

/// Every code, for the test that holds them against `docs/codes/backup.md`.
#[cfg(test)]
const CODES: [Code; 16] = [
    damage::EMPTY,
    damage::TRUNCATED,
    damage::ALTERED,
    references::MISSING,
    left_out::WAS_DELETING,
    left_out::LEFT_OUT,
    left_out::PENDING_OPERATION,
    obstacles::NOT_INSTALLED,
    obstacles::NAMESPACE_TERMINATING,
    obstacles::OBJECT_TERMINATING,
    namespaces::DISABLED,
    differences::MISSING,
    differences::OVERWRITES,
    differences::KEPT,
    differences::NOT_IN_BACKUP,
    differences::PRUNE_CASCADES,
];

/// How many objects a sentence names before it counts the rest.
const NAMED: usize = 5;

/// One finding about several objects, if there are any. `summary` gets them as a phrase.
fn about_all(code: Code, objects: Vec<ObjectRef>, summary: impl FnOnce(&str) -> String) -> Option<Finding> {
    let first = objects.first()?.clone();
    Some(Finding::new(code, first, summary(&text::list(&objects, NAMED))).related(objects))
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_code_is_documented() {
        let documented: Vec<_> = argo_report::Catalogue(<crate::Backups as argo_cli::Plugin>::CODES)
            .entries()
            .map(|entry| entry.code)
            .collect();
        assert_eq!(documented, super::CODES.map(|code| code.name));
    }
}
