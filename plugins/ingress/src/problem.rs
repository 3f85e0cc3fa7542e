//! A finding in the making. It knows its hosts and paths, so that the report can be narrowed and repeats merged.

use std::collections::{HashMap, HashSet};

use argo_model::text;
use argo_report::{Code, Finding, Fix, Severity};
use argo_snapshot::Gap;

use crate::advice;
use crate::inventory::Source;
use crate::owner::Owner;
use crate::patch::Patch;
use crate::program::Product;
use crate::route::{Basis, Host, Identity, Match, Route};

/// The owners of further objects would bury the cause.
const MOST_OWNERS_NAMED: usize = 4;

pub(crate) struct Problem<'a> {
    finding: Finding,
    /// The object at fault, then the others involved.
    sources: Vec<Source<'a>>,
    /// The requests that the summary is about.
    places: Vec<Match>,
    /// The hosts that it affects on every path. With neither these nor places given, it is shown for any host.
    hosts: Option<Vec<Host>>,
    /// Keeps apart problems that have the same code and objects, but different causes.
    topic: String,
    /// What was assumed about the controller.
    assumption: Option<String>,
}

impl<'a> Problem<'a> {
    pub(crate) fn new(code: Code, source: Source<'a>, summary: impl Into<String>) -> Self {
        let finding = Finding::new(code, source.reference(), capitalised(&summary.into()));
        Self { finding, sources: vec![source], places: Vec::new(), hosts: None, topic: String::new(), assumption: None }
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

    pub(crate) fn involving_all(mut self, sources: impl IntoIterator<Item = Source<'a>>) -> Self {
        // There may be thousands, as when a controller is down.
        let mut known: HashSet<_> = self.sources.iter().copied().collect();
        self.sources.extend(sources.into_iter().filter(|source| known.insert(*source)));
        self
    }

    /// Names the routes whose requests meet it.
    pub(crate) fn through<'r>(mut self, routes: impl Iterator<Item = &'r Route<'a>> + Clone) -> Self
    where
        'a: 'r,
    {
        self.places.extend(routes.clone().map(|route| route.matcher.clone()));
        self.involving_all(routes.map(|route| route.source))
    }

    pub(crate) fn at(mut self, place: &Match) -> Self {
        self.places.push(place.clone());
        self
    }

    pub(crate) fn on_hosts(mut self, hosts: impl IntoIterator<Item = Host>) -> Self {
        self.hosts.get_or_insert_default().extend(hosts);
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
        self.fixes([advice::edit(source, &change.into())])
    }

    /// The same, with a command if the object is in the cluster and has no owner.
    pub(crate) fn patch(self, source: Source<'_>, change: impl Into<String>, patch: &Patch) -> Self {
        self.fixes([advice::patch(source, &change.into(), patch)])
    }

    /// Adds the fixes for two rules of which one has to go. Dropping the loser changes nothing for visitors.
    pub(crate) fn keep_one(self, winner: Source<'_>, loser: Source<'_>) -> Self {
        if winner == loser {
            return self.edit(loser, "Remove one of the two rules");
        }
        self.fixes([loser, winner].map(advice::removal))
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
        let is_host =
            self.hosts.as_ref().map_or(self.places.is_empty(), |hosts| hosts.iter().any(|own| own.matches(host)));
        is_host || self.places.iter().any(is_place)
    }

    /// Where it shows, for a reader.
    fn whereabouts(&self) -> Vec<Match> {
        if !self.places.is_empty() {
            return self.places.clone();
        }
        self.hosts.iter().flatten().map(|host| Match::new(host.clone(), Default::default())).collect()
    }

    fn finish(self, further_places: &[Match]) -> Finding {
        let also =
            (!further_places.is_empty()).then(|| format!("The same goes for {}.", text::list(further_places, 5)));
        let related = self.sources.iter().skip(1).map(|source| source.reference());
        self.finding.facts(also).facts(ownership(&self.sources)).facts(self.assumption).related(related)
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
                let known = [first.whereabouts(), further.clone()].concat();
                further.extend(problem.whereabouts().into_iter().filter(|place| !known.contains(place)));
            }
            None => merged.push((problem, Vec::new())),
        }
    }
    merged.into_iter().map(|(problem, further)| problem.finish(&further)).collect()
}
