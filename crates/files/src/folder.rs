//! Reads a folder, which may hold templates, values files and anything else beside its manifests.

use std::path::Path;

use crate::document::{Holds, Loaded, PassedOver};
use crate::error::FileError;
use crate::unread::{self, ENCRYPTED, TEMPLATE, kinds_in};
use crate::walk::{Found, every_file, walk};
use crate::{encoding, input};

/// Reads every manifest below `root`, in the order of their paths.
pub(crate) fn read(root: &Path) -> Result<Loaded, FileError> {
    let mut loaded = Loaded::default();
    for (path, found) in walk(root).into_iter().filter(|(path, _)| may_hold_objects(path) || path.is_dir()) {
        match found {
            Found::File | Found::Linked => loaded.append(read_file(&path)?),
            Found::Aside(why) => loaded.passed_over.push(PassedOver::new(path.display(), 1, why, Holds::Unopened)),
            Found::Unreadable(error) => {
                loaded.passed_over.push(unreadable(&path, 1, format!("cannot be read: {error}")))
            }
        }
    }
    Ok(loaded)
}

/// Whether a file is named like a manifest.
pub fn is_manifest(path: &Path) -> bool {
    unread::has_extension(path, &["yaml", "yml", "json"])
}

/// Whether a file, or any below a folder, spells out a kind that is wanted.
pub fn mentions_kind(path: &Path, is_wanted: impl Fn(&str) -> bool) -> bool {
    let mut texts = every_file(path).filter(|file| may_hold_objects(file)).flat_map(|file| input::read_bytes(&file));
    texts.any(|bytes| {
        matches!(kinds_in(&String::from_utf8_lossy(&bytes)), Holds::Objects { kinds, .. } if kinds.iter().any(|kind| is_wanted(kind)))
    })
}

fn may_hold_objects(path: &Path) -> bool {
    is_manifest(path) || unread::is_named_like_a_template(path) || unread::is_named_like_a_cipher(path)
}

/// The only error is for objects that have run together: kubectl would apply the file, and drop the first.
fn read_file(path: &Path) -> Result<Loaded, FileError> {
    let without = |file: PassedOver| Ok(Loaded { passed_over: vec![file], ..Loaded::default() });
    let bytes = match input::read_bytes(path) {
        Ok(bytes) => bytes,
        Err(error) => return without(unreadable(path, 1, format!("cannot be read: {error}"))),
    };
    let text = || encoding::decode(&bytes).unwrap_or_else(|_| String::from_utf8_lossy(&bytes));
    let unread = |reason| without(PassedOver::new(path.display(), 1, reason, kinds_in(&text())));

    // Nothing shows what such a manifest holds.
    let opaque = |reason: &str| without(unreadable(path, 1, reason.to_owned()));
    let is_cipher = unread::is_encrypted_whole(&bytes) || unread::is_named_like_a_cipher(path);
    if bytes.starts_with(unread::LFS_POINTER) {
        return opaque("it only points into Git LFS; run `git lfs pull`");
    } else if is_cipher && !unread::is_sops(&text()) && (is_manifest(path) || is_manifest(&path.with_extension(""))) {
        return opaque(ENCRYPTED);
    } else if is_cipher {
        return unread(ENCRYPTED);
    } else if unread::is_named_like_a_template(path) || unread::is_in_chart_templates(path) && text().contains("{{") {
        return unread(TEMPLATE);
    }
    match input::saved_objects(&path.display().to_string(), &bytes).map(|objects| objects.loaded) {
        Ok(file) if file.documents.iter().any(|object| object.name.contains("{{")) => unread(TEMPLATE),
        Ok(file) if file.documents.is_empty() && file.passed_over.iter().all(|it| it.holds == Holds::Nothing) => {
            Ok(Loaded { passed_over: file.passed_over.into_iter().take(1).collect(), ..Loaded::default() })
        }
        Ok(file) => Ok(file),
        Err(_) if unread::uses_helm_templating(&text()) => unread(TEMPLATE),
        Err(error) if error.is_run_together() => Err(error),
        Err(error) if looks_like_manifest(&text()) => without(unreadable(path, error.line.unwrap_or(1), error.reason)),
        Err(error) => without(PassedOver::new(path.display(), error.line.unwrap_or(1), error.reason, Holds::Nothing)),
    }
}

fn looks_like_manifest(text: &str) -> bool {
    let text = text.replace('\0', "");
    text.contains("apiVersion") || text.contains("metadata") && (text.contains("kind") || text.contains("spec"))
}

fn unreadable(path: &Path, line: usize, reason: String) -> PassedOver {
    PassedOver { unreadable: true, ..PassedOver::new(path.display(), line, reason, Holds::Nothing) }
}
