//! The Applications that an ApplicationSet generates. No object records them, so its generators are evaluated.
//!
//! Sets and parameters are whole JSON here, and may hold secrets. What cannot be evaluated is a gap, never empty.

mod generators;
mod git;
mod go;
mod policy;
mod template;

use std::collections::BTreeMap;

use argo_model::{kinds, names};
use argo_snapshot::{Gap, Read, Snapshot};
use serde_json::{Value, json};

use self::generators::Generators;
pub use self::policy::Policy;
use self::template::Dialect;
use crate::Install;
use crate::json::{items, overlay, put, text};

/// The Applications that a whole set yields, or `None` if a dead revision freezes it.
pub fn generate(snapshot: Snapshot<'_>, install: &Install<'_>, set: &Value) -> Read<Option<Vec<Value>>> {
    generate_with(snapshot, install, set, &ChangedClusters::new())
}

/// Cluster Secrets as they will be, by name. `None` is one that will have gone.
pub(crate) type ChangedClusters = BTreeMap<String, Option<Value>>;

pub(crate) fn generate_with(
    snapshot: Snapshot<'_>,
    install: &Install<'_>,
    set: &Value,
    changed_clusters: &ChangedClusters,
) -> Read<Option<Vec<Value>>> {
    let spec = &set["spec"];
    let dialect = Dialect::of(spec);
    let generators = Generators { snapshot: snapshot.current(), install, spec, dialect, changed_clusters };
    // Each is asked before any gap is returned, so that one round fetches for all.
    let rows: Vec<_> = items(&spec["generators"]).map(|generator| generators.rows(generator, 0)).collect();
    if rows.iter().any(|rows| matches!(rows, Ok(None))) {
        return Ok(None);
    }
    let mut apps = Vec::new();
    for (generator, rows) in items(&spec["generators"]).zip(rows) {
        let mut template = spec["template"].clone();
        overlay(&mut template, &generators::kind_of(generator).1["template"]);
        for row in rows?.unwrap_or_default() {
            apps.push(application(set, dialect, &template, &row).map_err(unevaluated)?);
        }
    }
    Ok(Some(apps))
}

fn application(set: &Value, dialect: Dialect, template: &Value, row: &Value) -> Result<Value, String> {
    let (spec, metadata) = (&set["spec"], &template["metadata"]);
    let render = |part: &Value| dialect.render_all(part, row);
    // These are often meant for other programs, and are no reason to know nothing of the app.
    let lenient = |part: &Value| render(part).unwrap_or_else(|_| part.clone());
    let mut finalizers = render(&metadata["finalizers"])?;
    if items(&finalizers).next().is_none() && spec["syncPolicy"]["preserveResourcesOnDeletion"] != true {
        finalizers = json!([names::RESOURCES_FINALIZER]);
    }
    let mut app = json!({
        "apiVersion": kinds::APPLICATION.api_version(),
        "kind": kinds::APPLICATION.kind,
        "metadata": {
            "name": render(&metadata["name"])?,
            "labels": lenient(&metadata["labels"]),
            "annotations": lenient(&metadata["annotations"]),
            "finalizers": finalizers,
        },
        "spec": render(&template["spec"])?,
    });
    if let Some(patch) = spec["templatePatch"].as_str() {
        let patch =
            argo_files::parse_value(&dialect.render(patch, row)?).map_err(|_| "its templatePatch is not YAML")?;
        let (project, held) = (app["spec"]["project"].clone(), app["metadata"]["finalizers"].clone());
        if patch.is_object() {
            json_patch::merge(&mut app, &patch);
        }
        put(&mut app, &["spec", "project"], project);
        // A strategic merge adds finalizers to those that there are.
        if let Some(added) = patch["metadata"]["finalizers"].as_array() {
            put(&mut app, &["metadata", "finalizers"], items(&held).chain(added).cloned().collect());
        }
    }
    put(&mut app, &["metadata", "namespace"], text(&set["metadata"]["namespace"]).into());
    Ok(app)
}

fn unevaluated(reason: impl std::fmt::Display) -> Gap {
    Gap::unavailable(format_args!("only Argo CD can evaluate it, since {reason}"))
}

/// Calls `visit` with the settings of every generator of one kind, such as `git`, however deeply it is nested.
pub(crate) fn for_each_generator(holder: &mut Value, kind: &str, visit: &mut dyn FnMut(&mut Value)) {
    let generators = holder.get_mut("generators").and_then(Value::as_array_mut).into_iter().flatten();
    for (name, settings) in generators.filter_map(Value::as_object_mut).flatten() {
        if name == kind { visit(settings) } else { for_each_generator(settings, kind, visit) }
    }
}

/// The settings of every generator of one kind in a whole set.
pub(crate) fn generators_of(set: &Value, kind: &str) -> Vec<Value> {
    let mut found = Vec::new();
    for_each_generator(&mut set["spec"].clone(), kind, &mut |settings| found.push(settings.clone()));
    found
}
