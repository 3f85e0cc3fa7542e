//! What an Application's own status records of its past.

use argo_model::json::{items, text};
use argo_model::text::list;
use argo_model::{Digest, ObjectRef, Redacted, Timestamp, kinds};
use argocd::source::revision::short_revisions;
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// Of two in one second, the earlier here came first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Kind {
    Edit,
    SyncStarted,
    SyncEnded,
    Status,
    Health,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Entry {
    pub(super) time: Timestamp,
    pub(super) kind: Kind,
    pub(super) what: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(super) revisions: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(super) pruned: Vec<ObjectRef>,
}

impl Entry {
    pub(super) fn at(time: &Value, kind: Kind, what: String) -> Option<Self> {
        Some(Self { time: text(time).parse().ok()?, kind, what, revisions: Vec::new(), pruned: Vec::new() })
    }
}

#[derive(Serialize, Deserialize)]
pub(super) struct Record {
    pub(super) entries: Vec<Entry>,
    /// When the oldest sync that is kept ended, if there were earlier ones.
    pub(super) cut_at: Option<Timestamp>,
}

impl Digest for Record {
    const NAME: &'static str = "explain-app-history";

    fn of(app: &Value) -> Self {
        let (status, state) = (&app["status"], &app["status"]["operationState"]);
        let mut entries = Vec::from_iter(Entry::at(
            &app["metadata"]["creationTimestamp"],
            Kind::Edit,
            "The app was created.".to_owned(),
        ));
        let mut earlier = Vec::new();
        for deployment in items(&status["history"]) {
            let revisions = argocd::revisions(deployment);
            let is_back = earlier.last() != Some(&revisions) && earlier.contains(&revisions);
            let is_last_sync = deployment["deployStartedAt"] == state["startedAt"] && state["phase"] == "Succeeded";
            let what = format!("{}{}", short_revisions(&revisions), if is_back { ", an earlier revision" } else { "" });
            let started = Entry::at(
                &deployment["deployStartedAt"],
                Kind::SyncStarted,
                format!("{} began a sync to {what}.", who(deployment)),
            );
            let ended = Entry::at(
                &deployment["deployedAt"],
                Kind::SyncEnded,
                format!("The sync to {} succeeded.", short_revisions(&revisions)),
            );
            entries.extend(
                started
                    .into_iter()
                    .chain(ended.filter(|_| !is_last_sync))
                    .map(|it| Entry { revisions: revisions.clone(), ..it }),
            );
            earlier.push(revisions);
        }
        let last = operation(state);
        entries.extend(Vec::from_iter(last.into_iter().filter(|it| {
            !entries
                .iter()
                .any(|known| (known.time, known.kind) == (it.time, it.kind) && known.revisions == it.revisions)
        })));
        entries.extend(Entry::at(
            &status["health"]["lastTransitionTime"],
            Kind::Health,
            format!("Health became {}.", text(&status["health"]["status"])),
        ));
        entries.extend(Entry::at(
            &app["metadata"]["deletionTimestamp"],
            Kind::Edit,
            "Its deletion was asked for.".to_owned(),
        ));
        let oldest = items(&status["history"]).next().filter(|it| it["id"].as_i64() > Some(0));
        Self { entries, cut_at: oldest.and_then(|it| text(&it["deployedAt"]).parse().ok()) }
    }
}

/// The start and the end of the last operation.
fn operation(state: &Value) -> Vec<Entry> {
    let asked = &state["operation"]["sync"];
    let revisions = Some(argocd::revisions(&state["syncResult"]))
        .filter(|it| !it.is_empty())
        .unwrap_or_else(|| argocd::revisions(asked));
    let target = short_revisions(&revisions);
    let kind = match (asked["resources"].is_array(), state["operation"]["initiatedBy"]["automated"] == true) {
        _ if asked["dryRun"] == true => "dry run",
        (true, true) => "self-heal",
        (true, false) => "partial sync",
        (false, _) => "sync",
    };
    let results =
        items(&state["syncResult"]["resources"]).filter(|it| it["status"] == "Pruned" && asked["dryRun"] != true);
    let name = |it: &Value| {
        ObjectRef::new(
            &kinds::api_version(text(&it["group"]), text(&it["version"])),
            text(&it["kind"]),
            text(&it["namespace"]),
            text(&it["name"]),
        )
    };
    let pruned: Vec<_> = results.map(name).collect();
    let outcome = match text(&state["phase"]) {
        "Succeeded" => "succeeded.".to_owned(),
        _ => format!("failed: {}", argo_model::failure::Message::parse(&Redacted::new(text(&state["message"]))).detail),
    };
    let loss = if pruned.is_empty() { String::new() } else { format!(" It pruned {}.", list(&pruned, 6)) };
    let started = Entry::at(
        &state["startedAt"],
        Kind::SyncStarted,
        format!("{} began a {kind} to {target}.", who(&state["operation"])),
    );
    let ended = Entry::at(&state["finishedAt"], Kind::SyncEnded, format!("The {kind} to {target} {outcome}{loss}"))
        .map(|it| Entry { pruned, ..it });
    started.into_iter().chain(ended).map(|it| Entry { revisions: revisions.clone(), ..it }).collect()
}

fn who(record: &Value) -> &str {
    match text(&record["initiatedBy"]["username"]) {
        "" if record["initiatedBy"]["automated"] == true => "Auto-sync",
        "" => "Someone",
        name => name,
    }
}
