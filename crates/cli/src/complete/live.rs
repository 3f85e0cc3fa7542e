//! Candidates from the kubeconfig and the cluster, or none if they take too long.

use std::collections::BTreeSet;
use std::time::Duration;

use argo_cluster::{ConnectionFlags, Connector, Environment};
use argo_model::{Application, Kind, Meta, Object, View, kinds, names, view};
use argo_snapshot::{Freshness, Scope, Selection, Snapshot, Source, Store};
use argocd::{DEFAULT_HOME, SETTINGS};
use clap::{Args, Command, FromArgMatches};
use serde::{Deserialize, Serialize};

use super::Candidate;
use super::cursor::Cursor;
use crate::flags::SelectionFlags;

/// A shell is frozen while it waits. This leaves time for kubectl and this process to start within the second.
const PATIENCE: Duration = Duration::from_millis(700);

/// The kinds that hang in Terminating most often, besides Applications.
const OFTEN_STUCK: [Kind; 7] = [
    kinds::APP_PROJECT,
    kinds::APPLICATION_SET,
    kinds::NAMESPACE,
    kinds::CRD,
    kinds::PERSISTENT_VOLUME,
    kinds::PERSISTENT_VOLUME_CLAIM,
    kinds::POD,
];

/// Where a release shows: on which kind, under which selector, and in which label. Tiller's show only on their objects.
static RELEASE_MARKS: [(Kind, &str, &str); 3] = [
    (kinds::SECRET, "owner=helm", "name"),
    (kinds::DEPLOYMENT, "app.kubernetes.io/managed-by=Tiller", names::INSTANCE_LABEL),
    (kinds::DEPLOYMENT, "heritage=Tiller", "release"),
];

#[derive(Clone, Copy)]
pub(super) enum Live {
    Apps,
    Contexts,
    DestinationContexts,
    Hosts,
    /// Those on the objects of a kind.
    Labels(&'static Kind),
    /// The names of the objects of a kind.
    Named(&'static Kind),
    Releases,
    Terminating,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Ingress {
    metadata: Meta,
    spec: IngressSpec,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct IngressSpec {
    rules: Vec<IngressRule>,
}

#[derive(Serialize, Deserialize)]
struct IngressRule {
    host: Option<String>,
}

view!(Ingress, "ingress-hosts");

impl Live {
    pub(super) fn candidates(self, cursor: &Cursor<'_>) -> Option<Vec<Candidate>> {
        let environment = Environment { interactive: false, ..Environment::current() };
        let connector = Connector::load_in(&typed::<ConnectionFlags>(cursor)?, environment).ok()?;
        let contexts = |prefix: &str| {
            let all = connector.contexts().into_iter();
            Some(all.map(|context| Candidate::new(format!("{prefix}{}", context.name), context.server)).collect())
        };
        match self {
            Self::Contexts => contexts(""),
            Self::DestinationContexts if let Some((destination, _)) = cursor.word.split_once('=') => {
                contexts(&format!("{destination}="))
            }
            _ => self.ask(connector, typed::<SelectionFlags>(cursor)?.selection(), cursor.word),
        }
    }

    fn ask(self, connector: Connector, selection: Selection, word: &str) -> Option<Vec<Candidate>> {
        let source = Source::new(Some(connector), None);
        let collect = async {
            let mut store = Store::open(&source, selection, Freshness::Cached).await.ok()?;
            store.collect(&source, &|_| {}, |snapshot| self.find(snapshot, word)).await.ok()
        };
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().ok()?;
        let found = runtime.block_on(async { tokio::time::timeout(PATIENCE, collect).await });
        runtime.shutdown_background();
        found.ok()?
    }

    /// Asks for everything at once, as there may be time for only one round of requests.
    fn find(self, snapshot: Snapshot<'_>, word: &str) -> Vec<Candidate> {
        let scope = snapshot.selection().scope();
        let names = |kind, scope| metadata(snapshot, kind, scope).map(|meta| meta.name.as_str());
        let values: BTreeSet<&str> = match self {
            Self::Apps => return apps(snapshot, word),
            Self::Terminating => return terminating(snapshot, word),
            Self::Labels(kind) => return labels(metadata(snapshot, kind, Scope { labels: None, ..scope }), word),
            Self::DestinationContexts => {
                let apps = visible::<Application>(snapshot, &kinds::APPLICATION, &scope).into_iter();
                let destinations: BTreeSet<_> = apps.map(|app| app.spec.destination.cluster()).collect();
                return destinations
                    .into_iter()
                    .filter(|it| !it.is_empty())
                    .map(|it| Candidate::new(format!("{it}="), ""))
                    .collect();
            }
            Self::Contexts => BTreeSet::new(),
            Self::Named(kind) => names(kind, Scope::all()).collect(),
            Self::Releases => {
                let here = |selector| Scope::namespace(current_namespace(snapshot)).labelled(selector);
                let marked = RELEASE_MARKS.iter().flat_map(|(kind, selector, label)| {
                    metadata(snapshot, kind, here(selector)).filter_map(|meta| meta.label(label))
                });
                marked.collect()
            }
            Self::Hosts => {
                let ingresses = visible::<Ingress>(snapshot, &kinds::INGRESS, &scope);
                ingresses.into_iter().flat_map(|it| &it.spec.rules).filter_map(|rule| rule.host.as_deref()).collect()
            }
        };
        values.into_iter().map(|value| Candidate::new(value, "")).collect()
    }
}

/// An app goes by its bare name where that finds it, and otherwise by `NAMESPACE/APP`.
fn apps(snapshot: Snapshot<'_>, word: &str) -> Vec<Candidate> {
    let home = argo_namespace(snapshot).filter(|_| !word.contains('/'));
    let spell = |app: &Meta| {
        if home == Some(&app.namespace) { app.name.clone() } else { format!("{}/{}", app.namespace, app.name) }
    };
    metadata(snapshot, &kinds::APPLICATION, snapshot.selection().scope())
        .map(|app| Candidate::new(spell(app), ""))
        .collect()
}

/// The last term of a selector: its key, and once that is typed, its value.
fn labels<'a>(objects: impl Iterator<Item = &'a Meta>, word: &str) -> Vec<Candidate> {
    let (earlier, term) = word.split_at(word.rfind(',').map_or(0, |comma| comma + 1));
    let typed = term.rsplit_once('=').map(|(start, _)| start);
    let terms = objects.flat_map(|meta| &meta.labels).filter_map(|(key, value)| match typed {
        None => Some(format!("{earlier}{key}=")),
        Some(start) => {
            (start.trim_end_matches('=') == key && !value.is_empty()).then(|| format!("{earlier}{start}={value}"))
        }
    });
    BTreeSet::from_iter(terms).into_iter().map(|term| Candidate::new(term, "")).collect()
}

/// What is being deleted: Applications by name, and the rest as `KIND/NAME`, of any kind once that has been typed.
fn terminating(snapshot: Snapshot<'_>, word: &str) -> Vec<Candidate> {
    let home = argo_namespace(snapshot);
    let of_kind = |kind: &Kind, prefix: String| {
        let is_argo = kind.group == kinds::APPLICATION.group;
        let namespace = if is_argo { home } else { Some(current_namespace(snapshot)) };
        // Argo CD's namespace is still being looked for, so its kinds are listed everywhere and narrowed here.
        let scope = if is_argo { snapshot.selection().scope() } else { Scope::namespace(current_namespace(snapshot)) };
        let is_here = |meta: &&Meta| !kind.namespaced || namespace == Some(&meta.namespace);
        let stuck = metadata(snapshot, kind, scope).filter(is_here).filter(|meta| meta.is_terminating());
        stuck
            .map(|meta| Candidate::new(format!("{prefix}{}", meta.name), meta.finalizers.join(", ")))
            .collect::<Vec<_>>()
    };
    if let Some((typed, _)) = word.split_once('/') {
        let kind = snapshot.discovery().ok().and_then(|discovery| discovery.named(typed).first().copied());
        return kind.map(|kind| of_kind(kind, format!("{typed}/"))).unwrap_or_default();
    }
    let mut candidates = of_kind(&kinds::APPLICATION, String::new());
    candidates.extend(OFTEN_STUCK.iter().flat_map(|kind| of_kind(kind, format!("{}/", kind.kind.to_lowercase()))));
    candidates
}

/// Where a bare name of one of Argo CD's kinds is looked up. This takes one request where full detection takes
/// several, and gives `None` where there are two installs.
fn argo_namespace(snapshot: Snapshot<'_>) -> Option<&str> {
    let Selection { namespace, argocd_namespace, .. } = snapshot.selection();
    namespace.as_deref().or(argocd_namespace.as_deref()).or_else(|| {
        match snapshot.list_as::<Object>(&kinds::CONFIG_MAP, &Scope::all().named(SETTINGS)) {
            Ok([only]) => Some(&only.metadata.namespace),
            Ok([]) | Err(_) => Some(DEFAULT_HOME),
            Ok(_) => None,
        }
    })
}

fn current_namespace(snapshot: Snapshot<'_>) -> &str {
    snapshot.selection().namespace.as_deref().unwrap_or(&snapshot.connection().namespace)
}

fn visible<'a, T: View>(snapshot: Snapshot<'a>, kind: &Kind, scope: &Scope) -> Vec<&'a T> {
    snapshot.survey_as(kind, scope).unwrap_or_default().items
}

fn metadata<'a>(snapshot: Snapshot<'a>, kind: &Kind, scope: Scope) -> impl Iterator<Item = &'a Meta> + use<'a> {
    visible::<Object>(snapshot, kind, &scope).into_iter().map(|object| &object.metadata)
}

/// One group of the flags typed so far. If they do not parse there is no answer, rather than one from another cluster.
fn typed<A: Args + FromArgMatches>(cursor: &Cursor<'_>) -> Option<A> {
    let group = A::augment_args(Command::new("")).no_binary_name(true).args_override_self(true);
    let own = cursor.given.iter().filter(|(flag, _)| group.get_arguments().any(|own| own.get_id() == flag.get_id()));
    let words: Vec<_> = own
        .filter_map(|(flag, value)| {
            let long = flag.get_long()?;
            Some(value.map_or_else(|| format!("--{long}"), |value| format!("--{long}={value}")))
        })
        .collect();
    A::from_arg_matches(&group.try_get_matches_from(words).ok()?).ok()
}
