//! Workloads and Pods. Every team's are read, and a command line can hold a password in any form.

use std::fmt;
use std::ops::Deref;

use argo_model::workload::{Container, ContainerPort};
use argo_model::{Meta, kinds, view};
use serde::{Deserialize, Serialize};

use super::service::Port;
use crate::program;

/// A workload with no command line but argocd-server's, and the flags by which a controller routes.
#[derive(Debug, Serialize, Deserialize)]
#[serde(from = "argo_model::Workload")]
pub(crate) struct Workload(argo_model::Workload);

view!(Workload, "routing-workload");

impl From<argo_model::Workload> for Workload {
    fn from(mut workload: argo_model::Workload) -> Self {
        for container in &mut workload.spec.template.spec.containers {
            if !program::runs_server(container) {
                container.args = program::routing_arguments(container, &workload.metadata.namespace);
                container.command.clear();
            }
        }
        Self(workload)
    }
}

impl Workload {
    /// Why none of its Pods takes requests. A manifest can show only that it is scaled to zero.
    pub(crate) fn outage(&self) -> Option<Outage> {
        if self.spec.replicas == Some(0) {
            return Some(Outage::ScaledToZero);
        }
        self.is_unready().then_some(Outage::NoReadyPod)
    }

    /// Its containers, and its init containers, which may run on as sidecars.
    pub(crate) fn containers(&self) -> impl Iterator<Item = &Container> {
        let pod = &self.spec.template.spec;
        pod.containers.iter().chain(&pod.init_containers)
    }

    pub(crate) fn ports(&self) -> impl Iterator<Item = (&Container, &ContainerPort)> {
        self.containers().flat_map(|container| container.ports.iter().map(move |port| (container, port)))
    }

    /// The container that a Service's target port leads to, if that can be told, and the port's number.
    /// A number need not be declared; a name must.
    pub(crate) fn port(&self, target: &Port) -> Option<(Option<&Container>, i64)> {
        let mut ports = self.ports();
        match target {
            Port::Name(name) => ports
                .find(|(_, port)| port.name == *name)
                .map(|(container, port)| (Some(container), port.container_port)),
            Port::Number(number) => {
                let containers = &self.spec.template.spec.containers;
                let declared = ports.find(|(_, port)| port.container_port == *number).map(|(container, _)| container);
                Some((declared.or(containers.first().filter(|_| containers.len() == 1)), *number))
            }
        }
    }

    /// Whether a Pod of its namespace is named as its own are.
    pub(crate) fn may_own(&self, pod: &Meta) -> bool {
        pod.name.strip_prefix(&self.metadata.name).is_some_and(|rest| rest.starts_with('-'))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Outage {
    ScaledToZero,
    NoReadyPod,
}

impl fmt::Display for Outage {
    /// As a predicate.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::ScaledToZero => "is scaled to zero",
            Self::NoReadyPod => "has no ready Pod",
        })
    }
}

impl Deref for Workload {
    type Target = argo_model::Workload;

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

/// A Pod without its spec, for when its containers started.
#[derive(Debug, Serialize, Deserialize)]
#[serde(from = "argo_model::Pod")]
pub(crate) struct Pod(argo_model::Pod);

view!(Pod, "pod-status", kinds::POD);

impl From<argo_model::Pod> for Pod {
    fn from(pod: argo_model::Pod) -> Self {
        Self(argo_model::Pod { spec: Default::default(), ..pod })
    }
}

impl Deref for Pod {
    type Target = argo_model::Pod;

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

/// A Pod, for the ports that it declares.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct PodPorts {
    pub(crate) metadata: Meta,
    spec: PodPortsSpec,
}

view!(PodPorts, "pod-ports", kinds::POD);

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct PodPortsSpec {
    containers: Vec<ContainerPorts>,
    init_containers: Vec<ContainerPorts>,
}

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
struct ContainerPorts {
    name: String,
    ports: Vec<ContainerPort>,
}

impl PodPorts {
    /// Each port, with the name of its container.
    pub(crate) fn ports(&self) -> impl Iterator<Item = (&str, &ContainerPort)> {
        let containers = self.spec.containers.iter().chain(&self.spec.init_containers);
        containers.flat_map(|container| container.ports.iter().map(|port| (container.name.as_str(), port)))
    }
}
