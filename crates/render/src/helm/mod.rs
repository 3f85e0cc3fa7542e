//! A Helm source: its chart, with its dependencies, and the command that renders it.

mod values;

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use argo_git::Commit;
use argo_model::json::{items, text};
use serde_json::Value;

pub use self::values::Lender;
use crate::charts::SCHEMES;
use crate::gatherer::{Gatherer, Mount, fields};
use crate::process::Process;
use crate::recipe::Task;
use crate::signs::Signs;
use crate::{Cluster, Failure, Renderer};

/// What a chart is told where no cluster says. Helm's own default depends on how it was built.
const ASSUMED_KUBERNETES: &str = "1.34.0";

/// A run of `helm template`.
#[derive(Debug, Default)]
pub(crate) struct Template {
    /// The chart's folder in the copy.
    pub(crate) chart: String,
    /// Each is `--NAME=VALUE`, so that no value can become a flag. Paths start at the top of the copy.
    flags: Vec<String>,
    pub(crate) told: Told,
    /// Set if a dependency is missing: the servers that they come from.
    dependencies: Option<BTreeSet<String>>,
    pub(crate) fetches_values: bool,
}

/// What a source says of the cluster, in the place of the cluster itself.
#[derive(Debug, Default)]
pub(crate) struct Told(Cluster);

impl Told {
    pub(crate) fn of(options: &Value) -> Self {
        let api_versions = items(&options["apiVersions"]).map(|it| text(it).to_owned()).collect();
        Self(Cluster { version: text(&options["kubeVersion"]).to_owned(), api_versions })
    }

    pub(crate) fn has_apis(&self) -> bool {
        !self.0.api_versions.is_empty()
    }

    pub(crate) fn has_version(&self) -> bool {
        !self.0.version.is_empty()
    }

    /// Helm's flags, each name led by `prefix`.
    pub(crate) fn flags(&self, prefix: &str, cluster: Option<&Cluster>) -> Vec<String> {
        let version = if self.has_version() { Some(&self.0) } else { cluster };
        let apis = if self.has_apis() { Some(&self.0) } else { cluster }.into_iter().flat_map(|it| &it.api_versions);
        let version = format!("--{prefix}kube-version={}", version.map_or(ASSUMED_KUBERNETES, |it| &it.version));
        apis.map(|api| format!("--{prefix}api-versions={api}")).chain([version]).collect()
    }
}

impl Gatherer<'_> {
    /// Takes a chart, if it could be had, and its values. `options` is the source's `helm`.
    pub async fn helm(&mut self, chart: Option<(&Arc<Commit>, &str)>, options: &Value, lenders: &[Lender]) {
        let chart = chart.map(|(commit, folder)| (Mount::own(commit), folder));
        let or =
            |key: &str, default: &str| options[key].as_str().filter(|it| !it.is_empty()).unwrap_or(default).to_owned();
        let (release, namespace) =
            (or("releaseName", &self.environment.app), or("namespace", &self.environment.namespace));
        if release.contains("{{") {
            self.hinder(Failure::unknown("its release name is a template"));
        }
        let mut template = Template { told: Told::of(options), ..Template::default() };
        template.flags.push(format!("--name-template={release}"));
        template.flags.extend((!namespace.is_empty()).then(|| format!("--namespace={namespace}")));
        template.flags.extend((options["skipCrds"] != true).then(|| "--include-crds".to_owned()));
        for (option, flag) in [("skipTests", "--skip-tests"), ("skipSchemaValidation", "--skip-schema-validation")] {
            template.flags.extend((options[option] == true).then(|| flag.to_owned()));
        }
        self.add_values(chart.as_ref().map(|(mount, folder)| (mount, *folder)), options, lenders, &mut template).await;
        if let Some((mount, folder)) = chart {
            template.chart = mount.copy_of(folder);
            template.dependencies = self.add_chart(&mount, folder, true).await;
        }
        self.recipe.task = Task::Helm(template);
    }

    /// Takes a chart and, if one of its dependencies is missing, those that lie beside it. Returns the servers of the rest.
    pub(crate) async fn add_chart(&mut self, mount: &Mount, folder: &str, may_fetch: bool) -> Option<BTreeSet<String>> {
        self.add_folder(mount, folder);
        let wanted = self.dependencies(mount, folder, ["Chart.yaml", "requirements.yaml"]).await;
        let mut present = BTreeSet::new();
        let charts = self.locate(mount, folder, "charts")?;
        for (path, name, _) in mount.commit.tree.below(&charts).filter(|(_, name, _)| !name.contains('/')) {
            let index = self.locate(mount, path, "Chart.yaml")?;
            present.insert(self.parse(mount, &index).await.map_or(name.to_owned(), |it| text(&it["name"]).to_owned()));
        }
        let is_packed = |file: &String, name: &str| {
            let version = file.strip_prefix(name).and_then(|rest| rest.strip_prefix('-')).unwrap_or_default();
            version.trim_start_matches('v').starts_with(|c: char| c.is_ascii_digit())
        };
        if wanted.iter().all(|(name, _)| present.iter().any(|it| it == name || is_packed(it, name))) {
            return None;
        }
        let locked = self.dependencies(mount, folder, ["Chart.lock", "requirements.lock"]).await;
        let mut servers = BTreeSet::new();
        for (_, repo) in wanted.into_iter().chain(locked).filter(|(_, repo)| !repo.is_empty()) {
            match repo.strip_prefix("file://") {
                Some(path) => self.locate(mount, folder, path).into_iter().for_each(|it| self.add_folder(mount, &it)),
                None if may_fetch && self.may_fetch(&repo, &SCHEMES).await => drop(servers.insert(repo)),
                None => {}
            }
        }
        Some(servers)
    }

    /// The name and the repository of each dependency in some files of a chart.
    async fn dependencies(&mut self, mount: &Mount, folder: &str, files: [&str; 2]) -> Vec<(String, String)> {
        let mut found = Vec::new();
        for name in files {
            let Some(file) = self.locate(mount, folder, name) else { continue };
            let index = self.parse(mount, &file).await.unwrap_or_default();
            for dependency in fields(&index, "dependencies").flat_map(items) {
                let repos = fields(dependency, "repository").map(text).chain([""]);
                found.extend(repos.map(|repo| (text(&dependency["name"]).to_owned(), repo.to_owned())));
            }
        }
        found
    }
}

impl Template {
    /// Helm's output, or its raw complaint.
    pub(crate) async fn run(
        &self,
        renderer: &Renderer,
        stage: &Path,
        signs: &Signs,
        cluster: Option<&Cluster>,
    ) -> Result<Result<Vec<u8>, String>, Failure> {
        if let Some(servers) = &self.dependencies
            && let Err(complaint) = renderer.build_dependencies(&stage.join(&self.chart), servers).await?
        {
            return Ok(Err(complaint));
        }
        let mut arguments = vec!["template".to_owned(), format!("./{}", self.chart)];
        arguments.extend(self.flags.iter().cloned().chain(self.told.flags("", cluster)));
        // What has just been fetched has not been looked at.
        let is_unvetted = self.dependencies.as_ref().is_some_and(|servers| !servers.is_empty());
        arguments.extend((signs.has_outward_schema || is_unvetted).then(|| "--skip-schema-validation".to_owned()));
        let (program, home) = (renderer.helm()?, renderer.home()?);
        Process { program, folder: stage, home, fetches: self.fetches_values }.run(&arguments).await
    }
}
