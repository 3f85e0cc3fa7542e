//! Whether an app's files are the same in another repository, or at other commits.

use std::collections::BTreeSet;

use argo_model::application::Source;
use argo_model::json::put;
use argo_model::{Application, KindView};
use argo_snapshot::{Fetch, Gap, Query, Read, ReadExt, Snapshot};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::inputs::whole_sources;
use super::render::Request;
use super::{is_in_git, locate, whole_app};
use crate::Install;
use crate::history::revisions;
use crate::json::is_alike;

/// How the files of an app differ between the commits that it was last compared at, and those of other sources.
#[derive(Serialize, Deserialize)]
pub enum Divergence {
    /// These files do, which may be none.
    Files(BTreeSet<String>),
    /// The commits differ, and their files could not both be read.
    Commits,
}

/// `moved` is the app's sources with other URLs. `None` if they are at the same commits, or it was never compared.
pub fn divergence(
    snapshot: Snapshot<'_>,
    install: &Install<'_>,
    app: &Application,
    moved: &[Source],
) -> Read<Option<Divergence>> {
    let (object, compared) = (app.reference(), app.status.sync.all_revisions());
    let sources = app.spec.effective_sources().iter().zip(moved).zip(compared);
    let changed = sources.filter(|((old, new), _)| old.repo_url != new.repo_url && is_in_git(new));
    let is_same: Vec<_> = changed
        .map(|((_, new), then)| Ok(locate(snapshot, &new.repo_url, &new.target_revision)?.commit() == then))
        .collect();
    if is_same.into_iter().collect::<Read<Vec<_>>>()?.iter().all(|same| *same) {
        return Ok(None);
    }
    snapshot.conclude(&format!("what {object} lacks or gains in its new repository"), || {
        let old_spec = &whole_app(snapshot, app)?["spec"];
        let (mut new_app, new_spec) = (app.clone(), with_urls(old_spec, moved));
        (new_app.spec.sources, new_app.spec.source_hydrator) = (moved.to_vec(), None);
        let files = |app, spec, revisions| snapshot.ask(Files(Request::new(snapshot, install, app, spec, revisions)?));
        let (old, new) = (files(app, old_spec, compared), files(&new_app, &new_spec, &[]));
        // The old repository may be gone, and its commits live on in the new one.
        let old =
            old.if_readable()?.map_or_else(|| files(&new_app, &new_spec, compared).if_readable(), |it| Ok(Some(it)))?;
        Ok(Some(match old.zip(new.if_readable()?) {
            Some((old, new)) => {
                Divergence::Files(old.symmetric_difference(new).map(|(path, _)| path.clone()).collect())
            }
            None => Divergence::Commits,
        }))
    })
}

/// Whether a new sync would have the same files and options as the app's running one, though at other commits.
pub fn is_as_syncing(snapshot: Snapshot<'_>, install: &Install<'_>, app: &Application) -> Read<bool> {
    snapshot.conclude(&format!("whether {} is as its sync has it", app.reference()), || {
        let whole = whole_app(snapshot, app)?;
        let (spec, running) = (&whole["spec"], &whole["status"]["operationState"]["syncResult"]);
        if !is_alike(&json!(whole_sources(spec)), &json!(whole_sources(running)))
            || spec.to_string().contains("_REVISION")
        {
            return Ok(false);
        }
        let files = |revisions: &[String]| snapshot.ask(Files(Request::new(snapshot, install, app, spec, revisions)?));
        let (then, now) = (files(&revisions(running)), files(app.status.sync.all_revisions()));
        Ok(then? == now?)
    })
}

fn with_urls(spec: &Value, moved: &[Source]) -> Value {
    let sources = whole_sources(spec).into_iter().zip(moved).map(|(whole, view)| {
        let mut whole = whole.clone();
        put(&mut whole, &["repoURL"], view.repo_url.as_str().into());
        whole
    });
    json!({"sources": Vec::from_iter(sources)})
}

/// Asks for the path and the object id of each file that goes into a render.
struct Files(Request);

impl Query for Files {
    type Answer = BTreeSet<(String, String)>;

    fn key(&self) -> String {
        format!("the files of a {}", self.0.key())
    }

    async fn fetch(&self, from: Fetch<'_>) -> Read<Self::Answer> {
        let sources = self.0.prepare(from.renderer(), from.remotes()?).await;
        if sources.iter().any(|it| it.recipe.sources().next().is_none()) {
            return Err(Gap::unavailable("its files could not be read"));
        }
        Ok(sources
            .iter()
            .flat_map(|it| it.recipe.sources())
            .map(|(path, id)| (path.to_owned(), id.to_owned()))
            .collect())
    }
}
