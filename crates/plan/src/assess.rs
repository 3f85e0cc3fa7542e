//! Works out a plan's risks from what its steps will set off.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use argo_cluster::Propagation;
use argo_model::text::{list, shell_quote};
use argo_model::{Application, KindView, kinds};
use argo_report::Fix;
use argo_snapshot::{Read, ReadExt, Scope, Snapshot};
use argocd::consequences::{self, Effect, Event, Outcome, Write, data_first};
use serde_json::Value;

use crate::prepare::copy_of;
use crate::{Action, Plan, Risk, Step, change};

const KEEP_VALUES: &str = "To keep a Secret's values, first give its app an ignoreDifferences rule for its /data and /stringData, \
    and the sync option RespectIgnoreDifferences=true. Or have the chart use an existing Secret.";

/// A plan whose risks have been worked out. Only such a plan can be agreed to, or applied.
pub struct Assessed(Plan);

impl std::ops::Deref for Assessed {
    type Target = Plan;

    fn deref(&self) -> &Plan {
        &self.0
    }
}

impl Plan {
    /// Adds to each step all that will follow from it, and the risks of that. A risk that its plugin gave it stays.
    pub fn assess(mut self, snapshot: Snapshot<'_>) -> Read<Assessed> {
        let effects = foresee(snapshot, &self.steps)?;
        let mut stakes: BTreeMap<usize, Vec<String>> = BTreeMap::new();
        for effect in effects.iter().filter(|effect| effect.outcome != Outcome::Synced) {
            let Some(step) = self.steps.get_mut(effect.event) else { continue };
            if let Some(risk) = risk_of(effect) {
                step.risks.insert(risk);
                let named =
                    if effect.losses().is_empty() { std::slice::from_ref(&effect.object) } else { effect.losses() };
                self.lost.entry(risk).or_default().extend(named.iter().cloned());
            }
            step.deletes.extend_from_slice(effect.losses());
            stakes.entry(effect.event).or_default().push(effect.to_string());
        }
        for (position, step) in self.steps.iter_mut().enumerate() {
            let mut derived = stakes.remove(&position).unwrap_or_default();
            derived.retain(|stake| !step.at_stake.contains(stake));
            step.at_stake.splice(0..0, derived);
        }
        for objects in self.lost.values_mut().chain(self.steps.iter_mut().map(|step| &mut step.deletes)) {
            objects.sort_by_cached_key(data_first);
            objects.dedup();
        }
        let mut synced: Vec<_> =
            effects.iter().filter(|it| it.outcome == Outcome::Synced).map(|it| &it.object.name).collect();
        synced.sort();
        synced.dedup();
        self.notes.extend(
            (!synced.is_empty()).then(|| format!("Auto-sync then deploys what is in Git for {}.", list(synced, 5))),
        );
        let depends_on_version = effects.iter().any(|it| matches!(it.outcome, Outcome::Pruned | Outcome::Recreated));
        if depends_on_version && argocd::installs(snapshot)?.iter().all(|install| install.release().0.is_none()) {
            self.note("Argo CD's version could not be read, so the one that deletes more is assumed.");
        }
        self.precautions = ways_to_keep_volumes(&effects);
        self.notes.extend(effects.iter().any(|it| it.outcome == Outcome::Regenerated).then(|| KEEP_VALUES.to_owned()));
        name_project_users(snapshot, &mut self)?;
        Ok(Assessed(self))
    }
}

/// Everything that will follow from some steps. Each effect's `event` is the position of its step.
pub fn foresee(snapshot: Snapshot<'_>, steps: &[Step]) -> Read<Vec<Effect>> {
    if steps.iter().all(|step| matches!(write_of(step), Write::Nothing)) {
        return Ok(Vec::new());
    }
    // Until then the steps are not all there.
    snapshot.settled()?;
    let events = steps.iter().map(|step| Event {
        context: step.target.context.as_deref(),
        object: step.target.reference(),
        write: write_of(step),
    });
    let summaries: Vec<&str> = steps.iter().map(|step| step.summary.as_str()).collect();
    consequences::foresee(snapshot, &summaries.join("; "), &events.collect::<Vec<_>>())
}

/// What a step does to its object. There is no catch-all here, so a new kind of step has to say.
fn write_of(step: &Step) -> Write<'_> {
    let finalizers = |object: &mut Value, edit: &dyn Fn(&mut Vec<Value>)| {
        let mut held = object["metadata"]["finalizers"].as_array().cloned().unwrap_or_default();
        edit(&mut held);
        change::assume(object, &[crate::Change::put("/metadata/finalizers", held)]);
    };
    match &step.action {
        Action::Patch(changes) => Write::Change(Box::new(|object| change::assume(object, changes))),
        Action::RemoveFinalizer(name) => {
            Write::Change(Box::new(move |it| finalizers(it, &|held| held.retain(|it| it != name))))
        }
        Action::AddFinalizer(name) => {
            Write::Change(Box::new(move |it| finalizers(it, &|held| held.push(name.as_str().into()))))
        }
        Action::Create(object) => Write::Create(object),
        Action::Copy { original, changes, .. } => Write::Copy(
            original.reference(),
            Box::new(|object| {
                *object = copy_of(object);
                change::assume(object, changes);
            }),
        ),
        Action::Delete(propagation) => {
            Write::Delete { spares_dependents: *propagation == Propagation::Orphan, is_requested: step.is_requested }
        }
        // A file changes nothing until it is committed, and ending a dry run only puts back what starting it took.
        Action::Await(_) | Action::EditFile { .. } | Action::EndDryRun => Write::Nothing,
    }
}

/// The consent that an effect needs. What cannot be foreseen counts as the worst that it could be.
pub fn risk_of(effect: &Effect) -> Option<Risk> {
    match effect.outcome {
        _ if effect.is_expected => None,
        Outcome::Synced | Outcome::Unrenderable | Outcome::LeftBehind | Outcome::RunAgain => None,
        Outcome::Orphaned | Outcome::MayOrphan => Some(Risk::Orphan),
        Outcome::CleanupSkipped => Some(Risk::SkipCleanup),
        Outcome::Pruned
        | Outcome::Recreated
        | Outcome::Dropped
        | Outcome::Deleted
        | Outcome::Overwritten
        | Outcome::Regenerated
        | Outcome::Shared
        | Outcome::Unknown { .. } => Some(Risk::Delete),
    }
}

/// For each cluster, the command that keeps the volumes whose claims would go.
pub fn ways_to_keep_volumes(effects: &[Effect]) -> Vec<Fix> {
    let mut volumes: BTreeMap<&Option<String>, BTreeSet<String>> = BTreeMap::new();
    for effect in effects {
        for volume in effect.reclaimed_volumes() {
            volumes.entry(&effect.context).or_default().insert(shell_quote(&volume.name));
        }
    }
    let retain = shell_quote(r#"{"spec":{"persistentVolumeReclaimPolicy":"Retain"}}"#);
    let fixes = volumes.into_iter().map(|(context, names)| {
        let context =
            context.as_ref().map(|context| format!(" --context {}", shell_quote(context))).unwrap_or_default();
        Fix::new("A volume's data goes with its claim. To keep the data, set Retain first:")
            .command(format!("kubectl patch persistentvolume {} -p {retain}{context}", Vec::from_iter(names).join(" ")))
    });
    fixes.collect()
}

/// Adds to the deletion of a project the Applications that would be left without it.
fn name_project_users(snapshot: Snapshot<'_>, plan: &mut Plan) -> Read<()> {
    let is_deletion = |step: &Step| matches!(step.action, Action::Delete(_));
    let going: HashSet<_> =
        plan.steps.iter().filter(|step| is_deletion(step)).map(|step| step.target.reference()).collect();
    for step in plan
        .steps
        .iter_mut()
        .filter(|step| is_deletion(step) && step.target.kind == kinds::APP_PROJECT && !step.risks.is_empty())
    {
        let project = &step.target;
        let Some(apps) = snapshot.survey::<Application>(&Scope::all()).if_readable()? else {
            step.at_stake.push("any Application in that project stops syncing (they could not be listed)".to_owned());
            continue;
        };
        let users = apps.items.into_iter().filter(|app| {
            let is_of_this_install =
                [&app.metadata.namespace, &app.status.controller_namespace].contains(&&project.namespace);
            is_of_this_install && app.spec.project_name() == project.name && !going.contains(&app.reference())
        });
        let stakes: Vec<_> = users.map(|app| format!("{} is in it, and stops syncing", app.reference())).collect();
        step.at_stake.extend(stakes);
    }
    Ok(())
}
