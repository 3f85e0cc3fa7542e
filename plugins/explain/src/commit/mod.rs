//! `--commit`: follows one commit through the gates between Git and an app. Nothing is refreshed.
//!
//! Git's files and the app's Helm values may hold secrets, so all is worked out in one query, which keeps only names.

mod delta;
mod gates;
mod overrides;
mod revision;
pub(crate) mod verdict;

use argo_model::json::text;
use argo_model::{ObjectRef, kinds, redact};
use argo_snapshot::{Fetch, Gap, Query, Read};
use argocd::source::inputs::whole_sources;
use argocd::versions::Release;

use self::gates::Passage;
use self::verdict::{Gate, Verdict};

/// Asks how far a commit has come.
pub(crate) struct Follow {
    pub(crate) app: ObjectRef,
    pub(crate) revision: String,
    pub(crate) release: Release,
}

impl Query for Follow {
    type Answer = Verdict;

    fn key(&self) -> String {
        format!("way of the commit {} into {}", self.revision, self.app)
    }

    async fn fetch(&self, from: Fetch<'_>) -> Read<Verdict> {
        let remotes = from.remotes().map_err(Gap::failed)?;
        let app =
            from.whole_object(&kinds::APPLICATION, &self.app.namespace, &self.app.name).await?.unwrap_or_default();
        let (mut verdicts, mut tried, mut unread) = (Vec::new(), Vec::new(), None);
        for (position, source) in whole_sources(&app["spec"]).into_iter().enumerate() {
            let repo = redact::url(text(&source["repoURL"]));
            if !text(&source["chart"]).is_empty() || repo.starts_with("oci://") {
                continue;
            }
            match Passage::follow(remotes, &app, position, &repo, self).await {
                Ok(Some(verdict)) => verdicts.push(verdict),
                Ok(None) => tried.push(repo),
                Err(error) => unread = Some(Gap::failed(format_args!("{repo} could not be read: {error}"))),
            }
        }
        tried.dedup();
        // Of several sources, the one that reads the commit's files speaks, and of several such the one that lags most.
        let verdict = verdicts
            .into_iter()
            .min_by_key(|it| (it.read.is_empty(), it.read.is_empty() && it.gate.number() < 3, it.gate.number()));
        match (verdict, unread) {
            (Some(verdict), _) => Ok(verdict),
            (None, Some(gap)) => Err(gap),
            (None, None) => Ok(Verdict { gate: Gate::Unknown { tried }, ..Verdict::default() }),
        }
    }
}
