//! The workloads that an Argo CD is made of.

use std::fmt;

use argo_model::workload::{Container, Image};
use argo_model::{Kind, ObjectRef, Pod, Workload, names};
use argo_snapshot::{Read, Scope, Snapshot};

use crate::setting::command_line;
use crate::{Parameter, Setting, setting};

const COMPONENT_LABEL: &str = "app.kubernetes.io/component";
const NAMESPACE_FLAG: Parameter = Parameter::value("--namespace", "");

/// What a workload does for Argo CD.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    /// Compares, syncs and deletes Applications.
    ApplicationController,
    /// Generates Applications from ApplicationSets.
    ApplicationSetController,
    /// Sends notifications.
    NotificationsController,
    /// Fetches and renders sources.
    RepoServer,
    /// Pushes hydrated manifests.
    CommitServer,
    /// Single sign-on.
    Dex,
    /// The cache.
    Redis,
    /// The API and the web UI.
    Server,
    /// Anything else that is labelled as part of Argo CD.
    Other,
}

impl Role {
    /// `Server` comes last because other names end in its own.
    const NAMED: [Self; 8] = [
        Self::ApplicationController,
        Self::ApplicationSetController,
        Self::NotificationsController,
        Self::RepoServer,
        Self::CommitServer,
        Self::Dex,
        Self::Redis,
        Self::Server,
    ];

    /// The value of `app.kubernetes.io/component` for this role.
    pub fn label(self) -> &'static str {
        match self {
            Self::ApplicationController => "application-controller",
            Self::ApplicationSetController => "applicationset-controller",
            Self::NotificationsController => "notifications-controller",
            Self::RepoServer => "repo-server",
            Self::CommitServer => "commit-server",
            Self::Dex => "dex-server",
            Self::Redis => "redis",
            Self::Server => "server",
            Self::Other => "other",
        }
    }

    /// By the program that it runs, since the chart lets its labels be renamed. Failing that by the component label,
    /// which operators and old manifests spell differently, and end the name label in.
    fn of(workload: &Workload) -> Self {
        let label = |key| workload.metadata.label(key).unwrap_or_default();
        let by_component = Self::NAMED.into_iter().find(|role| label(COMPONENT_LABEL) == role.label());
        let by_name = || {
            let is_named = |role: &Self| label(names::NAME_LABEL).contains(&format!("-{}", role.label()));
            Self::NAMED.into_iter().find(is_named)
        };
        let containers = &workload.spec.template.spec.containers;
        containers.iter().find_map(Self::run_by).or(by_component).or_else(by_name).unwrap_or(Self::Other)
    }

    fn run_by(container: &Container) -> Option<Self> {
        let by_program =
            command_line(container).iter().find_map(|word| match word.rsplit('/').next()?.strip_prefix("argocd-")? {
                "dex" => Some(Self::Dex),
                "notifications" => Some(Self::NotificationsController),
                program => Self::NAMED.into_iter().find(|role| role.label() == program),
            });
        by_program.or(matches!(Image::parse(&container.image).name(), "redis" | "valkey").then_some(Self::Redis))
    }
}

impl fmt::Display for Role {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.label())
    }
}

/// A Deployment or StatefulSet of an Argo CD.
#[derive(Clone, Debug)]
pub struct Component<'a> {
    /// What it does.
    pub role: Role,
    /// Names the workload.
    pub reference: ObjectRef,
    /// The workload.
    pub workload: &'a Workload,
}

impl<'a> Component<'a> {
    pub(crate) fn new(kind: &Kind, workload: &'a Workload) -> Self {
        let reference = kind.object(&workload.metadata.namespace, &workload.metadata.name);
        Self { role: Role::of(workload), reference, workload }
    }

    /// The container that runs the component, as opposed to a sidecar.
    pub fn container(&self) -> Option<&'a Container> {
        let containers = &self.workload.spec.template.spec.containers;
        let program = format!("argocd-{}", self.role);
        let runs_it = |container: &&Container| Role::run_by(container) == Some(self.role);
        let is_named = |container: &&Container| container.name == program || container.name == self.role.label();
        containers.iter().find(runs_it).or_else(|| containers.iter().find(is_named)).or(containers.first())
    }

    /// The tag of that container's image, such as `v3.4.3`.
    pub fn image_tag(&self) -> Option<&'a str> {
        Image::parse(&self.container()?.image).tag
    }

    /// Whether it is meant to run at all.
    pub fn is_scaled_up(&self) -> bool {
        self.workload.spec.replicas != Some(0)
    }

    /// The value that its container would start with now; `None` if it has no container.
    pub fn setting(&self, snapshot: Snapshot<'_>, parameter: Parameter) -> Read<Option<Setting>> {
        self.container().map(|container| setting(snapshot, &self.reference.namespace, container, parameter)).transpose()
    }

    /// Its Pods, found by their name label, which unlike the other labels survives an upgrade.
    pub fn pods(&self, snapshot: Snapshot<'a>) -> Read<Vec<&'a Pod>> {
        let template = &self.workload.spec.template.metadata;
        let label = [names::NAME_LABEL, COMPONENT_LABEL].into_iter().find_map(|key| template.labels.get_key_value(key));
        let labels =
            label.or(template.labels.first_key_value()).and_then(|(key, value)| format!("{key}={value}").parse().ok());
        let pods = snapshot.list::<Pod>(&Scope { labels, ..Scope::namespace(&self.reference.namespace) })?;
        Ok(pods.iter().filter(|pod| pod.metadata.name.starts_with(&self.reference.name)).collect())
    }

    /// The namespace that `--namespace` makes it serve, if it has that flag.
    pub(crate) fn namespace_flag(&self) -> Option<String> {
        NAMESPACE_FLAG
            .flag_values(self.container()?)
            .pop()
            .filter(|namespace| !namespace.is_empty() && !namespace.contains('$'))
    }
}
