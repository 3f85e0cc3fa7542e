//! The command line that every plugin shares: flags, input, output, consent and exit codes.

mod consent;
mod exit;
mod flags;
mod input;
mod invocation;
mod output;
mod plugin;
mod remedy;
mod session;

pub use exit::Exit;
pub use flags::{ChangeFlags, parse_duration};
pub use input::Reading;
pub use plugin::{Plugin, command, main};
pub use remedy::{Analysis, Stage};
pub use session::Session;
