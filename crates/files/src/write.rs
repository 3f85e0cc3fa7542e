//! Writes files whole or not at all: a crash leaves the old contents or the new, never a mixture.

use std::fs::{self, File};
use std::io::{self, BufWriter, ErrorKind, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use crate::Scratch;

/// A file being written that only its owner can read. It gets its name on [`commit`](Self::commit),
/// and leaves nothing behind if it is dropped first.
#[derive(Debug)]
pub struct PrivateFile {
    draft: BufWriter<NamedTempFile>,
    path: PathBuf,
    overwrite: bool,
    _scratch: Scratch,
}

impl PrivateFile {
    /// Starts to write `path`, or the file that it links to.
    ///
    /// # Errors
    /// [`ErrorKind::AlreadyExists`] if it exists and `overwrite` is false, and [`ErrorKind::InvalidInput`] if it is
    /// a folder, a device or a pipe, which a rename would destroy.
    pub fn create(path: &Path, overwrite: bool) -> io::Result<Self> {
        let path = match fs::metadata(path) {
            Ok(found) if !found.is_file() => return Err(io::Error::new(ErrorKind::InvalidInput, "not a regular file")),
            Ok(_) if !overwrite => return Err(io::Error::new(ErrorKind::AlreadyExists, "the file already exists")),
            Ok(_) => path.canonicalize()?,
            Err(error) if error.kind() == ErrorKind::NotFound => std::path::absolute(path)?,
            Err(error) => return Err(error),
        };
        // tempfile creates it with mode 0600. Its errors name the draft, which would puzzle a user.
        let draft =
            Scratch::make(|| tempfile::Builder::new().prefix(".argo-").suffix(".tmp").tempfile_in(folder_of(&path)));
        let (draft, _scratch) = draft.map_err(|error| {
            io::Error::new(
                error.kind(),
                format!("cannot create a file in {}: {}", folder_of(&path).display(), error.kind()),
            )
        })?;
        Ok(Self { draft: BufWriter::new(draft), path, overwrite, _scratch })
    }

    /// Syncs the contents to disk and gives them their name.
    ///
    /// # Errors
    /// If either fails, or if the name has since been taken and `overwrite` was false.
    pub fn commit(self) -> io::Result<()> {
        let draft = self.draft.into_inner().map_err(io::IntoInnerError::into_error)?;
        draft.as_file().sync_all()?;
        if self.overwrite { draft.persist(&self.path) } else { draft.persist_noclobber(&self.path) }?;
        // Not every platform can sync a folder, and by now the file is in place.
        let _ = File::open(folder_of(&self.path)).and_then(|folder| folder.sync_all());
        Ok(())
    }
}

impl Write for PrivateFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.draft.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.draft.flush()
    }
}

/// Writes a file that only its owner can read.
///
/// # Errors
/// As for [`PrivateFile`].
pub fn write_private(path: &Path, bytes: &[u8], overwrite: bool) -> io::Result<()> {
    let mut file = PrivateFile::create(path, overwrite)?;
    file.write_all(bytes)?;
    file.commit()
}

/// Replaces the contents of an existing file, or of the file that it links to, and keeps its mode.
///
/// # Errors
/// If it does not exist, or its folder cannot be written to.
pub fn replace_contents(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let old = fs::metadata(path)?;
    let mut file = PrivateFile::create(path, true)?;
    file.write_all(bytes)?;
    let draft = file.draft.get_ref().as_file();
    #[cfg(unix)]
    {
        use std::os::unix::fs::{MetadataExt, fchown};
        // Only root may give a file away. For anyone else it becomes their own, as it does in an editor.
        let _ = fchown(draft, Some(old.uid()), Some(old.gid()));
    }
    draft.set_permissions(old.permissions())?;
    file.commit()
}

fn folder_of(path: &Path) -> &Path {
    path.parent().unwrap_or(path)
}
