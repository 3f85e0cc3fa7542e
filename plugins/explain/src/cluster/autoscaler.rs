//! HorizontalPodAutoscalers.

use argo_model::{Meta, ObjectRef, kinds, view};
use serde::{Deserialize, Serialize};

/// What an autoscaler scales, and between which bounds.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Autoscaler {
    metadata: Meta,
    spec: Spec,
}

view!(Autoscaler, "explain-autoscaler", kinds::AUTOSCALER);

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Spec {
    scale_target_ref: ObjectRef,
    min_replicas: Option<i64>,
    max_replicas: i64,
}

impl Autoscaler {
    pub(crate) fn scales(&self, object: &ObjectRef) -> bool {
        let target = &self.spec.scale_target_ref;
        (&target.kind, &target.name, &self.metadata.namespace) == (&object.kind, &object.name, &object.namespace)
    }

    pub(crate) fn bounds(&self) -> (i64, i64) {
        (self.spec.min_replicas.unwrap_or(1), self.spec.max_replicas)
    }
}
