//! The Git generator.

use argo_git::Entry;
use argo_model::json::{entries, items, put, text};
use argo_model::pattern::{glob_matches, path_glob_matches};
use argo_model::text::list;
use argo_snapshot::{Fetch, Private, Query, Read};
use serde_json::{Value, json};

use super::generators::{Generators, Row, Rows};
use super::go::normalised;
use super::near;
use super::outcome::{Fault, Missed, Stop, unevaluated};
use super::template::Dialect;
use crate::source::revision::Resolution;
use crate::source::{At, locate, refs_with};
use crate::versions::Behaviour;

impl Generators<'_, '_> {
    pub(super) fn git(&self, settings: &Value) -> Rows {
        let (repo, revision) = (&argo_model::redact::url(text(&settings["repoURL"])), text(&settings["revision"]));
        if refs_with(self.snapshot, repo, revision)?.resolve(revision) == Resolution::Missing {
            return Err(Stop::Fails(Fault::Revision { repo: repo.clone(), revision: revision.to_owned() }));
        }
        let (key, matching) = match items(&settings["directories"]).next() {
            Some(_) => ("directories", Matching::Folders),
            None if self.install.has_new_globbing(self.snapshot)? => ("files", Matching::Glob),
            None => ("files", Matching::Pathspec),
        };
        let excludes = matching == Matching::Folders || self.install.release().may_have(Behaviour::FileExclusions);
        let patterns =
            items(&settings[key]).map(|it| (text(&it["path"]).to_owned(), excludes && it["exclude"] == true));
        let query = Matches { at: locate(self.snapshot, repo, revision)?, matching, patterns: patterns.collect() };
        let sought = list(query.patterns.iter().filter(|(_, excludes)| !excludes).map(|(pattern, _)| pattern), 3);
        let Private(Found { paths, near, missed, excluded }) = self.snapshot.ask(query)?;
        self.excluded.borrow_mut().extend(excluded.iter().cloned());
        if paths.is_empty() {
            self.note_empty(format!("The git generator, looking for the {key} {sought},"), near.clone());
        } else {
            self.missed.borrow_mut().extend(missed.iter().cloned());
        }
        let (mut rows, is_file) = (Vec::new(), matching != Matching::Folders);
        for (path, contents) in paths {
            let is_usable = |it: &&Value| {
                it.is_null() || it.is_object() || it.as_array().is_some_and(|all| all.iter().all(Value::is_object))
            };
            let unusable =
                || Stop::generator("git", format_args!("the file {path} does not parse as a map, or a list of maps"));
            let contents = contents.as_ref().filter(is_usable).ok_or_else(unusable)?;
            let input = format!("the {} {path}", if is_file { "file" } else { "folder" });
            let objects = contents.as_array().map_or(std::slice::from_ref(contents), Vec::as_slice);
            rows.extend(
                objects
                    .iter()
                    .map(|it| Row { input: input.clone(), parameters: self.row(settings, path, it, is_file) }),
            );
        }
        Ok(rows)
    }

    fn row(&self, settings: &Value, path: &str, contents: &Value, is_file: bool) -> Value {
        let (folder, file) = if is_file { path.rsplit_once('/').unwrap_or((".", path)) } else { (path, "") };
        let mut parts = json!({});
        for (key, name) in [("basename", folder.rsplit('/').next()), ("filename", is_file.then_some(file))] {
            let Some(name) = name else { continue };
            put(&mut parts, &[key], name.into());
            put(&mut parts, &[&format!("{key}Normalized")], normalised(name).into());
        }
        let mut row = self.dialect.shape(if contents.is_object() { contents.clone() } else { json!({}) });
        let place: Vec<&str> =
            [text(&settings["pathParamPrefix"]), "path"].into_iter().filter(|it| !it.is_empty()).collect();
        if self.dialect == Dialect::Flat {
            let name = place.join(".");
            put(&mut row, &[&name], folder.into());
            entries(&parts).for_each(|(key, value)| put(&mut row, &[&format!("{name}.{key}")], value.clone()));
            folder
                .split('/')
                .enumerate()
                .for_each(|(at, part)| put(&mut row, &[&format!("{name}[{at}]")], part.into()));
        } else {
            put(&mut parts, &["path"], folder.into());
            put(&mut parts, &["segments"], folder.split('/').collect());
            put(&mut row, &place, parts);
        }
        row
    }
}

/// How a generator's patterns are read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Matching {
    /// Go's `path.Match` on folders that are not hidden. Not even `**` crosses a slash.
    Folders,
    /// As `git ls-files` does: `*` crosses slashes, and a folder stands for all below it.
    Pathspec,
    /// With `--enable-new-git-file-globbing`: only `**` crosses slashes, and it may match nothing.
    Glob,
}

impl Matching {
    fn matches(self, pattern: &str, path: &str) -> bool {
        let pattern = pattern.replace("[^", "[!");
        let relative = pattern.trim_start_matches("./");
        match self {
            Self::Folders => {
                path_glob_matches(&pattern.replace("**", "*"), path)
                    && !path.split('/').any(|part| part.starts_with('.'))
            }
            Self::Pathspec => {
                let is_below = path.strip_prefix(relative.trim_end_matches('/')).is_some_and(|it| it.starts_with('/'));
                is_below || glob_matches(&relative.replace('{', r"\{").replace('}', r"\}"), path)
            }
            Self::Glob => glob_parts(&Vec::from_iter(relative.split('/')), &Vec::from_iter(path.split('/'))),
        }
    }
}

fn glob_parts(pattern: &[&str], path: &[&str]) -> bool {
    match (pattern, path) {
        (["**", rest @ ..], _) => (0..=path.len()).any(|skipped| glob_parts(rest, path.split_at(skipped).1)),
        ([part, rest @ ..], [name, below @ ..]) => glob_matches(part, name) && glob_parts(rest, below),
        _ => pattern.is_empty() && path.is_empty(),
    }
}

/// Asks for the paths that some patterns choose, each with a file's contents.
struct Matches {
    at: At,
    matching: Matching,
    /// Each with whether it excludes. An exclusion wins, wherever it stands.
    patterns: Vec<(String, bool)>,
}

impl Matches {
    fn pattern_for(&self, path: &str, excludes: bool) -> Option<&(String, bool)> {
        self.patterns.iter().find(|it| it.1 == excludes && self.matching.matches(&it.0, path))
    }

    fn takes(&self, path: &str) -> bool {
        self.pattern_for(path, false).is_some() && self.pattern_for(path, true).is_none()
    }
}

struct Found {
    /// A file's contents are `None` if they do not parse.
    paths: Vec<(String, Option<Value>)>,
    near: Option<String>,
    missed: Vec<Missed>,
    excluded: Vec<Missed>,
}

impl Query for Matches {
    type Answer = Private<Found>;

    fn key(&self) -> String {
        format!("git paths {:?} {:?} of {}", self.matching, self.patterns, self.at.key())
    }

    async fn fetch(&self, from: Fetch<'_>) -> Read<Self::Answer> {
        let commit = self.at.fetch(from).await?;
        let (mut found, mut files) = (Vec::new(), Vec::new());
        for (path, _, entry) in commit.tree.below("").filter(|(path, ..)| self.takes(path)) {
            match (entry, self.matching) {
                (Entry::Folder | Entry::Submodule, Matching::Folders) => {
                    found.push((path.to_owned(), Some(Value::Null)))
                }
                (_, Matching::Folders) | (Entry::Folder, _) => {}
                (Entry::File(id), _) => files.push((path, id.as_str())),
                (Entry::Link | Entry::Submodule, _) => return Err(unevaluated(format_args!("{path} is a link"))),
            }
        }
        for (path, bytes) in self.at.read(from, &files).await? {
            let contents = argo_files::parse_value(&String::from_utf8_lossy(&bytes));
            found.push((path.to_owned(), contents.ok()));
        }
        let candidates = || {
            let all = commit
                .tree
                .below("")
                .filter(|(.., entry)| (**entry == Entry::Folder) == (self.matching == Matching::Folders));
            all.map(|(path, ..)| path)
        };
        let excluded: Vec<_> = candidates()
            .filter_map(|path| {
                let (pattern, _) = self.pattern_for(path, false).and(self.pattern_for(path, true))?;
                Some(Missed { pattern: pattern.clone(), path: path.to_owned() })
            })
            .collect();
        let overruled =
            excluded.first().map(|it| format!("{} matches, but an exclusion wins wherever it stands.", it.path));
        let mut included = self.patterns.iter().filter(|(_, excludes)| !excludes && found.is_empty());
        let near = overruled.or_else(|| included.find_map(|(pattern, _)| near::paths(pattern, candidates())));
        let mut missed = Vec::new();
        for (pattern, _) in self.patterns.iter().filter(|(_, excludes)| !excludes && self.matching != Matching::Folders)
        {
            let Some((_, wanted)) = pattern.rsplit_once('/').filter(|(_, name)| !name.contains(['*', '?', '['])) else {
                continue;
            };
            let is_missed = |path: &&str| {
                let Some((folder, name)) = path.rsplit_once('/') else { return false };
                let meant = format!("{folder}/{wanted}");
                near::is_near_name(wanted, name) && self.takes(&meant) && commit.tree.get(&meant).is_none()
            };
            missed.extend(
                candidates().filter(is_missed).map(|path| Missed { pattern: pattern.clone(), path: path.to_owned() }),
            );
        }
        Ok(Private(Found { paths: found, near, missed, excluded }))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_star_crosses_slashes_only_in_a_pathspec() {
        let matches =
            |pattern, path| [Matching::Folders, Matching::Pathspec, Matching::Glob].map(|it| it.matches(pattern, path));
        assert_eq!(matches("apps/*", "apps/web"), [true; 3]);
        assert_eq!(matches("apps/*/c.json", "apps/eu/web/c.json"), [false, true, false]);
        assert_eq!(matches("apps/**/c.json", "apps/eu/web/c.json"), [false, true, true]);
        assert_eq!(matches("apps/**/c.json", "apps/c.json"), [false, false, true]);
        assert_eq!(matches("apps/*", "apps/.hidden"), [false, true, true]);
    }
}
