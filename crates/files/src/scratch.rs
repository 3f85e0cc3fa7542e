//! The temporary files and folders that exist now. They may hold credentials, and a signal runs no destructor.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

static PATHS: Mutex<BTreeSet<PathBuf>> = Mutex::new(BTreeSet::new());

fn paths() -> MutexGuard<'static, BTreeSet<PathBuf>> {
    PATHS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Has [`remove_scratch`] remove a path, until this is dropped.
#[derive(Debug)]
pub struct Scratch(PathBuf);

impl Scratch {
    /// Makes something temporary, and lists its path before a signal can come between.
    pub fn make<T: AsRef<Path>>(make: impl FnOnce() -> std::io::Result<T>) -> std::io::Result<(T, Self)> {
        let mut paths = paths();
        let made = make()?;
        let path = made.as_ref().to_owned();
        paths.insert(path.clone());
        Ok((made, Self(path)))
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        paths().remove(&self.0);
    }
}

/// Removes all that is temporary, and lets nothing more be made while `end` ends the process.
pub fn remove_scratch(end: impl FnOnce()) {
    let paths = paths();
    for path in paths.iter() {
        // A `git` that is still writing can get in the way once.
        let _ = fs::remove_file(path).or_else(|_| fs::remove_dir_all(path)).or_else(|_| fs::remove_dir_all(path));
    }
    end();
}
