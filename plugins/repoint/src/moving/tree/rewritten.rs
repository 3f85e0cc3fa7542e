//! What a moving parent changes in a child besides the old revision. Another path, pin or value can prune too.

use argo_insight::{Parent, Revert};
use argo_model::application::Source;
use argo_snapshot::Read;

use super::{Tree, children, is_in_git, yields_manifests};
use crate::inputs::Contents;
use crate::moving::mover::{InGit, Mover, Route};

impl<'a> Tree<'a> {
    /// The children of a changing object, as movers with no field to move, if `is_new` says that they are none yet.
    pub(super) fn bystanders(
        &mut self,
        parent: &Mover<'a>,
        mut is_new: impl FnMut(&Mover<'a>) -> bool,
    ) -> Read<Vec<Mover<'a>>> {
        let children = children(self.repos.snapshot, parent.subject, &mut self.generated)?;
        let movers: Vec<_> = children.into_iter().map(|child| self.bare_mover(child)).collect();
        let mut movers = movers.into_iter().collect::<Read<Vec<_>>>()?;
        movers.retain(|child| {
            child.parent.as_ref().is_some_and(|claimed| claimed.reference() == parent.object) && is_new(child)
        });
        Ok(movers)
    }

    /// Options that cannot be compared count as changed. A set hands on whatever its own template is given.
    pub(super) fn gets_other_options(&self, mover: &Mover<'a>, parent: &Mover<'a>) -> bool {
        let InGit::Declared(declared) = mover.in_git else {
            return parent.subject.set().is_some() && parent.gets_other_options;
        };
        let mut versions = mover.subject.app().into_iter().chain(declared.application.as_deref());
        if mover.subject.app().is_some() && !versions.any(|app| app.spec.effective_sources().iter().any(has_options)) {
            return false;
        }
        let declares_it = |source: &Source| match self.repos.contents(source, &self.change.from) {
            Ok(Contents::Listed(listing)) => listing.objects.iter().any(|it| std::ptr::eq(it, declared)),
            _ => false,
        };
        let mut sources = parent.sources_after(self.change).into_iter();
        sources.find(|it| is_in_git(it) && yields_manifests(it) && declares_it(it)).is_some_and(|source| {
            self.repos.options_differ(&source, declared, &mover.object).unwrap_or_else(|gap| !gap.is_pending())
        })
    }

    /// Whether a changing parent may rewrite a child in ways that only Argo CD can work out.
    pub(in crate::moving) fn may_be_rewritten(&self, mover: &Mover<'a>) -> bool {
        let Some(parent) = self.changing_parent(mover) else { return false };
        let takes_options = mover.subject.app().is_some_and(|app| app.spec.effective_sources().iter().any(has_options));
        matches!(mover.in_git, InGit::Unknown(_))
            || (parent.subject.set().is_some() && parent.regenerates(self.change) && takes_options)
    }

    /// An Application's sources as its changing set will render them, where the template alone decides that.
    pub(super) fn generated_sources(&self, mover: &Mover<'a>) -> Option<Vec<Source>> {
        let (app, set) = (mover.subject.app()?, self.changing_parent(mover)?);
        let outputs = self.outputs(&set.object).filter(|_| set.set().is_some_and(|set| set.has_one_template()))?;
        let item = outputs.ok()?.iter().find_map(|output| output.item(&app.metadata.name))?;
        let mut sources = mover.sources_after(self.change);
        if item.sources.len() != sources.len() || app.spec.source_hydrator.is_some() {
            return None;
        }
        let parent = mover.parent.as_ref().filter(|parent| matches!(parent, Parent::Set { .. }))?;
        for (index, (source, rendered)) in sources.iter_mut().zip(&item.sources).enumerate() {
            let place = if app.spec.sources.is_empty() { "source".to_owned() } else { format!("sources/{index}") };
            let is_written = |key| parent.reverts(&mover.object, &format!("/spec/{place}/{key}")) != Revert::Never;
            if let Some(path) = rendered.path.exact().filter(|_| is_written("path")) {
                path.clone_into(&mut source.path);
            }
            // A literal revision in a set that the plan patches is still the old one here.
            let is_final = rendered.revision.is_specific || matches!(set.route, Route::Follows(_));
            if let Some(revision) = rendered.revision.exact().filter(|_| is_final && is_written("targetRevision")) {
                revision.clone_into(&mut source.target_revision);
            }
        }
        Some(sources)
    }
}

fn has_options(source: &Source) -> bool {
    source.helm.is_some() || source.kustomize.is_some() || source.plugin.is_some() || source.directory.is_some()
}
