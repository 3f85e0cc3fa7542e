//! Turns a step and the object as it is now into one guarded write, and the steps that reverse it.

use argo_cluster::{Propagation, Verb, Write};
use argo_model::{kinds, names};
use serde_json::{Value, json};

use crate::text_edit::digest;
use crate::{Action, Change, Step, Target, change};

/// What a step comes to.
pub(crate) enum Prepared {
    /// Its work is done already.
    Unneeded,
    /// The object is not as the plan saw it, for this reason.
    Stale(String),
    /// This write is needed.
    Needed { write: Write, reverse: Reverse },
}

/// How a write is reversed.
pub(crate) enum Reverse {
    Steps(Vec<Step>),
    /// It cannot be. If the object is about to go for good, a copy comes along.
    Impossible {
        reason: String,
        copy: Option<Value>,
    },
}

/// A digest of what a person or Git decides in an object, leaving out what controllers and the server keep changing.
pub fn content_digest(object: &Value) -> String {
    digest(declared(object).to_string().as_bytes())
}

/// `live` is the target as it is now, and `original` the object that a copy is made from.
pub(crate) fn prepare(step: &Step, live: Option<&Value>, original: Option<&Value>) -> Prepared {
    let target = &step.target;
    let is_target = |live: &&Value| target.uid.as_deref().is_some_and(|uid| uid == uid_of(live));
    let prepared = match (&step.action, live.filter(is_target)) {
        (Action::Await(_) | Action::EditFile { .. }, _) => Ok(Prepared::Unneeded),
        (Action::Create(object), _) => create(target, object.clone(), live),
        (Action::Copy { original: from, digest, changes }, _) => {
            copy(from, original, digest.as_deref(), changes).and_then(|object| create(target, object, live))
        }
        (Action::RemoveFinalizer(_) | Action::Delete(_), None) if live.is_none() => Ok(Prepared::Unneeded),
        (_, None) if step.if_present => Ok(Prepared::Unneeded),
        (_, None) if live.is_some() => Err("has been replaced by another object of that name".to_owned()),
        (_, None) => Err("no longer exists".to_owned()),
        (Action::Patch(changes), Some(live)) => patch(step, live, changes),
        (Action::EndDryRun, Some(live)) => end_dry_run(step, live),
        (Action::RemoveFinalizer(finalizer), Some(live)) => Ok(remove_finalizer(target, live, finalizer)),
        (Action::AddFinalizer(finalizer), Some(live)) => add_finalizer(target, live, finalizer),
        (Action::Delete(propagation), Some(live)) => Ok(delete(target, live, *propagation)),
    };
    prepared.unwrap_or_else(|reason| Prepared::Stale(format!("{} {reason}", target.reference())))
}

pub(crate) fn uid_of(object: &Value) -> &str {
    object.pointer("/metadata/uid").and_then(Value::as_str).unwrap_or_default()
}

fn is_terminating(object: &Value) -> bool {
    object.pointer("/metadata/deletionTimestamp").is_some_and(Value::is_string)
}

fn finalizers(object: &Value) -> &[Value] {
    object.pointer("/metadata/finalizers").and_then(Value::as_array).map_or(&[], Vec::as_slice)
}

fn needed(target: &Target, verb: Verb, reverse: Reverse) -> Prepared {
    let is_create = matches!(verb, Verb::Create(_));
    let path = if is_create { argo_snapshot::api_path(&target.kind, &target.namespace, "") } else { target.path() };
    Prepared::Needed { write: Write { path, verb, dry_run: false }, reverse }
}

fn guarded(live: &Value, operations: Vec<Value>) -> Verb {
    let same_object = json!({"op": "test", "path": "/metadata/uid", "value": uid_of(live)});
    Verb::JsonPatch([same_object].into_iter().chain(operations).collect())
}

fn patch(step: &Step, live: &Value, changes: &[Change]) -> Result<Prepared, String> {
    let patch = change::make(&mut live.clone(), changes).map_err(|path| format!("has changed at {path}"))?;
    if patch.reverse.is_empty() {
        return Ok(Prepared::Unneeded);
    }
    let mut reverse = Step::patch(step.reverse_summary(), step.target.clone(), patch.reverse);
    reverse.private = step.private || patch.reverse_is_private;
    Ok(needed(&step.target, guarded(live, patch.operations), Reverse::Steps(vec![reverse])))
}

/// Asking the controller to terminate would not do: under a deny window it never looks at the operation again.
fn end_dry_run(step: &Step, live: &Value) -> Result<Prepared, String> {
    if live["operation"]["sync"]["dryRun"] != true {
        return Ok(Prepared::Unneeded);
    }
    let mut changes = vec![Change::clear("/operation")];
    if matches!(live["status"]["operationState"]["phase"].as_str(), Some("Running" | "Terminating")) {
        changes.push(Change::put("/status/operationState/phase", "Failed"));
        changes.push(Change::put("/status/operationState/message", "The dry run did not finish, and was ended"));
    }
    patch(step, live, &changes)
}

fn remove_finalizer(target: &Target, live: &Value, finalizer: &str) -> Prepared {
    let Some(index) = finalizers(live).iter().position(|held| held == finalizer) else { return Prepared::Unneeded };
    // By index and with a test, because other controllers remove their own entries meanwhile.
    let path = format!("/metadata/finalizers/{index}");
    let operations =
        vec![json!({"op": "test", "path": path, "value": finalizer}), json!({"op": "remove", "path": path})];
    let reverse = if is_terminating(live) {
        // Somebody asked for this object to go, so a Secret is not worth leaving on a disk.
        let copy = (target.kind != kinds::SECRET).then(|| live.clone());
        Reverse::Impossible { reason: "a deletion cannot be cancelled".into(), copy }
    } else {
        let summary = format!("Put the finalizer {finalizer} back on {}", target.reference());
        Reverse::Steps(vec![Step::new(summary, target.clone(), Action::AddFinalizer(finalizer.to_owned()))])
    };
    needed(target, guarded(live, operations), reverse)
}

fn add_finalizer(target: &Target, live: &Value, finalizer: &str) -> Result<Prepared, String> {
    if finalizers(live).iter().any(|held| held == finalizer) {
        return Ok(Prepared::Unneeded);
    }
    let all: Vec<Value> = finalizers(live).iter().cloned().chain([finalizer.into()]).collect();
    let patch = change::make(&mut live.clone(), &[Change::put("/metadata/finalizers", all)])?;
    let reverse = Reverse::Steps(vec![Step::remove_finalizer(target.clone(), finalizer)]);
    Ok(needed(target, guarded(live, patch.operations), reverse))
}

fn copy(from: &Target, original: Option<&Value>, digest: Option<&str>, changes: &[Change]) -> Result<Value, String> {
    let has_changed = || format!("is to be a copy of {}, which has changed", from.reference());
    let original = original
        .filter(|original| from.uid.as_deref() == Some(uid_of(original)))
        .filter(|original| digest.is_none_or(|digest| digest == content_digest(original)))
        .ok_or_else(has_changed)?;
    let mut object = copy_of(original);
    change::make(&mut object, changes).map_err(|_| has_changed())?;
    Ok(object)
}

/// What a copy of an object starts as.
pub(crate) fn copy_of(original: &Value) -> Value {
    let mut object = declared(original);
    change::assume(&mut object, &[Change::clear("/metadata/finalizers")]);
    object
}

fn create(target: &Target, mut object: Value, live: Option<&Value>) -> Result<Prepared, String> {
    let namespace = Some(&*target.namespace).filter(|namespace| !namespace.is_empty());
    change::make(
        &mut object,
        &[Change::put("/metadata/name", &*target.name), Change::put("/metadata/namespace", namespace)],
    )?;
    match live {
        Some(live) if is_terminating(live) => return Err("is still being deleted".into()),
        Some(live) if contains(live, &declared(&object)) => return Ok(Prepared::Unneeded),
        Some(_) => return Err("already exists".into()),
        None => {}
    }
    let (name, created) = (target.reference(), Target { uid: None, ..target.clone() });
    let mut reverse = Vec::new();
    // Undoing must never start a cascade, so Argo CD's objects lose their finalizers and leave their dependents.
    if target.kind.group == kinds::APPLICATION.group {
        let summary = format!("Remove the finalizers of {name}, so that its resources stay");
        reverse.push(Step::patch(summary, created.clone(), [Change::clear("/metadata/finalizers")]).if_present());
    }
    reverse.push(Step::delete_alone(&created, &[]).1);
    Ok(needed(target, Verb::Create(object), Reverse::Steps(reverse)))
}

fn delete(target: &Target, live: &Value, propagation: Propagation) -> Prepared {
    if is_terminating(live) {
        return Prepared::Unneeded;
    }
    let summary = format!("Create {} again, from its saved copy", target.reference());
    let mut saved = declared(live);
    // No controller rebuilds the status of an unwatched Application, and it is the only list of its resources.
    if let Some(status) = live.get("status").filter(|_| target.kind == kinds::APPLICATION) {
        saved["status"] = status.clone();
    }
    let create = Step::new(summary, Target { uid: None, ..target.clone() }, Action::Create(saved));
    let reverse = Step { replaces: target.uid.clone(), ..create };
    needed(target, Verb::Delete { uid: target.uid.clone(), propagation }, Reverse::Steps(vec![reverse]))
}

/// An object as it could be created again. Owners are left out: a reference to one that has gone deletes the object.
fn declared(object: &Value) -> Value {
    let mut object = object.clone();
    if let Some(fields) = object.as_object_mut() {
        fields.retain(|key, _| !matches!(key.as_str(), "status" | "operation"));
    }
    if let Some(metadata) = object.get_mut("metadata").and_then(Value::as_object_mut) {
        if let Some(annotations) = metadata.get_mut("annotations").and_then(Value::as_object_mut) {
            annotations.retain(|key, _| ![names::LAST_APPLIED, names::REFRESH].contains(&key.as_str()));
        }
        metadata.retain(|key, value| {
            matches!(key.as_str(), "name" | "namespace" | "labels" | "annotations" | "finalizers")
                && ![json!({}), json!([]), Value::Null].contains(value)
        });
    }
    object
}

fn contains(live: &Value, wanted: &Value) -> bool {
    match wanted {
        Value::Object(fields) => {
            fields.iter().all(|(key, value)| contains(live.get(key).unwrap_or(&Value::Null), value))
        }
        _ => live == wanted,
    }
}
