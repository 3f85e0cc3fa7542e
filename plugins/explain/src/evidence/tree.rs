//! Argo CD's own verdict on the health of each object of an app, from its cache.

use argo_model::application::HealthStatus;
use argo_model::json::{items, text};
use argo_model::{Application, ObjectRef, Redacted, kinds};
use argo_snapshot::{Fetch, Gap, Query, Read, ReadExt, Snapshot};
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// One of an app's own resources that Argo CD does not find healthy.
#[derive(Serialize, Deserialize)]
pub(crate) struct Judged {
    pub(crate) object: ObjectRef,
    pub(crate) status: HealthStatus,
    pub(crate) message: Redacted,
    /// The unhealthy Pods below it, each with the word that `kubectl get` would show.
    pub(crate) pods: Vec<(String, String)>,
}

/// `None` if the cache cannot be read, or has no entry just now.
pub(crate) fn judged<'a>(snapshot: Snapshot<'a>, app: &Application, home: &str) -> Read<Option<&'a [Judged]>> {
    let query = Tree { home: home.to_owned(), instance: app.instance_name(home) };
    Ok(snapshot.ask(query).if_readable()?.and_then(Option::as_deref))
}

struct Tree {
    home: String,
    instance: String,
}

impl Query for Tree {
    type Answer = Option<Vec<Judged>>;

    fn key(&self) -> String {
        format!("health in the resource tree of {} in {}", self.instance, self.home)
    }

    async fn fetch(&self, from: Fetch<'_>) -> Read<Self::Answer> {
        let home = from.home(&self.home).await?;
        let tree = from.cache().entry::<Value>(&home, &format!("app|resources-tree|{}", self.instance)).await;
        // A large tree is cut into shards, and its first alone would pass for the whole.
        let whole = tree.map_err(Gap::unavailable)?.filter(|tree| tree["shardsCount"].as_i64().unwrap_or(0) < 2);
        Ok(whole.map(|tree| reduce(&tree)))
    }
}

fn reduce(tree: &Value) -> Vec<Judged> {
    let nodes = || items(&tree["nodes"]);
    let parent = |node: &&Value| nodes().find(|it| it["uid"].is_string() && it["uid"] == node["parentRefs"][0]["uid"]);
    let status = |node: &Value| {
        HealthStatus::deserialize(&node["health"]["status"]).ok().filter(|it| *it != HealthStatus::Healthy)
    };
    let pods: Vec<_> = nodes().filter(|it| it["kind"] == "Pod" && status(it).is_some()).collect();
    let tops = nodes().filter(|node| parent(node).is_none());
    let judged = tops.filter_map(|node| {
        let status = status(node)?;
        let own = pods
            .iter()
            .filter(|pod| std::iter::successors(Some(**pod), parent).take(8).any(|it| std::ptr::eq(it, node)));
        let reason = |pod: &Value| {
            let reason = text(&items(&pod["info"]).find(|it| it["name"] == "Status Reason")?["value"])
                .trim_start_matches("Init:");
            reason.chars().all(|c| c.is_ascii_alphabetic()).then(|| reason.to_owned())
        };
        let version = kinds::api_version(text(&node["group"]), text(&node["version"]));
        Some(Judged {
            object: ObjectRef::new(&version, text(&node["kind"]), text(&node["namespace"]), text(&node["name"])),
            status,
            // A Pod's is its termination message.
            message: Redacted::new(if node["kind"] == "Pod" { "" } else { text(&node["health"]["message"]) }),
            pods: own.filter_map(|pod| Some((text(&pod["name"]).to_owned(), reason(pod)?))).collect(),
        })
    });
    judged.collect()
}
