//! The output of `helm template`, given with `-f`.

use std::rc::Rc;

use argo_files::{Loaded, Origin, PassedOver};
use argo_model::{Kind, Meta, Object, ObjectRef};
use argo_snapshot::{Fetch, Gap, Query, Read};
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// The rendered documents, if there are any. As a query it gives their outline, which a capture can stand in for.
#[derive(Clone)]
pub(crate) struct Chart(Option<Rc<Loaded>>);

/// What the chart holds, without any object's content.
#[derive(Serialize, Deserialize)]
pub(crate) struct Outline {
    pub(crate) objects: Vec<Rendered>,
    /// Files that may hold more objects.
    pub(crate) unreadable: Vec<PassedOver>,
}

/// One object of the chart.
#[derive(Serialize, Deserialize)]
pub(crate) struct Rendered {
    /// Its namespace is empty unless the template names one.
    pub(crate) object: ObjectRef,
    pub(crate) metadata: Meta,
    pub(crate) origin: Origin,
    position: usize,
}

/// A live object and its counterpart in the chart.
pub(crate) struct Pair {
    /// At the version that the chart uses.
    pub(super) kind: Kind,
    pub(super) object: ObjectRef,
    chart: Chart,
    position: usize,
}

impl Chart {
    pub(crate) fn new(files: Option<Loaded>) -> Self {
        Self(files.map(Rc::new))
    }

    /// Sets one of its objects beside the live `object`, which is of this `kind`.
    pub(crate) fn pair(&self, rendered: &Rendered, kind: &Kind, object: &ObjectRef) -> Pair {
        let kind = Kind { version: rendered.object.version().to_owned().into(), ..kind.clone() };
        Pair { kind, object: object.clone(), chart: self.clone(), position: rendered.position }
    }
}

impl Query for Chart {
    type Answer = Option<Outline>;

    fn key(&self) -> String {
        "rendered chart".into()
    }

    async fn fetch(&self, _: Fetch<'_>) -> Read<Option<Outline>> {
        let Some(files) = &self.0 else { return Ok(None) };
        let objects = files.documents.iter().enumerate().map(|(position, document)| {
            let (origin, namespace) = (document.origin.clone(), document.namespace.as_deref().unwrap_or_default());
            let object = ObjectRef::new(&document.api_version, &document.kind, namespace, &document.name);
            let Object { metadata } = argo_model::decode(document.json.get())
                .map_err(|reason| Gap::failed(format_args!("{object} at {origin} cannot be read: {reason}")))?;
            Ok(Rendered { object, metadata, origin, position })
        });
        let unreadable = files.passed_over.iter().filter(|file| file.unreadable).cloned().collect();
        Ok(Some(Outline { objects: objects.collect::<Read<_>>()?, unreadable }))
    }
}

impl Pair {
    /// The object as the chart renders it, secrets and all.
    pub(super) fn rendered(&self) -> Read<Value> {
        let document = self.chart.0.as_ref().and_then(|files| files.documents.get(self.position));
        let parsed = document.and_then(|document| serde_json::from_str(document.json.get()).ok());
        parsed.ok_or_else(|| Gap::failed(format_args!("the chart's {} cannot be read", self.object)))
    }

    /// Names the object in a query's key.
    pub(super) fn key(&self) -> String {
        format!("{}/{} {}", self.kind.api_version(), self.kind.kind, self.object.qualified_name())
    }
}
