//! What a move would do, and why it may have to be refused.

mod appset_owned;
mod external_owner;
mod losses;
mod mirror;
mod old_in_git;
mod operation;
mod parent_reverts;
mod passed_down;
mod target;
mod will_repoint;

use argo_report::Code;
use argo_rules::{Rule, RuleSet};

pub(super) use self::operation::{is_running, outdated_finding, outdated_operations};
pub(crate) use self::passed_down::{REVISION_PASSED_DOWN, include_values};
pub(crate) use self::will_repoint::WILL_REPOINT;
use super::forecast::Forecast;
use crate::objection::MoveFinding;

/// A rule passes over what an earlier one has contested, so the order matters.
impl RuleSet for Forecast<'static> {
    type Subject<'a> = Forecast<'a>;
    type Found<'a> = MoveFinding;
    const RULES: &'static [Rule<Self>] = &[
        operation::RULE,
        target::REVISION_RULE,
        target::ADMISSION_RULE,
        losses::RULE,
        target::SOURCES_RULE,
        old_in_git::RULE,
        parent_reverts::RULE,
        appset_owned::RULE,
        passed_down::RULE,
        external_owner::RULE,
        mirror::RULE,
        will_repoint::RULE,
    ];
}

/// The warnings that a patch does not settle.
pub(super) const LASTING: [Code; 2] = [parent_reverts::PARENT_REVERTS, external_owner::EXTERNAL_OWNER];
