//! The ways in: paths, bytes, and YAML embedded in a field.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::banner::{self, Section};
use crate::document::{Holds, Loaded, PassedOver};
use crate::error::{Fault, FileError, RUN_TOGETHER};
use crate::limits::MAX_INPUT_BYTES;
use crate::objects::Objects;
use crate::{encoding, folder, json, unread, yaml};

/// What standard input is called in an [`Origin`](crate::Origin).
pub const STDIN: &str = "<stdin>";

const LARGEST_STEP: u64 = 64 << 20;

const NO_OBJECTS: &str = "holds no Kubernetes object (a document with apiVersion and kind)";

/// Reads files, pipes, folders, and standard input for `-`.
///
/// # Errors
/// If an input cannot be opened, a file that was named directly does not parse, or an input holds no object.
/// An empty `List` is accepted beside other input. Trouble with one file of a folder is not an error:
/// it is in [`Loaded::passed_over`].
pub fn read(inputs: &[PathBuf]) -> Result<Loaded, FileError> {
    let mut loaded = Loaded::default();
    let mut names: Vec<String> = Vec::new();
    for path in inputs {
        let name = if is_pipe(path) { STDIN.to_owned() } else { path.display().to_string() };
        if names.contains(&name) {
            continue;
        }
        let is_folder = !is_pipe(path) && path.is_dir();
        loaded.append(if is_folder { read_folder(path, &name) } else { read_file(path, &name) }?);
        names.push(name);
    }
    if loaded.documents.is_empty() {
        return Err(FileError::whole(&names.join(", "), "holds no Kubernetes object: the list is empty"));
    }
    Ok(loaded)
}

/// Reads manifests that are already in memory. `file` only names them in origins and errors.
///
/// # Errors
/// If they do not parse. Unlike [`read`], it accepts input that holds no object.
pub fn parse(file: &str, bytes: &[u8]) -> Result<Loaded, FileError> {
    Ok(objects_in(Objects::new(file), bytes)?.loaded)
}

/// Parses YAML that is embedded in a field, as Kubernetes and Argo CD do: the first document counts, and none is null.
///
/// # Errors
/// If it does not parse. The error has a line, and no file.
pub fn parse_value(text: &str) -> Result<Value, FileError> {
    first_value(text).map_err(|fault| fault.in_file(""))
}

/// Reads one file whole, or standard input for `-`, for a format that is not manifests.
///
/// # Errors
/// If it cannot be read, or is past the size limit.
pub fn read_raw(path: &Path) -> Result<Vec<u8>, FileError> {
    let name = if is_pipe(path) { STDIN.to_owned() } else { path.display().to_string() };
    let bytes = if is_pipe(path) { read_bounded(io::stdin().lock(), 0) } else { read_bytes(path) };
    bytes.map_err(|error| FileError::whole(&name, format!("cannot be read: {error}")))
}

/// Decodes UTF-8 or UTF-16, and drops byte-order marks. `file` only names the input in errors.
///
/// # Errors
/// If the bytes are not text.
pub fn decode_text<'a>(file: &str, bytes: &'a [u8]) -> Result<std::borrow::Cow<'a, str>, FileError> {
    encoding::decode(bytes).map_err(|fault| fault.in_file(file))
}

fn first_value(text: &str) -> Result<Value, Fault> {
    let text = encoding::decode(text.as_bytes())?;
    let Some(document) = yaml::Documents::new(Section { text: &text, lines_before: 0 }).next_document()? else {
        return Ok(Value::Null);
    };
    // The text is valid JSON, so only its depth, which aliases can add to, may be refused.
    serde_json::from_str(document.json.get()).map_err(|_| Fault::too_deep(document.line))
}

/// Whether a path stands for standard input or output.
pub fn is_pipe(path: &Path) -> bool {
    path.as_os_str() == "-"
}

fn read_folder(path: &Path, name: &str) -> Result<Loaded, FileError> {
    let loaded = folder::read(path)?;
    if !loaded.documents.is_empty() {
        return Ok(loaded);
    }
    if let Some(broken) = loaded.passed_over.iter().find(|file| file.unreadable) {
        return Err(Fault::new(broken.origin.line, &broken.reason).in_file(&broken.origin.file));
    }
    let unread = loaded.passed_over.iter().find(|file| file.holds != Holds::Nothing);
    let advice = unread.map(|file| format!("; {}: {}", file.origin.file, file.reason)).unwrap_or_default();
    Err(FileError::whole(name, format!("{NO_OBJECTS} in any .yaml, .yml or .json file{advice}")))
}

fn read_file(path: &Path, name: &str) -> Result<Loaded, FileError> {
    let bytes = read_raw(path)?;
    if unread::is_encrypted_whole(&bytes) {
        return Err(FileError::whole(name, unread::ENCRYPTED));
    }
    let objects = saved_objects(name, &bytes).map_err(|mut error| {
        if encoding::decode(&bytes).is_ok_and(|text| unread::uses_helm_templating(&text)) {
            error.reason = unread::TEMPLATE.to_owned();
        }
        error
    })?;
    if objects.loaded.documents.is_empty() && !objects.saw_list {
        let unread = objects.loaded.passed_over.iter().find(|it| it.reason == unread::ENCRYPTED);
        let reason = if bytes.is_empty() { "is empty" } else { unread.map_or(NO_OBJECTS, |it| &it.reason) };
        return Err(FileError::whole(name, reason));
    }
    Ok(objects.loaded)
}

pub(crate) fn read_bytes(path: &Path) -> io::Result<Vec<u8>> {
    let file = File::open(path)?;
    let size = file.metadata()?.len();
    read_bounded(file, size)
}

/// `known_size` is 0 for a pipe, whose size shows only as it is read.
fn read_bounded(mut reader: impl Read, known_size: u64) -> io::Result<Vec<u8>> {
    let too_large = || io::Error::other(format!("it is larger than the limit of {} GiB", MAX_INPUT_BYTES >> 30));
    if known_size > MAX_INPUT_BYTES {
        return Err(too_large());
    }
    let (mut bytes, mut step) = (Vec::new(), known_size.max(1 << 16) + 1);
    // Left to itself the buffer would double past the limit, and endless input would end in a lack of memory.
    while bytes.len() as u64 <= MAX_INPUT_BYTES {
        bytes.try_reserve_exact(usize::try_from(step).unwrap_or(usize::MAX))?;
        if (reader.by_ref().take(step).read_to_end(&mut bytes)? as u64) < step {
            return Ok(bytes);
        }
        step = step.saturating_mul(2).min(LARGEST_STEP);
    }
    Err(too_large())
}

/// The objects in a file as people save it: some of Argo CD's have no kind, and some cannot be read.
pub(crate) fn saved_objects<'a>(file: &'a str, bytes: &[u8]) -> Result<Objects<'a>, FileError> {
    let mut objects = objects_in(Objects::new(file).inferring_kinds(), bytes)?;
    let Loaded { documents, passed_over, .. } = &mut objects.loaded;
    for hidden in documents.extract_if(.., |document| unread::is_illegible(document)) {
        let holds = unread::kinds_in(&format!("kind: {}", hidden.kind));
        passed_over.push(PassedOver::new(file, hidden.origin.line, unread::ENCRYPTED, holds));
    }
    Ok(objects)
}

fn objects_in<'a>(mut objects: Objects<'a>, bytes: &[u8]) -> Result<Objects<'a>, FileError> {
    let file = objects.file;
    let text = encoding::decode(bytes).map_err(|fault| fault.in_file(file))?;
    for section in banner::sections(&text) {
        add_section(&mut objects, section).map_err(|fault| fault.in_file(file))?;
    }
    Ok(objects)
}

fn add_section(objects: &mut Objects<'_>, section: Section<'_>) -> Result<(), Fault> {
    if !json::may_be_json(section.text) {
        return add_yaml(objects, section);
    }
    let values = match json::values(section) {
        Ok(values) => values,
        // Comments, trailing commas and `---` make it YAML. If it is neither, its author meant JSON.
        Err(not_json) => return add_yaml(objects, section).map_err(|_| not_json),
    };
    let mut lines = json::LineFinder::new(section);
    values
        .into_iter()
        .try_for_each(|value| objects.add(value, lines.line_of(value), &mut |_, item| lines.line_of(item)))
}

fn add_yaml(objects: &mut Objects<'_>, section: Section<'_>) -> Result<(), Fault> {
    let mut documents = yaml::Documents::new(section);
    while let Some(document) = documents.next_document()? {
        if let Some(line) = document.second_kind {
            return Err(Fault::new(line, RUN_TOGETHER));
        }
        let mut item_lines = |index, _: &_| document.item_lines.get(index).copied().unwrap_or(document.line);
        objects.add(&document.json, document.line, &mut item_lines)?;
    }
    Ok(())
}
