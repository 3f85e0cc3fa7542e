//! Reads a backup or an upstream export whole, and refuses one that is not.

use std::collections::BTreeMap;

use anyhow::anyhow;
use argo_model::decode;
use serde::Deserialize;
use serde_json::value::RawValue;
use sha2::{Digest, Sha256};

use super::{
    Backup, COMMENT, Checksum, Coverage, EXTRA, FORMAT_NAME, Header, Seal, Summary, VERSION, count_kinds, hex, upstream,
};
use crate::state::{Entry, SETTINGS, StateKind};

/// Why a file cannot be restored from. The first three are findings about a backup, each with its evidence.
#[derive(Debug)]
pub(crate) enum ReadError {
    Empty(String),
    Truncated(String),
    Altered(String),
    /// It is no backup that this version can judge.
    Unusable(anyhow::Error),
}

impl<E: Into<anyhow::Error>> From<E> for ReadError {
    fn from(error: E) -> Self {
        Self::Unusable(error.into())
    }
}

/// Parses plain, unencrypted bytes. `file` names them in errors.
pub(crate) fn read(file: &str, bytes: &[u8]) -> Result<Backup, ReadError> {
    let text = argo_files::decode_text(file, bytes).map_err(|error| {
        let start = String::from_utf8_lossy(bytes.get(..100).unwrap_or(bytes));
        if start.contains(FORMAT_NAME) { ReadError::Altered(error.to_string()) } else { error.into() }
    })?;
    let text = text.trim();
    let (first, last) = (text.lines().next().unwrap_or_default(), text.lines().next_back().unwrap_or_default());
    // Either end is enough, so that damage to one cannot turn a backup into an export that nothing vouches for.
    let is_sealed = is_header(first) || envelope::<Checksum>(last).is_some() || text.contains("\n# extra {");
    let (seal, mut entries) = if is_sealed {
        read_sealed(file, text).map(|(seal, entries)| (Some(seal), entries))?
    } else {
        (None, read_export(file, text)?)
    };

    let settings = entries.iter().find(|entry| entry.kind == StateKind::ConfigMap && entry.name() == SETTINGS);
    let home = match (&seal, settings) {
        _ if entries.is_empty() => return Err(ReadError::Empty("it holds no object".to_owned())),
        (Some(seal), _) if settings.is_some() || seal.summary.coverage == Coverage::Selection => {
            seal.header.namespace.clone()
        }
        (None, Some(settings)) => settings.metadata.namespace.clone(),
        _ => return Err(ReadError::Empty(format!("it has no ConfigMap {SETTINGS}, which every Argo CD has"))),
    };
    if seal.is_none() && entries.iter().all(|entry| entry.kind.holds_keys()) {
        return Err(ReadError::Truncated("it ends before the first AppProject".to_owned()));
    }
    let were_syncing = entries.iter_mut().filter_map(|it| it.drop_requests().then(|| it.reference())).collect();
    let mut backup = Backup { seal, home: home.clone(), entries, were_syncing };
    backup.move_to(&home)?;
    Ok(backup)
}

/// Also true of a header that is itself cut short.
fn is_header(line: &str) -> bool {
    let (line, start) = (line.trim_start_matches(COMMENT), format!(r#"{{"format":"{FORMAT_NAME}""#));
    line.starts_with(&start) || (!line.is_empty() && start.starts_with(line) && line != "{")
}

fn envelope<T: serde::de::DeserializeOwned>(line: &str) -> Option<T> {
    serde_json::from_str(line.trim_start_matches(COMMENT)).ok()
}

fn read_sealed(file: &str, text: &str) -> Result<(Seal, Vec<Entry>), ReadError> {
    let (first, rest) = text.split_once('\n').unwrap_or((text, ""));
    check_version(file, first)?;
    let (covered, last) = text.rsplit_once('\n').unwrap_or_default();
    check_checksum(covered, last)?;

    let unreadable = |part| ReadError::Altered(format!("its {part} cannot be read"));
    let mut from_the_end = rest.rsplitn(3, '\n').skip(1);
    let header: Header = envelope(first).ok_or_else(|| unreadable("header"))?;
    let summary: Summary = from_the_end.next().and_then(envelope).ok_or_else(|| unreadable("summary"))?;
    let body = from_the_end.next().unwrap_or_default();

    let entries: Vec<Entry> = if first.starts_with(COMMENT) {
        let extras = body.lines().zip(2..).filter_map(|(line, number)| Some((line.strip_prefix(EXTRA)?, number)));
        let extras = extras.map(|(json, number)| parse_entry(json, &format!("{file}:{number}")));
        documents(file, text)?.into_iter().map(Ok).chain(extras).collect::<Result<_, _>>()?
    } else {
        let lines = body.lines().zip(2..);
        lines.map(|(json, number)| parse_entry(json, &format!("{file}:{number}"))).collect::<Result<_, _>>()?
    };
    if entries.len() != summary.objects || count_kinds(&entries) != summary.kinds {
        let counts = format!("it should hold {} objects, and its {} do not match", summary.objects, entries.len());
        return Err(ReadError::Altered(counts));
    }
    Ok((Seal { header, summary }, entries))
}

/// Comes before the checksum, which a later version may compute differently.
fn check_version(file: &str, header: &str) -> Result<(), ReadError> {
    #[derive(Deserialize)]
    struct Versioned {
        version: u32,
    }
    match envelope::<Versioned>(header) {
        Some(Versioned { version }) if version > VERSION => Err(anyhow!(
            "{file} is in version {version} of the backup format, and this program reads up to version {VERSION}; \
             upgrade kubectl-argo"
        )
        .into()),
        _ => Ok(()),
    }
}

fn check_checksum(covered: &str, last_line: &str) -> Result<(), ReadError> {
    let Some(Checksum { sha256: recorded }) = envelope(last_line) else {
        return Err(if covered.lines().any(|line| envelope::<Checksum>(line).is_some()) {
            ReadError::Altered("something was added after its checksum".to_owned())
        } else {
            ReadError::Truncated("the checksum that ends every backup is missing".to_owned())
        });
    };
    // Line by line, so that a trip through Windows does no harm.
    let mut digest = Sha256::new();
    for line in covered.split('\n') {
        digest.update(line.strip_suffix('\r').unwrap_or(line));
        digest.update("\n");
    }
    if hex(digest) == recorded {
        Ok(())
    } else {
        Err(ReadError::Altered("its content does not match its SHA-256 checksum".to_owned()))
    }
}

fn read_export(file: &str, text: &str) -> Result<Vec<Entry>, ReadError> {
    let is_content = |line: &&str| !line.trim().is_empty() && !line.starts_with('#');
    let Some(last) = text.lines().rfind(is_content) else { return Ok(Vec::new()) };
    if !text.lines().any(|line| line.starts_with("apiVersion:") || line.starts_with("kind:")) {
        let is_ancient = text.lines().any(|line| line.starts_with("serverSignature:"));
        return Err(match (is_ancient, text.lines().filter(is_content).all(|line| line == upstream::SEPARATOR)) {
            (_, true) => ReadError::Empty("it holds no object".to_owned()),
            (true, _) => {
                anyhow!("{file} was exported by Argo CD 0.12 or older, whose format cannot be restored").into()
            }
            _ => anyhow!("{file} is neither a backup nor the output of `argocd admin export` (1.0 or later)").into(),
        });
    }
    if last.trim_end() != upstream::SEPARATOR {
        return Err(ReadError::Truncated(
            "`argocd admin export` ends every object with a `---` line, and the last one here has none \
             (if you edited the file and know that it is whole, add that line)"
                .to_owned(),
        ));
    }
    documents(file, text)
}

fn documents(file: &str, text: &str) -> Result<Vec<Entry>, ReadError> {
    let loaded = argo_files::parse(file, text.as_bytes())?;
    if let Some(stray) = loaded.passed_over.first() {
        return Err(anyhow!("{}: {}", stray.origin, stray.reason).into());
    }
    loaded
        .documents
        .into_iter()
        .map(|document| parse_entry(document.json.get(), &document.origin.to_string()))
        .collect()
}

fn parse_entry(json: &str, place: &str) -> Result<Entry, ReadError> {
    let fields: BTreeMap<String, Box<RawValue>> =
        serde_json::from_str(json).map_err(|_| anyhow!("{place}: this is not a JSON object"))?;
    let text = |field| fields.get(field).and_then(|value| decode::<String>(value.get()).ok()).unwrap_or_default();
    let (api_version, kind) = (text("apiVersion"), text("kind"));
    let Some(kind) = StateKind::of(&api_version, &kind) else {
        return Err(anyhow!("{place}: a {kind} of {api_version} is no part of Argo CD's state; remove it").into());
    };
    let entry =
        Entry::from_fields(kind, fields).map_err(|reason| anyhow!("{place}: this {kind} is unusable: {reason}"))?;
    let is_name = |name: &str| !name.starts_with('.') && !name.contains(['/', '%']);
    if !is_name(entry.name()) || !is_name(&entry.metadata.namespace) {
        return Err(anyhow!("{place}: no object can have this name or namespace").into());
    }
    Ok(entry)
}
