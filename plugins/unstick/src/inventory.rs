//! An Application's live resources, and what its cascade will do to each.

use argo_insight::{LiveResource, LiveResources};
use argo_model::application::{ManagedResource, SyncStatus};
use argo_model::{Application, KindView, ObjectRef, kinds, names};
use argo_snapshot::{Gap, Read};

use crate::case::Case;
use crate::node::Node;

/// A live object that bears the Application's mark.
pub(crate) struct Resource<'a> {
    pub(crate) node: Node<'a>,
    pub(crate) entry: &'a ManagedResource,
    /// Whether the cascade leaves it alone.
    pub(crate) is_spared: bool,
}

/// What an Application has in its destination.
#[derive(Default)]
pub(crate) struct Inventory<'a> {
    pub(crate) live: Vec<Resource<'a>>,
    /// Listed in its status, but not readable. These count as live wherever something is at stake.
    pub(crate) unchecked: Vec<ObjectRef>,
    /// Why, or why even the list cannot be trusted.
    pub(crate) gap: Option<Gap>,
}

impl<'a> Inventory<'a> {
    /// Reads it. The only gap returned is a pending one.
    pub(crate) fn of(case: &Case<'a>, app: &'a Application) -> Read<Self> {
        let resources = LiveResources::read(case.snapshot, app, &app.status.resources);
        let install = case.installs()?.for_app(app);
        let LiveResources { found, unread: unchecked, gap } = resources?;
        let instance = app.instance_name(&install.home);
        let live = found.into_iter().filter_map(|LiveResource { cluster, entry, kind, meta }| {
            let node = Node::new(cluster, kind, meta);
            // Without argocd-cm the way of marking is unknown, and a resource is better listed than overlooked.
            let is_its =
                install.settings.is_none() || install.tracking.is_marked_by(&instance, &node.reference(), meta);
            is_its.then(|| Resource { is_spared: is_spared(app, &node), node, entry })
        });
        let mut inventory = Self { live: live.collect(), unchecked, gap };
        let has_lost_track =
            app.status.sync.status == Some(SyncStatus::Unknown) && app.status.last_deployment().is_some();
        if app.status.resources.is_empty() && has_lost_track {
            inventory.gap =
                Some(Gap::unavailable("it has been synced before, but its status no longer lists its resources"));
        }
        Ok(inventory)
    }

    /// What the cascade has yet to delete.
    pub(crate) fn doomed(&self) -> impl Iterator<Item = &Resource<'a>> {
        self.live.iter().filter(|resource| !resource.is_spared && !resource.node.meta.is_terminating())
    }

    /// The same by name, with what could not be checked. Empty only if there is certainly nothing.
    pub(crate) fn at_stake(&self) -> Vec<String> {
        let checked = self.doomed().map(|Resource { node, .. }| {
            let cascades = node.is(&kinds::APPLICATION)
                && node.meta.finalizers.iter().any(|held| names::is_cascade_finalizer(held));
            let takes_more = cascades || node.is(&kinds::NAMESPACE);
            format!("{node}{}", if takes_more { ", with all that it holds" } else { "" })
        });
        let mut names: Vec<_> =
            checked.chain(self.unchecked.iter().map(|object| format!("{object} (not checked)"))).collect();
        if let (Some(gap), true) = (&self.gap, self.unchecked.is_empty()) {
            names.push(format!("whatever it deployed ({gap})"));
        }
        names
    }
}

fn is_spared(app: &Application, resource: &Node<'_>) -> bool {
    let meta = resource.meta;
    resource.is(&kinds::CRD)
        || resource.cluster.context().is_none() && resource.reference() == app.reference()
        || !meta.owner_references.is_empty()
        || meta.has_option(names::SYNC_OPTIONS, "Delete=false")
        || meta.has_option(names::HELM_RESOURCE_POLICY, "keep")
}
