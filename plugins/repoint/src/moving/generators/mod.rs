//! Evaluates a set's Git and list generators as they will be once the move is done.

mod output;

use argo_snapshot::{Gap, Read};

pub(super) use self::output::Output;
use super::mover::{Mover, Route};
use super::tree::Tree;
use crate::fields::{Place, is_expression};
use crate::inputs::Set;
use crate::post_selector::{self, Requirement};
use crate::request::Change;
use crate::revision::Resolution;
use crate::template::{self, Parameters};

/// What each generator will yield. `None` if only its template is patched, or it freezes on a dead revision.
pub(super) fn evaluate<'a>(tree: &Tree<'a>, mover: &Mover<'a>) -> Option<Read<Vec<Output>>> {
    let set = mover.set()?;
    if !mover.regenerates(tree.change) && !mover.is_redirected(tree.change) {
        return None;
    }
    let (generators, spec) = (Generators { tree, mover, set }, Place::spec(&set.spec.outline));
    if spec.generators().iter().any(|(name, settings)| *name == "git" && generators.is_dead(settings)) {
        return None;
    }
    let all = spec.get("generators").items();
    // Each is asked before any gap is returned, so that one round fetches for all.
    let outputs: Vec<_> = all.iter().map(|generator| generators.output(generator, &spec, &[])).collect();
    Some(outputs.into_iter().collect())
}

struct Generators<'t, 'a> {
    tree: &'t Tree<'a>,
    mover: &'t Mover<'a>,
    set: &'a Set,
}

impl Generators<'_, '_> {
    /// `outer` is the nearest enclosing place whose template names the Applications, and `inherited` is what the
    /// selectors of enclosing matrices require.
    fn output(&self, generator: &Place<'_>, outer: &Place<'_>, inherited: &[Requirement]) -> Read<Output> {
        let known = ["git", "list", "matrix", "merge"].into_iter().map(|name| (name, generator.get(name)));
        let Some((name, settings)) = known.into_iter().find(|(_, settings)| settings.value.is_object()) else {
            return Ok(Output::Opaque);
        };
        let names_them = !settings.get("template").get("metadata").text("name").is_empty();
        let holder = if names_them { &settings } else { outer };
        let (parts, own) = (settings.get("generators").items(), post_selector::requirements(generator));
        let required = [inherited, &own].concat();
        let selected = |items: Vec<Parameters>| Output::of(&post_selector::apply(items, &own, inherited), holder);
        match name {
            "matrix" => {
                Ok(Output::All(parts.iter().map(|part| self.output(part, holder, &required)).collect::<Read<_>>()?))
            }
            "merge" if !required.is_empty() => Err(Gap::unavailable("only Argo CD can select from a merge generator")),
            // The later generators of a merge only amend what the first yields.
            "merge" => parts.first().map_or(Ok(Output::Opaque), |base| self.output(base, holder, &[])),
            "list" => Ok(self.list(&settings).and_then(selected).unwrap_or(Output::Opaque)),
            _ => match self.git(&settings)?.and_then(selected) {
                None if self.is_moving(&settings) || is_expression(settings.text("revision")) => Err(Gap::unavailable(
                    "its generator or its template uses expressions that only Argo CD can evaluate",
                )),
                found => Ok(found.unwrap_or(Output::Opaque)),
            },
        }
    }

    /// `None` if the elements are computed.
    fn list(&self, settings: &Place<'_>) -> Option<Vec<Parameters>> {
        let (Change { from, to, include_values }, keys) = (self.tree.change, self.set.identifying_keys());
        let elements = settings.get("elements").items().into_iter().map(|element| {
            let mut parameters = template::parameters(element.value, &keys);
            let moving = parameters.values_mut().filter(|value| *include_values && *value == from);
            moving.for_each(|value| to.clone_into(value));
            parameters
        });
        settings.get("elementsYaml").value.is_null().then(|| elements.collect())
    }

    /// `None` if the generator is itself a template.
    fn git(&self, settings: &Place<'_>) -> Read<Option<Vec<Parameters>>> {
        let mut patterns = settings.get("directories").items().into_iter().chain(settings.get("files").items());
        if patterns.any(|pattern| is_expression(pattern.text("path"))) || !self.is_literal(settings) {
            return Ok(None);
        }
        let items = self.tree.repos.generated(settings, self.revision(settings), self.set.identifying_keys())?;
        Ok(Some(items.to_vec()))
    }

    fn is_moving(&self, settings: &Place<'_>) -> bool {
        self.mover.fields.iter().any(|field| field.path == settings.path.key("revision"))
    }

    /// What a parent writes is taken as it stands in Git.
    fn revision<'s>(&'s self, settings: &Place<'s>) -> &'s str {
        let is_declared = matches!(self.mover.route, Route::Follows(_));
        if self.is_moving(settings) && !is_declared { &self.tree.change.to } else { settings.text("revision") }
    }

    fn is_literal(&self, settings: &Place<'_>) -> bool {
        !is_expression(self.revision(settings)) && !is_expression(settings.text("repoURL"))
    }

    fn is_dead(&self, settings: &Place<'_>) -> bool {
        let refs = || self.tree.repos.refs(settings.text("repoURL"));
        self.is_literal(settings)
            && refs().is_ok_and(|refs| refs.resolve(self.revision(settings)) == Resolution::Missing)
    }
}
