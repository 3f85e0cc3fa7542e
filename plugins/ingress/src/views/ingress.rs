//! Ingresses and their classes.

use argo_model::{Meta, kinds, names, view};
use serde::{Deserialize, Serialize};

use super::service::Port;

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Ingress {
    pub(crate) metadata: Meta,
    pub(crate) spec: IngressSpec,
    status: IngressStatus,
}

view!(Ingress, "ingress", kinds::INGRESS);

impl Ingress {
    pub(crate) fn annotation(&self, key: &str) -> Option<&str> {
        self.metadata.annotation(key)
    }

    /// Each path, with the host of its rule.
    pub(crate) fn paths(&self) -> impl Iterator<Item = (&str, &IngressPath)> {
        self.spec.rules.iter().flat_map(|rule| rule.http.paths.iter().map(|path| (rule.host.as_str(), path)))
    }

    /// Each reference to a Service, with its JSON pointer.
    pub(crate) fn backends(&self) -> impl Iterator<Item = (String, &ServiceBackend)> {
        let of_rules = self.spec.rules.iter().enumerate().flat_map(|(rule, IngressRule { http, .. })| {
            let paths = http.paths.iter().enumerate();
            paths.map(move |(index, path)| (format!("/spec/rules/{rule}/http/paths/{index}/backend"), &path.backend))
        });
        let default = self.spec.default_backend.iter().map(|backend| ("/spec/defaultBackend".to_owned(), backend));
        of_rules.chain(default).filter_map(|(pointer, backend)| Some((pointer + "/service", backend.service.as_ref()?)))
    }

    /// The host of each rule, which is empty for a rule that takes any.
    pub(crate) fn hosts(&self) -> impl Iterator<Item = &str> {
        self.spec.rules.iter().map(|rule| rule.host.as_str())
    }

    /// Whether some controller has taken it, now or in the past.
    pub(crate) fn has_address(&self) -> bool {
        !self.status.load_balancer.ingress.is_empty()
    }
}

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct IngressSpec {
    pub(crate) ingress_class_name: Option<String>,
    pub(crate) default_backend: Option<IngressBackend>,
    pub(crate) tls: Vec<IngressTls>,
    pub(crate) rules: Vec<IngressRule>,
}

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct IngressTls {
    pub(crate) hosts: Vec<String>,
    pub(crate) secret_name: String,
}

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct IngressRule {
    pub(crate) host: String,
    pub(crate) http: IngressPaths,
}

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct IngressPaths {
    pub(crate) paths: Vec<IngressPath>,
}

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct IngressPath {
    pub(crate) path: String,
    pub(crate) path_type: PathType,
    pub(crate) backend: IngressBackend,
}

impl IngressPath {
    pub(crate) fn path_or_root(&self) -> &str {
        if self.path.is_empty() { "/" } else { &self.path }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) enum PathType {
    Exact,
    Prefix,
    #[default]
    ImplementationSpecific,
}

/// It has no Service when it names a resource, such as a storage bucket.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct IngressBackend {
    pub(crate) service: Option<ServiceBackend>,
}

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct ServiceBackend {
    pub(crate) name: String,
    port: BackendPort,
}

impl ServiceBackend {
    pub(crate) fn port(&self) -> Port {
        if self.port.name.is_empty() { Port::Number(self.port.number) } else { Port::Name(self.port.name.clone()) }
    }
}

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
struct BackendPort {
    name: String,
    number: i64,
}

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct IngressStatus {
    load_balancer: LoadBalancer,
}

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
struct LoadBalancer {
    ingress: Vec<Address>,
}

#[derive(Debug, Serialize, Deserialize)]
struct Address {}

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct IngressClass {
    pub(crate) metadata: Meta,
    pub(crate) spec: IngressClassSpec,
}

view!(IngressClass, "ingress-class", kinds::INGRESS_CLASS);

impl IngressClass {
    pub(crate) fn is_default(&self) -> bool {
        self.metadata.annotation(names::DEFAULT_INGRESS_CLASS) == Some("true")
    }
}

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct IngressClassSpec {
    pub(crate) controller: String,
    pub(crate) parameters: Option<Named>,
}

/// The settings that a class of the AWS Load Balancer Controller imposes on its Ingresses.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct AlbParameters {
    pub(crate) metadata: Meta,
    pub(crate) spec: AlbParametersSpec,
}

view!(AlbParameters, "alb-parameters");

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct AlbParametersSpec {
    pub(crate) group: Option<Named>,
}

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Named {
    pub(crate) name: String,
}
