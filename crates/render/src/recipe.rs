//! All that decides what a source renders.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::Arc;
use std::{fs, io};

use argo_files::Origin;
use argo_git::{Commit, Remotes};
use sha2::{Digest, Sha256};

use crate::Failure;
use crate::helm::Template;
use crate::kustomize::{Build, BuildOption};

/// The files that go into a source, and what is done with them. It may hold secrets.
#[derive(Default)]
pub struct Recipe {
    /// By their paths in the scratch folder.
    pub(crate) files: BTreeMap<String, Ingredient>,
    /// The links there, and the paths there that they stand for.
    pub(crate) links: BTreeMap<String, String>,
    pub(crate) task: Task,
    /// Why it cannot be rendered. The files are then those that could be found.
    pub hindrance: Option<Failure>,
    /// The values files that `ignoreMissingValueFiles` passes over: each as it is written, and its path.
    pub absent_values: Vec<(String, String)>,
    /// What argocd-cm must allow Kustomize.
    pub build_options: BTreeSet<BuildOption>,
}

pub(crate) struct Ingredient {
    pub(crate) blob: Option<Blob>,
    /// What the tool is given in the place of that.
    pub(crate) text: Option<String>,
}

/// A file of a commit.
#[derive(Clone)]
pub(crate) struct Blob {
    pub(crate) commit: Arc<Commit>,
    pub(crate) path: String,
    pub(crate) id: String,
}

#[derive(Debug)]
pub(crate) enum Task {
    /// Each file is a manifest.
    Read {
        /// Whether one that is marked as none is passed over.
        heeds_mark: bool,
    },
    Helm(Template),
    Kustomize(Build),
}

impl Default for Task {
    fn default() -> Self {
        Self::Read { heeds_mark: true }
    }
}

impl Recipe {
    /// Two recipes with one digest render alike.
    pub fn digest(&self) -> [u8; 32] {
        let files = self.files.iter().map(|(path, it)| (path, it.blob.as_ref().map(|it| &it.id), &it.text));
        Sha256::digest(format!("{:?}", (Vec::from_iter(files), &self.links, &self.task, &self.hindrance))).into()
    }

    /// The files of the checkout that go into it, each with its object id.
    pub fn local_files(&self) -> impl Iterator<Item = (&str, &str)> {
        let blobs = self.files.values().filter_map(|it| it.blob.as_ref()).filter(|it| it.commit.is_local());
        blobs.map(|it| (it.path.as_str(), it.id.as_str()))
    }

    /// Every file of a repository that goes into it, each with its object id.
    pub fn sources(&self) -> impl Iterator<Item = (&str, &str)> {
        self.files.values().filter_map(|it| it.blob.as_ref()).map(|it| (it.path.as_str(), it.id.as_str()))
    }

    /// The values files that a chart is given, by their paths in their repositories.
    pub fn values_files(&self) -> impl Iterator<Item = &str> {
        let copies = self.files.iter().filter(|(copy, _)| copy.starts_with("values/"));
        copies.filter_map(|(_, it)| Some(it.blob.as_ref()?.path.as_str()))
    }

    /// Whether the tool will fetch a file that is not among those here.
    pub fn fetches(&self) -> bool {
        match &self.task {
            Task::Read { .. } => false,
            Task::Helm(template) => template.fetches_values,
            Task::Kustomize(build) => build.fetches,
        }
    }

    /// Whether it is a chart, or inflates one, and so may ask about the cluster.
    pub(crate) fn runs_helm(&self) -> bool {
        matches!(self.task, Task::Helm(_)) || self.build_options.contains(&BuildOption::EnableHelm)
    }

    /// Where a line of a copy is in the checkout.
    pub(crate) fn origin(&self, copy: &str, line: usize) -> Option<Origin> {
        let blob = self.files.get(copy)?.blob.as_ref().filter(|it| it.commit.is_local())?;
        Some(Origin { file: blob.path.clone(), line })
    }

    /// What the tool is given for each of some files.
    pub(crate) async fn contents<'r>(
        files: impl IntoIterator<Item = (&'r String, &'r Ingredient)>,
        remotes: &Remotes,
    ) -> Result<BTreeMap<&'r str, Vec<u8>>, Failure> {
        let (mut contents, mut by_commit) = (BTreeMap::new(), BTreeMap::<_, Vec<(&str, &Blob)>>::new());
        for (path, Ingredient { blob, text }) in files {
            match (text, blob) {
                (None, Some(blob)) => by_commit.entry(Arc::as_ptr(&blob.commit)).or_default().push((path, blob)),
                _ => drop(contents.insert(path.as_str(), text.clone().unwrap_or_default().into_bytes())),
            }
        }
        for blobs in by_commit.into_values() {
            let Some((_, Blob { commit, .. })) = blobs.first() else { continue };
            let ids: Vec<&str> = blobs.iter().map(|(_, blob)| blob.id.as_str()).collect();
            contents.extend(blobs.iter().map(|(path, _)| *path).zip(remotes.read(commit, &ids).await?));
        }
        Ok(contents)
    }

    /// Writes the copy. The links come last, so that nothing is written through one.
    pub(crate) fn copy_to(&self, stage: &Path, contents: &BTreeMap<&str, Vec<u8>>) -> io::Result<()> {
        let prepared = |path: &str| {
            // Git itself never checks such a path out, but a commit can hold one.
            if path.split(['/', '\\']).any(|part| part == "..") {
                return Err(io::Error::other("a path climbs out of its folder"));
            }
            let file = stage.join(path);
            file.parent().map_or(Ok(()), fs::create_dir_all).map(|()| file)
        };
        contents.iter().try_for_each(|(path, bytes)| fs::write(prepared(path)?, bytes))?;
        self.links.iter().try_for_each(|(link, target)| symlink(&stage.join(target), &prepared(link)?))
    }
}

/// A name for a folder or a repository that gives nothing of a URL away.
pub(crate) fn short_hash(text: &str) -> String {
    argo_model::text::hex(Sha256::digest(text).split_at(8).0)
}

#[cfg(unix)]
fn symlink(target: &Path, link: &Path) -> io::Result<()> {
    std::os::unix::fs::symlink(target, link)
}

#[cfg(windows)]
fn symlink(target: &Path, link: &Path) -> io::Result<()> {
    use std::os::windows::fs::{symlink_dir, symlink_file};
    if target.is_dir() { symlink_dir(target, link) } else { symlink_file(target, link) }
}
