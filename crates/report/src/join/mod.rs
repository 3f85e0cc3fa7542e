//! Makes one block of each fault: a first cause, and beneath it all that follows from it.
//!
//! Findings are linked to their causes first, and merged afterwards, so that two apps with one symptom and two causes
//! stay apart.

mod drawing;
mod fold;
mod link;
mod merge;
#[cfg(test)]
mod tests;

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashSet};

use argo_model::{ObjectRef, kinds};

pub use self::fold::fold;
use self::merge::Merged;
pub use self::merge::alike;
use crate::{Finding, Fix, Part};

/// Every finding, each first cause followed by its consequences. Blocks go by severity, by what they break, and by
/// how many they harm.
pub(crate) fn join(findings: Vec<Finding>) -> Vec<Finding> {
    let links = link::to_causes(&findings);
    let mut blocks: Vec<Vec<Finding>> = merge::trees(findings, &links).into_iter().map(block).collect();
    blocks.sort_by_cached_key(|block| rank(block));
    let mut findings: Vec<Finding> = blocks.into_iter().flatten().collect();
    shorten_repeats(&mut findings);
    findings
}

/// The worst block has the least rank.
pub(crate) fn rank(block: &[Finding]) -> impl Ord + use<> {
    let weight = block.iter().flat_map(|finding| &finding.ties.breaks).map(Part::weight).max().unwrap_or(0);
    let Victims { apps, others } = Victims::of(block);
    Reverse(block.first().map(|first| (first.severity, weight, apps.len() + others.len())))
}

/// Those that a block's findings harm.
pub(crate) struct Victims<'a> {
    pub(crate) apps: BTreeSet<&'a str>,
    pub(crate) others: BTreeSet<&'a ObjectRef>,
}

impl<'a> Victims<'a> {
    pub(crate) fn of(block: &'a [Finding]) -> Self {
        let held = block.iter().flat_map(|finding| &finding.ties.breaks).filter_map(|part| match part {
            Part::Deletion(object) | Part::Delivery(object) => Some(object),
            _ => None,
        });
        let drawn = block.iter().flat_map(|finding| &finding.ties.victims).map(|(object, _)| object);
        let (harmed, mut others): (BTreeSet<_>, _) =
            drawn.chain(held).partition(|object| object.is(&kinds::APPLICATION));
        others.retain(|object| block.first().is_some_and(|first| first.object != **object));
        // A headline gives the namespace of an app outside Argo CD's own.
        let named = block.iter().flat_map(|finding| &finding.apps).map(|app| app.rsplit('/').next().unwrap_or(app));
        Self { apps: named.chain(harmed.into_iter().map(|app| app.name.as_str())).collect(), others }
    }
}

fn block(tree: Merged) -> Vec<Finding> {
    let figure = drawing::draw(&tree);
    let (mut first, mut waiting) = (tree.finding.figure(figure), tree.consequences);
    let mut block = Vec::new();
    waiting.reverse();
    while let Some(Merged { mut finding, consequences, .. }) = waiting.pop() {
        first.severity = first.severity.max(finding.severity);
        first.related.extend([&finding.object].into_iter().chain(&finding.related).cloned());
        finding.ties.cause = Some(Box::new((first.code, first.object.clone())));
        waiting.extend(consequences.into_iter().rev());
        block.push(finding);
    }
    block.insert(0, first);
    block
}

/// Shows each piece of YAML for an app once, however many faults it answers.
fn shorten_repeats(findings: &mut [Finding]) {
    let mut seen = HashSet::new();
    for Finding { apps, fixes, .. } in findings.iter_mut().filter(|it| !it.apps.is_empty() && it.ties.cause.is_none()) {
        for fix in fixes {
            if fix.snippet.clone().is_some_and(|snippet| !seen.insert((apps.first().cloned(), snippet))) {
                *fix = Fix { command: fix.command.take(), ..Fix::new("The same change as above.") };
            }
        }
    }
}
