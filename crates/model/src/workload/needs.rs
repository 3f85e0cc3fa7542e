//! The objects beside it that a Pod names.

use serde_json::Value;

use crate::json::{text, walk};
use crate::{Kind, kinds};

/// Where a Pod, a workload and a CronJob have a Pod's spec.
const POD_SPECS: [&str; 3] = ["/spec", "/spec/template/spec", "/spec/jobTemplate/spec/template/spec"];

/// A Secret, a ConfigMap or a ServiceAccount in a Pod's namespace.
pub struct Need<'p> {
    /// Which of the three.
    pub kind: Kind,
    /// Its name.
    pub name: &'p str,
    /// Whether the Pod cannot start without it.
    pub is_required: bool,
}

/// The spec of the Pods that a whole object makes, of whichever kind it is.
pub fn pod_spec(object: &Value) -> Option<&Value> {
    POD_SPECS.iter().filter_map(|pointer| object.pointer(pointer)).find(|spec| spec["containers"].is_array())
}

/// What a Pod's spec names in volumes, variables and image pull secrets, of sidecars too, and as its account.
pub fn needs(pod_spec: &Value) -> Vec<Need<'_>> {
    let mut found = Vec::new();
    walk(pod_spec, &[], &mut |field, value| {
        let name = text(value.get("secretName").or(value.get("name")).unwrap_or(value));
        let is_required = value["optional"] != true;
        let (kind, is_required) = match field {
            "secret" | "secretRef" | "secretKeyRef" | "nodePublishSecretRef" => (kinds::SECRET, is_required),
            "imagePullSecrets" => (kinds::SECRET, false),
            "configMap" | "configMapRef" | "configMapKeyRef" => (kinds::CONFIG_MAP, is_required),
            // Kubernetes puts the default one back.
            "serviceAccountName" => (kinds::SERVICE_ACCOUNT, name != "default"),
            _ => return,
        };
        found.push(Need { kind, name, is_required });
    });
    found
}
