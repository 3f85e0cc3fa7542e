//! A YAML document that remembers where each scalar is written.

use std::collections::HashMap;
use std::ops::Range;
use std::rc::Rc;

use argo_model::diff::{Path, Step};
use serde_json::Value;
use serde_saphyr::granit_parser::{Event, Options, Parser, ScalarStyle, Span, StructureStyle};

use crate::limits::{MAX_ALIAS_BYTES, MAX_DEPTH};

const MERGE_KEY: &str = "<<";

/// What one node is taken to cost, beyond its text, once aliases are expanded.
const NODE_BYTES: usize = 32;

/// Text that cannot be edited. The reason never quotes it.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("{reason}")]
pub struct Unparsable {
    /// Where reading stopped.
    pub line: usize,
    reason: &'static str,
}

/// Any part of a document.
#[derive(Debug)]
pub struct Node {
    /// Where it starts.
    pub line: usize,
    /// What it is.
    pub body: Body,
    /// Its height and size with aliases expanded, which bound every walk.
    height: usize,
    size: usize,
}

/// What a node is.
#[derive(Debug)]
pub enum Body {
    /// A single value.
    Scalar(Scalar),
    /// An unquoted `{{ … }}`, which YAML takes for a mapping.
    Expression(String),
    /// A list.
    Sequence(Vec<Rc<Node>>),
    /// Keys and values, in the order written.
    Mapping(Vec<(Rc<Node>, Rc<Node>)>),
    /// A use of an anchor, with what that stands for.
    Alias(Rc<Node>),
}

/// A single value, and how it is written.
#[derive(Debug)]
pub struct Scalar {
    /// Without quotes or escapes.
    pub text: String,
    /// Where it starts.
    pub line: usize,
    /// Its bytes, with the quotes but without an anchor or a tag.
    pub span: Range<usize>,
    /// How it is quoted.
    pub style: ScalarStyle,
}

/// A collection whose end has not been reached.
struct Open {
    start: Span,
    anchor: usize,
    is_flow: bool,
    children: Vec<Rc<Node>>,
}

/// Parses every document of a stream.
pub fn parse(text: &str) -> Result<Vec<Rc<Node>>, Unparsable> {
    // The parser would stop there without a word.
    if let Some((before, _)) = text.split_once('\0') {
        return Err(Unparsable { line: before.matches('\n').count() + 1, reason: "it holds a NUL byte" });
    }
    let mut options = Options::default();
    options.emit_comments = false;
    let mut documents = Vec::new();
    let mut open: Vec<Open> = Vec::new();
    let mut anchors: HashMap<usize, Rc<Node>> = HashMap::new();
    let mut alias_bytes = 0;
    for event in Parser::new_from_str_with_options(text, options) {
        let (event, span) =
            event.map_err(|error| Unparsable { line: error.marker().line(), reason: "it is not valid YAML" })?;
        let line = span.start.line();
        let fault = |reason| Unparsable { line, reason };
        let (node, anchor) = match event {
            Event::Scalar(text, style, anchor, _) => {
                let scalar =
                    Scalar { text: text.into_owned(), line, span: span.byte_range().unwrap_or_default(), style };
                (Node::new(line, Body::Scalar(scalar)), anchor)
            }
            Event::Alias(id) => {
                let target = anchors.get(&id).ok_or(fault("an alias refers to its own ancestor"))?;
                alias_bytes += target.size;
                (Node::new(line, Body::Alias(Rc::clone(target))), 0)
            }
            Event::SequenceStart(style, anchor, _) | Event::MappingStart(style, anchor, _) => {
                open.push(Open { start: span, anchor, is_flow: style == StructureStyle::Flow, children: Vec::new() });
                continue;
            }
            Event::SequenceEnd | Event::MappingEnd => {
                let closed = open.pop().ok_or(fault("it is not valid YAML"))?;
                let (line, anchor) = (closed.start.start.line(), closed.anchor);
                let is_sequence = matches!(event, Event::SequenceEnd);
                (
                    Node::new(
                        line,
                        if is_sequence { Body::Sequence(closed.children) } else { closed.mapping(text, span) },
                    ),
                    anchor,
                )
            }
            _ => continue,
        };
        if node.height > MAX_DEPTH || alias_bytes > MAX_ALIAS_BYTES {
            return Err(fault("it nests too deeply, or its aliases expand too far"));
        }
        let node = Rc::new(node);
        if anchor != 0 {
            anchors.insert(anchor, Rc::clone(&node));
        }
        open.last_mut().map_or(&mut documents, |parent| &mut parent.children).push(node);
    }
    Ok(documents)
}

impl Open {
    fn mapping(self, text: &str, end: Span) -> Body {
        let source =
            self.start.start.byte_offset().zip(end.end.byte_offset()).and_then(|(from, to)| text.get(from..to));
        if let Some(expression) = source.filter(|source| self.is_flow && source.starts_with("{{")) {
            return Body::Expression(expression.to_owned());
        }
        let mut children = self.children.into_iter();
        Body::Mapping(std::iter::from_fn(|| children.next().zip(children.next())).collect())
    }
}

impl Node {
    fn new(line: usize, body: Body) -> Self {
        let mut node = Self { line, body, height: 1, size: NODE_BYTES };
        node.height += node.children().map(|child| child.height).max().unwrap_or(0);
        node.size += node.children().map(|child| child.size).sum::<usize>();
        match &node.body {
            Body::Scalar(Scalar { text, .. }) | Body::Expression(text) => node.size += text.len(),
            Body::Alias(target) => (node.height, node.size) = (target.height, target.size),
            Body::Sequence(_) | Body::Mapping(_) => {}
        }
        node
    }

    /// The keys, values or items written inside this node. An alias has none.
    pub fn children(&self) -> impl Iterator<Item = &Node> {
        let (items, entries): (&[_], &[_]) = match &self.body {
            Body::Sequence(items) => (items, &[]),
            Body::Mapping(entries) => (&[], entries),
            _ => (&[], &[]),
        };
        items.iter().chain(entries.iter().flat_map(|(key, value)| [key, value])).map(Rc::as_ref)
    }

    fn target(&self) -> &Self {
        match &self.body {
            Body::Alias(target) => target,
            _ => self,
        }
    }

    /// The scalar that this node is, or is an alias of.
    pub fn scalar(&self) -> Option<&Scalar> {
        match &self.target().body {
            Body::Scalar(scalar) => Some(scalar),
            _ => None,
        }
    }

    /// A sequence's items.
    pub fn items(&self) -> &[Rc<Node>] {
        match &self.target().body {
            Body::Sequence(items) => items,
            _ => &[],
        }
    }

    /// A mapping's entries, with merged ones first. The last entry of a name is the one that counts.
    fn entries(&self) -> Vec<(&str, &Node)> {
        let Body::Mapping(entries) = &self.target().body else { return Vec::new() };
        let named = entries.iter().filter_map(|(key, value)| Some((key.scalar()?.text.as_str(), value.as_ref())));
        let (merges, own): (Vec<_>, Vec<_>) = named.partition(|(key, _)| *key == MERGE_KEY);
        let merged = merges.into_iter().flat_map(|(_, source)| match &source.target().body {
            Body::Sequence(sources) => sources.iter().rev().flat_map(|source| source.entries()).collect(),
            _ => source.entries(),
        });
        merged.chain(own).collect()
    }

    /// The node at a path, through aliases and merge keys.
    pub fn at(&self, path: &Path) -> Option<&Self> {
        path.steps().iter().try_fold(self, |node, step| match step {
            Step::Index(index) | Step::Item { index, .. } => node.items().get(*index).map(Rc::as_ref),
            Step::Key(key) => node.entries().into_iter().rfind(|(name, _)| name == key).map(|(_, value)| value),
        })
    }

    /// Calls `visit` for every place where a scalar appears once aliases are expanded. If the place is reached through
    /// an alias, it also gets that alias's line.
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&Path, &'a Scalar, Option<usize>)) {
        self.walk_from(&Path::default(), None, visit);
    }

    fn walk_from<'a>(
        &'a self,
        path: &Path,
        alias: Option<usize>,
        visit: &mut impl FnMut(&Path, &'a Scalar, Option<usize>),
    ) {
        match &self.body {
            Body::Scalar(scalar) => visit(path, scalar, alias),
            Body::Expression(_) => {}
            Body::Alias(target) => target.walk_from(path, alias.or(Some(self.line)), visit),
            Body::Sequence(items) => {
                items
                    .iter()
                    .enumerate()
                    .for_each(|(index, item)| item.walk_from(&path.join(Step::Index(index)), alias, visit));
            }
            Body::Mapping(entries) => {
                for (key, value) in entries {
                    match (key.scalar().map_or("?", |key| &key.text), &value.body) {
                        (MERGE_KEY, Body::Sequence(all)) => {
                            all.iter().for_each(|one| one.walk_from(path, alias, visit))
                        }
                        (MERGE_KEY, _) => value.walk_from(path, alias, visit),
                        (key, _) => value.walk_from(&path.key(key), alias, visit),
                    }
                }
            }
        }
    }

    /// The node as JSON in which every scalar but null is the string that was written: `1.10` stays `1.10`.
    pub fn to_json(&self) -> Value {
        match &self.body {
            Body::Scalar(scalar) if scalar.is_null() => Value::Null,
            Body::Scalar(Scalar { text, .. }) | Body::Expression(text) => text.as_str().into(),
            Body::Alias(target) => target.to_json(),
            Body::Sequence(items) => items.iter().map(|item| item.to_json()).collect(),
            Body::Mapping(_) => self.entries().into_iter().map(|(key, value)| (key, value.to_json())).collect(),
        }
    }
}

impl Scalar {
    fn is_null(&self) -> bool {
        self.style == ScalarStyle::Plain && matches!(self.text.as_str(), "" | "~" | "null" | "Null" | "NULL")
    }
}
