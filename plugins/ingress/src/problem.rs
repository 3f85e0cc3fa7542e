//! A finding in the making. It knows its hosts and paths, so that the report can be narrowed and repeats merged.

use std::collections::HashMap;

use argo_model::text::{self, shell_quote};
use argo_report::{Code, Finding, Fix, Severity};
use argo_snapshot::Gap;
use serde_json::Value;

use crate::edges::{Basis, Identity, Product};
use crate::owner::{self, Owner};
use crate::route::{Host, Match, Source};

/// The owners of further objects would bury the cause.
const MOST_OWNERS_NAMED: usize = 4;

pub(crate) struct Problem<'a> {
    finding: Finding,
    /// The object at fault, then the others involved.
    sources: Vec<Source<'a>>,
    /// The requests that the summary is about.
    place: Option<Match>,
    /// The hosts that it affects on every path.
    hosts: Vec<Host>,
    /// Keeps apart problems that have the same code and objects, but different causes.
    topic: String,
    /// What was assumed about the controller.
    assumption: Option<String>,
}

impl<'a> Problem<'a> {
    pub(crate) fn new(code: Code, source: Source<'a>, summary: impl Into<String>) -> Self {
        let finding = Finding::new(code, source.reference(), capitalised(&summary.into()));
        Self { finding, sources: vec![source], place: None, hosts: Vec::new(), topic: String::new(), assumption: None }
    }

    fn with(self, change: impl FnOnce(Finding) -> Finding) -> Self {
        Self { finding: change(self.finding), ..self }
    }

    pub(crate) fn severity(self, severity: Severity) -> Self {
        self.with(|finding| finding.severity(severity))
    }

    pub(crate) fn likely_if(self, is_doubtful: bool) -> Self {
        self.with(|finding| finding.likely_if(is_doubtful))
    }

    pub(crate) fn evidence(self, fact: impl Into<String>) -> Self {
        self.facts([fact.into()])
    }

    pub(crate) fn facts(self, facts: impl IntoIterator<Item = String>) -> Self {
        self.with(|finding| finding.facts(facts))
    }

    pub(crate) fn involving(mut self, source: Source<'a>) -> Self {
        if !self.sources.contains(&source) {
            self.sources.push(source);
        }
        self
    }

    pub(crate) fn at(self, place: &Match) -> Self {
        Self { place: Some(place.clone()), ..self }
    }

    pub(crate) fn on_hosts(mut self, hosts: impl IntoIterator<Item = Host>) -> Self {
        self.hosts.extend(hosts);
        self
    }

    pub(crate) fn about(self, topic: impl Into<String>) -> Self {
        Self { topic: topic.into(), ..self }
    }

    /// Says whose rules it follows from. A class does not prove the controller, so without the workload it is only likely.
    pub(crate) fn under(self, identity: &Identity<'_>) -> Self {
        match &identity.basis {
            Basis::Assumed(clue) if identity.product != Product::Unknown => {
                let assumption =
                    format!("No controller workload was found; {} is assumed from {clue}.", identity.product);
                Self { assumption: Some(assumption), ..self.likely_if(true) }
            }
            _ => self,
        }
    }

    pub(crate) fn fix(self, advice: impl Into<String>) -> Self {
        self.fixes([Fix::new(advice.into() + ".")])
    }

    pub(crate) fn fixes(self, fixes: impl IntoIterator<Item = Fix>) -> Self {
        self.with(|finding| finding.fixes(fixes))
    }

    /// Adds a change to one object, to be made where its owner will not undo it.
    pub(crate) fn edit(self, source: Source<'_>, change: impl Into<String>) -> Self {
        self.fixes([edit(source, &change.into())])
    }

    /// The same, with a command if the object is in the cluster and has no owner.
    pub(crate) fn patch(self, source: Source<'_>, change: impl Into<String>, merge_patch: &Value) -> Self {
        self.fixes([patch(source, &change.into(), merge_patch)])
    }

    /// Adds the fixes for two rules of which one has to go. Dropping the loser changes nothing for visitors.
    pub(crate) fn keep_one(self, winner: Source<'_>, loser: Source<'_>) -> Self {
        if winner == loser {
            return self.edit(loser, "Remove one of the two rules");
        }
        self.fixes([removal(loser), removal(winner)])
    }

    pub(crate) fn sources(&self) -> &[Source<'a>] {
        &self.sources
    }

    pub(crate) fn is_info(&self) -> bool {
        self.finding.severity == Severity::Info
    }

    /// Whether it bears on a host and, if one is given, a path.
    pub(crate) fn concerns(&self, host: &str, path: Option<&str>) -> bool {
        let is_place = |place: &Match| place.host.matches(host) && path.is_none_or(|path| place.path.matches(path));
        self.hosts.iter().any(|own| own.matches(host)) || self.place.as_ref().is_some_and(is_place)
    }

    fn finish(self, further_places: &[Match]) -> Finding {
        let also =
            (!further_places.is_empty()).then(|| format!("The same goes for {}.", text::list(further_places, 5)));
        let related = self.sources.iter().skip(1).map(|source| source.reference());
        self.finding.facts(also).facts(ownership(&self.sources)).facts(self.assumption).related(related)
    }
}

/// `change` is an instruction, such as "Remove the rule".
pub(crate) fn edit(source: Source<'_>, change: &str) -> Fix {
    let (first, rest) = change.split_at_checked(1).unwrap_or_default();
    let section = owner::chart_section(source).map(|section| format!(", under {section}")).unwrap_or_default();
    let place = match Owner::of(source) {
        Owner::Nobody => String::new(),
        owner => format!(" Do it{}{section}.", owner.place()),
    };
    Fix::new(format!("In {source}, {}{rest}.{place}", first.to_lowercase()))
}

pub(crate) fn patch(source: Source<'_>, change: &str, merge_patch: &Value) -> Fix {
    let fix = edit(source, change);
    if Owner::of(source) != Owner::Nobody || !source.is_created() {
        return fix;
    }
    let (target, body) = (source.reference().kubectl_arguments(), shell_quote(&merge_patch.to_string()));
    fix.command(format!("kubectl patch {target} --type merge -p {body}"))
}

fn removal(source: Source<'_>) -> Fix {
    let (owner, change) = (Owner::of(source), "Remove the rule");
    match owner::chart_section(source) {
        Some(section) => Fix::new(format!("Drop {source}: set {section}.enabled to false{}.", owner.place())),
        // The object may have other rules, so the command does not delete it.
        None if owner == Owner::Nobody && source.is_created() => {
            edit(source, change).command(format!("kubectl edit {}", source.reference().kubectl_arguments()))
        }
        None => edit(source, change),
    }
}

/// One sentence for each owner. Of a manifest with no owner there is nothing to say.
fn ownership(sources: &[Source<'_>]) -> Vec<String> {
    let mut owners: Vec<(Owner<'_>, Vec<Source<'_>>)> = Vec::new();
    for &source in sources.iter().take(MOST_OWNERS_NAMED) {
        let owner = Owner::of(source);
        match owners.iter_mut().find(|(known, _)| *known == owner) {
            _ if owner == Owner::Nobody && !source.is_created() => {}
            Some((_, owned)) => owned.push(source),
            None => owners.push((owner, vec![source])),
        }
    }
    let sentence = |(owner, owned): (Owner<'_>, Vec<Source<'_>>)| {
        let names: Vec<_> = owned.iter().map(ToString::to_string).collect();
        capitalised(&format!("{owner} owns {}.", names.join(if owner == Owner::Nobody { " or " } else { " and " })))
    };
    owners.into_iter().map(sentence).collect()
}

/// For a sentence that starts with an article. Names such as ingress-nginx stay as they are.
pub(crate) fn capitalised(sentence: &str) -> String {
    let mut articles = [("the ", "The "), ("no ", "No ")].into_iter();
    let changed = articles.find_map(|(lower, upper)| Some(format!("{upper}{}", sentence.strip_prefix(lower)?)));
    changed.unwrap_or_else(|| sentence.to_owned())
}

/// What the rules have found, and what they could not check.
#[derive(Default)]
pub(crate) struct Problems<'a> {
    pub(crate) found: Vec<Problem<'a>>,
    /// Each check with the host that it was for.
    pub(crate) skipped: Vec<(Host, String, Gap)>,
}

impl<'a> Problems<'a> {
    pub(crate) fn report(&mut self, problem: Problem<'a>) {
        self.found.push(problem);
    }

    pub(crate) fn skip_for(&mut self, host: Host, check: impl Into<String>, gap: Gap) {
        self.skipped.push((host, check.into(), gap));
    }
}

/// Makes one finding of the problems that differ only in host or path, led by the gravest.
pub(crate) fn merge(mut problems: Vec<Problem<'_>>) -> Vec<Finding> {
    problems.sort_by_key(|problem| std::cmp::Reverse(problem.finding.severity));
    let mut positions = HashMap::new();
    let mut merged: Vec<(Problem<'_>, Vec<Match>)> = Vec::new();
    for problem in problems {
        let objects: Vec<_> = problem.sources.iter().map(|source| source.reference()).collect();
        let position = *positions.entry((problem.finding.code, objects, problem.topic.clone())).or_insert(merged.len());
        match merged.get_mut(position) {
            Some((first, further)) => {
                let places = |problem: &Problem<'_>| match &problem.place {
                    Some(place) => vec![place.clone()],
                    None => problem.hosts.iter().map(|host| Match::new(host.clone(), Default::default())).collect(),
                };
                let known = [places(first), further.clone()].concat();
                further.extend(places(&problem).into_iter().filter(|place| !known.contains(place)));
            }
            None => merged.push((problem, Vec::new())),
        }
    }
    merged.into_iter().map(|(problem, further)| problem.finish(&further)).collect()
}
