//! What a move must also mind when it changes the name: all that Argo CD derives from an Application's name.

use argo_git::{Entry, clean_path};
use argo_model::application::{Source, SyncStatus};
use argo_model::text::list;
use argo_model::tracking::{Method, label_value};
use argo_model::{Application, KindView};
use argo_plan::{Change, Plan, Target};
use argo_report::Fix;
use argo_rules::commands;
use argo_snapshot::{Fetch, Query, Read, ReadExt};
use argocd::source::inputs::join;
use argocd::source::{At, is_in_git, locate, made_up, yields_manifests};
use argocd::{Install, instance_of};

use super::keepers::{Wish, keeper};
use super::marks::instance_in;
use super::original::Original;
use crate::fleet::Fleet;

pub(super) struct Rename<'r, 'a> {
    pub(super) fleet: &'r Fleet<'a>,
    pub(super) install: &'r Install<'r>,
    pub(super) app: &'r Application,
    pub(super) target: &'r Target,
}

impl Rename<'_, '_> {
    /// Why the copy could not be made, or would not deploy what the original does.
    pub(super) fn obstacle(&self, original: &Original, is_taken: bool) -> Read<Option<Fix>> {
        let (app, object, copy) = (self.app, self.app.reference(), self.target.reference());
        let (old, new) = (instance_of(app, self.install), instance_in(self.install, &copy));
        let (keeper, overrides) =
            (keeper(self.fleet, &object, &app.metadata, Wish::Name(&copy.name)), self.lost_overrides(&old, &new));
        let project = self.install.project(self.fleet.snapshot, app.spec.project_name()).if_readable()?.flatten();
        let windows = project.map(|project| project.windows_escaped(app, &copy.name)).transpose()?.unwrap_or_default();
        let (keeper, overrides) = (keeper?, overrides?);
        let explain = |reason: String| Fix::new(reason).command(commands::explain(&object, ""));
        let is_watched = !self.fleet.is_stray(app);
        let is_label_a_mark = matches!(self.install.tracking.method, Method::Label | Method::Unknown);

        Ok(Some(match app.status.sync.status {
            _ if app.metadata.is_terminating() => Fix::new(format!("{object} is being deleted, so it is not renamed.")),
            _ if is_taken => Fix::new(format!("There already is an {copy}. Choose another name.")),
            _ if keeper.is_some() => return Ok(keeper),
            _ if is_label_a_mark && label_value(&new) != new => Fix::new(format!(
                "{new} is too long for the label by which Argo CD may track resources. Choose a shorter name."
            )),
            _ if original.uses_own_name => Fix::new(format!(
                "{object} uses $ARGOCD_APP_NAME, so it would render differently. Write {old} in its place first."
            )),
            _ if !overrides.is_empty() => Fix::new(format!(
                "{object} takes settings from {}, which Argo CD finds by the app's name. \
                 First commit a copy beside it, named {}.",
                list(overrides, 3),
                override_file(&new)
            )),
            _ if !windows.is_empty() => Fix::new(format!(
                "As {0} it would escape a sync window of the project {1}: {2}. First add {0} to that window's applications.",
                copy.name,
                app.spec.project_name(),
                list(windows, 3)
            )),
            _ if !is_watched => return Ok(None),
            _ if app.operation.is_some() => explain(format!("A sync of {object} is under way. Let it end first.")),
            None | Some(SyncStatus::Unknown) => explain(format!(
                "Argo CD cannot compare {object}, so nothing could show that its copy deploys the same."
            )),
            Some(SyncStatus::OutOfSync) if app.spec.auto_sync().is_some() => explain(format!(
                "{object} is OutOfSync, and the auto-sync of a copy would deploy the difference. Settle that first."
            )),
            Some(SyncStatus::OutOfSync) => return Ok(None),
            Some(SyncStatus::Synced) => return self.made_up_values(),
        }))
    }

    /// Where it cannot be rendered here, the copy is held back until it is Synced.
    fn made_up_values(&self) -> Read<Option<Fix>> {
        let (snapshot, own) = (self.fleet.snapshot, &self.app.spec.ignore_differences);
        let shared = self.install.shared_ignores(snapshot).if_readable();
        let all = made_up(snapshot, self.install, self.app).if_readable()?.unwrap_or_default();
        let rules = own.iter().chain(shared?.unwrap_or_default());
        let mut objects: Vec<_> = all.into_iter().map(|it| it.object).collect();
        objects.retain(|object| !rules.clone().any(|rule| rule.selects(object)));
        Ok((!objects.is_empty()).then(|| {
Fix::new(format!(
                "Each render of {} gives {} other values, so its copy would be OutOfSync, and a sync would replace them. \
                 First pin those values, or list the fields in ignoreDifferences with RespectIgnoreDifferences=true.",
                self.app.reference(),
                list(objects, 3)
            ))
        }))
    }

    /// What the copy needs in order to render the same. The plan is told what does not carry over.
    pub(super) fn changes(&self, plan: &mut Plan) -> Read<Vec<Change>> {
        let (app, name) = (self.app, &self.app.metadata.name);
        let mut pins = Vec::new();
        for (position, source) in app.spec.effective_sources().iter().enumerate() {
            let tool = if app.spec.sources.is_empty() {
                Some(&app.status.source_type)
            } else {
                app.status.source_types.get(position)
            };
            let is_chart = match tool.map_or("", String::as_str) {
                "" => {
                    source.helm.is_some() || !source.chart.is_empty() || self.file_id(source, "Chart.yaml")?.is_some()
                }
                tool => tool == "Helm",
            };
            let is_named = source.helm.as_ref().is_some_and(|helm| !helm.release_name.is_empty());
            let field = match (&app.spec.source_hydrator, app.spec.sources.is_empty()) {
                (Some(_), _) => "sourceHydrator/drySource".to_owned(),
                (None, true) => "source".to_owned(),
                (None, false) => format!("sources/{position}"),
            };
            if is_chart && !is_named && yields_manifests(source) {
                pins.push(Change::put(format!("/spec/{field}/helm/releaseName"), name.as_str()));
            }
        }
        if !pins.is_empty() {
            plan.note(format!(
                "A Helm release is named after its app, so the copy gets helm.releaseName: {name}. Keep that."
            ));
        }
        plan.note(format!(
            "Its history of syncs stays behind. RBAC rules, alerts and pipelines that name {name} need the name {}.",
            self.target.name
        ));
        Ok(pins)
    }

    /// The files that override its settings under the old instance name, and have no twin under the new.
    fn lost_overrides(&self, old: &str, new: &str) -> Read<Vec<String>> {
        let mut lost = Vec::new();
        for source in self.app.spec.effective_sources().iter().filter(|source| yields_manifests(source)) {
            let [old, new] = [old, new].map(override_file);
            let (before, after) = (self.file_id(source, &old), self.file_id(source, &new));
            if before?.is_some_and(|before| !matches!(&after, Ok(Some(after)) if *after == before)) {
                lost.push(join(&clean_path(&source.path), &old));
            }
        }
        Ok(lost)
    }

    /// `None` too if Git cannot be read. The copy is held back until it is Synced, which catches what is missed here.
    fn file_id(&self, source: &Source, name: &str) -> Read<Option<&String>> {
        if !is_in_git(source) {
            return Ok(None);
        }
        let (snapshot, path) = (self.fleet.snapshot, join(&clean_path(&source.path), name));
        let id = locate(snapshot, &source.repo_url, &source.target_revision)
            .and_then(|at| snapshot.ask(FileId { at, path }));
        Ok(id.if_readable()?.and_then(Option::as_ref))
    }
}

fn override_file(instance: &str) -> String {
    format!(".argocd-source-{instance}.yaml")
}

/// Asks for the object id of a file, which two files share only if they hold the same.
struct FileId {
    at: At,
    path: String,
}

impl Query for FileId {
    type Answer = Option<String>;

    fn key(&self) -> String {
        format!("git id of /{} in {}", self.path, self.at.key())
    }

    async fn fetch(&self, from: Fetch<'_>) -> Read<Self::Answer> {
        Ok(if let Some(Entry::File(id)) = self.at.fetch(from).await?.tree.get(&self.path) {
            Some(id.clone())
        } else {
            None
        })
    }
}
