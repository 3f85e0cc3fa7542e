//! What a source's folder holds at some commit.

use argo_files::{Document, Origin};
use argo_model::application::{Directory, Source};
use argo_model::pattern::glob_matches;
use argo_model::{Application, ObjectRef, decode};
use argo_snapshot::{Fetch, Query, Read};
use serde::{Deserialize, Serialize};

use super::Set;
use super::repos::At;
use crate::checkout::mention;
use crate::fields::{self, Field, Holder};
use crate::git::{Entry, Tree, clean_path};

const SKIP_MARK: &str = "+argocd:skip-file-rendering";
const KUSTOMIZATIONS: [&str; 3] = ["kustomization.yaml", "kustomization.yml", "Kustomization"];

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Contents {
    NoSuchFolder,
    Listed(Listing),
}

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Listing {
    /// Why only Argo CD can tell what the folder yields, as in "it is a Helm chart". `objects` is then empty.
    pub(crate) opaque: Option<String>,
    /// Sorted by name.
    pub(crate) objects: Vec<Declared>,
    /// In an opaque folder, the lines that look as if they set a revision to the name that was asked about.
    pub(crate) mentions: Vec<Origin>,
}

impl Listing {
    /// The manifest of a live object, for an Application that deploys to `namespace`.
    pub(crate) fn find(&self, live: &ObjectRef, namespace: &str) -> Option<&Declared> {
        let first = self.objects.partition_point(|declared| declared.object.name < live.name);
        let mut namesakes = self.objects.iter().skip(first).take_while(|declared| declared.object.name == live.name);
        namesakes.find(|declared| {
            let object = declared.placed_in(namespace);
            (&object.kind, object.group()) == (&live.kind, live.group())
                && (live.namespace.is_empty() || live.namespace == object.namespace)
        })
    }
}

/// One object of a plain manifest.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Declared {
    /// Its namespace is empty if the manifest names none.
    pub(crate) object: ObjectRef,
    pub(crate) origin: Origin,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) application: Option<Box<Application>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) set: Option<Box<Set>>,
}

impl Declared {
    fn new(document: Document) -> Self {
        let namespace = document.namespace.as_deref().unwrap_or_default();
        let object = ObjectRef::new(&document.api_version, &document.kind, namespace, &document.name);
        let json_if = |holder| (Holder::of(&object) == Some(holder)).then(|| document.json.get());
        let application = json_if(Holder::Application).and_then(|json| decode(json).ok());
        let set = json_if(Holder::Set).and_then(|json| decode(json).ok());
        Self { object, origin: document.origin, application, set }
    }

    /// Names the object as an Application that deploys to `namespace` would create it.
    pub(crate) fn placed_in(&self, namespace: &str) -> ObjectRef {
        let namespace = if self.object.namespace.is_empty() { namespace } else { &self.object.namespace };
        ObjectRef { namespace: namespace.to_owned(), ..self.object.clone() }
    }

    pub(crate) fn fields(&self) -> Vec<Field> {
        let of_set = || self.set.as_deref().map(Set::fields);
        self.application.as_deref().map(fields::of_application).or_else(of_set).unwrap_or_default()
    }
}

pub(super) struct ContentsOf {
    at: At,
    folder: String,
    /// The tool that the source asks for, if any.
    tool: Option<&'static str>,
    directory: Option<Directory>,
    name: String,
}

impl ContentsOf {
    pub(super) fn new(at: At, source: &Source, name: &str) -> Self {
        let tools =
            [(source.plugin.is_some(), PLUGIN), (source.helm.is_some(), HELM), (source.kustomize.is_some(), KUSTOMIZE)];
        Self {
            at,
            folder: clean_path(&source.path),
            tool: tools.into_iter().find_map(|(is_set, tool)| is_set.then_some(tool)),
            directory: source.directory.as_deref().cloned(),
            name: name.to_owned(),
        }
    }

    /// The files that Argo CD reads as manifests, with their object ids, or why that is not all there is to it.
    fn manifests<'t>(&self, tree: &'t Tree) -> Result<Vec<(&'t str, &'t str)>, String> {
        if let Some(tool) = self.tool {
            return Err(tool.to_owned());
        }
        let options = self.directory.clone().unwrap_or_default();
        let mut manifests = Vec::new();
        for (path, inner, entry) in tree.below(&self.folder) {
            let is_read = (options.recurse || !inner.contains('/'))
                && (options.include.is_empty() || glob_matches(&options.include, inner))
                && (options.exclude.is_empty() || !glob_matches(&options.exclude, inner));
            match entry {
                _ if self.directory.is_none() && inner == "Chart.yaml" => return Err(HELM.to_owned()),
                _ if self.directory.is_none() && KUSTOMIZATIONS.contains(&inner) => return Err(KUSTOMIZE.to_owned()),
                _ if inner.starts_with(".argocd-source") => return Err(format!("{path} overrides its settings")),
                _ if is_read && inner.ends_with(".jsonnet") => return Err("it uses Jsonnet".to_owned()),
                Entry::Submodule if options.recurse => return Err(format!("{path} is a submodule")),
                Entry::Link if is_read && is_manifest(inner) => return Err(format!("{path} is a symbolic link")),
                Entry::File(id) if is_read && is_manifest(inner) => manifests.push((path, id.as_str())),
                _ => {}
            }
        }
        Ok(manifests)
    }
}

const HELM: &str = "it is a Helm chart";
const KUSTOMIZE: &str = "it uses Kustomize";
const PLUGIN: &str = "a plugin renders it";

impl Query for ContentsOf {
    type Answer = Contents;

    fn key(&self) -> String {
        let options = serde_json::json!([self.tool, self.directory]);
        format!("git folder /{} of {} read as {options} for {}", self.folder, self.at.key(), self.name)
    }

    async fn fetch(&self, _: Fetch<'_>) -> Read<Contents> {
        let commit = self.at.fetch().await?;
        let manifests = match commit.tree.get(&self.folder) {
            None | Some(Entry::File(_)) => return Ok(Contents::NoSuchFolder),
            Some(Entry::Link | Entry::Submodule) => Err("its path leads into a link or a submodule".to_owned()),
            Some(Entry::Folder) => self.manifests(&commit.tree),
        };
        let opaque = match manifests {
            Ok(files) => {
                let ids: Vec<&str> = files.iter().map(|(_, id)| *id).collect();
                match parse(files.iter().map(|(path, _)| *path).zip(self.at.read(&commit, &ids).await?)) {
                    Ok(objects) => return Ok(Contents::Listed(Listing { objects, ..Listing::default() })),
                    Err(reason) => reason,
                }
            }
            Err(reason) => reason,
        };
        let files = commit.tree.below(&self.folder).filter_map(|(path, _, entry)| match entry {
            Entry::File(id) if is_manifest(path) => Some((path, id.as_str())),
            _ => None,
        });
        let (paths, ids): (Vec<&str>, Vec<&str>) = files.unzip();
        let files = paths.into_iter().zip(self.at.read(&commit, &ids).await?);
        let mentions = files.flat_map(|(path, bytes)| {
            let lines = mention::revision_lines(&String::from_utf8_lossy(&bytes), &self.name);
            lines.into_iter().map(|line| Origin { file: path.to_owned(), line })
        });
        Ok(Contents::Listed(Listing { opaque: Some(opaque), objects: Vec::new(), mentions: mentions.collect() }))
    }
}

fn is_manifest(path: &str) -> bool {
    path.rsplit_once('.').is_some_and(|(_, extension)| matches!(extension, "yaml" | "yml" | "json"))
}

fn parse<'p>(files: impl Iterator<Item = (&'p str, Vec<u8>)>) -> Result<Vec<Declared>, String> {
    let mut objects = Vec::new();
    for (path, bytes) in files {
        let text = String::from_utf8_lossy(&bytes);
        // Argo CD passes over a file that does not parse, unless it looks like a manifest.
        let looks_like_manifest = ["apiVersion", "kind", "metadata"].iter().all(|word| text.contains(word));
        match argo_files::parse(path, &bytes) {
            _ if text.contains(SKIP_MARK) => {}
            Ok(loaded) => objects.extend(loaded.documents.into_iter().map(Declared::new)),
            Err(error) if looks_like_manifest => return Err(format!("a manifest does not parse ({error})")),
            Err(_) => {}
        }
    }
    objects.sort_by(|one, other| one.object.name.cmp(&other.object.name));
    Ok(objects)
}
