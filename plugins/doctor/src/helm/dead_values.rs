//! Values of a release that its version of the argo-cd chart no longer reads. Helm does not object to them.

use argo_helm::Revision;
use argo_snapshot::{Fetch, Query, Read};
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// The chart's first major version without a value, the value, and what took its place.
pub(crate) const RETIRED: &[(u64, &str, &str)] = &[
    (5, "server.additionalApplications", "the argocd-apps chart"),
    (5, "server.additionalProjects", "the argocd-apps chart"),
    (6, "server.ingress.hosts", "global.domain, or server.ingress.hostname"),
    (6, "server.ingress.paths", "server.ingress.path"),
    (6, "server.ingressGrpc.hosts", "server.ingressGrpc.hostname"),
    (6, "server.config", "configs.cm"),
    (6, "server.rbacConfig", "configs.rbac"),
    (6, "configs.knownHosts", "configs.ssh.knownHosts"),
    (6, "configs.tlsCerts", "configs.tls.certificates"),
    (6, "configs.gpgKeys", "configs.gpg.keys"),
    (6, "controller.args", "configs.params"),
];

/// Which of [`RETIRED`] a revision was given.
pub(crate) struct RetiredValues {
    pub(crate) revision: Revision,
    /// The key that Argo CD's values are under, if its chart is a dependency.
    pub(crate) subchart: Option<String>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Given {
    pub(crate) key: String,
    /// The value, if it is a list of host names.
    pub(crate) hosts: Vec<String>,
}

impl Query for RetiredValues {
    type Answer = Vec<Given>;

    fn key(&self) -> String {
        format!("retired values in the Helm record {}", self.revision.record.qualified_name())
    }

    async fn fetch(&self, from: Fetch<'_>) -> Read<Self::Answer> {
        let all = self.revision.fetch(from).await?.values;
        let values = self.subchart.as_ref().map_or(&all, |subchart| &all[subchart]);
        let given = RETIRED.iter().filter_map(|(_, key, _)| {
            let value = key.split('.').fold(values, |value, step| &value[step]);
            let hosts = argo_model::json::items(value).filter_map(Value::as_str).filter(|_| key.ends_with(".hosts"));
            let hosts = hosts.map(argo_model::redact::url).collect();
            (!argo_model::diff::is_empty(value)).then(|| Given { key: (*key).to_owned(), hosts })
        });
        Ok(given.collect())
    }
}
