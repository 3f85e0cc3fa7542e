//! A story as a tree.

use std::collections::HashMap;

use argo_model::ObjectRef;
use argo_report::{Confidence, Line, Tone, tree};

use super::{Fault, Part, Story};

/// Branches shown under one node. JSON's `related` has every one.
const MOST_BRANCHES: usize = 6;

struct Node {
    line: Line,
    branches: Vec<Node>,
}

/// What follows from a first cause; nothing if it has harmed nothing yet.
pub(super) fn draw(story: &Story<'_>, index: usize, fault: &Fault) -> Vec<Line> {
    tree::hanging(shown(branches(story, index, fault)), |node| (node.line, shown(node.branches)))
}

fn shown(mut siblings: Vec<Node>) -> Vec<Node> {
    if let more @ 1.. = siblings.len().saturating_sub(MOST_BRANCHES) {
        siblings.truncate(MOST_BRANCHES);
        let line = Line::new(Tone::Faint, format!("and {more} more, which -o json lists"));
        siblings.push(Node { line, branches: Vec::new() });
    }
    siblings
}

fn branches(story: &Story<'_>, index: usize, fault: &Fault) -> Vec<Node> {
    let mut under_victim: HashMap<&ObjectRef, Vec<Node>> =
        fault.victims.iter().map(|victim| (&victim.object, Vec::new())).collect();
    let mut nodes = Vec::new();
    for (link, consequence) in story.consequences_of(index) {
        let finding = &consequence.finding;
        let doubt = if finding.confidence == Confidence::Likely { ", likely" } else { "" };
        let text = format!("{} [{}{doubt}]", finding.summary.trim_end_matches('.'), finding.code);
        let node = Node { line: text.into(), branches: branches(story, link.consequence, consequence) };
        let victim = if let Part::Object(object) = link.through { under_victim.get_mut(object) } else { None };
        victim.unwrap_or(&mut nodes).push(node);
    }
    nodes.extend(fault.victims.iter().map(|victim| Node {
        line: format!("{} {}", victim.object, victim.harm).into(),
        branches: under_victim.remove(&victim.object).unwrap_or_default(),
    }));
    // If some must be left out, let it be those where the story ends.
    nodes.sort_by_key(|node| node.branches.is_empty());
    nodes
}
