//! The values that a chart makes up anew for each render, such as a password.
//!
//! Such an app is Synced only while the repo-server repeats the render that it has cached for that name and commit.

use argo_model::diff::all_leaves;
use argo_model::json::meta_of;
use argo_model::{Application, KindView, ObjectRef, kinds};
use argo_render::Output;
use argo_snapshot::{Fetch, Gap, Query, Read, Snapshot};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::folder::object_of;
use super::render::Request;
use super::whole_app;
use crate::Install;
use crate::sync_options::Part;

/// A resource that two renders gave differently.
#[derive(Clone, Serialize, Deserialize)]
pub struct MadeUp {
    /// Where a sync puts it.
    pub object: ObjectRef,
    /// The last key of each field that differed. A Secret's are the same under `data` and `stringData`.
    pub keys: Vec<String>,
}

/// What a live app's charts make up, by the user's own helm. Hooks are left out, since they are never compared.
pub fn made_up(snapshot: Snapshot<'_>, install: &Install<'_>, app: &Application) -> Read<Vec<MadeUp>> {
    snapshot.conclude(&format!("what the charts of {} make up", app.reference()), || {
        made_up_at(snapshot, install, app, &whole_app(snapshot, app)?["spec"], &[])
    })
}

/// The same for any whole `spec`, at some revisions or else its own.
pub(crate) fn made_up_at(
    snapshot: Snapshot<'_>,
    install: &Install<'_>,
    app: &Application,
    spec: &Value,
    revisions: &[String],
) -> Read<Vec<MadeUp>> {
    let mut all = snapshot.ask(RenderTwice(Request::new(snapshot, install, app, spec, revisions)?))?.clone();
    for MadeUp { object, .. } in &mut all {
        if object.namespace.is_empty() && !kinds::is_cluster_scoped(object.group(), &object.kind) {
            object.namespace.clone_from(&app.spec.destination.namespace);
        }
    }
    Ok(all)
}

struct RenderTwice(Request);

impl Query for RenderTwice {
    type Answer = Vec<MadeUp>;

    fn key(&self) -> String {
        format!("what varies in a {}", self.0.key())
    }

    async fn fetch(&self, from: Fetch<'_>) -> Read<Self::Answer> {
        let (renderer, remotes, mut all) = (from.renderer(), from.remotes()?, Vec::new());
        for source in self.0.prepare(renderer, remotes).await {
            let renders = renderer.render_twice(&source.recipe, self.0.cluster.as_ref(), remotes).await;
            all.extend(renders.map_err(Gap::unavailable)?.iter().flat_map(|(first, second)| differing(first, second)));
        }
        Ok(all)
    }
}

fn differing(first: &Output, second: &Output) -> Vec<MadeUp> {
    let pairs = first.documents.iter().zip(&second.documents).filter(|(one, other)| one.json.get() != other.json.get());
    let made_up = pairs.filter_map(|(document, other)| {
        let [one, other] = [document, other].map(|it| serde_json::from_str::<Value>(it.json.get()).unwrap_or_default());
        let leaves = all_leaves(&one).into_iter().filter(|(path, value)| path.find(&other) != Some(value));
        let keys = leaves.filter_map(|(path, _)| path.keys().next_back().map(str::to_owned)).collect();
        (Part::of(&meta_of(&one)) == Part::Resource).then(|| MadeUp { object: object_of(document), keys })
    });
    made_up.collect()
}
