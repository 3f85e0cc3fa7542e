//! All that one Argo CD gets from a side. A repository may serve several, whose apps have the same names.

mod candidates;
mod sorting;

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use argo_files::{Document, Origin};
use argo_model::application::Destination;
use argo_model::json::text;
use argo_model::{ObjectRef, decode, kinds, names};
use argocd::Cluster;
use argocd::source::folder::object_of;
use futures::future::join_all;

use self::candidates::Candidates;
use crate::node::{App, Node, is_of, is_setting, landed, parsed};
use crate::side::Side;
use crate::walk::Walker;

/// An app that registers clusters can feed a set that makes another such app. More rounds than this gain nothing.
const MOST_ROUNDS: usize = 3;

/// What a side comes to.
#[derive(Default)]
pub(crate) struct Estates {
    pub(crate) all: Vec<Estate>,
    /// The kustomizations that no app deploys, each rendered as an app would.
    pub(crate) builds: Vec<Rc<Node>>,
    /// The apps whose manifests are left out by the kustomization or the app that takes in their neighbours.
    pub(crate) dormant: Vec<Rc<Node>>,
    /// The files that go into any app.
    pub(crate) used: BTreeSet<String>,
}

#[derive(Default)]
pub(crate) struct Estate {
    /// Argo CD's namespace.
    pub(crate) home: String,
    /// Each after whatever makes it.
    pub(crate) members: Vec<Member>,
    /// The projects and settings that no app deploys.
    pub(crate) loose: Vec<Document>,
    positions: BTreeMap<ObjectRef, usize>,
    /// The server of each cluster that is registered by name.
    servers: BTreeMap<String, String>,
    /// Destinations other than in-cluster under which Argo CD knows its own cluster.
    aliases: BTreeSet<String>,
}

pub(crate) struct Member {
    pub(crate) node: Rc<Node>,
    pub(crate) parent: Option<ObjectRef>,
    /// The top of its tree.
    pub(crate) root: ObjectRef,
}

/// One object that an app deploys.
pub(crate) struct Resource<'e> {
    pub(crate) object: ObjectRef,
    pub(crate) document: &'e Document,
}

impl Estates {
    pub(crate) async fn of(side: &Side<'_>) -> anyhow::Result<Self> {
        let candidates = Candidates::of(side).await?;
        let (mut walker, mut estates) = (Walker::new(side), Self::default());
        let mut settings: Vec<Document> = side.scan.loose.iter().filter(|it| is_setting(it)).cloned().collect();
        for _ in 0..MOST_ROUNDS {
            let home = estates.all.first().map_or(&candidates.home, |it| &it.home).clone();
            let mut view = side.view_for_sets(settings.clone(), &home).await?;
            let (declared, tops) = candidates.declared(side, &home);
            estates = sorting::sort(side, &walker.follow(declared, &mut view).await?, &tops, &home);
            let found: Vec<Document> = estates.all.iter().flat_map(Estate::settings).collect();
            let steering = |all: &[Document]| {
                let read = all.iter().filter(|it| it.kind != "AppProject");
                BTreeSet::from_iter(read.map(|it| landed(it, &home).json.get().to_owned()))
            };
            let has_sets = estates.members().any(|it| it.node.declared.is_set());
            let has_moved = estates.all.first().is_some_and(|it| it.home != home);
            if !has_moved && (!has_sets || steering(&found) == steering(&settings)) {
                break;
            }
            settings = found;
        }
        Ok(estates)
    }

    pub(crate) fn members(&self) -> impl Iterator<Item = &Member> {
        self.all.iter().flat_map(|estate| &estate.members)
    }

    pub(crate) async fn render_all(&self, side: &Side<'_>) {
        join_all(self.members().filter_map(|it| it.node.app()).map(|app| app.render(side))).await;
    }
}

impl Estate {
    pub(crate) fn get(&self, object: &ObjectRef) -> Option<&Member> {
        self.members.get(*self.positions.get(object)?)
    }

    pub(crate) fn apps(&self) -> impl Iterator<Item = (&Node, &App)> {
        self.members.iter().filter_map(|it| Some((&*it.node, it.node.app()?)))
    }

    /// Argo CD's install, its projects and its Secrets, as far as they are known.
    pub(crate) fn settings(&self) -> Vec<Document> {
        let at_home = self.apps().filter(|(_, app)| self.cluster_of(&app.view.spec.destination).is_none());
        let deployed = at_home
            .flat_map(|(_, app)| app.documents().filter(|it| is_setting(it)).map(|it| landed(it, app.namespace())));
        self.loose.iter().map(|it| landed(it, &self.home)).chain(deployed).collect()
    }

    /// One name for a destination's cluster, however it is written. `None` is Argo CD's own.
    pub(crate) fn cluster_of(&self, destination: &Destination) -> Option<String> {
        let written = destination.cluster().trim_end_matches('/');
        let cluster = self.servers.get(written).map_or(written, String::as_str);
        let is_own =
            destination.is_in_cluster() || cluster == names::IN_CLUSTER_SERVER || self.aliases.contains(cluster);
        (!is_own).then(|| cluster.to_owned())
    }

    /// Whether some apps hang from different roots of their own, each of which may be applied to another Argo CD.
    pub(crate) fn may_be_apart(&self, apps: &[ObjectRef]) -> bool {
        let members = apps.iter().filter_map(|app| self.get(app));
        let roots: BTreeSet<_> = members
            .filter(|it| it.parent.is_some())
            .filter_map(|it| self.get(&it.root))
            .map(|it| &it.node.declared.origin.file)
            .collect();
        roots.len() > 1
    }

    /// Whether it is open which of several manifests of a project this Argo CD is given.
    pub(crate) fn has_variants_of(&self, project: &str) -> bool {
        let is_it = |it: &&Document| it.name == project && is_of(it, &kinds::APP_PROJECT);
        let specs: BTreeSet<String> =
            self.loose.iter().filter(is_it).map(|it| parsed(it)["spec"].to_string()).collect();
        specs.len() > 1 && !self.apps().flat_map(|(_, app)| app.documents()).any(|it| is_it(&it))
    }

    /// Whether a cluster's Secret is among its settings.
    pub(crate) fn registers(&self, destination: &Destination) -> bool {
        let written = destination.cluster().trim_end_matches('/');
        self.servers.iter().any(|(name, server)| name == written || server == written)
    }

    /// The custom kinds whose definitions it deploys, and whether each has namespaces.
    pub(crate) fn scopes(&self) -> Scopes {
        let definitions = self.apps().flat_map(|(_, app)| app.documents()).filter(|it| is_of(it, &kinds::CRD));
        let scopes = definitions.map(parsed).map(|definition| {
            let spec = &definition["spec"];
            ((text(&spec["group"]).to_owned(), text(&spec["names"]["kind"]).to_owned()), spec["scope"] != "Cluster")
        });
        Scopes(scopes.collect())
    }

    /// Works out what depends on all the members.
    fn settle(&mut self, side: &Side<'_>, assumed_home: &str) {
        let deploys_apps = |member: &&Member| !member.node.children.is_empty();
        let parents = self.members.iter().filter(deploys_apps).filter_map(|it| it.node.app());
        let aliases: Vec<Destination> = parents.map(|app| app.view.spec.destination.clone()).collect();
        let has_own_name = |it: &Destination| {
            self.members
                .iter()
                .filter(|member| member.parent.is_some())
                .any(|member| member.node.app().is_some_and(|app| app.view.spec.destination.cluster() == it.cluster()))
        };
        self.aliases = aliases.iter().filter(|it| has_own_name(it)).map(|it| it.cluster().to_owned()).collect();
        assumed_home.clone_into(&mut self.home);
        let settings = self.settings();
        let secrets = settings
            .iter()
            .filter(|it| is_of(it, &kinds::SECRET))
            .filter_map(|it| decode::<Cluster>(it.json.get()).ok());
        let clusters = secrets.filter(|it| it.metadata.label(names::SECRET_TYPE) == Some("cluster"));
        self.servers = clusters.map(|it| (it.name, it.server)).collect();
        self.aliases.extend(Vec::from_iter(self.aliases.iter().filter_map(|name| self.servers.get(name).cloned())));

        let is_used = |namespace: &&str| self.members.iter().any(|it| it.node.object().namespace == *namespace);
        let of_kind = |is_meant: fn(&str) -> bool| {
            settings.iter().filter(move |it| is_meant(&it.kind)).filter_map(|it| it.namespace.as_deref())
        };
        let roots = self.members.iter().filter(|it| it.parent.is_none()).map(|it| &*it.node.object().namespace);
        let found = commonest(of_kind(|kind| !matches!(kind, "AppProject" | "Secret")))
            .or_else(|| commonest(of_kind(|kind| kind == "AppProject").filter(is_used)))
            .or_else(|| commonest(roots));
        let is_given = side.is_live() || side.session.selection().argocd_namespace.is_some();
        self.home = found.filter(|_| !is_given).unwrap_or(assumed_home).to_owned();
    }
}

/// Whether each custom kind has namespaces, by group and name.
pub(crate) struct Scopes(BTreeMap<(String, String), bool>);

impl Scopes {
    /// `None` for a custom kind whose definition is elsewhere.
    pub(crate) fn is_namespaced(&self, object: &ObjectRef) -> Option<bool> {
        let (group, kind) = (object.group(), &object.kind);
        match kinds::is_cluster_scoped(group, kind) {
            true => Some(false),
            false if kinds::is_built_in(group) || kinds::well_known(group, kind).is_some() => Some(true),
            false => self.0.get(&(group.to_owned(), kind.clone())).copied(),
        }
    }

    /// What an app deploys, each in the namespace that it lands in.
    pub(crate) fn resources<'e>(&self, app: &'e App) -> impl Iterator<Item = Resource<'e>> {
        app.documents().map(move |document| {
            let mut object = object_of(document);
            if self.is_namespaced(&object) == Some(false) {
                object.namespace.clear();
            } else if object.namespace.is_empty() {
                app.namespace().clone_into(&mut object.namespace);
            }
            Resource { object, document }
        })
    }
}

impl Resource<'_> {
    /// Where it is written, unless that is outside the checkout.
    pub(crate) fn origin(&self) -> Option<&Origin> {
        Some(&self.document.origin).filter(|it| !it.file.is_empty())
    }
}

/// The namespace that is likeliest to be Argo CD's: one that sounds like it, else the one that occurs most.
fn commonest<'n>(namespaces: impl Iterator<Item = &'n str>) -> Option<&'n str> {
    let counted = argo_rules::grouped(namespaces.map(|it| (it, ())));
    let rank = |(it, uses): &(&str, Vec<()>)| {
        (*it == argocd::DEFAULT_HOME, it.contains("argo") || it.contains("gitops"), uses.len())
    };
    counted.into_iter().max_by_key(rank).map(|(namespace, _)| namespace)
}
