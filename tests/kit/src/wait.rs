//! Waiting for a cluster to catch up.

use std::thread::sleep;
use std::time::{Duration, Instant};

/// Long enough for a busy machine. Only a failing test waits this long.
pub(crate) const PATIENCE: Duration = Duration::from_secs(180);
const INTERVAL: Duration = Duration::from_millis(300);

/// Polls until `check` holds. `what` completes the sentence "gave up waiting for ...".
#[track_caller]
pub fn await_that(what: &str, mut check: impl FnMut() -> bool) {
    await_some(what, || check().then_some(()));
}

/// Polls until `check` has a value.
#[track_caller]
pub fn await_some<T>(what: &str, check: impl FnMut() -> Option<T>) -> T {
    let Some(value) = poll(check) else { panic!("gave up waiting for {what}") };
    value
}

pub(crate) fn poll<T>(mut check: impl FnMut() -> Option<T>) -> Option<T> {
    let deadline = Instant::now() + PATIENCE;
    loop {
        let value = check();
        if value.is_some() || Instant::now() > deadline {
            return value;
        }
        sleep(INTERVAL);
    }
}
