//! Opens the file that a command was given.

use std::path::Path;

use anyhow::Result;
use argo_files::is_pipe;
use argo_report::Finding;

use crate::archive::{self, Backup, Keys, Lock};
use crate::rules::damage;

/// A file that is whole.
pub(super) struct Opened {
    /// What to call it.
    pub name: String,
    pub backup: Backup,
    /// Protects another file as this one was.
    pub lock: Lock,
}

/// Reads, decrypts and checks a file, or `-`. The inner error is the finding about a damaged one.
pub(super) fn open(path: &Path, keys: &Keys) -> Result<Result<Opened, Finding>> {
    let name = if is_pipe(path) { argo_files::STDIN.to_owned() } else { path.display().to_string() };
    let decrypted = keys.open(&name, argo_files::read_raw(path)?);
    match decrypted.and_then(|(plain, lock)| Ok((archive::read(&name, &plain)?, lock))) {
        Ok((backup, lock)) => Ok(Ok(Opened { name, backup, lock })),
        Err(error) => damage::check(&name, error).map(Err),
    }
}
