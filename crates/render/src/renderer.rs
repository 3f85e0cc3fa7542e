//! Follows recipes, as many at once as there are cores, and each only once.

use std::cell::{OnceCell, RefCell};
use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use argo_files::{Document, Origin, Scratch};
use argo_git::Remotes;
use argo_model::Redacted;
use argo_model::names::KUSTOMIZATIONS;
use argo_model::text::list;
use tempfile::TempDir;
use tokio::sync::Semaphore;

use crate::charts::Charts;
use crate::gatherer::OWN;
use crate::recipe::{Recipe, Task};
use crate::signs::{self, Signs};
use crate::{Cluster, Failure, directory, process};

/// What a source renders.
pub struct Output {
    /// Whole, secrets and all. The origin of each is its file or template in the checkout, else its kustomization.
    /// That is empty for what comes from elsewhere.
    pub documents: Vec<Document>,
    /// Why Argo CD may render something else. It completes "since".
    pub doubt: Option<String>,
}

type Outcome = tokio::sync::OnceCell<Result<Rc<Output>, Failure>>;
/// A recipe's digest, and the cluster that it is rendered for.
type Key = ([u8; 32], Option<Rc<Cluster>>);

/// The user's tools, and what they have rendered in this run.
pub struct Renderer {
    pub(crate) slots: Semaphore,
    pub(crate) charts: Charts,
    outcomes: RefCell<HashMap<Key, Rc<Outcome>>>,
    /// By object id and word.
    mentions: RefCell<HashMap<String, HashMap<String, bool>>>,
    helm: Option<PathBuf>,
    kustomize: Option<(PathBuf, &'static str)>,
    home: OnceCell<(TempDir, Scratch)>,
}

impl Default for Renderer {
    fn default() -> Self {
        Self::on_path(&std::env::var_os("PATH").unwrap_or_default())
    }
}

impl Renderer {
    /// With the tools that are in some folders, given as in `PATH`.
    pub fn on_path(folders: &std::ffi::OsStr) -> Self {
        let (charts, outcomes, mentions, home) = Default::default();
        let find = |name| process::find(folders, name);
        let kustomize = find("kustomize").zip(Some("build")).or_else(|| find("kubectl").zip(Some("kustomize")));
        // One more than there are cores, so that none idles while a copy is made.
        let slots = Semaphore::new(std::thread::available_parallelism().map_or(1, usize::from) + 1);
        Self { slots, charts, outcomes, mentions, helm: find("helm"), kustomize, home }
    }

    /// What a recipe gives, for a destination if that is known.
    pub async fn render(
        &self,
        recipe: &Recipe,
        cluster: Option<&Rc<Cluster>>,
        remotes: &Remotes,
    ) -> Result<Rc<Output>, Failure> {
        recipe.hindrance.clone().map_or(Ok(()), Err)?;
        let cluster = cluster.filter(|_| recipe.runs_helm());
        let outcome = Rc::clone(self.outcomes.borrow_mut().entry((recipe.digest(), cluster.cloned())).or_default());
        outcome
            .get_or_init(async || self.follow(recipe, cluster.map(Rc::as_ref), remotes).await.map(Rc::new))
            .await
            .clone()
    }

    /// Two renders of a chart, which differ if it makes values up. `None` for a recipe that has no chart.
    pub async fn render_twice(
        &self,
        recipe: &Recipe,
        cluster: Option<&Rc<Cluster>>,
        remotes: &Remotes,
    ) -> Result<Option<(Rc<Output>, Output)>, Failure> {
        if recipe.hindrance.is_none() && !recipe.runs_helm() {
            return Ok(None);
        }
        let first = self.render(recipe, cluster, remotes).await?;
        Ok(Some((first, self.follow(recipe, cluster.map(Rc::as_ref), remotes).await?)))
    }

    /// Which of some words occur in what goes into a recipe. Where a file cannot be read, all may.
    pub async fn mentions<'w>(&self, recipe: &Recipe, words: &[&'w str], remotes: &Remotes) -> Vec<&'w str> {
        let is_known =
            |id: &str| self.mentions.borrow().get(id).is_some_and(|it| words.iter().all(|word| it.contains_key(*word)));
        let unread = recipe
            .files
            .iter()
            .filter(|(_, it)| it.text.is_none() && it.blob.as_ref().is_some_and(|it| !is_known(&it.id)));
        let Ok(contents) = Recipe::contents(Vec::from_iter(unread), remotes).await else { return words.to_vec() };
        let mut mentions = self.mentions.borrow_mut();
        for (blob, bytes) in
            contents.iter().filter_map(|(copy, bytes)| Some((recipe.files.get(*copy)?.blob.as_ref()?, bytes)))
        {
            let mut found = Vec::new();
            let is_whole = signs::each_text(&blob.path, bytes, &mut |_, text| {
                found.extend(words.iter().filter(|it| text.contains(**it)))
            });
            let verdicts = words.iter().map(|word| ((*word).to_owned(), !is_whole || found.contains(&word)));
            mentions.entry(blob.id.clone()).or_default().extend(verdicts);
        }
        let task = format!("{:?}", recipe.task);
        let is_in_file = |word: &str| {
            recipe.files.values().any(|file| match (&file.text, &file.blob) {
                (None, Some(blob)) => mentions.get(&blob.id).and_then(|it| it.get(word)) == Some(&true),
                (text, _) => text.as_ref().is_some_and(|text| text.contains(word)),
            })
        };
        words.iter().copied().filter(|word| task.contains(word) || is_in_file(word)).collect()
    }

    pub(crate) fn helm(&self) -> Result<&Path, Failure> {
        self.helm
            .as_deref()
            .ok_or_else(|| Failure::unknown("helm is not on PATH; get it from https://helm.sh/docs/intro/install"))
    }

    pub(crate) fn kustomize(&self) -> Result<(&Path, &str), Failure> {
        let missing =
            "neither kustomize nor kubectl is on PATH; get one from https://kubectl.docs.kubernetes.io/installation";
        self.kustomize
            .as_ref()
            .map(|(program, verb)| (program.as_path(), *verb))
            .ok_or_else(|| Failure::unknown(missing))
    }

    /// The tools' home. It starts empty, and goes when the run ends.
    pub(crate) fn home(&self) -> std::io::Result<&Path> {
        let (folder, _) = match self.home.get() {
            Some(home) => home,
            None => argo_git::scratch().map(|made| self.home.get_or_init(|| made))?,
        };
        Ok(folder.path())
    }

    async fn follow(&self, recipe: &Recipe, cluster: Option<&Cluster>, remotes: &Remotes) -> Result<Output, Failure> {
        let _slot = self.slots.acquire().await;
        let contents = Recipe::contents(&recipe.files, remotes).await?;
        let told = match &recipe.task {
            Task::Read { .. } => {
                return Ok(Output { documents: directory::read(recipe, &contents)?, doubt: None });
            }
            Task::Helm(template) => &template.told,
            Task::Kustomize(build) => &build.told,
        };
        let signs =
            Signs::of(contents.iter().filter(|_| recipe.runs_helm()).map(|(name, bytes)| (*name, bytes.as_slice())));
        let doubt = (cluster.is_none() && !told.has_apis() && !signs.apis.is_empty()).then(|| {
            format!(
                "its chart asks whether the cluster serves {}, which --with-cluster would tell",
                list(&signs.apis, 2)
            )
        });
        let stage = tempfile::tempdir_in(self.home()?)?;
        recipe.copy_to(stage.path(), &contents)?;
        let outcome = match &recipe.task {
            Task::Kustomize(build) => {
                build.run(self, stage.path(), recipe.build_options.iter().copied(), &signs, cluster).await?
            }
            Task::Helm(template) => template.run(self, stage.path(), &signs, cluster).await?,
            Task::Read { .. } => Ok(Vec::new()),
        };
        let complaint = match outcome {
            Ok(output) => return Ok(Output { documents: documents(recipe, &contents, &output)?, doubt }),
            Err(complaint) => complaint,
        };
        let is_about_version = complaint.contains("requires kubeVersion") && cluster.is_none() && !told.has_version();
        let is_about_url = recipe.fetches() && complaint.contains("://");
        let is_about_tool = complaint.contains("unknown flag")
            || !complaint.lines().any(|line| line.starts_with("Error") || line.starts_with("error"));
        Err(match (doubt, explained(recipe, stage.path(), &complaint)) {
            (Some(doubt), _) => Failure::Unknown(doubt),
            (None, failure) if is_about_version || is_about_url || is_about_tool => {
                Failure::unknown(format_args!("it fails here, which it may not for Argo CD: {failure}"))
            }
            (None, failure) => failure,
        })
    }
}

/// A tool's complaint, with the paths of the repository and without whatever may be secret.
fn explained(recipe: &Recipe, stage: &Path, complaint: &str) -> Failure {
    let is_noise =
        |line: &&str| ["# Warning", "Use --debug", "walk.go", "coalesce.go"].iter().any(|it| line.starts_with(it));
    let mut text = complaint.lines().filter(|line| !line.is_empty() && !is_noise(line)).collect::<Vec<_>>().join(" ");
    for stage in [stage.canonicalize().unwrap_or_else(|_| stage.to_owned()), stage.to_owned()] {
        text = text.replace(&format!("{}/", stage.display()), "./");
    }
    let line = |name: &str| {
        let rest = text.split_once(name)?.1;
        let digits = rest.strip_prefix(':').filter(|it| it.starts_with(|c: char| c.is_ascii_digit()));
        // The line of a template's output is not that of the template.
        let digits =
            digits.or_else(|| rest.split_once("line ").filter(|_| !name.contains("templates/")).map(|(_, it)| it));
        Some(digits.and_then(|it| it.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()).unwrap_or(1))
    };
    let top = top(recipe);
    let named = recipe.files.keys().filter_map(|copy| {
        let name = copy.strip_prefix(&format!("{top}/")).unwrap_or(copy);
        Some((text.rfind(name)?, name.len(), recipe.origin(copy, line(name)?)?))
    });
    let at = named.max_by_key(|(start, length, _)| (start + length, *length)).map(|(.., origin)| origin);
    for (copy, blob) in recipe.files.iter().filter_map(|(copy, it)| Some((copy, it.blob.as_ref()?))) {
        text = if copy.starts_with("values/") { text.replace(copy, &blob.path) } else { text };
    }
    // Kustomize first complains that each folder on the way to the fault is no file.
    let text = text.rsplit("must resolve to a file': ").next().unwrap_or(&text).replace(&format!("./{OWN}/"), "");
    Failure::Broken {
        reason: Redacted::new(text.trim_start_matches("Error: ")).to_string(),
        at: at.or_else(|| index(recipe)),
    }
}

/// The folder of the copy that a tool is run on.
fn top(recipe: &Recipe) -> &str {
    match &recipe.task {
        Task::Read { .. } => OWN,
        Task::Helm(template) => &template.chart,
        Task::Kustomize(build) => &build.folder,
    }
}

/// The file that makes a chart or a kustomization of a folder.
fn index(recipe: &Recipe) -> Option<Origin> {
    KUSTOMIZATIONS.iter().chain(&["Chart.yaml"]).find_map(|name| recipe.origin(&format!("{}/{name}", top(recipe)), 1))
}

/// The objects in a tool's output.
fn documents(recipe: &Recipe, contents: &BTreeMap<&str, Vec<u8>>, output: &[u8]) -> Result<Vec<Document>, Failure> {
    let text = String::from_utf8_lossy(output);
    let templates =
        text.lines().zip(1..).filter_map(|(it, line)| Some((line, it.strip_prefix("# Source: ")?.split_once('/')?.1)));
    let templates: BTreeMap<usize, &str> = templates.collect();
    let index = index(recipe);
    let origin = |line: usize, kind: &str| {
        let of_template = templates.range(..=line).next_back().and_then(|(_, template)| {
            let copy = format!("{}/{template}", top(recipe));
            let text = String::from_utf8_lossy(contents.get(&*copy)?);
            let is_its_kind = |line: &str| line.strip_prefix("kind:").is_some_and(|it| it.trim() == kind);
            recipe.origin(&copy, text.lines().position(is_its_kind).unwrap_or(0) + 1)
        });
        of_template.or_else(|| index.clone())
    };
    let broken = |line, reason| Failure::Broken { reason: format!("in its output, {reason}"), at: origin(line, "") };
    let loaded = argo_files::parse("", output).map_err(|error| match error.is_run_together() {
        true => Failure::unknown(format_args!("its output has {}", error.reason)),
        false => broken(error.line.unwrap_or(1), error.reason),
    })?;
    if let Some(other) = loaded.passed_over.into_iter().next() {
        return Err(broken(other.origin.line, format!("a document is {}", other.reason)));
    }
    let placed = loaded.documents.into_iter().map(|document| Document {
        origin: origin(document.origin.line, &document.kind).unwrap_or(Origin { file: String::new(), line: 1 }),
        ..document
    });
    Ok(placed.collect())
}
