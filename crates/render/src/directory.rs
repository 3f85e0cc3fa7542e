//! A folder of plain manifests.

use std::collections::BTreeMap;
use std::sync::Arc;

use argo_files::Document;
use argo_git::{Commit, Entry};
use serde_json::Value;

use crate::Failure;
use crate::gatherer::{Gatherer, Mount, OWN};
use crate::recipe::{Ingredient, Recipe, Task};

impl Gatherer<'_> {
    /// Takes the manifests of a folder. `is_selected` is given each path within it.
    pub fn directory(
        &mut self,
        commit: &Arc<Commit>,
        folder: &str,
        options: &Value,
        is_selected: impl Fn(&str) -> bool,
    ) {
        let mount = Mount::own(commit);
        self.recipe.task = Task::Read { heeds_mark: !self.environment.habits.reads_marked_files };
        for (path, inner, entry) in commit.tree.below(folder) {
            let extension = inner.rsplit_once('.').map_or("", |(_, extension)| extension);
            match entry {
                Entry::Submodule if options["recurse"] == true => drop(self.locate(&mount, "", path)),
                Entry::Folder | Entry::Submodule => {}
                _ if !is_selected(inner) => {}
                _ if extension == "jsonnet" => self.jsonnet(&mount, options),
                _ if matches!(extension, "yaml" | "yml" | "json") => {
                    let blob = self.locate(&mount, "", path).and_then(|file| mount.blob(&file));
                    self.recipe
                        .files
                        .extend(blob.map(|it| (mount.copy_of(path), Ingredient { blob: Some(it), text: None })));
                }
                _ => {}
            }
        }
    }

    /// An import can name any file, so the source is taken to depend on all Jsonnet.
    fn jsonnet(&mut self, mount: &Mount, options: &Value) {
        if !self.recipe.files.contains_key("options") {
            self.add_text("options", options.to_string());
            self.hinder(Failure::unknown("it uses Jsonnet"));
            let all = mount.commit.tree.below("").filter(|(path, ..)| path.ends_with("sonnet"));
            all.for_each(|(path, ..)| _ = self.add_file(mount, path));
        }
    }
}

/// The objects in the files, as the repo-server reads them.
pub(crate) fn read(recipe: &Recipe, contents: &BTreeMap<&str, Vec<u8>>) -> Result<Vec<Document>, Failure> {
    let mut documents = Vec::new();
    for (copy, bytes) in contents {
        let Some(path) = copy.strip_prefix(OWN).and_then(|rest| rest.strip_prefix('/')) else { continue };
        let text = argo_files::decode_text(path, bytes).unwrap_or_else(|_| String::from_utf8_lossy(bytes));
        if matches!(recipe.task, Task::Read { heeds_mark: true }) && text.contains(argo_model::names::SKIP_FILE_MARK) {
            continue;
        }
        let must_parse =
            path.ends_with(".json") || ["apiVersion:", "kind:", "metadata:"].iter().all(|it| text.contains(it));
        let broken =
            |line, reason: &str| Failure::Broken { reason: format!("{path}: {reason}"), at: recipe.origin(copy, line) };
        let loaded = match argo_files::parse(path, bytes) {
            Ok(loaded) => loaded,
            Err(error) if error.is_run_together() => return Err(Failure::unknown(error)),
            Err(error) if must_parse => return Err(broken(error.line.unwrap_or(1), &error.reason)),
            Err(_) => continue,
        };
        match (loaded.passed_over.first(), loaded.documents.first()) {
            (Some(other), first) if must_parse || first.is_some_and(|it| it.origin.line < other.origin.line) => {
                return Err(broken(other.origin.line, &other.reason));
            }
            // Reading ends at the first document that is no object, as in a values file.
            (Some(_), _) => {}
            (None, _) => documents.extend(loaded.documents.into_iter().map(|mut document| {
                document.origin.file = recipe.origin(copy, 1).map(|it| it.file).unwrap_or_default();
                document
            })),
        }
    }
    Ok(documents)
}
