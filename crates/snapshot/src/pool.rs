//! Lists a kind once, however many rules ask for it and in whichever view or scope.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::rc::Rc;

use argo_cluster::{ApiError, ListOptions, Shape};
use argo_files::{Head, HeadMeta};
use argo_model::{Condition, Kind, KindView, kinds};
use futures::future::try_join_all;
use serde_json::value::RawValue;
use tokio::sync::OnceCell;

use crate::{Fetch, Read, Scope, api_path};

/// How much JSON is kept of one kind. Past that, only what is in trouble is kept.
const MOST_BYTES: usize = 24 << 20;
/// Past this many objects of a kind, one list is cheaper than asking for each.
const MOST_GETS: usize = 64;

/// The lists of one snapshot, by context and path.
pub(crate) struct Pool {
    /// Whether a narrow list is answered by listing its whole kind, which some rule will want anyway.
    widens: bool,
    slots: RefCell<HashMap<(Option<String>, String), Slots>>,
}

#[derive(Clone)]
struct Slots {
    /// The list that rules share.
    shared: Rc<Slot>,
    /// One of metadata, for a kind that only a sweep has asked for.
    swept: Rc<Slot>,
}

#[derive(Default)]
struct Slot {
    shape: Shape,
    is_wanted: Cell<bool>,
    gets: Cell<usize>,
    shelf: OnceCell<Read<Result<Shelf, ApiError>>>,
}

#[derive(Default)]
struct Shelf {
    items: BTreeMap<(String, String), Item>,
    bytes: usize,
    /// Where there are any, kept or not.
    namespaces: BTreeSet<String>,
}

struct Item {
    head: Head,
    json: Box<str>,
}

/// A list that a rule wants.
pub(crate) struct Request<'a> {
    pub(crate) kind: &'a Kind,
    pub(crate) scope: &'a Scope,
    pub(crate) shape: Shape,
    /// Whether only what is being deleted, and Pods that are not ready, matter.
    pub(crate) is_for_trouble: bool,
}

impl Pool {
    pub(crate) fn new(widens: bool) -> Self {
        Self { widens, slots: RefCell::default() }
    }

    /// The items, each as `parse` makes it. `None` if the server has to be asked.
    pub(crate) async fn list<T>(
        &self,
        from: Fetch<'_>,
        Request { kind, scope, shape, is_for_trouble }: Request<'_>,
        parse: &dyn Fn(&str) -> T,
    ) -> Option<Result<Vec<T>, ApiError>> {
        if is_for_trouble {
            // Another query of this round may want the whole kind.
            tokio::task::yield_now().await;
        }
        if is_beyond_list(kind, shape) {
            return self
                .one_by_one(from, kind, scope)
                .await
                .map(|all| Ok(all.iter().map(|it| parse(it.get())).collect()));
        }
        let (slot, is_narrow) = (self.slot(from, kind, shape, is_for_trouble)?, *scope != Scope::all());
        if !slot.is_wanted.get() && is_narrow && !self.widens {
            return None;
        }
        // The first to ask is served as the items arrive, so that it does not depend on their being kept.
        let own = RefCell::new(None);
        let take = |meta: &HeadMeta, json: &str| scope.selects(meta).then(|| parse(json));
        match slot.fill(from, kind, &take, &own).await {
            Ok(Ok(_)) if own.borrow().is_some() => own.take().map(Ok),
            Ok(Ok(shelf)) if scope.namespace.as_ref().is_some_and(|it| !shelf.namespaces.contains(it)) => {
                Some(Ok(Vec::new()))
            }
            Ok(Ok(shelf)) if shelf.is_whole() || is_for_trouble => {
                Some(Ok(shelf.items.values().filter_map(|item| take(&item.head.metadata, &item.json)).collect()))
            }
            // Someone who may not list everywhere may still list in one place.
            Ok(Err(error)) if !is_narrow || matches!(error, ApiError::NotServed { .. }) => Some(Err(error.clone())),
            _ => None,
        }
    }

    /// A few whole objects of a kind of which only the metadata is listed.
    async fn one_by_one(&self, from: Fetch<'_>, kind: &Kind, scope: &Scope) -> Option<Vec<Box<RawValue>>> {
        // A watch keeps a list up to date for nothing, and would ask for each of these again at every change.
        if !self.widens || from.is_followed() || scope.fields.is_some() {
            return None;
        }
        let slot = self.slot(from, kind, Shape::Metadata, false)?;
        let shelf = slot.shelf(from, kind).await.filter(|shelf| shelf.is_whole())?;
        let chosen = shelf.items.values().map(|item| &item.head.metadata).filter(|meta| scope.selects(meta));
        let paths: Vec<_> = chosen.map(|meta| api_path(kind, &meta.namespace, &meta.name)).collect();
        let client = from.client().await.ok().filter(|_| paths.len() <= MOST_GETS)?;
        try_join_all(paths.iter().map(|path| client.get(path, Shape::Full))).await.ok()
    }

    /// The objects in a namespace, if that takes no request.
    pub(crate) fn already_listed<T: KindView>(&self, from: Fetch<'_>, namespace: &str) -> Option<Vec<T>> {
        let slot = self.slot(from, &T::KIND, Shape::Full, false)?;
        let Some(Ok(Ok(shelf))) = slot.shelf.get() else { return None };
        let items = shelf.items.values().filter(|item| item.head.metadata.namespace == namespace);
        shelf.is_whole().then(|| items.map(|item| argo_model::decode(&item.json).ok()).collect())?
    }

    /// One object's JSON, or that there is none. `None` if the server has to be asked.
    pub(crate) async fn get(
        &self,
        from: Fetch<'_>,
        kind: &Kind,
        shape: Shape,
        (namespace, name): (&str, &str),
    ) -> Option<Option<Box<str>>> {
        let slot = self.slot(from, kind, shape, false)?;
        slot.gets.update(|gets| gets + 1);
        if !slot.is_wanted.get() && (slot.gets.get() <= MOST_GETS || !self.widens) {
            return None;
        }
        let shelf = slot.shelf(from, kind).await?;
        match shelf.items.get(&(namespace.to_owned(), name.to_owned())) {
            Some(Item { head, json }) if head.kind.is_empty() => {
                let fields = json.strip_prefix('{')?;
                Some(Some(format!(r#"{{"kind":{:?},"apiVersion":{:?},{fields}"#, kind.kind, kind.api_version()).into()))
            }
            Some(item) => Some(Some(item.json.clone())),
            None => shelf.is_whole().then_some(None),
        }
    }

    fn slot(&self, from: Fetch<'_>, kind: &Kind, shape: Shape, is_sweep: bool) -> Option<Rc<Slot>> {
        if kind.kind == kinds::EVENT.kind || is_beyond_list(kind, shape) {
            return None;
        }
        let key = (from.context.map(str::to_owned), api_path(kind, "", ""));
        let slot = |shape| Rc::new(Slot { shape, ..Slot::default() });
        let new = || Slots { shared: slot(listed_shape(kind)), swept: slot(Shape::Metadata) };
        let Slots { shared, swept } = self.slots.borrow_mut().entry(key).or_insert_with(new).clone();
        let is_swept = shape == Shape::Metadata && !shared.is_wanted.get() && (is_sweep || swept.is_wanted.get());
        Some(if is_swept { swept } else { shared })
    }
}

/// Secrets are not read without need, and the other two can be huge.
fn listed_shape(kind: &Kind) -> Shape {
    let is_spared = [kinds::SECRET, kinds::CONFIG_MAP, kinds::CRD].iter().any(|it| it.resource() == kind.resource());
    if is_spared { Shape::Metadata } else { Shape::Full }
}

/// Whether more is wanted of a kind than its list holds.
fn is_beyond_list(kind: &Kind, shape: Shape) -> bool {
    shape == Shape::Full && listed_shape(kind) == Shape::Metadata
}

impl Slot {
    async fn shelf(&self, from: Fetch<'_>, kind: &Kind) -> Option<&Shelf> {
        self.fill::<()>(from, kind, &|_, _| None, &RefCell::default()).await.as_ref().ok()?.as_ref().ok()
    }

    /// Lists the kind, unless that has been done. If this call does it, `own` gets what `take` makes of the items.
    async fn fill<T>(
        &self,
        from: Fetch<'_>,
        kind: &Kind,
        take: &dyn Fn(&HeadMeta, &str) -> Option<T>,
        own: &RefCell<Option<Vec<T>>>,
    ) -> &Read<Result<Shelf, ApiError>> {
        self.is_wanted.set(true);
        let list = async || {
            let shelf = RefCell::new(Shelf::default());
            let parse = |json: &str| {
                let head = Head::of(json).ok_or(())?;
                let taken = take(&head.metadata, json);
                shelf.borrow_mut().add(kind, Item { head, json: json.into() });
                Ok::<_, ()>(taken)
            };
            let path = api_path(kind, "", "");
            let options = ListOptions { shape: self.shape, cached: true, ..ListOptions::default() };
            let items = match from.request(async |client| client.list_with(&path, &options, &parse).await).await? {
                Ok(items) => items,
                Err(error) => return Ok(Err(error)),
            };
            if items.iter().any(Result::is_err) {
                return Err(crate::Gap::failed("an item has no metadata"));
            }
            own.replace(Some(items.into_iter().filter_map(|item| item.ok().flatten()).collect()));
            Ok(Ok(shelf.take()))
        };
        self.shelf.get_or_init(list).await
    }
}

impl Shelf {
    fn is_whole(&self) -> bool {
        self.bytes <= MOST_BYTES
    }

    fn add(&mut self, kind: &Kind, item: Item) {
        let was_whole = self.is_whole();
        self.bytes += item.json.len();
        self.namespaces.insert(item.head.metadata.namespace.clone());
        if was_whole && !self.is_whole() {
            self.items.retain(|_, item| item.is_in_trouble(kind));
        }
        if self.is_whole() || item.is_in_trouble(kind) {
            self.items.insert((item.head.metadata.namespace.clone(), item.head.metadata.name.clone()), item);
        }
    }
}

argo_model::views! {
    struct Pod {
        status: PodStatus,
    }
    struct PodStatus {
        phase: String,
        conditions: Vec<Condition>,
    }
}

impl Item {
    fn is_in_trouble(&self, kind: &Kind) -> bool {
        let is_well = |Pod { status }| {
            status.phase == "Succeeded" || status.conditions.iter().any(|it| it.kind == "Ready" && it.is_true())
        };
        self.head.metadata.deletion_timestamp.is_some()
            || kind.kind == kinds::POD.kind && !argo_model::decode(&self.json).is_ok_and(is_well)
    }
}
