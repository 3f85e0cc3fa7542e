//! Finding every Argo CD, in two rounds of small requests.

use std::collections::{BTreeMap, BTreeSet};

use argo_files::Document;
use argo_model::tracking::Tracking;
use argo_model::{Application, ConfigMap, Kind, SignedDuration, View, Workload, kinds, names, text};
use argo_snapshot::{Cause, Gap, Mode, Read, ReadExt, Scope, Snapshot};

use crate::install::with_role;
use crate::versions::{Behaviour, NEWEST_KNOWN, Release, Version};
use crate::{Basis, Component, DEFAULT_HOME, Install, Installs, PARAMETERS, Role, SETTINGS, Watch};

const PART_OF_ARGOCD: &str = "app.kubernetes.io/part-of=argocd";
/// The roles that run Argo CD's own image and that no install lacks.
const CORE_ROLES: [Role; 3] = [Role::ApplicationController, Role::RepoServer, Role::Server];

/// A controller that is at work has compared some app within this time.
const SIGN_OF_LIFE: SignedDuration = SignedDuration::from_hours(1);

/// Finds every Argo CD. What cannot be read is noted in [`Installs::unseen`], so the only gap is a pending one.
pub fn installs(snapshot: Snapshot<'_>) -> Read<Installs<'_>> {
    installs_near(snapshot, &[])
}

/// The same, given the `status.controllerNamespace` of some Applications.
///
/// Those count as homes only if the search was partial or found nothing: an Argo CD that has since been removed
/// lives on in the status of its Applications.
pub fn installs_near<'a>(snapshot: Snapshot<'a>, last_seen_in: &[&str]) -> Read<Installs<'a>> {
    let snapshot = snapshot.current();
    let named = snapshot.selection().argocd_namespace.as_deref();
    let last_seen_in: BTreeSet<&str> = last_seen_in.iter().copied().filter(|home| !home.is_empty()).collect();
    let mut search = Search::new(snapshot, &last_seen_in);
    let labelled = Scope::all().labelled(PART_OF_ARGOCD);
    let workloads =
        [kinds::DEPLOYMENT, kinds::STATEFUL_SET].map(|kind| (search.list::<Workload>(&kind, &labelled), kind));
    let settings = search.list::<ConfigMap>(&kinds::CONFIG_MAP, &Scope::all().named(SETTINGS))?;
    let mut components = Vec::new();
    for (workloads, kind) in workloads {
        components.extend(workloads?.into_iter().map(|workload| Component::new(&kind, workload)));
    }

    let mut components = by_home(components);
    let mut homes = BTreeMap::new();
    for (home, components) in &components {
        if CORE_ROLES.iter().any(|role| with_role(components, *role).is_some()) {
            let has_controller = with_role(components, Role::ApplicationController).is_some();
            homes.insert(home.clone(), if has_controller { Basis::Controller } else { Basis::Settings });
        }
    }
    let bare = settings.iter().map(|it| it.metadata.namespace.as_str()).filter(|home| !homes.contains_key(*home));
    let bare =
        if search.unseen.is_some() { bare.collect() } else { in_use(snapshot, bare.collect(), !homes.is_empty())? };
    homes.extend(bare.into_iter().map(|home| (home.to_owned(), Basis::Settings)));
    let may_have_missed_one = homes.is_empty() || search.unseen.is_some() || snapshot.mode() == Mode::Files;
    for home in last_seen_in.into_iter().filter(|_| may_have_missed_one).chain(named) {
        homes.entry(home.to_owned()).or_insert(Basis::Named);
    }

    let preferred = [named, Some(&snapshot.connection().namespace), Some(DEFAULT_HOME)];
    let meant = preferred.into_iter().flatten().find_map(|home| homes.remove_entry(home));
    let is_first_meant = meant.is_some();
    let first = meant.or_else(|| homes.pop_first()).unwrap_or_else(|| (assumed_home(snapshot), Basis::Assumed));
    let mut read = |(home, basis): (String, Basis)| {
        let settings = settings.iter().copied().find(|settings| settings.metadata.namespace == home);
        install(snapshot, components.remove(&home).unwrap_or_default(), settings, home, basis)
    };
    let (first, others) = (read(first), homes.into_iter().map(&mut read).collect::<Vec<_>>());
    Ok(Installs {
        first: first?,
        others: others.into_iter().collect::<Read<_>>()?,
        is_first_meant,
        unseen: search.unseen,
    })
}

/// Of the namespaces that have an argocd-cm and no workload, those that an Argo CD serves from outside the cluster.
/// The others were left by an import or a patch.
fn in_use<'a>(snapshot: Snapshot<'a>, bare: Vec<&'a str>, has_rival: bool) -> Read<Vec<&'a str>> {
    if bare.len() < 2 && !has_rival {
        return Ok(bare);
    }
    let lists: Vec<_> = bare.iter().map(|home| snapshot.list::<Application>(&Scope::namespace(home))).collect();
    let mut used = Vec::new();
    for (home, apps) in bare.iter().zip(lists) {
        let is_served = |app: &Application| {
            let is_recent = app.status.reconciled_at.is_some_and(|at| snapshot.now().duration_since(at) < SIGN_OF_LIFE);
            app.status.controller_namespace == *home && (is_recent || !has_rival || snapshot.mode() == Mode::Files)
        };
        let is_unreadable = apps.as_ref().is_err_and(Gap::is_failure);
        let is_named = snapshot.selection().argocd_namespace.as_deref() == Some(home);
        if apps.if_readable()?.unwrap_or_default().iter().any(is_served) || is_unreadable || is_named {
            used.push(*home);
        }
    }
    Ok(match (used.is_empty() && !has_rival, bare.contains(&DEFAULT_HOME)) {
        (true, true) => vec![DEFAULT_HOME],
        (true, false) => bare,
        (false, _) => used,
    })
}

fn install<'a>(
    snapshot: Snapshot<'a>,
    components: Vec<Component<'a>>,
    settings: Option<&'a ConfigMap>,
    home: String,
    basis: Basis,
) -> Read<Install<'a>> {
    let parameters = snapshot.get::<ConfigMap>(&home, PARAMETERS);
    // Asked for now, so that they arrive in the same round.
    let _ = [Role::ApplicationController, Role::ApplicationSetController]
        .map(|role| with_role(&components, role).map(|component| component.pods(snapshot)));
    let parameters = parameters.if_readable()?;
    let [applications, application_sets, server] =
        [Role::ApplicationController, Role::ApplicationSetController, Role::Server]
            .map(|role| Watch::read(snapshot, role, with_role(&components, role), parameters));
    let version = version(&components, settings);
    if let Some(version) = version.filter(|it| Release(Version::parse(it)).is_newer_than_known()) {
        let reason =
            format!("it is newer than {}.{}, the last release that these plugins know", NEWEST_KNOWN.0, NEWEST_KNOWN.1);
        snapshot.add_caveat(format!("what Argo CD {version} does differently"), Gap::unavailable(reason));
    }
    Ok(Install {
        tracking: Tracking::new(
            settings,
            version.and_then(Version::parse).map(|it| it >= Behaviour::TracksByAnnotation.since()),
        ),
        applications: applications?,
        application_sets: application_sets?,
        server: server?,
        parameters: parameters.flatten(),
        home,
        basis,
        components,
        version,
        settings,
    })
}

/// A workload serves the namespace in its `--namespace` flag, else that of the controller beside it, else its own.
fn by_home(components: Vec<Component<'_>>) -> BTreeMap<String, Vec<Component<'_>>> {
    let controllers = components.iter().filter(|component| component.role == Role::ApplicationController);
    let redirected: BTreeMap<String, String> = controllers
        .filter_map(|controller| Some((controller.reference.namespace.clone(), controller.namespace_flag()?)))
        .collect();
    let mut homes = BTreeMap::<_, Vec<_>>::new();
    for component in components {
        let own = &component.reference.namespace;
        let beside = redirected.get(own).filter(|_| component.role != Role::ApplicationController);
        let home = component.namespace_flag().unwrap_or_else(|| beside.unwrap_or(own).clone());
        homes.entry(home).or_default().push(component);
    }
    homes
}

/// A custom image may have a tag of its own, so only one that reads as a release of Argo CD is believed.
fn version<'a>(components: &[Component<'a>], settings: Option<&'a ConfigMap>) -> Option<&'a str> {
    let core = || CORE_ROLES.iter().filter_map(|role| with_role(components, *role));
    let labelled = core().map(|component| &component.workload.metadata).chain(settings.map(|map| &map.metadata));
    let labels = labelled.filter_map(|meta| meta.label(names::VERSION_LABEL));
    let mut candidates = core().filter_map(Component::image_tag).chain(labels);
    candidates.find(|version| Version::parse(version).is_some_and(|Version(major, ..)| (2..10).contains(&major)))
}

/// Manifests rarely include the install, but they may put their objects in a namespace that is plainly its home.
fn assumed_home(snapshot: Snapshot<'_>) -> String {
    let argo_objects =
        snapshot.declared().filter(|object| object.group() == "argoproj.io" && snapshot.mode() == Mode::Files);
    likely_home(argo_objects.map(|object| object.namespace.as_str())).unwrap_or(DEFAULT_HOME).to_owned()
}

/// Where manifests mean an install to go that they hold with no namespace, as upstream's own and its patches do.
pub fn home_in_files(documents: &[Document]) -> Option<String> {
    documents.iter().find(|it| it.namespace.is_none() && (it.name == SETTINGS || it.name == PARAMETERS))?;
    let argo_objects = documents.iter().filter(|it| it.api_version.starts_with("argoproj.io/"));
    likely_home(argo_objects.filter_map(|it| it.namespace.as_deref())).map(str::to_owned)
}

fn likely_home<'n>(namespaces: impl Iterator<Item = &'n str>) -> Option<&'n str> {
    let sounds_like_home = |namespace: &&str| {
        *namespace == "argo" || ["argocd", "argo-cd", "gitops"].iter().any(|word| namespace.contains(word))
    };
    namespaces.filter(sounds_like_home).min_by_key(|namespace| (*namespace != DEFAULT_HOME, *namespace))
}

/// Lists across the cluster or, for a user who may not, in the few namespaces where Argo CD is likely to be.
struct Search<'a> {
    snapshot: Snapshot<'a>,
    likely: BTreeSet<String>,
    unseen: Option<Gap>,
}

impl<'a> Search<'a> {
    fn new(snapshot: Snapshot<'a>, last_seen_in: &BTreeSet<&str>) -> Self {
        let selection = snapshot.selection();
        let usual = [selection.argocd_namespace.as_deref().unwrap_or(DEFAULT_HOME), &snapshot.connection().namespace];
        let likely = usual.into_iter().chain(selection.namespace.as_deref()).chain(last_seen_in.iter().copied());
        Self {
            snapshot,
            likely: likely.filter(|namespace| !namespace.is_empty()).map(Into::into).collect(),
            unseen: None,
        }
    }

    fn list<T: View>(&mut self, kind: &Kind, scope: &Scope) -> Read<Vec<&'a T>> {
        let gap = match self.snapshot.list_as::<T>(kind, scope) {
            Ok(items) => return Ok(items.iter().collect()),
            Err(gap) if gap.is_pending() => return Err(gap),
            Err(gap) if !gap.is_failure() => return Ok(Vec::new()),
            Err(gap) => gap,
        };
        if gap.cause != Cause::Forbidden {
            self.unseen.get_or_insert(gap);
            return Ok(Vec::new());
        }
        let reads: Vec<_> = self.likely.iter().map(|namespace| self.list_in::<T>(namespace, kind, scope)).collect();
        let (mut items, mut seen) = (Vec::new(), Vec::new());
        for (namespace, read) in self.likely.iter().zip(reads) {
            if let Some(found) = read.if_readable()? {
                items.extend(found);
                seen.push(namespace);
            }
        }
        let looked = if seen.is_empty() {
            "could not be looked for".to_owned()
        } else {
            format!("was looked for only in {}", text::list(seen, 5))
        };
        let reason = format!("you may not list {} in all namespaces, so Argo CD {looked}", kind.resource());
        self.unseen.get_or_insert(Gap { reason, ..gap });
        Ok(items)
    }

    /// A named object is read with `get`, which a narrow Role is likelier to grant.
    fn list_in<T: View>(&self, namespace: &str, kind: &Kind, scope: &Scope) -> Read<Vec<&'a T>> {
        match &scope.name {
            Some(name) => self.snapshot.get_as(kind, namespace, name).map(Vec::from_iter),
            None => self
                .snapshot
                .list_as(kind, &Scope { namespace: Some(namespace.into()), ..scope.clone() })
                .map(Vec::from_iter),
        }
    }
}
