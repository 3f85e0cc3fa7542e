//! Which annotation values are safe to keep.
//!
//! Anything can be written in an annotation, credentials included. Every key is kept, so that rules can test for
//! presence, but a value only if it is listed here.

use std::collections::BTreeMap;

use serde::Deserializer;

use crate::{names, redact, view};

const KEPT_PREFIXES: &[&str] = &[
    names::OWN_PREFIX,
    "argocd.argoproj.io/",
    "helm.sh/",
    "meta.helm.sh/",
    "kubectl.kubernetes.io/restartedAt",
    "kubernetes.io/ingress.",
    "ingressclass.kubernetes.io/",
    "ingress.kubernetes.io/",
    "nginx.ingress.kubernetes.io/",
    "traefik.ingress.kubernetes.io/",
    "alb.ingress.kubernetes.io/",
    "nginx.org/",
    "haproxy.router.openshift.io/",
    "acme.cert-manager.io/",
];

/// Within those prefixes, the keys that hold free-form configuration or credentials.
const DROPPED_PARTS: &[&str] = &["snippet", "/auth-", "header-value", "set-headers", "/conditions.", "/actions."];

pub(crate) fn without_secrets<'de, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<BTreeMap<String, String>, D::Error> {
    let mut annotations = view::scalar_map(deserializer)?;
    for (key, value) in &mut annotations {
        let is_kept = KEPT_PREFIXES.iter().any(|prefix| key.starts_with(prefix))
            && !DROPPED_PARTS.iter().any(|part| key.contains(part));
        if !is_kept {
            *value = String::new();
        } else if value.contains("://") {
            *value = redact::text(value).into_owned();
        }
    }
    Ok(annotations)
}
