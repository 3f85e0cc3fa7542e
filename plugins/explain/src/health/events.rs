//! The Events that say why something does not start.

use argo_model::json::text;
use argo_model::{Digest, Digested, ObjectRef, Redacted, Timestamp, kinds};
use argo_snapshot::{Fetch, List, Query, Read, ReadExt, Scope, Snapshot};
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// The kubelet's and the controllers' own. Other Events may quote anything.
const REASONS: &[&str] = &[
    "Failed",
    "FailedAttachVolume",
    "FailedBinding",
    "FailedBuildModel",
    "FailedCreate",
    "FailedCreatePodSandBox",
    "FailedDeployModel",
    "FailedMount",
    "Killing",
    "ProvisioningFailed",
    "SyncLoadBalancerFailed",
    "AllocationFailed",
    "Unhealthy",
];
/// How a probe that is no program answers.
const NETWORK_ANSWERS: &[&str] = &["Get \"", "dial tcp", "timeout: failed to connect"];

#[derive(Serialize, Deserialize)]
pub(crate) struct Event {
    kind: String,
    name: String,
    uid: String,
    /// Empty unless it is about one container.
    pub(crate) container: String,
    pub(crate) reason: String,
    pub(crate) message: Redacted,
    pub(crate) last_seen: Option<Timestamp>,
}

impl Digest for Event {
    const NAME: &'static str = "explain-event";

    fn of(event: &Value) -> Self {
        let (about, reason) = (&event["involvedObject"], text(&event["reason"]));
        let times = [&event["series"]["lastObservedTime"], &event["lastTimestamp"], &event["eventTime"]];
        let message = match (reason, text(&event["message"])) {
            ("Unhealthy", message) => without_output(message),
            ("Failed", message) if !message.contains("image") => "",
            (_, message) => message,
        };
        let is_wanted = REASONS.contains(&reason);
        Self {
            kind: text(&about["kind"]).to_owned(),
            name: text(&about["name"]).to_owned(),
            uid: text(&about["uid"]).to_owned(),
            container: text(&about["fieldPath"]).split(['{', '}']).nth(1).unwrap_or_default().to_owned(),
            reason: if is_wanted { reason.to_owned() } else { String::new() },
            message: Redacted::new(if is_wanted { message } else { "" }),
            last_seen: times.into_iter().find_map(|time| text(time).parse().ok()),
        }
    }
}

/// A probe's failure without what an exec probe printed, or the body of a reply.
fn without_output(message: &str) -> &str {
    let Some((probe, answer)) = message.split_once(": ") else { return message };
    let status = answer.strip_prefix("HTTP probe failed with statuscode: ").map(|rest| rest.len().saturating_sub(3));
    match status {
        Some(body) => message.get(..message.len() - body).unwrap_or(probe),
        None if NETWORK_ANSWERS.iter().any(|start| answer.starts_with(start)) => {
            message.lines().next().unwrap_or(probe)
        }
        None => probe,
    }
}

/// The Events about an object, the newest first. They only add detail, and expire within the hour.
pub(crate) fn about<'a>(cluster: Snapshot<'a>, object: &ObjectRef, uid: &str) -> Read<Vec<&'a Event>> {
    let all = cluster.ask(Warnings(object.namespace.clone())).if_readable()?.into_iter().flatten();
    let is_its = |it: &&Event| {
        it.kind == object.kind && it.name == object.name && (it.uid == uid || it.uid.is_empty() || uid.is_empty())
    };
    Ok(all.filter(is_its).collect())
}

struct Warnings(String);

impl Query for Warnings {
    type Answer = Vec<Event>;

    fn key(&self) -> String {
        format!("Events about failures in {}", self.0)
    }

    async fn fetch(&self, from: Fetch<'_>) -> Read<Vec<Event>> {
        let all = List::<Digested<Event>>::new(&kinds::EVENT, &Scope::namespace(&self.0)).fetch(from).await?;
        let mut events: Vec<_> = all.into_iter().map(|it| it.digest).filter(|it| !it.reason.is_empty()).collect();
        events.sort_by_key(|it| std::cmp::Reverse(it.last_seen));
        Ok(events)
    }
}
