//! Draws the chains of waits that end at one cause.

use std::collections::{BTreeSet, HashMap};

use argo_model::text;
use argo_report::{Line, Tone};

use crate::graph::Graph;

/// Past this, more siblings tell a reader nothing.
const MOST_BRANCHES: usize = 6;

/// What a line of the drawing stands for.
enum Entry {
    Vertex(usize),
    /// This many siblings that are left out.
    Others(usize),
}

/// The chains among `victims`, from those that nothing waits for down to the `ends`, which are drawn in `tone`.
pub(crate) fn chains(
    graph: &Graph<'_>,
    victims: &BTreeSet<usize>,
    ends: &HashMap<usize, &str>,
    tone: Tone,
) -> Vec<Line> {
    let (mut lines, mut drawn) = (Vec::new(), BTreeSet::new());
    let mut stack = branches(&graph.tops(victims), "", ["", ""]);
    while let Some((entry, branch)) = stack.pop() {
        let position = match entry {
            Entry::Vertex(position) => position,
            Entry::Others(more) => {
                lines.push(Line::new(Tone::Faint, format!("{branch}and {}", text::count(more, "other"))));
                continue;
            }
        };
        let vertex = graph.vertex(position);
        if !drawn.insert(position) {
            lines.push(Line::new(Tone::Faint, format!("{branch}{} (above)", vertex.node)));
            continue;
        }
        lines.push(match ends.get(&position) {
            Some(label) => Line::new(tone, format!("{branch}{}: {label}", vertex.node)),
            None => format!("{branch}{}, deleting for {}, waits for", vertex.node, vertex.node.age_in_words()).into(),
        });
        let next: Vec<_> = vertex.waits_for.iter().copied().filter(|next| victims.contains(next)).collect();
        stack.extend(branches(&next, &branch.replace("├─", "│ ").replace("└─", "  "), ["├─ ", "└─ "]));
    }
    lines
}

/// Some siblings, last first, each with the branch that leads to it.
fn branches(siblings: &[usize], rails: &str, [fork, end]: [&str; 2]) -> Vec<(Entry, String)> {
    let others = siblings.len().checked_sub(MOST_BRANCHES).filter(|&more| more > 0).map(Entry::Others);
    let entries = siblings.iter().take(MOST_BRANCHES).copied().map(Entry::Vertex).chain(others);
    let last_first = entries.rev().enumerate();
    last_first.map(|(from_end, entry)| (entry, format!("{rails}{}", if from_end == 0 { end } else { fork }))).collect()
}
