//! What is known about each Argo CD.

use argo_model::tracking::Tracking;
use argo_model::{Application, ConfigMap, ObjectRef, kinds, text};
use argo_snapshot::{Gap, Read, ReadExt, Scope, Snapshot};

use crate::versions::{Release, Version};
use crate::{Component, Role, Watch};

/// Where Argo CD is taken to be when nothing says.
pub const DEFAULT_HOME: &str = "argocd";
/// The ConfigMap that Argo CD reads while it runs.
pub const SETTINGS: &str = "argocd-cm";

/// The best evidence that there is an Argo CD in a namespace, the strongest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Basis {
    /// The application controller's workload.
    Controller,
    /// argocd-cm, or another component. The controller may run outside the cluster, or not at all.
    Settings,
    /// `--argocd-namespace`, or an Application's `status.controllerNamespace`.
    Named,
    /// None: no Argo CD was found anywhere.
    Assumed,
}

/// One Argo CD.
#[derive(Clone, Debug)]
pub struct Install<'a> {
    /// The namespace that holds its settings, projects and Secrets.
    pub home: String,
    /// Why it is thought to be there.
    pub basis: Basis,
    /// Its Deployments and StatefulSets that could be read.
    pub components: Vec<Component<'a>>,
    /// Its image's tag, such as `v3.4.3`, or failing that its version label.
    pub version: Option<&'a str>,
    /// argocd-cm, if it exists and could be read.
    pub settings: Option<&'a ConfigMap>,
    /// argocd-cmd-params-cm, likewise.
    pub parameters: Option<&'a ConfigMap>,
    /// How it marks what it deploys.
    pub tracking: Tracking,
    /// Where the application controller looks.
    pub applications: Watch,
    /// Where the ApplicationSet controller looks.
    pub application_sets: Watch,
    /// Whose Applications argocd-server shows.
    pub server: Watch,
}

impl<'a> Install<'a> {
    /// The workload with a role; of several, one that is scaled up.
    pub fn component(&self, role: Role) -> Option<&Component<'a>> {
        with_role(&self.components, role)
    }

    /// The workloads of the chart's highly available Redis, whose subchart gives them none of Argo CD's labels.
    pub fn redis_ha(&self, snapshot: Snapshot<'a>) -> Read<Vec<Component<'a>>> {
        let address = self.parameters.and_then(|map| map.get("redis.server")).unwrap_or_default();
        let uses_sentinel = self
            .components
            .iter()
            .filter_map(Component::container)
            .any(|it| it.args.iter().any(|it| it.starts_with("--sentinel")));
        let Some(release) = address.split_once("redis-ha").map(|(release, _)| release).or(uses_sentinel.then_some(""))
        else {
            return Ok(Vec::new());
        };
        let scope = Scope::namespace(&self.home).labelled("app in (redis-ha,redis-ha-haproxy)");
        let mut found = Vec::new();
        for (listed, kind) in
            [kinds::STATEFUL_SET, kinds::DEPLOYMENT].map(|kind| (snapshot.list_as(&kind, &scope), kind))
        {
            let all = listed.if_readable()?.unwrap_or_default().iter();
            found.extend(all.map(|workload| Component { role: Role::Redis, ..Component::new(&kind, workload) }));
        }
        found.retain(|it| {
            it.reference.name.starts_with(release) && self.components.iter().all(|own| own.reference != it.reference)
        });
        Ok(found)
    }

    /// Names its argocd-cm, whether or not that exists.
    pub fn settings_object(&self) -> ObjectRef {
        kinds::CONFIG_MAP.object(&self.home, SETTINGS)
    }

    /// A value from argocd-cm.
    pub fn setting(&self, key: &str) -> Option<&'a str> {
        self.settings?.get(key)
    }

    /// Its version, for asking how it behaves.
    pub fn release(&self) -> Release {
        Release(self.version.and_then(Version::parse))
    }

    /// Whether its settings have the application controller watch a namespace.
    pub fn watches(&self, namespace: &str) -> bool {
        namespace == self.home || self.applications.covers(namespace)
    }

    /// Whether its settings have the ApplicationSet controller watch a namespace.
    pub fn watches_sets(&self, namespace: &str) -> bool {
        namespace == self.home || self.application_sets.covers(namespace)
    }
}

/// Every Argo CD that was found. There is always one, if only an [assumed](Basis::Assumed) one.
#[derive(Clone, Debug)]
pub struct Installs<'a> {
    pub(crate) first: Install<'a>,
    pub(crate) others: Vec<Install<'a>>,
    /// Whether `first` was chosen for a reason, rather than by its place in the alphabet.
    pub(crate) is_first_meant: bool,
    /// Set if the search was partial, so that there may be more. It belongs in a report that depends on that.
    pub unseen: Option<Gap>,
}

impl<'a> Installs<'a> {
    /// Each of them, starting with the one that the user most likely means.
    pub fn iter(&self) -> impl Iterator<Item = &Install<'a>> + Clone {
        std::iter::once(&self.first).chain(&self.others)
    }

    /// The one that the user most likely means.
    pub fn likeliest(&self) -> &Install<'a> {
        &self.first
    }

    /// The one that the user means: named by `--argocd-namespace`, alone, in the context's namespace, or in `argocd`.
    pub fn primary(&self) -> Read<&Install<'a>> {
        if self.is_first_meant || self.others.is_empty() {
            return Ok(&self.first);
        }
        let homes = text::list(self.iter().map(|install| &install.home), 5);
        Err(Gap::failed(format_args!("Argo CD is installed in {homes}; choose one with --argocd-namespace")))
    }

    /// The one whose home a namespace is.
    pub fn at_home(&self, namespace: &str) -> Option<&Install<'a>> {
        self.iter().find(|install| install.home == namespace)
    }

    /// The one whose settings have it watch a namespace. For one Application, [`Self::watch_state`] knows more.
    pub fn watching(&self, namespace: &str) -> Option<&Install<'a>> {
        self.at_home(namespace).or_else(|| self.iter().find(|install| install.watches(namespace)))
    }

    /// The one that an ApplicationSet in a namespace belongs to.
    pub fn for_set(&self, namespace: &str) -> &Install<'a> {
        self.at_home(namespace).or_else(|| self.iter().find(|it| it.watches_sets(namespace))).unwrap_or(&self.first)
    }

    /// The one that an Application belongs to: that watches it, else that last did, else the likeliest.
    pub fn for_app(&self, app: &Application) -> &Install<'a> {
        let last = self.at_home(&app.status.controller_namespace);
        let namespace = &app.metadata.namespace;
        last.filter(|last| last.watches(namespace)).or_else(|| self.watching(namespace)).or(last).unwrap_or(&self.first)
    }
}

pub(crate) fn with_role<'b, 'a>(components: &'b [Component<'a>], role: Role) -> Option<&'b Component<'a>> {
    components.iter().filter(|component| component.role == role).min_by_key(|component| !component.is_scaled_up())
}
