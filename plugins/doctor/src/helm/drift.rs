//! Comparing every object of a release with its live self, while collecting.

use argo_files::Document;
use argo_helm::{ApplyMethod, Chart, Difference, Revision, differences};
use argo_model::{Kind, ObjectRef, kinds, names};
use argo_snapshot::{Cause, Discovery, Fetch, Gap, Query, Read};
use futures::future::join_all;
use serde::{Deserialize, Serialize};

/// How the cluster differs from one release record.
pub(super) struct Drift {
    pub(super) revision: Revision,
    /// Finds the kinds whose paths are not well known.
    pub(super) discovery: Discovery,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Measured {
    pub(crate) revision: u64,
    pub(crate) chart: Chart,
    pub(crate) apply_method: ApplyMethod,
    pub(crate) objects: Vec<ObjectDrift>,
}

/// An object of the release about which there is something to say.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct ObjectDrift {
    pub(crate) object: ObjectRef,
    pub(crate) differences: Vec<Difference>,
    pub(crate) is_deleted: bool,
    pub(crate) was_applied_by_kubectl: bool,
    pub(crate) unread: Option<Gap>,
}

impl Query for Drift {
    type Answer = Measured;

    fn key(&self) -> String {
        format!("drift from the Helm record {}", self.revision.record.qualified_name())
    }

    async fn fetch(&self, from: Fetch<'_>) -> Read<Self::Answer> {
        let release = self.revision.fetch(from).await?;
        let objects = join_all(release.objects.iter().map(|document| self.compare(from, document))).await;
        let objects = objects.into_iter().flatten().collect();
        Ok(Measured {
            revision: self.revision.number,
            chart: release.chart,
            apply_method: release.apply_method,
            objects,
        })
    }
}

impl Drift {
    async fn compare(&self, from: Fetch<'_>, document: &Document) -> Option<ObjectDrift> {
        let kind = self.kind_of(document)?;
        let object =
            kind.object(document.namespace.as_deref().unwrap_or(&self.revision.record.namespace), &document.name);
        let live = from.whole_object(&kind, &object.namespace, &object.name).await;
        let drift = ObjectDrift { object, ..ObjectDrift::default() };
        match live {
            Ok(Some(live)) => {
                let differences = differences(&serde_json::from_str(document.json.get()).ok()?, &live);
                let was_applied_by_kubectl = !live["metadata"]["annotations"][names::LAST_APPLIED].is_null();
                (was_applied_by_kubectl || !differences.is_empty()).then_some(ObjectDrift {
                    differences,
                    was_applied_by_kubectl,
                    ..drift
                })
            }
            // What a dump leaves out has not been deleted.
            Ok(None) => from.is_live().then_some(ObjectDrift { is_deleted: true, ..drift }),
            Err(gap) if gap.cause == Cause::Unavailable => None,
            Err(gap) => Some(ObjectDrift { unread: Some(gap), ..drift }),
        }
    }

    /// The kind at the version that the manifest uses. CRDs are left out: they are megabytes of schema.
    fn kind_of(&self, document: &Document) -> Option<Kind> {
        let written = ObjectRef::new(&document.api_version, &document.kind, "", "");
        let kind = kinds::well_known(written.group(), &written.kind)
            .or_else(|| self.discovery.find(written.group(), &written.kind))?;
        (!written.is(&kinds::CRD)).then(|| Kind { version: written.version().to_owned().into(), ..kind.clone() })
    }
}
