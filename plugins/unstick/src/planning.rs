//! Joins the remedies into one plan: tried against admission, with all that will follow from it listed.

use std::collections::{BTreeSet, HashMap, HashSet};

use argo_insight::{Parent, Revert};
use argo_model::{Application, kinds};
use argo_plan::{Action, Plan, Step, Target};
use argo_report::{Diagnosis, Fix};
use argo_snapshot::{Read, ReadExt};

use crate::case::Case;
use crate::graph::Graph;
use crate::hold::Cause;
use crate::inventory::Inventory;
use crate::node::Node;
use crate::probe::{self, Admission, Attempt};
use crate::rules::webhook::{self, Outage};

/// The plan for the causes that `is_wanted` picks. A dead webhook in its way is added to the graph as a cause.
pub(crate) fn plan<'a>(
    case: &Case<'a>,
    graph: &mut Graph<'a>,
    is_wanted: impl Fn(&Node<'_>, &Cause) -> bool,
    diagnosis: &mut Diagnosis,
) -> Plan {
    let (mut plan, mut resumed, mut owners) = (Plan::default(), BTreeSet::new(), Vec::new());
    let mut planned = HashSet::new();
    for (position, cause) in graph.causes().filter(|(position, cause)| is_wanted(&graph.vertex(*position).node, cause))
    {
        let Some(remedy) = &cause.remedy else { continue };
        for step in remedy.steps.iter().filter(|step| planned.insert((step.target.clone(), step.summary.clone()))) {
            plan.push(step.clone());
            owners.push(position);
        }
        resumed.extend(
            graph.with_waiters([position]).into_iter().filter(|&victim| victim != position || remedy.resumes_cascade),
        );
    }
    for (position, outage) in try_admission(case, &mut plan, &owners, diagnosis) {
        let (vertex, cause) = (graph.vertex(position), outage.cause(&graph.vertex(position).node));
        if vertex.causes.iter().all(|known| known.shared_by != cause.shared_by) {
            graph.add_cause(position, cause);
        }
    }
    let released: HashSet<_> =
        plan.steps.iter().filter(|step| ends_cascade(step)).map(|step| step.target.clone()).collect();
    let apps =
        resumed.into_iter().map(|position| &graph.vertex(position).node).filter(|node| node.is(&kinds::APPLICATION));
    for node in apps.filter(|node| !released.contains(&node.target())) {
        plan.steps.extend(diagnosis.attempt(format!("What {node} will delete"), resume(case, node)).flatten());
    }
    // A nudge is worthless until the changes that it is meant to draw attention to have been made.
    plan.steps.sort_by_key(crate::remedies::is_nudge);
    if !plan.steps.is_empty() {
        let tops = graph.vertices().filter(|vertex| vertex.waiters.is_empty());
        plan.notes.extend(tops.filter_map(|vertex| recreation(case, &vertex.node).ok().flatten()));
    }
    plan
}

fn ends_cascade(step: &Step) -> bool {
    matches!(&step.action, Action::RemoveFinalizer(finalizer) if argo_model::names::is_cascade_finalizer(finalizer))
}

/// The refresh that makes the controller try again, with what its cascade will then delete.
fn resume(case: &Case<'_>, node: &Node<'_>) -> Read<Option<Step>> {
    let Some(app) = case.snapshot.get::<Application>(&node.meta.namespace, &node.meta.name)? else { return Ok(None) };
    let doomed = if app.cascades() { Inventory::of(case, app)?.at_stake() } else { Vec::new() };
    let doomed = doomed.into_iter().map(|resource| format!("then deleted: {resource}"));
    Ok(Some(Step::refresh(node.target()).at_stake(doomed)))
}

/// Dry-runs one write for each kind and namespace. Sets a dead webhook aside around the plan, and refuses on a denial.
fn try_admission(
    case: &Case<'_>,
    plan: &mut Plan,
    owners: &[usize],
    diagnosis: &mut Diagnosis,
) -> Vec<(usize, Outage)> {
    let (mut verdicts, mut outages) = (HashMap::new(), Vec::new());
    let mut refusals = Vec::new();
    for (step, &position) in plan.steps.iter().zip(owners) {
        let Target { kind, namespace, context, .. } = &step.target;
        let attempt = match &step.action {
            Action::RemoveFinalizer(finalizer) => Attempt::RemoveFinalizer(finalizer.clone()),
            Action::Delete(_) => Attempt::Delete,
            Action::Patch(_) if !webhook::is_configuration(kind) => Attempt::Update,
            _ => continue,
        };
        let cluster = case.cluster(context.as_deref());
        let verdict = verdicts.entry((kind, namespace, context, step.action.name())).or_insert_with(|| {
            let verdict = diagnosis
                .attempt("Whether admission would accept the plan", probe::dry_run(cluster, &step.target, attempt))?;
            match verdict {
                Admission::Accepted => None,
                Admission::Denied(message) => {
                    let object = step.target.reference();
                    refusals.push(Fix::new(format!(
                        "Admission refuses changes to {object}; its policy must allow them first: {message}"
                    )));
                    None
                }
                Admission::WebhookDown { webhook, message } => diagnosis
                    .attempt(format!("The webhook {webhook}"), Outage::find(cluster, kind, webhook, message))
                    .or_else(|| {
                        refusals.push(Fix::new(format!("A webhook is in the way, and cannot be set aside: {message}")));
                        None
                    }),
            }
        });
        outages.extend(verdict.clone().map(|outage| (position, outage)));
    }
    plan.refusals = refusals;
    plan.steps = webhook::around(outages.iter().map(|(_, outage)| outage), std::mem::take(&mut plan.steps));
    outages
}

/// Says so if a parent will bring back an Application as soon as it has gone.
fn recreation(case: &Case<'_>, node: &Node<'_>) -> Read<Option<String>> {
    if !node.is(&kinds::APPLICATION) {
        return Ok(None);
    }
    let parent = case.installs()?.parent_of(case.snapshot, &node.reference(), node.meta).if_readable()?.flatten();
    let is_going = |parent: &Parent<'_>| match parent {
        Parent::App(app) => app.metadata.is_terminating(),
        Parent::Set { set, .. } => set.metadata.is_terminating(),
        Parent::Missing(_) => true,
    };
    Ok(parent.filter(|parent| !is_going(parent)).and_then(|parent| {
        let revert = parent.reverts(&node.reference(), "");
        (revert != Revert::Never).then(|| {
            format!(
                "{} will create {node} again {}, unless it is removed from {}.",
                parent.reference(),
                revert.when(),
                parent.location()
            )
        })
    }))
}
