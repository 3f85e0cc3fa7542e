//! One Application or set of the tree, and what it renders or generates.

use std::cell::OnceCell;
use std::rc::Rc;

use argo_files::{Document, Origin};
use argo_model::text::is_nearly;
use argo_model::{Application, Kind, ObjectRef, kinds, names};
use argo_render::{Cluster, Failure, Output};
use argocd::source::folder::object_of;
use argocd::source::render::{self, Prepared};
use serde_json::Value;

use crate::side::Side;

/// The manifest of an Application or a set.
pub(crate) struct Declared {
    pub(crate) object: ObjectRef,
    /// With the namespace that it lands in.
    pub(crate) json: Value,
    /// Tells it from any other manifest.
    pub(crate) key: String,
    /// For an app of a set, where the set is.
    pub(crate) origin: Origin,
    /// The files of the checkout that it is made from.
    pub(crate) files: Rc<[String]>,
    /// Why Argo CD may get something else, so that none of its faults is certain. It completes "since".
    pub(crate) doubt: Option<String>,
}

/// A manifest, with what it makes.
pub(crate) struct Node {
    pub(crate) declared: Declared,
    pub(crate) body: Body,
    pub(crate) children: Vec<String>,
}

pub(crate) enum Body {
    App(Rc<App>),
    /// With why it may generate more or other apps than its children, if it may.
    Set(Option<String>),
    /// It does not have the shape of its kind, for this reason.
    Malformed(String),
}

/// An Application that is ready to be rendered.
pub(crate) struct App {
    pub(crate) view: Application,
    pub(crate) sources: Vec<Prepared>,
    pub(crate) cluster: Option<Rc<Cluster>>,
    /// Of each source's recipe.
    pub(crate) digests: Vec<[u8; 32]>,
    /// Whether its files mention a repository, as those of an app of apps must.
    pub(crate) may_make_apps: bool,
    /// Unset until it is worth rendering.
    pub(crate) outcome: OnceCell<Result<Vec<Rc<Output>>, Failure>>,
}

impl Declared {
    /// `namespace` is where it lands if it names none.
    pub(crate) fn new(mut json: Value, namespace: &str, origin: Origin, files: Rc<[String]>) -> Self {
        let field =
            |json: &Value, pointer| json.pointer(pointer).and_then(Value::as_str).unwrap_or_default().to_owned();
        if let Some(metadata) = json.get_mut("metadata").and_then(Value::as_object_mut)
            && metadata.get("namespace").and_then(Value::as_str).is_none_or(str::is_empty)
        {
            metadata.insert("namespace".to_owned(), namespace.into());
        }
        json.as_object_mut().map(|fields| fields.remove("status"));
        let [version, kind, namespace, name] =
            ["/apiVersion", "/kind", "/metadata/namespace", "/metadata/name"].map(|it| field(&json, it));
        let object = ObjectRef::new(&version, &kind, &namespace, &name);
        let doubt =
            has_placeholder(&object, &json).then(|| "it has a placeholder that something else fills in".to_owned());
        Self { object, key: format!("{origin} {json}"), json, origin, files, doubt }
    }

    pub(crate) fn of(document: &Document, namespace: &str, files: Rc<[String]>) -> Self {
        Self::new(parsed(document), namespace, document.origin.clone(), files)
    }

    pub(crate) fn doubting(self, doubt: Option<String>) -> Self {
        let key = format!("{}{}", self.key, doubt.as_deref().unwrap_or_default());
        Self { doubt: self.doubt.or(doubt), key, ..self }
    }

    pub(crate) fn is_set(&self) -> bool {
        self.object.is(&kinds::APPLICATION_SET)
    }

    pub(crate) fn document(&self) -> Option<Document> {
        let ObjectRef { api_version, kind, namespace, name } = self.object.clone();
        let json = serde_json::value::to_raw_value(&self.json).ok()?;
        Some(Document { origin: self.origin.clone(), api_version, kind, namespace: Some(namespace), name, json })
    }
}

/// Whether a script or another tool is meant to finish a manifest before it is applied.
fn has_placeholder(object: &ObjectRef, json: &Value) -> bool {
    let is_set = object.is(&kinds::APPLICATION_SET);
    let spec = if is_set { &json["spec"]["template"]["spec"] } else { &json["spec"] };
    let sources = argocd::source::inputs::whole_sources(spec);
    let places = sources.iter().flat_map(|it| [&it["repoURL"], &it["path"], &it["targetRevision"]]);
    let destination = ["server", "name", "namespace"].map(|key| &spec["destination"][key]);
    let fields = places.chain(destination).chain([&spec["project"]]).filter_map(Value::as_str);
    fields.chain([&*object.name, &object.namespace]).any(|it| {
        let is_bracketed = it.contains('<') && it.split_once('<').is_some_and(|(_, rest)| rest.contains('>'));
        it.contains("${") || it.contains("$(") || is_bracketed || !is_set && it.contains("{{")
    })
}

impl Node {
    pub(crate) fn object(&self) -> &ObjectRef {
        &self.declared.object
    }

    pub(crate) fn app(&self) -> Option<&App> {
        if let Body::App(app) = &self.body { Some(app) } else { None }
    }

    /// Why it cannot be told what it makes. It completes "since".
    pub(crate) fn unknown(&self) -> Option<String> {
        match (&self.body, &self.declared.doubt) {
            (Body::Set(doubt), own) => own.clone().or(doubt.clone()),
            (Body::Malformed(_), own) => own.clone(),
            (Body::App(app), own) => match (app.failure(), own) {
                (Some(Failure::Unknown(why)), _) => Some(why.clone()),
                (_, Some(doubt)) => Some(doubt.clone()),
                _ => app.outputs().find_map(|it| it.doubt.clone()),
            },
        }
    }
}

impl App {
    pub(crate) async fn render(&self, side: &Side<'_>) {
        if self.outcome.get().is_none() {
            let outcome = render::render(&self.sources, self.cluster.as_ref(), &side.renderer, &side.remotes).await;
            self.outcome.get_or_init(|| outcome);
        }
    }

    /// Why it gives nothing, as far as that has been found out.
    pub(crate) fn failure(&self) -> Option<&Failure> {
        match self.outcome.get() {
            Some(outcome) => outcome.as_ref().err(),
            None => self.sources.iter().filter_map(|it| it.recipe.hindrance.as_ref()).min_by_key(|it| it.is_unknown()),
        }
    }

    /// A manifest whose kind is a slip for one of Argo CD's own, with that kind. No sync starts with such a one.
    pub(crate) fn misspelt(&self) -> Option<(&argo_files::Document, &'static str)> {
        self.documents().find_map(|document| Some((document, meant_kind(document)?)))
    }

    pub(crate) fn is_rendered(&self) -> bool {
        matches!(self.outcome.get(), Some(Ok(_)))
    }

    pub(crate) fn outputs(&self) -> impl Iterator<Item = &Rc<Output>> {
        self.outcome.get().into_iter().flatten().flatten()
    }

    pub(crate) fn documents(&self) -> impl Iterator<Item = &Document> {
        self.outputs().flat_map(|it| &it.documents)
    }

    /// The files of the checkout that go into it.
    pub(crate) fn files(&self) -> impl Iterator<Item = &str> {
        self.sources.iter().flat_map(|it| it.recipe.local_files()).map(|(path, _)| path)
    }

    pub(crate) fn namespace(&self) -> &str {
        &self.view.spec.destination.namespace
    }

    /// Which of some words occur in what goes into it.
    pub(crate) async fn mentions<'w>(&self, words: &[&'w str], side: &Side<'_>) -> Vec<&'w str> {
        let mut found = Vec::new();
        for source in &self.sources {
            found.extend(side.renderer.mentions(&source.recipe, words, &side.remotes).await);
        }
        found
    }
}

pub(crate) fn parsed(document: &Document) -> Value {
    serde_json::from_str(document.json.get()).unwrap_or_default()
}

pub(crate) fn is_of(document: &Document, kind: &Kind) -> bool {
    document.kind == kind.kind && object_of(document).is(kind)
}

/// The kind of Argo CD's that a manifest's own is a slip for.
pub(crate) fn meant_kind(document: &Document) -> Option<&'static str> {
    let (written, own) = (document.kind.as_str(), ["Application", "ApplicationSet", "AppProject"]);
    let is_unknown = document.api_version.starts_with("argoproj.io/") && !own.contains(&written);
    own.into_iter().find(|kind| is_unknown && is_nearly(written, kind))
}

/// Whether it is an Application or a set.
pub(crate) fn is_maker(document: &Document) -> bool {
    is_of(document, &kinds::APPLICATION) || is_of(document, &kinds::APPLICATION_SET)
}

/// Whether it is a part of Argo CD's install, a project, or a cluster's or a repository's Secret.
pub(crate) fn is_setting(document: &Document) -> bool {
    let has = |text: &str| document.json.get().contains(text);
    match document.kind.as_str() {
        "AppProject" => is_of(document, &kinds::APP_PROJECT),
        "ConfigMap" => [argocd::SETTINGS, argocd::PARAMETERS].contains(&&*document.name),
        "Secret" => has(names::SECRET_TYPE),
        "Deployment" | "StatefulSet" => has(&format!(r#""{}":"argocd""#, names::PART_OF)) && has(r#""containers""#),
        _ => false,
    }
}

/// A document in the namespace that it lands in.
pub(crate) fn landed(document: &Document, namespace: &str) -> Document {
    let mut json = if document.namespace.is_none() && !namespace.is_empty() { parsed(document) } else { Value::Null };
    let Some(metadata) = json.get_mut("metadata").and_then(Value::as_object_mut) else { return document.clone() };
    metadata.insert("namespace".to_owned(), namespace.into());
    let json = serde_json::value::to_raw_value(&json).unwrap_or_default();
    Document { namespace: Some(namespace.to_owned()), json, ..document.clone() }
}
