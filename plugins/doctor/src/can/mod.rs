//! `--can`: one request, answered as argocd-server would, with the lines that decide it.

mod nearest;

use anyhow::{anyhow, bail};
use argo_model::application::go_bool;
use argo_model::names::RBAC;
use argo_model::{View, text};
use argo_report::{Code, Diagnosis, Finding, Fix};
use argo_rules::commands;
use argo_snapshot::{Gap, Mode, Read, ReadExt, Snapshot};
use argocd::Install;
use argocd::versions::Version;

use crate::access::{self, Hit, Origin, Policy, Request, Resource, Ruling, Says, Unasked};
use crate::settings::{self, INHERITANCE, LOGS_ENFORCED};
use crate::state;

const ALLOWED: Code = Code::info("access-allowed");
const DENIED: Code = Code::error("access-denied");

pub(crate) const CODES: &[Code] = &[ALLOWED, DENIED];

pub(crate) struct Question {
    subject: String,
    request: Request,
}

impl Question {
    pub(crate) fn parse(words: &[String]) -> anyhow::Result<Self> {
        let [.., subject, action, resource, object] = words else {
            bail!("--can takes SUBJECT ACTION RESOURCE OBJECT")
        };
        let resource = Resource::called(resource).ok_or_else(|| match Resource::called(action) {
            Some(_) => anyhow!("the action comes before the resource: --can SUBJECT ACTION RESOURCE OBJECT"),
            None => anyhow!(
                "Argo CD has no resource {}; it has {}",
                argo_model::redact::url(resource),
                text::list(Resource::ALL.iter().map(|it| it.name), usize::MAX)
            ),
        })?;
        let is_all = resource.takes_project() && matches!(object.as_str(), "" | "*");
        let object = if is_all { "*/*".to_owned() } else { access::without_credentials(object).into_owned() };
        Ok(Self { subject: subject.clone(), request: Request { resource, action: action.clone(), object } })
    }

    pub(crate) fn answer(&self, snapshot: Snapshot<'_>) -> Read<Diagnosis> {
        let installs = argocd::installs(snapshot)?;
        let install = state::chosen(snapshot, &installs)?;
        let (stored, projects) = (access::stored(snapshot, &install.home), access::projects(snapshot, &install.home));
        let (stored, is_open) = (stored?, settings::has_no_login(snapshot, install)?);
        let is_partial = snapshot.mode() == Mode::Files;
        if stored.is_none() && is_partial {
            return Err(Gap::failed(format_args!("the files hold no ConfigMap {RBAC}; add it, or add --with-cluster")));
        }

        let known = state::version(install);
        let version = known.unwrap_or(state::NEWEST);
        let policy = Policy::new(&install.home, version, stored, projects.clone().if_readable()?.unwrap_or_default());
        let mut diagnosis = Diagnosis::default();
        if let Some(name) = policy.project_of(&self.request).filter(|name| !name.contains([':', '*'])) {
            let check = format!("the roles of the project {name}");
            let seen = diagnosis.attempt(&check, projects.or_empty());
            if is_partial && seen.is_some_and(|all| all.iter().all(|it| it.meta().name != name)) {
                diagnosis.skip(check, &Gap::unavailable("the files do not hold it"));
            }
        }

        let (request, older) = self.as_asked_by(install, version, &policy);
        let finding = if is_open {
            self.finding(ALLOWED, &policy, Origin::Settings, "argocd-server runs with --disable-auth, and asks nobody")
        } else {
            self.decide(&policy, &request).facts(older)
        };
        let depends_on_version = known.is_none() && self.before_3(&policy).is_some();
        let finding = finding
            .facts(self.notes(install, &policy))
            .facts(depends_on_version.then(|| "The version is not known. Before 3.0 the answer may differ.".to_owned()))
            .likely_if(depends_on_version || diagnosis.is_partial());
        let whole = commands::kubectl("get", &finding.object, "-o yaml", None);
        diagnosis.push(finding.verbatim().quoting(whole));
        Ok(diagnosis)
    }

    /// What Argo CD 2 asks in place of this request, or before it.
    fn before_3(&self, policy: &Policy<'_>) -> Option<Request> {
        let Request { resource, action, object } = &self.request;
        let of_app = |action: &str| Request {
            resource: Resource::APPLICATIONS,
            action: action.to_owned(),
            object: object.clone(),
        };
        match action.split_once('/') {
            None if *resource == Resource::LOGS && action == "get" => Some(of_app("get")),
            Some((verb @ ("update" | "delete"), _)) if *resource == Resource::APPLICATIONS => {
                Some(of_app(verb)).filter(|whole| policy.allows(&self.subject, whole))
            }
            _ => None,
        }
    }

    /// The request that decides on this install, and why it is another than was asked.
    fn as_asked_by(&self, install: &Install<'_>, version: Version, policy: &Policy<'_>) -> (Request, Option<String>) {
        let switch = |key| install.setting(key).and_then(go_bool);
        let is_old = version < Version(3, 0, 0);
        let inherits = switch(INHERITANCE).filter(|_| version >= Version(2, 14, 0)).map_or(is_old, |is_off| !is_off);
        let (request, why) = match self.before_3(policy) {
            Some(request) if request.action == "get" && is_old && switch(LOGS_ENFORCED) != Some(true) => {
                (request, format!("Before 3.0 the logs need only get on the app, unless {LOGS_ENFORCED} is true."))
            }
            Some(request) if request.action != "get" && inherits => {
                (request, format!("Here a right to the app covers its resources; see {INHERITANCE}."))
            }
            _ => return (self.request.clone(), None),
        };
        (request, Some(why))
    }

    fn decide(&self, policy: &Policy<'_>, request: &Request) -> Finding {
        if let malformed @ [_, ..] = policy.malformed(Origin::Settings).as_slice() {
            return (self.finding(DENIED, policy, Origin::Settings, "the policy does not load, so every check fails"))
                .facts(malformed.iter().map(ToString::to_string))
                .fix(Fix::new("Correct or remove that. A run without --can says what is wrong with it."));
        }
        let (by_default, own) = (policy.rule_by_default(request), self.own_ruling(policy, request));
        let default_role = format!("the default role {}", policy.default_role);
        for (ruling, why) in [(&by_default, format!("{default_role} allows it")), (&own, "a line allows it".to_owned())]
        {
            if let Some(first) = ruling.allows.first().filter(|_| ruling.is_allowed()) {
                let overruled = own.denies.iter().map(|hit| {
                    format!("The deny at {} does not count, since the default role is asked first.", hit.line.place())
                });
                return self.finding(ALLOWED, policy, first.line.origin, &why).facts(quoted([first])).facts(overruled);
            }
        }

        let against: Vec<_> =
            [&own.denies, &own.broken, &by_default.denies, &by_default.broken].into_iter().flatten().collect();
        let voided = policy.project_of(request).map(|name| policy.malformed(Origin::Project(name))).unwrap_or_default();
        let finding = match (against.first(), voided.first()) {
            (Some(first), _) if !own.denies.is_empty() => {
                self.finding(DENIED, policy, first.line.origin, "a line denies it").fix(Fix::new(
                    "A deny outranks every allow. Narrow or remove it, or take away the role that brings it.",
                ))
            }
            (Some(first), _) if !own.broken.is_empty() => self
                .finding(DENIED, policy, first.line.origin, "a line that is reached is no regular expression")
                .fix(Fix::new("Write .* for *, or set policy.matchMode to glob, which the built-in lines need.")),
            (_, Some(line)) => {
                (self.finding(DENIED, policy, line.origin, "a malformed line voids all the project's roles"))
                    .facts(voided.iter().map(ToString::to_string))
                    .fix(Fix::new("Correct or remove that. A run without --can says what is wrong with it."))
            }
            (first, None) => {
                let origin = first.map_or(Origin::Settings, |hit| hit.line.origin);
                nearest::explain(
                    self.finding(DENIED, policy, origin, "no line allows it"),
                    policy,
                    &self.subject,
                    request,
                )
            }
        };
        finding.facts(quoted(against))
    }

    /// A project's token counts for nothing in another project.
    fn own_ruling<'p>(&self, policy: &'p Policy<'_>, request: &Request) -> Ruling<'p> {
        let own_project = self.subject.strip_prefix("proj:").and_then(|rest| rest.split_once(':'));
        match own_project.zip(policy.project_of(request)) {
            Some(((own, _), asked)) if own != asked && !asked.contains(':') => Ruling::default(),
            _ => policy.rule(&self.subject, request),
        }
    }

    fn finding(&self, code: Code, policy: &Policy<'_>, origin: Origin<'_>, why: &str) -> Finding {
        let (word, may) = if code == ALLOWED { ("Yes", "may") } else { ("No", "may not") };
        Finding::new(
            code,
            policy.holder(origin),
            format!("{word}: {} {may} {} because {why}.", self.subject, self.request),
        )
    }

    /// What would make the answer mislead.
    fn notes(&self, install: &Install<'_>, policy: &Policy<'_>) -> Vec<String> {
        let Self { subject, request: Request { resource, object, .. } } = self;
        let mut notes = Vec::new();
        let is_account = subject == "admin" || install.setting(&format!("accounts.{subject}")).is_some();
        let is_role = subject.starts_with("role:") || subject.starts_with("proj:");
        let lines: Vec<_> = policy.lines_of(subject).map(|line| &line.says).collect();
        if !is_account && !is_role && !lines.is_empty() && lines.iter().all(|says| matches!(says, Says::Grant(_))) {
            notes.push(format!(
                "This takes {subject} for a user. As an SSO group it is never tried, since no g line starts with it."
            ));
        }
        let switch =
            if subject == "admin" { "admin.enabled".to_owned() } else { format!("accounts.{subject}.enabled") };
        if install.setting(&switch).and_then(go_bool) == Some(false) {
            notes.push(format!("The account cannot log in, since {switch} is false."));
        }
        notes.extend(self.request.unasked().map(|why| match why {
            Unasked::Action => {
                format!("The server never asks this. For {} it asks {}.", resource.name, resource.actions.join(", "))
            }
            Unasked::Object => "The server never asks this. It names the object PROJECT/NAME.".to_owned(),
        }));
        let app = Request { resource: Resource::APPLICATIONS, action: "get".to_owned(), object: object.clone() };
        let needs_app = matches!(resource.name, "logs" | "exec") && policy.allows(subject, &self.request);
        if needs_app && !policy.allows(subject, &app) {
            notes.push(format!("That is of no use alone: the server also asks for {app}, which is denied."));
        }
        notes
    }
}

/// Each line after the `g` lines that lead to it, and none twice.
fn quoted<'h>(hits: impl IntoIterator<Item = &'h Hit<'h>>) -> Vec<String> {
    let mut facts = Vec::new();
    for line in hits.into_iter().flat_map(|hit| hit.chain.iter().chain([&hit.line])).map(ToString::to_string) {
        facts.extend((!facts.contains(&line)).then_some(line));
    }
    facts
}
