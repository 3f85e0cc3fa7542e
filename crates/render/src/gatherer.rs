//! Collects the files of one source into a recipe, and keeps every path inside its repository.

use std::sync::Arc;

use argo_files::Origin;
use argo_git::{Commit, Entry, Remotes, clean_path};
use serde_json::Value;

use crate::recipe::{Blob, Ingredient, Recipe};
use crate::{Environment, Failure, Renderer};

/// The folder of the copy that holds the source's own repository.
pub(crate) const OWN: &str = "repo";

/// Writes the recipe of one source. It goes on past a failure, so that the recipe has all that the source depends on.
pub struct Gatherer<'g> {
    pub(crate) renderer: &'g Renderer,
    pub(crate) remotes: &'g Remotes,
    pub(crate) environment: Environment,
    pub(crate) recipe: Recipe,
}

/// A commit, and the folder of the copy in which its files go.
#[derive(Clone)]
pub(crate) struct Mount {
    pub(crate) commit: Arc<Commit>,
    pub(crate) at: String,
}

impl Mount {
    pub(crate) fn own(commit: &Arc<Commit>) -> Self {
        Self { commit: Arc::clone(commit), at: OWN.to_owned() }
    }

    pub(crate) fn copy_of(&self, path: &str) -> String {
        clean_path(&format!("{}/{path}", self.at))
    }

    pub(crate) fn blob(&self, path: &str) -> Option<Blob> {
        let Some(Entry::File(id)) = self.commit.tree.get(path) else { return None };
        Some(Blob { commit: Arc::clone(&self.commit), path: path.to_owned(), id: id.clone() })
    }

    pub(crate) fn is_folder(&self, path: &str) -> bool {
        self.commit.tree.get(path) == Some(&Entry::Folder)
    }

    /// A fault in one of its files.
    pub(crate) fn fault(&self, file: &str, line: usize, reason: String) -> Failure {
        Failure::Broken { reason, at: self.commit.is_local().then(|| Origin { file: file.to_owned(), line }) }
    }
}

impl<'g> Gatherer<'g> {
    /// Has gathered nothing yet.
    pub fn new(renderer: &'g Renderer, remotes: &'g Remotes, environment: Environment) -> Self {
        Self { renderer, remotes, environment, recipe: Recipe::default() }
    }

    /// What has been gathered.
    pub fn finish(self) -> Recipe {
        self.recipe
    }

    /// Notes why the source cannot be rendered. A certain fault outranks a doubt, and otherwise the first stands.
    pub fn hinder(&mut self, failure: Failure) {
        if self.recipe.hindrance.as_ref().is_none_or(|first| first.is_unknown() && !failure.is_unknown()) {
            self.recipe.hindrance = Some(failure);
        }
    }

    /// The folder that a source's `path` leads to, if it exists.
    pub fn folder(&mut self, commit: &Arc<Commit>, path: &str) -> Option<String> {
        let mount = Mount::own(commit);
        let folder = self.locate(&mount, "", path)?;
        if !mount.is_folder(&folder) {
            self.hinder(Failure::NoFolder(clean_path(path)));
            return None;
        }
        Some(folder)
    }

    /// For a source that only Argo CD can render: takes all that it is likely to read.
    pub async fn opaque(&mut self, commit: &Arc<Commit>, folder: &str, options: &Value, why: &str) {
        let mount = Mount::own(commit);
        self.add_kustomization(&mount, folder).await;
        self.add_chart(&mount, folder, false).await;
        self.add_text("options", options.to_string());
        self.recipe.build_options.clear();
        self.recipe.hindrance = Some(Failure::unknown(why));
    }

    /// Takes a file of the source's repository that decides how it is rendered, and returns what it holds.
    pub async fn settings(&mut self, commit: &Arc<Commit>, path: &str) -> Option<Value> {
        let mount = Mount::own(commit);
        let file = self.locate(&mount, "", path)?;
        let blob = mount.blob(&file)?;
        self.recipe.files.insert(format!("settings/{file}"), Ingredient { blob: Some(blob), text: None });
        self.parse(&mount, &file).await
    }

    /// Where a path that is given from a folder really leads. `None` if that is out of reach.
    pub(crate) fn locate(&mut self, mount: &Mount, folder: &str, path: &str) -> Option<String> {
        let joined = clean_path(&format!("{folder}/{path}"));
        let is_absolute = path.starts_with(['/', '\\']) || path.get(1..2) == Some(":") || path.contains("..\\");
        let Some(resolved) = mount.commit.tree.resolve(&joined).filter(|_| !is_absolute) else {
            let shown = if is_absolute || joined.starts_with("..") { path } else { &joined };
            self.hinder(Failure::broken(format_args!("{shown} leads out of the repository")));
            return None;
        };
        if mount.commit.tree.get(&resolved.path) == Some(&Entry::Submodule) {
            self.hinder(Failure::unknown(format_args!("{joined} is in a Git submodule")));
            return None;
        }
        let links = resolved.links.iter().map(|(link, target)| (mount.copy_of(link), mount.copy_of(target)));
        self.recipe.links.extend(links);
        Some(resolved.path)
    }

    /// Takes a file, if it exists. Returns whether it is new.
    pub(crate) fn add_file(&mut self, mount: &Mount, path: &str) -> bool {
        let (copy, blob) = (mount.copy_of(path), mount.blob(path));
        let is_new = blob.is_some() && !self.recipe.files.contains_key(&copy);
        if is_new {
            self.recipe.files.insert(copy, Ingredient { blob, text: None });
        }
        is_new
    }

    /// Takes everything below a folder, and all that its links lead to.
    pub(crate) fn add_folder(&mut self, mount: &Mount, folder: &str) {
        for (path, _, entry) in mount.commit.tree.below(folder) {
            match entry {
                Entry::Folder => {}
                Entry::File(_) => drop(self.add_file(mount, path)),
                Entry::Link if self.recipe.links.contains_key(&mount.copy_of(path)) => {}
                Entry::Link | Entry::Submodule => match self.locate(mount, "", path) {
                    Some(target) if mount.is_folder(&target) => self.add_folder(mount, &target),
                    target => drop(target.map(|file| self.add_file(mount, &file))),
                },
            }
        }
    }

    pub(crate) fn add_text(&mut self, copy: &str, text: String) {
        self.recipe.files.entry(copy.to_owned()).or_insert(Ingredient { blob: None, text: None }).text = Some(text);
    }

    pub(crate) async fn read(&mut self, mount: &Mount, file: &str) -> Option<Vec<u8>> {
        let read = self.remotes.read(&mount.commit, &[&mount.blob(file)?.id]).await;
        read.map_err(|error| self.hinder(error.into())).ok()?.pop()
    }

    /// A YAML file, if it exists and parses.
    pub(crate) async fn parse(&mut self, mount: &Mount, file: &str) -> Option<Value> {
        let parsed = argo_files::parse_value(&String::from_utf8_lossy(&self.read(mount, file).await?));
        let fault = |line: Option<usize>, reason| mount.fault(file, line.unwrap_or(1), format!("{file}: {reason}"));
        parsed.map_err(|error| self.hinder(fault(error.line, error.reason))).ok()
    }

    /// Whether a tool may be let fetch a URL.
    pub(crate) async fn may_fetch(&mut self, url: &str, schemes: &[&str]) -> bool {
        let verdict = match url.split_once("://") {
            Some((scheme, _)) if schemes.contains(&scheme) => {
                self.remotes.permit(url).await.map_err(|error| Failure::unfetched(url, &error))
            }
            _ => Err(Failure::unknown(format_args!("only Argo CD can reach {}", argo_model::redact::url(url)))),
        };
        verdict.map_err(|failure| self.hinder(failure)).is_ok()
    }
}

/// Every value that Go's JSON decoder would take for a field, since that ignores case.
pub(crate) fn fields<'v>(map: &'v Value, name: &'v str) -> impl Iterator<Item = &'v Value> {
    let entries = map.as_object().into_iter().flatten();
    entries.filter(move |(key, _)| folded(key) == folded(name)).map(|(_, value)| value)
}

pub(crate) fn folded(key: &str) -> String {
    key.to_uppercase().to_lowercase()
}
