//! The narrowest change for each cause: in words for the report, and in steps for `--fix`.

mod advice;
mod amendment;
mod steps;
mod sync;

pub(crate) use self::advice::advise;
pub(crate) use self::steps::add_steps;
