//! What a checkout says about its own manifests: which are only patches, and which namespace each is deployed to.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use argo_model::json::items;
use argo_model::names::KUSTOMIZATIONS;
use serde_json::Value;

use crate::unread::kinds_in;
use crate::{Document, Loaded, PassedOver, input, parse_value};

const PATCH: &str = "a patch, not a whole object; pipe the output of `kustomize build` to -f -";
const PATCHED: &str = "a kustomization patches it; pipe the output of `kustomize build` to -f -";

impl Loaded {
    /// Sets aside patches and what they change, and gives each manifest the namespace that a kustomization or a parent
    /// app among the files would.
    pub fn settle(&mut self) {
        let files = self.documents.iter().map(|it| &it.origin).chain(self.passed_over.iter().map(|it| &it.origin));
        let files: BTreeSet<&str> = files.map(|origin| origin.file.as_str()).collect();
        let real: BTreeMap<String, PathBuf> = files
            .into_iter()
            .filter_map(|file| Some((file.to_owned(), Path::new(file).canonicalize().ok()?)))
            .collect();
        let builds = Builds::of(real.values());
        let deployers = deployers(&self.documents);
        let is_patch = |it: &Document| real.get(&it.origin.file).is_some_and(|path| builds.patches.contains(path));
        let patches: Vec<Document> = self.documents.extract_if(.., |it| is_patch(it)).collect();
        let mut targets = builds.targets.clone();
        targets.extend(patches.iter().filter_map(|it| {
            let folder = builds.patched_from.get(real.get(&it.origin.file)?)?.clone();
            Some(Target { folder, kind: it.kind.clone(), name: it.name.clone() })
        }));
        let is_patched = |it: &Document| {
            let built = real.get(&it.origin.file).and_then(|path| builds.built.get(path));
            built.is_some_and(|built| targets.iter().any(|target| target.selects(it, built)))
        };
        let patched: Vec<Document> = self.documents.extract_if(.., |it| is_patched(it)).collect();
        for (documents, reason) in [(patches, PATCH), (patched, PATCHED)] {
            let aside = documents.iter().map(|it| (&it.origin, kinds_in(&format!("kind: {}", it.kind))));
            self.passed_over
                .extend(aside.map(|(origin, holds)| PassedOver::new(&origin.file, origin.line, reason, holds)));
        }
        for document in &mut self.documents {
            let Some(path) = real.get(&document.origin.file) else { continue };
            let built = builds.built.get(path);
            let by_parent = || {
                let rendered = built.and_then(|it| it.folders.first()).map(PathBuf::as_path).or(path.parent())?;
                let holding = deployers.iter().filter(|it| it.reads(rendered) && it.name != document.name);
                Some(holding.max_by_key(|it| it.path.components().count())?.namespace.clone())
            };
            let given = built.and_then(|it| it.namespace.clone());
            if let Some(namespace) = given.or_else(|| document.namespace.is_none().then(by_parent).flatten()) {
                move_to(document, namespace);
            }
        }
        self.is_partial = !builds.built.is_empty() || !builds.patches.is_empty();
    }
}

fn move_to(document: &mut Document, namespace: String) {
    let mut object: Value = serde_json::from_str(document.json.get()).unwrap_or_default();
    if let Some(metadata) = object.get_mut("metadata").and_then(Value::as_object_mut) {
        metadata.insert("namespace".to_owned(), namespace.as_str().into());
        if let Ok(json) = serde_json::value::to_raw_value(&object) {
            (document.json, document.namespace) = (json, Some(namespace));
        }
    }
}

/// One source of an Application that is a manifest itself.
struct Deployer {
    name: String,
    path: PathBuf,
    recurses: bool,
    namespace: String,
}

impl Deployer {
    /// Nothing says which repository the files are of, so the end of the path has to do.
    fn reads(&self, folder: &Path) -> bool {
        let is_top = self.path.as_os_str().is_empty();
        let is_it = |folder: &Path| if is_top { folder.join(".git").exists() } else { folder.ends_with(&self.path) };
        folder.ancestors().take(if self.recurses { usize::MAX } else { 1 }).any(is_it)
    }
}

fn deployers(documents: &[Document]) -> Vec<Deployer> {
    // Only a manifest can lack a namespace, and a dump of a large fleet is not worth parsing twice.
    if documents.iter().all(|it| it.namespace.is_some()) {
        return Vec::new();
    }
    let mut found = Vec::new();
    for app in documents.iter().filter(|it| it.kind == "Application") {
        let spec = &serde_json::from_str::<Value>(app.json.get()).unwrap_or_default()["spec"];
        let Some(namespace) = spec["destination"]["namespace"].as_str().filter(|it| !it.is_empty()) else { continue };
        found.extend(items(&spec["sources"]).chain([&spec["source"]]).filter_map(|source| {
            let path = Path::new(source["path"].as_str()?).components().filter(|it| it.as_os_str() != ".").collect();
            let recurses = source["directory"]["recurse"] == true;
            Some(Deployer { name: app.name.clone(), path, recurses, namespace: namespace.to_owned() })
        }));
    }
    found
}

/// The objects that one patch of the kustomization in `folder` changes. An empty field selects all.
#[derive(Clone)]
struct Target {
    folder: PathBuf,
    kind: String,
    name: String,
}

impl Target {
    fn selects(&self, document: &Document, built: &Built) -> bool {
        let is_pattern = self.name.contains(['*', '|', '(', '[']);
        built.folders.contains(&self.folder)
            && (self.kind.is_empty() || self.kind == document.kind)
            && (self.name.is_empty() || is_pattern || self.name == document.name)
    }
}

/// How a file of resources is reached.
#[derive(Default)]
struct Built {
    /// The kustomizations that take it in, the outermost first.
    folders: Vec<PathBuf>,
    /// That of the outermost one that sets any. Of several overlays, the first counts.
    namespace: Option<String>,
}

#[derive(Default)]
struct Builds {
    built: BTreeMap<PathBuf, Built>,
    patches: BTreeSet<PathBuf>,
    patched_from: BTreeMap<PathBuf, PathBuf>,
    targets: Vec<Target>,
}

impl Builds {
    fn of<'p>(files: impl Iterator<Item = &'p PathBuf>) -> Self {
        let named = files.filter(|path| KUSTOMIZATIONS.iter().any(|name| path.ends_with(name)));
        let all: BTreeMap<PathBuf, Value> =
            named.filter_map(|path| Some((path.parent()?.to_owned(), read(path)?))).collect();
        let inner: BTreeSet<PathBuf> = all.iter().flat_map(|(folder, it)| resources(folder, it)).collect();
        let mut builds = Self::default();
        all.iter().for_each(|(folder, kustomization)| builds.note_patches(folder, kustomization));
        for root in all.keys().filter(|folder| !inner.contains(*folder)) {
            let (mut waiting, mut seen) = (vec![(root.clone(), Built::default())], BTreeSet::new());
            while let Some((path, mut outer)) = waiting.pop() {
                let Some(kustomization) = all.get(&path) else {
                    let built = builds.built.entry(path).or_default();
                    built.folders.append(&mut outer.folders);
                    built.namespace = built.namespace.take().or(outer.namespace);
                    continue;
                };
                if seen.insert(path.clone()) {
                    let parts = resources(&path, kustomization);
                    // A component's patches reach all that its user takes in.
                    let components = parts.iter().filter(|it| all.get(*it).is_some_and(|it| it["kind"] == "Component"));
                    outer.folders.extend([path.clone()].into_iter().chain(components.cloned()));
                    let namespace = outer.namespace.or_else(|| Some(kustomization["namespace"].as_str()?.to_owned()));
                    waiting.extend(
                        parts
                            .into_iter()
                            .map(|part| (part, Built { folders: outer.folders.clone(), namespace: namespace.clone() })),
                    );
                }
            }
        }
        builds
    }

    fn note_patches(&mut self, folder: &Path, kustomization: &Value) {
        for entry in
            ["patches", "patchesStrategicMerge", "patchesJson6902"].iter().flat_map(|key| items(&kustomization[key]))
        {
            let text = entry.as_str().or(entry["path"].as_str()).or(entry["patch"].as_str()).unwrap_or_default();
            let target = |kind: &Value, name: &Value| {
                let [kind, name] = [kind, name].map(|it| it.as_str().unwrap_or_default().to_owned());
                Target { folder: folder.to_owned(), kind, name }
            };
            let file = folder.join(text).canonicalize().ok().filter(|path| path.is_file());
            self.patches.extend(file.clone());
            match (&entry["target"], file) {
                (selected @ Value::Object(_), _) => self.targets.push(target(&selected["kind"], &selected["name"])),
                (_, Some(file)) => drop(self.patched_from.insert(file, folder.to_owned())),
                (_, None) => {
                    let inline = parse_value(text).ok().filter(|it| it["kind"].is_string());
                    self.targets.extend(inline.map(|it| target(&it["kind"], &it["metadata"]["name"])));
                }
            }
        }
    }
}

fn read(path: &Path) -> Option<Value> {
    parse_value(&crate::decode_text("", &input::read_bytes(path).ok()?).ok()?).ok()
}

/// The local files and folders that a kustomization takes in.
fn resources(folder: &Path, kustomization: &Value) -> Vec<PathBuf> {
    let entries = ["resources", "bases", "components"].into_iter().flat_map(|key| items(&kustomization[key]));
    entries.filter_map(|entry| folder.join(entry.as_str()?).canonicalize().ok()).collect()
}
