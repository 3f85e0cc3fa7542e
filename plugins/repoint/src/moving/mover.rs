//! One object that a move reaches, and the way by which it gets to the new revision.

use argo_insight::{Parent, Revert};
use argo_model::application::{ApplicationSpec, Source};
use argo_model::{Application, ObjectRef};
use argo_plan::Change as FieldChange;
use argo_snapshot::Gap;

use crate::fields::{self, Field, PassedDown};
use crate::inputs::{Declared, Inspection};
use crate::request::Change;
use crate::subject::Subject;

/// How an object gets to the new revision.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Route {
    /// The plan patches it.
    Patch,
    /// Its parent, at this position among the movers, writes the change itself.
    Follows(usize),
    /// Its parent may, but only Argo CD can render that parent.
    MayFollow(usize),
    /// It does not.
    Stays,
    /// Its parent deletes it, since it is not in Git at the new revision.
    Pruned,
}

/// What the Git source of an object's parent says about it, once the move is done.
#[derive(Clone, Debug)]
pub(super) enum InGit<'a> {
    /// It has no parent Application, or that has dropped it.
    Undeclared,
    Declared(&'a Declared),
    /// The parent is a chart or the like, or its repository was not read.
    Unknown(Option<Gap>),
}

#[derive(Clone, Debug)]
pub(super) struct Mover<'a> {
    pub(super) subject: Subject<'a>,
    pub(super) object: ObjectRef,
    /// Its revision fields that are on the old revision.
    pub(super) fields: Vec<Field>,
    pub(super) inspection: Option<&'a Inspection>,
    /// Whether the user's filter takes it in, rather than only one of its ancestors.
    pub(super) is_selected: bool,
    pub(super) parent: Option<Parent<'a>>,
    pub(super) in_git: InGit<'a>,
    pub(super) route: Route,
}

impl<'a> Mover<'a> {
    /// Its values that equal the old revision.
    pub(super) fn values(&self) -> &'a [(PassedDown, FieldChange)] {
        self.inspection.map_or(&[], |inspection| &inspection.values)
    }

    pub(super) fn moves_values(&self, change: &Change) -> bool {
        change.include_values && !self.values().is_empty()
    }

    /// Whether its spec will differ once the move is done.
    pub(super) fn changes(&self, change: &Change) -> bool {
        !matches!(self.route, Route::Stays | Route::Pruned) && (!self.fields.is_empty() || self.moves_values(change))
    }

    /// The JSON pointers of what is to change.
    pub(super) fn pointers(&self, change: &Change) -> Vec<String> {
        let values = self.values().iter().filter(|_| change.include_values).map(|(value, _)| value.path.pointer());
        self.fields.iter().map(|field| field.path.pointer()).chain(values).collect()
    }

    /// How soon its parent would put back any part of the change.
    pub(super) fn reverted(&self, change: &Change) -> Revert {
        let pointers = self.pointers(change);
        let times =
            self.parent.iter().flat_map(|parent| pointers.iter().map(|pointer| parent.reverts(&self.object, pointer)));
        times.min().unwrap_or(Revert::Never)
    }

    pub(super) fn parent_app(&self) -> Option<&'a Application> {
        if let Some(Parent::App(app)) = self.parent { Some(app) } else { None }
    }

    /// An Application's spec as its parent will write it, where that is known; else as it is.
    pub(super) fn spec(&self) -> Option<&'a ApplicationSpec> {
        let declared = match (&self.in_git, self.route) {
            (InGit::Declared(declared), Route::Follows(_)) => declared.application.as_deref(),
            _ => None,
        };
        declared.or(self.subject.app()).map(|app| &app.spec)
    }

    /// Whether its parent will write it back with nothing but other revisions, as far as can be seen.
    pub(super) fn changes_only_revisions(&self) -> bool {
        let unpinned = |spec: &ApplicationSpec| -> Vec<Source> {
            spec.effective_sources()
                .iter()
                .map(|source| Source { target_revision: String::new(), ..source.clone() })
                .collect()
        };
        self.subject.app().map(|app| unpinned(&app.spec)) == self.spec().map(unpinned)
    }

    /// An Application's sources once the move is done.
    pub(super) fn sources_after(&self, change: &Change) -> Vec<Source> {
        let (Some(app), Some(spec)) = (self.subject.app(), self.spec()) else { return Vec::new() };
        let mut sources = spec.effective_sources().to_vec();
        if std::ptr::eq(spec, &app.spec) && self.route != Route::Stays {
            let moving =
                sources.iter_mut().zip(fields::of_application(app)).filter(|(_, field)| self.fields.contains(field));
            moving.for_each(|(source, _)| change.to.clone_into(&mut source.target_revision));
        }
        sources
    }
}
