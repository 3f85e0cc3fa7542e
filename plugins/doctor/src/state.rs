//! The install under examination: what every rule starts from.

use argo_model::failure::{Failure, Message};
use argo_model::{Application, Kind, Meta, Object, ObjectRef, View, kinds, names};
use argo_snapshot::{Cause, Gap, Mode, Read, ReadExt, Scope, Snapshot};
use argocd::versions::{NEWEST_KNOWN, Version};
use argocd::{Basis, Install, Installs, Role};

use crate::component::Component;
use crate::method::Method;
use crate::views::ConfigFiles;

pub(crate) struct InstallState<'a> {
    pub(crate) snapshot: Snapshot<'a>,
    pub(crate) installs: Installs<'a>,
    pub(crate) install: Install<'a>,
    pub(crate) method: Method<'a>,
    /// What could not be read of the install itself, by the name of the check.
    pub(crate) unseen: Vec<(String, Gap)>,
    components: Vec<Component<'a>>,
    apps: Read<Vec<&'a Application>>,
}

/// Names the rules that `--upgrade` adds.
pub(crate) enum Upgrade {}

/// An Application whose manifests cannot be generated.
#[derive(Clone, Copy)]
pub(crate) struct Failing<'a> {
    pub(crate) app: &'a Application,
    pub(crate) message: Message<'a>,
}

impl<'a> InstallState<'a> {
    /// The install in `home`, or else the one that the user means.
    pub(crate) fn open(snapshot: Snapshot<'a>, home: Option<&str>) -> Read<Self> {
        // The slowest read is started with the first, since it does not depend on where Argo CD is.
        let fleet = snapshot.survey::<Application>(&Scope::all());
        let installs = argocd::installs(snapshot)?;
        let mut install =
            home.and_then(|home| installs.at_home(home)).map_or_else(|| chosen(snapshot, &installs), Ok)?.clone();
        install.components.extend(install.redis_ha(snapshot)?);

        let mut unseen =
            Vec::from_iter(installs.unseen.clone().map(|gap| ("other installs".to_owned(), gap.optional())));
        let reads: Vec<_> = install.components.iter().map(|found| (found, Component::read(snapshot, found))).collect();
        let mut components = Vec::new();
        for (found, read) in reads {
            match read {
                Ok(component) => components.extend(component),
                Err(gap) if gap.is_pending() => return Err(gap),
                Err(gap) => unseen.push((found.reference.to_string(), gap)),
            }
        }
        components.sort_by_key(|component| component.role);
        // The search does without a kind that it may not list; a check of the install cannot.
        for kind in [kinds::DEPLOYMENT, kinds::STATEFUL_SET].iter().filter(|_| installs.unseen.is_some()) {
            let refusal = snapshot.list_as::<Object>(kind, &Scope::namespace(&install.home)).err();
            unseen.extend(refusal.map(|gap| ("Argo CD's workloads".to_owned(), gap)));
        }

        let apps = fleet.map(|fleet| {
            let partial = fleet.unseen.filter(|_| !install.applications.patterns.is_empty());
            unseen.extend(partial.map(|gap| ("Applications in other namespaces".to_owned(), gap)));
            fleet.items.into_iter().filter(|app| installs.for_app(app).home == install.home).collect()
        });
        let method = Method::detect(snapshot, &installs, &components)?;
        Ok(Self { snapshot, installs, install, method, unseen, components, apps })
    }

    pub(crate) fn home(&self) -> &str {
        &self.install.home
    }

    /// Whether what is not there is truly absent, rather than merely not in the files.
    pub(crate) fn is_complete(&self) -> bool {
        self.snapshot.mode() != Mode::Files
    }

    /// Argo CD's workloads. Seeing none is a gap: there is then nothing to check, which is not the same as sound.
    pub(crate) fn components(&self) -> Read<&[Component<'a>]> {
        if self.components.is_empty() {
            return Err(Gap::unavailable("no Deployment or StatefulSet is labelled app.kubernetes.io/part-of=argocd"));
        }
        Ok(&self.components)
    }

    /// Those with a role, which may be none.
    pub(crate) fn with_role(&self, role: Role) -> impl Iterator<Item = &Component<'a>> {
        self.components.iter().filter(move |component| component.role == role)
    }

    pub(crate) fn apps(&self) -> Read<&[&'a Application]> {
        self.apps.as_deref().map_err(Clone::clone)
    }

    /// Each app whose manifests cannot be generated, with the first error that says so.
    pub(crate) fn failing(&self) -> Read<impl Iterator<Item = Failing<'a>>> {
        Ok(self.apps()?.iter().filter_map(|app| Some(Failing { app, message: generation_error(app)? })))
    }

    pub(crate) fn config_maps(&self) -> Read<&'a [ConfigFiles]> {
        self.snapshot.list(&Scope::namespace(self.home()))
    }

    /// The workloads, ConfigMaps and Services of the install: where the marks of the tools that wrote it are sought.
    pub(crate) fn own_objects(&self) -> Read<Vec<(ObjectRef, &'a Meta)>> {
        let services = self.snapshot.list_as::<Object>(&kinds::SERVICE, &Scope::namespace(self.home()));
        let config_maps = self.config_maps().if_readable()?.unwrap_or_default();
        let mut objects: Vec<_> =
            self.components.iter().map(|component| (component.reference.clone(), component.meta())).collect();
        objects.extend(argocds(&kinds::CONFIG_MAP, config_maps));
        objects.extend(argocds(&kinds::SERVICE, services.if_readable()?.unwrap_or_default()));
        Ok(objects)
    }
}

/// What becomes of an app whose manifests cannot be generated.
pub(crate) const CANNOT_RENDER: &str = "cannot be rendered";

/// Those of some objects that are labelled as part of Argo CD.
pub(crate) fn argocds<'a, T: View>(kind: &Kind, objects: &'a [T]) -> Vec<(ObjectRef, &'a Meta)> {
    let own = objects.iter().map(View::meta).filter(|meta| meta.label(names::PART_OF) == Some("argocd"));
    own.map(|meta| (kind.object(&meta.namespace, &meta.name), meta)).collect()
}

/// Whether a config management plugin renders the app, or last did.
pub(crate) fn uses_plugin(app: &Application) -> bool {
    app.spec.effective_sources().iter().any(|source| source.plugin.is_some())
        || app.status.source_types.iter().chain([&app.status.source_type]).any(|kind| kind == "Plugin")
}

pub(crate) fn generation_error(app: &Application) -> Option<Message<'_>> {
    let errors = app
        .status
        .conditions
        .iter()
        .filter(|condition| condition.kind.ends_with("Error") && condition.kind != "SyncError");
    errors.map(|condition| (&condition.message, Message::parse(&condition.message))).find_map(|(text, message)| {
        let is_of_rendering = matches!(
            message.failure,
            Failure::PluginNotFound { .. }
                | Failure::PluginOutputInvalid { .. }
                | Failure::PluginToolMissing { .. }
                | Failure::RenderFailed { .. }
                | Failure::RepoServerUnavailable
        );
        (is_of_rendering || message.cached || text.contains("load target state")).then_some(message)
    })
}

/// The newest release whose settings and changes are known.
pub(crate) const NEWEST: Version = Version(NEWEST_KNOWN.0, NEWEST_KNOWN.1, 1);

/// The version of the workloads or, as in a backup, the one with which a chart labelled argocd-cm.
pub(crate) fn version(install: &Install<'_>) -> Option<Version> {
    install.release().0.or_else(|| Version::parse(install.settings?.metadata.label(names::VERSION_LABEL)?))
}

/// For a rule that has nothing to say of what the files lack, or the cluster does not serve.
pub(crate) fn if_present<T>(read: Read<T>) -> Read<Option<T>> {
    match read {
        Err(gap) if matches!(gap.cause, Cause::Unavailable | Cause::NotInstalled) => Ok(None),
        Err(gap) if gap.cause == Cause::NotCaptured => Err(gap.optional()),
        read => read.map(Some),
    }
}

/// The install that the user means.
pub(crate) fn chosen<'i, 'a>(snapshot: Snapshot<'a>, installs: &'i Installs<'a>) -> Read<&'i Install<'a>> {
    let selection = snapshot.selection();
    let by_namespace = selection.namespace.as_deref().filter(|_| selection.argocd_namespace.is_none());
    let install =
        by_namespace.and_then(|namespace| installs.at_home(namespace)).map_or_else(|| installs.primary(), Ok)?;
    if install.basis <= Basis::Settings || snapshot.mode() == Mode::Files {
        return Ok(install);
    }
    let context = &snapshot.connection().context;
    Err(installs.unseen.clone().unwrap_or_else(|| match install.basis {
        Basis::Named => Gap::failed(format_args!(
            "there is no Argo CD in the namespace {} of the context {context}; leave out --argocd-namespace to search for it",
            install.home
        )),
        _ => Gap::failed(format_args!("no Argo CD was found in the context {context}; choose another with --context")),
    }))
}
