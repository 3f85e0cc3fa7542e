//! A whole policy, and its answer to a request.

use std::collections::{HashMap, HashSet};
use std::fmt;

use argo_model::{Digested, ObjectRef, View, kinds, names};
use argocd::versions::Version;

use super::line::{Effect, Grant, Line, Origin, Says, Written};
use super::matching::{ANY, Matcher};
use super::stored::{Roles, Stored};
use super::vocabulary::{self, Resource};

/// How many `g` lines Casbin follows.
const LONGEST_CHAIN: usize = 10;

/// What the server asks, apart from who.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Request {
    pub(crate) resource: &'static Resource,
    pub(crate) action: String,
    pub(crate) object: String,
}

/// Why the server never makes a request.
#[derive(Clone, Copy)]
pub(crate) enum Unasked {
    /// It knows no such action for the resource.
    Action,
    /// The object lacks its project.
    Object,
}

impl Request {
    pub(crate) fn unasked(&self) -> Option<Unasked> {
        match self.resource.has_action(&self.action) {
            true => (self.resource.needs_project() && !self.object.contains('/')).then_some(Unasked::Object),
            false => Some(Unasked::Action),
        }
    }

    /// The same for one of an app's resources, which no policy singles out.
    pub(crate) fn on_a_resource(&self) -> Self {
        Self { action: of_a_resource(&self.action), ..self.clone() }
    }
}

impl fmt::Display for Request {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {} {}", self.action, self.resource.name, self.object)
    }
}

fn of_a_resource(verb: &str) -> String {
    format!("{verb}{}", format!("/{ANY}").repeat(if verb == "action" { 3 } else { 4 }))
}

/// A line that bears on a request, and the `g` lines that lead to it.
pub(crate) struct Hit<'p> {
    pub(crate) line: &'p Line<'p>,
    pub(crate) chain: Vec<&'p Line<'p>>,
}

/// What one subject's lines say to one request.
#[derive(Default)]
pub(crate) struct Ruling<'p> {
    pub(crate) allows: Vec<Hit<'p>>,
    pub(crate) denies: Vec<Hit<'p>>,
    /// Expressions that do not compile, and were reached. One is enough to deny.
    pub(crate) broken: Vec<Hit<'p>>,
}

impl Ruling<'_> {
    pub(crate) fn is_allowed(&self) -> bool {
        !self.allows.is_empty() && self.denies.is_empty() && self.broken.is_empty()
    }
}

pub(crate) struct Policy<'a> {
    pub(crate) lines: Vec<Line<'a>>,
    pub(crate) default_role: &'a str,
    pub(super) matcher: Matcher,
    home: &'a str,
    version: Version,
    by_subject: HashMap<String, Vec<usize>>,
    /// The projects with a malformed line, whose roles the server leaves out.
    voided: HashSet<&'a str>,
}

impl<'a> Policy<'a> {
    pub(crate) fn new(
        home: &'a str,
        version: Version,
        stored: Option<&'a Stored>,
        projects: &'a [Digested<Roles>],
    ) -> Self {
        let own = stored.iter().flat_map(|it| &it.lines).map(|it| Line::new(Origin::Settings, it.clone()));
        let of_projects = projects.iter().flat_map(|project| {
            project.digest.0.iter().map(|it| Line::new(Origin::Project(&project.meta().name), it.clone()))
        });
        let built_in = vocabulary::built_in(version);
        let built_in = Written::all(&built_in, |_| "built in".to_owned()).map(|it| Line::new(Origin::BuiltIn, it));
        let lines: Vec<_> = own.chain(of_projects).chain(built_in).collect();

        let (mut by_subject, mut voided) = (HashMap::<_, Vec<_>>::new(), HashSet::new());
        for (position, line) in lines.iter().enumerate() {
            match (line.subject(), line.origin) {
                (Some(subject), _) => by_subject.entry(subject.to_owned()).or_default().push(position),
                (None, Origin::Project(name)) => drop(voided.insert(name)),
                (None, _) => {}
            }
        }
        let matcher = Matcher::new(stored.is_some_and(|it| it.is_regex));
        Self {
            lines,
            default_role: stored.map_or("", |it| &it.default_role),
            matcher,
            home,
            version,
            by_subject,
            voided,
        }
    }

    /// The lines that people wrote.
    pub(crate) fn written(&self) -> impl Iterator<Item = &Line<'a>> {
        self.lines.iter().filter(|line| line.origin != Origin::BuiltIn)
    }

    /// The member and the role of each `g` line that people wrote.
    pub(crate) fn links(&self) -> impl Iterator<Item = (&str, &str)> {
        self.written().filter_map(|line| line.subject().zip(line.role()))
    }

    /// The object to edit for the lines of an origin.
    pub(crate) fn holder(&self, origin: Origin<'_>) -> ObjectRef {
        match origin {
            Origin::Project(name) => kinds::APP_PROJECT.object(self.home, name),
            Origin::Settings | Origin::BuiltIn => kinds::CONFIG_MAP.object(self.home, names::RBAC),
        }
    }

    pub(crate) fn malformed(&self, origin: Origin<'_>) -> Vec<&Line<'a>> {
        self.lines.iter().filter(|line| line.origin == origin && line.subject().is_none()).collect()
    }

    pub(crate) fn lines_of(&self, subject: &str) -> impl Iterator<Item = &Line<'a>> {
        self.by_subject.get(subject).into_iter().flatten().filter_map(|position| self.lines.get(*position))
    }

    /// The project whose roles the server adds for a request.
    pub(crate) fn project_of<'r>(&self, request: &'r Request) -> Option<&'r str> {
        let is_added = request.resource != Resource::SETS || self.version >= Version(3, 1, 0);
        request.resource.project_of(&request.object).filter(|_| is_added)
    }

    /// Whether a line counts for requests about a project, or about none.
    pub(crate) fn is_in_force(&self, line: &Line<'_>, project: Option<&str>) -> bool {
        !matches!(line.origin, Origin::Project(name) if Some(name) != project || self.voided.contains(name))
    }

    /// Every line of a subject and of its roles that `counts`, each by the shortest chain.
    pub(crate) fn reach(&self, subject: &str, counts: impl Fn(&Line<'_>) -> bool) -> Vec<Hit<'_>> {
        let (mut hits, mut seen) = (Vec::new(), HashSet::from([subject]));
        let mut level = vec![(subject, Vec::new())];
        for _ in 0..=LONGEST_CHAIN {
            for (name, chain) in std::mem::take(&mut level) {
                for line in self.lines_of(name).filter(|line| counts(line)) {
                    if let Says::Link { role, .. } = &line.says
                        && seen.insert(role)
                    {
                        level.push((role, [chain.as_slice(), &[line]].concat()));
                    }
                    hits.push(Hit { line, chain: chain.clone() });
                }
            }
        }
        hits
    }

    /// For each of a line's three patterns, whether it matches; `None` if it does not compile.
    pub(crate) fn compare(&self, grant: &Grant, request: &Request) -> impl Iterator<Item = Option<bool>> {
        let texts = [request.resource.name, &request.action, &request.object];
        let patterns = [&grant.resource, &grant.action, &grant.object];
        patterns.into_iter().zip(texts).map(|(pattern, text)| self.matcher.matches(pattern, text))
    }

    pub(crate) fn matches(&self, grant: &Grant, request: &Request) -> bool {
        self.compare(grant, request).all(|field| field == Some(true))
    }

    /// The first of a line's patterns that does not compile.
    pub(crate) fn broken_field<'g>(&self, grant: &'g Grant) -> Option<&'g str> {
        let patterns = [&grant.resource, &grant.action, &grant.object];
        patterns.into_iter().map(String::as_str).find(|pattern| self.matcher.matches(pattern, "").is_none())
    }

    /// Asks about one subject alone, with the roles of one project or of none.
    pub(crate) fn rule_in(&self, project: Option<&str>, subject: &str, request: &Request) -> Ruling<'_> {
        let mut ruling = Ruling::default();
        for hit in self.reach(subject, |line| self.is_in_force(line, project)) {
            let Some(grant) = hit.line.grant() else { continue };
            match (self.compare(grant, request).find(|field| *field != Some(true)), grant.effect()) {
                (Some(None), _) => ruling.broken.push(hit),
                (None, Some(Effect::Allow)) => ruling.allows.push(hit),
                (None, Some(Effect::Deny)) => ruling.denies.push(hit),
                _ => {}
            }
        }
        ruling
    }

    pub(crate) fn rule(&self, subject: &str, request: &Request) -> Ruling<'_> {
        self.rule_in(self.project_of(request), subject, request)
    }

    /// The default role is asked first, and once more with the project's roles.
    pub(crate) fn rule_by_default(&self, request: &Request) -> Ruling<'_> {
        if self.default_role.is_empty() {
            return Ruling::default();
        }
        let alone = self.rule_in(None, self.default_role, request);
        if alone.is_allowed() { alone } else { self.rule(self.default_role, request) }
    }

    pub(crate) fn allows(&self, subject: &str, request: &Request) -> bool {
        self.rule_by_default(request).is_allowed() || self.rule(subject, request).is_allowed()
    }

    /// The resources that a line names.
    pub(crate) fn resources(&self, grant: &Grant) -> Vec<&'static Resource> {
        let is_named = |it: &&Resource| self.matcher.matches(&grant.resource, it.name) == Some(true);
        Resource::ALL.iter().copied().filter(is_named).collect()
    }

    /// Some of the requests that a line matches, in which `ANY` stands for any name.
    pub(crate) fn examples(&self, grant: &Grant) -> Vec<Request> {
        let mut requests = Vec::new();
        for resource in self.resources(grant) {
            let stock = resource.actions.iter().map(|it| it.strip_suffix("/*").map_or((*it).to_owned(), of_a_resource));
            let own = self
                .matcher
                .examples(&grant.action)
                .into_iter()
                .filter(|it| it.contains('/') && resource == Resource::APPLICATIONS);
            let mut objects = self.matcher.examples(&grant.object);
            for object in objects.iter_mut().filter(|it| resource.needs_project() && !it.contains('/')) {
                *object = if object.starts_with(ANY) { format!("{ANY}/{object}") } else { format!("{object}/{ANY}") };
            }
            for action in stock.chain(own) {
                requests.extend(objects.iter().map(|it| Request {
                    resource,
                    action: action.clone(),
                    object: it.clone(),
                }));
            }
        }
        requests.retain(|request| self.matches(grant, request));
        requests
    }
}
