//! Picks the Kubernetes objects out of parsed documents, unwrapping lists.

use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use crate::document::{Document, Holds, Loaded, Origin, PassedOver};
use crate::error::Fault;
use crate::json;
use crate::limits::MAX_LIST_DEPTH;

const NOT_AN_OBJECT: &str = "not a Kubernetes object: it has no apiVersion and kind";
const ARGO_CD: &str = "argoproj.io/v1alpha1";
const KUSTOMIZE: &str = "kustomize.config.k8s.io/";

/// Gives the line of each item of a list, from its position and its text.
pub(crate) type ItemLines<'a> = &'a mut dyn FnMut(usize, &RawValue) -> usize;

/// The fields that identify an object. They stay raw because serde's type errors quote the value.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Header<'a> {
    #[serde(borrow)]
    api_version: Option<&'a RawValue>,
    #[serde(borrow)]
    kind: Option<&'a RawValue>,
    #[serde(borrow)]
    metadata: Option<&'a RawValue>,
    #[serde(borrow)]
    spec: Option<&'a RawValue>,
    #[serde(borrow)]
    items: Option<&'a RawValue>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Names {
    name: Option<String>,
    generate_name: Option<String>,
    namespace: Option<String>,
}

/// The list that a value is an item of.
#[derive(Clone, Copy, Default)]
struct Enclosing<'a> {
    depth: usize,
    /// The `apiVersion` and `kind` that the API server leaves out of the items of a typed list.
    item_type: Option<(&'a str, &'a str)>,
}

/// Gathers the objects of one file.
pub(crate) struct Objects<'a> {
    pub(crate) file: &'a str,
    infers_kinds: bool,
    pub(crate) loaded: Loaded,
    /// Whether there was a list, which may rightly be empty.
    pub(crate) saw_list: bool,
}

impl<'a> Objects<'a> {
    pub(crate) fn new(file: &'a str) -> Self {
        Self { file, infers_kinds: false, loaded: Loaded::default(), saw_list: false }
    }

    /// Has it take what the argocd CLI prints, which lacks `apiVersion` and `kind`.
    pub(crate) fn inferring_kinds(self) -> Self {
        Self { infers_kinds: true, ..self }
    }

    /// Adds a top-level document.
    pub(crate) fn add(&mut self, value: &RawValue, line: usize, item_lines: ItemLines<'_>) -> Result<(), Fault> {
        self.add_within(Enclosing::default(), value, line, item_lines)
    }

    fn add_within(
        &mut self,
        enclosing: Enclosing<'_>,
        value: &RawValue,
        line: usize,
        item_lines: ItemLines<'_>,
    ) -> Result<(), Fault> {
        match value.get().bytes().next() {
            Some(b'{') => self.add_map(enclosing, value, line, item_lines),
            Some(b'[') => self.add_items(enclosing, value, line, item_lines),
            Some(b'n') => Ok(()),
            _ => {
                self.pass_over(line, Holds::Nothing);
                Ok(())
            }
        }
    }

    fn add_items(
        &mut self,
        list: Enclosing<'_>,
        items: &RawValue,
        line: usize,
        item_lines: ItemLines<'_>,
    ) -> Result<(), Fault> {
        if list.depth == MAX_LIST_DEPTH {
            return Err(Fault::new(line, format!("lists are nested deeper than the limit of {MAX_LIST_DEPTH}")));
        }
        let items: Vec<&RawValue> =
            serde_json::from_str(items.get()).map_err(|_| Fault::new(line, "the list's items are not a sequence"))?;
        self.saw_list |= items.is_empty();
        for (index, item) in items.into_iter().enumerate() {
            let line = item_lines(index, item);
            self.add_within(Enclosing { depth: list.depth + 1, ..list }, item, line, &mut |_, _| line)?;
        }
        Ok(())
    }

    fn add_map(
        &mut self,
        enclosing: Enclosing<'_>,
        value: &RawValue,
        line: usize,
        item_lines: ItemLines<'_>,
    ) -> Result<(), Fault> {
        let header: Header<'_> = serde_json::from_str(value.get())
            .map_err(|_| Fault::new(line, "apiVersion, kind, metadata, spec or items is given twice"))?;
        let mut missing_fields = String::new();
        let is_bare = header.api_version.is_none() && header.kind.is_none() && header.metadata.is_some();
        let inferred = || header.spec.filter(|_| is_bare && self.infers_kinds).and_then(kind_of_spec);
        let implied = enclosing.item_type.or_else(|| Some((ARGO_CD, inferred()?)));
        let (api_version, kind) = match (text(header.api_version), text(header.kind), implied) {
            (Some(api_version), Some(kind), _) => (api_version, kind),
            (None, Some(kind), _) if kind == "List" => ("v1".to_owned(), kind),
            (None, None, Some((api_version, kind))) if header.metadata.is_some() => {
                missing_fields = format!(r#""apiVersion":{},"kind":{},"#, Value::from(api_version), Value::from(kind));
                (api_version.to_owned(), kind.to_owned())
            }
            (Some(_), None, _) if header.metadata.is_some() => return Err(Fault::new(line, "the object has no kind")),
            (Some(_), None, _) if header.items.is_some() => {
                return Err(Fault::new(line, "the list has no kind; the file may have been cut short"));
            }
            (None, Some(_), _) if header.metadata.is_some() => {
                return Err(Fault::new(line, "the object has no apiVersion"));
            }
            _ => {
                let is_shaped = is_bare && header.spec.is_some();
                self.pass_over(line, if is_shaped { crate::unread::kinds_in("") } else { Holds::Nothing });
                return Ok(());
            }
        };
        let names = names(header.metadata, line)?;

        // A custom kind may end in "List" too, but then its objects have names.
        if let Some(item_kind) = kind.strip_suffix("List").filter(|of| of.is_empty() || names.name.is_none()) {
            self.saw_list = true;
            let item_type = (!item_kind.is_empty()).then_some((api_version.as_str(), item_kind));
            let list = Enclosing { item_type, ..enclosing };
            return header.items.map_or(Ok(()), |items| self.add_items(list, items, line, item_lines));
        }

        let json = compact(value, &missing_fields, line)?;
        let name = names.name.filter(|name| !name.is_empty()).or(names.generate_name).unwrap_or_default();
        // Tools keep their settings in nameless documents, but one that is shaped like an object was meant for a cluster.
        let needs_name = (header.metadata.is_some() || header.spec.is_some()) && !api_version.starts_with(KUSTOMIZE);
        if name.is_empty() && needs_name && header.items.is_some() {
            return Err(Fault::new(line, "it has items, but its kind does not end in List"));
        }
        if name.is_empty() && needs_name {
            return Err(Fault::new(line, "the object has no metadata.name"));
        }
        self.loaded.documents.push(Document {
            origin: self.origin(line),
            api_version,
            kind,
            namespace: names.namespace.filter(|namespace| !namespace.is_empty()),
            name,
            json,
        });
        Ok(())
    }

    fn pass_over(&mut self, line: usize, holds: Holds) {
        self.loaded.passed_over.push(PassedOver::new(self.file, line, NOT_AN_OBJECT, holds));
    }

    fn origin(&self, line: usize) -> Origin {
        Origin { file: self.file.to_owned(), line }
    }
}

/// Which of Argo CD's kinds has such a spec.
fn kind_of_spec(spec: &RawValue) -> Option<&'static str> {
    let fields: std::collections::BTreeMap<String, &RawValue> = serde_json::from_str(spec.get()).ok()?;
    let signs = [
        ("Application", ["destination", "project"]),
        ("ApplicationSet", ["generators", "template"]),
        ("AppProject", ["destinations", "sourceRepos"]),
    ];
    signs.into_iter().find(|(_, keys)| keys.iter().all(|key| fields.contains_key(*key))).map(|(kind, _)| kind)
}

fn text(value: Option<&RawValue>) -> Option<String> {
    serde_json::from_str(value?.get()).ok().filter(|text: &String| !text.is_empty())
}

fn names(metadata: Option<&RawValue>, line: usize) -> Result<Names, Fault> {
    let Some(metadata) = metadata.map(RawValue::get) else { return Ok(Names::default()) };
    if !metadata.starts_with('{') {
        return Err(Fault::new(line, "the object's metadata is not a map"));
    }
    serde_json::from_str(metadata).map_err(|_| {
        Fault::new(
            line,
            "the object's name or namespace is not a string; quote it if it reads as a number or as yes/no",
        )
    })
}

/// Copies a map, with `first_fields` (each followed by a comma) put in front of its own.
fn compact(map: &RawValue, first_fields: &str, line: usize) -> Result<Box<RawValue>, Fault> {
    let mut out = Vec::with_capacity(map.get().len() + first_fields.len());
    json::compact_into(&mut out, map.get(), line)?;
    out.splice(1..1, first_fields.bytes());
    let json = String::from_utf8(out).ok().and_then(|json| RawValue::from_string(json).ok());
    json.ok_or_else(|| Fault::new(line, "the object cannot be represented as JSON"))
}
