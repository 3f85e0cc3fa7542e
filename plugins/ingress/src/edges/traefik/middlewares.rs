//! What a router's Middlewares do to a request's path.

use argo_model::View;

use crate::inventory::{Found, Inventory, Listed};
use crate::route::{Change, Route};
use crate::views::traefik::{Middleware, Reference};

/// Chains may refer to each other in a circle.
const MOST_MIDDLEWARES: usize = 64;

/// The object that `NAMESPACE-NAME@kubernetescrd` stands for.
pub(super) fn by_qualified_name<'a, T: View>(objects: &Listed<'a, T>, qualified: &str) -> Option<Found<'a, T>> {
    let joined = qualified.strip_suffix("@kubernetescrd")?;
    joined.match_indices('-').find_map(|(dash, _)| objects.find(joined.get(..dash)?, joined.get(dash + 1..)?))
}

/// The object that a custom resource in `namespace` refers to.
pub(super) fn by_reference<'a, T: View>(objects: &Listed<'a, T>, namespace: &str, name: &str) -> Option<Found<'a, T>> {
    if name.contains('@') { by_qualified_name(objects, name) } else { objects.find(namespace, name) }
}

/// A Middleware's namespace and name, as a route or a chain gives them.
pub(super) fn named<'a>(reference: &'a Reference, own_namespace: &'a str) -> (&'a str, &'a str) {
    (if reference.namespace.is_empty() { own_namespace } else { &reference.namespace }, &reference.name)
}

pub(super) fn apply<'a>(
    inventory: &Inventory<'a>,
    names: impl DoubleEndedIterator<Item = (&'a str, &'a str)>,
    route: &mut Route<'a>,
) {
    let mut to_do: Vec<_> = names.rev().collect();
    for _ in 0..MOST_MIDDLEWARES {
        let Some((namespace, name)) = to_do.pop() else { return };
        let Some(middleware) = by_reference(&inventory.middlewares, namespace, name) else {
            route.rewrites.push(Change::Unknown.by(format!("Middleware {name}, which was not found")));
            continue;
        };
        let Middleware { metadata, spec } = middleware.view;
        to_do.extend(
            spec.chain
                .iter()
                .flat_map(|chain| chain.middlewares.iter().rev())
                .map(|link| named(link, &metadata.namespace)),
        );
        route.rewrites.extend(change_of(&middleware).map(|change| change.by(middleware.source().to_string())));
        if spec.redirect_scheme.is_some() {
            route.listeners.iter_mut().for_each(|listener| listener.redirects |= !listener.tls);
        } else if spec.redirect_regex.is_some() {
            route.action = Some(format!("a redirect, if {} matches", middleware.source()));
        }
    }
}

fn change_of(Middleware { spec, .. }: &Middleware) -> Option<Change> {
    let strip = spec
        .strip_prefix
        .as_ref()
        .map(|strip| Change::Prefix { prefixes: strip.prefixes.clone(), with: String::new() });
    strip
        .or_else(|| spec.add_prefix.as_ref().map(|add| Change::prefix("", &add.prefix)))
        .or_else(|| spec.replace_path.as_ref().map(|replace| Change::fixed(&replace.path)))
        .or_else(|| {
            let replace = spec.replace_path_regex.as_ref()?;
            Some(Change::Matches { pattern: replace.regex.clone(), template: replace.replacement.clone() })
        })
        .or_else(|| (spec.strip_prefix_regex.is_some() || spec.plugin.is_some()).then_some(Change::Unknown))
}
