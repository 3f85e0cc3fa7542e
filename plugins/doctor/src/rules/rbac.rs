//! Argo CD's own policy: lines that break it, lines that do nothing, and a default role that does too much.

use std::collections::BTreeSet;

use argo_model::application::go_bool;
use argo_model::names::RBAC;
use argo_model::{Digested, View, text};
use argo_report::{Code, Finding, Fix, Severity};
use argo_rules::{Findings, Rule, commands, grouped};
use argo_snapshot::{Gap, Read};

use crate::access::{self, Effect, Line, Origin, Policy, Request, Resource, Says, why_dead};
use crate::advice;
use crate::state::{self, InstallState, if_present};

const MALFORMED: Code = Code::error("rbac-line-malformed");
const REGEX_INVALID: Code = Code::error("rbac-regex-invalid");
const DEAD: Code = Code::warning("rbac-line-dead");
const ROLE_UNDEFINED: Code = Code::warning("rbac-role-undefined");
const DENY_INEFFECTIVE: Code = Code::warning("rbac-deny-ineffective");
const DEFAULT_ADMIN: Code = Code::warning("rbac-default-admin");

pub(super) const RULE: Rule<InstallState> = Rule {
    name: "Argo CD's RBAC",
    codes: &[MALFORMED, REGEX_INVALID, DEAD, ROLE_UNDEFINED, DENY_INEFFECTIVE, DEFAULT_ADMIN],
    check,
};

fn check(argo: &InstallState<'_>, found: &mut Findings) -> Read<()> {
    let projects = if_present(access::projects(argo.snapshot, argo.home())).map_err(Gap::optional);
    let stored = if_present(access::stored(argo.snapshot, argo.home()))?.flatten();
    let projects = found.attempt("the roles of projects", projects).flatten();
    argo.snapshot.settled()?;

    let version = state::version(&argo.install).unwrap_or(state::NEWEST);
    let audit = Audit { argo, policy: Policy::new(argo.home(), version, stored, projects.unwrap_or_default()) };
    let is_seen = |role: &str| match role.strip_prefix("proj:").and_then(|rest| rest.split_once(':')) {
        Some((name, _)) => {
            projects.is_some_and(|all| argo.is_complete() || all.iter().map(Digested::meta).any(|it| it.name == name))
        }
        None => true,
    };
    let all = [
        audit.malformed(),
        audit.broken_expressions(),
        audit.dead_lines(),
        audit.undefined_roles(is_seen),
        Vec::from_iter(audit.default_admin()),
        audit.overruled_denies(),
    ];
    found.extend(all.into_iter().flatten().map(|finding| {
        let whole = commands::kubectl("get", &finding.object, "-o yaml", None);
        finding.verbatim().quoting(whole)
    }));
    Ok(())
}

struct Audit<'s, 'a> {
    argo: &'s InstallState<'a>,
    policy: Policy<'s>,
}

impl Audit<'_, '_> {
    fn edit(&self, origin: Origin<'_>, change: &str) -> Fix {
        match origin {
            Origin::Project(name) => Fix::new(format!("{change}, wherever the project {name} is declared.")),
            Origin::Settings | Origin::BuiltIn => advice::edit_map(self.argo, RBAC, change),
        }
    }

    fn malformed(&self) -> Vec<Finding> {
        let lines = self.policy.written().filter_map(|line| match &line.says {
            Says::Malformed(why) => Some((line.origin, [line.to_string(), format!("There, {why}.")])),
            _ => None,
        });
        let finding = |(origin, facts): (Origin<'_>, Vec<[String; 2]>)| {
            let count = text::count(facts.len(), "malformed line");
            let summary = match origin {
                Origin::Project(name) => format!("Project {name} has {count}, so none of its roles counts."),
                _ => format!(
                    "{RBAC} has {count}, so every permission check fails, the admin's too, and a server that restarts exits."
                ),
            };
            Finding::new(MALFORMED, self.policy.holder(origin), summary)
                .facts(facts.into_iter().flatten())
                .fix(self.edit(origin, "Correct it, with double quotes around any field that holds a comma"))
        };
        grouped(lines).into_iter().map(finding).collect()
    }

    fn broken_expressions(&self) -> Vec<Finding> {
        let policy = &self.policy;
        let mut holders: BTreeSet<_> =
            policy.written().filter_map(Line::subject).chain([policy.default_role]).collect();
        let has_admin = self.argo.install.setting("admin.enabled").and_then(go_bool) != Some(false);
        holders.extend(has_admin.then_some("admin"));
        let is_broken = |line: &Line<'_>| line.grant().is_some_and(|grant| policy.broken_field(grant).is_some());
        let broken = grouped(policy.lines.iter().filter(|line| is_broken(line)).map(|line| (line.origin, line)));

        let finding = |(origin, lines): (Origin<'_>, Vec<&Line<'_>>)| {
            let about = |summary: String| Finding::new(REGEX_INVALID, policy.holder(origin), summary);
            if origin != Origin::BuiltIn {
                let count = text::count(lines.len(), "line");
                let summary = format!(
                    "policy.matchMode is regex, and a field of {count} does not compile. A request that reaches it is denied."
                );
                let fix = self.edit(origin, "Write .* for *, and use only what Go's regular expressions have");
                return Some(about(summary).facts(lines.iter().map(ToString::to_string)).fix(fix));
            }
            let has_built_in = |it: &&&str| {
                policy.reach(it, |_| true).iter().any(|hit| hit.line.origin == origin && is_broken(hit.line))
            };
            let victims = Some(text::list(holders.iter().filter(has_built_in), 4)).filter(|it| !it.is_empty())?;
            let summary = format!(
                "policy.matchMode is regex, in which the built-in roles do not compile, so no app is shown to {victims}."
            );
            let fix = self.edit(origin, "Set policy.matchMode to glob and rewrite your lines, or use roles of your own in place of the built-in ones");
            Some(about(summary).facts(lines.first().map(ToString::to_string)).fix(fix))
        };
        broken.into_iter().filter_map(finding).collect()
    }

    fn dead_lines(&self) -> Vec<Finding> {
        let finding = |line: &Line<'_>| {
            let why = why_dead(&self.policy, line)?;
            let is_deny = line.grant().is_some_and(access::Grant::is_meant_to_deny);
            let summary = match is_deny {
                true => format!("The deny at {} never matches, so access is wider than meant: {why}.", line.place()),
                false => format!("The line at {} never matches: {why}.", line.place()),
            };
            let finding = Finding::new(DEAD, self.policy.holder(line.origin), summary).evidence(line.to_string());
            Some(finding.fix(self.edit(line.origin, "Correct or remove it")))
        };
        self.policy.written().filter_map(finding).collect()
    }

    /// `is_seen` says whether a role's lines would have been read, if it had any.
    fn undefined_roles(&self, is_seen: impl Fn(&str) -> bool) -> Vec<Finding> {
        let policy = &self.policy;
        let given = policy.written().filter_map(|line| Some(((line.role()?, line.origin), line.to_string())));
        let default_role = Some(policy.default_role).filter(|role| !role.is_empty());
        let by_default = default_role.map(|role| ((role, Origin::Settings), format!("policy.default: {role:?}")));

        let finding = |((role, origin), facts): ((&str, Origin<'_>), Vec<String>)| {
            let reached = policy.reach(role, |_| true);
            // A chain is blamed where it ends, and a loop anywhere.
            let ends_further_on =
                || reached.iter().filter_map(|hit| hit.line.role()).any(|it| policy.lines_of(it).next().is_none());
            let grants = reached.iter().any(|hit| hit.line.grant().is_some());
            if !is_seen(role) || grants || ends_further_on() || policy.written().any(|it| it.fails_to_define(role)) {
                return None;
            }
            let defined = policy.lines.iter().filter_map(Line::grant).map(|grant| grant.subject.as_str());
            let hint = match text::near_matches(role.trim(), defined).first() {
                _ if role.ends_with('\n') => {
                    Some("It ends in a newline, which YAML's | adds and |- does not.".to_owned())
                }
                _ if role.contains('#') => Some("# starts a comment only at the start of a line.".to_owned()),
                near => near.map(|near| format!("There is {near}.")),
            };
            let summary = format!("The role {} leads to no p line, so it grants nothing.", role.trim_end());
            let finding =
                Finding::new(ROLE_UNDEFINED, policy.holder(origin), summary).facts(text::first_facts(facts, 5, "line"));
            Some(
                finding.facts(hint).fix(self.edit(origin, "Correct the name, give the role a line, or stop naming it")),
            )
        };
        grouped(given.chain(by_default)).into_iter().filter_map(finding).collect()
    }

    fn overruled_denies(&self) -> Vec<Finding> {
        let policy = &self.policy;
        let defaults = policy.reach(policy.default_role, |line| policy.is_in_force(line, None));
        let of_default: Vec<_> =
            defaults.iter().filter_map(|hit| hit.line.grant()).flat_map(|it| policy.examples(it)).collect();
        let finding = |line: &Line<'_>| {
            let grant = line.grant().filter(|it| !of_default.is_empty() && it.effect() == Some(Effect::Deny))?;
            let own = policy.examples(grant);
            let mut denied = own.iter().chain(of_default.iter().filter(|request| policy.matches(grant, request)));
            let (request, ruling) = denied
                .find_map(|it| Some((it, Some(policy.rule_by_default(it)).filter(access::Ruling::is_allowed)?)))?;
            let summary = format!(
                "The deny at {} does not stop {request} because the default role {} allows that, and is asked first.",
                line.place(),
                policy.default_role
            );
            let finding = Finding::new(DENY_INEFFECTIVE, policy.holder(line.origin), summary)
                .evidence(line.to_string())
                .facts(ruling.allows.first().map(|hit| hit.line.to_string()));
            Some(finding.fix(
                self.edit(Origin::Settings, "Empty or narrow policy.default, and give its rights to groups by g lines"),
            ))
        };
        policy.written().filter(|line| why_dead(policy, line).is_none()).filter_map(finding).collect()
    }

    /// Whoever may change every project and create and delete any app can deploy anything anywhere.
    fn default_admin(&self) -> Option<Finding> {
        let powers = [
            (Resource::PROJECTS, "update", "ANY"),
            (Resource::APPLICATIONS, "create", "ANY/ANY"),
            (Resource::APPLICATIONS, "delete", "ANY/ANY"),
        ];
        let rulings = powers.map(|(resource, action, object)| {
            self.policy.rule_by_default(&Request { resource, action: action.to_owned(), object: object.to_owned() })
        });
        if !rulings.iter().all(access::Ruling::is_allowed) {
            return None;
        }
        let is_anonymous = self.argo.install.setting("users.anonymous.enabled") == Some("true");
        let who =
            if is_anonymous { "anyone who can reach the server, with no login," } else { "everyone who can log in" };
        let summary = format!("policy.default is {}, so {who} is an admin.", self.policy.default_role);
        let finding = Finding::new(DEFAULT_ADMIN, self.policy.holder(Origin::Settings), summary)
            .evidence(
                "It may change every project, and create and delete any app. No deny of a user's own can limit it.",
            )
            .fix(
                self.edit(Origin::Settings, "Give the role to your admins by a g line, and then empty policy.default"),
            );
        Some(if is_anonymous { finding.severity(Severity::Error) } else { finding })
    }
}
