//! Draws trees. Nothing here recurses, since a cluster decides how deep one goes.

use crate::Line;

/// Deeper levels are drawn at this indentation.
const DEEPEST: usize = 20;

/// Trees whose roots start at the margin. `describe` gives a node's line and its children, in the order of drawing.
pub fn rooted<T>(roots: Vec<T>, describe: impl FnMut(T) -> (Line, Vec<T>)) -> Vec<Line> {
    draw(roots.into_iter().rev().map(|root| Twig { node: root, lead: String::new(), rails: String::new() }), describe)
}

/// The same, for the branches of a root that the text above stands for.
pub fn hanging<T>(branches: Vec<T>, describe: impl FnMut(T) -> (Line, Vec<T>)) -> Vec<Line> {
    draw(twigs(branches, String::new()), describe)
}

/// A node that is still to be drawn.
struct Twig<T> {
    node: T,
    /// What stands before its own line.
    lead: String,
    /// What stands before the branches of its children.
    rails: String,
}

fn draw<T>(last_first: impl Iterator<Item = Twig<T>>, mut describe: impl FnMut(T) -> (Line, Vec<T>)) -> Vec<Line> {
    let (mut waiting, mut lines) = (Vec::from_iter(last_first), Vec::new());
    while let Some(Twig { node, lead, rails }) = waiting.pop() {
        let (line, children) = describe(node);
        lines.push(Line::new(line.tone, lead + &line.text));
        waiting.extend(twigs(children, rails.chars().take(DEEPEST * 3).collect()));
    }
    lines
}

/// Some siblings, last first.
fn twigs<T>(siblings: Vec<T>, rails: String) -> impl Iterator<Item = Twig<T>> {
    siblings.into_iter().rev().enumerate().map(move |(from_end, node)| {
        let (fork, rail) = if from_end == 0 { ("└─ ", "   ") } else { ("├─ ", "│  ") };
        Twig { node, lead: format!("{rails}{fork}"), rails: format!("{rails}{rail}") }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rail_runs_past_a_branch_that_has_a_later_sibling() {
        let lines = hanging(vec![2, 1], |number: usize| (number.to_string().into(), (0..number).rev().collect()));
        let text: Vec<&str> = lines.iter().map(|line| line.text.as_str()).collect();
        assert_eq!(text, ["├─ 2", "│  ├─ 1", "│  │  └─ 0", "│  └─ 0", "└─ 1", "   └─ 0"]);
    }

    #[test]
    fn a_very_deep_chain_stops_indenting() {
        let lines = rooted(vec![10_000], |left: usize| ("a".into(), Vec::from_iter(left.checked_sub(1))));
        assert_eq!(lines.last().unwrap().text, format!("{}└─ a", "   ".repeat(DEEPEST)));
    }
}
