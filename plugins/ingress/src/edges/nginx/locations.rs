//! Paths that collide on one host: `duplicate-route` if one is dropped, `duplicate-location` if both reach nginx.

use std::collections::HashMap;

use argo_report::{Code, Severity};

use super::{Claim, Context, Server};
use crate::edges::conflicts::settle_by_age;
use crate::problem::Problem;
use crate::route::{Host, Route};

const DUPLICATE_LOCATION: Code = Code::error("duplicate-location");

/// `routes` are those of the server's claims, in the same order.
pub(super) fn settle<'a>(context: &mut Context<'_, 'a>, server: &Server<'a>, routes: &mut [Route<'a>]) {
    let mut firsts: HashMap<(&str, bool), (usize, &Claim<'a>)> = HashMap::new();
    let mut repeated = Vec::new();
    for (position, claim) in server.claims.iter().enumerate() {
        let (first, _) = *firsts.entry(claim.key()).or_insert((position, claim));
        if first != position {
            repeated.push((first, position));
        }
    }
    let Context { inventory, identity, problems } = context;
    settle_by_age(inventory, identity, routes, &repeated, "the name that sorts last", problems);

    // nginx accepts a regular expression twice.
    if server.uses_regex {
        return;
    }
    for (position, claim) in server.claims.iter().enumerate() {
        let (path, exact) = claim.key();
        let Some(&(first, twin)) = firsts.get(&(path, exact)) else { continue };
        let problem = if first == position {
            let with_slash =
                firsts.get(&(format!("{path}/").as_str(), false)).filter(|_| !exact && !path.ends_with('/')).copied();
            with_slash.map(|(other_position, other)| {
                let (older, newer) = if other_position < position { (other, claim) } else { (claim, other) };
                let cause = format!("Prefix {path} and Prefix {path}/ both become the nginx location {path}/.");
                invalid_configuration(server, older, newer, cause)
            })
        } else {
            // The controller looks for a twin only as far as the path's first location, which for `/` is its own.
            match (firsts.get(&(path, !exact)), path) {
                (_, "/") => exact
                    .then(|| invalid_configuration(server, twin, claim, "Both become the nginx location = /.".into())),
                (Some(&(other_position, other)), _) => {
                    let cause = format!(
                        "{} has {path} with the other pathType, which keeps the controller from dropping the repeat.",
                        other.ingress.source()
                    );
                    let problem = invalid_configuration(server, twin, claim, cause).involving(other.ingress.source());
                    let is_harmless_yet = first < other_position;
                    Some(if is_harmless_yet { not_yet(problem) } else { problem })
                }
                (None, _) => None,
            }
        };
        if let Some(problem) = problem {
            problems.report(problem.under(identity));
        }
    }
}

fn invalid_configuration<'a>(server: &Server<'a>, older: &Claim<'a>, newer: &Claim<'a>, cause: String) -> Problem<'a> {
    let (first, second) = (older.ingress.source(), newer.ingress.source());
    let culprits = if first == second { format!("Two paths of {first}") } else { format!("{first} and {second}") };
    let summary =
        format!("{culprits} give nginx one location twice on {}, which makes it refuse every reload.", server.host());
    Problem::new(DUPLICATE_LOCATION, second, summary)
        .evidence(cause)
        .evidence("Visitors get the last configuration that loaded: no change to any Ingress of this controller takes effect.")
        .at(&server.matcher(newer))
        .on_hosts([Host::Any])
        .involving(first)
        .edit(second, format!("Remove or rename the path {}", newer.path.path_or_root()))
}

fn not_yet(problem: Problem<'_>) -> Problem<'_> {
    problem
        .severity(Severity::Warning)
        .evidence("That happens once the Ingress with the other pathType is the oldest of the three.")
}
