//! ingress-nginx's annotations, which Traefik's provider for its Ingresses reads too.

use crate::program::is_true;
use crate::route::{Change, Dial, Protocol, Rewrite};
use crate::views::ingress::{Ingress, IngressPath};

const PREFIX: &str = "nginx.ingress.kubernetes.io/";

pub(crate) const STOP_PASSTHROUGH: &str =
    "Remove the ssl-passthrough annotation and set backend-protocol to HTTP, so that TLS ends at the controller";

pub(crate) fn get<'a>(ingress: &'a Ingress, name: &str) -> Option<&'a str> {
    let mut annotations = ingress.metadata.annotations.iter();
    annotations.find(|(key, _)| key.strip_prefix(PREFIX) == Some(name)).map(|(_, value)| value.trim())
}

pub(crate) fn flag(ingress: &Ingress, name: &str) -> bool {
    get(ingress, name).is_some_and(is_true)
}

pub(crate) fn is_canary(ingress: &Ingress) -> bool {
    flag(ingress, "canary")
}

pub(crate) fn wants_passthrough(ingress: &Ingress) -> bool {
    flag(ingress, "ssl-passthrough")
}

/// The annotation that restricts who may visit, if there is one.
pub(crate) fn access_control(ingress: &Ingress) -> Option<&'static str> {
    let names = ["auth-url", "auth-type", "auth-tls-secret", "allowlist-source-range", "whitelist-source-range"];
    names.into_iter().find(|name| get(ingress, name).is_some())
}

pub(crate) fn is_regex(ingress: &Ingress, path: &IngressPath) -> bool {
    flag(ingress, "use-regex") || rewrite_target(ingress, path).is_some()
}

pub(crate) fn dial<'a>(ingress: &Ingress) -> Dial<'a> {
    const KEY: &str = "nginx.ingress.kubernetes.io/backend-protocol";
    let Some(value) = get(ingress, "backend-protocol") else {
        return Dial::annotated(Protocol::Http, "the Ingress has no backend-protocol annotation", KEY, "HTTPS");
    };
    let because = format!("its backend-protocol annotation is {value}");
    let (protocol, opposite) = match value.to_ascii_uppercase().as_str() {
        "AUTO_HTTP" => {
            return Dial::new(Protocol::LikeVisitor, because, format!("Set {KEY} to what the server speaks"));
        }
        "FCGI" => return Dial::default(),
        "HTTPS" => (Protocol::Https, "HTTP"),
        "GRPC" => (Protocol::CleartextGrpc, "GRPCS"),
        "GRPCS" => (Protocol::TlsGrpc, "GRPC"),
        _ => (Protocol::Http, "HTTPS"),
    };
    Dial::annotated(protocol, because, KEY, opposite)
}

pub(crate) fn redirects_to_https(ingress: &Ingress, host_has_tls: bool) -> bool {
    flag(ingress, "force-ssl-redirect") || host_has_tls && get(ingress, "ssl-redirect").is_none_or(is_true)
}

/// The redirect that answers in place of the backend, if there is one.
pub(crate) fn redirect(ingress: &Ingress) -> Option<String> {
    let name = ["permanent-redirect", "temporal-redirect"].into_iter().find(|name| get(ingress, name).is_some())?;
    Some(format!("a redirect ({name})"))
}

pub(crate) fn rewrites(ingress: &Ingress, path: &IngressPath) -> Vec<Rewrite> {
    let snippet = get(ingress, "configuration-snippet").map(|_| Change::Unknown.by("configuration-snippet"));
    let target = rewrite_target(ingress, path).map(|target| {
        Change::nginx(format!("(?i){}", path.path_or_root()), target).by(format!("rewrite-target: {target}"))
    });
    snippet.into_iter().chain(target).collect()
}

fn rewrite_target<'a>(ingress: &'a Ingress, path: &IngressPath) -> Option<&'a str> {
    get(ingress, "rewrite-target").filter(|target| !target.is_empty() && *target != path.path_or_root())
}
