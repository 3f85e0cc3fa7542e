//! Builds manifests, so that each test shows only what makes its case. All are in the namespace `web` until moved.

use serde_json::{Value, json};

pub(crate) const NGINX: &str = "k8s.io/ingress-nginx";
pub(crate) const TRAEFIK: &str = "traefik.io/ingress-controller";

#[derive(Clone)]
pub(crate) struct Manifest(pub(crate) Value);

pub(crate) fn list(objects: &[Manifest]) -> String {
    json!({"apiVersion": "v1", "kind": "List", "items": objects.iter().map(|object| &object.0).collect::<Vec<_>>()})
        .to_string()
}

impl Manifest {
    pub(crate) fn new(api_version: &str, kind: &str, name: &str, spec: Value) -> Self {
        Self(
            json!({"apiVersion": api_version, "kind": kind, "metadata": {"name": name, "namespace": "web"}, "spec": spec}),
        )
    }

    /// Sets the field at a path such as `spec/rules/0/host`.
    pub(crate) fn with(mut self, path: &str, value: impl Into<Value>) -> Self {
        let field = path.split('/').fold(&mut self.0, |node, key| match key.parse::<usize>() {
            Ok(index) => &mut node[index],
            Err(_) => &mut node[key],
        });
        *field = value.into();
        self
    }

    pub(crate) fn annotated(mut self, key: &str, value: &str) -> Self {
        self.0["metadata"]["annotations"][key] = value.into();
        self
    }

    pub(crate) fn nginx(self, annotation: &str, value: &str) -> Self {
        self.annotated(&format!("nginx.ingress.kubernetes.io/{annotation}"), value)
    }

    pub(crate) fn traefik(self, annotation: &str, value: &str) -> Self {
        self.annotated(&format!("traefik.ingress.kubernetes.io/{annotation}"), value)
    }

    pub(crate) fn alb(self, annotation: &str, value: &str) -> Self {
        self.annotated(&format!("alb.ingress.kubernetes.io/{annotation}"), value)
    }

    pub(crate) fn in_namespace(self, namespace: &str) -> Self {
        self.with("metadata/namespace", namespace)
    }

    pub(crate) fn created(self, month: u8) -> Self {
        self.with("metadata/creationTimestamp", format!("2025-{month:02}-01T09:00:00Z"))
    }

    /// Sets the type of an Ingress's path.
    pub(crate) fn path_type(self, path_type: &str) -> Self {
        self.with("spec/rules/0/http/paths/0/pathType", path_type)
    }

    /// Gives an Ingress a TLS section for its host.
    pub(crate) fn certificate(self, secret: &str) -> Self {
        let host = self.0["spec"]["rules"][0]["host"].clone();
        self.with("spec/tls", json!([{"hosts": [host], "secretName": secret}]))
    }
}

/// `SERVICE:PORT`, where the port is a number or a name, and 80 if left out.
pub(crate) fn backend(text: &str) -> (&str, Value) {
    let (service, port) = text.split_once(':').unwrap_or((text, "80"));
    (service, port.parse::<u16>().map_or_else(|_| port.into(), Value::from))
}

/// An Ingress with one Prefix rule for `HOST/PATH`. An empty class means none.
pub(crate) fn ingress(name: &str, class: &str, place: &str, to: &str) -> Manifest {
    let (host, path) = place.split_at(place.find('/').expect("a path"));
    let (service, port) = backend(to);
    let port = if port.is_number() { json!({"number": port}) } else { json!({"name": port}) };
    let path = json!({"path": path, "pathType": "Prefix", "backend": {"service": {"name": service, "port": port}}});
    let class = Some(class).filter(|class| !class.is_empty());
    let spec = json!({"ingressClassName": class, "rules": [{"host": host, "http": {"paths": [path]}}]});
    Manifest::new("networking.k8s.io/v1", "Ingress", name, spec)
}

pub(crate) fn class(name: &str, controller: &str) -> Manifest {
    Manifest::new("networking.k8s.io/v1", "IngressClass", name, json!({"controller": controller}))
}

pub(crate) fn service(name: &str) -> Manifest {
    let ports =
        json!([{"name": "http", "port": 80, "targetPort": 8080}, {"name": "https", "port": 443, "targetPort": 8080}]);
    Manifest::new("v1", "Service", name, json!({"selector": {"app": name}, "ports": ports}))
}

pub(crate) fn deployment(name: &str, image: &str, args: &str) -> Manifest {
    let container = json!({"name": "main", "image": image, "args": args.split_whitespace().collect::<Vec<_>>()});
    let template = json!({"metadata": {"labels": {"app": name}}, "spec": {"containers": [container]}});
    Manifest::new(
        "apps/v1",
        "Deployment",
        name,
        json!({"selector": {"matchLabels": {"app": name}}, "template": template}),
    )
}

pub(crate) fn nginx_controller(flags: &str) -> Manifest {
    deployment("ingress-nginx", "ingress-nginx/controller:v1.15.0", &format!("/nginx-ingress-controller {flags}"))
}

pub(crate) fn traefik_controller(flags: &str) -> Manifest {
    deployment("traefik", "traefik:v3.7.1", flags)
}

/// The Deployment, which reads its settings from the ConfigMap as the upstream manifests do.
pub(crate) fn argocd_server(flags: &str) -> Manifest {
    let variables = ["insecure", "rootpath", "basehref"].map(|setting| {
        let key = json!({"name": "argocd-cmd-params-cm", "key": format!("server.{setting}"), "optional": true});
        json!({"name": format!("ARGOCD_SERVER_{}", setting.to_uppercase()), "valueFrom": {"configMapKeyRef": key}})
    });
    deployment("argocd-server", "argoproj/argocd:v3.4.3", &format!("/usr/local/bin/argocd-server {flags}"))
        .with("spec/template/spec/containers/0/env", json!(variables))
}

pub(crate) fn parameters(data: Value) -> Manifest {
    Manifest(
        json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "argocd-cmd-params-cm", "namespace": "web"}, "data": data}),
    )
}

/// An argocd-server with these flags, its Service and empty parameters, followed by other objects.
pub(crate) fn with_argocd(flags: &str, others: impl IntoIterator<Item = Manifest>) -> Vec<Manifest> {
    [argocd_server(flags), service("argocd-server"), parameters(json!({}))].into_iter().chain(others).collect()
}

/// An IngressRoute with one rule, on the entry point `websecure`.
pub(crate) fn ingress_route(name: &str, rule: &str, to: &str) -> Manifest {
    let (service, port) = backend(to);
    let route = json!({"kind": "Rule", "match": rule, "services": [{"name": service, "port": port}]});
    Manifest::new(
        "traefik.io/v1alpha1",
        "IngressRoute",
        name,
        json!({"entryPoints": ["websecure"], "tls": {}, "routes": [route]}),
    )
}

pub(crate) fn passthrough_route(name: &str, host: &str, to: &str) -> Manifest {
    ingress_route(name, &format!("HostSNI(`{host}`)"), to)
        .with("kind", "IngressRouteTCP")
        .with("spec/tls/passthrough", true)
}

pub(crate) fn traefik_object(kind: &str, name: &str, spec: Value) -> Manifest {
    Manifest::new("traefik.io/v1alpha1", kind, name, spec)
}

pub(crate) fn gateway_object(kind: &str, name: &str, spec: Value) -> Manifest {
    Manifest::new("gateway.networking.k8s.io/v1", kind, name, spec)
}

/// An HTTPRoute for a whole host, on the Gateway `web/edge`.
pub(crate) fn http_route(name: &str, host: &str, to: &str) -> Manifest {
    let (service, port) = backend(to);
    let rules = json!([{"backendRefs": [{"name": service, "port": port}]}]);
    gateway_object(
        "HTTPRoute",
        name,
        json!({"parentRefs": [{"name": "edge", "namespace": "web"}], "hostnames": [host], "rules": rules}),
    )
}

/// The Gateway `edge`, with the listener `https` for `*.test`.
pub(crate) fn gateway() -> Manifest {
    let listener = json!({"name": "https", "port": 443, "protocol": "HTTPS", "hostname": "*.test"});
    gateway_object("Gateway", "edge", json!({"listeners": [listener]}))
}

/// An OpenShift Route.
pub(crate) fn route(name: &str, host: &str, termination: &str, to: &str) -> Manifest {
    let spec =
        json!({"host": host, "to": {"name": to}, "port": {"targetPort": "http"}, "tls": {"termination": termination}});
    Manifest::new("route.openshift.io/v1", "Route", name, spec)
}

/// Definitions that accept any field, for namespaced kinds of one group and version.
pub(crate) fn definitions(group: &str, version: &str, kinds: &[&str]) -> Vec<Manifest> {
    let schema = json!({"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}});
    let definition = |kind: &&str| {
        let plural = kind.to_lowercase() + "s";
        let versions = json!([{"name": version, "served": true, "storage": true, "schema": schema}]);
        let spec = json!({"group": group, "scope": "Namespaced", "names": {"kind": kind, "plural": plural}, "versions": versions});
        Manifest::new("apiextensions.k8s.io/v1", "CustomResourceDefinition", &format!("{plural}.{group}"), spec)
            .annotated("api-approved.kubernetes.io", "unapproved, for tests")
    };
    kinds.iter().map(definition).collect()
}
