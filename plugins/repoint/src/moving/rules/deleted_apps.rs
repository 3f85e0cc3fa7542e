//! A Git generator that yields less at the new revision: its set deletes the Applications that are left over.

use std::collections::HashSet;

use argo_model::text::{count, list};
use argo_model::{Application, KindView};
use argo_report::{Code, Finding, Fix};
use argo_snapshot::{Gap, Read};

use super::{Forecast, at_most};
use crate::audit::quoted;
use crate::fields::{Place, is_expression};
use crate::inputs::Set;
use crate::moving::mover::Mover;
use crate::moving::tree::Tree;
use crate::request::Change;
use crate::subject::Subject;
use crate::template::{self, Parameters, Rendered};

const WOULD_DELETE_APP: Code = Code::error("would-delete-app");

pub(super) fn check(tree: &Tree<'_>, forecast: &mut Forecast) {
    for mover in tree.changing() {
        let Subject::Set(set) = mover.subject else { continue };
        let moves_generator = mover.fields.iter().any(|field| field.path.pointer().ends_with("/git/revision"));
        if !(moves_generator || mover.moves_values(tree.change))
            || !tree.set_may_delete(set)
            || forecast.contested.contains(&mover.object)
        {
            continue;
        }
        let (apps, carrier) = (tree.generated_by(&mover.object), tree.carrier(mover).object.clone());
        let generators = Generators { tree, mover, set, keys: set.identifying_keys() };
        let outputs = generators.all();
        let Some(outputs) =
            forecast.analysis.diagnosis.attempt(format!("which Applications {} would delete", mover.object), outputs)
        else {
            let stake = format!("any Application that {} no longer generates; this was not previewed", mover.object);
            forecast.at_stake.entry(carrier.clone()).or_default().push(stake.clone());
            forecast.at_stake_in_undo.entry(carrier).or_default().push(stake);
            continue;
        };
        let lost: Vec<&Application> =
            apps.iter().copied().filter(|app| !outputs.iter().any(|output| output.yields(app))).collect();
        if outputs.iter().any(|output| output.has_more_than(apps)) {
            let stake = format!("the Applications that {} generates only at {}", mover.object, quoted(&tree.change.to));
            forecast.at_stake_in_undo.entry(carrier.clone()).or_default().push(stake);
        }
        if lost.is_empty() {
            continue;
        }
        let summary = format!(
            "At {}, {} would delete {}.",
            quoted(&tree.change.to),
            mover.object,
            list(lost.iter().map(|app| &app.metadata.name), 3)
        );
        let finding = Finding::new(WOULD_DELETE_APP, mover.object.clone(), summary)
            .likely_if(outputs.iter().any(Output::is_opaque))
            .facts(at_most(lost.iter().map(|app| format!("No generator yields {}.", loss(app)))))
            .related(lost.iter().map(|app| app.reference()))
            .fix(Fix::new(format!("Merge the missing folders or files into {} first.", quoted(&tree.change.to))))
            .fix(Fix::new("If they are meant to go, add --allow delete."));
        forecast.report(finding);
        forecast.contested.extend(lost.iter().map(|app| app.reference()));
        forecast.deleted.extend(lost.iter().map(|app| app.reference()));
        forecast.at_stake.entry(carrier).or_default().extend(lost.iter().map(|app| loss(app)));
    }
}

fn loss(app: &Application) -> String {
    let resources = count(app.status.resources.len(), "resource");
    format!(
        "Application/{}, which {}",
        app.metadata.name,
        if app.cascades() {
            format!("takes its {resources} with it")
        } else {
            format!("leaves its {resources} behind")
        }
    )
}

/// What one generator yields, as far as that tells Applications apart.
enum Output {
    Items {
        names: HashSet<String>,
        patterns: Vec<Identity>,
    },
    /// A matrix: an Application needs all of these.
    All(Vec<Output>),
    /// A generator that is not moving and is not evaluated here, such as `clusters`.
    Opaque,
}

/// The name and paths that one item gives its Application.
struct Identity {
    name: Rendered,
    paths: Vec<Rendered>,
}

impl Identity {
    fn is_specific(&self) -> bool {
        self.name.is_specific || self.paths.iter().any(|path| path.is_specific)
    }

    fn fits(&self, app: &Application) -> bool {
        let mut paths = self.paths.iter().zip(app.spec.effective_sources());
        self.name.matches(&app.metadata.name) && paths.all(|(path, source)| path.matches(&source.path))
    }
}

impl Output {
    fn yields(&self, app: &Application) -> bool {
        match self {
            Self::Items { names, patterns } => {
                names.contains(&app.metadata.name) || patterns.iter().any(|item| item.fits(app))
            }
            Self::All(parts) => !self.is_opaque() && parts.iter().all(|part| part.is_opaque() || part.yields(app)),
            Self::Opaque => false,
        }
    }

    fn has_more_than(&self, apps: &[&Application]) -> bool {
        match self {
            Self::Items { names, patterns } => {
                let kept = apps.iter().filter(|app| names.contains(&app.metadata.name)).count();
                kept < names.len() || patterns.iter().any(|item| !apps.iter().any(|app| item.fits(app)))
            }
            Self::All(parts) => parts.iter().any(|part| part.has_more_than(apps)),
            Self::Opaque => false,
        }
    }

    fn is_opaque(&self) -> bool {
        match self {
            Self::Items { .. } => false,
            Self::All(parts) => parts.iter().all(Self::is_opaque),
            Self::Opaque => true,
        }
    }
}

struct Generators<'t, 'a> {
    tree: &'t Tree<'a>,
    mover: &'t Mover<'a>,
    set: &'a Set,
    keys: Vec<String>,
}

impl Generators<'_, '_> {
    fn all(&self) -> Read<Vec<Output>> {
        let spec = Place::spec(&self.set.spec.outline);
        let outputs: Vec<_> =
            spec.get("generators").items().iter().map(|generator| self.output(generator, &spec)).collect();
        outputs.into_iter().collect()
    }

    /// `outer` is the nearest enclosing place whose template names the Applications.
    fn output(&self, generator: &Place<'_>, outer: &Place<'_>) -> Read<Output> {
        let known = ["git", "list", "matrix", "merge"].into_iter().map(|name| (name, generator.get(name)));
        let Some((name, settings)) = known.into_iter().find(|(_, settings)| settings.value.is_object()) else {
            return Ok(Output::Opaque);
        };
        let names_them = !settings.get("template").get("metadata").text("name").is_empty();
        let holder = if names_them { &settings } else { outer };
        let parts = settings.get("generators").items();
        match name {
            "matrix" => Ok(Output::All(parts.iter().map(|part| self.output(part, holder)).collect::<Read<_>>()?)),
            // The later generators of a merge only amend what the first yields.
            "merge" => parts.first().map_or(Ok(Output::Opaque), |base| self.output(base, holder)),
            "list" => self.list(&settings, holder),
            _ => self.git(&settings, holder),
        }
    }

    fn list(&self, settings: &Place<'_>, holder: &Place<'_>) -> Read<Output> {
        let Change { from, to, include_values } = self.tree.change;
        let elements = settings.get("elements").items().into_iter().map(|element| {
            let mut parameters = template::parameters(element.value, &self.keys);
            parameters
                .values_mut()
                .filter(|value| *include_values && *value == from)
                .for_each(|value| to.clone_into(value));
            parameters
        });
        let is_computed = !settings.get("elementsYaml").value.is_null();
        Ok(items(&elements.collect::<Vec<_>>(), holder).filter(|_| !is_computed).unwrap_or(Output::Opaque))
    }

    fn git(&self, settings: &Place<'_>, holder: &Place<'_>) -> Read<Output> {
        let is_moving = self.mover.fields.iter().any(|field| field.path == settings.path.key("revision"));
        let revision = if is_moving { &self.tree.change.to } else { settings.text("revision") };
        let mut patterns = settings.get("directories").items().into_iter().chain(settings.get("files").items());
        let is_templated = patterns.any(|pattern| is_expression(pattern.text("path")))
            || is_expression(revision)
            || is_expression(settings.text("repoURL"));
        let found = if is_templated {
            None
        } else {
            items(self.tree.repos.generated(settings, revision, self.keys.clone())?, holder)
        };
        match found {
            None if is_moving || is_expression(revision) => {
                Err(Gap::unavailable("its generator or its template uses expressions that only Argo CD can evaluate"))
            }
            found => Ok(found.unwrap_or(Output::Opaque)),
        }
    }
}

/// `None` if the template's name and paths say nothing of which item an Application came from.
fn items(all: &[Parameters], holder: &Place<'_>) -> Option<Output> {
    let (name, sources) = (holder.get("template").get("metadata").text("name"), holder.template_sources());
    let (mut names, mut patterns) = (HashSet::new(), Vec::new());
    for parameters in all {
        let paths = sources.iter().map(|source| Rendered::new(source.text("path"), parameters)).collect();
        let identity = Identity { name: Rendered::new(name, parameters), paths };
        match identity.name.exact() {
            Some(name) => drop(names.insert(name.to_owned())),
            None if identity.is_specific() => patterns.push(identity),
            None => return None,
        }
    }
    Some(Output::Items { names, patterns })
}
