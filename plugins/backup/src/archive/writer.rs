//! Writes a backup as a stream, so that a fleet is never held in memory.

use std::collections::BTreeMap;
use std::io::{self, Write};

use serde::Serialize;
use sha2::{Digest, Sha256};

use super::{COMMENT, Checksum, EXTRA, Format, Header, Summary, hex, upstream};
use crate::state::{Entry, StateKind};

/// A backup being written. Without [`finish`](Self::finish) it has no checksum, and no reader accepts it.
pub(crate) struct Writer<W> {
    out: W,
    format: Format,
    home: String,
    digest: Sha256,
    kinds: BTreeMap<StateKind, usize>,
    /// How many objects `argocd admin import` will not see.
    pub extras: usize,
}

impl<W: Write> Writer<W> {
    pub(crate) fn start(out: W, format: Format, header: &Header) -> io::Result<Self> {
        let home = header.namespace.clone();
        let mut writer = Self { out, format, home, digest: Sha256::new(), kinds: BTreeMap::new(), extras: 0 };
        writer.envelope(header)?;
        Ok(writer)
    }

    pub(crate) fn add(&mut self, entry: &Entry) -> io::Result<()> {
        *self.kinds.entry(entry.kind).or_default() += 1;
        match self.format {
            Format::Native => self.line("", entry),
            Format::Argocd if upstream::can_import(entry, &self.home) => {
                let document = upstream::document(entry, &self.home).map_err(io::Error::other)?;
                self.text(&document)
            }
            Format::Argocd => {
                self.extras += 1;
                self.line(EXTRA, entry)
            }
        }
    }

    /// Ends the file with `summary`, whose counts it fills in, and the checksum.
    pub(crate) fn finish(mut self, summary: Summary) -> io::Result<Summary> {
        let summary = Summary { objects: self.kinds.values().sum(), kinds: self.kinds.clone(), ..summary };
        self.envelope(&summary)?;
        self.envelope(&Checksum { sha256: hex(self.digest.clone()) })?;
        self.out.flush()?;
        Ok(summary)
    }

    fn envelope(&mut self, value: &impl Serialize) -> io::Result<()> {
        self.line(if self.format == Format::Argocd { COMMENT } else { "" }, value)
    }

    fn line(&mut self, prefix: &str, value: &impl Serialize) -> io::Result<()> {
        let mut json = serde_json::to_string(value)?;
        // Bodies are copied as the server sent them, and a proxy may have indented them.
        if json.contains('\n') {
            json = json.replace(['\r', '\n'], "");
        }
        if self.format == Format::Argocd {
            json = to_ascii(&json);
        }
        [prefix, &json, "\n"].into_iter().try_for_each(|piece| self.text(piece))
    }

    fn text(&mut self, text: &str) -> io::Result<()> {
        self.digest.update(text);
        self.out.write_all(text.as_bytes())
    }
}

/// YAML ends a comment at U+0085 and U+2028 too, and refuses some other characters, so these are escaped.
fn to_ascii(json: &str) -> String {
    let mut ascii = String::with_capacity(json.len());
    for unit in json.encode_utf16() {
        match u8::try_from(unit) {
            Ok(byte @ ..0x7f) => ascii.push(byte.into()),
            _ => ascii.push_str(&format!("\\u{unit:04x}")),
        }
    }
    ascii
}
