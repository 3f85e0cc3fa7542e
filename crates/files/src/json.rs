//! Reads JSON without building a tree of it.

use serde_json::value::RawValue;

use crate::banner::Section;
use crate::encoding::line_after;
use crate::error::Fault;
use crate::limits::MAX_DEPTH;

/// Whether `text` opens the way JSON does. YAML's flow style can open that way too.
pub(crate) fn may_be_json(text: &str) -> bool {
    let text = text.trim_start();
    let inside = text.trim_start_matches(|c: char| c == '[' || c == '{' || c.is_whitespace());
    text.starts_with(['[', '{']) && (inside.is_empty() || inside.starts_with(['"', ']', '}']))
}

/// The values of a JSON stream, such as `jq` prints.
pub(crate) fn values(section: Section<'_>) -> Result<Vec<&RawValue>, Fault> {
    let stream = serde_json::Deserializer::from_str(section.text).into_iter();
    // Raw values fit any type, so these are syntax errors, which quote nothing.
    stream.collect::<Result<_, _>>().map_err(|error| {
        let line = section.lines_before + error.line();
        if error.is_eof() {
            return Fault::new(line, "the JSON ends too early; the file may have been cut short");
        }
        let message = error.to_string();
        let cause = message.split(" at line ").next().unwrap_or_default();
        Fault::new(line, format!("not valid JSON: {cause} (column {})", error.column()))
    })
}

/// Finds the lines of values borrowed from one text. They must be asked for in order, which makes it one pass.
pub(crate) struct LineFinder<'a> {
    rest: &'a [u8],
    line: usize,
}

impl<'a> LineFinder<'a> {
    pub(crate) fn new(section: Section<'a>) -> Self {
        Self { rest: section.text.as_bytes(), line: section.lines_before + 1 }
    }

    pub(crate) fn line_of(&mut self, value: &RawValue) -> usize {
        let distance = value.get().as_ptr().addr().checked_sub(self.rest.as_ptr().addr());
        if let Some((skipped, rest)) = distance.and_then(|distance| self.rest.split_at_checked(distance)) {
            self.line += line_after(skipped) - 1;
            self.rest = rest;
        }
        self.line
    }
}

/// Appends valid JSON to `out` without the space between its tokens.
pub(crate) fn compact_into(out: &mut Vec<u8>, json: &str, line: usize) -> Result<(), Fault> {
    let mut depth = 0_usize;
    let mut bytes = json.bytes();
    while let Some(byte) = bytes.next() {
        match byte {
            b' ' | b'\t' | b'\r' | b'\n' => continue,
            b'[' | b'{' if depth == MAX_DEPTH => return Err(Fault::too_deep(line)),
            b'[' | b'{' => depth += 1,
            b']' | b'}' => depth = depth.saturating_sub(1),
            _ => {}
        }
        out.push(byte);
        if byte == b'"' {
            copy_rest_of_string(out, &mut bytes);
        }
    }
    Ok(())
}

fn copy_rest_of_string(out: &mut Vec<u8>, bytes: &mut impl Iterator<Item = u8>) {
    while let Some(byte) = bytes.next() {
        out.push(byte);
        match byte {
            b'\\' => out.extend(bytes.next()),
            b'"' => return,
            _ => {}
        }
    }
}
