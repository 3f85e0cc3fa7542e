//! A denial that no line decides: the lines that come closest to allowing it.

use std::collections::BTreeSet;

use argo_model::text;
use argo_report::{Finding, Fix};

use crate::access::{Effect, Grant, Line, Origin, Policy, Request, Says, Unasked, why_dead};

const MOST_SHOWN: usize = 3;

/// Adds the nearest lines, and the line that would allow the request.
pub(super) fn explain(finding: Finding, policy: &Policy<'_>, subject: &str, request: &Request) -> Finding {
    let project = policy.project_of(request);
    let counts = |line: &Line<'_>| policy.is_in_force(line, project);
    let mut held = policy.reach(subject, counts);
    let roles: BTreeSet<_> = held.iter().filter_map(|hit| hit.line.role()).collect();
    let standing = match (held.is_empty(), roles.is_empty()) {
        (true, _) => {
            let near = text::near_matches(subject, policy.lines.iter().filter_map(Line::subject));
            let hint =
                near.iter().find(|it| **it != subject).map(|it| format!(" Names match exactly, and there is {it:?}."));
            format!(
                "No line here names {subject}.{} If the right should come from an SSO group, ask about that.",
                hint.unwrap_or_default()
            )
        }
        (_, true) => format!("{subject} has no role."),
        _ => format!("{subject} has {}.", text::list(&roles, 8)),
    };
    held.extend(policy.reach(policy.default_role, counts));

    let mut near = Vec::new();
    for line in policy.lines.iter().filter(|line| counts(line)) {
        let Some(grant) = line.grant().filter(|grant| !grant.is_meant_to_deny()) else { continue };
        let hit = held.iter().find(|hit| std::ptr::eq(hit.line, line));
        let mut fields = Vec::from_iter(hit.is_none().then_some("subject"));
        let compared = ["resource", "action", "object"].into_iter().zip(policy.compare(grant, request));
        fields.extend(compared.filter(|(_, matches)| *matches != Some(true)).map(|(name, _)| name));
        fields.extend((grant.effect() != Some(Effect::Allow)).then_some("effect"));
        // That an admin could do it says nothing about what was meant.
        if !fields.is_empty() && (hit.is_some() || line.origin != Origin::BuiltIn) {
            let is_alive = why_dead(policy, line).is_none();
            near.push((
                (fields.len(), is_alive, hit.is_none(), line.origin == Origin::BuiltIn, fields.contains(&"resource")),
                fields,
                line,
                hit,
            ));
        }
    }
    near.sort_by_key(|(distance, ..)| *distance);
    let least = near.first().map(|((count, ..), ..)| *count);
    let is_slip = near.first().is_some_and(|((count, is_alive, ..), ..)| *count == 1 && !is_alive);
    let mut facts = vec![standing];
    for (_, fields, line, hit) in near.iter().filter(|((count, ..), ..)| Some(*count) == least).take(MOST_SHOWN) {
        facts.push(format!("Near, but for its {}: {line}", text::list(fields, 5)));
        facts.extend(why_dead(policy, line).map(|why| format!("That line can never match: {why}.")));
        for link in hit.iter().flat_map(|hit| &hit.chain).map(|link| format!("Through {link}")) {
            facts.extend((!facts.contains(&link)).then_some(link));
        }
    }

    let line = Says::Grant(Grant {
        subject: subject.to_owned(),
        resource: request.resource.name.to_owned(),
        action: request.action.clone(),
        object: request.object.clone(),
        effect: "allow".to_owned(),
    });
    let fix =
        "If it should be allowed, add this to policy.csv. For an SSO group, put one of its roles in the line instead:";
    finding.facts(facts).fixes(is_slip.then(|| Fix::new("Correct the line that can never match."))).fix(
        match request.unasked() {
            Some(Unasked::Action) => Fix::new("Ask again with an action that the server knows."),
            Some(Unasked::Object) => {
                Fix::new(format!("Ask again with its project in front: PROJECT/{}.", request.object))
            }
            None => Fix::new(fix).snippet(line.to_string()),
        },
    )
}
