//! One pass of the plugin: before a plan, and after it to see what is left.

use std::cell::RefCell;
use std::collections::HashMap;
use std::time::Duration;

use argo_cli::{Analysis, Stage};
use argo_model::text::{self, shell_quote};
use argo_model::{Application, kinds};
use argo_plan::{Step, Target};
use argo_report::Diagnosis;
use argo_snapshot::{Gap, ReadExt, Snapshot};

use crate::case::{Case, Options};
use crate::graph::Graph;
use crate::hold::Cause;
use crate::inventory::Inventory;
use crate::node::Node;
use crate::rules::webhook;
use crate::{findings, planning, start};

/// How long controllers get to react to a remedy before whatever is seen next counts as a new cause.
const SETTLING_TIME: Duration = Duration::from_secs(3);

/// The question, and what has to be remembered to judge the outcome.
pub(crate) struct Analyst {
    target: Option<String>,
    options: Options,
    /// What the plan set out to free. Success is judged by these UIDs, since a parent may reuse the names.
    to_free: RefCell<Vec<Target>>,
    /// The first remedy proposed for each code and UID. A cause outlives its cure for a while in an object's status.
    proposed: RefCell<HashMap<(&'static str, String), Vec<Step>>>,
}

impl Analyst {
    pub(crate) fn new(target: Option<String>, options: Options) -> Self {
        Self { target, options, to_free: RefCell::default(), proposed: RefCell::default() }
    }

    pub(crate) fn analyse(&self, snapshot: Snapshot<'_>, stage: Stage<'_>) -> anyhow::Result<Analysis> {
        let case = Case::new(snapshot, &self.options, matches!(stage, Stage::After { .. }));
        let mut analysis = Analysis { is_offer: true, ..Analysis::default() };
        // Looked at first: a run that was killed may have left a webhook set aside, and its target gone.
        let leftovers = webhook::left_suspended(snapshot);
        let (starts, applied, elapsed) = match stage {
            Stage::After { applied, elapsed } => (self.not_yet_gone(&case, &mut analysis.diagnosis)?, applied, elapsed),
            Stage::Before => match self.starts(&case, &mut analysis.diagnosis) {
                Err(error) if !error.is::<Gap>() && !leftovers.clone()?.is_empty() => {
                    (Vec::new(), &[][..], Duration::MAX)
                }
                starts => (starts?, &[][..], Duration::MAX),
            },
        };
        let mut graph = Graph::walk(&case, starts, &mut analysis.diagnosis);
        let is_treated = |node: &Node<'_>, cause: &Cause| {
            let proposed = self.proposed.borrow();
            let steps = proposed.get(&(cause.finding.code, node.meta.uid.clone())).into_iter().flatten();
            // A remedy with no steps of its own is only the refresh, which every plan ends with.
            let is_refresh = cause.remedy.as_ref().is_some_and(|remedy| remedy.steps.is_empty());
            is_refresh && case.is_settling
                || steps.into_iter().any(|step| applied.iter().any(|done| done.is_same_work(step)))
        };
        analysis.plan =
            planning::plan(&case, &mut graph, |node, cause| !is_treated(node, cause), &mut analysis.diagnosis);
        if case.is_settling {
            let is_expected_to_clear = |(position, cause): &(usize, &Cause)| {
                elapsed < SETTLING_TIME
                    || analysis.plan.is_empty()
                        && (cause.is_transient() || is_treated(&graph.vertex(*position).node, cause))
            };
            let awaited = graph.causes().find(is_expected_to_clear).map(|(position, _)| &graph.vertex(position).node);
            analysis.waiting_for = awaited.map(|node| format!("{node} to go"));
        }
        self.remember(&graph, case.is_settling);
        for (finding, step) in leftovers? {
            analysis.diagnosis.push(finding);
            analysis.plan.push(step);
        }
        let (arguments, risks) = (self.arguments(snapshot), analysis.plan.risks());
        let whole_plan = arguments.as_deref().map(|arguments| (arguments, &risks));
        analysis.diagnosis.findings.extend(findings::of(&graph, whole_plan, &self.flags()));
        Ok(analysis)
    }

    fn starts<'a>(&self, case: &Case<'a>, diagnosis: &mut Diagnosis) -> anyhow::Result<Vec<Node<'a>>> {
        let snapshot = case.snapshot;
        let Some(argument) = &self.target else {
            let swept = start::survey(snapshot)?;
            swept.unseen.iter().for_each(|gap| diagnosis.skip("Some kinds", gap));
            let place = snapshot
                .hints()
                .namespace
                .as_ref()
                .map(|namespace| format!(" in namespace {namespace}"))
                .unwrap_or_default();
            let labels = snapshot
                .hints()
                .selector
                .as_ref()
                .map(|selector| format!(" with the labels {selector}"))
                .unwrap_or_default();
            diagnosis.all_clear = format!("Nothing{place}{labels} is being deleted.");
            return Ok(swept.nodes);
        };
        let node = start::named(snapshot, argument)?;
        diagnosis.all_clear = format!("{node} is not being deleted.");
        if node.meta.is_terminating() {
            return Ok(vec![node]);
        }
        // A live Application can still be held up by a resource that it has pruned.
        let app = if node.is(&kinds::APPLICATION) { node.view::<Application>()? } else { None };
        let inventory = app.map(|app| Inventory::of(case, app)).transpose()?.unwrap_or_default();
        inventory.gap.into_iter().for_each(|gap| diagnosis.skip(format!("The resources of {node}"), &gap.optional()));
        Ok(inventory.live.into_iter().map(|resource| resource.node).filter(|node| node.meta.is_terminating()).collect())
    }

    fn not_yet_gone<'a>(&self, case: &Case<'a>, diagnosis: &mut Diagnosis) -> anyhow::Result<Vec<Node<'a>>> {
        let to_free = self.to_free.borrow();
        let find = |target: &Target| {
            start::find(case.cluster(target.context.as_deref()), &target.kind, &target.namespace, &target.name)
                .or_empty()
        };
        let found: Vec<_> = to_free.iter().map(find).collect();
        let found = found.into_iter().collect::<Result<Vec<_>, _>>()?.into_iter().zip(to_free.iter());
        let (left, reborn): (Vec<_>, Vec<_>) = found
            .filter_map(|(node, target)| Some((node?, target)))
            .partition(|(node, target)| Some(&node.meta.uid) == target.uid.as_ref());
        diagnosis.all_clear = match to_free.len() {
            0 => "Done.".to_owned(),
            count => format!(
                "{} {} gone.",
                text::list(to_free.iter().map(Target::reference), 3),
                if count == 1 { "is" } else { "are" }
            ),
        };
        if !reborn.is_empty() {
            diagnosis.all_clear +=
                &format!(" Something has since created {} anew.", text::list(reborn.iter().map(|(node, _)| node), 3));
        }
        Ok(left.into_iter().map(|(node, _)| node).collect())
    }

    fn remember(&self, graph: &Graph<'_>, is_settling: bool) {
        let remedied =
            || graph.causes().filter_map(|(position, cause)| Some((position, cause, cause.remedy.as_ref()?)));
        let mut proposed = self.proposed.borrow_mut();
        if !is_settling && !graph.is_empty() {
            let victims = graph.with_waiters(remedied().map(|(position, ..)| position));
            let to_free =
                if self.target.is_some() { vec![0] } else { Vec::new() }.into_iter().chain(graph.tops(&victims));
            let to_free: std::collections::BTreeSet<usize> = to_free.collect();
            self.to_free.replace(to_free.into_iter().map(|position| graph.vertex(position).node.target()).collect());
            proposed.clear();
        }
        for (position, cause, remedy) in remedied() {
            let steps = proposed.entry((cause.finding.code, graph.vertex(position).node.meta.uid.clone())).or_default();
            let new: Vec<_> = remedy.steps.iter().filter(|step| !steps.contains(step)).cloned().collect();
            steps.extend(new);
        }
    }

    /// The target as it was named, if one was.
    fn arguments(&self, snapshot: Snapshot<'_>) -> Option<String> {
        let namespace = snapshot.hints().namespace.as_ref().map(|namespace| format!(" -n {}", shell_quote(namespace)));
        Some(shell_quote(self.target.as_ref()?) + &namespace.unwrap_or_default())
    }

    /// The flags without which a suggested command would make another plan.
    fn flags(&self) -> String {
        let Options { to_project, stuck_after } = &self.options;
        let project = to_project.as_ref().map(|project| format!(" --to-project {}", shell_quote(project)));
        let patience =
            (*stuck_after != Options::STUCK_AFTER).then(|| format!(" --stuck-after {}s", stuck_after.as_secs()));
        project.into_iter().chain(patience).collect()
    }
}
