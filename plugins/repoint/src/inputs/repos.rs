//! Git repositories as this plugin's rules see them.

use argo_model::application::Source;
use argo_snapshot::{Read, Snapshot};
use argocd::source::folder::Folder;
use argocd::source::revision::{Refs, Resolution};
use argocd::source::{locate, refs, verify};
use argocd::versions::Release;

use super::contents::{Contents, ContentsOf};

/// A snapshot, asked about Git.
#[derive(Clone, Copy)]
pub(crate) struct Repos<'a> {
    pub(crate) snapshot: Snapshot<'a>,
}

impl<'a> Repos<'a> {
    pub(crate) fn refs(self, repo: &str) -> Read<&'a Refs> {
        refs(self.snapshot, repo)
    }

    pub(crate) fn verify(self, repo: &str, revision: &str) -> Read<Resolution> {
        verify(self.snapshot, repo, revision)
    }

    /// What a source holds at its revision. `name` is the revision whose mentions are wanted.
    pub(crate) fn contents(self, source: &Source, name: &str) -> Read<&'a Contents> {
        let at = locate(self.snapshot, &source.repo_url, &source.target_revision)?;
        self.snapshot.ask(ContentsOf { folder: Folder::new(at, source, Release::default()), name: name.to_owned() })
    }
}
