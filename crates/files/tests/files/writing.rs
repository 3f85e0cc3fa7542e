//! Writes are private, whole, and overwrite only when told to.
#![cfg(unix)]

use std::fs::{self, Permissions};
use std::io::{ErrorKind, Write};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;

use argo_files::{PrivateFile, replace_contents, write_private};

fn mode_and_text(path: &Path) -> (u32, String) {
    (fs::metadata(path).expect("the file").permissions().mode() & 0o777, fs::read_to_string(path).expect("its text"))
}

#[test]
fn a_private_file_replaces_another_only_when_told_to() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("backup");
    fs::write(&path, "old").unwrap();
    assert_eq!(write_private(&path, b"new", false).unwrap_err().kind(), ErrorKind::AlreadyExists);
    assert_eq!(mode_and_text(&path).1, "old");
    write_private(&path, b"new", true).unwrap();
    assert_eq!(mode_and_text(&path), (0o600, "new".into()));
}

#[test]
fn a_file_that_appears_meanwhile_is_kept() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("backup");
    let file = PrivateFile::create(&path, false).unwrap();
    fs::write(&path, "theirs").unwrap();
    assert_eq!(file.commit().unwrap_err().kind(), ErrorKind::AlreadyExists);
    assert_eq!(mode_and_text(&path).1, "theirs");
}

#[test]
fn an_abandoned_write_leaves_nothing() {
    let folder = tempfile::tempdir().unwrap();
    PrivateFile::create(&folder.path().join("backup"), false).unwrap().write_all(b"half").unwrap();
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 0);
}

#[test]
fn only_regular_files_are_replaced() {
    let folder = tempfile::tempdir().unwrap();
    assert_eq!(write_private(folder.path(), b"new", true).unwrap_err().kind(), ErrorKind::InvalidInput);
}

#[test]
fn replacing_keeps_the_mode_and_the_link() {
    let folder = tempfile::tempdir().unwrap();
    let (target, link) = (folder.path().join("app.yaml"), folder.path().join("link.yaml"));
    fs::write(&target, "old").unwrap();
    fs::set_permissions(&target, Permissions::from_mode(0o754)).unwrap();
    symlink("app.yaml", &link).unwrap();
    replace_contents(&link, b"new").unwrap();
    assert!(link.is_symlink());
    assert_eq!(mode_and_text(&target), (0o754, "new".into()));
}
