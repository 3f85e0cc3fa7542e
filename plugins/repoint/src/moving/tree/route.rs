//! Decides how each object gets to the new revision, given what its parent will do.

use argo_model::application::ApplicationSpec;
use argo_model::{Application, KindView};
use argocd::sync_options::Pruning;
use argocd::{Parent, Revert};

use super::{Tree, is_in_git, is_template_field, template_fields, yields_manifests};
use crate::fields::is_expression;
use crate::inputs::{Contents, Set};
use crate::moving::mover::{InGit, Mover, Route};
use crate::subject::Subject;

impl<'a> Tree<'a> {
    /// The mover's ancestors must be in the tree already.
    pub(super) fn choose_route(&self, mover: &mut Mover<'a>) {
        mover.in_git = self.in_git(mover);
        let doomed_parent = mover
            .parent
            .as_ref()
            .and_then(|parent| self.get(&parent.reference()))
            .filter(|parent| parent.route == Route::Pruned);
        mover.route = match doomed_parent {
            Some(parent) if parent.subject.app().is_none_or(Application::cascades) => Route::Pruned,
            Some(_) => {
                mover.parent = None;
                self.route(mover)
            }
            None => self.route(mover),
        };
        if mover.route != Route::Pruned {
            self.follow_rewrite(mover);
        }
    }

    /// Corrects the route by what a changing set will really write.
    fn follow_rewrite(&self, mover: &mut Mover<'a>) {
        if matches!(mover.route, Route::Follows(_)) {
            mover.generated_sources = self.generated_sources(mover);
        }
        let mut written = mover.generated_sources.iter().flatten().zip(mover.subject.fields());
        if written.any(|(source, field)| mover.fields.contains(&field) && source.target_revision == field.revision) {
            (mover.route, mover.generated_sources) = (Route::Stays, None);
        }
    }

    fn in_git(&self, mover: &Mover<'a>) -> InGit<'a> {
        let Some(parent) = mover.parent_app() else { return InGit::Undeclared };
        let is_own_parent = parent.reference() == mover.object;
        let moving = if is_own_parent { Some(mover) } else { self.changing_parent(mover) };
        let sources =
            moving.map_or_else(|| parent.spec.effective_sources().to_vec(), |moving| moving.sources_after(self.change));
        let mut in_git = InGit::Undeclared;
        for source in sources.iter().filter(|source| yields_manifests(source)) {
            match is_in_git(source).then(|| self.repos.contents(source, &self.change.from)) {
                Some(Ok(Contents::Listed(listing))) if listing.opaque.is_none() => {
                    if let Some(declared) = listing.find(&mover.object, &parent.spec.destination.namespace) {
                        return InGit::Declared(declared);
                    }
                }
                unknown => in_git = InGit::Unknown(unknown.and_then(Result::err)),
            }
        }
        in_git
    }

    fn route(&self, mover: &Mover<'a>) -> Route {
        let own = if mover.is_selected { Route::Patch } else { Route::Stays };
        let position = mover.parent.as_ref().and_then(|parent| self.positions.get(&parent.reference()));
        let moving = position.copied().zip(self.changing_parent(mover));
        match (&mover.parent, moving) {
            _ if self.is_pruned(mover) => Route::Pruned,
            _ if mover.reverted(self.change) == Revert::Never => own,
            (Some(Parent::Set { .. }), Some((position, set)))
                if mover.fields.is_empty() || self.set_moves_its_apps(set) =>
            {
                Route::Follows(position)
            }
            (Some(Parent::Set { set, .. }), _) => {
                let set = self.repos.snapshot.get::<Set>(&set.metadata.namespace, &set.metadata.name).ok().flatten();
                if set.is_some_and(|set| template_fields(set).any(|field| field.is_on(&self.change.to))) {
                    own
                } else {
                    Route::Stays
                }
            }
            (_, Some((position, parent))) if parent.spec().is_some_and(|spec| spec.auto_sync().is_some()) => {
                match &mover.in_git {
                    InGit::Declared(declared) if declared.fields().iter().any(|field| self.is_old(field)) => {
                        Route::Patch
                    }
                    // A parent that ignores the field sees no reason to sync.
                    InGit::Declared(_)
                        if mover.reverted(self.change) != Revert::OnNextSync && !mover.fields.is_empty() =>
                    {
                        Route::Follows(position)
                    }
                    _ if mover.is_selected => Route::Patch,
                    InGit::Undeclared => Route::Stays,
                    InGit::Declared(_) | InGit::Unknown(_) => Route::MayFollow(position),
                }
            }
            _ => own,
        }
    }

    /// Whether its parent will delete it, for not being in Git at the new revision.
    fn is_pruned(&self, mover: &Mover<'a>) -> bool {
        let parent = self.changing_parent(mover).and_then(Mover::spec);
        let prunes_it = |(spec, app): (&ApplicationSpec, _)| {
            let pruning = Pruning::of(mover.subject.meta(), spec.sync_options(), self.installs.for_app(app).release());
            spec.auto_sync().is_some_and(|auto| auto.prune) && pruning == Pruning::Deletes
        };
        matches!(mover.in_git, InGit::Undeclared) && parent.zip(mover.parent_app()).is_some_and(prunes_it)
    }

    /// Whether a changing set's template will then give the new revision, or may.
    fn set_moves_its_apps(&self, mover: &Mover<'a>) -> bool {
        let Subject::Set(set) = mover.subject else { return false };
        let changes_parameters =
            mover.moves_values(self.change) || mover.fields.iter().any(|field| !is_template_field(field));
        template_fields(set).any(|field| {
            self.is_old(&field)
                || field.is_on(&self.change.to)
                || (changes_parameters && is_expression(&field.revision))
        })
    }
}
