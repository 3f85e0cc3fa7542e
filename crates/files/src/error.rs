//! Errors that say where and why, and never quote the input.

/// Input that cannot be used.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}{reason}", place(.file, *.line))]
pub struct FileError {
    /// The file at fault. It is empty for text that came from no file.
    pub file: String,
    /// The line at fault, counted from 1, unless the whole file is.
    pub line: Option<usize>,
    /// What is wrong.
    pub reason: String,
}

pub(crate) const RUN_TOGETHER: &str = "a second object in one document; a `---` line is missing above this object";

impl FileError {
    /// Whether two objects lack the `---` between them.
    pub fn is_run_together(&self) -> bool {
        self.reason == RUN_TOGETHER
    }

    pub(crate) fn whole(file: &str, reason: impl Into<String>) -> Self {
        Self { file: file.to_owned(), line: None, reason: reason.into() }
    }
}

fn place(file: &str, line: Option<usize>) -> String {
    match (file, line) {
        ("", None) => String::new(),
        ("", Some(line)) => format!("line {line}: "),
        (file, None) => format!("{file}: "),
        (file, Some(line)) => format!("{file}:{line}: "),
    }
}

/// A fault at a line of some text, before it is known which file that was.
#[derive(Debug)]
pub(crate) struct Fault {
    line: usize,
    reason: String,
}

impl Fault {
    pub(crate) fn new(line: usize, reason: impl Into<String>) -> Self {
        Self { line, reason: reason.into() }
    }

    pub(crate) fn too_deep(line: usize) -> Self {
        Self::new(line, format!("nested deeper than the limit of {} levels", crate::limits::MAX_DEPTH))
    }

    pub(crate) fn in_file(self, file: &str) -> FileError {
        FileError { file: file.to_owned(), line: Some(self.line), reason: self.reason }
    }
}
