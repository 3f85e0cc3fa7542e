//! Follows manifests through all the apps that they make, a level at a time, so that each level renders on every core.

use std::cell::OnceCell;
use std::collections::{BTreeSet, HashMap};
use std::rc::Rc;

use argo_model::pattern::path_glob_matches;
use argo_model::{Application, decode};
use argo_render::Failure;
use argo_snapshot::{Read, Snapshot};
use argocd::source::render::{Prepared, Request};
use argocd::{Clusters, Install, sets};
use futures::future::join_all;
use serde_json::Value;

use crate::node::{App, Body, Declared, Node, is_maker};
use crate::side::{Side, View};

/// What the files of an app that makes others must mention. An Application needs a repository.
const SIGN_OF_APPS: &str = "repoURL";
/// The same for an app that sets Argo CD up.
const SIGNS_OF_SETTINGS: [&str; 5] =
    ["AppProject", argocd::SETTINGS, "argo-cd", "part-of: argocd", "argoproj.io/secret-type"];
/// Deeper than this, an app makes a new one of itself for ever.
const DEEPEST: usize = 20;
/// The same, where each makes several.
const MOST_NODES: usize = 100_000;
pub(crate) const CLUSTERS_ELSEWHERE: &str =
    "its clusters are registered outside this checkout; --with-cluster reads them";

/// Every manifest that has been followed, by its key.
pub(crate) type Nodes = HashMap<String, Rc<Node>>;

pub(crate) struct Walker<'w> {
    side: &'w Side<'w>,
    /// By name and spec. Most apps are met twice: in their file, and as their parent renders that.
    apps: HashMap<String, Rc<App>>,
}

/// What a manifest comes to before anything is rendered.
enum Step {
    App(Box<(Application, Request)>),
    Known,
    Set(Vec<Value>, Option<String>),
    Malformed(String),
}

impl<'w> Walker<'w> {
    pub(crate) fn new(side: &'w Side<'w>) -> Self {
        Self { side, apps: HashMap::new() }
    }

    /// Only the apps that may make others are rendered.
    pub(crate) async fn follow(&mut self, mut level: Vec<Declared>, view: &mut View) -> anyhow::Result<Nodes> {
        let mut nodes = Nodes::new();
        for _ in 0..DEEPEST {
            let mut seen = BTreeSet::new();
            level.retain(|it| !nodes.contains_key(&it.key) && seen.insert(it.key.clone()));
            if level.is_empty() {
                return Ok(nodes);
            } else if nodes.len() + level.len() > MOST_NODES {
                break;
            }
            let steps = view.collect(|snapshot| {
                let installs = argocd::installs(snapshot)?;
                let steps = level.iter().map(|it| self.step(snapshot, installs.likeliest(), it));
                Ok(Vec::from_iter(steps).into_iter().collect::<Read<Vec<_>>>()?)
            });
            let bodies = join_all(level.iter().zip(steps.await?).map(|(it, step)| self.take(it, step))).await;
            let mut next = Vec::new();
            for (declared, (body, children)) in level.into_iter().zip(bodies) {
                if let Body::App(app) = &body {
                    self.apps.insert(app_key(&declared), Rc::clone(app));
                }
                let keys = children.iter().map(|it| it.key.clone()).collect();
                nodes.insert(declared.key.clone(), Rc::new(Node { declared, body, children: keys }));
                next.extend(children);
            }
            level = next;
        }
        let example = level.first().map(|it| format!(", such as {} in {}", it.object, it.origin)).unwrap_or_default();
        anyhow::bail!("the apps here make further apps without end{example}")
    }

    fn step(&self, snapshot: Snapshot<'_>, install: &Install<'_>, declared: &Declared) -> Read<Step> {
        let Declared { json, .. } = declared;
        if !declared.is_set() {
            return Ok(match self.apps.contains_key(&app_key(declared)) {
                true => Step::Known,
                false => match decode::<Application>(&json.to_string()) {
                    Ok(view) => {
                        let request = Request::new(snapshot, install, &view, &json["spec"], &[])?;
                        Step::App(Box::new((view, request)))
                    }
                    Err(reason) => Step::Malformed(reason),
                },
            });
        }
        let reads_clusters = !self.side.is_live() && !sets::generators_of(json, "clusters").is_empty();
        let lacks_clusters = reads_clusters && Clusters::of(snapshot, &install.home)?.all().is_empty();
        match sets::generate(snapshot, install, json) {
            Ok(apps) => Ok(Step::Set(apps.unwrap_or_default(), lacks_clusters.then(|| CLUSTERS_ELSEWHERE.to_owned()))),
            Err(gap) if gap.is_pending() => Err(gap),
            Err(_) if lacks_clusters => Ok(Step::Set(Vec::new(), Some(CLUSTERS_ELSEWHERE.to_owned()))),
            Err(gap) => {
                let why = gap.reason.trim_start_matches("only Argo CD can evaluate it, since ");
                Ok(Step::Set(Vec::new(), Some(why.replace("not checked: ", "it reads another repository: "))))
            }
        }
    }

    async fn take(&self, declared: &Declared, step: Step) -> (Body, Vec<Declared>) {
        let Declared { origin, files, doubt, object, .. } = declared;
        let app = match (step, self.apps.get(&app_key(declared))) {
            (Step::Malformed(reason), _) => return (Body::Malformed(reason), Vec::new()),
            (Step::Set(apps, unknown), _) => {
                let child = |app| Declared::new(app, &object.namespace, origin.clone(), Rc::clone(files));
                let children = apps.into_iter().map(|app| child(app).doubting(doubt.clone().or(unknown.clone())));
                let children = children.collect();
                return (Body::Set(unknown), children);
            }
            (Step::App(asked), _) => Rc::new(self.prepare(asked.0, &asked.1).await),
            (Step::Known, Some(app)) => Rc::clone(app),
            (Step::Known, None) => return (Body::Malformed("it was lost on the way".to_owned()), Vec::new()),
        };
        let children = self.children(&app, declared);
        (Body::App(app), children)
    }

    async fn prepare(&self, view: Application, request: &Request) -> App {
        let side = self.side;
        let mut sources = request.prepare(&side.renderer, &side.remotes).await;
        for source in sources.iter_mut().filter(|it| self.is_claimed_by_plugin(it)) {
            source.recipe.hindrance =
                Some(Failure::unknown("a plugin that is configured in this checkout claims its folder"));
        }
        let (digests, cluster) = (sources.iter().map(|it| it.recipe.digest()).collect(), request.cluster.clone());
        let mut app = App { view, sources, cluster, digests, may_make_apps: false, outcome: OnceCell::new() };
        let signs = app.mentions(&[&SIGNS_OF_SETTINGS[..], &[SIGN_OF_APPS]].concat(), side).await;
        app.may_make_apps = signs.contains(&SIGN_OF_APPS);
        if !signs.is_empty() || app.sources.iter().any(|it| it.recipe.fetches()) {
            app.render(side).await;
        }
        app
    }

    /// A plugin's discovery comes before Argo CD's own, unless the source names its tool.
    fn is_claimed_by_plugin(&self, Prepared { source, tool, .. }: &Prepared) -> bool {
        let (globs, folder) =
            (&self.side.scan.discoveries, argo_git::clean_path(argo_model::json::text(&source["path"])));
        let is_open = ["helm", "kustomize", "directory", "chart"].iter().all(|it| source[it].is_null());
        let claims = |inner: &str| {
            globs.iter().any(|it| path_glob_matches(it, inner) || path_glob_matches(&it.replace("**/", ""), inner))
        };
        !globs.is_empty()
            && is_open
            && tool.is_some()
            && self.side.is_own(argo_model::json::text(&source["repoURL"]))
            && self.side.files.tree.below(&folder).any(|(_, inner, _)| claims(inner))
    }

    fn children(&self, app: &App, parent: &Declared) -> Vec<Declared> {
        if !app.may_make_apps && !app.is_rendered() {
            return Vec::new();
        }
        let files: Rc<[String]> = app.files().map(str::to_owned).chain(parent.files.iter().take(1).cloned()).collect();
        let namespace =
            Some(app.namespace()).filter(|it| !it.is_empty() && app.is_rendered()).unwrap_or(&parent.object.namespace);
        let child = |document| {
            let mut child = Declared::of(document, namespace, Rc::clone(&files));
            // It comes from a chart that is not in the checkout.
            if child.origin.file.is_empty() {
                child.origin = parent.origin.clone();
            }
            child.doubting(parent.doubt.clone())
        };
        if app.is_rendered() {
            return app.documents().filter(|it| is_maker(it)).map(child).collect();
        }
        // The apps in the files that it lists can still be checked, though a patch may make something else of them.
        let scan = self.side.scan;
        let listed = app.files().filter_map(|file| scan.listed.get(file)).flatten();
        let read: BTreeSet<&str> = app.files().collect();
        let loose = scan.loose.iter().filter(|it| is_maker(it) && read.contains(&*it.origin.file));
        let patching = read.iter().find(|file| scan.patching.contains(**file)).copied();
        let by_name = argo_rules::grouped(listed.chain(loose).map(|it| ((&it.kind, &it.name), it)));
        let fullest = by_name.into_values().filter_map(|namesakes| {
            let fullest = namesakes.iter().copied().max_by_key(|it| it.json.get().len())?;
            let patch = namesakes.iter().map(|it| &*it.origin.file).find(|file| *file != fullest.origin.file);
            Some(
                child(fullest)
                    .doubting(patch.or(patching).map(|file| format!("{file}, which was not rendered, may patch it"))),
            )
        });
        fullest
            .filter(|it| it.json["spec"]["template"].is_object() || it.json["spec"]["destination"].is_object())
            .collect()
    }
}

fn app_key(declared: &Declared) -> String {
    format!("{} {} {}", declared.object, declared.json["metadata"]["finalizers"], declared.json["spec"])
}
