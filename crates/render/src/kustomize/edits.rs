//! What Argo CD has `kustomize edit` do to a source's kustomization. kubectl's Kustomize has no such command.

use argo_model::json::{items, text};
use serde_json::{Map, Value, json};

use crate::Environment;

/// Lays a source's `kustomize` over its kustomization. `exists` is given the path of each component.
pub(super) fn apply(
    kustomization: &mut Value,
    options: &Value,
    environment: &Environment,
    exists: impl Fn(&str) -> bool,
) -> Result<(), String> {
    let Some(all) = kustomization.as_object_mut() else {
        return Err("its kustomization is empty, or no map".to_owned());
    };
    for key in ["namePrefix", "nameSuffix", "namespace"].into_iter().filter(|key| !text(&options[key]).is_empty()) {
        all.insert(key.to_owned(), options[key].clone());
    }
    for written in items(&options["images"]) {
        let images = list(all, "images");
        let image = image(&environment.expand(text(written)), images);
        replace(images, image);
        images.sort_by(|one, other| text(&one["name"]).cmp(text(&other["name"])));
    }
    for replicas in items(&options["replicas"]) {
        let count = replicas["count"].as_u64().or_else(|| text(&replicas["count"]).parse().ok());
        let count = count.ok_or("a count among the app's kustomize.replicas is no number")?;
        replace(list(all, "replicas"), json!({"name": replicas["name"], "count": count}));
    }
    let pairs = |key: &str, expands: bool| -> Map<String, Value> {
        let value = |it: &Value| if expands { environment.expand(text(it)).into() } else { it.clone() };
        options[key].as_object().into_iter().flatten().map(|(name, it)| (name.clone(), value(it))).collect()
    };
    let labels = pairs("commonLabels", true);
    if options["labelWithoutSelector"] != true {
        if options["labelIncludeTemplates"] == true && !labels.is_empty() {
            return Err("the app sets labelIncludeTemplates, which needs labelWithoutSelector".to_owned());
        }
        add(all, "commonLabels", labels, options["forceCommonLabels"] == true)?;
    } else if !labels.is_empty() {
        list(all, "labels")
            .push(json!({"pairs": labels, "includeTemplates": options["labelIncludeTemplates"] == true}));
    }
    let annotations = pairs("commonAnnotations", options["commonAnnotationsEnvsubst"] == true);
    add(all, "commonAnnotations", annotations, options["forceCommonAnnotations"] == true)?;
    items(&options["patches"]).for_each(|patch| list(all, "patches").push(patch.clone()));
    for component in
        items(&options["components"]).filter(|it| options["ignoreMissingComponents"] != true || exists(text(it)))
    {
        let components = list(all, "components");
        components.extend((!components.contains(component)).then(|| component.clone()));
    }
    Ok(())
}

fn list<'k>(kustomization: &'k mut Map<String, Value>, key: &str) -> &'k mut Vec<Value> {
    match kustomization.entry(key).or_insert(Value::Null) {
        Value::Array(all) => all,
        other => {
            *other = json!([]);
            other.as_array_mut().expect("it has just been made a list")
        }
    }
}

fn replace(all: &mut Vec<Value>, entry: Value) {
    all.retain(|other| other["name"] != entry["name"]);
    all.push(entry);
}

fn add(
    kustomization: &mut Map<String, Value>,
    key: &str,
    pairs: Map<String, Value>,
    forces: bool,
) -> Result<(), String> {
    let mut merged = kustomization.get(key).and_then(Value::as_object).cloned().unwrap_or_default();
    if let Some(name) = pairs.keys().find(|name| !forces && merged.contains_key(*name)) {
        return Err(format!("both the app and its kustomization set {name} in {key}, and the app does not force it"));
    } else if !pairs.is_empty() {
        merged.extend(pairs);
        kustomization.insert(key.to_owned(), merged.into());
    }
    Ok(())
}

/// Reads `[NAME=]IMAGE[:TAG][@DIGEST]`, in which `*` keeps what the kustomization has.
fn image(written: &str, known: &[Value]) -> Value {
    let (old, new) = written.split_once('=').map_or((None, written), |(old, new)| (Some(old), new));
    let (new, digest) = new.split_once('@').unwrap_or((new, ""));
    let (new, tag) = new.rsplit_once(':').filter(|(_, tag)| !tag.contains('/')).unwrap_or((new, ""));
    let name = old.unwrap_or(new);
    let known = known.iter().find(|it| it["name"] == name).unwrap_or(&Value::Null);
    let parts = [("name", name), ("newName", old.map_or("", |_| new)), ("newTag", tag), ("digest", digest)];
    let parts = parts.map(|(key, part)| (key, if part == "*" { text(&known[key]) } else { part }));
    parts.into_iter().filter(|(_, part)| !part.is_empty()).collect()
}
