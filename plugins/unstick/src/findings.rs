//! Turns the ends of the chains into findings, each with its chain drawn.

use std::collections::{BTreeSet, HashMap};

use argo_model::text;
use argo_plan::Risk;
use argo_report::{Finding, Fix, Line, Severity, Tone};

use crate::graph::Graph;
use crate::hold::Cause;

/// Past these, more of the same tells a reader nothing. `related` and the plan are never cut short.
const MOST_BRANCHES: usize = 6;
const MOST_PARTICULARS: usize = 8;

/// One cause, and the positions of all that it holds directly.
struct Group<'g> {
    first: &'g Cause,
    members: Vec<(usize, &'g Cause)>,
}

/// One finding for each cause. `whole_plan` is given when one command, on one named object, applies every remedy.
pub(crate) fn of(graph: &Graph<'_>, whole_plan: Option<(&str, &BTreeSet<Risk>)>, flags: &str) -> Vec<Finding> {
    let (mut groups, mut positions) = (Vec::<Group<'_>>::new(), HashMap::new());
    for (position, cause) in graph.causes() {
        let key = cause
            .shared_by
            .as_ref()
            .map(|key| (cause.finding.code, key, graph.vertex(position).node.cluster.context()));
        match key.and_then(|key| groups.get_mut(*positions.entry(key).or_insert(usize::MAX))) {
            Some(group) => group.members.push((position, cause)),
            None => {
                positions.extend(key.map(|key| (key, groups.len())));
                groups.push(Group { first: cause, members: vec![(position, cause)] });
            }
        }
    }
    groups.iter().map(|group| finding(graph, group, whole_plan, flags)).collect()
}

fn finding(graph: &Graph<'_>, group: &Group<'_>, whole_plan: Option<(&str, &BTreeSet<Risk>)>, flags: &str) -> Finding {
    let Group { first, members } = group;
    let victims = graph.with_waiters(members.iter().map(|(position, _)| *position));
    let tops = graph.tops(&victims);
    let particulars: Vec<_> = members.iter().flat_map(|(_, cause)| cause.particulars.iter().cloned()).collect();
    let untold = particulars.len().checked_sub(MOST_PARTICULARS).filter(|&untold| untold > 0);
    let remedy = members.iter().find_map(|(_, cause)| cause.remedy.as_ref()).map(|remedy| {
        let steps = members.iter().flat_map(|(_, cause)| &cause.remedy).flat_map(|remedy| &remedy.steps);
        let own_risks = steps.flat_map(|step| step.risks.iter().copied()).collect();
        let command = match (whole_plan, tops.as_slice()) {
            (Some((arguments, risks)), _) => command(arguments, risks, flags),
            (None, [top]) => command(&graph.vertex(*top).node.as_arguments(), &own_risks, flags),
            (None, _) => {
                return Fix::new(format!(
                    "{} The plan below does this for each; name one to free it alone.",
                    remedy.summary
                ));
            }
        };
        Fix::new(&remedy.summary).command(command)
    });
    first
        .finding
        .clone()
        .figure(if victims.len() > 1 { drawing(graph, group, &victims, &tops) } else { Vec::new() })
        .facts(particulars.into_iter().take(MOST_PARTICULARS))
        .facts(untold.map(|untold| format!("The same goes for {untold} more.")))
        .related(victims.iter().map(|&position| graph.vertex(position).node.reference()))
        .related(
            members.iter().flat_map(|(_, cause)| cause.finding.related.iter().chain([&cause.finding.object]).cloned()),
        )
        .fixes(remedy)
        .fixes(first.last_resorts.iter().map(|fix| Fix::clone(fix)))
}

fn command(arguments: &str, risks: &BTreeSet<Risk>, flags: &str) -> String {
    let allowances: String = risks.iter().map(|risk| format!(" --allow {risk}")).collect();
    format!("kubectl argo-unstick {arguments}{flags}{allowances} --yes")
}

/// The chains from the objects that nothing waits for down to those that the cause holds.
fn drawing(graph: &Graph<'_>, group: &Group<'_>, victims: &BTreeSet<usize>, tops: &[usize]) -> Vec<Line> {
    let labels: HashMap<usize, &str> =
        group.members.iter().map(|(position, cause)| (*position, &*cause.label)).collect();
    let tone = if group.first.finding.severity == Severity::Info { Tone::Good } else { Tone::Bad };
    let (mut lines, mut drawn) = (Vec::new(), BTreeSet::new());
    // Each entry is a vertex, or a count of those left out, with the branch that leads to it.
    let mut stack = branches(tops, "", ["", ""]);
    while let Some((entry, branch)) = stack.pop() {
        let position = match entry {
            Ok(position) => position,
            Err(more) => {
                lines.push(Line::new(Tone::Faint, format!("{branch}and {}", text::count(more, "other"))));
                continue;
            }
        };
        let vertex = graph.vertex(position);
        if !drawn.insert(position) {
            lines.push(Line::new(Tone::Faint, format!("{branch}{} (above)", vertex.node)));
            continue;
        }
        lines.push(match labels.get(&position) {
            Some(label) => Line::new(tone, format!("{branch}{}: {label}", vertex.node)),
            None => format!("{branch}{}, deleting for {}, waits for", vertex.node, vertex.node.age_in_words()).into(),
        });
        let next: Vec<_> = vertex.waits_for.iter().copied().filter(|next| victims.contains(next)).collect();
        stack.extend(branches(&next, &branch.replace("├─", "│ ").replace("└─", "  "), ["├─ ", "└─ "]));
    }
    lines
}

/// Stack entries for some siblings, last first.
fn branches(siblings: &[usize], rails: &str, [fork, end]: [&str; 2]) -> Vec<(Result<usize, usize>, String)> {
    let left_out = siblings.len().checked_sub(MOST_BRANCHES).filter(|&more| more > 0);
    let entries: Vec<_> = siblings.iter().take(MOST_BRANCHES).copied().map(Ok).chain(left_out.map(Err)).collect();
    let last_first = entries.into_iter().rev().enumerate();
    last_first.map(|(from_end, entry)| (entry, format!("{rails}{}", if from_end == 0 { end } else { fork }))).collect()
}
