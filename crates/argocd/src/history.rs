//! What an Application's history shows.

use argo_model::json::{items, text};
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// A person took the app back to an earlier release, and nothing has been deployed since.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Rollback {
    /// The revisions that were withdrawn.
    pub from: Vec<String>,
    /// Those that run now.
    pub to: Vec<String>,
}

impl Rollback {
    /// The rollback that a sync of this whole Application would undo.
    pub fn of(app: &Value) -> Option<Self> {
        let status = &app["status"];
        let [earlier @ .., withdrawn, last] = status["history"].as_array()?.as_slice() else { return None };
        let (from, to, compared) = (revisions(withdrawn), revisions(last), revisions(&status["sync"]));
        let went_back = from != to && earlier.iter().any(|entry| revisions(entry) == to);
        // Once Git has moved on, only the operation tells a rollback from a branch that was reset.
        let asked = &status["operationState"]["operation"]["sync"];
        let was_rollback = asked["syncStrategy"]["apply"].is_object() && revisions(asked) == to;
        let is_by_hand = last["initiatedBy"]["automated"] != true;
        (went_back && is_by_hand && compared != to && (compared == from || was_rollback)).then_some(Self { from, to })
    }
}

/// The `revisions` of a record, or its one `revision`.
pub fn revisions(record: &Value) -> Vec<String> {
    let several: Vec<String> = items(&record["revisions"]).map(|it| text(it).to_owned()).collect();
    if several.is_empty() { record["revision"].as_str().map(str::to_owned).into_iter().collect() } else { several }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn is_rolled_back(history: &[&str], git: &str, sync: Value) -> bool {
        let history: Vec<_> = history.iter().map(|revision| json!({"revision": revision})).collect();
        let state = json!({"operation": {"sync": sync}});
        Rollback::of(&json!({"status": {"history": history, "sync": {"revision": git}, "operationState": state}}))
            .is_some()
    }

    #[test]
    fn going_back_counts_while_git_is_elsewhere() {
        assert!(is_rolled_back(&["1", "2", "1"], "2", json!({})));
        assert!(is_rolled_back(&["1", "2", "1"], "3", json!({"revision": "1", "syncStrategy": {"apply": {}}})));
        assert!(!is_rolled_back(&["1", "2", "1"], "3", json!({"revision": "1"})));
        assert!(!is_rolled_back(&["1", "2", "1"], "1", json!({})));
        assert!(!is_rolled_back(&["1", "2", "3"], "2", json!({})));
    }
}
