//! Whether a controller looks at an object, and so how far its status can be trusted.

mod activity;
mod watch_state;

pub use activity::age_of_view;
use argo_model::SignedDuration;
pub use watch_state::WatchState;

/// A running controller writes the status of a new object within seconds, and so surely within this.
pub const FIRST_LOOK: SignedDuration = SignedDuration::from_mins(1);
