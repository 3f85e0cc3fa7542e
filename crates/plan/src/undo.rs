//! Turns a journal into the plan that reverses it.

use std::cell::LazyCell;
use std::collections::{HashMap, HashSet};
use std::path::Path;

use anyhow::{Context, bail};
use argo_model::{ObjectRef, SignedDuration, Timestamp};
use argo_snapshot::Source;
use serde_json::Value;

use crate::apply::{identify, read};
use crate::journal::{self, ClusterIdentity, Header, Record, Reversal};
use crate::prepare::{Prepared, prepare, uid_of};
use crate::{Action, Plan, Step, Undo};

/// How far a server's clock may be behind this machine's.
const CLOCK_SKEW: SignedDuration = SignedDuration::from_secs(60);

/// Whether a journal changed a cluster. File edits are undone without one.
pub fn undo_needs_cluster(path: &Path) -> anyhow::Result<bool> {
    Ok(journal::read(path)?.1.iter().any(|record| matches!(record, Record::Cluster(_))))
}

/// The plan that reverses what can be reversed. Its notes name what cannot.
pub async fn plan_undo(path: &Path, source: &Source) -> anyhow::Result<Plan> {
    let (header, records) = journal::read(path)?;
    for record in &records {
        if let Record::Cluster(cluster) = record {
            require_same_cluster(source, cluster).await?;
        }
    }
    let mut plan = Plan::default();
    let steps = reverse_steps(&header, records, &mut plan)?;
    keep_possible(source, steps, header.started_at, &mut plan).await?;
    Ok(plan)
}

/// Whether a journal was written on this cluster, by whatever address.
pub async fn is_of_cluster(path: &Path, source: &Source) -> bool {
    let records = journal::read(path).map(|(_, records)| records).unwrap_or_default();
    let first = records.iter().find_map(|record| if let Record::Cluster(it) = record { Some(it) } else { None });
    let Some(cluster) = first.filter(|cluster| cluster.context.is_none()) else { return false };
    require_same_cluster(source, cluster).await.is_ok()
}

async fn require_same_cluster(source: &Source, then: &ClusterIdentity) -> anyhow::Result<()> {
    let client = source.client(then.context.as_deref()).await?;
    let now = identify(&client, None).await;
    let is_same = match (&then.id, &now.id) {
        (Some(then), Some(now)) => then == now,
        _ => then.server == now.server,
    };
    if !is_same {
        bail!(
            "this journal was written on another cluster ({}) than that of context {} ({}); choose it with --context",
            then.server,
            client.context(),
            now.server
        );
    }
    Ok(())
}

/// The reverse of every write that may have happened, last first.
fn reverse_steps(header: &Header, records: Vec<Record>, plan: &mut Plan) -> anyhow::Result<Vec<Step>> {
    let needs_saved = records.iter().any(|record| matches!(record, Record::Begin { undo: Reversal::Saved, .. }));
    let saved = if needs_saved { journal::read_saved(&header.saved_copies)? } else { Vec::new() };
    let mut saved: HashMap<usize, Vec<Step>> = saved.into_iter().map(|saved| (saved.id, saved.steps)).collect();
    let (mut refused, mut created) = (HashSet::new(), HashMap::<ObjectRef, String>::new());
    let (mut steps, mut uids) = (Vec::new(), HashMap::new());
    for record in records.into_iter().rev() {
        match record {
            Record::End { id, applied: false, .. } => _ = refused.insert(id),
            Record::End { id, uid: Some(uid), .. } => _ = uids.insert(id, uid),
            Record::Begin { id, summary, object, undo } if !refused.contains(&id) => {
                created.extend(uids.remove(&id).map(|uid| (object, uid)));
                match undo {
                    Reversal::Steps(reverse) => steps.extend(reverse),
                    Reversal::Saved => steps.extend(saved.remove(&id).with_context(|| {
                        format!("the saved copy for `{summary}` is missing from {}", header.saved_copies.display())
                    })?),
                    Reversal::Impossible(reason) => plan.note(format!("Cannot undo `{summary}`: {reason}.")),
                }
            }
            _ => {}
        }
    }
    for step in steps.iter_mut().filter(|step| step.target.uid.is_none()) {
        step.target.uid = created.get(&step.target.reference()).cloned();
    }
    plan.notes.dedup();
    Ok(steps)
}

/// Drops the steps that are reversed already, and those of objects that have since changed.
async fn keep_possible(
    source: &Source,
    steps: Vec<Step>,
    started_at: Timestamp,
    plan: &mut Plan,
) -> anyhow::Result<()> {
    // Only an object's first step can be judged now: the later ones act on what that one leaves.
    let (mut underway, mut given_up, mut uids) = (HashSet::new(), HashSet::new(), HashMap::new());
    let deletions = steps.iter().filter(|step| matches!(step.action, Action::Delete(_)));
    let to_be_deleted: HashSet<_> = deletions.map(|step| step.target.place()).collect();
    let successors = LazyCell::new(journal::successors);
    for mut step in steps {
        let place = step.target.place();
        if given_up.contains(&place) {
            continue;
        }
        step.target.uid = uids.get(&place).cloned().or(step.target.uid);
        let prepared = match &step.action {
            _ if underway.contains(&place) => None,
            Action::Await(_) | Action::Copy { .. } => None,
            Action::EditFile { path, edit } => {
                match std::fs::read(path).ok().and_then(|text| Some(edit.apply(&text)? == text)) {
                    Some(is_done) => is_done.then_some(Prepared::Unneeded),
                    None => Some(Prepared::Stale(format!("{} has changed", path.display()))),
                }
            }
            action => match read(source, &step.target).await? {
                None if to_be_deleted.contains(&place) && !matches!(action, Action::Create(_)) => {
                    Some(Prepared::Unneeded)
                }
                None => Some(prepare(&step, None, None)),
                Some(live) => {
                    let is_meant = match step.target.uid.as_deref().filter(|_| !matches!(action, Action::Create(_))) {
                        Some(uid) => uid == uid_of(&live) || descends_from(uid_of(&live), uid, &successors),
                        // The run was killed before it learnt the UID of what it created, or an earlier undo created this.
                        None => is_made_since(&live, started_at),
                    };
                    if is_meant && step.target.uid.as_deref() != Some(uid_of(&live)) {
                        step.target.uid = Some(uid_of(&live).to_owned());
                        uids.insert(place.clone(), uid_of(&live).to_owned());
                    }
                    Some(prepare(&step, Some(&live), None))
                }
            },
        };
        match prepared {
            Some(Prepared::Unneeded) => {}
            Some(Prepared::Stale(reason)) => {
                plan.note(format!("Cannot undo this, since {reason}: {}.", step.summary.trim_start_matches("Undo: ")));
                given_up.insert(place);
            }
            // A follow-up, such as a refresh, has no point when there is nothing before it to follow.
            Some(Prepared::Needed { .. }) | None if is_follow_up(&step) && plan.steps.is_empty() => {}
            Some(Prepared::Needed { .. }) | None => {
                underway.insert(place);
                // What overwrites one way overwrites the other, should this undo be undone in its turn.
                if matches!(step.action, Action::Patch(_)) && !step.risks.is_empty() {
                    step.undo_risks = Some((step.risks.clone(), step.at_stake.clone()));
                }
                plan.push(if is_follow_up(&step) { step.undo(Undo::Nothing) } else { step });
            }
        }
    }
    Ok(())
}

fn is_made_since(object: &Value, moment: Timestamp) -> bool {
    let created = object.pointer("/metadata/creationTimestamp").and_then(|time| time.as_str()?.parse().ok());
    created.is_some_and(|created: Timestamp| created.duration_since(moment) >= -CLOCK_SKEW)
}

/// Whether undoing later runs has made this object in place of that one, so that it inherits what is left to undo.
fn descends_from(uid: &str, ancestor: &str, successors: &HashMap<String, String>) -> bool {
    let line = std::iter::successors(successors.get(ancestor), |uid| successors.get(*uid));
    line.take(successors.len()).any(|successor| successor == uid)
}

fn is_follow_up(step: &Step) -> bool {
    matches!(step.action, Action::Await(_)) || step.action == Step::refresh(step.target.clone()).action
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    const MOVE: &str = include_str!("../samples/journals/move-v1.jsonl");

    /// The actions that reverse a journal, and how many writes cannot be reversed.
    fn reversal(path: &Path) -> anyhow::Result<(Vec<&'static str>, usize)> {
        let (header, records) = journal::read(path)?;
        let mut plan = Plan::default();
        let steps = reverse_steps(&header, records, &mut plan)?;
        Ok((steps.iter().map(|step| step.action.name()).collect(), plan.notes.len()))
    }

    /// The same for the move's journal with other contents.
    fn reversal_of(bytes: &[u8]) -> anyhow::Result<(Vec<&'static str>, usize)> {
        let folder = tempfile::tempdir()?;
        let [journal, saved] = ["journals", "backups"].map(|name| folder.path().join(name));
        [&journal, &saved].into_iter().try_for_each(std::fs::create_dir)?;
        std::fs::copy("samples/backups/move-v1.jsonl", saved.join("move-v1.jsonl"))?;
        std::fs::write(journal.join("move-v1.jsonl"), bytes)?;
        reversal(&journal.join("move-v1.jsonl"))
    }

    #[test]
    fn version_1_journals_still_open() {
        let open = |name: &str| reversal(&Path::new("samples/journals").join(name)).unwrap();
        let moved_back =
            vec!["patch", "remove-finalizer", "create", "patch", "add-finalizer", "patch", "patch", "delete"];
        assert_eq!(open("move-v1.jsonl"), (moved_back, 0));
        assert_eq!(open("files-v1.jsonl"), (vec!["edit-file"], 0));
        assert_eq!(open("unstick-v1.jsonl"), (vec!["patch"], 2));
    }

    #[test]
    fn a_later_version_is_refused_by_name() {
        let error = reversal_of(MOVE.replacen("kubectl-argo/v1", "kubectl-argo/v2", 1).as_bytes()).unwrap_err();
        assert!(error.to_string().contains("made by a newer release"), "{error}");
    }

    proptest! {
        #![proptest_config(ProptestConfig::with_cases(64))]

        #[test]
        fn a_journal_cut_anywhere_reverses_the_writes_that_it_began(length in MOVE.find('\n').unwrap()..MOVE.len()) {
            let (whole, _) = reversal_of(MOVE.as_bytes()).unwrap();
            let (partial, _) = reversal_of(&MOVE.as_bytes()[..length]).unwrap();
            prop_assert!(whole.ends_with(&partial));
        }

        #[test]
        fn a_damaged_line_is_refused_and_not_passed_over(position in 0..MOVE.len() - 1) {
            let mut bytes = MOVE.as_bytes().to_vec();
            bytes[position] = 0;
            prop_assert!(reversal_of(&bytes).is_err());
        }
    }
}
