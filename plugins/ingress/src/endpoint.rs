//! What is behind a Service's port, worked out as the EndpointSlice controller would.

use argo_model::workload::Container;
use argo_snapshot::{Gap, Scope};

use crate::inventory::{Found, Inventory};
use crate::views::service::{Port, Service};
use crate::views::workload::{PodPorts, Workload};

pub(crate) enum Endpoint<'a> {
    /// A port of a workload's Pods. Of several workloads it is one that runs, if any does.
    Workload {
        workload: Found<'a, Workload>,
        container: Option<&'a Container>,
        number: i64,
    },
    /// A port that only a Pod shows: that of an injected container, or of a kind of workload that is not read.
    Pod {
        name: &'a str,
        number: i64,
    },
    Undeclared(Undeclared<'a>),
    /// Nothing that the Service selects was found, perhaps for this reason.
    Unknown(Option<Gap>),
}

/// What a Service selects, when none of it declares the port that the Service names.
pub(crate) struct Undeclared<'a> {
    pub(crate) workloads: Vec<Found<'a, Workload>>,
    /// Empty if there are none, or they could not be read.
    pub(crate) pods: Vec<&'a PodPorts>,
    /// A Pod from an earlier template that does declare it, and serves until it is replaced.
    pub(crate) survivor: Option<&'a PodPorts>,
}

impl<'a> Endpoint<'a> {
    pub(crate) fn of(inventory: &Inventory<'a>, service: &Service, target: &Port) -> Self {
        if !service.has_selector() || service.is_external_name() {
            return Self::Unknown(None);
        }
        let neighbours = inventory.workloads.in_namespace(&service.metadata.namespace).iter().copied();
        let mut workloads: Vec<_> =
            neighbours.filter(|workload| service.selects(&workload.spec.template.metadata)).collect();
        workloads.sort_by_key(|workload| workload.outage().is_some());
        let declared = workloads.iter().find_map(|&workload| {
            let (container, number) = workload.view.port(target)?;
            Some(Self::Workload { workload, container, number })
        });
        declared.unwrap_or_else(|| match target {
            Port::Name(name) => Self::among_pods(inventory, service, name, workloads),
            Port::Number(_) => Self::Unknown(None),
        })
    }

    fn among_pods(
        inventory: &Inventory<'a>,
        service: &Service,
        name: &str,
        workloads: Vec<Found<'a, Workload>>,
    ) -> Self {
        let listed = inventory.snapshot.list::<PodPorts>(&Scope::namespace(&service.metadata.namespace));
        let selected = listed.iter().copied().flatten().filter(|pod| service.selects(&pod.metadata));
        let pods: Vec<_> = selected.filter(|pod| !pod.metadata.is_terminating()).collect();
        if workloads.is_empty() && pods.is_empty() {
            return Self::Unknown(listed.err());
        }
        let mut survivor = None;
        for &pod in &pods {
            let Some((container, port)) = pod.ports().find(|(_, port)| port.name == name) else { continue };
            let is_from_template = workloads.iter().any(|workload| {
                workload.may_own(&pod.metadata) && workload.containers().any(|own| own.name == container)
            });
            if !is_from_template {
                return Self::Pod { name: &pod.metadata.name, number: port.container_port };
            }
            survivor = Some(pod);
        }
        Self::Undeclared(Undeclared { workloads, pods, survivor })
    }
}

impl<'a> Undeclared<'a> {
    /// The names that are declared, without repeats.
    pub(crate) fn names(&self) -> Vec<&'a str> {
        let in_templates = self.workloads.iter().flat_map(|workload| workload.view.ports()).map(|(_, port)| port);
        let current_pods = self.pods.iter().filter(|_| self.survivor.is_none());
        let in_pods = current_pods.flat_map(|pod| pod.ports()).map(|(_, port)| port);
        let mut names: Vec<_> = in_templates.chain(in_pods).map(|port| port.name.as_str()).collect();
        names.retain(|name| !name.is_empty());
        names.sort_unstable();
        names.dedup();
        names
    }
}
