//! The Applications that an ApplicationSet generates. No object records them, so its generators are evaluated.
//!
//! Sets and parameters are whole JSON here, and may hold secrets. What cannot be evaluated is a gap, never empty.

mod generators;
mod git;
mod go;
mod near;
mod outcome;
mod policy;
mod template;

use std::cell::RefCell;
use std::collections::BTreeMap;

use argo_model::json::{items, put, text};
use argo_model::{ObjectRef, decode, kinds, names};
use argo_snapshot::{Gap, Read, Snapshot};
use serde_json::{Value, json};

use self::generators::{Generators, Row};
pub use self::go::normalised;
pub use self::outcome::{Empty, Fault, Generated, Generation, Missed, Placeholder};
use self::outcome::{Stop, Unrendered, unevaluated};
pub use self::policy::Policy;
use self::template::Dialect;
use crate::Install;
use crate::json::overlay;

/// Whether Kubernetes accepts this as the name of an Application.
pub fn is_valid_name(name: &str) -> bool {
    let is_label = |part: &str| !part.is_empty() && normalised(part) == part;
    name.len() <= 253 && name.split('.').all(is_label)
}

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
    let (whole, generation) = evaluate(snapshot, install, set, changed_clusters)?;
    match generation.faults.first() {
        None => Ok(Some(whole)),
        Some(Fault::Revision { .. }) => Ok(None),
        // Whoever mends it releases whatever has piled up.
        Some(Fault::Generator { reason, .. } | Fault::Template { reason, .. }) => Err(unevaluated(reason)),
    }
}

/// What a set generates and what goes wrong, in a form that a report and a capture may hold.
pub fn examine(snapshot: Snapshot<'_>, install: &Install<'_>, set: &ObjectRef) -> Read<Generation> {
    snapshot.conclude(&format!("what {set} generates"), || {
        let whole = snapshot.whole(&kinds::APPLICATION_SET, &set.namespace, &set.name)?;
        let whole = whole.ok_or_else(|| Gap::unavailable("it has just been deleted"))?;
        Ok(evaluate(snapshot, install, whole, &ChangedClusters::new())?.1)
    })
}

/// The whole apps, and the account of them.
fn evaluate(
    snapshot: Snapshot<'_>,
    install: &Install<'_>,
    set: &Value,
    changed_clusters: &ChangedClusters,
) -> Read<(Vec<Value>, Generation)> {
    let spec = &set["spec"];
    let dialect = Dialect::of(spec);
    let generators = Generators {
        snapshot: snapshot.current(),
        install,
        spec,
        dialect,
        changed_clusters,
        empty: RefCell::default(),
        missed: RefCell::default(),
        excluded: RefCell::default(),
    };
    // Each is asked before any gap is returned, so that one round fetches for all.
    let all: Vec<_> = items(&spec["generators"]).map(|generator| (generator, generators.rows(generator, 0))).collect();
    let (mut whole, mut unknown) = (Vec::new(), None);
    let mut generation =
        Generation { name_template: text(&spec["template"]["metadata"]["name"]).to_owned(), ..Generation::default() };
    let mut stops = Vec::new();
    for (generator, rows) in all {
        let mut template = spec["template"].clone();
        overlay(&mut template, &generators::kind_of(generator).1["template"]);
        for Row { input, parameters } in rows.map_err(|stop| stops.push(stop)).unwrap_or_default() {
            let made =
                application(set, dialect, &template, &parameters).and_then(|json| match decode(&json.to_string()) {
                    Ok(app) => Ok((json, app)),
                    Err(reason) => Err(Unrendered::Fails(format!("it gives no Application: {reason}"))),
                });
            match made {
                Ok((json, app)) => {
                    let left = near::placeholders(dialect, &template, &json, &parameters, &input);
                    let new: Vec<_> = left
                        .into_iter()
                        .filter(|it| generation.placeholders.iter().all(|known| known.written != it.written))
                        .collect();
                    generation.placeholders.extend(new);
                    generation.apps.push(Generated { input, app });
                    whole.push(json);
                }
                Err(error) => stops.push(error.stop(|reason| Fault::Template { input, reason })),
            }
        }
    }
    for stop in stops {
        match stop {
            Stop::Fails(fault) => generation.faults.push(fault),
            Stop::Unknown(gap) if gap.is_pending() => return Err(gap),
            Stop::Unknown(gap) => unknown = unknown.or(Some(gap)),
        }
    }
    generation.empty = generators.empty.take();
    generation.excluded = generators.excluded.take();
    generation.missed = generators.missed.take();
    // Another of its patterns may take the file.
    generation.missed.retain(|missed| generation.apps.iter().all(|it| !it.input.contains(&missed.path)));
    unknown.filter(|_| generation.faults.is_empty()).map_or(Ok((whole, generation)), Err)
}

fn application(set: &Value, dialect: Dialect, template: &Value, row: &Value) -> Result<Value, Unrendered> {
    let (spec, metadata) = (&set["spec"], &template["metadata"]);
    let render = |part: &Value| dialect.render_all(part, row);
    // These are often meant for other programs, and are no reason to know nothing of the app.
    let lenient = |part: &Value| match render(part) {
        Err(Unrendered::Unmodelled(_)) => Ok(part.clone()),
        rendered => rendered,
    };
    let mut finalizers = render(&metadata["finalizers"])?;
    if items(&finalizers).next().is_none() && spec["syncPolicy"]["preserveResourcesOnDeletion"] != true {
        finalizers = json!([names::RESOURCES_FINALIZER]);
    }
    let mut app = json!({
        "apiVersion": kinds::APPLICATION.api_version(),
        "kind": kinds::APPLICATION.kind,
        "metadata": {
            "name": render(&metadata["name"])?,
            "labels": lenient(&metadata["labels"])?,
            "annotations": lenient(&metadata["annotations"])?,
            "finalizers": finalizers,
        },
        "spec": render(&template["spec"])?,
    });
    if let Some(patch) = spec["templatePatch"].as_str() {
        let patch = argo_files::parse_value(&dialect.render(patch, row)?)
            .map_err(|_| Unrendered::Fails("its templatePatch is no YAML once it is rendered".to_owned()))?;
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

/// Calls `visit` with the settings of every generator of one kind, such as `git`, however deeply it is nested.
pub(crate) fn for_each_generator(holder: &mut Value, kind: &str, visit: &mut dyn FnMut(&mut Value)) {
    let generators = holder.get_mut("generators").and_then(Value::as_array_mut).into_iter().flatten();
    for (name, settings) in generators.filter_map(Value::as_object_mut).flatten() {
        if name == kind { visit(settings) } else { for_each_generator(settings, kind, visit) }
    }
}

/// The settings of every generator of one kind in a whole set.
pub fn generators_of(set: &Value, kind: &str) -> Vec<Value> {
    let mut found = Vec::new();
    for_each_generator(&mut set["spec"].clone(), kind, &mut |settings| found.push(settings.clone()));
    found
}
