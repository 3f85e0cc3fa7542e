//! What the rules need to know about how a cluster and a project behave.

pub(crate) mod autoscaler;
pub(crate) mod built_in;
pub(crate) mod creator;
pub(crate) mod duration;
pub(crate) mod health;
mod schedule;
pub(crate) mod schema;
pub(crate) mod webhooks;
pub(crate) mod windows;

/// Whether the API server itself defines the kinds of this group. Argo CD knows their defaults and quantities.
pub(crate) fn is_built_in(group: &str) -> bool {
    const GROUPS: &[&str] = &[
        "admissionregistration",
        "apiextensions",
        "apiregistration",
        "certificates",
        "coordination",
        "discovery",
        "flowcontrol.apiserver",
        "networking",
        "node",
        "rbac.authorization",
        "resource",
        "scheduling",
        "storage",
    ];
    !group.contains('.') || group.strip_suffix(".k8s.io").is_some_and(|stem| GROUPS.contains(&stem))
}
