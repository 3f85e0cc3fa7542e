//! Writes block-style YAML that means the same to YAML 1.1 and 1.2 readers.
//!
//! Backups and manifests pass through here, so a string goes unquoted only when it is of a shape known to be safe.

use serde::Serialize;
use serde_json::{Map, Value};

use super::scalar;
use crate::error::FileError;

const INDENT: usize = 2;

/// YAML lets a key take 1,024 characters before it must be introduced by `?`.
const MAX_SIMPLE_KEY: usize = 1000;

/// Writes one YAML document, with sorted keys and unindented sequences, as kubectl does.
///
/// # Errors
/// If `value` has no JSON form, as with a map whose keys are not strings.
pub fn to_yaml(value: &impl Serialize) -> Result<String, FileError> {
    let value = serde_json::to_value(value).map_err(|_| FileError::whole("", "the value cannot be written as YAML"))?;
    let mut out = String::new();
    write_node(&mut out, &value, 0);
    Ok(out)
}

/// Writes a node whose first line is already indented to `column`, and ends its last line.
fn write_node(out: &mut String, value: &Value, column: usize) {
    match value {
        Value::Object(entries) if !entries.is_empty() => write_map(out, entries, column),
        Value::Array(items) if !items.is_empty() => write_sequence(out, items, column),
        Value::String(text) if fits_literal_block(text) => write_literal_block(out, text, column.max(INDENT)),
        Value::String(text) => out.extend([&inline_string(text), "\n"]),
        other => out.extend([&other.to_string(), "\n"]),
    }
}

fn write_map(out: &mut String, entries: &Map<String, Value>, column: usize) {
    for (index, (key, value)) in entries.iter().enumerate() {
        if index > 0 {
            indent(out, column);
        }
        let key = inline_string(key);
        if key.len() > MAX_SIMPLE_KEY {
            out.extend(["? ", &key, "\n"]);
            indent(out, column);
        } else {
            out.push_str(&key);
        }
        let (on_next_line, value_column) = match value {
            Value::Array(items) => (!items.is_empty(), column),
            Value::Object(entries) => (!entries.is_empty(), column + INDENT),
            _ => (false, column + INDENT),
        };
        if on_next_line {
            out.push_str(":\n");
            indent(out, value_column);
        } else {
            out.push_str(": ");
        }
        write_node(out, value, value_column);
    }
}

fn write_sequence(out: &mut String, items: &[Value], column: usize) {
    for (index, item) in items.iter().enumerate() {
        if index > 0 {
            indent(out, column);
        }
        out.push_str("- ");
        write_node(out, item, column + INDENT);
    }
}

/// Whether `text` has several lines, and no white space that an editor or a reader could take for layout.
fn fits_literal_block(text: &str) -> bool {
    text.contains('\n')
        && !text.starts_with(char::is_whitespace)
        && !text.ends_with("\n\n")
        && !text.contains(|c| c != '\n' && needs_escape(c))
        && !text.lines().any(|line| line.ends_with(' '))
}

fn write_literal_block(out: &mut String, text: &str, column: usize) {
    out.push_str(if text.ends_with('\n') { "|\n" } else { "|-\n" });
    for line in text.lines() {
        if !line.is_empty() {
            indent(out, column);
        }
        out.extend([line, "\n"]);
    }
}

fn inline_string(text: &str) -> String {
    if is_safe_unquoted(text) {
        return text.to_owned();
    }
    let mut quoted = String::from('"');
    for character in text.chars() {
        match character {
            '"' | '\\' => quoted.extend(['\\', character]),
            '\n' => quoted.push_str("\\n"),
            '\t' => quoted.push_str("\\t"),
            _ if needs_escape(character) => quoted.push_str(&format!("\\u{:04x}", u32::from(character))),
            _ => quoted.push(character),
        }
    }
    quoted + "\""
}

/// Starting with a letter or a slash rules out every number, date and indicator of either YAML version.
fn is_safe_unquoted(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_alphabetic() || c == '/')
        && text.chars().all(|c| c.is_ascii_alphanumeric() || " -_./:@=+,()*".contains(c))
        && !text.ends_with([' ', ':'])
        && !text.contains(": ")
        && scalar::resolve(&text.to_ascii_lowercase()).is_none()
}

/// Control characters, YAML 1.1's further line breaks, and what YAML does not allow in a stream.
fn needs_escape(character: char) -> bool {
    character.is_control() || matches!(character, '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}')
}

fn indent(out: &mut String, column: usize) {
    out.extend(std::iter::repeat_n(' ', column));
}
