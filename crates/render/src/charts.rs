//! Charts that come from a repository. Each is fetched once in a run.

use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap};
use std::path::Path;
use std::rc::Rc;
use std::sync::Arc;

use argo_git::Commit;
use argo_model::{Redacted, redact};
use tokio::sync::{Mutex, OnceCell};

use crate::process::Process;
use crate::recipe::short_hash;
use crate::{Failure, Gatherer, Renderer};

/// How a chart's repository may be reached.
pub(crate) const SCHEMES: [&str; 3] = ["https", "http", "oci"];

type Pull = OnceCell<Result<Arc<Commit>, Failure>>;

#[derive(Default)]
pub(crate) struct Charts {
    /// By repository, name and version.
    pulled: RefCell<HashMap<[String; 3], Rc<Pull>>>,
    /// The repositories that Helm has been told of.
    added: Mutex<BTreeSet<String>>,
}

impl Gatherer<'_> {
    /// The files of a chart in a Helm repository or, if the URL has no scheme, in a registry.
    pub async fn pull(&mut self, repo: &str, name: &str, version: &str) -> Option<Arc<Commit>> {
        let repo = if repo.contains("://") { repo.to_owned() } else { format!("oci://{repo}") };
        let key = [repo.trim_end_matches('/'), name, version].map(str::to_owned);
        self.add_text(&format!("pulled/{}", self.recipe.files.len()), key.join(" "));
        if !self.may_fetch(&repo, &SCHEMES).await {
            return None;
        } else if name.contains(':') {
            self.hinder(Failure::broken("the name of its chart is a URL"));
            return None;
        }
        let renderer = self.renderer;
        let pull = Rc::clone(renderer.charts.pulled.borrow_mut().entry(key.clone()).or_default());
        pull.get_or_init(|| renderer.pull(&key)).await.clone().map_err(|failure| self.hinder(failure)).ok()
    }
}

impl Renderer {
    async fn pull(&self, [repo, name, version]: &[String; 3]) -> Result<Arc<Commit>, Failure> {
        let home = self.home()?;
        let folder = tempfile::tempdir_in(home)?.keep();
        let mut arguments = ["pull", "--untar"].map(str::to_owned).to_vec();
        arguments.extend((!version.is_empty()).then(|| format!("--version={version}")));
        if repo.starts_with("oci://") {
            arguments.push(format!("{repo}/{name}"));
        } else {
            arguments.extend([format!("--repo={repo}"), "--".to_owned(), name.clone()]);
        }
        let _slot = self.slots.acquire().await;
        let pulled = Process { program: self.helm()?, folder: &folder, home, fetches: true }.run(&arguments).await?;
        pulled.map_err(|complaint| match complaint.contains("\" not found in ") {
            true => Failure::NoRevision(format!("{version} of the chart {name}")),
            false => unfetched(repo, &complaint),
        })?;
        let mut unpacked = std::fs::read_dir(&folder)?.flatten().map(|entry| entry.path());
        let chart = unpacked.find(|it| it.join("Chart.yaml").is_file());
        Ok(Arc::new(Commit::of_folder(&chart.ok_or_else(|| unfetched(repo, "no chart"))?)?))
    }

    /// Puts the dependencies of the chart in `folder` into its `charts`.
    pub(crate) async fn build_dependencies(
        &self,
        folder: &Path,
        repos: &BTreeSet<String>,
    ) -> Result<Result<(), String>, Failure> {
        let helm = Process { program: self.helm()?, folder, home: self.home()?, fetches: !repos.is_empty() };
        for repo in repos.iter().filter(|repo| !repo.starts_with("oci://")) {
            let mut added = self.charts.added.lock().await;
            if !added.contains(repo) {
                let name = short_hash(repo);
                let outcome = helm.run(&["repo", "add", "--", &name, repo].map(str::to_owned)).await?;
                outcome.map_err(|complaint| unfetched(repo, &complaint))?;
                added.insert(repo.clone());
            }
        }
        match (helm.run(&["dependency", "build", "--skip-refresh"].map(str::to_owned)).await?, repos.first()) {
            (Err(complaint), Some(repo)) if !complaint.contains("out of sync") => Err(unfetched(repo, &complaint)),
            (outcome, _) => Ok(outcome.map(drop)),
        }
    }
}

fn unfetched(repo: &str, complaint: &str) -> Failure {
    let complaint = Redacted::new(complaint.trim().trim_start_matches("Error: "));
    Failure::unknown(format_args!("helm could not fetch from {}: {complaint}", redact::url(repo)))
}
