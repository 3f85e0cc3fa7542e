//! Which plugin sidecars an earlier revision of the release had.

use argo_helm::Revision;
use argo_model::{ObjectRef, decode};
use argo_snapshot::{Fetch, Query, Read};
use serde::{Deserialize, Serialize};

use crate::sidecars;
use crate::views::{ConfigSource, Wiring};

/// The sidecars of one workload in one release record.
pub(crate) struct SidecarsOf {
    pub(crate) revision: Revision,
    pub(crate) workload: ObjectRef,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct PastSidecar {
    pub(crate) container: String,
    pub(crate) sources: Vec<ConfigSource>,
}

impl Query for SidecarsOf {
    type Answer = Vec<PastSidecar>;

    fn key(&self) -> String {
        format!("sidecars of {} in the Helm record {}", self.workload, self.revision.record.qualified_name())
    }

    async fn fetch(&self, from: Fetch<'_>) -> Read<Self::Answer> {
        let manifest = self.revision.fetch(from).await?.objects;
        let document =
            manifest.iter().find(|document| document.kind == self.workload.kind && document.name == self.workload.name);
        let wiring = document.and_then(|document| decode::<Wiring>(document.json.get()).ok()).unwrap_or_default();
        let pod = &wiring.spec.template.spec;
        let found = pod.running().filter(|container| sidecars::is_plugin(container));
        Ok(found
            .map(|container| PastSidecar {
                container: container.name.clone(),
                sources: sidecars::config_sources(pod, container),
            })
            .collect())
    }
}
