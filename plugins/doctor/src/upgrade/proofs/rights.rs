//! Changes after which people may do less.

use std::collections::{BTreeSet, HashMap};

use argo_model::application::go_bool;
use argo_model::names::RBAC;
use argo_model::text;
use argo_report::{Finding, Fix};
use argo_rules::{Findings, grouped};
use argo_snapshot::{Gap, Read, ReadExt};
use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};

use crate::access::{self, Effect, Grant, Line, Origin, Policy, Request, Resource, Says};
use crate::advice::edit_map;
use crate::settings::{INHERITANCE, LOGS_ENFORCED};
use crate::upgrade::change::Trial;

/// The policy as the target will read it.
fn policy<'s>(trial: &Trial<'s, '_>, found: &mut Findings) -> Read<Policy<'s>> {
    let (snapshot, home) = (trial.argo.snapshot, trial.argo.home());
    let projects = found.attempt("the roles of projects", access::projects(snapshot, home).or_empty());
    let stored = access::stored(snapshot, home)?;
    if stored.is_none() && !trial.argo.is_complete() {
        found.skip("Argo CD's RBAC", Gap::unavailable(format_args!("the files hold no {RBAC}")));
    }
    snapshot.settled()?;
    Ok(Policy::new(home, trial.span.to, stored, projects.unwrap_or_default()))
}

/// The lines by which someone may do `action` to an app, and not what `brought` says came with that.
fn losing<'p>(
    policy: &'p Policy<'p>,
    action: &str,
    brought: impl Fn(&Request) -> Request,
) -> Vec<(&'p Line<'p>, &'p Grant)> {
    let roles: BTreeSet<_> = policy.links().map(|(_, role)| role).collect();
    let people: BTreeSet<_> = policy.links().map(|(member, _)| member).filter(|it| !roles.contains(it)).collect();
    let mut holders = HashMap::<&str, BTreeSet<&str>>::new();
    for person in people {
        for subject in policy.reach(person, |_| true).iter().filter_map(|hit| hit.line.subject()) {
            holders.entry(subject).or_default().insert(person);
        }
    }
    let loses = |(_, grant): &(&Line<'_>, &Grant)| {
        // A role that nobody is given may be a token's, or the default.
        let alone = BTreeSet::from([grant.subject.as_str()]);
        let holders =
            holders.get(grant.subject.as_str()).filter(|_| grant.subject != policy.default_role).unwrap_or(&alone);
        let mut requests = policy
            .examples(grant)
            .into_iter()
            .filter(|it| it.resource == Resource::APPLICATIONS && it.action == action);
        requests.any(|request| {
            holders.iter().any(|it| policy.allows(it, &request) && !policy.allows(it, &brought(&request)))
        })
    };
    let allows =
        policy.written().filter_map(|line| Some((line, line.grant().filter(|it| it.effect() == Some(Effect::Allow))?)));
    allows.filter(loses).collect()
}

/// One finding for each object that holds lines. Each comes with the lines that keep things as they are.
fn report(
    trial: &Trial<'_, '_>,
    policy: &Policy<'_>,
    lines: Vec<(&Line<'_>, Says)>,
    effect: impl Fn(&str) -> String,
) -> Vec<Finding> {
    let finding = |(origin, lines): (Origin<'_>, Vec<(&Line<'_>, Says)>)| {
        let losers = lines.iter().filter(|(line, _)| !line.grant().is_some_and(Grant::is_meant_to_deny));
        let subjects: BTreeSet<_> = losers.filter_map(|(line, _)| line.subject()).collect();
        let mut quoted: Vec<_> = lines.iter().map(|(line, _)| line.to_string()).collect();
        quoted.dedup();
        let additions: BTreeSet<_> = lines.iter().map(|(_, addition)| addition.to_string()).collect();
        let fix = match origin {
            Origin::Project(name) => {
                Fix::new(format!("Add the same as this to the roles of the project {name}, before the upgrade:"))
            }
            _ => edit_map(trial.argo, RBAC, "Add this to the policy before the upgrade"),
        };
        (trial.finding(policy.holder(origin), effect(&text::list(subjects, 4))))
            .facts(quoted)
            .verbatim()
            .fix(fix.snippet(Vec::from_iter(additions).join("\n")))
    };
    grouped(lines.into_iter().map(|it| (it.0.origin, it))).into_iter().map(finding).collect()
}

pub(in crate::upgrade) fn logs(trial: &Trial<'_, '_>, found: &mut Findings) -> Read<()> {
    if trial.setting(LOGS_ENFORCED)?.and_then(go_bool) == Some(true) {
        return Ok(());
    }
    let policy = policy(trial, found)?;
    let lines = losing(&policy, "get", |request| Request { resource: Resource::LOGS, ..request.clone() });
    let addition =
        |grant: &Grant| Says::Grant(Grant { resource: "logs".to_owned(), action: "get".to_owned(), ..grant.clone() });
    let lines = lines.into_iter().map(|(line, grant)| (line, addition(grant))).collect();
    found.extend(report(trial, &policy, lines, |who| {
        format!("logs need a right of their own, so Pod logs are lost to {who}")
    }));
    Ok(())
}

pub(in crate::upgrade) fn inheritance(trial: &Trial<'_, '_>, found: &mut Findings) -> Read<()> {
    if trial.setting(INHERITANCE)?.is_some_and(|it| !it.is_empty()) {
        return Ok(());
    }
    let policy = policy(trial, found)?;
    let mut lines = Vec::new();
    for verb in ["update", "delete"] {
        let allows = losing(&policy, verb, Request::on_a_resource);
        // Without the denies that narrow it, the new allow would grant more than the old one did.
        let narrows = |(_, deny): &(&Line<'_>, &Grant)| {
            let denied = policy
                .examples(deny)
                .into_iter()
                .filter(|it| it.action == verb && !policy.matches(deny, &it.on_a_resource()));
            let is_allowed = |request: Request| allows.iter().any(|(_, allow)| policy.matches(allow, &request));
            let of_allows = allows.iter().flat_map(|(_, allow)| policy.examples(allow)).filter(|it| it.action == verb);
            denied.into_iter().any(is_allowed)
                || of_allows
                    .into_iter()
                    .any(|it| policy.matches(deny, &it) && !policy.matches(deny, &it.on_a_resource()))
        };
        let denies = policy
            .written()
            .filter_map(|line| Some((line, line.grant().filter(|it| it.effect() == Some(Effect::Deny))?)));
        let denies: Vec<_> = denies.filter(narrows).collect();
        lines.extend(allows.into_iter().chain(denies).map(|(line, grant)| {
            (
                line,
                Says::Grant(Grant {
                    resource: "applications".to_owned(),
                    action: format!("{verb}/*"),
                    ..grant.clone()
                }),
            )
        }));
    }
    let effect = |who: &str| {
        format!(
            "update and delete stop at the app, so changing or deleting its resources, such as a Pod, is lost to {who}"
        )
    };
    let keep = edit_map(
        trial.argo,
        argocd::SETTINGS,
        &format!("Or keep the old meaning, by setting {INHERITANCE} to \"false\""),
    );
    found.extend(report(trial, &policy, lines, effect).into_iter().map(|finding| finding.fix(keep.clone())));
    Ok(())
}

pub(in crate::upgrade) fn dex_subjects(trial: &Trial<'_, '_>, found: &mut Findings) -> Read<()> {
    let policy = policy(trial, found)?;
    let renamed = |line: &Line<'_>| {
        let user = dex_user(line.subject()?)?;
        let renamed = match &line.says {
            Says::Grant(grant) => Says::Grant(Grant { subject: user.clone(), ..grant.clone() }),
            Says::Link { role, .. } => Says::Link { member: user.clone(), role: role.clone() },
            Says::Malformed(_) => return None,
        };
        policy.lines_of(&user).all(|it| it.says != renamed).then_some(renamed)
    };
    let lines: Vec<_> = policy.written().filter_map(|line| Some((line, renamed(line)?))).collect();
    let users: BTreeSet<_> = lines.iter().filter_map(|(line, _)| dex_user(line.subject()?)).collect();
    let effect = |_: &str| {
        format!("Dex's encoded subject matches nobody, so lines no longer apply to {}", text::list(&users, 4))
    };
    found.extend(report(trial, &policy, lines, effect));
    Ok(())
}

/// The user in Dex's `sub`, which is base64 of a protobuf with the user as field 1 and the connector as field 2.
fn dex_user(subject: &str) -> Option<String> {
    let bytes =
        BASE64_URL_SAFE_NO_PAD.decode(subject.trim_end_matches('=').replace('+', "-").replace('/', "_")).ok()?;
    let (length, rest) = match bytes.as_slice() {
        [0x0a, length @ 1..0x80, rest @ ..] => (usize::from(*length), rest),
        [0x0a, low @ 0x80..=0xff, high @ 0..0x80, rest @ ..] => {
            (usize::from(low & 0x7f) | usize::from(*high) << 7, rest)
        }
        _ => return None,
    };
    let (user, connector) = rest.split_at_checked(length)?;
    String::from_utf8(user.to_vec()).ok().filter(|_| matches!(connector, [0x12, _, _, ..]))
}
