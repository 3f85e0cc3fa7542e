//! The annotations, labels, finalizers and names that Argo CD, Helm and Kubernetes give a meaning to.

/// Makes the controller delete an Application's resources before the Application itself.
pub const RESOURCES_FINALIZER: &str = "resources-finalizer.argocd.argoproj.io";
/// Holds an Application until its PreDelete hooks have run.
pub const PRE_DELETE_FINALIZER: &str = "pre-delete-finalizer.argocd.argoproj.io";
/// Holds an Application until its PostDelete hooks have run.
pub const POST_DELETE_FINALIZER: &str = "post-delete-finalizer.argocd.argoproj.io";
/// Holds a sync hook until the controller has seen its result.
pub const HOOK_FINALIZER: &str = "argocd.argoproj.io/hook-finalizer";

/// Asks the controller to compare an Application again; it removes the annotation when it has.
pub const REFRESH: &str = "argocd.argoproj.io/refresh";
/// The same, for an ApplicationSet.
pub const SET_REFRESH: &str = "argocd.argoproj.io/application-set-refresh";
/// Pauses an Application, or every Application of a cluster.
pub const SKIP_RECONCILE: &str = "argocd.argoproj.io/skip-reconcile";
/// Names the Application that owns an object.
pub const TRACKING_ID: &str = "argocd.argoproj.io/tracking-id";
/// Comma-separated sync options of one object.
pub const SYNC_OPTIONS: &str = "argocd.argoproj.io/sync-options";
/// Comma-separated comparison options of an Application or one object.
pub const COMPARE_OPTIONS: &str = "argocd.argoproj.io/compare-options";
/// The phases in which an object runs as a hook.
pub const HOOK: &str = "argocd.argoproj.io/hook";
/// Keeps an object's health out of its Application's.
pub const IGNORE_HEALTH: &str = "argocd.argoproj.io/ignore-healthcheck";
/// The only paths whose changes have an Application rendered again.
pub const GENERATE_PATHS: &str = "argocd.argoproj.io/manifest-generate-paths";
/// When a person approved deleting the resources that ask for confirmation.
pub const DELETION_APPROVED: &str = "argocd.argoproj.io/deletion-approved";
/// Marks a Secret as a cluster, a repository or repository credentials.
pub const SECRET_TYPE: &str = "argocd.argoproj.io/secret-type";

/// The Helm release that owns an object.
pub const HELM_RELEASE_NAME: &str = "meta.helm.sh/release-name";
/// The namespace of that release.
pub const HELM_RELEASE_NAMESPACE: &str = "meta.helm.sh/release-namespace";
/// `keep` spares an object from both Helm's uninstall and Argo CD's cascade.
pub const HELM_RESOURCE_POLICY: &str = "helm.sh/resource-policy";
/// The phases in which an object runs as a Helm hook.
pub const HELM_HOOK: &str = "helm.sh/hook";
/// A whole copy of the object, secrets included. Views keep its key and drop its value.
pub const LAST_APPLIED: &str = "kubectl.kubernetes.io/last-applied-configuration";

/// Which program an object belongs to.
pub const NAME_LABEL: &str = "app.kubernetes.io/name";
/// Which installation of that program: a Helm release, or an Application.
pub const INSTANCE_LABEL: &str = "app.kubernetes.io/instance";
/// The whole that this program is a part of.
pub const PART_OF: &str = "app.kubernetes.io/part-of";
/// That program's version.
pub const VERSION_LABEL: &str = "app.kubernetes.io/version";
/// The tool that installed an object.
pub const MANAGED_BY: &str = "app.kubernetes.io/managed-by";
/// The chart that made it, as `NAME-VERSION`.
pub const HELM_CHART: &str = "helm.sh/chart";
/// What `kubectl rollout restart` writes on a Pod template.
pub const RESTARTED_AT: &str = "kubectl.kubernetes.io/restartedAt";
/// The older way to give an Ingress's class.
pub const INGRESS_CLASS: &str = "kubernetes.io/ingress.class";
/// Marks the class of each Ingress that names none.
pub const DEFAULT_INGRESS_CLASS: &str = "ingressclass.kubernetes.io/is-default-class";

/// The Secret with Argo CD's signing key and its accounts' passwords.
pub const MAIN_SECRET: &str = "argocd-secret";
/// The ConfigMap of who may do what.
pub const RBAC: &str = "argocd-rbac-cm";
/// The ConfigMap of SSH host keys.
pub const KNOWN_HOSTS: &str = "argocd-ssh-known-hosts-cm";
/// The ConfigMap of the CAs of repositories, by host.
pub const TLS_CERTIFICATES: &str = "argocd-tls-certs-cm";
/// The ConfigMap of the keys that may sign commits.
pub const GPG_KEYS: &str = "argocd-gpg-keys-cm";

/// The server address by which Argo CD means the cluster that it runs in.
pub const IN_CLUSTER_SERVER: &str = "https://kubernetes.default.svc";
/// The default name of that cluster.
pub const IN_CLUSTER_NAME: &str = "in-cluster";

/// The files that make a folder a kustomization.
pub const KUSTOMIZATIONS: [&str; 3] = ["kustomization.yaml", "kustomization.yml", "Kustomization"];
/// Makes a directory source pass over the file that holds it.
pub const SKIP_FILE_MARK: &str = "+argocd:skip-file-rendering";

/// The prefix of the annotations that these plugins write, to resume work that was interrupted.
pub const OWN_PREFIX: &str = "kubectl-argo/";

/// Whether this finalizer starts a cascade. With any other suffix it is nobody's.
pub fn is_cascade_finalizer(finalizer: &str) -> bool {
    matches!(finalizer.strip_prefix(RESOURCES_FINALIZER), Some("" | "/foreground" | "/background"))
}

/// Whether this is one of the finalizers that Argo CD puts on, or reads from, its own kinds.
pub fn is_argocd_finalizer(finalizer: &str) -> bool {
    [RESOURCES_FINALIZER, PRE_DELETE_FINALIZER, POST_DELETE_FINALIZER].iter().any(|own| finalizer.starts_with(own))
}
