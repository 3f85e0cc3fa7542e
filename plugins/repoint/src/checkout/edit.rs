//! Works out the edit of one file. Nothing here reads or writes.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::rc::Rc;

use argo_files::tree::{self, Node, Scalar};
use argo_model::diff::Path;
use argo_model::json::items;
use argo_model::{ObjectRef, kinds};
use argo_plan::Splice;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::mention::{self, Mention, Reason};
use crate::fields::{self, Aspect, Field, Holder, PassedDown, Shift, Store};
use crate::request::{Change, Filter};
use crate::yaml_edit::Editor;

/// Something found at a line of an object.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Located<T> {
    pub(crate) object: ObjectRef,
    pub(crate) line: usize,
    pub(crate) what: T,
}

/// What a move means for one file.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Edit {
    pub(crate) splices: Vec<Splice>,
    /// Every Application and ApplicationSet that the filter admits.
    pub(crate) selected: Vec<ObjectRef>,
    /// The repositories that they read.
    pub(crate) repos: BTreeSet<String>,
    /// The fields that change.
    pub(crate) fields: Vec<Located<Field>>,
    /// The values that equal the old revision. They change only if the user asked.
    pub(crate) values: Vec<Located<PassedDown>>,
    /// The other places that change, because they share an anchor with one that was meant to.
    pub(crate) followers: Vec<Located<Path>>,
    pub(crate) left: Vec<Mention>,
}

impl Edit {
    pub(crate) fn of(text: &str, change: &Change, filter: &Filter) -> Self {
        let Ok(documents) = tree::parse(text) else { return Self::leaving(text, change, Reason::Unparsable) };
        let objects: Vec<Object<'_>> = documents.iter().flat_map(|root| objects_in(root, filter)).collect();
        let mut editor = Editor::new(text, &documents);
        let mut edit = Self::default();
        for object in objects.iter().filter(|object| object.is_selected) {
            edit.selected.push(object.reference.clone());
            edit.repos.extend(object.fields.iter().map(|field| field.repo.clone()));
            edit.choose(object, change, filter, &mut editor);
        }
        match editor.finish() {
            Some(splices) => edit.splices = splices,
            None => {
                return Self {
                    selected: edit.selected,
                    repos: edit.repos,
                    ..Self::leaving(text, change, Reason::Uneditable)
                };
            }
        }
        edit.account_for_the_rest(text, &objects, change, filter, &editor);
        edit
    }

    pub(crate) fn leaving(text: &str, change: &Change, reason: Reason) -> Self {
        Self { left: mention::all(text, &change.spellings(), reason), ..Self::default() }
    }

    fn choose(&mut self, object: &Object<'_>, change: &Change, filter: &Filter, editor: &mut Editor<'_>) {
        for field in &filter.moving(change, &object.fields, true) {
            let node = object.node.at(&field.path);
            match node
                .filter(|node| node.scalar().and_then(|scalar| editor.set(scalar, change.new_value(field))).is_some())
            {
                Some(node) => self.fields.push(object.locate(node.line, field.clone())),
                None => self.left.push(Mention { reason: Reason::Absent, line: node.unwrap_or(object.node).line }),
            }
        }
        let is_admitted = filter.repos.is_empty() || object.fields.iter().any(|field| filter.admits_repo(field));
        let Some(holder) = object.holder.filter(|_| is_admitted) else { return };
        for value in fields::passed_down(holder, &object.spec, &change.shifts) {
            let Some(scalar) = object.node.at(&value.path).and_then(Node::scalar) else { continue };
            let edited = match (change.include_values, value.is_document) {
                (false, _) => Some(()),
                (true, false) => Shift::of_value(&change.shifts, &scalar.text).and_then(|new| editor.set(scalar, new)),
                (true, true) => fields::splices_in_values(&scalar.text, &change.shifts)
                    .and_then(|inner| editor.splice_within(scalar, &inner)),
            };
            match edited {
                Some(()) => self.values.push(object.locate(scalar.line, value)),
                None => self.left.push(Mention { reason: Reason::Uneditable, line: scalar.line }),
            }
        }
    }

    /// Finds what changes along with the chosen scalars, and a reason for every mention that does not change.
    fn account_for_the_rest(
        &mut self,
        text: &str,
        objects: &[Object<'_>],
        change: &Change,
        filter: &Filter,
        editor: &Editor<'_>,
    ) {
        let mut chosen: BTreeMap<&ObjectRef, BTreeSet<&Path>> = BTreeMap::new();
        let fields = self.fields.iter().map(|field| (&field.object, &field.what.path));
        for (object, path) in fields.chain(self.values.iter().map(|value| (&value.object, &value.what.path))) {
            chosen.entry(object).or_default().insert(path);
        }
        let names = change.spellings();
        // By where they start. A span without a reason has been reported already.
        let mut spans: BTreeMap<usize, (Range<usize>, Option<Reason>)> = BTreeMap::new();
        for object in objects {
            object.node.walk(&mut |path, scalar, alias| {
                let is_chosen = chosen.get(&object.reference).is_some_and(|paths| paths.contains(path));
                let is_value_left =
                    is_chosen && !change.include_values && !object.fields.iter().any(|f| f.path == *path);
                if editor.changes(scalar) && (!is_chosen || is_value_left) {
                    self.followers.push(object.locate(alias.unwrap_or(scalar.line), path.clone()));
                }
                if names.iter().any(|name| scalar.text.contains(name)) {
                    let reason =
                        (!is_chosen && !editor.changes(scalar)).then(|| object.reason(path, scalar, change, filter));
                    spans.entry(scalar.span.start).or_insert((scalar.span.clone(), reason));
                }
            });
        }
        for (offset, line) in mention::occurrences(text, &names) {
            let within = spans.range(..=offset).next_back().filter(|(_, (span, _))| span.contains(&offset));
            let before = mention::line_before(text, offset);
            let is_in_expression = || before.rsplit_once("{{").is_some_and(|(_, opened)| !opened.contains("}}"));
            let reason = match within {
                Some((_, (_, reason))) => *reason,
                None if is_in_expression() => Some(Reason::Expression),
                None => Some(Reason::Comment),
            };
            self.left.extend(reason.map(|reason| Mention { reason, line }));
        }
        // A value that follows an anchor is reported as that, and not as one that stays.
        let followers: BTreeSet<_> = self.followers.iter().map(|alias| (&alias.object, &alias.what)).collect();
        self.values.retain(|value| !followers.contains(&(&value.object, &value.what.path)));
        self.left.sort();
        self.left.dedup();
    }
}

/// A document, or an item of a `List`.
struct Object<'a> {
    node: &'a Node,
    reference: ObjectRef,
    holder: Option<Holder>,
    is_selected: bool,
    spec: Value,
    fields: Vec<Field>,
}

fn objects_in<'a>(root: &'a Rc<Node>, filter: &Filter) -> Vec<Object<'a>> {
    let is_list = text_at(root, &["kind"]).ends_with("List");
    let items = if is_list { root.at(&Path::of_keys(&["items"])) } else { Some(root.as_ref()) };
    match items.map(Node::items).filter(|items| !items.is_empty()) {
        Some(items) => items.iter().flat_map(|item| objects_in(item, filter)).collect(),
        None => vec![Object::new(root, filter)],
    }
}

fn json_at(node: &Node, keys: &[&str]) -> Value {
    node.at(&Path::of_keys(keys)).map(Node::to_json).unwrap_or_default()
}

fn text_at(node: &Node, keys: &[&str]) -> String {
    json_at(node, keys).as_str().unwrap_or_default().to_owned()
}

impl<'a> Object<'a> {
    fn new(node: &'a Node, filter: &Filter) -> Self {
        let [api_version, kind, namespace, name] =
            [&["apiVersion"][..], &["kind"], &["metadata", "namespace"], &["metadata", "name"]]
                .map(|keys| text_at(node, keys));
        let reference = ObjectRef { api_version, kind, namespace, name };
        let holder = Holder::of(&reference);
        let spec = holder.map(|_| json_at(node, &["spec"])).unwrap_or_default();
        let labels = serde_json::from_value(json_at(node, &["metadata", "labels"])).unwrap_or_default();
        Self {
            is_selected: filter.admits_name(&reference)
                && holder.is_some_and(|holder| filter.admits(&labels, holder.project(&spec))),
            fields: holder.map(|holder| fields::all(holder, &spec)).unwrap_or_default(),
            node,
            reference,
            holder,
            spec,
        }
    }

    fn locate<T>(&self, line: usize, what: T) -> Located<T> {
        Located { object: self.reference.clone(), line, what }
    }

    fn permits_new_repository(&self, change: &Change) -> bool {
        let is_permitted =
            |shift: &Shift| items(&json_at(self.node, &["spec", "sourceRepos"])).any(|it| *it == *shift.to);
        self.reference.is(&kinds::APP_PROJECT) && change.shift(Aspect::Repository).is_some_and(is_permitted)
    }

    /// Why a scalar that mentions the old revision stays.
    fn reason(&self, path: &Path, scalar: &Scalar, change: &Change, filter: &Filter) -> Reason {
        let field = self.fields.iter().find(|field| field.path == *path && change.shift(field.aspect).is_some());
        let old_revision = change.shift(Aspect::Revision).map_or("", |shift| &shift.from);
        match field {
            _ if self.permits_new_repository(change) => Reason::StillPermitted,
            _ if self.holder.is_none() => Reason::NotAnApplication,
            _ if !self.is_selected => Reason::NotSelected,
            None => Reason::NotARevision,
            Some(field) if field.aspect == Aspect::Revision && field.store == Store::Registry => {
                Reason::RegistryVersion
            }
            Some(field)
                if !filter.admits_repo(field) || field.aspect == Aspect::Revision && field.is_on(old_revision) =>
            {
                Reason::NotSelected
            }
            Some(_) if fields::is_expression(&scalar.text) => Reason::Expression,
            Some(field) if field.aspect == Aspect::Revision && field.is_respelling_of(old_revision) => {
                Reason::OtherSpelling
            }
            Some(_) => Reason::OtherRevision,
        }
    }
}
