//! Limits how many tests have a lab of their own at once.

use std::sync::{Condvar, Mutex};

/// Enough for one to work while another waits for its cluster.
const MOST: usize = 2;

static TAKEN: Mutex<usize> = Mutex::new(0);
static FREED: Condvar = Condvar::new();

/// The right to run a lab, until it is dropped.
pub(crate) struct Turn;

impl Turn {
    pub(crate) fn take() -> Self {
        *FREED.wait_while(TAKEN.lock().expect("no panic holds it"), |taken| *taken >= MOST).expect("the same") += 1;
        Self
    }
}

impl Drop for Turn {
    fn drop(&mut self) {
        *TAKEN.lock().expect("no panic holds it") -= 1;
        FREED.notify_one();
    }
}
