//! The cluster as it will be: the writes so far, laid over the snapshot.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet, HashSet};

use argo_model::json::{entries, meta_of, put};
use argo_model::tracking::Mark;
use argo_model::{Application, Kind, Meta, Object, ObjectRef, decode, kinds, names};
use argo_snapshot::{Cause, Gap, Read, ReadExt, Scope, Snapshot};
use serde_json::{Value, json};

use super::ending::Question;
use super::merge::Merge;
use super::{Effect, Outcome, Write};
use crate::{Installs, LiveResources, destination, installs, instance_of};

/// The cluster that an object is in.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Site {
    Here,
    Context(String),
    /// There is no way in, for this reason.
    Unreachable(String),
}

impl Site {
    pub(super) fn of(context: Option<&str>) -> Self {
        context.map_or(Self::Here, |context| Self::Context(context.to_owned()))
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Place {
    pub(super) site: Site,
    pub(super) object: ObjectRef,
}

impl Place {
    pub(super) fn here(object: ObjectRef) -> Self {
        Self { site: Site::Here, object }
    }

    /// Whether it is of this kind, and where this Argo CD looks.
    pub(super) fn is(&self, kind: &Kind) -> bool {
        self.site == Site::Here && self.object.is(kind)
    }

    /// Its kind, if it is one of this Argo CD's own resources.
    pub(super) fn argo_cd_kind(&self) -> Option<Kind> {
        kinds::OF_ARGO_CD.into_iter().find(|kind| self.is(kind))
    }

    pub(super) fn beside(&self, object: ObjectRef) -> Self {
        Self { site: self.site.clone(), object }
    }
}

/// An object that exists, or must be taken to.
#[derive(Clone)]
pub(super) struct Live {
    pub(super) place: Place,
    /// Or why it could not be read.
    pub(super) meta: Read<Meta>,
}

/// Some objects, and why there may be more.
#[derive(Default)]
pub(super) struct Found {
    pub(super) live: Vec<Live>,
    pub(super) gap: Option<Gap>,
}

/// How one write has led this far.
#[derive(Clone, Default)]
pub(super) struct Trail {
    pub(super) event: usize,
    pub(super) chain: Vec<ObjectRef>,
    pub(super) is_expected: bool,
    /// The repositories whose refs Argo CD has read anew on the way.
    pub(super) fresh_repos: Vec<String>,
}

impl Trail {
    pub(super) fn through(&self, object: &ObjectRef) -> Self {
        Self { chain: self.chain.iter().chain([object]).cloned().collect(), ..self.clone() }
    }

    pub(super) fn expected(&self, is_expected: bool) -> Self {
        Self { is_expected, ..self.clone() }
    }

    pub(super) fn effect(&self, place: &Place, outcome: Outcome, remark: impl ToString) -> Effect {
        Effect {
            event: self.event,
            object: place.object.clone(),
            context: if let Site::Context(context) = &place.site { Some(context.clone()) } else { None },
            outcome,
            chain: self.chain.clone(),
            is_expected: self.is_expected,
            remark: remark.to_string(),
        }
    }
}

pub(super) struct World<'a> {
    pub(super) snapshot: Snapshot<'a>,
    pub(super) installs: Installs<'a>,
    /// False if nothing exists but what has been written.
    pub(super) has_cluster: bool,
    /// Set if what is followed is a change to a repository, whose files are all that Argo CD will see.
    pub(super) merge: Option<&'a Merge<'a>>,
    /// `None` for what has gone.
    pub(super) written: BTreeMap<Place, Option<Value>>,
    /// The written objects that have borne each instance's mark.
    marked: BTreeMap<String, BTreeSet<Place>>,
    /// The states that have been reacted to, which ends every cycle.
    visited: HashSet<String>,
    /// The namespaces that have been searched in case their objects go.
    pub(super) searched: RefCell<BTreeSet<(Site, String)>>,
    pub(super) questions: Vec<(Question, Trail)>,
    pub(super) effects: Vec<Effect>,
    /// The side effects of each paused app's auto-sync. A move pauses an app only until its marks are in place.
    pub(super) put_off: BTreeMap<Place, Vec<Effect>>,
}

impl<'a> World<'a> {
    pub(super) fn new(snapshot: Snapshot<'a>) -> Read<Self> {
        let (snapshot, (written, marked, visited, questions, effects)) = (snapshot.current(), Default::default());
        Ok(Self {
            snapshot,
            installs: installs(snapshot)?,
            has_cluster: true,
            merge: None,
            written,
            marked,
            visited,
            searched: RefCell::default(),
            questions,
            effects,
            put_off: BTreeMap::new(),
        })
    }

    pub(super) fn without_cluster(self) -> Self {
        Self { has_cluster: false, ..self }
    }

    /// Runs one part of the walk. A gap does not end the walk, so that one round asks for all that it can.
    pub(super) fn attempt(&mut self, place: &Place, trail: &Trail, work: impl FnOnce(&mut Self) -> Read<()>) {
        if let Err(gap) = work(self) {
            self.effects.push(trail.effect(place, Outcome::Unknown { at_worst: Vec::new() }, gap));
        }
    }

    /// Makes one of the plan's own writes.
    pub(super) fn make(&mut self, place: &Place, write: &Write<'_>, trail: &Trail) -> Read<()> {
        let edited = |object: Option<Value>, edit: &dyn Fn(&mut Value)| {
            object.map(|mut object| {
                edit(&mut object);
                object
            })
        };
        let (after, is_new) = match write {
            Write::Nothing => return Ok(()),
            Write::Delete { spares_dependents, is_requested } => {
                return self.delete_outright(place, *spares_dependents, *is_requested, trail);
            }
            Write::Create(object) => (Some((*object).clone()), true),
            Write::Copy(original, edit) => (edited(self.json(&place.beside(original.clone()))?, edit), true),
            Write::Change(edit) => (edited(self.json(place)?, edit), false),
        };
        let Some(mut after) = after else { return Ok(()) };
        if is_new {
            // A saved status says nothing of what is live now.
            put(&mut after, &["status"], Value::Null);
            put(&mut after, &["metadata", "uid"], "".into());
        }
        let before = self.json(place)?.as_ref().map(meta_of);
        self.note_metadata(place, before.as_ref(), &meta_of(&after), trail);
        self.write(place, after, trail)
    }

    /// Writes an object, and follows whatever reacts to that.
    pub(super) fn write(&mut self, place: &Place, after: Value, trail: &Trail) -> Read<()> {
        let before = self.json(place)?;
        let after = self.store(place, after);
        if !trail.chain.is_empty() && !self.visited.insert(format!("{place:?}{}", after["spec"])) {
            Ok(())
        } else if place.is(&kinds::APPLICATION) {
            self.application_written(place, before.as_ref(), after, trail)
        } else if place.is(&kinds::APPLICATION_SET) {
            self.set_written(place, before.as_ref(), &after, trail)
        } else {
            self.dependency_written(place, before.as_ref(), Some(&after), trail)
        }
    }

    /// Writes an object with no reaction, and returns it as it is stored.
    pub(super) fn store(&mut self, place: &Place, mut object: Value) -> Value {
        put(&mut object, &["metadata", "name"], place.object.name.as_str().into());
        put(&mut object, &["metadata", "namespace"], place.object.namespace.as_str().into());
        if let Some(instance) = self.mark_on(&place.object, &meta_of(&object)) {
            self.marked.entry(instance).or_default().insert(place.clone());
        }
        self.written.insert(place.clone(), Some(object.clone()));
        object
    }

    pub(super) fn mark_on(&self, object: &ObjectRef, meta: &Meta) -> Option<String> {
        let marks = self.installs.iter().filter_map(|install| install.tracking.mark(object, meta));
        marks.filter(|mark| !matches!(mark, Mark::OtherInstall(_))).map(|mark| mark.instance().to_owned()).next()
    }

    pub(super) fn cluster<'s>(&'s self, site: &'s Site) -> Read<Snapshot<'s>> {
        match site {
            Site::Here => Ok(self.snapshot),
            Site::Context(context) => Ok(self.snapshot.at(context)),
            Site::Unreachable(reason) => Err(Gap::failed(reason)),
        }
    }

    /// Where an Application deploys.
    pub(super) fn site_of(&self, app: &Application) -> Read<Site> {
        if let Some(merge) = self.merge.filter(|_| !self.has_cluster) {
            return Ok((merge.cluster_of)(&app.spec.destination).map_or(Site::Here, Site::Unreachable));
        }
        match destination(self.snapshot, app) {
            Ok(cluster) => Ok(Site::of(cluster.context())),
            Err(gap) if gap.is_pending() => Err(gap),
            Err(gap) => Ok(Site::Unreachable(gap.reason)),
        }
    }

    pub(super) fn meta(&self, place: &Place) -> Read<Option<Meta>> {
        match self.written.get(place) {
            Some(written) => Ok(written.as_ref().map(meta_of)),
            None if !self.has_cluster => Ok(None),
            None => Ok(self.cluster(&place.site)?.get_ref::<Object>(&place.object)?.map(|it| it.metadata.clone())),
        }
    }

    /// The object, unless it is known not to exist. The only gap is a pending one.
    pub(super) fn live(&self, place: &Place) -> Read<Option<Live>> {
        match self.meta(place).transpose() {
            Some(Err(gap)) if gap.is_pending() => Err(gap),
            meta => Ok(meta.map(|meta| Live { place: place.clone(), meta })),
        }
    }

    pub(super) fn whole(&self, place: &Place) -> Read<Option<Value>> {
        self.written.get(place).map_or_else(|| self.whole_before(place), |written| Ok(written.clone()))
    }

    /// The same, past a write that was followed in the metadata alone, such as that of a new mark.
    pub(super) fn content(&self, place: &Place) -> Read<Option<Value>> {
        match self.written.get(place) {
            Some(Some(written)) if entries(written).all(|(key, _)| key == "metadata") => self.whole_before(place),
            _ => self.whole(place),
        }
    }

    fn whole_before(&self, place: &Place) -> Read<Option<Value>> {
        let ObjectRef { kind, namespace, name, .. } = &place.object;
        if !self.has_cluster {
            return Ok(None);
        }
        let cluster = self.cluster(&place.site)?;
        let Some(kind) = cluster.kind(place.object.group(), kind)? else { return Ok(None) };
        Ok(cluster.whole(kind, namespace, name).or_empty()?.cloned())
    }

    /// The whole object if Argo CD acts on its content, and otherwise its metadata alone.
    pub(super) fn json(&self, place: &Place) -> Read<Option<Value>> {
        if place.argo_cd_kind().is_none() && !self.written.contains_key(place) {
            match self.meta(place)? {
                Some(meta) if place.is(&kinds::SECRET) && meta.label(names::SECRET_TYPE).is_some() => {}
                meta => return Ok(meta.map(|meta| json!({"metadata": meta}))),
            }
        }
        match self.whole(place) {
            // A capture of version 1 has no conclusion, but it has the views that one rests on.
            Err(gap) if gap.cause == Cause::NotCaptured && place.is(&kinds::APPLICATION) => {
                Ok(self.application(place)?.map(|view| json!(view)))
            }
            whole => whole,
        }
    }

    pub(super) fn application(&self, place: &Place) -> Read<Option<Application>> {
        match self.written.get(place) {
            Some(written) => written.as_ref().map(view_of).transpose(),
            None if !self.has_cluster => Ok(None),
            None => Ok(self.snapshot.get(&place.object.namespace, &place.object.name).or_empty()?.cloned()),
        }
    }

    /// The objects of a kind, in a namespace or in all, that `is_wanted` picks.
    pub(super) fn list(
        &self,
        site: &Site,
        kind: &Kind,
        scope: &Scope,
        is_wanted: impl Fn(&Meta) -> bool,
    ) -> Read<Vec<Live>> {
        let listed =
            if self.has_cluster { self.cluster(site)?.list_as::<Object>(kind, scope).or_empty()? } else { &[] };
        let place = |meta: &Meta| Place { site: site.clone(), object: kind.object(&meta.namespace, &meta.name) };
        let listed = listed.iter().map(|it| &it.metadata).filter(|meta| is_wanted(meta));
        let untouched = listed.filter(|meta| !self.written.contains_key(&place(meta))).cloned();
        let first =
            Place { site: site.clone(), object: kind.object(scope.namespace.as_deref().unwrap_or_default(), "") };
        let written = self.written.range(first.clone()..).take_while(|(it, _)| {
            let is_in_scope = scope.namespace.is_none() || it.object.namespace == first.object.namespace;
            it.site == *site && it.object.kind == kind.kind && is_in_scope
        });
        let written = written
            .filter(|(it, _)| it.object.is(kind) && scope.name.as_ref().is_none_or(|name| *name == it.object.name));
        let written = written.filter_map(|(_, object)| object.as_ref()).map(meta_of).filter(&is_wanted);
        Ok(untouched.chain(written).map(|meta| Live { place: place(&meta), meta: Ok(meta) }).collect())
    }

    /// What an Application's controller counts as its live resources. The only gap is a pending one.
    pub(super) fn inventory(&self, app: &Application) -> Read<Found> {
        let (install, site) = (self.installs.for_app(app), self.site_of(app)?);
        let instance = instance_of(app, install);
        let LiveResources { found, unread, gap } = if self.has_cluster {
            LiveResources::marked(self.snapshot, install, app)?
        } else {
            LiveResources::default()
        };
        let place = |object| Place { site: site.clone(), object };
        let read = found.into_iter().map(|it| Live { place: place(it.object), meta: Ok(it.meta.clone()) });
        let unread: Vec<_> = gap
            .iter()
            .flat_map(|gap| unread.iter().map(|it| Live { place: place(it.clone()), meta: Err(gap.clone()) }))
            .collect();
        let gap = gap.filter(|_| unread.is_empty());
        let written =
            self.marked.get(&instance).into_iter().flatten().filter(|it| it.site == site).filter_map(|place| {
                let meta = meta_of(self.written.get(place)?.as_ref()?);
                (self.mark_on(&place.object, &meta)? == instance).then(|| Live { place: place.clone(), meta: Ok(meta) })
            });
        let untouched = read.chain(unread).filter(|it| !self.written.contains_key(&it.place));
        let is_unowned = |it: &Live| it.meta.as_ref().ok().is_none_or(|meta| meta.owner_references.is_empty());
        Ok(Found { live: untouched.chain(written).filter(is_unowned).collect(), gap })
    }
}

pub(super) fn view_of(app: &Value) -> Read<Application> {
    decode(&app.to_string()).map_err(|reason| Gap::failed(format_args!("it cannot be read: {reason}")))
}
