//! A Kustomize source. Kustomize has no offline switch and no sandbox, so every kustomization is read first, and it is
//! given only the copy that was vetted.

mod edits;
mod inflation;
mod remote;

use std::path::Path;
use std::sync::Arc;

use argo_git::{Commit, clean_path};
use argo_model::json::text;
use argo_model::names::KUSTOMIZATIONS;
use serde_json::Value;

use self::remote::Remote;
use crate::gatherer::{Gatherer, Mount, folded};
use crate::helm::Told;
use crate::process::Process;
use crate::recipe::Task;
use crate::signs::Signs;
use crate::{Cluster, Failure, Renderer};

/// The fields whose items are files, folders or URLs.
const PARTS: [&str; 3] = ["resources", "bases", "components"];
/// The fields whose items configure a generator or a transformer.
const PLUGINS: [&str; 3] = ["generators", "transformers", "validators"];
/// The fields that name a file, wherever they stand in a kustomization or in a built-in plugin's settings.
const FILES: [&str; 9] =
    ["configurations", "crds", "env", "envs", "files", "patchesstrategicmerge", "path", "paths", "targetfilepath"];
/// The fields below which a `path` leads to a field of an object, or is the user's own data.
const NO_FILES: [&str; 9] = [
    "annotations",
    "commonannotations",
    "commonlabels",
    "fields",
    "fieldspecs",
    "helmcharts",
    "labels",
    "metadata",
    "options",
];
/// More kustomizations than this in one source are a remote base that includes itself.
const MOST_KUSTOMIZATIONS: usize = 2000;

/// One of the two `kustomize.buildOptions` that are honoured. Each is assumed wherever a source needs it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum BuildOption {
    /// It inflates a chart.
    EnableHelm,
    /// It reads a file above a kustomization's folder.
    NoLoadRestrictions,
}

impl BuildOption {
    /// As it is written in argocd-cm.
    pub fn flag(self) -> &'static str {
        match self {
            Self::EnableHelm => "--enable-helm",
            Self::NoLoadRestrictions => "--load-restrictor=LoadRestrictionsNone",
        }
    }
}

/// A run of `kustomize build`.
#[derive(Debug, Default)]
pub(crate) struct Build {
    /// The kustomization's folder in the copy.
    pub(crate) folder: String,
    pub(crate) told: Told,
    pub(crate) hides_cluster: bool,
    /// Whether it names a file by its URL.
    pub(crate) fetches: bool,
}

/// A kustomization that is still to be read.
struct Pending {
    mount: Mount,
    folder: String,
    /// Whether its resources are the settings of plugins.
    holds_plugins: bool,
}

#[derive(Default)]
struct Walk {
    waiting: Vec<Pending>,
    fetches: bool,
}

impl Gatherer<'_> {
    /// Takes a kustomization and all that it builds on. `options` is the source's `kustomize`.
    pub async fn kustomize(&mut self, commit: &Arc<Commit>, folder: &str, options: &Value) {
        let mount = Mount::own(commit);
        let fetches = self.walk(&mount, folder, options).await;
        let (told, hides_cluster) = (Told::of(options), self.environment.habits.hides_cluster_from_kustomize);
        self.recipe.task = Task::Kustomize(Build { folder: mount.copy_of(folder), told, hides_cluster, fetches });
    }

    /// Takes what a kustomization builds on, if the folder has one.
    pub(crate) async fn add_kustomization(&mut self, mount: &Mount, folder: &str) {
        self.walk(mount, folder, &Value::Null).await;
    }

    async fn walk(&mut self, mount: &Mount, folder: &str, mut options: &Value) -> bool {
        let mut walk = Walk::default();
        walk.waiting.push(Pending { mount: mount.clone(), folder: folder.to_owned(), holds_plugins: false });
        let mut seen = std::collections::BTreeSet::new();
        while let Some(next) = walk.waiting.pop() {
            if seen.len() == MOST_KUSTOMIZATIONS {
                self.hinder(Failure::unknown(format_args!("it builds on over {MOST_KUSTOMIZATIONS} kustomizations")));
                break;
            } else if seen.insert((next.mount.copy_of(&next.folder), next.holds_plugins)) {
                self.take(&next, std::mem::replace(&mut options, &Value::Null), &mut walk).await;
            }
        }
        walk.fetches
    }

    async fn take(&mut self, this: &Pending, options: &Value, walk: &mut Walk) -> Option<()> {
        let Pending { mount, folder, .. } = this;
        let is_there = |name: &&&str| mount.commit.tree.get(&clean_path(&format!("{folder}/{name}"))).is_some();
        let Some(name) = KUSTOMIZATIONS.iter().find(is_there) else {
            self.hinder(Failure::broken(format_args!("the folder {folder} has no kustomization.yaml")));
            return None;
        };
        let file = self.locate(mount, folder, name)?;
        self.add_file(mount, &file);
        let mut kustomization = self.parse(mount, &file).await?;
        let exists = |path: &str| mount.commit.tree.get(&clean_path(&format!("{folder}/{path}"))).is_some();
        if let Err(reason) = edits::apply(&mut kustomization, options, &self.environment, exists) {
            self.hinder(mount.fault(&file, 1, reason));
        }
        self.add_named_files(this, &file, &kustomization, walk).await;
        for (key, value) in kustomization.as_object_mut().into_iter().flatten() {
            let key = folded(key);
            let is_plugins = PLUGINS.contains(&&*key);
            let is_plain = ["apiversion", "kind", "resources"].contains(&&*key);
            if key == "helmchartinflationgenerator" || this.holds_plugins && !is_plain {
                self.hinder(Failure::unknown(format_args!(
                    "{file} has a generator or a transformer that cannot be vetted"
                )));
            }
            for entry in value.as_array_mut().into_iter().flatten().filter(|_| is_plugins || PARTS.contains(&&*key)) {
                self.add_part(this, &file, entry, is_plugins || this.holds_plugins, walk).await;
            }
        }
        self.add_charts(this, &file, &mut kustomization, walk).await;
        self.add_text(&mount.copy_of(&file), kustomization.to_string());
        Some(())
    }

    /// Takes a resource, a base, a component or a plugin's settings. A remote base is fetched into the copy.
    async fn add_part(
        &mut self,
        this: &Pending,
        file: &str,
        entry: &mut Value,
        is_plugins: bool,
        walk: &mut Walk,
    ) -> Option<()> {
        let (Pending { mount, folder, .. }, written) = (this, text(entry).to_owned());
        if is_plugins && written.contains(['\n', '{']) {
            self.add_plugins(this, file, written.as_bytes(), walk).await;
            return None;
        }
        if let Some(remote) = Remote::parse(&written).filter(|_| !is_plugins) {
            let fetched = self.remotes.commit(&remote.repo, &remote.revision, &remote.revision).await;
            let commit = fetched.map_err(|error| self.hinder(Failure::unfetched(&remote.repo, &error))).ok()?;
            let there = Mount { commit, at: remote.folder_in_copy() };
            let base = self.locate(&there, "", &remote.path)?;
            let up = "../".repeat(mount.copy_of(folder).split('/').count());
            *entry = format!("{up}{}", there.copy_of(&base)).into();
            walk.waiting.push(Pending { mount: there, folder: base, holds_plugins: false });
            return None;
        } else if is_plugins && written.contains("://") {
            self.hinder(Failure::unknown(format_args!("{file} takes a generator or a transformer from a URL")));
            return None;
        }
        let path = self.add_named_file(this, file, &written, walk).await?;
        if mount.is_folder(&path) {
            walk.waiting.push(Pending { mount: mount.clone(), folder: path, holds_plugins: is_plugins });
        } else if is_plugins {
            let settings = self.read(mount, &path).await?;
            self.add_plugins(this, &path, &settings, walk).await;
        }
        Some(())
    }

    /// Only Kustomize's own generators and transformers are run, and of those not the one that starts Helm.
    async fn add_plugins(&mut self, this: &Pending, file: &str, settings: &[u8], walk: &mut Walk) {
        let loaded = argo_files::parse(file, settings).ok().filter(|loaded| loaded.passed_over.is_empty());
        let Some(loaded) = loaded else {
            return self.hinder(Failure::unknown(format_args!(
                "{file} has a generator or a transformer that cannot be vetted"
            )));
        };
        for plugin in loaded.documents {
            if plugin.api_version != "builtin" || plugin.kind.starts_with("Helm") {
                self.hinder(Failure::unknown(format_args!(
                    "{file} asks Kustomize to run {}, which is never done",
                    plugin.kind
                )));
            }
            self.add_named_files(this, file, &serde_json::from_str(plugin.json.get()).unwrap_or_default(), walk).await;
        }
    }

    async fn add_named_files(&mut self, this: &Pending, file: &str, settings: &Value, walk: &mut Walk) {
        let mut named = Vec::new();
        named_files("", settings, &mut named);
        for written in named {
            self.add_named_file(this, file, written, walk).await;
        }
    }

    /// Returns its path, unless it is a URL or does not exist.
    async fn add_named_file(&mut self, this: &Pending, file: &str, written: &str, walk: &mut Walk) -> Option<String> {
        let Pending { mount, folder, .. } = this;
        if written.contains("://") {
            walk.fetches |= self.may_fetch(written, &["https", "http"]).await;
            return None;
        }
        let path = self.locate(mount, folder, written)?;
        if mount.commit.tree.get(&path).is_none() {
            let lines = self.read(mount, file).await.unwrap_or_default();
            let line = String::from_utf8_lossy(&lines).lines().position(|line| line.contains(written));
            // Where a literal was meant, what follows `KEY=` is no path.
            let is_value =
                String::from_utf8_lossy(&lines).contains(&format!("={written}")) || path.contains([' ', '=', ':']);
            let shown = if is_value { argo_model::Redacted::new(written).to_string() } else { path };
            self.hinder(mount.fault(
                file,
                line.unwrap_or(0) + 1,
                format!("{file} names {shown}, which does not exist"),
            ));
            return None;
        }
        self.add_file(mount, &path);
        if !mount.is_folder(&path) && !folder.is_empty() && !path.starts_with(&format!("{folder}/")) {
            self.recipe.build_options.insert(BuildOption::NoLoadRestrictions);
        }
        Some(path)
    }
}

/// Every text that Kustomize would load as a file. `key` is the field that `value` is in.
fn named_files<'v>(key: &str, value: &'v Value, named: &mut Vec<&'v str>) {
    match value {
        Value::Object(all) => {
            let all = all.iter().map(|(key, value)| (folded(key), value));
            all.filter(|(key, _)| !NO_FILES.contains(&&**key)).for_each(|(key, value)| named_files(&key, value, named));
        }
        Value::Array(all) => all.iter().for_each(|item| named_files(key, item, named)),
        Value::String(written) if FILES.contains(&key) && !written.is_empty() => match written.split_once('=') {
            Some((_, path)) if key == "files" => named.push(path),
            _ if matches!(key, "patchesstrategicmerge" | "paths") && written.contains(['\n', '{']) => {}
            _ => named.push(written),
        },
        _ => {}
    }
}

impl Build {
    /// Kustomize's output, or its raw complaint.
    pub(crate) async fn run(
        &self,
        renderer: &Renderer,
        stage: &Path,
        options: impl Iterator<Item = BuildOption>,
        signs: &Signs,
        cluster: Option<&Cluster>,
    ) -> Result<Result<Vec<u8>, String>, Failure> {
        let (program, verb) = renderer.kustomize()?;
        let mut arguments = vec![verb.to_owned(), format!("./{}", self.folder)];
        for option in options {
            arguments.push(option.flag().to_owned());
            if option == BuildOption::EnableHelm {
                if signs.has_outward_schema {
                    return Err(Failure::unknown(
                        "the schema of a chart that it inflates refers to other files or hosts",
                    ));
                }
                arguments.push(format!("--helm-command={}", renderer.helm()?.display()));
                arguments.extend(self.told.flags("helm-", cluster).into_iter().filter(|_| !self.hides_cluster));
            }
        }
        Process { program, folder: stage, home: renderer.home()?, fetches: self.fetches }.run(&arguments).await
    }
}
