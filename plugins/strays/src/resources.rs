//! The live resources that bear one Application's mark.

use argo_model::application::ManagedResource;
use argo_model::{Application, Kind, Meta, ObjectRef};
use argo_snapshot::{Gap, Read, Snapshot};
pub(crate) use argocd::instance_of;
use argocd::{Install, LiveResource, LiveResources};

/// One live resource.
pub(crate) struct Resource<'a> {
    pub(crate) reference: ObjectRef,
    pub(crate) kind: &'a Kind,
    pub(crate) meta: &'a Meta,
    /// The kubeconfig context of its cluster; `None` is the current one.
    pub(crate) context: Option<&'a str>,
}

/// What was found of an Application's workload.
pub(crate) struct Resources<'a> {
    /// Those that exist and bear its mark.
    pub(crate) marked: Vec<Resource<'a>>,
    /// Those that could not be read, which never count as gone.
    pub(crate) unread: Vec<ObjectRef>,
    /// Why not.
    pub(crate) gap: Option<Gap>,
}

impl<'a> Resources<'a> {
    /// Reads what an Application's status lists. The only gap is a pending one.
    pub(crate) fn of(snapshot: Snapshot<'a>, install: &Install<'_>, app: &'a Application) -> Read<Self> {
        Self::marked_by(snapshot, install, app, &instance_of(app, install), &app.status.resources)
    }

    /// Reads some entries in an Application's destination, and keeps those that bear the mark of `instance`.
    pub(crate) fn marked_by(
        snapshot: Snapshot<'a>,
        install: &Install<'_>,
        app: &Application,
        instance: &str,
        entries: &'a [ManagedResource],
    ) -> Read<Self> {
        let LiveResources { found, unread, gap } = LiveResources::read(snapshot, app, entries)?;
        let mut marked: Vec<_> = found.into_iter().map(Resource::from).collect();
        marked.retain(|resource| install.tracking.is_marked_by(instance, &resource.reference, resource.meta));
        marked.sort_by(|a, b| a.reference.cmp(&b.reference));
        marked.dedup_by(|a, b| a.reference == b.reference);
        Ok(Self { marked, unread, gap })
    }
}

impl<'a> From<LiveResource<'a>> for Resource<'a> {
    fn from(LiveResource { cluster, object, kind, meta, .. }: LiveResource<'a>) -> Self {
        Self { reference: object, kind, meta, context: cluster.context() }
    }
}
