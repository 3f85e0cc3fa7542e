//! Reads a folder, which may hold templates, values files and anything else beside its manifests.

use std::collections::HashSet;
use std::path::Path;

use walkdir::{DirEntry, WalkDir};

use crate::document::{Loaded, Origin, PassedOver};
use crate::objects::NOT_AN_OBJECT;
use crate::{encoding, input};

pub(crate) const TEMPLATE: &str = "a template, not a manifest; render it first, as with `helm template`";

/// What Helm's templates refer to, and an ApplicationSet's do not.
const HELM_WORDS: &[&str] =
    &[".Values", ".Release.", ".Chart.", ".Capabilities.", ".Files.", "include \"", "template \"", "define \""];

/// Reads every manifest below `root`, in the order of their paths.
pub(crate) fn read(root: &Path) -> Loaded {
    // Links are followed, but each file and folder is visited once.
    let mut visited = HashSet::new();
    let entries = WalkDir::new(root).follow_links(true).sort_by_file_name().into_iter().filter_entry(|entry| {
        is_wanted(entry) && entry.path().canonicalize().map_or(true, |real_path| visited.insert(real_path))
    });

    let mut loaded = Loaded::default();
    for entry in entries {
        match entry {
            Ok(entry) if entry.file_type().is_dir() => {}
            Ok(entry) => match read_file(entry.path()) {
                Ok(file) => loaded.append(file),
                Err(passed_over) => loaded.passed_over.push(passed_over),
            },
            Err(error) => loaded.passed_over.extend(unreachable_entry(&error, root)),
        }
    }
    loaded
}

fn is_wanted(entry: &DirEntry) -> bool {
    if entry.file_type().is_dir() {
        return entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".");
    }
    entry.file_type().is_file() && has_manifest_extension(entry.path())
}

fn has_manifest_extension(path: &Path) -> bool {
    path.extension().is_some_and(|found| ["yaml", "yml", "json"].iter().any(|known| found.eq_ignore_ascii_case(known)))
}

/// A link back to a parent hides nothing, and neither does a dangling link that is not named like a manifest.
fn unreachable_entry(error: &walkdir::Error, root: &Path) -> Option<PassedOver> {
    let cause = error.io_error()?;
    let path = error.path().unwrap_or(root);
    (path.is_dir() || has_manifest_extension(path))
        .then(|| passed_over(path, 1, format!("cannot be read: {cause}"), true))
}

fn read_file(path: &Path) -> Result<Loaded, PassedOver> {
    let bytes =
        input::read_bytes(path).map_err(|error| passed_over(path, 1, format!("cannot be read: {error}"), true))?;
    let text = || encoding::decode(&bytes).unwrap_or_else(|_| String::from_utf8_lossy(&bytes).replace('\0', "").into());
    let template = || passed_over(path, 1, TEMPLATE, false);

    if is_in_chart_templates(path) && text().contains("{{") {
        return Err(template());
    }
    match input::parse(&path.display().to_string(), &bytes) {
        Ok(file) if file.documents.iter().any(|object| object.name.contains("{{")) => Err(template()),
        Ok(file) if file.documents.is_empty() && !file.passed_over.is_empty() => {
            Err(passed_over(path, 1, NOT_AN_OBJECT, false))
        }
        Ok(file) => Ok(file),
        Err(_) if uses_helm_templating(&text()) => Err(template()),
        Err(error) => Err(passed_over(path, error.line.unwrap_or(1), error.reason, looks_like_manifest(&text()))),
    }
}

fn is_in_chart_templates(path: &Path) -> bool {
    let path = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
    path.ancestors().any(|folder| folder.ends_with("templates") && folder.with_file_name("Chart.yaml").is_file())
}

pub(crate) fn uses_helm_templating(text: &str) -> bool {
    let mut actions = text.split("{{").skip(1).filter_map(|rest| rest.split("}}").next());
    actions.any(|action| HELM_WORDS.iter().any(|word| action.contains(word)))
}

fn looks_like_manifest(text: &str) -> bool {
    text.contains("apiVersion") || (text.contains("kind") && text.contains("metadata"))
}

fn passed_over(path: &Path, line: usize, reason: impl Into<String>, unreadable: bool) -> PassedOver {
    PassedOver { origin: Origin { file: path.display().to_string(), line }, reason: reason.into(), unreadable }
}
