//! An app that comes back alone meets its project as that is now, and not as it was saved.

use std::collections::BTreeSet;

use argo_model::kinds;
use argo_snapshot::{Read, ReadExt, Snapshot};
use argocd::json::without_blanks;
use serde_json::Value;

use super::Comparison;
use crate::collect::needs::{Need, Needs};
use crate::state::StateKind;

/// A note on each project that the returning objects need, that is not selected, and that has changed since.
pub(crate) fn changed_projects(snapshot: Snapshot<'_>, comparison: &Comparison) -> Read<Vec<String>> {
    let needs = Needs::of(comparison.absent(), &comparison.backup.home);
    let needed: BTreeSet<&Need> = needs.unmet().map(|(need, _)| need).collect();
    let unselected = comparison.backup.entries.iter().zip(&comparison.standings).filter(|(_, it)| it.is_none());
    let projects = unselected.map(|(entry, _)| entry).filter(|entry| entry.kind == StateKind::AppProject);
    let notes = projects.filter(|entry| needed.contains(&Need::Object(entry.reference()))).map(|saved| {
        let live = snapshot.whole(&kinds::APP_PROJECT, &saved.metadata.namespace, saved.name()).if_readable()?.flatten();
        let has_changed = live.is_some_and(|live| without_blanks(&live["spec"]) != without_blanks(&saved.field::<Value>("spec")));
        Ok(has_changed.then(|| {
            format!("The project {0} has changed since the backup, and may no longer permit this. Add appproject/{0} to restore it too.", saved.name())
        }))
    });
    Vec::from_iter(notes).into_iter().filter_map(Result::transpose).collect()
}
