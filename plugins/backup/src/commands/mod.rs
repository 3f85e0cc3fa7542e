//! The four commands.

mod create;
mod diff;
mod opened;
mod overview;
mod previous;
mod restore;
mod target;
mod verify;

use anyhow::Result;
use argo_cli::{ChangeFlags, Exit, Session};
use argo_report::{Diagnosis, Finding};

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Save settings, Secrets, projects, apps and sets to a file
    Create(create::Create),
    /// Check that a backup is whole; needs no cluster
    Verify(verify::Verify),
    /// Compare a backup with the cluster, without showing any secret
    Diff(diff::Diff),
    /// Bring back all or part of a backup, or of an `argocd admin export`
    Restore(restore::Restore),
}

impl Command {
    pub(crate) async fn run(self, session: &Session, change: &ChangeFlags) -> Result<Exit> {
        match self {
            Self::Create(create) => create.run(session, change.dry_run).await,
            Self::Verify(verify) => verify.run(session),
            Self::Diff(diff) => diff.run(session).await,
            Self::Restore(restore) => restore.run(session, change).await,
        }
    }
}

/// Ends a command that could not do its job. `--ignore` and `--fail-on` cannot turn that into a success.
fn refuse(session: &Session, finding: Finding) -> Result<Exit> {
    session.report(Diagnosis { findings: vec![finding], ..Diagnosis::default() })?;
    Ok(Exit::Found)
}
