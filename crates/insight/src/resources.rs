//! What is live of the resources that an Application's status lists.

use argo_model::application::ManagedResource;
use argo_model::{Application, Kind, Meta, Object, ObjectRef};
use argo_snapshot::{Gap, Read, ReadExt, Snapshot};

use crate::destination;

/// A listed resource that exists. It may since have passed to another Application.
pub struct LiveResource<'a> {
    /// The cluster that it is in.
    pub cluster: Snapshot<'a>,
    /// Its entry in the status.
    pub entry: &'a ManagedResource,
    /// Its kind, as that cluster serves it.
    pub kind: &'a Kind,
    /// Its metadata.
    pub meta: &'a Meta,
}

/// Listed resources, less those that are known to have gone.
#[derive(Default)]
pub struct LiveResources<'a> {
    /// Those that exist.
    pub found: Vec<LiveResource<'a>>,
    /// Those that could not be read, which never count as gone.
    pub unread: Vec<ObjectRef>,
    /// Why not.
    pub gap: Option<Gap>,
}

impl<'a> LiveResources<'a> {
    /// Looks for `entries` in the destination of `app`. The only gap returned is a pending one.
    pub fn read(snapshot: Snapshot<'a>, app: &Application, entries: &'a [ManagedResource]) -> Read<Self> {
        let mut resources = Self::default();
        if entries.is_empty() {
            return Ok(resources);
        }
        let cluster = destination(snapshot, app);
        let reads: Vec<_> = entries.iter().map(|entry| find(cluster.clone()?, entry)).collect();
        for (entry, read) in entries.iter().zip(reads) {
            match read {
                Ok(found) => resources.found.extend(found),
                Err(gap) if gap.is_pending() => return Err(gap),
                Err(gap) => {
                    resources.unread.push(entry.reference());
                    resources.gap.get_or_insert(gap);
                }
            }
        }
        Ok(resources)
    }
}

fn find<'a>(cluster: Snapshot<'a>, entry: &'a ManagedResource) -> Read<Option<LiveResource<'a>>> {
    let Some(kind) = cluster.kind(&entry.group, &entry.kind)? else { return Ok(None) };
    let object = cluster.get_as::<Object>(kind, &entry.namespace, &entry.name).or_empty()?;
    Ok(object.map(|object| LiveResource { cluster, entry, kind, meta: &object.metadata }))
}
