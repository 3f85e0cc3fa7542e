//! What a Git generator yields at some commit.

use argo_model::pattern::{glob_matches, path_glob_matches};
use argo_snapshot::{Fetch, Gap, Query, Read};
use serde::Serialize;
use serde_json::Value;

use super::repos::At;
use crate::fields::Place;
use crate::git::Entry;
use crate::template::{self, Parameters};

#[derive(Serialize)]
struct Pattern {
    path: String,
    exclude: bool,
}

pub(super) struct GeneratedBy {
    at: At,
    directories: Vec<Pattern>,
    files: Vec<Pattern>,
    prefix: String,
    /// The parameters to keep. The rest of a file's contents may be secret.
    keys: Vec<String>,
}

impl GeneratedBy {
    pub(super) fn new(at: At, generator: &Place<'_>, keys: Vec<String>) -> Self {
        let patterns = |key| {
            let pattern = |entry: &Place<'_>| Pattern {
                path: entry.text("path").to_owned(),
                exclude: entry.get("exclude").value == true,
            };
            generator.get(key).items().iter().map(pattern).collect()
        };
        let prefix = generator.text("pathParamPrefix");
        let prefix = if prefix.is_empty() { String::new() } else { format!("{prefix}.") };
        Self { at, directories: patterns("directories"), files: patterns("files"), prefix, keys }
    }

    fn parameters(&self, folder: &str, file: Option<&str>, contents: &Value) -> Parameters {
        let basename = folder.rsplit('/').next().unwrap_or(folder);
        let mut own = vec![(String::new(), folder.to_owned())];
        for (key, name) in [("basename", Some(basename)), ("filename", file)] {
            own.extend(name.map(|name| (format!(".{key}"), name.to_owned())));
            own.extend(name.map(|name| (format!(".{key}Normalized"), normalised(name))));
        }
        own.extend(folder.split('/').enumerate().map(|(index, segment)| (format!("[{index}]"), segment.to_owned())));
        let own = own.into_iter().map(|(key, value)| (format!("{}path{key}", self.prefix), value));
        template::parameters(contents, &self.keys)
            .into_iter()
            .chain(own.filter(|(key, _)| self.keys.contains(key)))
            .collect()
    }
}

impl Query for GeneratedBy {
    type Answer = Vec<Parameters>;

    fn key(&self) -> String {
        let settings = serde_json::json!([self.directories, self.files, self.prefix, self.keys]);
        format!("git generator {settings} of {}", self.at.key())
    }

    async fn fetch(&self, _: Fetch<'_>) -> Read<Vec<Parameters>> {
        let commit = self.at.fetch().await?;
        let entries = commit.tree.below("");
        if !self.directories.is_empty() {
            let is_hidden = |path: &str| path.split('/').any(|part| part.starts_with('.'));
            let folders = entries
                .filter(|(path, _, entry)| matches!(entry, Entry::Folder | Entry::Submodule) && !is_hidden(path));
            let chosen =
                folders.filter(|(path, ..)| is_chosen(&self.directories, |pattern| folder_matches(pattern, path)));
            return Ok(chosen.map(|(path, ..)| self.parameters(path, None, &Value::Null)).collect());
        }
        let files = entries.filter_map(|(path, _, entry)| match entry {
            Entry::File(id) if is_chosen(&self.files, |pattern| file_matches(pattern, path)) => {
                Some((path, id.as_str()))
            }
            _ => None,
        });
        let (paths, ids): (Vec<&str>, Vec<&str>) = files.unzip();
        let mut items = Vec::new();
        for (path, bytes) in paths.into_iter().zip(self.at.read(&commit, &ids).await?) {
            let contents = argo_files::parse_value(&String::from_utf8_lossy(&bytes))
                .map_err(|error| Gap::failed(format_args!("{path} does not parse ({error})")))?;
            let (folder, file) = path.rsplit_once('/').unwrap_or((".", path));
            let objects = contents.as_array().map_or(std::slice::from_ref(&contents), Vec::as_slice);
            items.extend(objects.iter().map(|object| self.parameters(folder, Some(file), object)));
        }
        Ok(items)
    }
}

/// An exclusion wins, wherever it stands in the list.
fn is_chosen(patterns: &[Pattern], matches: impl Fn(&str) -> bool) -> bool {
    let any = |exclude| patterns.iter().any(|pattern| pattern.exclude == exclude && matches(&pattern.path));
    any(false) && !any(true)
}

/// Go's `path.Match`, in which not even `**` crosses a slash.
fn folder_matches(pattern: &str, path: &str) -> bool {
    path_glob_matches(&pattern.replace("**", "*").replace("[^", "[!"), path)
}

/// By default `*` crosses slashes, as in `git ls-files`. With the newer globbing `**/` may also match nothing.
fn file_matches(pattern: &str, path: &str) -> bool {
    let pattern = pattern.trim_start_matches("./");
    glob_matches(pattern, path) || glob_matches(&pattern.replace("**/", ""), path)
}

/// A name as the `Normalized` parameters give it: fit for an object's name.
fn normalised(name: &str) -> String {
    let name = name.to_lowercase().replace(|c: char| !c.is_ascii_alphanumeric() && !"-.".contains(c), "-");
    name.trim_matches(['-', '.']).to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_star_crosses_slashes_for_files_and_not_for_folders() {
        assert!(folder_matches("apps/*", "apps/web") && !folder_matches("apps/**", "apps/web/base"));
        assert!(file_matches("apps/*.json", "apps/web/config.json") && file_matches("apps/**/c.json", "apps/c.json"));
    }
}
