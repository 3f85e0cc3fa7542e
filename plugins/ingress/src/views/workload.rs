//! Workloads and Pods. Every team's are read, and a command line can hold a password in any form.

use std::ops::Deref;

use argo_model::{kinds, view};
use serde::{Deserialize, Serialize};

use crate::{edges, server};

/// A workload with no command line but argocd-server's, and the flags by which a controller routes.
#[derive(Debug, Serialize, Deserialize)]
#[serde(from = "argo_model::Workload")]
pub(crate) struct Workload(argo_model::Workload);

view!(Workload, "routing-workload");

impl From<argo_model::Workload> for Workload {
    fn from(mut workload: argo_model::Workload) -> Self {
        for container in &mut workload.spec.template.spec.containers {
            if !server::runs_server(container) {
                container.args = edges::routing_arguments(container, &workload.metadata.namespace);
                container.command.clear();
            }
        }
        Self(workload)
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
