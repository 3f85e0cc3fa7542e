//! `resource.customizations.TYPE.GROUP_KIND`, and the one key that held them all before.

use argo_model::application::go_bool;
use argo_model::json::{entries, items, text};
use argo_model::text::near_matches;

use super::fields::{CUSTOMIZATIONS, IGNORES, KNOWN_TYPES};
use super::keys::Form;
use super::lua;
use super::value::{Flaw, Harm, shape};

const TYPES: [&str; 6] =
    ["health", "actions", "ignoreDifferences", "ignoreResourceUpdates", "knownTypeFields", "useOpenLibs"];

pub(super) fn flaws(key: &str, value: &str) -> Vec<Flaw> {
    let judged = match key.splitn(4, '.').skip(2).collect::<Vec<_>>().as_slice() {
        [] => of_old_form(value),
        [kind, target] => of_one(kind, target, value),
        _ => Ok(vec![Flaw::new(Harm::Ignored, "names no kind", "End the key in .GROUP_KIND, or in .all")]),
    };
    judged.unwrap_or_else(|problem| vec![Flaw::new(Harm::Comparing, problem, "Correct it")])
}

/// The error keeps all customizations from loading.
fn of_one(kind: &str, target: &str, value: &str) -> Result<Vec<Flaw>, String> {
    if target.is_empty() || target.matches('_').count() > 1 {
        return Err("does not end in GROUP_KIND, with one underscore".to_owned());
    }
    let selector = if target == "all" { "*/*".to_owned() } else { target.replace('_', "/") };
    let mut flaws = match kind {
        "health" => Vec::from_iter(script(Harm::Health(selector), "is Lua", value)),
        "actions" => actions("", value),
        "useOpenLibs" => go_bool(value).map(|_| Vec::new()).ok_or("is neither true nor false")?,
        "knownTypeFields" => KNOWN_TYPES.check(&shape(Form::List, value)?)?,
        "ignoreDifferences" | "ignoreResourceUpdates" => IGNORES.check(&shape(Form::Map, value)?)?,
        _ => {
            let change = match near_matches(kind, TYPES).first() {
                Some(near) => format!("Write {near} for {kind}"),
                None => format!("Write one of {} for {kind}", TYPES.join(", ")),
            };
            return Ok(vec![Flaw::new(Harm::Comparing, "has a type that Argo CD does not know", change)]);
        }
    };
    if let Some((group, name)) = target.rsplit_once('/').or(target.rsplit_once('.')).filter(|_| !target.contains('_')) {
        flaws.push(Flaw::new(Harm::Ignored, "matches no kind", format!("End the key in {group}_{name}")));
    }
    Ok(flaws)
}

fn of_old_form(value: &str) -> Result<Vec<Flaw>, String> {
    let all = shape(Form::Map, value)?;
    let mut flaws = CUSTOMIZATIONS.check(&all)?;
    for (selector, settings) in entries(&all) {
        let what = format!("has a health.lua for {selector}");
        flaws.extend(script(Harm::Health(selector.to_owned()), &what, text(&settings["health.lua"])));
        flaws.extend(actions(&format!(" for {selector}"), text(&settings["actions"])));
        for field in ["ignoreDifferences", "ignoreResourceUpdates"] {
            let rules =
                shape(Form::Map, text(&settings[field])).map_err(|it| format!("has {field} whose text {it}"))?;
            flaws.extend(IGNORES.check(&rules)?);
        }
    }
    Ok(flaws)
}

fn actions(whose: &str, value: &str) -> Vec<Flaw> {
    let actions = match shape(Form::Map, value) {
        Ok(actions) => actions,
        Err(problem) => {
            return vec![Flaw::new(Harm::Feature, format!("has actions{whose} whose text {problem}"), "Correct it")];
        }
    };
    let discovery = script(Harm::Feature, &format!("has a discovery.lua{whose}"), text(&actions["discovery.lua"]));
    let definitions = (1..).zip(items(&actions["definitions"])).filter_map(|(number, it)| {
        script(Harm::Feature, &format!("has an action.lua{whose}, in definition {number},"), text(&it["action.lua"]))
    });
    discovery.into_iter().chain(definitions).collect()
}

fn script(harm: Harm, what: &str, source: &str) -> Option<Flaw> {
    lua::check(source)
        .err()
        .map(|error| Flaw::new(harm, format!("{what} that does not parse ({error})"), "Correct the script"))
}
