//! What a move would do, and why it may have to be refused.

mod appset_owned;
mod external_owner;
mod losses;
mod old_in_git;
mod operation;
mod parent_reverts;
mod passed_down;
mod target;
mod will_repoint;

use argo_report::Code;

pub(super) use self::operation::{outdated_finding, outdated_operations};
pub(crate) use self::passed_down::REVISION_PASSED_DOWN;
pub(crate) use self::will_repoint::WILL_REPOINT;
use super::forecast::Forecast;
use super::tree::Tree;

/// A rule passes over what an earlier one has found deleted or contested, so the order matters.
const RULES: [fn(&Tree<'_>, &mut Forecast); 9] = [
    target::check_revision,
    losses::check,
    target::check_sources,
    old_in_git::check,
    parent_reverts::check,
    appset_owned::check,
    passed_down::check,
    external_owner::check,
    will_repoint::check,
];

/// The warnings that a patch does not settle.
pub(super) const LASTING: [Code; 2] = [parent_reverts::PARENT_REVERTS, external_owner::EXTERNAL_OWNER];

pub(super) fn run(tree: &Tree<'_>, forecast: &mut Forecast) {
    RULES.iter().for_each(|rule| rule(tree, forecast));
}
