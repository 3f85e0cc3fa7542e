//! INT, TERM and HUP. They end the process at once, but for removing what is temporary, unless a plan is running:
//! that first finishes its write, and puts back what it changed only for its own length.

use std::sync::{Mutex, MutexGuard, PoisonError};

struct State {
    is_deferring: bool,
    signal: Option<i32>,
}

fn state() -> MutexGuard<'static, State> {
    static STATE: Mutex<State> = Mutex::new(State { is_deferring: false, signal: None });
    STATE.lock().unwrap_or_else(PoisonError::into_inner)
}

#[cfg(unix)]
pub(crate) fn listen() -> std::io::Result<()> {
    use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM, SIGXFSZ};

    // A handler would undo what `nohup` has asked for.
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let ignored = status.lines().find_map(|line| u64::from_str_radix(line.strip_prefix("SigIgn:")?.trim(), 16).ok());
    let hangup = Some(SIGHUP).filter(|signal| ignored.unwrap_or_default() >> (signal - 1) & 1 == 0);
    let mut signals = signal_hook::iterator::Signals::new([SIGINT, SIGTERM, SIGXFSZ].into_iter().chain(hangup))?;
    std::thread::Builder::new().spawn(move || {
        // Once that one is caught, a write past the limit on a file's size fails as it would on a full disk.
        for signal in signals.forever().filter(|signal| *signal != SIGXFSZ) {
            let mut state = state();
            state.signal = Some(signal);
            if !state.is_deferring {
                end(signal);
            }
        }
    })?;
    Ok(())
}

#[cfg(not(unix))]
pub(crate) fn listen() -> std::io::Result<()> {
    Ok(())
}

/// Runs work that must not be cut short. If a signal comes meanwhile, the process lives until [`end_if_signalled`].
pub(crate) async fn deferred<T>(work: impl Future<Output = T>) -> T {
    state().is_deferring = true;
    let result = work.await;
    let mut state = state();
    state.is_deferring = state.signal.is_some();
    result
}

pub(crate) fn is_signalled() -> bool {
    state().signal.is_some()
}

pub(crate) fn end_if_signalled() {
    state().signal.into_iter().for_each(end);
}

/// By the signal itself, so that a shell's loop stops too.
fn end(signal: i32) {
    argo_files::remove_scratch(|| drop(signal_hook::low_level::emulate_default_handler(signal)));
}
