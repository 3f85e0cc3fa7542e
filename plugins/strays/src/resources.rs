//! The live resources that bear one Application's mark.

use argo_insight::{Install, destination};
use argo_model::application::ManagedResource;
use argo_model::{Application, Kind, Meta, Object, ObjectRef};
use argo_snapshot::{Gap, Read, ReadExt, Snapshot};

/// One live resource.
pub(crate) struct Resource<'a> {
    pub(crate) reference: ObjectRef,
    pub(crate) kind: &'a Kind,
    pub(crate) meta: &'a Meta,
}

/// What was found of an Application's workload.
#[derive(Default)]
pub(crate) struct Resources<'a> {
    /// Those that exist and bear its mark.
    pub(crate) marked: Vec<Resource<'a>>,
    /// Those that could not be read, which never count as gone.
    pub(crate) unread: Vec<ObjectRef>,
    /// Why not.
    pub(crate) gap: Option<Gap>,
    /// The kubeconfig context of their cluster; `None` is the current one.
    pub(crate) context: Option<&'a str>,
}

impl<'a> Resources<'a> {
    /// Reads what an Application's status lists. The only gap is a pending one.
    pub(crate) fn of(snapshot: Snapshot<'a>, install: &Install<'_>, app: &Application) -> Read<Self> {
        Self::marked_by(snapshot, install, app, &instance_of(app, install), &app.status.resources)
    }

    /// Reads some entries in an Application's destination, and keeps those that bear the mark of `instance`.
    pub(crate) fn marked_by<'e>(
        snapshot: Snapshot<'a>,
        install: &Install<'_>,
        app: &Application,
        instance: &str,
        entries: impl IntoIterator<Item = &'e ManagedResource>,
    ) -> Read<Self> {
        let mut references: Vec<ObjectRef> = entries.into_iter().map(ManagedResource::reference).collect();
        references.sort();
        references.dedup();
        let mut found = Self::default();
        if references.is_empty() {
            return Ok(found);
        }
        let there = destination(snapshot, app);
        let reads: Vec<_> = references.iter().map(|reference| read(there.clone()?, reference)).collect();
        found.context = there.ok().and_then(Snapshot::context);
        for (reference, read) in references.into_iter().zip(reads) {
            match read {
                Ok(Some((kind, meta))) if install.tracking.is_marked_by(instance, &reference, meta) => {
                    found.marked.push(Resource { reference, kind, meta });
                }
                Ok(_) => {}
                Err(gap) if gap.is_pending() => return Err(gap),
                Err(gap) => {
                    found.unread.push(reference);
                    found.gap.get_or_insert(gap);
                }
            }
        }
        Ok(found)
    }
}

/// The name in an Application's marks, as the Argo CD that last synced it wrote them.
pub(crate) fn instance_of(app: &Application, install: &Install<'_>) -> String {
    let last_home = &app.status.controller_namespace;
    app.instance_name(if last_home.is_empty() { &install.home } else { last_home })
}

fn read<'a>(there: Snapshot<'a>, reference: &ObjectRef) -> Read<Option<(&'a Kind, &'a Meta)>> {
    let Some(kind) = there.kind(reference.group(), &reference.kind)? else { return Ok(None) };
    let object = there.get_as::<Object>(kind, &reference.namespace, &reference.name).or_empty()?;
    Ok(object.map(|object| (kind, &object.metadata)))
}
