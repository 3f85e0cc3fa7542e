//! A source's folder at some commit, read as the repo-server reads plain manifests.

use argo_files::Document;
use argo_git::{Entry, Tree, clean_path};
use argo_model::ObjectRef;
use argo_model::application::{Directory, Source};
use argo_model::names::KUSTOMIZATIONS;
use argo_snapshot::{Fetch, Query, Read};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::At;
use crate::versions::{Behaviour, Release};

const HELM: &str = "it is a Helm chart";
const KUSTOMIZE: &str = "it uses Kustomize";
pub(crate) const PLUGIN: &str = "a plugin renders it";

/// What a folder turns out to hold.
pub enum Found {
    /// It does not exist.
    Nothing,
    /// Only Argo CD can tell what it yields, since, for instance, "it is a Helm chart".
    Opaque(String),
    /// Plain manifests.
    Documents(Vec<Document>),
}

/// The folder of a source.
pub struct Folder {
    /// Its commit.
    pub at: At,
    /// Its path in the repository.
    pub path: String,
    /// The tool that the source asks for, if any.
    tool: Option<&'static str>,
    directory: Option<Directory>,
    skips_marked_files: bool,
}

impl Folder {
    /// The folder that `source` names, for an Argo CD of this release.
    pub fn new(at: At, source: &Source, release: Release) -> Self {
        let tools =
            [(source.plugin.is_some(), PLUGIN), (source.helm.is_some(), HELM), (source.kustomize.is_some(), KUSTOMIZE)];
        Self {
            at,
            path: clean_path(&source.path),
            tool: tools.into_iter().find_map(|(is_set, tool)| is_set.then_some(tool)),
            directory: source.directory.as_deref().cloned(),
            skips_marked_files: release.may_have(Behaviour::SkipsMarkedFiles),
        }
    }

    /// Names it in a query's key.
    pub fn describe(&self) -> String {
        let options = serde_json::json!([self.tool, self.directory]);
        format!("git folder /{} of {} read as {options}", self.path, self.at.key())
    }

    /// Reads it. The documents are whole, so they are for a query to reduce.
    pub async fn read(&self, from: Fetch<'_>) -> Read<Found> {
        let commit = self.at.fetch(from).await?;
        let files = match commit.tree.get(&self.path) {
            None | Some(Entry::File(_)) => return Ok(Found::Nothing),
            Some(Entry::Link | Entry::Submodule) => Err("its path leads into a link or a submodule".to_owned()),
            Some(Entry::Folder) => self.manifests(&commit.tree),
        };
        Ok(match files {
            Ok(files) => self.parse(self.at.read(from, &files).await?).map_or_else(Found::Opaque, Found::Documents),
            Err(reason) => Found::Opaque(reason),
        })
    }

    fn parse(&self, files: Vec<(&str, Vec<u8>)>) -> Result<Vec<Document>, String> {
        let mut documents = Vec::new();
        for (path, bytes) in files {
            let text = String::from_utf8_lossy(&bytes);
            // Argo CD passes over a file that does not parse, unless it looks like a manifest.
            let looks_like_manifest = ["apiVersion", "kind", "metadata"].iter().all(|word| text.contains(word));
            match argo_files::parse(path, &bytes) {
                _ if self.skips_marked_files && text.contains(argo_model::names::SKIP_FILE_MARK) => {}
                Ok(loaded) => documents.extend(loaded.documents),
                Err(error) if looks_like_manifest => return Err(format!("a manifest does not parse ({error})")),
                Err(_) => {}
            }
        }
        Ok(documents)
    }

    /// The files that Argo CD reads as manifests, with their object ids, or why that is not all there is to it.
    fn manifests<'t>(&self, tree: &'t Tree) -> Result<Vec<(&'t str, &'t str)>, String> {
        if let Some(tool) = self.tool {
            return Err(tool.to_owned());
        }
        let options = serde_json::json!(self.directory);
        let mut manifests = Vec::new();
        for (path, inner, entry) in tree.below(&self.path) {
            let is_read = super::inputs::is_selected(&options, inner);
            match entry {
                _ if self.directory.is_none() && inner == "Chart.yaml" => return Err(HELM.to_owned()),
                _ if self.directory.is_none() && KUSTOMIZATIONS.contains(&inner) => return Err(KUSTOMIZE.to_owned()),
                _ if inner.starts_with(".argocd-source") => return Err(format!("{path} overrides its settings")),
                _ if is_read && inner.ends_with(".jsonnet") => return Err("it uses Jsonnet".to_owned()),
                Entry::Submodule if options["recurse"] == true => return Err(format!("{path} is a submodule")),
                Entry::Link if is_read && is_manifest(inner) => return Err(format!("{path} is a symbolic link")),
                Entry::File(id) if is_read && is_manifest(inner) => manifests.push((path, id.as_str())),
                _ => {}
            }
        }
        Ok(manifests)
    }
}

/// Whether Argo CD would read a file of this name as a plain manifest.
pub fn is_manifest(path: &str) -> bool {
    path.rsplit_once('.').is_some_and(|(_, extension)| matches!(extension, "yaml" | "yml" | "json"))
}

/// Names a document's object. The namespace is empty if the manifest names none.
pub fn object_of(document: &Document) -> ObjectRef {
    let namespace = document.namespace.as_deref().unwrap_or_default();
    ObjectRef::new(&document.api_version, &document.kind, namespace, &document.name)
}

/// A folder, and the manifests in it.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Contents {
    NoSuchFolder,
    Listed { opaque: Option<String>, objects: Vec<Declared> },
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Declared {
    pub(crate) object: ObjectRef,
    #[serde(default)]
    pub(crate) origin: Option<argo_files::Origin>,
    /// Never captured. A capture of version 1 has the view of an Application here.
    #[serde(default, skip_serializing, alias = "application")]
    pub(crate) manifest: Value,
}

/// Asks for the [`Contents`] of a folder.
pub(crate) struct ContentsOf(pub(crate) Folder);

impl Query for ContentsOf {
    type Answer = Contents;

    fn key(&self) -> String {
        self.0.describe()
    }

    fn is_answered_by(&self, key: &str) -> bool {
        key.starts_with("git folder ")
            && key.strip_prefix(&self.0.describe()).is_some_and(|rest| rest.starts_with(" for "))
    }

    async fn fetch(&self, from: Fetch<'_>) -> Read<Contents> {
        let declared = |document: &Document| Declared {
            object: object_of(document),
            origin: Some(document.origin.clone()),
            manifest: serde_json::from_str(document.json.get()).unwrap_or_default(),
        };
        Ok(match self.0.read(from).await? {
            Found::Nothing => Contents::NoSuchFolder,
            Found::Opaque(reason) => Contents::Listed { opaque: Some(reason), objects: Vec::new() },
            Found::Documents(all) => Contents::Listed { opaque: None, objects: all.iter().map(declared).collect() },
        })
    }
}
