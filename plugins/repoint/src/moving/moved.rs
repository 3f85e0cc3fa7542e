//! One object that a move reaches, and the way by which it gets to the new revision.

use argo_model::application::{ApplicationSpec, IgnoreDifferences, Source};
use argo_model::{Application, ObjectRef};
use argo_plan::Change as FieldChange;
use argo_snapshot::Gap;
use argocd::sync_options::RESPECT_IGNORES;
use argocd::{Parent, Revert};

use crate::fields::{self, Aspect, Field, PassedDown};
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
pub(super) struct MovedObject<'a> {
    pub(super) subject: Subject<'a>,
    pub(super) object: ObjectRef,
    /// Its fields that move.
    pub(super) fields: Vec<Field>,
    pub(super) inspection: Option<&'a Inspection>,
    /// Whether the user's filter takes it in, rather than only one of its ancestors.
    pub(super) is_selected: bool,
    pub(super) parent: Option<Parent<'a>>,
    /// What its parent Application ignores on account of argocd-cm.
    pub(super) shared_ignores: &'a [IgnoreDifferences],
    pub(super) in_git: InGit<'a>,
    /// Its sources as its changing set will render them, where that is known.
    pub(super) generated_sources: Option<Vec<Source>>,
    pub(super) route: Route,
}

impl<'a> MovedObject<'a> {
    /// Its values that equal the old revision.
    pub(super) fn values(&self) -> &'a [(PassedDown, FieldChange)] {
        self.inspection.map_or(&[], |inspection| &inspection.values)
    }

    pub(super) fn moves_values(&self, change: &Change) -> bool {
        change.include_values && !self.values().is_empty()
    }

    pub(super) fn moves_generator(&self) -> bool {
        self.fields.iter().any(Field::is_of_generator)
    }

    pub(super) fn moves(&self, aspect: Aspect) -> bool {
        self.fields.iter().any(|field| field.aspect == aspect)
    }

    /// Whether this aspect moves in the source that a field is in.
    pub(super) fn moves_beside(&self, field: &Field, aspect: Aspect) -> bool {
        self.fields.iter().any(|own| own.aspect == aspect && own.is_beside(field))
    }

    /// Whether more moves than its project.
    pub(super) fn renders_otherwise(&self, change: &Change) -> bool {
        self.moves(Aspect::Repository) || self.moves(Aspect::Revision) || self.moves_values(change)
    }

    /// Its moving fields whose old value is known, since it holds no credentials.
    pub(super) fn plain_fields(&self) -> impl Iterator<Item = &Field> {
        self.fields.iter().filter(|field| self.inspection.is_none_or(|it| !it.concealed.contains(&field.path)))
    }

    /// Whether its spec will differ once the move is done.
    pub(super) fn changes(&self, change: &Change) -> bool {
        !matches!(self.route, Route::Stays | Route::Pruned) && self.moves_itself(change)
    }

    /// Whether it has an old revision of its own to move.
    pub(super) fn moves_itself(&self, change: &Change) -> bool {
        !self.fields.is_empty() || self.moves_values(change)
    }

    /// The changes that move its own fields, and its values if those are to move.
    pub(super) fn field_changes(&self, change: &Change) -> Vec<FieldChange> {
        let is_absent = |field: &Field| self.inspection.is_some_and(|it| it.absent.contains(&field.path));
        let revisions = self.fields.iter().map(|field| {
            let (pointer, new) = (field.path.json_pointer(), change.new_value(field));
            match self.plain_fields().any(|plain| plain == field) {
                true => FieldChange::replace(pointer, Some(field.written()).filter(|_| !is_absent(field)), new),
                false => FieldChange::put(pointer, new),
            }
        });
        let values = self.values().iter().filter(|_| change.include_values).map(|(_, change)| change.clone());
        revisions.chain(values).collect()
    }

    /// The JSON pointers of what is to change.
    pub(super) fn pointers(&self, change: &Change) -> Vec<String> {
        let values = self.values().iter().filter(|_| change.include_values).map(|(value, _)| value.path.json_pointer());
        self.fields.iter().map(|field| field.path.json_pointer()).chain(values).collect()
    }

    /// How soon its parent would put back any part of the change.
    pub(super) fn reverted(&self, change: &Change) -> Revert {
        self.pointers(change).iter().map(|pointer| self.reverted_at(pointer)).min().unwrap_or(Revert::Never)
    }

    /// The same, for one field.
    pub(super) fn reverted_at(&self, pointer: &str) -> Revert {
        let when = self.parent.as_ref().map_or(Revert::Never, |parent| parent.reverts(&self.object, pointer));
        let is_ignored = self.shared_ignores.iter().any(|rule| rule.selects(&self.object) && rule.covers(pointer));
        match self.parent_app().filter(|_| is_ignored) {
            Some(parent) if parent.spec.has_sync_option(RESPECT_IGNORES) => Revert::Never,
            Some(_) => when.max(Revert::OnNextSync),
            None => when,
        }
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

    /// Whether its parent will write it back with no other change to its sources than the move's, as far as can be seen.
    pub(super) fn changes_nothing_else(&self) -> bool {
        let unpinned = |sources: &[Source]| -> Vec<Source> {
            let repo =
                |source: &Source| if self.moves(Aspect::Repository) { String::new() } else { source.repo_url.clone() };
            sources
                .iter()
                .map(|it| Source { target_revision: String::new(), repo_url: repo(it), ..it.clone() })
                .collect()
        };
        let written = self.generated_sources.as_deref().or(self.spec().map(ApplicationSpec::effective_sources));
        self.subject.app().map(|app| unpinned(app.spec.effective_sources())) == written.map(unpinned)
    }

    /// An Application's sources once the move is done.
    pub(super) fn sources_after(&self, change: &Change) -> Vec<Source> {
        let (Some(app), Some(spec)) = (self.subject.app(), self.spec()) else { return Vec::new() };
        match &self.generated_sources {
            Some(sources) => sources.clone(),
            None if std::ptr::eq(spec, &app.spec) && self.route != Route::Stays => self.patched_sources(app, change),
            None => spec.effective_sources().to_vec(),
        }
    }

    /// Its live sources, with the new repository and revision in place of the old.
    fn patched_sources(&self, app: &Application, change: &Change) -> Vec<Source> {
        let mut sources = app.spec.effective_sources().to_vec();
        for (source, field) in sources.iter_mut().zip(fields::of_application(app)) {
            if self.fields.iter().any(|own| own.is_beside(&field)) {
                let after = change.source_after(&field);
                (source.repo_url, source.target_revision) = (after.repo_url, after.target_revision);
            }
        }
        sources
    }
}
