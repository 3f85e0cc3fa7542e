//! One look at every file, for whatever may be a root or one of Argo CD's settings.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::rc::Rc;

use argo_files::{Document, FileError};
use argo_git::{Commit, Entry, Remotes, clean_path};
use argo_model::diff::all_leaves;
use argo_model::json::{items, text};
use argo_model::names::KUSTOMIZATIONS;
use argocd::source::folder::is_manifest;
use argocd::source::inputs::{join, within};
use serde_json::Value;

use crate::config::{self, Config};
use crate::node::{is_maker, is_setting, meant_kind};

const TEMPLATE_ENDINGS: [&str; 8] = [".gotmpl", ".j2", ".jinja", ".jsonnet", ".template", ".tftpl", ".tmpl", ".tpl"];
/// How many files are in memory at once.
const BATCH: usize = 512;

#[derive(Default)]
pub(crate) struct Scan {
    /// The apps, sets and settings in the files that no kustomization names.
    pub(crate) loose: Vec<Document>,
    /// The kustomizations that nothing builds on, and that take in such objects; and the charts that deploy themselves.
    pub(crate) builds: Vec<Build>,
    /// Each file of apps or sets that a kustomization takes in, with those objects.
    pub(crate) listed: BTreeMap<String, Vec<Document>>,
    /// The folders that have a kustomization, each with whether that takes in an app or a set.
    pub(crate) kustomized: BTreeMap<String, bool>,
    /// The kustomizations that may change an app which they take in.
    pub(crate) patching: BTreeSet<String>,
    /// The files that are templates of apps or sets.
    pub(crate) templates: Vec<String>,
    /// Those that look like manifests of them, and do not parse.
    pub(crate) broken: Vec<FileError>,
    /// Each repository that is named, with the fixed start of the path that is named beside it.
    pub(crate) repos: Vec<(String, String)>,
    /// The globs by which the plugins that are configured here claim a folder.
    pub(crate) discoveries: Vec<String>,
}

pub(crate) struct Build {
    pub(crate) file: String,
    /// Whether it takes in an app or a set, and not only settings.
    pub(crate) makes_apps: bool,
}

/// What one file holds, wherever it lies.
#[derive(Default)]
struct Facts {
    names_apps: bool,
    may_patch_apps: bool,
    /// Each `path` in a file that names apps.
    paths: Vec<String>,
    is_template: bool,
    documents: Vec<Document>,
    error: Option<FileError>,
    /// For a kustomization: whether it is a component, and each text in it that may be a path.
    kustomization: Option<(bool, Vec<String>)>,
    repos: Vec<(String, String)>,
    discoveries: Vec<String>,
}

/// Reads a file that two sides share only once.
pub(crate) struct Scanner<'r> {
    remotes: &'r Remotes,
    /// By path and object id.
    known: HashMap<(String, String), Rc<Facts>>,
}

impl<'r> Scanner<'r> {
    pub(crate) fn new(remotes: &'r Remotes) -> Self {
        Self { remotes, known: HashMap::new() }
    }

    pub(crate) async fn scan(&mut self, files: &Commit, config: &Config) -> anyhow::Result<Scan> {
        let is_wanted = |path: &str| {
            let is_text =
                is_manifest(path) || is_kustomization(path) || TEMPLATE_ENDINGS.iter().any(|it| path.ends_with(it));
            is_text && path != config::FILE && !path.starts_with(".github/") && !config.excludes(path)
        };
        let wanted = files.tree.below("").filter_map(|(path, _, entry)| match entry {
            Entry::File(id) if is_wanted(path) => Some((path.to_owned(), id.clone())),
            _ => None,
        });
        let wanted: Vec<_> = wanted.collect();
        for batch in Vec::from_iter(wanted.iter().filter(|it| !self.known.contains_key(*it))).chunks(BATCH) {
            let ids: Vec<&str> = batch.iter().map(|(_, id)| id.as_str()).collect();
            let read = batch.iter().zip(self.remotes.read(files, &ids).await?);
            self.known.extend(read.map(|(key, bytes)| ((*key).clone(), Rc::new(Facts::of(&key.0, &bytes)))));
        }
        let facts = wanted.iter().filter_map(|key| Some((key.0.as_str(), &**self.known.get(key)?)));
        Ok(Scan::of(files, &facts.collect()))
    }
}

impl Facts {
    fn of(path: &str, bytes: &[u8]) -> Self {
        let (content, mut facts) = (String::from_utf8_lossy(bytes), Self::default());
        let values = |key: &'static str| {
            let lines = content.lines().filter(|line| !line.trim_start().starts_with('#'));
            let rests = lines.filter_map(move |line| line.split_once(key)?.1.trim_start_matches('"').strip_prefix(':'));
            rests.map(|rest| rest.split([',', '#']).next().unwrap_or(rest).trim().trim_matches(['"', '\'', '}', ' ']))
        };
        if is_kustomization(path) {
            let parsed = argo_files::parse_value(&content).unwrap_or_default();
            let leaves = all_leaves(&parsed).into_iter().flat_map(|(_, it)| items(it).chain([it]));
            let paths = leaves.filter_map(Value::as_str).filter(|it| !it.is_empty() && !it.contains(['\n', ':']));
            facts.kustomization = Some((parsed["kind"] == "Component", paths.map(str::to_owned).collect()));
            // It may patch apps that a chart or a remote base makes.
            facts.names_apps = values("kind").any(is_maker_kind);
            facts.may_patch_apps =
                facts.names_apps || ["replacements", "transformers", "vars"].iter().any(|it| !parsed[it].is_null());
            return facts;
        }
        if content.contains("discover:") && ["ConfigManagementPlugin", "cmp:"].iter().any(|it| content.contains(it)) {
            facts.discoveries = values("fileName").chain(values("glob")).map(clean_path).collect();
        }
        let is_argo_cds = content.contains("argoproj.io/v1alpha1");
        facts.names_apps = is_argo_cds && values("kind").any(is_maker_kind);
        facts.paths = values("path").filter(|_| facts.names_apps).map(clean_path).collect();
        if !is_argo_cds
            && ![argocd::SETTINGS, argo_model::names::SECRET_TYPE, "part-of: argocd"]
                .iter()
                .any(|it| content.contains(it))
        {
            return facts;
        }
        match argo_files::parse(path, bytes) {
            Ok(loaded) if is_manifest(path) => facts.documents = loaded.documents,
            Err(error) if is_manifest(path) && !["{{", "{%", "${"].iter().any(|it| content.contains(it)) => {
                facts.error = Some(error)
            }
            _ => facts.is_template = true,
        }
        if let Some((Document { origin, kind, .. }, meant)) =
            facts.documents.iter().find_map(|it| Some((it, meant_kind(it)?)))
        {
            let reason = format!("No cluster has the kind {kind}; {meant} may be meant.");
            facts.error = Some(FileError { file: origin.file.clone(), line: Some(origin.line), reason });
            facts.names_apps = true;
        }
        facts.documents.retain(|it| is_maker(it) || is_setting(it));
        for maker in facts.documents.iter().filter(|it| is_maker(it)) {
            add_repos(&serde_json::from_str(maker.json.get()).unwrap_or_default(), &mut facts.repos);
        }
        facts
    }
}

fn is_maker_kind(kind: &str) -> bool {
    matches!(kind, "Application" | "ApplicationSet")
}

fn add_repos(value: &Value, repos: &mut Vec<(String, String)>) {
    if let Some(repo) = value["repoURL"].as_str() {
        let patterns = items(&value["directories"]).chain(items(&value["files"])).chain([value]);
        repos.extend(patterns.map(|it| (repo.to_owned(), fixed_start(text(&it["path"])))));
    }
    let fields = value.as_object().into_iter().flat_map(|fields| fields.values());
    items(value).chain(fields).for_each(|inner| add_repos(inner, repos));
}

/// The folders of a path up to its first placeholder or wildcard.
pub(crate) fn fixed_start(path: &str) -> String {
    clean_path(&Vec::from_iter(path.split('/').take_while(|part| !part.contains(['*', '{', '?']))).join("/"))
}

impl Scan {
    /// Whether a kustomization of apps lies above a folder, though below the top.
    pub(crate) fn is_below_apps(&self, folder: &str) -> bool {
        folder.rmatch_indices('/').any(|(end, _)| self.kustomized.get(folder.split_at(end).0) == Some(&true))
    }

    fn of(files: &Commit, facts: &BTreeMap<&str, &Facts>) -> Self {
        let mut scan = Self::default();
        // Each kustomization's file, with the files and the other kustomizations that it names.
        let mut parts = BTreeMap::<&str, Vec<String>>::new();
        for (file, (_, paths)) in facts.iter().filter_map(|(file, it)| Some((*file, it.kustomization.as_ref()?))) {
            let paths = paths.iter().filter_map(|path| files.tree.resolve(&join(folder_of(file), path)));
            let named =
                paths.flat_map(|it| KUSTOMIZATIONS.map(|name| join(&it.path, name)).into_iter().chain([it.path]));
            parts.insert(file, named.filter(|it| it != file && facts.contains_key(&**it)).collect());
        }
        let named: BTreeSet<&str> = parts.values().flatten().map(String::as_str).collect();
        for (&file, it) in facts {
            scan.repos.extend(it.repos.iter().cloned());
            scan.discoveries.extend(it.discoveries.iter().cloned());
            let taken: Vec<&Facts> =
                closure(file, &parts).into_iter().filter_map(|it| facts.get(it).copied()).collect();
            let makes_apps = it.names_apps || taken.iter().any(|it| it.names_apps);
            scan.kustomized.extend(it.kustomization.as_ref().map(|_| (folder_of(file).to_owned(), makes_apps)));
            scan.patching.extend(it.may_patch_apps.then(|| file.to_owned()));
            let chart = chart_of(files, file);
            if let Some(own) = chart.filter(|chart| it.paths.iter().any(|path| path == chart)) {
                scan.builds.push(Build { file: join(own, "Chart.yaml"), makes_apps: true });
            }
            if it.is_template || chart.is_some() {
                scan.templates.extend(it.names_apps.then(|| file.to_owned()));
            } else if named.contains(file) {
                let makers: Vec<_> = it.documents.iter().filter(|it| is_maker(it)).cloned().collect();
                scan.listed.extend((!makers.is_empty()).then(|| (file.to_owned(), makers)));
            } else if let Some((false, _)) = it.kustomization {
                let is_wanted = makes_apps || taken.iter().any(|it| !it.documents.is_empty());
                scan.builds.extend(is_wanted.then(|| Build { file: file.to_owned(), makes_apps }));
            } else {
                scan.loose.extend(it.documents.iter().cloned());
                scan.broken.extend(it.error.clone().filter(|_| it.names_apps));
            }
        }
        scan
    }
}

fn closure<'p>(top: &'p str, parts: &'p BTreeMap<&str, Vec<String>>) -> BTreeSet<&'p str> {
    let (mut seen, mut waiting) = (BTreeSet::new(), vec![top]);
    while let Some(file) = waiting.pop() {
        waiting.extend(parts.get(file).into_iter().flatten().map(String::as_str).filter(|part| seen.insert(*part)));
    }
    seen
}

/// The folder of the chart that a file is a template of.
fn chart_of<'f>(files: &Commit, file: &'f str) -> Option<&'f str> {
    let mut above = std::iter::successors(Some(file), |path| (!path.is_empty()).then(|| folder_of(path)));
    above.find(|it| within(&join(it, "templates"), file).is_some() && files.tree.get(&join(it, "Chart.yaml")).is_some())
}

pub(crate) fn is_kustomization(file: &str) -> bool {
    file.rsplit('/').next().is_some_and(|name| KUSTOMIZATIONS.contains(&name))
}

pub(crate) fn folder_of(file: &str) -> &str {
    file.rsplit_once('/').map_or("", |(folder, _)| folder)
}
