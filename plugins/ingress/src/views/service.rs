//! Services.

use std::collections::BTreeMap;
use std::fmt;

use argo_model::{Meta, kinds, view};
use serde::{Deserialize, Serialize};

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Service {
    pub(crate) metadata: Meta,
    pub(crate) spec: ServiceSpec,
}

view!(Service, "service-ports", kinds::SERVICE);

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct ServiceSpec {
    #[serde(rename = "type")]
    kind: String,
    #[serde(rename = "clusterIP")]
    cluster_ip: String,
    selector: BTreeMap<String, String>,
    pub(crate) ports: Vec<ServicePort>,
}

impl Service {
    pub(crate) fn is_headless(&self) -> bool {
        self.spec.cluster_ip == "None"
    }

    /// Such a Service is only a DNS name, and need not list its ports.
    pub(crate) fn is_external_name(&self) -> bool {
        self.spec.kind == "ExternalName"
    }

    pub(crate) fn has_selector(&self) -> bool {
        !self.spec.selector.is_empty()
    }

    /// Whether it sends traffic to Pods of its own namespace that have these labels.
    pub(crate) fn selects(&self, pod: &Meta) -> bool {
        self.has_selector() && self.spec.selector.iter().all(|(key, value)| pod.label(key) == Some(value))
    }

    pub(crate) fn port(&self, wanted: &Port) -> Option<&ServicePort> {
        self.spec.ports.iter().find(|port| match wanted {
            Port::Number(number) => port.port == *number,
            Port::Name(name) => port.name == *name,
        })
    }

    /// The first port that leads to this one of the container.
    pub(crate) fn port_to(&self, target: &Port) -> Option<&ServicePort> {
        self.spec.ports.iter().find(|port| port.target() == *target)
    }
}

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct ServicePort {
    pub(crate) name: String,
    pub(crate) port: i64,
    target_port: Option<Port>,
    pub(crate) app_protocol: String,
}

impl ServicePort {
    /// The container's port.
    pub(crate) fn target(&self) -> Port {
        self.target_port.clone().unwrap_or(Port::Number(self.port))
    }
}

impl fmt::Display for ServicePort {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.name.is_empty() { write!(f, "{}", self.port) } else { write!(f, "{} ({})", self.port, self.name) }
    }
}

/// A port, given by number or by name.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(untagged)]
pub(crate) enum Port {
    Number(i64),
    Name(String),
}

impl fmt::Display for Port {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(number) => number.fmt(f),
            Self::Name(name) => name.fmt(f),
        }
    }
}
