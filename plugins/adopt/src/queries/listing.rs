//! Which objects a release record lists.

use std::collections::BTreeSet;

use argo_helm::{ApplyMethod, Revision};
use argo_model::ObjectRef;
use argo_snapshot::{Fetch, Query, Read};
use serde::{Deserialize, Serialize};

pub(crate) struct Listing(pub(crate) Revision);

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Listed {
    /// Without their namespaces, which for a cluster-scoped object mean nothing whatever the template says.
    names: BTreeSet<ObjectRef>,
    /// With them.
    objects: BTreeSet<ObjectRef>,
    pub(crate) apply_method: ApplyMethod,
}

impl Listed {
    pub(crate) fn has(&self, object: &ObjectRef) -> bool {
        self.objects.contains(object) || self.names.contains(object)
    }
}

impl Query for Listing {
    type Answer = Listed;

    fn key(&self) -> String {
        format!("objects listed by {}", self.0.record)
    }

    async fn fetch(&self, from: Fetch<'_>) -> Read<Listed> {
        let release = self.0.fetch(from).await?;
        let objects: BTreeSet<_> = (release.objects.iter())
            .map(|document| {
                let namespace = document.namespace.as_ref().unwrap_or(&self.0.record.namespace);
                ObjectRef::new(&document.api_version, &document.kind, namespace, &document.name)
            })
            .collect();
        let names = objects.iter().map(|object| ObjectRef { namespace: String::new(), ..object.clone() }).collect();
        Ok(Listed { names, objects, apply_method: release.apply_method })
    }
}
