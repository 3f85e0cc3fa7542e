//! What a moving parent changes in a child besides the old revision. Another path or pin can prune just as well.

use argo_insight::{Parent, Revert};
use argo_model::application::Source;
use argo_snapshot::Read;

use super::{Tree, children};
use crate::moving::mover::{Mover, Route};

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
