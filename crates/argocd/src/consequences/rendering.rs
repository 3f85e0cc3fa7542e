//! What an Application will render, from the best evidence that there is.
//!
//! In turn: plain manifests in Git; the repo-server's cache; the user's own helm or kustomize; the last comparison, if
//! the ingredients are the same; a dry run; and failing all those, only what the ingredients rule out.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use argo_files::Document;
use argo_git::clean_path;
use argo_model::application::{Source, SyncStatus};
use argo_model::json::{items, meta_of, put, text};
use argo_model::{ObjectRef, SignedDuration, Timestamp, kinds, names};
use argo_render::Failure;
use argo_snapshot::{Cause, Gap, Private, Read, ReadExt};
use serde_json::Value;

use super::application::App;
use super::world::{Place, Site, World};
use crate::history::revisions;
use crate::json::is_alike;
use crate::source::cached::{Comparison, Rendered, source_hash};
use crate::source::folder::{Contents, ContentsOf, Folder, PLUGIN, object_of};
use crate::source::ingredients::{Hazards, Ingredients, IngredientsOf};
use crate::source::inputs::whole_sources;
use crate::source::render::Request;
use crate::source::revision::{Resolution, or_head};
use crate::source::{is_in_git, locate, refs, yields_manifests};
use crate::sync_options::Part;
use crate::{Clusters, Install};

/// An older dry run may describe resources that have since changed.
const FRESH: SignedDuration = SignedDuration::from_mins(10);

/// For the `info` of a dry run, by which this process knows its own.
pub fn run_mark() -> Value {
    static STARTED: LazyLock<Timestamp> = LazyLock::new(Timestamp::now);
    serde_json::json!([{"name": "Asked for at", "value": STARTED.to_string()}])
}

pub(super) struct Rendering {
    /// `None` if not even their names are known.
    pub(super) manifests: Option<Vec<Manifest>>,
    /// Set unless every manifest was read: why not, and what the unread ones may hold.
    pub(super) doubt: Option<(Gap, Hazards)>,
    /// Whether Argo CD has compared this very render, and found it to be live.
    pub(super) is_deployed: bool,
}

pub(super) struct Manifest {
    pub(super) place: Place,
    pub(super) part: Part,
    pub(super) body: Body,
}

pub(super) enum Body {
    Read(Value),
    /// Argo CD has found it to be as the live object is.
    AsLive,
    Unread,
}

/// One Application's sources, at the revisions of one sync.
struct Reader<'r, 'a> {
    world: &'r World<'a>,
    install: &'r Install<'a>,
    app: &'r App,
    site: Site,
    sources: Vec<Source>,
}

impl World<'_> {
    /// What a sync at `revisions`, or else at the spec's own, would apply. `None` if Argo CD will fail to render.
    ///
    /// The only gap is a pending one.
    pub(super) fn rendering(&self, app: &App, revisions: &[String]) -> Read<Option<Rendering>> {
        self.reader(app, revisions)?.read()
    }

    /// The same, if Git and the user's own tools tell.
    pub(super) fn plain_manifests(&self, app: &App) -> Read<Option<Vec<Manifest>>> {
        let reader = self.reader(app, &[])?;
        if self.merge.is_some() {
            return reader.rendered_here();
        }
        reader.plain().or_else(|gap| if gap.is_pending() { Err(gap) } else { reader.rendered_here() })
    }

    /// Places what an app has rendered, as a sync would.
    pub(super) fn placed<'d>(&self, app: &App, documents: impl Iterator<Item = &'d Document>) -> Read<Vec<Manifest>> {
        self.reader(app, &[])?.placed(documents)
    }

    /// What the manifests that were last deployed may have put on objects that cannot be read.
    pub(super) fn deployed_hazards(&self, app: &App) -> Read<Hazards> {
        let Some(deployed) = items(&app.json["status"]["history"]).last() else { return Ok(Hazards::default()) };
        let mut json = app.json.clone();
        ["source", "sources"].iter().for_each(|field| put(&mut json, &["spec", field], deployed[field].clone()));
        self.reader(&App::new(&app.place, json)?, &revisions(deployed))?.hazards()
    }

    /// Whether a manifest at these revisions may have `Force=true`.
    pub(super) fn may_force(&self, app: &App, revisions: &[String]) -> Read<bool> {
        Ok(self.reader(app, revisions)?.hazards()?.forced != Hazards::default().forced)
    }

    fn reader<'r>(&'r self, app: &'r App, revisions: &[String]) -> Read<Reader<'r, 'r>> {
        let sources = pinned(app.view.spec.effective_sources(), revisions);
        Ok(Reader {
            world: self,
            install: self.installs.for_app(&app.view),
            app,
            site: self.site_of(&app.view)?,
            sources,
        })
    }
}

fn pinned(sources: &[Source], revisions: &[String]) -> Vec<Source> {
    let mut sources = sources.to_vec();
    let pins = sources.iter_mut().zip(revisions).filter(|(_, revision)| !revision.is_empty());
    pins.for_each(|(source, revision)| revision.clone_into(&mut source.target_revision));
    sources
}

impl Reader<'_, '_> {
    fn read(&self) -> Read<Option<Rendering>> {
        let exact =
            |manifests, is_deployed| Ok(Some(Rendering { manifests: Some(manifests), doubt: None, is_deployed }));
        let is_merge = self.world.merge.is_some();
        let mut why = match if is_merge { self.rendered_here() } else { self.plain() } {
            Ok(Some(manifests)) => return exact(manifests, false),
            Ok(None) => return Ok(None),
            Err(gap) if gap.is_pending() => return Err(gap),
            Err(gap) if is_merge => {
                return Ok(Some(Rendering { manifests: None, doubt: Some((gap, Hazards::ANY)), is_deployed: false }));
            }
            Err(gap) => gap,
        };
        let (is_as_compared, hazards, commits) = (self.is_as_compared(), self.hazards(), self.commits());
        let (is_as_compared, hazards, commits) = (is_as_compared?, hazards?, commits?);
        let is_deployed = is_as_compared && self.app.view.status.sync.status == Some(SyncStatus::Synced);
        if !is_deployed && let Some(manifests) = self.cached(&commits).if_readable()?.flatten() {
            return exact(manifests, is_deployed);
        }
        if !(is_deployed && hazards.is_empty()) {
            match self.rendered_here() {
                Ok(Some(manifests)) => return exact(manifests, is_deployed),
                Err(gap) if gap.is_pending() => return Err(gap),
                Err(gap) if gap.cause == Cause::Unavailable && why.cause == Cause::Unavailable => why = gap,
                Ok(None) | Err(_) => {}
            }
        }
        let manifests = if is_as_compared { Some(self.compared()?) } else { self.dry_run(&commits)? };
        Ok(Some(Rendering { manifests, doubt: Some((why, hazards)), is_deployed }))
    }

    /// What the user's own tools render. `None` if Argo CD will fail to.
    fn rendered_here(&self) -> Read<Option<Vec<Manifest>>> {
        let (App { view, json, .. }, is_merge) = (self.app, self.world.merge.is_some());
        let unrendered = |why: &dyn std::fmt::Display| Gap::unavailable(format_args!("not previewed, since {why}"));
        if self.is_plugins() {
            return Err(unrendered(&PLUGIN));
        }
        let revisions: Vec<_> = self.sources.iter().map(|source| source.target_revision.clone()).collect();
        let request = Request::new(self.world.snapshot, self.install, view, &json["spec"], &revisions)?;
        match &self.world.snapshot.ask(request)?.0 {
            Ok(outputs) => match outputs.iter().find_map(|it| it.doubt.as_ref()).filter(|_| !is_merge) {
                Some(doubt) => Err(unrendered(doubt)),
                None => self.placed(outputs.iter().flat_map(|it| &it.documents)).map(Some),
            },
            Err(Failure::Unknown(why)) => Err(unrendered(why)),
            // The repo-server may have other versions of the tools, or other options. A merge reports the failure itself.
            Err(failure) if !is_merge => Err(unrendered(&format_args!("it does not render here: {failure}"))),
            Err(_) => Ok(None),
        }
    }

    fn placed<'d>(&self, documents: impl Iterator<Item = &'d Document>) -> Read<Vec<Manifest>> {
        let body = |it: &Document| Body::Read(serde_json::from_str(it.json.get()).unwrap_or_default());
        Vec::from_iter(documents.map(|it| self.manifest(object_of(it), body(it)))).into_iter().collect()
    }

    /// A plugin can claim a folder by discovery, which only the status shows.
    fn is_plugins(&self) -> bool {
        let status = &self.app.view.status;
        status.source_types.iter().chain([&status.source_type]).any(|kind| kind == "Plugin")
    }

    fn plain(&self) -> Read<Option<Vec<Manifest>>> {
        let folders: Vec<_> = self.sources.iter().filter(|it| yields_manifests(it)).map(|it| self.folder(it)).collect();
        if folders.iter().any(|folder| matches!(folder, Ok(None))) {
            return Ok(None);
        }
        let declared = folders.into_iter().collect::<Read<Vec<_>>>()?.into_iter().flatten().flatten();
        let manifests: Vec<_> =
            declared.map(|(object, json)| self.manifest(object, Body::Read(json.clone()))).collect();
        manifests.into_iter().collect::<Read<_>>().map(Some)
    }

    /// `None` if its revision or its path does not exist.
    fn folder(&self, source: &Source) -> Read<Option<Vec<(ObjectRef, &Value)>>> {
        let unrendered = |why: &str| Gap::unavailable(format_args!("not previewed, since {why}"));
        let snapshot = self.world.snapshot;
        if !is_in_git(source) {
            return Err(unrendered("it has a source that is not in Git"));
        }
        let refs = refs(snapshot, &source.repo_url)?;
        let revision = refs.as_meant(&source.target_revision, &source.tag_prefix, self.install.release());
        if refs.resolve(&revision) == Resolution::Missing {
            return Ok(None);
        }
        let at = locate(snapshot, &source.repo_url, &revision)?;
        match snapshot.ask(ContentsOf(Folder::new(at, source, self.install.release())))? {
            Contents::NoSuchFolder => Ok(None),
            Contents::Listed { opaque: Some(why), .. } => Err(unrendered(why)),
            Contents::Listed { .. } if self.is_plugins() => Err(unrendered(PLUGIN)),
            Contents::Listed { objects, .. } => {
                Ok(Some(objects.iter().map(|it| (it.object.clone(), &it.manifest)).collect()))
            }
        }
    }

    /// Places a manifest as a sync would.
    fn manifest(&self, mut object: ObjectRef, body: Body) -> Read<Manifest> {
        let served =
            self.world.cluster(&self.site).and_then(|it| it.kind(object.group(), &object.kind)).if_readable()?;
        let is_listed_without = || {
            let mut listed = self.app.view.status.resources.iter();
            listed.any(|it| it.namespace.is_empty() && it.kind == *object.kind && it.group == *object.group())
        };
        let is_cluster_scoped = served.flatten().map_or_else(
            || kinds::is_cluster_scoped(object.group(), &object.kind) || is_listed_without(),
            |kind| !kind.namespaced,
        );
        if is_cluster_scoped {
            object.namespace.clear();
        } else if object.namespace.is_empty() {
            self.app.view.spec.destination.namespace.clone_into(&mut object.namespace);
        }
        let part = if let Body::Read(json) = &body { Part::of(&meta_of(json)) } else { Part::Resource };
        Ok(Manifest { place: Place { site: self.site.clone(), object }, part, body })
    }

    /// The commit or chart version of each source: from Git, else from a dry run of it, else as it is written.
    fn commits(&self) -> Read<Vec<String>> {
        let state = &self.app.json["status"]["operationState"];
        let written: Vec<&str> = self.sources.iter().map(|source| or_head(&source.target_revision)).collect();
        // Only Git could tell whether a branch has moved since the dry run of an earlier command.
        let is_of_this_run = state["operation"]["info"] == run_mark();
        let was_tried =
            is_of_this_run && self.is_fresh_dry_run(state) && revisions(&state["operation"]["sync"]) == written;
        let mut tried = revisions(&state["syncResult"]).into_iter().filter(|_| was_tried);
        let commits = self.sources.iter().map(|source| {
            let at = is_in_git(source).then(|| locate(self.world.snapshot, &source.repo_url, &source.target_revision));
            let located = at.map(ReadExt::if_readable).transpose()?.flatten().map(|at| at.commit().to_owned());
            Ok(located.or(tried.next()).unwrap_or_else(|| source.target_revision.clone()))
        });
        commits.collect()
    }

    fn cached(&self, commits: &[String]) -> Read<Option<Vec<Manifest>>> {
        let (spec, snapshot, home) = (&self.app.view.spec, self.world.snapshot, &self.install.home);
        let ([revision], true) = (commits, spec.sources.is_empty() && spec.source_hydrator.is_none()) else {
            return Ok(None);
        };
        let server = match spec.destination.server.as_str() {
            "" if spec.destination.is_in_cluster() => names::IN_CLUSTER_SERVER,
            "" => Clusters::of(snapshot, home)?.find(&spec.destination).map_or("", |cluster| &cluster.server),
            server => server,
        };
        let Private(manifests) = snapshot.ask(Rendered {
            home: home.clone(),
            tracking: self.install.tracking.clone(),
            instance: self.app.view.instance_name(home),
            revision: revision.clone(),
            server: server.to_owned(),
            namespace: spec.destination.namespace.clone(),
            source: source_hash(&self.app.json["spec"]["source"]),
        })?;
        let manifest = |json: &Value| {
            let meta = meta_of(json);
            let object = ObjectRef::new(text(&json["apiVersion"]), text(&json["kind"]), &meta.namespace, &meta.name);
            self.manifest(object, Body::Read(json.clone()))
        };
        manifests.as_ref().map(|all| all.iter().map(manifest).collect()).transpose()
    }

    /// Whether a record of the sources that Argo CD used differs from the spec in nothing but revisions.
    fn has_same_options(&self, record: &Value) -> bool {
        let unpinned = |holder| {
            let mut sources: Vec<Value> = whole_sources(holder).into_iter().cloned().collect();
            sources.iter_mut().for_each(|source| put(source, &["targetRevision"], Value::Null));
            Value::from(sources)
        };
        self.app.view.spec.source_hydrator.is_none() && is_alike(&unpinned(record), &unpinned(&self.app.json["spec"]))
    }

    /// Whether it will render what Argo CD last compared.
    fn is_as_compared(&self) -> Read<bool> {
        let (app, status) = (&self.app.view, &self.app.json["status"]);
        let compared = &status["sync"]["comparedTo"];
        if app.spec.source_hydrator.is_some() {
            let hydrated = &status["sourceHydrator"]["lastSuccessfulOperation"]["sourceHydrator"];
            return Ok(self.app.is_status_fresh && is_alike(hydrated, &self.app.json["spec"]["sourceHydrator"]));
        }
        let is_comparable = super::application::is_compared(app)
            && self.has_same_options(compared)
            && text(&compared["destination"]["namespace"]) == app.spec.destination.namespace;
        if !is_comparable {
            return Ok(false);
        }
        let then = pinned(&self.sources, app.status.sync.all_revisions());
        let names_revision = self.app.json["spec"].to_string().contains("_REVISION");
        let pairs = self.sources.iter().zip(&then).zip(app.status.sync.compared_to.all());
        let verdicts = pairs.map(|((now, then), written)| {
            // A commit that lands on a tracked branch is deployed whatever is done here.
            let is_tracked = self.app.is_status_fresh && now.target_revision == written.target_revision;
            if is_tracked || now.target_revision == then.target_revision {
                return Ok(true);
            }
            let (now, then) = (self.ingredients(now), self.ingredients(then));
            let same = now
                .if_readable()?
                .zip(then.if_readable()?)
                .map(|(now, then)| now.files.is_some() && now.files == then.files);
            Ok(same == Some(true) && !names_revision)
        });
        Ok(verdicts.collect::<Vec<Read<bool>>>().into_iter().collect::<Read<Vec<_>>>()?.into_iter().all(|same| same))
    }

    /// The last comparison. It leaves out the hooks, and without the cache it has only names.
    fn compared(&self) -> Read<Vec<Manifest>> {
        let app = &self.app.view;
        let desired = || app.status.resources.iter().filter(|it| !it.requires_pruning && !it.hook);
        let differs = desired().any(|it| it.status == Some(SyncStatus::OutOfSync));
        let ask = || self.world.snapshot.ask(Comparison { home: self.install.home.clone(), app: app.metadata.clone() });
        let cached = differs.then(ask).map(ReadExt::if_readable).transpose()?.flatten().and_then(|it| it.0.as_ref());
        let manifests = desired().map(|entry| {
            let mut namesakes =
                cached.into_iter().flatten().filter(|it| it.name == entry.name && entry.kind == *it.kind);
            let target = namesakes.find(|it| entry.namespace == *it.namespace && entry.group == *it.group);
            let target =
                target.and_then(|it| serde_json::from_str::<Value>(&it.target_state).ok()).filter(Value::is_object);
            let body = if entry.status == Some(SyncStatus::OutOfSync) {
                target.map_or(Body::Unread, Body::Read)
            } else {
                Body::AsLive
            };
            self.manifest(entry.reference(), body)
        });
        manifests.collect()
    }

    fn is_fresh_dry_run(&self, state: &Value) -> bool {
        let finished = text(&state["finishedAt"]).parse::<Timestamp>();
        state["phase"] == "Succeeded"
            && state["operation"]["sync"]["dryRun"] == true
            && finished.is_ok_and(|finished| self.world.snapshot.now().duration_since(finished) < FRESH)
            && self.has_same_options(&state["syncResult"])
    }

    /// What a dry run applied. Its list of prunes is not used, since that is empty when one of them needs approval.
    fn dry_run(&self, commits: &[String]) -> Read<Option<Vec<Manifest>>> {
        let state = &self.app.json["status"]["operationState"];
        let is_whole = state["operation"]["sync"]["resources"].is_null();
        let applied: Vec<_> = items(&state["syncResult"]["resources"]).filter(|it| it["status"] == "Synced").collect();
        if !self.is_fresh_dry_run(state)
            || !is_whole
            || revisions(&state["syncResult"]) != commits
            || applied.is_empty()
        {
            return Ok(None);
        }
        let manifests = applied.into_iter().map(|result| {
            let field = |key: &str| text(&result[key]);
            let api_version = kinds::api_version(field("group"), field("version"));
            let manifest = self.manifest(
                ObjectRef::new(&api_version, field("kind"), field("namespace"), field("name")),
                Body::Unread,
            )?;
            Ok(if field("hookType").is_empty() { manifest } else { Manifest { part: Part::SyncHook, ..manifest } })
        });
        manifests.collect::<Read<_>>().map(Some)
    }

    fn hazards(&self) -> Read<Hazards> {
        let options = serde_json::json!(whole_sources(&self.app.json["spec"])).to_string();
        let mut hazards = Hazards::in_text(&options);
        for ingredients in self.sources.iter().map(|source| self.ingredients(source)).collect::<Vec<_>>() {
            hazards.add(ingredients.if_readable()?.map_or(&Hazards::ANY, |found| &found.hazards));
        }
        Ok(hazards)
    }

    fn ingredients(&self, source: &Source) -> Read<&Ingredients> {
        if !is_in_git(source) || source.plugin.is_some() || self.is_plugins() {
            return Err(Gap::unavailable("its files are not all in Git"));
        }
        let mut paths = BTreeSet::from_iter(yields_manifests(source).then(|| clean_path(&source.path)));
        for user in whole_sources(&self.app.json["spec"]) {
            let (helm, is_own) = (&user["helm"], text(&user["path"]) == source.path);
            let files = items(&helm["valueFiles"]).chain(items(&helm["fileParameters"]).map(|it| &it["path"]));
            for file in files.chain(items(&user["kustomize"]["components"])).map(text) {
                let lent = file.strip_prefix('$').and_then(|file| file.split_once('/'));
                paths.extend(match lent {
                    _ if file.contains("://") => return Err(Gap::unavailable("it has remote values")),
                    // A glob or a variable could stand for any file.
                    _ if file.trim_start_matches('$').contains(['*', '?', '$']) => Some(String::new()),
                    Some((name, file)) => (name == source.ref_name).then(|| clean_path(file)),
                    None if file.starts_with('/') => is_own.then(|| clean_path(file)),
                    None => is_own.then(|| clean_path(&format!("{}/{file}", source.path))),
                });
            }
        }
        let at = locate(self.world.snapshot, &source.repo_url, &source.target_revision)?;
        self.world.snapshot.ask(IngredientsOf(at, paths)).map(|Private(ingredients)| ingredients)
    }
}
