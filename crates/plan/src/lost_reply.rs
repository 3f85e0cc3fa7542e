//! Tells whether a patch whose reply was lost has landed.
//!
//! Most fields stay as they were written. A request to a controller does not: once served, it is cleared, and the object
//! looks as if it had never been made. Sending it again would run a sync, and its hooks, twice.

use argo_cluster::ApiError;
use argo_model::names;
use serde_json::Value;

use crate::prepare::uid_of;
use crate::{Action, Change, Step, annotation_path};

const OPERATION: &str = "/operation";
const PHASE: &str = "/status/operationState/phase";
const STATE: &str = "/status/operationState";
const STARTED: &str = "/status/operationState/startedAt";
const INITIATOR: &str = "/operation/initiatedBy/username";

/// A write that may or may not have happened.
pub(crate) struct Unanswered {
    /// Its id in the journal.
    pub(crate) id: Option<usize>,
    /// The object before the first such write of the step.
    pub(crate) before: Option<Value>,
    pub(crate) error: ApiError,
}

impl Unanswered {
    /// Whether it was a patch, and `live` shows that it happened. Any other write is simply found to be unneeded.
    pub(crate) fn has_landed(&self, step: &Step, live: Option<&Value>) -> bool {
        match (&step.action, &self.before, live) {
            (Action::Patch(changes), Some(before), Some(after)) => has_landed(changes, before, after),
            _ => false,
        }
    }
}

/// Whether each of `changes`, which were sent to `before`, is in effect in `after` or has been served there.
fn has_landed(changes: &[Change], before: &Value, after: &Value) -> bool {
    let mut writes = changes.iter().filter(|change| !change.is_in_effect(before));
    uid_of(before) == uid_of(after)
        && writes.all(|change| change.is_in_effect(after) || was_served(change, before, after))
}

fn was_served(change: &Change, before: &Value, after: &Value) -> bool {
    let has_moved = |path: &str| before.pointer(path) != after.pointer(path);
    match (change.path(), change) {
        (OPERATION, Change::Replace { to, .. }) => {
            let started_by = after.pointer(STATE).and_then(|state| state.pointer(INITIATOR));
            has_moved(STATE) && started_by.is_some() && started_by == to.pointer("/initiatedBy/username")
        }
        (PHASE, _) => has_moved(PHASE) && !has_moved(STARTED),
        (path, _) if path == annotation_path(names::REFRESH) => has_moved("/status/reconciledAt"),
        // An ApplicationSet keeps no record of a refresh, but little else writes to one.
        (path, _) if path == annotation_path(names::SET_REFRESH) => has_moved("/metadata/resourceVersion"),
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn app(revision: &str, status: &Value) -> Value {
        json!({"metadata": {"uid": "1"}, "spec": {"revision": revision}, "status": status})
    }

    fn synced_by(user: &str, at: &str, phase: &str) -> Value {
        let state = json!({"operation": {"initiatedBy": {"username": user}}, "startedAt": at, "phase": phase});
        app("main", &json!({"operationState": state}))
    }

    #[test]
    fn a_sync_has_landed_only_if_a_new_one_was_started_under_its_name() {
        let sync = [
            Change::expect("/status/operationState/startedAt", "09:00"),
            Change::replace(OPERATION, Value::Null, json!({"initiatedBy": {"username": "plugin"}})),
        ];
        let before = synced_by("plugin", "09:00", "Failed");
        assert!(has_landed(&sync, &before, &synced_by("plugin", "09:05", "Failed")));
        assert!(!has_landed(&sync, &before, &synced_by("admin", "09:05", "Failed")));
        assert!(!has_landed(&sync, &before, &before));
    }

    #[test]
    fn a_termination_has_landed_once_that_sync_has_ended() {
        let stop = [Change::replace(PHASE, "Running", "Terminating")];
        let before = synced_by("admin", "09:00", "Running");
        assert!(has_landed(&stop, &before, &synced_by("admin", "09:00", "Failed")));
        assert!(!has_landed(&stop, &before, &synced_by("admin", "09:05", "Running")));
        assert!(!has_landed(&stop, &before, &before));
    }

    #[test]
    fn a_comparison_vouches_for_a_refresh_but_not_for_the_rest_of_its_patch() {
        let changes =
            [Change::replace("/spec/revision", "old", "main"), Change::put(annotation_path(names::REFRESH), "normal")];
        let compared = |revision, at| app(revision, &json!({"reconciledAt": at}));
        let before = compared("old", "09:00");
        assert!(has_landed(&changes, &before, &compared("main", "09:05")));
        assert!(!has_landed(&changes, &before, &compared("old", "09:05")));
        assert!(!has_landed(&changes, &before, &compared("main", "09:00")));

        let mut namesake = compared("main", "09:05");
        namesake["metadata"]["uid"] = "2".into();
        assert!(!has_landed(&changes, &before, &namesake));
    }
}
