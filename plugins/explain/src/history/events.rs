//! The Events that Argo CD writes about an Application. Only their known parts are kept.

use argo_model::json::text;
use argo_model::{Application, Digest, Digested, kinds};
use argo_snapshot::{Read, Scope, Snapshot};
use argocd::source::revision::{looks_like_commit, short_revisions};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::record::{Entry, Kind};

/// What a person can do through Argo CD's API, as its Events word it after their name.
const DEEDS: &[(&str, Kind, &str)] = &[
    (" initiated sync to ", Kind::SyncStarted, "began a sync"),
    (" initiated partial sync to ", Kind::SyncStarted, "began a partial sync"),
    (" initiated rollback to ", Kind::Edit, "asked for a rollback"),
    (" updated application", Kind::Edit, "changed the app"),
    (" deleted application", Kind::Edit, "deleted the app"),
    (" terminated running operation", Kind::Edit, "ended the running sync"),
    (" deleted resource ", Kind::Edit, "deleted a resource"),
    (" patched resource ", Kind::Edit, "changed a resource"),
    (" ran action ", Kind::Edit, "ran an action on a resource"),
];

#[derive(Serialize, Deserialize)]
struct AppEvent {
    uid: String,
    entry: Option<Entry>,
}

impl Digest for AppEvent {
    const NAME: &'static str = "explain-app-event";

    fn of(event: &Value) -> Self {
        let time = [&event["lastTimestamp"], &event["eventTime"]]
            .into_iter()
            .find(|it| it.is_string())
            .unwrap_or(&Value::Null);
        let entry = meaning(text(&event["message"])).and_then(|(kind, what)| Entry::at(time, kind, what));
        Self { uid: text(&event["involvedObject"]["uid"]).to_owned(), entry }
    }
}

fn meaning(message: &str) -> Option<(Kind, String)> {
    let commit = message.split([' ', '\'', '(', ')', ',']).find(|word| looks_like_commit(word));
    let target = commit.map(|it| format!(" to {}", short_revisions(&[it.to_owned()]))).unwrap_or_default();
    let change = |rest: &str| {
        let (from, to) =
            rest.split_once("-> ").filter(|_| rest.chars().all(|c| c.is_ascii_alphabetic() || " ->".contains(c)))?;
        Some(if from.trim().is_empty() {
            format!("became {to}.")
        } else {
            format!("went from {} to {to}.", from.trim())
        })
    };
    let sync = if message.starts_with("Partial") { "partial sync" } else { "sync" };
    Some(if let Some(rest) = message.strip_prefix("Updated health status: ") {
        (Kind::Health, format!("Health {}", change(rest)?))
    } else if let Some(rest) = message.strip_prefix("Updated sync status: ") {
        (Kind::Status, format!("The sync status {}", change(rest)?))
    } else if message.starts_with("Initiated automated sync") {
        (Kind::SyncStarted, format!("Auto-sync began a sync{target}."))
    } else if message.to_lowercase().trim_start_matches("partial ").starts_with("sync operation") {
        (
            Kind::SyncEnded,
            format!("The {sync}{target} {}.", if message.ends_with(" succeeded") { "succeeded" } else { "failed" }),
        )
    } else {
        let (name, kind, deed) =
            DEEDS.iter().find_map(|(words, kind, deed)| Some((message.split_once(words)?.0, *kind, deed)))?;
        (kind, format!("{name} {deed}{}.", if kind == Kind::SyncStarted { &target } else { "" }))
    })
}

pub(super) fn of<'a>(snapshot: Snapshot<'a>, app: &Application, is_fleet: bool) -> Read<Vec<&'a Entry>> {
    let fields = if is_fleet {
        "involvedObject.kind=Application".to_owned()
    } else {
        format!("involvedObject.uid={}", app.metadata.uid)
    };
    let all = snapshot.list_as::<Digested<AppEvent>>(
        &kinds::EVENT,
        &Scope { fields: Some(fields), ..Scope::namespace(&app.metadata.namespace) },
    )?;
    Ok(all
        .iter()
        .map(|it| &it.digest)
        .filter(|it| it.uid == app.metadata.uid)
        .filter_map(|it| it.entry.as_ref())
        .collect())
}
