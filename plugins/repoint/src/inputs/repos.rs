//! Git repositories as a rule sees them.

use std::rc::Rc;
use std::sync::Arc;

use argo_model::ObjectRef;
use argo_model::application::Source;
use argo_snapshot::{Fetch, Gap, Query, Read, Snapshot};

use super::contents::{Contents, ContentsOf, Declared};
use super::generated::GeneratedBy;
use super::options::OptionsDiffer;
use crate::fields::Place;
use crate::git::{Commit, RemoteError, Remotes, url};
use crate::revision::{Refs, Resolution, Tip, is_full_commit, or_head};
use crate::template::Parameters;

/// The way to the repositories, unless `--no-remote` closed it.
#[derive(Clone, Debug)]
pub(crate) struct Access(pub(crate) Option<Rc<Remotes>>);

impl Access {
    fn remotes(&self) -> Read<&Remotes> {
        self.0.as_deref().ok_or_else(|| Gap::unavailable("not checked, because of --no-remote"))
    }
}

/// A snapshot that can also be asked about Git.
#[derive(Clone, Copy)]
pub(crate) struct Repos<'a> {
    pub(crate) snapshot: Snapshot<'a>,
    pub(crate) access: &'a Access,
}

impl<'a> Repos<'a> {
    pub(crate) fn refs(self, repo: &str) -> Read<&'a Refs> {
        self.snapshot.ask(RefsOf { access: self.access.clone(), repo: repo.to_owned() })
    }

    /// What Argo CD would make of a revision. A full commit id that no ref holds is looked for by fetching it.
    pub(crate) fn verify(self, repo: &str, revision: &str) -> Read<Resolution> {
        match self.refs(repo)?.resolve(revision) {
            Resolution::AssumedCommit => {
                let at = self.locate(repo, revision)?;
                let tip = at.tip.clone();
                Ok(if *self.snapshot.ask(Exists(at))? { Resolution::Found(tip) } else { Resolution::Missing })
            }
            resolution => Ok(resolution),
        }
    }

    /// What a source holds at its revision. `name` is the revision whose mentions are wanted.
    pub(crate) fn contents(self, source: &Source, name: &str) -> Read<&'a Contents> {
        self.snapshot.ask(ContentsOf::new(self.locate(&source.repo_url, &source.target_revision)?, source, name))
    }

    /// Whether a manifest in a source gives the live object other Helm, Kustomize or plugin options than it has.
    pub(crate) fn options_differ(self, source: &Source, declared: &Declared, live: &ObjectRef) -> Read<bool> {
        let at = self.locate(&source.repo_url, &source.target_revision)?;
        self.snapshot.ask(OptionsDiffer::new(at, declared, live)).copied()
    }

    /// The values of `keys` for each item that a Git generator yields at a revision.
    pub(crate) fn generated(self, generator: &Place<'_>, revision: &str, keys: Vec<String>) -> Read<&'a [Parameters]> {
        let at = self.locate(generator.text("repoURL"), revision)?;
        self.snapshot.ask(GeneratedBy::new(at, generator, keys)).map(Vec::as_slice)
    }

    fn locate(self, repo: &str, revision: &str) -> Read<At> {
        let tip = match self.refs(repo)?.resolve(revision) {
            Resolution::Found(tip) | Resolution::ShadowedBranch { tag: tip, .. } => tip,
            Resolution::AssumedCommit if is_full_commit(revision) => {
                Tip { name: revision.into(), commit: revision.into() }
            }
            Resolution::AssumedCommit => {
                return Err(Gap::failed(format_args!(
                    "{revision} is no ref, and only a full commit id can be fetched"
                )));
            }
            Resolution::SharedName(_) | Resolution::Missing => {
                return Err(Gap::unavailable(format_args!("{} does not name one commit", or_head(revision))));
            }
        };
        Ok(At { access: self.access.clone(), repo: repo.to_owned(), tip })
    }
}

/// One commit of one repository.
pub(super) struct At {
    access: Access,
    repo: String,
    tip: Tip,
}

impl At {
    pub(super) fn key(&self) -> String {
        format!("{} at {}", url::normalised(&self.repo), self.tip.commit)
    }

    pub(super) async fn fetch(&self) -> Read<Arc<Commit>> {
        self.access.remotes()?.commit(&self.repo, &self.tip).await.map_err(unread)
    }

    pub(super) async fn read(&self, commit: &Commit, ids: &[&str]) -> Read<Vec<Vec<u8>>> {
        self.access.remotes()?.read(commit, ids).await.map_err(unread)
    }
}

fn unread(error: RemoteError) -> Gap {
    Gap::failed(format_args!("not checked: {error}"))
}

struct RefsOf {
    access: Access,
    repo: String,
}

impl Query for RefsOf {
    type Answer = Refs;

    /// Spellings that Argo CD takes for one repository share a key, and so one `git ls-remote`.
    fn key(&self) -> String {
        format!("git refs of {}", url::normalised(&self.repo))
    }

    async fn fetch(&self, _: Fetch<'_>) -> Read<Refs> {
        self.access.remotes()?.refs(&self.repo).await.map_err(unread)
    }
}

struct Exists(At);

impl Query for Exists {
    type Answer = bool;

    fn key(&self) -> String {
        format!("git has {}", self.0.key())
    }

    async fn fetch(&self, _: Fetch<'_>) -> Read<bool> {
        match self.0.access.remotes()?.commit(&self.0.repo, &self.0.tip).await {
            Err(RemoteError::NoSuchCommit) => Ok(false),
            fetched => fetched.map(|_| true).map_err(unread),
        }
    }
}
