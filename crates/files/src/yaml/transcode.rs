//! Turns YAML events straight into JSON text, so that a large dump never exists as a tree.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap};

use base64::prelude::{BASE64_STANDARD, Engine as _};
use serde_json::Value;
use serde_json::value::RawValue;
use serde_saphyr::granit_parser::{ErrorKind, Event, Options, Parser, ScalarStyle, ScanError, StrInput, Tag};

use super::scalar;
use crate::banner::Section;
use crate::error::Fault;
use crate::limits::{MAX_ALIAS_BYTES, MAX_DEPTH};

/// One YAML document.
pub(crate) struct Transcoded {
    pub(crate) json: Box<RawValue>,
    pub(crate) line: usize,
    /// The line of each element, if it is a sequence, or else of each element of its `items`.
    pub(crate) item_lines: Vec<usize>,
    /// Where it gives its `kind` again, or both its `metadata` and its `spec`: the sign of two objects that have run together.
    pub(crate) second_kind: Option<usize>,
}

/// A node, as JSON text.
#[derive(Default)]
struct Node {
    json: String,
    item_lines: Vec<usize>,
    second_kind: Option<usize>,
}

impl From<String> for Node {
    fn from(json: String) -> Self {
        Self { json, ..Self::default() }
    }
}

/// The entries of a map, with their values as JSON text.
type Entries = BTreeMap<String, String>;

/// The documents of a YAML stream.
pub(crate) struct Documents<'a> {
    parser: Parser<'a, StrInput<'a>>,
    section: Section<'a>,
    /// The line of the latest event.
    line: usize,
    anchors: HashMap<usize, String>,
    alias_bytes: usize,
}

impl<'a> Documents<'a> {
    pub(crate) fn new(section: Section<'a>) -> Self {
        let mut options = Options::default();
        options.emit_comments = false;
        Self {
            parser: Parser::new_from_str_with_options(section.text, options),
            section,
            line: section.lines_before + 1,
            anchors: HashMap::new(),
            alias_bytes: 0,
        }
    }

    pub(crate) fn next_document(&mut self) -> Result<Option<Transcoded>, Fault> {
        self.anchors.clear();
        let first = loop {
            match self.next_event()? {
                Event::StreamEnd => return Ok(None),
                event if event.is_node() => break event,
                _ => {}
            }
        };
        let line = self.line;
        let Node { json, item_lines, second_kind } = self.node(first, 0)?;
        // Text after the root node is reported only when the document's end is asked for.
        self.next_event()?;
        let json = RawValue::from_string(json).map_err(|_| self.fault("the document cannot be represented as JSON"))?;
        Ok(Some(Transcoded { json, line, item_lines, second_kind }))
    }

    fn next_event(&mut self) -> Result<Event<'a>, Fault> {
        let Some(next) = self.parser.next_event() else { return Ok(Event::StreamEnd) };
        let (event, span) = next.map_err(|error| self.syntax_fault(&error))?;
        self.line = self.section.lines_before + span.start.line();
        Ok(event)
    }

    fn node(&mut self, event: Event<'a>, depth: usize) -> Result<Node, Fault> {
        let anchor = event.anchor_id();
        let node = match event {
            Event::Scalar(text, style, _, tag) => self.scalar(text, style, tag.as_deref())?.to_string().into(),
            Event::Alias(anchor) => self.alias(anchor)?.into(),
            Event::SequenceStart(..) | Event::MappingStart(..) if depth == MAX_DEPTH => {
                return Err(Fault::too_deep(self.line));
            }
            Event::SequenceStart(..) => self.sequence(depth + 1)?,
            Event::MappingStart(..) => self.map(depth + 1)?,
            _ => return Err(self.fault("not valid YAML: a value is missing")),
        };
        if let Some(anchor) = anchor {
            self.anchors.insert(anchor, node.json.clone());
        }
        Ok(node)
    }

    fn scalar(&self, text: Cow<'_, str>, style: ScalarStyle, tag: Option<&Tag>) -> Result<Value, Fault> {
        if tag.is_some_and(|tag| tag.suffix_in_namespace("tag:yaml.org,2002:").as_deref() == Some("binary")) {
            let bytes = BASE64_STANDARD.decode(text.split_whitespace().collect::<String>());
            let bytes = bytes.map_err(|_| self.fault("a !!binary value is not base64"))?;
            return Ok(String::from_utf8_lossy(&bytes).into());
        }
        let may_be_typed = match tag {
            Some(tag) => matches!(tag.core_suffix(), Some("bool" | "float" | "int" | "null")),
            None => style == ScalarStyle::Plain,
        };
        Ok(may_be_typed.then(|| scalar::resolve(&text)).flatten().unwrap_or_else(|| text.into()))
    }

    fn alias(&mut self, anchor: usize) -> Result<String, Fault> {
        let json = self.anchors.get(&anchor).ok_or_else(|| self.fault("an alias refers to the node that holds it"))?;
        self.alias_bytes += json.len();
        if self.alias_bytes > MAX_ALIAS_BYTES {
            return Err(self.fault(format!("aliases expand to more than the limit of {} MiB", MAX_ALIAS_BYTES >> 20)));
        }
        Ok(json.clone())
    }

    fn sequence(&mut self, depth: usize) -> Result<Node, Fault> {
        let mut sequence = Node::from(String::from("["));
        loop {
            let event = self.next_event()?;
            if event == Event::SequenceEnd {
                sequence.json.push(']');
                return Ok(sequence);
            }
            if !sequence.item_lines.is_empty() {
                sequence.json.push(',');
            }
            sequence.item_lines.push(self.line);
            let item = self.node(event, depth)?;
            sequence.json.push_str(&item.json);
            sequence.second_kind = sequence.second_kind.or(item.second_kind);
        }
    }

    /// Of two entries with one key the later wins, as in kubectl, whether it is written out or merged in.
    fn map(&mut self, depth: usize) -> Result<Node, Fault> {
        let mut map = Node::default();
        let mut entries = Entries::new();
        let (mut has_own_kind, mut second_metadata, mut second_item) = (false, None, None);
        loop {
            let event = self.next_event()?;
            if event == Event::MappingEnd {
                map.json = map_json(entries);
                // The items of a list run together when a dash is missing.
                map.second_kind = map.second_kind.or(second_item);
                return Ok(map);
            }
            let line = self.line;
            let is_merge = matches!(&event, Event::Scalar(text, ScalarStyle::Plain, ..) if text == "<<");
            let key = self.key(event, depth)?;
            let event = self.next_event()?;
            let value = self.node(event, depth)?;
            if is_merge {
                merge(&mut entries, &value.json).ok_or_else(|| Fault::new(line, "only maps can be merged with <<"))?;
                continue;
            }
            match key.as_str() {
                "items" => (map.item_lines, second_item) = (value.item_lines, value.second_kind.filter(|_| depth == 1)),
                "kind" if has_own_kind => map.second_kind = map.second_kind.or(Some(line)),
                "kind" => has_own_kind = true,
                "metadata" if entries.contains_key("metadata") => second_metadata = Some(line),
                "spec" if entries.contains_key("spec") => map.second_kind = map.second_kind.or(second_metadata),
                _ => {}
            }
            entries.insert(key, value.json);
        }
    }

    fn key(&mut self, event: Event<'a>, depth: usize) -> Result<String, Fault> {
        let line = self.line;
        let key = match event {
            Event::Scalar(text, style, 0, tag) => Some(self.scalar(text, style, tag.as_deref())?),
            anchored_or_not_scalar => serde_json::from_str(&self.node(anchored_or_not_scalar, depth)?.json).ok(),
        };
        match key {
            Some(Value::String(key)) => Ok(key),
            Some(key @ (Value::Null | Value::Bool(_) | Value::Number(_))) => Ok(key.to_string()),
            _ => Err(Fault::new(line, "a map or sequence is used as a key; a value that starts with {{ needs quotes")),
        }
    }

    fn fault(&self, reason: impl Into<String>) -> Fault {
        Fault::new(self.line, reason)
    }

    fn syntax_fault(&self, error: &ScanError) -> Fault {
        let line = self.section.lines_before + error.marker().line();
        // Both come from copying out of a web page. A key that runs on is noticed only on the next line.
        let mut near =
            self.section.text.lines().take(error.marker().line()).skip(error.marker().line().saturating_sub(2));
        let cause = match error.kind() {
            _ if near.clone().any(|line| line.starts_with("```")) => "a Markdown fence; remove it".to_owned(),
            _ if self.section.text.trim_start().starts_with("//") => {
                "a // comment, which JSON lacks too; remove it".to_owned()
            }
            _ if near.any(|line| line.contains('\u{a0}')) => {
                "a no-break space here or just above; use plain spaces".to_owned()
            }
            ErrorKind::RecursionLimitExceeded => return Fault::too_deep(line),
            // The parser's own message would quote the character.
            ErrorKind::UnexpectedCharacter { .. } => "unexpected character".to_owned(),
            kind => kind.to_string(),
        };
        Fault::new(line, format!("not valid YAML: {cause} (column {})", error.marker().col() + 1))
    }
}

/// Merges in a map, or a sequence of maps of which the first wins. `None` if `json` is neither.
fn merge(entries: &mut Entries, json: &str) -> Option<()> {
    type Map<'a> = BTreeMap<String, &'a RawValue>;
    let maps: Vec<Map<'_>> =
        if json.starts_with('[') { serde_json::from_str(json).ok()? } else { vec![serde_json::from_str(json).ok()?] };
    entries.extend(maps.into_iter().rev().flatten().map(|(key, value)| (key, value.get().to_owned())));
    Some(())
}

fn map_json(entries: Entries) -> String {
    let mut json = String::with_capacity(entries.iter().map(|(key, value)| key.len() + value.len() + 5).sum());
    json.push('{');
    for (index, (key, value)) in entries.into_iter().enumerate() {
        if index > 0 {
            json.push(',');
        }
        json.push_str(&Value::String(key).to_string());
        json.push(':');
        json.push_str(&value);
    }
    json.push('}');
    json
}
