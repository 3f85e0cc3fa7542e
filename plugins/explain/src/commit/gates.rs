//! The gates that Git alone can judge, for one source.

use argo_git::{History, RemoteError, Remotes};
use argo_model::json::text;
use argo_model::names;
use argo_model::pattern::path_glob_matches;
use argocd::source::inputs::{Inputs, Tool, helm_files, is_selected, join, whole_sources, within};
use argocd::source::revision::{Refs, is_full_commit, or_head};
use serde_json::Value;

use super::delta::Delta;
use super::revision::Revision;
use super::verdict::{Gate, Verdict};
use super::{Follow, overrides};

/// How many later commits are searched for a copy, or for the one that undoes it.
const MOST_SEARCHED: usize = 60;

pub(super) struct Passage<'p> {
    history: &'p History<'p>,
    pub(super) app: &'p Value,
    pub(super) source: &'p Value,
    position: usize,
    commit: &'p str,
    skips_marked_files: bool,
}

impl Passage<'_> {
    /// `None` if the repository does not have the commit.
    pub(super) async fn follow(
        remotes: &Remotes,
        app: &Value,
        position: usize,
        repo: &str,
        asked: &Follow,
    ) -> Result<Option<Verdict>, RemoteError> {
        let (history, refs) = (remotes.history(repo).await?, Refs::parse(&remotes.refs(repo).await?));
        let Some(source) = whole_sources(&app["spec"]).get(position).copied() else { return Ok(None) };
        let named = refs.resolve(&asked.revision).tip().map_or(&asked.revision, |it| &it.commit).clone();
        let Some(commit) = history.resolve(&named).await? else { return Ok(None) };
        let target = refs.as_meant(text(&source["targetRevision"]), text(&source["tagPrefix"]), asked.release);
        let resolution = refs.resolve(&target);
        let tip = history.resolve(resolution.tip().map_or(or_head(&target), |it| &it.commit)).await?;
        let is_branch = !is_full_commit(&target)
            && resolution.tip().is_some_and(|it| {
                !it.name.starts_with("refs/tags/") && !it.commit.starts_with(&target) || target.is_empty()
            });
        let passage = Passage {
            history: &history,
            app,
            source,
            position,
            commit: &commit,
            skips_marked_files: asked.release.may_have(argocd::versions::Behaviour::SkipsMarkedFiles),
        };
        passage.pass(tip.as_deref(), tip.is_some() && !is_branch).await.map(Some)
    }

    async fn pass(&self, tip: Option<&str>, is_pinned: bool) -> Result<Verdict, RemoteError> {
        let (history, commit) = (self.history, self.commit);
        let parent = history.parent(commit).await?;
        let (before, after) = (Revision::at(history, &parent).await?, Revision::at(history, commit).await?);
        let changed = history.changed(&parent, commit).await?;
        let is_tracked = if let Some(tip) = tip { history.contains(tip, commit).await? } else { false };
        let newest = Revision::at(history, tip.filter(|_| is_tracked).unwrap_or(commit)).await?;
        let name = text(&self.app["metadata"]["name"]);
        let (inputs, then, earlier) = (
            newest.inputs(self.source, name).await?,
            after.inputs(self.source, name).await?,
            before.inputs(self.source, name).await?,
        );
        let (mut files, mut marked) = (Vec::new(), None);
        for file in &changed {
            let is_moved = is_tracked && after.tree.get(file).is_some() && newest.tree.get(file).is_none();
            let now =
                if let Some(tip) = tip.filter(|_| is_moved) { history.renamed(commit, tip, file).await? } else { None };
            let now = now.unwrap_or_else(|| file.clone());
            let is_read = self.reads(&inputs, &now)
                || newest.tree.get(&now).is_none() && [&then, &earlier].iter().any(|it| self.reads(it, file));
            if is_read && self.skips_marked_files && inputs.tool == Tool::Directory {
                // Adding the mark to a file that was read is a change.
                let is_marked = |text: Option<String>| text.map(|it| it.contains(names::SKIP_FILE_MARK));
                if is_marked(newest.text(&now).await?) == Some(true)
                    && is_marked(before.text(file).await?) != Some(false)
                {
                    marked = Some(format!("{file} is marked {}.", names::SKIP_FILE_MARK));
                    continue;
                }
            }
            files.extend(is_read.then(|| (file.clone(), now)));
        }
        let read: Vec<String> = files.iter().map(|(file, _)| file.clone()).collect();
        let judged = if read.is_empty() { &changed } else { &read };
        let unmoved: Vec<_> = judged.iter().map(|file| (file.clone(), file.clone())).collect();
        let delta = Delta::between(&before.facts(&unmoved).await?, &after.facts(&unmoved).await?);
        let copy = if let Some(tip) = tip.filter(|_| !is_tracked && !delta.is_empty()) {
            self.first(commit, tip, &unmoved, |it| delta.is_in(it)).await?
        } else {
            None
        };
        let verdict = |gate| Verdict {
            commit: commit.to_owned(),
            copy: copy.clone(),
            source: self.position,
            read: read.clone(),
            gate,
        };

        let Some(tip) = tip.filter(|_| is_tracked || copy.is_some()) else {
            return Ok(verdict(Gate::NotTracked { holders: history.holders(commit).await?, is_pinned }));
        };
        if read.is_empty() {
            let is_marked = marked.is_some();
            let why = marked.or_else(|| changed.iter().find_map(|file| why_unread(&inputs, file)));
            let is_open = inputs.tool == Tool::Plugin
                || self.app["status"]["sourceType"] == "Plugin"
                || changed.iter().any(|it| it.ends_with("sonnet") || inputs.holds(it) && !is_marked);
            return Ok(verdict(Gate::Outside { changed, why, is_certain: !is_open }));
        }
        let (landed, newest) = (copy.as_deref().unwrap_or(commit), Revision::at(history, tip).await?);
        let now = newest.facts(&files).await?;
        if !delta.is_empty() && delta.is_gone_from(&now) {
            let by = self.first(landed, tip, &unmoved, |it| delta.is_gone_from(it)).await?;
            return Ok(verdict(Gate::Reverted {
                by: by.unwrap_or_else(|| tip.to_owned()),
                is_restored: delta.removed.is_subset(&now),
            }));
        }
        let status = &self.app["status"];
        let is_hydrated = self.app["spec"]["sourceHydrator"].is_object();
        let deployed = argo_model::json::items(&status["history"])
            .last()
            .and_then(|it| argocd::revisions(it).get(self.position).cloned());
        let was_synced = !is_hydrated && self.has(deployed.as_deref(), landed).await?;
        let keys =
            overrides::outranked(self, &newest.inputs(self.source, name).await?, &newest, &delta, was_synced).await?;
        if !keys.is_empty() {
            return Ok(verdict(Gate::Overridden { keys }));
        }
        let hydrated = status["sourceHydrator"]["lastSuccessfulOperation"]["drySHA"].as_str().map(str::to_owned);
        let seen = if is_hydrated { hydrated } else { argocd::revisions(&status["sync"]).get(self.position).cloned() };
        let Some(seen) = seen.as_deref().filter(|_| status["sync"]["status"] != "Unknown") else {
            return Ok(verdict(Gate::NotSeen));
        };
        if !self.has(Some(seen), landed).await? {
            return Ok(verdict(Gate::NotSeen));
        }
        if !was_synced && !self.is_noticed(&history.changed(&history.parent(landed).await?, seen).await?) {
            return Ok(verdict(Gate::PathsMiss));
        }
        let objects = delta.all().map(|fact| fact.object.clone()).collect::<Option<std::collections::BTreeSet<_>>>();
        Ok(verdict(Gate::Arrived { objects: objects.map(Vec::from_iter), was_synced }))
    }

    fn reads(&self, inputs: &Inputs, file: &str) -> bool {
        let renders = !text(&self.source["path"]).is_empty() || text(&self.source["ref"]).is_empty();
        renders && inputs.holds(file) && !is_idle_in_chart(inputs, file)
            || self.lent().any(|(_, lent)| path_glob_matches(&lent, file))
    }

    /// The files that other sources take from this one, each with its user.
    pub(super) fn lent(&self) -> impl Iterator<Item = (&Value, String)> {
        let prefix = format!("${}/", text(&self.source["ref"]));
        let files = whole_sources(&self.app["spec"])
            .into_iter()
            .flat_map(|user| helm_files(user).map(move |file| (user, file)));
        files.filter_map(move |(user, file)| Some((user, join("", file.strip_prefix(&prefix)?))))
    }

    /// The first commit after `from`, up to `to`, whose files pass a test.
    async fn first(
        &self,
        from: &str,
        to: &str,
        files: &[(String, String)],
        holds: impl Fn(&std::collections::BTreeSet<super::delta::Fact>) -> bool,
    ) -> Result<Option<String>, RemoteError> {
        let names: Vec<&str> = files.iter().map(|(file, _)| file.as_str()).collect();
        for commit in self.history.touching(from, to, &names).await?.into_iter().take(MOST_SEARCHED) {
            if holds(&Revision::at(self.history, &commit).await?.facts(files).await?) {
                return Ok(Some(commit));
            }
        }
        Ok(None)
    }

    /// Whether a revision that Argo CD has recorded contains a commit. One that was pushed over does not.
    async fn has(&self, recorded: Option<&str>, commit: &str) -> Result<bool, RemoteError> {
        let Some(recorded) = recorded.filter(|it| is_full_commit(it)) else { return Ok(false) };
        let Some(recorded) = self.history.resolve(recorded).await? else { return Ok(false) };
        self.history.contains(&recorded, commit).await
    }

    /// Whether `manifest-generate-paths` lets any of these files cause a new rendering.
    fn is_noticed(&self, changed: &[String]) -> bool {
        let written = text(&self.app["metadata"]["annotations"][names::GENERATE_PATHS])
            .split(';')
            .map(str::trim)
            .filter(|it| !it.is_empty());
        let paths: Vec<_> = written.map(|item| join(text(&self.source["path"]), item)).collect();
        let covers = |file: &String| {
            paths.iter().any(|path| within(path, file).is_some() || path_glob_matches(&path.replace("**", "*"), file))
        };
        paths.is_empty() || changed.iter().any(covers)
    }
}

/// Other environments' values, and prose, lie in a chart's folder without being read.
fn is_idle_in_chart(inputs: &Inputs, file: &str) -> bool {
    let Some(inner) = within(&inputs.folder, file).filter(|_| inputs.tool == Tool::Helm) else { return false };
    let is_own = ["Chart.yaml", "values.yaml", "requirements.yaml"].contains(&inner)
        || ["templates/", "charts/", "crds/", "files/"].iter().any(|folder| inner.starts_with(folder))
        || helm_files(&inputs.source).any(|it| path_glob_matches(&join(&inputs.folder, it), file));
    !is_own && [".yaml", ".yml", ".md"].iter().any(|ending| inner.ends_with(ending))
}

/// Why a file in the source's own folder is not read.
fn why_unread(inputs: &Inputs, file: &str) -> Option<String> {
    let (inner, options) = (within(&inputs.folder, file)?, &inputs.source["directory"]);
    Some(match inputs.tool {
        Tool::Directory if inner.contains('/') && options["recurse"] != true => {
            format!("{file} is in a subfolder, and directory.recurse is not set.")
        }
        Tool::Directory if !is_selected(options, inner) => {
            format!("directory.include or directory.exclude leaves out {file}.")
        }
        Tool::Directory => format!("{file} does not end in .yaml, .yml or .json."),
        Tool::Kustomize => format!("No kustomization lists {file}."),
        Tool::Helm => format!("{file} is not among helm.valueFiles."),
        Tool::Plugin => return None,
    })
}
