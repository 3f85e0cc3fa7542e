//! What an Application renders, worked out here as the repo-server would.

use std::rc::Rc;
use std::sync::Arc;

use argo_cluster::Shape;
use argo_git::{Commit, Remotes};
use argo_model::json::text;
use argo_model::{Application, redact};
use argo_render::{Cluster, Environment, Failure, Gatherer, Lender, Output, Recipe, Renderer};
use argo_snapshot::{Fetch, Mode, Private, Query, Read, ReadExt, Snapshot};
use serde_json::Value;
use sha2::{Digest, Sha256};

use super::folder::PLUGIN;
use super::inputs::{TOOL_FIELDS, Tool, is_selected, join, lay_over, override_files, whole_sources};
use super::revision::{Resolution, or_head};
use super::{At, is_in_git, locate, refs_with, vintage, yields_manifests};
use crate::json::without_blanks;
use crate::versions::{Behaviour, Release};
use crate::{Install, destination};

/// An Application's sources, each at one commit. It may hold secrets.
pub struct Request {
    environment: Environment,
    release: Release,
    sources: Vec<Located>,
    /// What its charts are told of the destination, if there is a way in.
    pub cluster: Option<Rc<Cluster>>,
}

struct Located {
    source: Value,
    /// `None` for one that is not in Git.
    at: Option<Result<At, Failure>>,
    yields_manifests: bool,
}

/// One source that is ready to be rendered.
pub struct Prepared {
    /// The whole source, with its `.argocd-source` files laid over it.
    pub source: Value,
    /// What renders it. `None` if its folder could not be looked at.
    pub tool: Option<Tool>,
    /// What goes into it.
    pub recipe: Recipe,
}

impl Request {
    /// For an app, given as its view and its whole `spec`. Where `revisions` has one, that replaces a source's own.
    ///
    /// The only gap is a pending one.
    pub fn new(
        snapshot: Snapshot<'_>,
        install: &Install<'_>,
        app: &Application,
        spec: &Value,
        revisions: &[String],
    ) -> Read<Self> {
        let pins = revisions.iter().map(String::as_str).chain(std::iter::repeat(""));
        let sources =
            app.spec.effective_sources().iter().zip(whole_sources(spec)).zip(pins).map(|((view, whole), pin)| {
                let (repo, written) = (&view.repo_url, if pin.is_empty() { &view.target_revision } else { pin });
                let at = is_in_git(view).then(|| {
                    let refs = refs_with(snapshot, repo, written)?;
                    let revision = refs.as_meant(written, &view.tag_prefix, install.release());
                    match refs.resolve(&revision) {
                        Resolution::Missing => Ok(Err(Failure::NoRevision(or_head(written).to_owned()))),
                        _ => locate(snapshot, repo, &revision).map(Ok),
                    }
                });
                let at = match at {
                    Some(Err(gap)) if gap.is_pending() => return Err(gap),
                    Some(Err(gap)) => {
                        Some(Err(unfetched(repo, written, gap.reason.trim_start_matches("not checked: "))))
                    }
                    at => at.and_then(Result::ok),
                };
                let mut source = whole.clone();
                argo_model::json::put(&mut source, &["targetRevision"], written.into());
                Ok(Located { source, at, yields_manifests: yields_manifests(view) })
            });
        let sources: Vec<_> = sources.collect();
        let capabilities = Capabilities { has_patch_version: install.release().may_have(Behaviour::TellsPatchVersion) };
        let cluster = (snapshot.mode() != Mode::Files).then(|| destination(snapshot, app)?.ask(capabilities));
        let environment = Environment {
            app: app.metadata.name.clone(),
            instance: app.instance_name(&install.home),
            namespace: app.spec.destination.namespace.clone(),
            project: app.spec.project_name().to_owned(),

            ..Environment::default()
        };
        Ok(Self {
            environment,
            release: install.release(),
            cluster: cluster.map(ReadExt::if_readable).transpose()?.flatten().map(|Private(it)| Rc::clone(it)),
            sources: sources.into_iter().collect::<Read<_>>()?,
        })
    }

    /// Gathers what goes into each source that yields manifests. It starts no renderer.
    pub async fn prepare(&self, renderer: &Renderer, remotes: &Remotes) -> Vec<Prepared> {
        let (mut lenders, mut prepared) = (Vec::new(), Vec::new());
        for located in self.sources.iter().filter(|it| !text(&it.source["ref"]).is_empty()) {
            let files = located
                .files(remotes)
                .await
                .unwrap_or_else(|| Err(Failure::unknown("it borrows files from a registry")));
            lenders.push(Lender { name: text(&located.source["ref"]).to_owned(), files });
        }
        for located in self.sources.iter().filter(|it| it.yields_manifests) {
            let mut source = located.source.clone();
            let [repo_url, path, target_revision] =
                ["repoURL", "path", "targetRevision"].map(|it| text(&source[it]).to_owned());
            let revision = located.commit().unwrap_or(&target_revision).to_owned();
            let environment = Environment {
                revision,
                repo_url,
                path,
                target_revision,
                habits: vintage::habits(self.release),
                ..self.environment.clone()
            };
            let mut gatherer = Gatherer::new(renderer, remotes, environment);
            let tool = self.gather(&mut gatherer, &mut source, located.files(remotes).await, &lenders).await;
            prepared.push(Prepared { source, tool, recipe: gatherer.finish() });
        }
        prepared
    }

    async fn gather(
        &self,
        gatherer: &mut Gatherer<'_>,
        source: &mut Value,
        files: Option<Result<Arc<Commit>, Failure>>,
        lenders: &[Lender],
    ) -> Option<Tool> {
        let (commit, path) = match (files, text(&source["chart"])) {
            (Some(files), _) => (files.map_err(|failure| gatherer.hinder(failure)).ok(), text(&source["path"])),
            (None, "") => {
                gatherer.hinder(Failure::unknown("its source is an OCI artifact"));
                (None, "")
            }
            (None, chart) => {
                (gatherer.pull(text(&source["repoURL"]), chart, text(&source["targetRevision"])).await, "")
            }
        };
        let Some((folder, commit)) = commit.and_then(|commit| Some((gatherer.folder(&commit, path)?, commit))) else {
            // Its values may be at hand though its chart is not.
            gatherer.helm(None, &source["helm"], lenders).await;
            return None;
        };
        for name in override_files(&self.environment.instance) {
            gatherer.settings(&commit, &join(&folder, &name)).await.iter().for_each(|patch| lay_over(source, patch));
        }
        vintage::drop_late_options(source, self.release);
        let asked: Vec<_> = TOOL_FIELDS.into_iter().filter(|it| !without_blanks(&source[it]).is_null()).collect();
        if asked.len() > 1 {
            gatherer.hinder(Failure::broken(format_args!(
                "its source has {}, of which only one may be set",
                asked.join(" and ")
            )));
            return None;
        }
        let (tool, options) =
            (Tool::of(source, |name| commit.tree.get(&join(&folder, name)).is_some()), &source["directory"]);
        match tool {
            Tool::Plugin => gatherer.opaque(&commit, &folder, &source["plugin"], PLUGIN).await,
            Tool::Helm => gatherer.helm(Some((&commit, &folder)), &source["helm"], lenders).await,
            Tool::Kustomize => gatherer.kustomize(&commit, &folder, &source["kustomize"]).await,
            Tool::Directory => gatherer.directory(&commit, &folder, options, |inner| is_selected(options, inner)),
        }
        Some(tool)
    }
}

impl Located {
    fn commit(&self) -> Option<&str> {
        Some(self.at.as_ref()?.as_ref().ok()?.commit())
    }

    async fn files(&self, remotes: &Remotes) -> Option<Result<Arc<Commit>, Failure>> {
        let [repo, revision] = ["repoURL", "targetRevision"].map(|key| text(&self.source[key]));
        Some(match self.at.as_ref()? {
            Ok(at) => at.files(remotes).await.map_err(|error| unfetched(repo, revision, &error.to_string())),
            Err(failure) => Err(failure.clone()),
        })
    }
}

fn unfetched(repo: &str, revision: &str, why: &str) -> Failure {
    Failure::unknown(format_args!("it needs {} at {}: {why}", redact::url(repo), or_head(revision)))
}

/// Renders every source. As in Argo CD, one that fails leaves the app with nothing.
pub async fn render(
    sources: &[Prepared],
    cluster: Option<&Rc<Cluster>>,
    renderer: &Renderer,
    remotes: &Remotes,
) -> Result<Vec<Rc<Output>>, Failure> {
    let (mut outputs, mut doubt) = (Vec::new(), None);
    for source in sources {
        match renderer.render(&source.recipe, cluster, remotes).await {
            Ok(output) => outputs.push(output),
            Err(failure) if failure.is_unknown() => doubt = doubt.or(Some(failure)),
            Err(failure) => return Err(failure),
        }
    }
    doubt.map_or(Ok(outputs), Err)
}

impl Query for Request {
    type Answer = Private<Result<Vec<Rc<Output>>, Failure>>;

    fn key(&self) -> String {
        let sources = self.sources.iter().map(|it| (it.source.to_string(), it.commit()));
        let digest =
            Sha256::digest(format!("{:?}", (&self.environment, self.release, Vec::from_iter(sources), &self.cluster)));
        // Short enough to be no use for guessing a value by.
        format!("render of {} as {}", self.environment.instance, argo_model::text::hex(digest.split_at(8).0))
    }

    async fn fetch(&self, from: Fetch<'_>) -> Read<Self::Answer> {
        let (renderer, remotes) = (from.renderer(), from.remotes()?);
        let sources = self.prepare(renderer, remotes).await;
        Ok(Private(render(&sources, self.cluster.as_ref(), renderer, remotes).await))
    }
}

/// Asks what a chart can learn of a cluster.
struct Capabilities {
    has_patch_version: bool,
}

impl Query for Capabilities {
    type Answer = Private<Rc<Cluster>>;

    fn key(&self) -> String {
        format!(
            "what a chart is told of the cluster{}",
            if self.has_patch_version { "" } else { ", less its patch version" }
        )
    }

    async fn fetch(&self, from: Fetch<'_>) -> Read<Self::Answer> {
        let version = from.request(async |client| client.get::<Value>("/version", Shape::Full).await).await??;
        let served = from.request(async |client| client.discover().await).await??;
        let apis = served.resources.iter().flat_map(|it| {
            let group_version = argo_model::kinds::api_version(&it.group, &it.version);
            [format!("{group_version}/{}", it.kind), group_version]
        });
        let version = text(&version["gitVersion"]).trim_start_matches('v').split(['-', '+']).next().unwrap_or_default();
        let version = version.rsplit_once('.').filter(|_| !self.has_patch_version).map_or(version, |(minor, _)| minor);
        let api_versions = std::collections::BTreeSet::from_iter(apis).into_iter().collect();
        Ok(Private(Rc::new(Cluster { version: version.to_owned(), api_versions })))
    }
}
