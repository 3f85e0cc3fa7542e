//! Joining faults into stories: a first cause, and beneath it everything that follows from it.
//!
//! Rules do not know of each other. Each says which [`Part`]s its fault breaks, and which would explain it if they
//! were broken. A fault with an explanation is cured by curing that, so it is told inside its first cause's block.

mod drawing;

use std::collections::HashMap;

use argo_model::{Application, KindView, ObjectRef};
use argo_report::Finding;

use crate::component::Component;
use crate::views::Container;

/// Something that one fault can break and another can depend on.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Part {
    /// A whole workload or Application.
    Object(ObjectRef),
    /// A container of a workload, by name.
    Container(ObjectRef, String),
    /// A key of a ConfigMap.
    PluginConfig(ObjectRef, String),
    /// Helm's being the only tool that writes an object.
    SoleOwnership(ObjectRef),
    /// A program that a plugin calls, by file name.
    Tool(String),
}

impl Part {
    pub(crate) fn container(component: &Component<'_>, container: &Container) -> Self {
        Self::Container(component.reference.clone(), container.name.clone())
    }
}

/// A finding, with its place in a story.
pub(crate) struct Fault {
    finding: Finding,
    breaks: Vec<Part>,
    explained_by: Vec<Part>,
    victims: Vec<Victim>,
}

struct Victim {
    object: ObjectRef,
    /// Completes a sentence about the object: "cannot start".
    harm: &'static str,
}

impl From<Finding> for Fault {
    fn from(finding: Finding) -> Self {
        Self { finding, breaks: Vec::new(), explained_by: Vec::new(), victims: Vec::new() }
    }
}

impl Fault {
    pub(crate) fn breaks(mut self, parts: impl IntoIterator<Item = Part>) -> Self {
        self.breaks.extend(parts);
        self
    }

    /// Names the parts whose failure would lead to this one.
    pub(crate) fn explained_by(mut self, parts: impl IntoIterator<Item = Part>) -> Self {
        self.explained_by.extend(parts);
        self
    }

    pub(crate) fn harms(mut self, objects: impl IntoIterator<Item = ObjectRef>, harm: &'static str) -> Self {
        for object in objects {
            self.breaks.push(Part::Object(object.clone()));
            self.finding.related.push(object.clone());
            self.victims.push(Victim { object, harm });
        }
        self
    }

    pub(crate) fn stops_rendering(self, apps: &[&Application]) -> Self {
        self.harms(apps.iter().map(|app| app.reference()), "cannot be rendered")
    }
}

/// One step from a fault to a consequence.
#[derive(Clone, Copy)]
struct Link<'f> {
    cause: usize,
    consequence: usize,
    through: &'f Part,
}

/// Every finding, each first cause followed by its consequences. Of two explanations, the earlier fault is taken.
pub(crate) fn tell(faults: &[Fault]) -> Vec<Finding> {
    let links = link(faults);
    let mut consequences: HashMap<usize, Vec<Link<'_>>> = HashMap::new();
    for link in links.iter().flatten() {
        consequences.entry(link.cause).or_default().push(*link);
    }
    let story = Story { faults, consequences };
    let first_causes = faults.iter().enumerate().zip(&links).filter(|(_, link)| link.is_none());
    let mut stories: Vec<_> = first_causes.map(|((index, fault), _)| story.findings(index, fault)).collect();
    // The cause with the longest reach is the one to read first.
    stories.sort_by_key(|findings| std::cmp::Reverse(findings.first().map_or(0, |first| first.related.len())));
    stories.into_iter().flatten().collect()
}

/// For each fault, the link to its cause.
fn link(faults: &[Fault]) -> Vec<Option<Link<'_>>> {
    let mut breakers: HashMap<&Part, Vec<usize>> = HashMap::new();
    for (index, fault) in faults.iter().enumerate() {
        fault.breaks.iter().for_each(|part| breakers.entry(part).or_default().push(index));
    }
    let mut links: Vec<Option<Link<'_>>> = Vec::with_capacity(faults.len());
    for (consequence, fault) in faults.iter().enumerate() {
        let would_loop = |cause: usize| {
            std::iter::successors(Some(cause), |index| Some((*links.get(*index)?)?.cause))
                .any(|index| index == consequence)
        };
        let mut candidates = fault.explained_by.iter().filter_map(|through| {
            let cause = breakers.get(through)?.iter().copied().find(|cause| !would_loop(*cause))?;
            Some(Link { cause, consequence, through })
        });
        // With two different suspects, blaming either would be a guess dressed as a diagnosis.
        let link = candidates.next().filter(|first| candidates.all(|other| other.cause == first.cause));
        links.push(link);
    }
    links
}

struct Story<'f> {
    faults: &'f [Fault],
    consequences: HashMap<usize, Vec<Link<'f>>>,
}

impl<'f> Story<'f> {
    fn consequences_of(&self, index: usize) -> impl Iterator<Item = (Link<'f>, &'f Fault)> {
        let links = self.consequences.get(&index).into_iter().flatten();
        links.filter_map(|link| Some((*link, self.faults.get(link.consequence)?)))
    }

    fn findings(&self, index: usize, fault: &Fault) -> Vec<Finding> {
        let mut first = fault.finding.clone();
        let mut following = Vec::new();
        let mut waiting = vec![index];
        while let Some(cause) = waiting.pop() {
            for (link, Fault { finding, .. }) in self.consequences_of(cause) {
                waiting.push(link.consequence);
                first.severity = first.severity.max(finding.severity);
                first.related.extend([&finding.object].into_iter().chain(&finding.related).cloned());
                following.push(finding.clone().caused_by(&first));
            }
        }
        following.insert(0, first.figure(drawing::draw(self, index, fault)));
        following
    }
}

#[cfg(test)]
mod tests {
    use argo_model::kinds;
    use argo_report::Code;

    use super::*;

    fn fault(name: &'static str, breaks: &str, explained_by: &[&str]) -> Fault {
        let tool = |name: &str| Part::Tool(name.to_owned());
        Fault::from(Finding::new(Code::error(name), kinds::POD.object("a", name), name))
            .breaks([tool(breaks)])
            .explained_by(explained_by.iter().map(|name| tool(name)))
    }

    fn first_causes(faults: &[Fault]) -> Vec<&'static str> {
        let findings = tell(faults);
        assert_eq!(findings.len(), faults.len());
        findings.iter().filter(|finding| finding.cause.is_none()).map(|finding| finding.code).collect()
    }

    #[test]
    fn a_chain_has_one_first_cause_whatever_its_order() {
        assert_eq!(first_causes(&[fault("c", "z", &["y"]), fault("a", "x", &[]), fault("b", "y", &["x"])]), ["a"]);
    }

    #[test]
    fn a_circle_is_cut_rather_than_lost() {
        assert_eq!(first_causes(&[fault("a", "x", &["y"]), fault("b", "y", &["x"])]), ["b"]);
    }

    #[test]
    fn a_fault_with_two_suspects_stands_alone() {
        assert_eq!(
            first_causes(&[fault("a", "x", &[]), fault("b", "y", &[]), fault("c", "z", &["x", "y"])]),
            ["a", "b", "c"]
        );
    }
}
