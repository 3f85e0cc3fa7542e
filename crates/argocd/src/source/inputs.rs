//! Which tool renders a source, and which files of its repository go into that.

use std::collections::BTreeSet;

use argo_git::{Entry, Tree, clean_path};
use argo_model::json::{entries, items, text};
use argo_model::names::KUSTOMIZATIONS;
use argo_model::pattern::{glob_matches, path_glob_matches};
use serde_json::Value;

use super::folder::is_manifest;
use crate::json::without_blanks;

/// Gives a file's text, or `None` if that is not to be had.
pub type Reader<'r> = &'r mut dyn FnMut(&str) -> Option<String>;

/// What turns a source into manifests.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Tool {
    /// Argo CD itself.
    Directory,
    /// Helm.
    Helm,
    /// Kustomize.
    Kustomize,
    /// A config management plugin.
    Plugin,
}

impl Tool {
    /// The tool of a whole source. `has` says whether its folder has a file of some name.
    pub fn of(source: &Value, has: impl Fn(&str) -> bool) -> Self {
        let is_set = |key: &str| !without_blanks(&source[key]).is_null();
        match () {
            () if source["plugin"].is_object() => Self::Plugin,
            () if is_set("kustomize") => Self::Kustomize,
            () if is_set("helm") || is_set("chart") => Self::Helm,
            () if is_set("directory") => Self::Directory,
            () if KUSTOMIZATIONS.iter().any(|it| has(it)) => Self::Kustomize,
            () if has("Chart.yaml") => Self::Helm,
            () => Self::Directory,
        }
    }
}

/// The fields of a source that each ask for a tool.
pub(super) const TOOL_FIELDS: [&str; 4] = ["helm", "kustomize", "directory", "plugin"];

/// The files in a source's folder that are laid over the source of an app, in that order.
pub(super) fn override_files(app: &str) -> [String; 2] {
    [".argocd-source.yaml".to_owned(), format!(".argocd-source-{app}.yaml")]
}

pub(super) fn lay_over(source: &mut Value, patch: &Value) {
    let options = entries(patch).filter(|(key, _)| TOOL_FIELDS.contains(&key.as_str()));
    json_patch::merge(source, &options.map(|(key, it)| (key.clone(), it.clone())).collect());
}

/// What one source is rendered from.
pub struct Inputs {
    /// The whole source, with its `.argocd-source` files laid over it.
    pub source: Value,
    /// Those files.
    pub overrides: Vec<String>,
    /// What renders it.
    pub tool: Tool,
    /// Its folder.
    pub folder: String,
    /// Every kustomization on the way, the source's own first.
    pub kustomizations: Vec<(String, Value)>,
    /// The files, and whole folders, that it names. They need not exist.
    pub named: BTreeSet<String>,
}

impl Inputs {
    /// `app` is the Application's name.
    pub fn of(source: &Value, app: &str, tree: &Tree, read: Reader<'_>) -> Self {
        let (folder, mut source) = (clean_path(text(&source["path"])), source.clone());
        let has = |name: &str| matches!(tree.get(&join(&folder, name)), Some(Entry::File(_) | Entry::Link));
        let named = override_files(app);
        let overrides: Vec<_> = named.iter().filter(|it| has(it)).map(|it| join(&folder, it)).collect();
        overrides.iter().filter_map(|file| parsed(file, read)).for_each(|patch| lay_over(&mut source, &patch));
        let tool = Tool::of(&source, has);
        let named = named.iter().map(|it| join(&folder, it)).collect();
        let mut inputs = Self { source, overrides, tool, folder: folder.clone(), kustomizations: Vec::new(), named };
        match tool {
            Tool::Helm => {
                let own = helm_files(&inputs.source).filter(|it| !it.starts_with('$') && !it.contains("://"));
                inputs.named.extend(own.map(|file| join(&folder, file)).collect::<Vec<_>>());
                inputs.add_chart(&folder, read);
            }
            Tool::Kustomize => {
                let components = items(&inputs.source["kustomize"]["components"]).map(|it| join(&folder, text(it)));
                for folder in [folder.clone()].into_iter().chain(components).collect::<Vec<_>>() {
                    inputs.add_kustomization(&folder, tree, read);
                }
            }
            Tool::Directory | Tool::Plugin => {}
        }
        inputs
    }

    /// Whether a file may change what is rendered. A plugin and Jsonnet may also read others.
    pub fn holds(&self, file: &str) -> bool {
        let is_named = |named: &String| {
            named == file || within(named, file).is_some() || named.contains('*') && path_glob_matches(named, file)
        };
        self.named.iter().any(is_named)
            || within(&self.folder, file).is_some_and(|inner| match self.tool {
                Tool::Directory => {
                    is_selected(&self.source["directory"], inner) && (is_manifest(inner) || inner.ends_with("sonnet"))
                }
                Tool::Kustomize => false,
                Tool::Helm | Tool::Plugin => true,
            })
    }

    /// A chart's folder, and those of the charts beside it that it depends on.
    fn add_chart(&mut self, folder: &str, read: Reader<'_>) {
        if self.named.insert(folder.to_owned()) {
            let charts: Vec<_> =
                ["Chart.yaml", "requirements.yaml"].iter().filter_map(|it| parsed(&join(folder, it), read)).collect();
            let local = charts
                .iter()
                .flat_map(|it| items(&it["dependencies"]))
                .filter_map(|it| text(&it["repository"]).strip_prefix("file://"));
            local.for_each(|path| self.add_chart(&join(folder, path), read));
        }
    }

    fn add_kustomization(&mut self, folder: &str, tree: &Tree, read: Reader<'_>) {
        let files = KUSTOMIZATIONS.map(|name| join(folder, name));
        let is_new = files.iter().any(|file| !self.named.contains(file));
        self.named.extend(files.iter().cloned());
        let found = files
            .iter()
            .find(|file| is_new && tree.get(file).is_some())
            .and_then(|file| Some((file, parsed(file, read)?)));
        let Some((file, kustomization)) = found else { return };
        self.kustomizations.push((file.clone(), kustomization.clone()));
        if kustomization["helmCharts"].is_array() {
            self.named.insert(join(folder, kustomization["helmGlobals"]["chartHome"].as_str().unwrap_or("charts")));
        }
        self.add_mentions(folder, &kustomization, tree, read);
    }

    /// Kustomize has a dozen fields that name files, so any text that names one counts.
    fn add_mentions(&mut self, folder: &str, document: &Value, tree: &Tree, read: Reader<'_>) {
        for (path, value) in argo_model::diff::all_leaves(document) {
            let field = path.keys().next().unwrap_or_default();
            let is_part = ["resources", "bases", "components", "transformers", "generators"].contains(&field);
            let words = items(value)
                .chain([value])
                .filter_map(Value::as_str)
                .filter(|it| !it.is_empty() && !it.contains(['\n', ':']));
            for named in words.map(|word| join(folder, word.rsplit('=').next().unwrap_or(word))) {
                match tree.get(&named) {
                    Some(Entry::Folder) if is_part => self.add_kustomization(&named, tree, read),
                    Some(Entry::Folder) => {}
                    Some(_) if ["transformers", "generators"].contains(&field) && self.named.insert(named.clone()) => {
                        parsed(&named, read).iter().for_each(|config| self.add_mentions(folder, config, tree, read));
                    }
                    found => self.named.extend((found.is_some() || is_part || is_manifest(&named)).then_some(named)),
                }
            }
        }
    }
}

/// The values files and file parameters of a source, as written. `$NAME/` leads into another source.
pub fn helm_files(source: &Value) -> impl Iterator<Item = &str> {
    let helm = &source["helm"];
    items(&helm["valueFiles"]).chain(items(&helm["fileParameters"]).map(|it| &it["path"])).map(text)
}

/// The whole sources of an Application's spec, or of a record of one.
pub fn whole_sources(holder: &Value) -> Vec<&Value> {
    let single = [&holder["sourceHydrator"]["drySource"], &holder["source"]].into_iter().find(|it| it.is_object());
    let several: Vec<_> = items(&holder["sources"]).collect();
    if several.is_empty() || holder["sourceHydrator"].is_object() { Vec::from_iter(single) } else { several }
}

/// Whether a `directory` source takes a path within its folder.
pub fn is_selected(options: &Value, inner: &str) -> bool {
    let (include, exclude) = (text(&options["include"]), text(&options["exclude"]));
    (options["recurse"] == true || !inner.contains('/'))
        && (include.is_empty() || glob_matches(include, inner))
        && (exclude.is_empty() || !glob_matches(exclude, inner))
}

/// A path that is given from a folder or, with a leading slash, from the root.
pub fn join(folder: &str, path: &str) -> String {
    if path.starts_with('/') { clean_path(path) } else { clean_path(&format!("{folder}/{path}")) }
}

/// The rest of a path below a folder.
pub fn within<'p>(folder: &str, path: &'p str) -> Option<&'p str> {
    if folder.is_empty() { Some(path) } else { path.strip_prefix(folder)?.strip_prefix('/') }
}

fn parsed(file: &str, read: Reader<'_>) -> Option<Value> {
    argo_files::parse_value(&read(file)?).ok()
}
