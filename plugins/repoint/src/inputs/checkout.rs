//! The files under `-f` that mention the old revision, and what a move would do to each.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::{fs, io};

use argo_files::limits::MAX_INPUT_BYTES;
use argo_plan::TextEdit;
use argo_snapshot::{Fetch, Private, Query, Read};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use walkdir::WalkDir;

use crate::checkout::mention::{self, Reason};
use crate::checkout::{ChangedLine, Edit, changed_lines};
use crate::fields::Holder;
use crate::request::{Change, Filter};

#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Files {
    pub(crate) read: Vec<EditedFile>,
    /// What could not be read, and why.
    pub(crate) unread: Vec<(PathBuf, String)>,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct EditedFile {
    pub(crate) path: PathBuf,
    pub(crate) edit: Edit,
    /// Not set if nothing changes.
    pub(crate) text_edit: Option<TextEdit>,
    pub(crate) diff: Vec<ChangedLine>,
    /// The lines that look as if they set a revision to the old one.
    pub(crate) revision_lines: Vec<usize>,
}

pub(crate) struct Checkout {
    pub(crate) paths: Vec<PathBuf>,
    pub(crate) change: Change,
    pub(crate) filter: Filter,
}

impl Query for Checkout {
    type Answer = Files;

    fn key(&self) -> String {
        format!("files to move from {} to {}", self.change.from, self.change.to)
    }

    async fn fetch(&self, _: Fetch<'_>) -> Read<Files> {
        let roots: Vec<PathBuf> = self.paths.iter().filter_map(|path| path.canonicalize().ok()).collect();
        let (mut files, mut seen) = (Files::default(), HashSet::new());
        for root in &self.paths {
            for entry in
                WalkDir::new(root).sort_by_file_name().into_iter().filter_entry(|entry| entry.file_name() != ".git")
            {
                let (path, is_named) = match entry {
                    Ok(entry) => {
                        (entry.path().strip_prefix(".").unwrap_or(entry.path()).to_owned(), entry.depth() == 0)
                    }
                    Err(error) => {
                        files
                            .unread
                            .push((error.path().unwrap_or(root).to_owned(), io::Error::from(error).kind().to_string()));
                        continue;
                    }
                };
                let Some(real) = path.canonicalize().ok().filter(|real| real.is_file()) else { continue };
                let is_inside = roots.iter().any(|root| real.starts_with(root));
                // A link to another file of the checkout changes with that file.
                if (is_inside && !is_named && path.is_symlink()) || !seen.insert(real) {
                    continue;
                }
                match self.read(&path, is_named, is_inside) {
                    Ok(file) => files.read.extend(file),
                    Err(error) => files.unread.push((path, error.to_string())),
                }
            }
        }
        Ok(files)
    }
}

impl Checkout {
    /// `None` if the file has nothing to do with the move.
    fn read(&self, path: &Path, is_named: bool, is_inside: bool) -> io::Result<Option<EditedFile>> {
        if fs::metadata(path)?.len() > MAX_INPUT_BYTES {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        let bytes = fs::read(path)?;
        let has_extension = |known: &str| path.extension().is_some_and(|found| found.eq_ignore_ascii_case(known));
        let is_manifest = is_named || ["yaml", "yml", "json"].into_iter().any(has_extension);
        let utf8 = str::from_utf8(&bytes).ok().filter(|text| !text.contains('\0'));
        let text = match utf8 {
            Some(text) => text.into(),
            None if is_manifest || !bytes.contains(&0) => String::from_utf8_lossy(&bytes).replace('\0', ""),
            None => return Ok(None),
        };
        let edit = match utf8 {
            _ if !is_inside => Edit::leaving(&text, &self.change, Reason::Link),
            _ if !is_manifest => Edit::leaving(&text, &self.change, Reason::NotAManifest),
            None => Edit::leaving(&text, &self.change, Reason::NotUtf8),
            Some(text) => Edit::of(text, &self.change, &self.filter),
        };
        if edit.selected.is_empty() && edit.left.is_empty() {
            return Ok(None);
        }
        Ok(Some(EditedFile {
            path: path.to_owned(),
            text_edit: TextEdit::new(&bytes, edit.splices.clone()).filter(|_| !edit.splices.is_empty()),
            diff: changed_lines(&text, &edit.splices),
            revision_lines: mention::revision_lines(&text, &self.change.from),
            edit,
        }))
    }
}

/// Asks for each Application and set that some edits change, whole, as it is before and after.
pub(crate) struct EditedObjects(pub(crate) Vec<(PathBuf, TextEdit)>);

impl Query for EditedObjects {
    type Answer = Private<Vec<(Value, Value)>>;

    fn key(&self) -> String {
        "edited objects".to_owned()
    }

    async fn fetch(&self, _: Fetch<'_>) -> Read<Self::Answer> {
        let objects = |bytes: &[u8]| -> Vec<Value> {
            let documents = argo_files::parse("", bytes).map(|loaded| loaded.documents).unwrap_or_default();
            let holders = documents.iter().filter(|it| Holder::of(&argocd::source::folder::object_of(it)).is_some());
            holders.filter_map(|it| serde_json::from_str(it.json.get()).ok()).collect()
        };
        let pairs = self.0.iter().filter_map(|(path, edit)| {
            let before = fs::read(path).ok()?;
            Some(objects(&before).into_iter().zip(objects(&edit.apply(&before)?)))
        });
        Ok(Private(pairs.flatten().filter(|(before, after)| before != after).collect()))
    }
}
