//! Kinds of object, and the ones whose API paths are known without asking the server.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use crate::ObjectRef;

/// A kind of object, with all that is needed to build its API path.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Kind {
    /// The API group, empty for the core group.
    pub group: Cow<'static, str>,
    /// The version to read it at.
    pub version: Cow<'static, str>,
    /// The name in an object's `kind` field.
    pub kind: Cow<'static, str>,
    /// The name in API paths.
    pub plural: Cow<'static, str>,
    /// Whether its objects live in namespaces.
    pub namespaced: bool,
}

type Text = &'static str;

impl Kind {
    /// A kind whose objects live in namespaces.
    pub const fn namespaced(group: Text, version: Text, kind: Text, plural: Text) -> Self {
        Self::new(group, version, kind, plural, true)
    }

    /// A kind whose objects belong to the whole cluster.
    pub const fn cluster_scoped(group: Text, version: Text, kind: Text, plural: Text) -> Self {
        Self::new(group, version, kind, plural, false)
    }

    const fn new(group: Text, version: Text, kind: Text, plural: Text, namespaced: bool) -> Self {
        use Cow::Borrowed;
        Self {
            group: Borrowed(group),
            version: Borrowed(version),
            kind: Borrowed(kind),
            plural: Borrowed(plural),
            namespaced,
        }
    }

    /// The value of an object's `apiVersion` field.
    pub fn api_version(&self) -> String {
        api_version(&self.group, &self.version)
    }

    /// The name that RBAC and kubectl use, such as `deployments.apps`.
    pub fn resource(&self) -> String {
        if self.group.is_empty() { self.plural.to_string() } else { format!("{}.{}", self.plural, self.group) }
    }

    /// Names an object of this kind. The namespace is dropped if the kind has none.
    pub fn object(&self, namespace: &str, name: &str) -> ObjectRef {
        ObjectRef::new(&self.api_version(), &self.kind, if self.namespaced { namespace } else { "" }, name)
    }
}

/// The kinds that Argo CD brings.
pub const OF_ARGO_CD: [Kind; 3] = [APPLICATION, APPLICATION_SET, APP_PROJECT];

/// Joins a group and a version as `apiVersion` does.
pub fn api_version(group: &str, version: &str) -> String {
    if group.is_empty() { version.to_owned() } else { format!("{group}/{version}") }
}

macro_rules! well_known {
    ($($name:ident = $scope:ident($group:literal, $version:literal, $kind:literal, $plural:literal);)*) => {
        $(
            #[doc = concat!("The kind `", $kind, "`.")]
            pub const $name: Kind = Kind::$scope($group, $version, $kind, $plural);
        )*

        /// Every kind that has a constant here.
        pub static WELL_KNOWN: &[Kind] = &[$($name),*];
    };
}

well_known! {
    APPLICATION = namespaced("argoproj.io", "v1alpha1", "Application", "applications");
    APPLICATION_SET = namespaced("argoproj.io", "v1alpha1", "ApplicationSet", "applicationsets");
    APP_PROJECT = namespaced("argoproj.io", "v1alpha1", "AppProject", "appprojects");
    CONFIG_MAP = namespaced("", "v1", "ConfigMap", "configmaps");
    EVENT = namespaced("", "v1", "Event", "events");
    NAMESPACE = cluster_scoped("", "v1", "Namespace", "namespaces");
    NODE = cluster_scoped("", "v1", "Node", "nodes");
    PERSISTENT_VOLUME = cluster_scoped("", "v1", "PersistentVolume", "persistentvolumes");
    PERSISTENT_VOLUME_CLAIM = namespaced("", "v1", "PersistentVolumeClaim", "persistentvolumeclaims");
    POD = namespaced("", "v1", "Pod", "pods");
    SECRET = namespaced("", "v1", "Secret", "secrets");
    SERVICE = namespaced("", "v1", "Service", "services");
    SERVICE_ACCOUNT = namespaced("", "v1", "ServiceAccount", "serviceaccounts");
    DAEMON_SET = namespaced("apps", "v1", "DaemonSet", "daemonsets");
    DEPLOYMENT = namespaced("apps", "v1", "Deployment", "deployments");
    REPLICA_SET = namespaced("apps", "v1", "ReplicaSet", "replicasets");
    STATEFUL_SET = namespaced("apps", "v1", "StatefulSet", "statefulsets");
    CRON_JOB = namespaced("batch", "v1", "CronJob", "cronjobs");
    JOB = namespaced("batch", "v1", "Job", "jobs");
    AUTOSCALER = namespaced("autoscaling", "v2", "HorizontalPodAutoscaler", "horizontalpodautoscalers");
    INGRESS = namespaced("networking.k8s.io", "v1", "Ingress", "ingresses");
    INGRESS_CLASS = cluster_scoped("networking.k8s.io", "v1", "IngressClass", "ingressclasses");
    API_SERVICE = cluster_scoped("apiregistration.k8s.io", "v1", "APIService", "apiservices");
    CRD = cluster_scoped("apiextensions.k8s.io", "v1", "CustomResourceDefinition", "customresourcedefinitions");
    MUTATING_WEBHOOKS = cluster_scoped("admissionregistration.k8s.io", "v1", "MutatingWebhookConfiguration", "mutatingwebhookconfigurations");
    VALIDATING_WEBHOOKS = cluster_scoped("admissionregistration.k8s.io", "v1", "ValidatingWebhookConfiguration", "validatingwebhookconfigurations");
    CLUSTER_ROLE = cluster_scoped("rbac.authorization.k8s.io", "v1", "ClusterRole", "clusterroles");
    CLUSTER_ROLE_BINDING = cluster_scoped("rbac.authorization.k8s.io", "v1", "ClusterRoleBinding", "clusterrolebindings");
    ROLE = namespaced("rbac.authorization.k8s.io", "v1", "Role", "roles");
    ROLE_BINDING = namespaced("rbac.authorization.k8s.io", "v1", "RoleBinding", "rolebindings");
}

/// The kind with this group and name, if it is one whose path needs no discovery.
pub fn well_known(group: &str, kind: &str) -> Option<&'static Kind> {
    WELL_KNOWN.iter().find(|known| known.kind == kind && known.group == group)
}

/// Whether the API server itself defines the kinds of this group.
pub fn is_built_in(group: &str) -> bool {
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

/// Whether a kind is known to have no namespace. For files, which come with no server to ask.
pub fn is_cluster_scoped(group: &str, kind: &str) -> bool {
    match well_known(group, kind) {
        Some(known) => !known.namespaced,
        None => matches!(
            (group, kind),
            ("admissionregistration.k8s.io" | "flowcontrol.apiserver.k8s.io" | "node.k8s.io", _)
                | ("scheduling.k8s.io", "PriorityClass")
                | ("storage.k8s.io", "StorageClass" | "CSIDriver" | "CSINode" | "VolumeAttachment")
                | ("certificates.k8s.io", "CertificateSigningRequest")
                | ("gateway.networking.k8s.io", "GatewayClass")
                | ("elbv2.k8s.aws", "IngressClassParams")
                | ("cert-manager.io", "ClusterIssuer")
        ),
    }
}
