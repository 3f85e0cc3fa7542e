//! The record of what a run changed, written ahead of each change.
//!
//! A journal is JSON Lines, only ever appended to, so that a run which is killed leaves a usable one. It holds no
//! secret. Whole objects, which may, go into a second file of saved copies.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, bail};
use argo_model::{ObjectRef, Timestamp};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::Step;

const API_VERSION: &str = "kubectl-argo/v1";
const KIND: &str = "Journal";

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Header {
    api_version: String,
    kind: String,
    pub(crate) plugin: String,
    pub(crate) started_at: Timestamp,
    /// The file of saved copies. It exists only if something was saved.
    pub(crate) saved_copies: PathBuf,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Record {
    /// A cluster that is about to be written to.
    Cluster(ClusterIdentity),
    /// A write that is about to be sent.
    Begin { id: usize, summary: String, object: ObjectRef, undo: Reversal },
    /// What is known to have become of it. Without this record it may or may not have happened.
    End {
        id: usize,
        applied: bool,
        /// The UID of what it created.
        uid: Option<String>,
        /// The UID that this object had before it was deleted.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        replaces: Option<String>,
    },
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct ClusterIdentity {
    /// `None` is the run's current context.
    pub(crate) context: Option<String>,
    pub(crate) server: String,
    /// The UID of `kube-system`, if the user may read it.
    pub(crate) id: Option<String>,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Reversal {
    Steps(Vec<Step>),
    /// The steps are with the saved copies, under this write's id.
    Saved,
    Impossible(String),
}

/// One line of the saved copies.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Saved {
    api_version: String,
    pub(crate) id: usize,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) steps: Vec<Step>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    object: Option<Value>,
}

/// A journal being written.
pub struct Journal {
    path: PathBuf,
    file: File,
    saved_path: PathBuf,
    saved: Option<File>,
    writes: usize,
    /// The ids of the writes that `--undo` would reverse.
    reversible: Vec<usize>,
    /// The ids of those that put back what an earlier one changed.
    restoring: Vec<usize>,
}

impl Journal {
    /// Starts a journal in `$XDG_STATE_HOME/kubectl-argo/journals`.
    pub(crate) fn create(plugin: &str) -> anyhow::Result<Self> {
        let folder = state_folder()?;
        let started_at = Timestamp::now();
        let stem = format!("{}-{plugin}-{}", started_at.strftime("%Y%m%dT%H%M%S%.3fZ"), std::process::id());
        let path = folder.join("journals").join(format!("{stem}.jsonl"));
        let saved_path = folder.join("backups").join(format!("{stem}.jsonl"));
        let mut file = create_private(&path)?;
        let header = Header {
            api_version: API_VERSION.into(),
            kind: KIND.into(),
            plugin: plugin.into(),
            started_at,
            saved_copies: saved_path.clone(),
        };
        append(&mut file, &path, &header)?;
        Ok(Self { path, file, saved_path, saved: None, writes: 0, reversible: Vec::new(), restoring: Vec::new() })
    }

    /// Where it is.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Where the saved copies are, if there are any.
    pub fn saved_copies(&self) -> Option<&Path> {
        self.saved.is_some().then_some(&self.saved_path)
    }

    /// Whether `--undo` would have anything to do.
    pub fn is_reversible(&self) -> bool {
        self.reversible.len() > self.restoring.len()
    }

    pub(crate) fn record(&mut self, record: &Record) -> anyhow::Result<()> {
        if let Record::End { id, applied: false, .. } = record {
            self.reversible.retain(|write| write != id);
            self.restoring.retain(|write| write != id);
        }
        append(&mut self.file, &self.path, record)
    }

    /// Records a write that is about to be sent, and returns its id.
    pub(crate) fn begin(&mut self, step: &Step, undo: Reversal, copy: Option<Value>) -> anyhow::Result<usize> {
        let id = self.writes;
        self.writes += 1;
        self.reversible.extend(matches!(&undo, Reversal::Steps(steps) if !steps.is_empty()).then_some(id));
        self.restoring.extend(step.always.then_some(id));
        let (undo, steps) = match undo {
            Reversal::Steps(steps) if steps.iter().any(|step| step.private) => (Reversal::Saved, steps),
            public => (public, Vec::new()),
        };
        if !steps.is_empty() || copy.is_some() {
            let file = match &mut self.saved {
                Some(file) => file,
                None => self.saved.insert(create_private(&self.saved_path)?),
            };
            append(file, &self.saved_path, &Saved { api_version: API_VERSION.into(), id, steps, object: copy })?;
        }
        self.record(&Record::Begin { id, summary: step.summary.clone(), object: step.target.reference(), undo })?;
        Ok(id)
    }
}

/// Reads a journal back.
pub(crate) fn read(path: &Path) -> anyhow::Result<(Header, Vec<Record>)> {
    let name = path.display();
    let bytes = argo_files::read_raw(path).context("cannot read the journal")?;
    let text = String::from_utf8_lossy(&bytes);
    let (first, rest) = text.trim_start_matches('\u{feff}').split_once('\n').unwrap_or((&text, ""));
    let version: Value = serde_json::from_str(first).unwrap_or_default();
    match version["apiVersion"].as_str().filter(|_| version["kind"] == KIND) {
        Some(API_VERSION) => {}
        Some(other) => bail!("{name} is a journal of version {other}, made by a newer release; upgrade to undo it"),
        None => bail!("{name} is not a journal; --undo takes the file whose path was printed when the change was made"),
    }
    let mut header: Header =
        argo_model::decode(first).map_err(|reason| anyhow::anyhow!("{name}:1 is damaged: {reason}"))?;
    // A relative path starts at the journal, so that the two files can be moved together.
    header.saved_copies = path.with_file_name("").join(&header.saved_copies);
    Ok((header, lines(path, rest, 2)?))
}

/// The UID of each object that an undo has created again, by the UID that it had, from every journal at hand.
pub(crate) fn successors() -> HashMap<String, String> {
    let journals = state_folder().into_iter().flat_map(|folder| fs::read_dir(folder.join("journals"))).flatten();
    let records = journals.flatten().flat_map(|entry| read(&entry.path())).flat_map(|(_, records)| records);
    let links = records.filter_map(|record| match record {
        Record::End { replaces, uid, .. } => replaces.zip(uid),
        _ => None,
    });
    links.collect()
}

/// Reads the saved copies that belong to a journal.
pub(crate) fn read_saved(path: &Path) -> anyhow::Result<Vec<Saved>> {
    let bytes = argo_files::read_raw(path).context("cannot read the saved copies")?;
    lines(path, &String::from_utf8_lossy(&bytes), 1)
}

/// A last line that was cut short is dropped: its write was never sent.
fn lines<T: serde::de::DeserializeOwned>(path: &Path, text: &str, first_number: usize) -> anyhow::Result<Vec<T>> {
    let mut records = Vec::new();
    for (line, number) in text.split_inclusive('\n').zip(first_number..).filter(|(line, _)| !line.trim().is_empty()) {
        match serde_json::from_str(line) {
            Ok(record) => records.push(record),
            Err(error) if error.is_eof() && !line.ends_with('\n') => {}
            Err(_) => bail!("{}:{number} is damaged, so nothing was undone", path.display()),
        }
    }
    Ok(records)
}

fn append(file: &mut File, path: &Path, record: &impl Serialize) -> anyhow::Result<()> {
    let mut line = serde_json::to_vec(record)?;
    line.push(b'\n');
    let length = file.metadata().map(|it| it.len());
    let written = file.write_all(&line).and_then(|()| file.sync_data());
    // Half a line would spoil whatever is appended once there is room again.
    written
        .inspect_err(|_| drop(length.and_then(|length| file.set_len(length))))
        .with_context(|| format!("cannot write to {}", path.display()))
}

fn create_private(path: &Path) -> anyhow::Result<File> {
    let open = || {
        path.parent().map_or(Ok(()), fs::create_dir_all)?;
        argo_files::write_private(path, b"", false)?;
        File::options().append(true).open(path)
    };
    open()
        .with_context(|| format!("cannot create {}; set XDG_STATE_HOME to a folder that you can write", path.display()))
}

/// Where journals and saved copies are kept: `$XDG_STATE_HOME/kubectl-argo`.
pub fn state_folder() -> anyhow::Result<PathBuf> {
    let configured = std::env::var_os("XDG_STATE_HOME").map(PathBuf::from).filter(|folder| folder.is_absolute());
    let state = configured.or_else(|| Some(std::env::home_dir()?.join(".local/state")));
    Ok(state.context("there is no home folder for the journal; set XDG_STATE_HOME")?.join("kubectl-argo"))
}
