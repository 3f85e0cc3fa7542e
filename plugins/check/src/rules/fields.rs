//! A field that the CRD of an app, a set or a project lacks.

use std::collections::HashMap;
use std::sync::LazyLock;

use argo_model::diff::{Path, Step};
use argo_model::json::entries;
use argo_model::text::near_matches;
use argo_model::{ObjectRef, kinds};
use argo_report::{Code, Finding, Fix};
use argo_rules::{Findings, Rule};
use argo_snapshot::Read;
use argocd::source::folder::object_of;
use serde_json::Value;

use super::Rendered;
use crate::finding::{Placed, about};
use crate::node::{is_of, parsed};

const FIELD_UNKNOWN: Code = Code::warning("field-unknown");

/// By type: each field, with its own type or none.
static TYPES: LazyLock<HashMap<&str, HashMap<&str, &str>>> = LazyLock::new(|| {
    let lines = include_str!("fields.txt")
        .lines()
        .filter(|line| !line.starts_with('#'))
        .filter_map(|line| line.split_once(' '));
    lines
        .map(|(name, fields)| (name, fields.split(' ').map(|it| it.split_once('=').unwrap_or((it, ""))).collect()))
        .collect()
});

pub(super) const RULE: Rule<Rendered> =
    Rule { name: "the fields of apps, sets and projects", codes: &[FIELD_UNKNOWN], check };

fn check(rendered: &Rendered<'_>, found: &mut Findings<Placed>) -> Read<()> {
    let estate = rendered.estate;
    // A set's template is judged once, in the set.
    let written =
        estate.members.iter().filter(|it| it.parent.as_ref().is_none_or(|it| !it.is(&kinds::APPLICATION_SET)));
    for declared in written.map(|it| &it.node.declared) {
        look_into(&declared.object, &declared.json, &mut vec![&declared.object.kind], &Path::default(), found);
    }
    for project in estate.settings().iter().filter(|it| is_of(it, &kinds::APP_PROJECT)) {
        look_into(&object_of(project), &parsed(project), &mut vec![&project.kind], &Path::default(), found);
    }
    Ok(())
}

/// `types` are those of the value and of all that it lies in.
fn look_into(object: &ObjectRef, value: &Value, types: &mut Vec<&str>, path: &Path, found: &mut Findings<Placed>) {
    let Some(fields) = types.last().and_then(|it| TYPES.get(it)) else { return };
    for (index, item) in argo_model::json::items(value).enumerate() {
        look_into(object, item, types, &path.join(Step::Index(index)), found);
    }
    for (key, inner) in entries(value).filter(|(_, inner)| !inner.is_null()) {
        match fields.get(key.as_str()) {
            Some(its_type) => {
                types.push(its_type);
                look_into(object, inner, types, &path.key(key), found);
                types.pop();
            }
            None => found.push(unknown(object, key, types, path)),
        }
    }
}

fn unknown(object: &ObjectRef, key: &str, types: &[&str], path: &Path) -> Placed {
    let has_it = |name: &&str| TYPES.get(name).is_some_and(|fields| fields.contains_key(key));
    let own = types.last().and_then(|it| TYPES.get(it)).into_iter().flatten();
    let below = own.clone().filter(|(_, its_type)| has_it(its_type)).map(|(field, _)| *field).min();
    let fix =
        match (types.iter().rev().position(has_it), below, near_matches(key, own.map(|(field, _)| *field)).first()) {
            (Some(1), ..) => "Move it out by one level.".to_owned(),
            (_, Some(field), _) => format!("Move it under {field}."),
            (_, _, Some(near)) => format!("Write {near}, if that is what is meant."),
            (Some(levels), ..) => format!("Move it out by {levels} levels."),
            _ => "Remove it.".to_owned(),
        };
    let field = path.key(key).to_string();
    let finding = Finding::new(
        FIELD_UNKNOWN,
        object.clone(),
        format!("An {} has no field {field}, so it has no effect.", object.kind),
    )
    .of_apps([object.name.clone()])
    .evidence("kubectl refuses the manifest. A parent app drops the field, and then stays OutOfSync.")
    .fix(Fix::new(fix));
    about(finding.grouped_by((&object.kind, field)), key)
}
