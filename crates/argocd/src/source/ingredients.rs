//! The files that go into a chart or a kustomization. Without rendering, they tell whether two commits render alike,
//! and which kinds could come out as hooks or be forced.

use std::collections::{BTreeMap, BTreeSet};

use argo_git::{Entry, clean_path};
use argo_model::names;
use argo_model::names::KUSTOMIZATIONS;
use argo_snapshot::{Fetch, Private, Query, Read};

use super::At;
use crate::sync_options::FORCE;

/// Some kinds of object.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Kinds {
    Only(BTreeSet<String>),
    Any,
}

impl Default for Kinds {
    fn default() -> Self {
        Self::Only(BTreeSet::new())
    }
}

impl Kinds {
    pub(crate) fn contains(&self, kind: &str) -> bool {
        if let Self::Only(kinds) = self { kinds.contains(kind) } else { true }
    }

    fn add(&mut self, more: &Self) {
        match (&mut *self, more) {
            (Self::Only(kinds), Self::Only(more)) => kinds.extend(more.iter().cloned()),
            _ => *self = Self::Any,
        }
    }

    /// The kinds that a file can yield. Values, helpers and kustomizations can reach into any.
    fn in_file(text: &str) -> Self {
        let kinds = text.lines().filter_map(|line| line.strip_prefix("kind:"));
        let kinds: BTreeSet<String> = kinds.map(|kind| kind.trim().trim_matches(['"', '\'']).to_owned()).collect();
        let is_plain = |kind: &String| {
            kind.chars().all(char::is_alphanumeric)
                && !["Kustomization", "Component", "List", "Transformer"].iter().any(|tool| kind.ends_with(tool))
        };
        let documents = text.matches("apiVersion").count().min(1 + text.matches("\n---").count());
        let is_manifest = documents > 0 && text.matches("\nkind:").count() >= documents && !text.contains("define \"");
        if is_manifest && kinds.iter().all(is_plain) { Self::Only(kinds) } else { Self::Any }
    }
}

/// The kinds whose manifests may have a sync delete and recreate their live object.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Hazards {
    pub(crate) forced: Kinds,
    pub(crate) hooks: Kinds,
}

impl Hazards {
    pub(crate) const ANY: Self = Self { forced: Kinds::Any, hooks: Kinds::Any };

    pub(crate) fn is_empty(&self) -> bool {
        self.forced == Kinds::default() && self.hooks == Kinds::default()
    }

    pub(crate) fn in_text(text: &str) -> Self {
        let is_hook = |line: &str| {
            let is_never_run = ["test", "test-success", "Skip"]
                .contains(&line.rsplit(':').next().unwrap_or(line).trim_matches([' ', '"']));
            [names::HOOK, names::HELM_HOOK, "argoproj.io~1hook", "helm.sh~1hook", "\\.io/hook", "\\.sh/hook"]
                .iter()
                .any(|key| line.match_indices(key).any(|(at, _)| !line.split_at(at + key.len()).1.starts_with('-')))
                && !is_never_run
        };
        let kinds = |is_present: bool| if is_present { Kinds::in_file(text) } else { Kinds::default() };
        Self {
            forced: kinds([FORCE, "ownerReferences"].iter().any(|sign| text.contains(sign))),
            hooks: kinds(text.lines().any(is_hook)),
        }
    }

    pub(crate) fn add(&mut self, more: &Self) {
        self.forced.add(&more.forced);
        self.hooks.add(&more.hooks);
    }
}

/// What a source is rendered from, at one commit.
#[derive(Default)]
pub(crate) struct Ingredients {
    /// Each file's object id. `None` if the same ids may render otherwise: links, submodules or imports lead to files that
    /// are not followed, or a template is random.
    pub(crate) files: Option<BTreeMap<String, String>>,
    pub(crate) hazards: Hazards,
}

/// Asks for the ingredients of these files and folders, with those that they refer to.
pub(crate) struct IngredientsOf(pub(crate) At, pub(crate) BTreeSet<String>);

impl Query for IngredientsOf {
    type Answer = Private<Ingredients>;

    fn key(&self) -> String {
        format!("git files {:?} of {}", self.1, self.0.key())
    }

    async fn fetch(&self, from: Fetch<'_>) -> Read<Self::Answer> {
        let commit = self.0.fetch(from).await?;
        let (mut files, mut hazards, mut is_stable) = (BTreeMap::new(), Hazards::default(), true);
        let mut wanted: Vec<String> = self.1.iter().cloned().collect();
        while !wanted.is_empty() {
            let mut unread = Vec::new();
            for path in &wanted {
                let itself = commit.tree.get(path).map(|entry| (path.as_str(), entry));
                for (path, entry) in
                    itself.into_iter().chain(commit.tree.below(path).map(|(path, _, entry)| (path, entry)))
                {
                    match entry {
                        Entry::Folder => {}
                        Entry::File(id) if !path.ends_with(".jsonnet") && !path.contains(".argocd-source") => {
                            unread.extend(
                                files.insert(path.to_owned(), id.clone()).is_none().then_some((path, id.as_str())),
                            );
                        }
                        _ => return Ok(Private(Ingredients { files: None, hazards: Hazards::ANY })),
                    }
                }
            }
            let mut next = Vec::new();
            for (path, bytes) in
                self.0.read(from, &unread).await?.into_iter().filter(|(path, _)| !path.ends_with(".md"))
            {
                let text = String::from_utf8_lossy(&bytes);
                hazards.add(&if is_from_elsewhere(path, &text) { Hazards::ANY } else { Hazards::in_text(&text) });
                is_stable &= !is_random(&text);
                next.extend(references(path, &text));
            }
            wanted = next;
        }
        Ok(Private(Ingredients { files: is_stable.then_some(files), hazards }))
    }
}

/// Whether a template gives something new each time that it is rendered, as it is for each commit.
fn is_random(text: &str) -> bool {
    let actions = text.split("{{").skip(1).filter_map(|rest| rest.split("}}").next());
    let mut words = actions.flat_map(|action| action.split(|c: char| c.is_whitespace() || "(|)".contains(c)));
    words.any(|word| {
        let is_generator = ["rand", "gen"]
            .iter()
            .any(|start| word.strip_prefix(start).is_some_and(|rest| rest.starts_with(char::is_uppercase)));
        is_generator || ["uuidv4", "now", "shuffle", "bcrypt", "htpasswd", "encryptAES"].contains(&word)
    })
}

fn is_index(path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or(path);
    KUSTOMIZATIONS.contains(&name) || ["Chart.yaml", "requirements.yaml"].contains(&name)
}

/// Whether a file brings in manifests that cannot be read here: a packed or remote chart, or a remote base.
fn is_from_elsewhere(path: &str, text: &str) -> bool {
    let is_remote = |line: &str| {
        if KUSTOMIZATIONS.iter().any(|name| path.ends_with(name)) {
            ["://", "github.com/", "git@", "helmChart"].iter().any(|sign| line.contains(sign))
        } else {
            line.contains("repository") && !line.contains("file://") && !line.ends_with("\"\"")
        }
    };
    path.ends_with(".tgz") || is_index(path) && text.lines().any(is_remote)
}

/// The paths outside its own folder that a kustomization or a `Chart.yaml` names.
fn references(path: &str, text: &str) -> Vec<String> {
    let folder = path.rsplit_once('/').map_or("", |(folder, _)| folder);
    let words = text.split(|c: char| c.is_whitespace() || "[]{},\"'=".contains(c)).filter(|_| is_index(path));
    let relative = words.map(|word| word.trim_start_matches("file://")).filter(|word| word.contains(".."));
    relative.map(|word| clean_path(&format!("{folder}/{word}"))).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_marker_in_a_manifest_reaches_only_its_kinds() {
        let job = "apiVersion: batch/v1\nkind: Job\nmetadata:\n  annotations:\n    helm.sh/hook: pre-upgrade\n";
        assert_eq!(
            Hazards::in_text(job),
            Hazards { hooks: Kinds::Only(["Job".to_owned()].into()), ..Hazards::default() }
        );
        assert_eq!(Hazards::in_text(&job.replace("pre-upgrade", "test")), Hazards::default());
        assert_eq!(Hazards::in_text(&job.replace("Job", "{{ .Values.kind }}")).hooks, Kinds::Any);
        assert_eq!(Hazards::in_text(&format!("{job}---\n{{apiVersion: v1, kind: Secret}}")).hooks, Kinds::Any);
        assert_eq!(Hazards::in_text("claim:\n  options: Force=true,Replace=true").forced, Kinds::Any);
    }

    #[test]
    fn only_a_function_makes_a_template_random() {
        assert!(is_random("name: data-{{ randAlpha 5 | lower }}") && is_random("{{- (now).Unix }}"));
        assert!(!is_random("# now\nname: {{ .Values.randomise }}-{{ include \"general\" . }}"));
    }

    #[test]
    fn bases_and_local_charts_are_followed_and_remote_ones_are_not() {
        let overlay = "resources: [../../base, own.yaml]";
        assert_eq!(references("envs/prod/kustomization.yaml", overlay), ["base"]);
        assert_eq!(references("web/Chart.yaml", "- repository: file://../common"), ["common"]);
        assert!(!is_from_elsewhere("envs/prod/kustomization.yaml", overlay));
        assert!(is_from_elsewhere("web/Chart.yaml", "- repository: https://charts.example"));
    }
}
