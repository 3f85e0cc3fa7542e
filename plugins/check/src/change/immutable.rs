//! A change to a field that the API server lets nobody change.

use argo_model::diff::pointer_keys;
use argo_model::json::items;
use argo_model::quantity::Quantity;
use argo_model::text::list;
use argo_model::{Object, decode, kinds, names};
use argo_report::{Code, Finding, Fix};
use argo_rules::{Findings, Rule};
use argo_snapshot::Read;
use argocd::json::without_blanks;
use argocd::sync_options::{FORCE, Part, RESPECT_IGNORES};
use serde_json::{Value, json};

use super::Merged;
use crate::estate::Resource;
use crate::finding::{Placed, about};
use crate::node::{App, parsed};

const IMMUTABLE_FIELD: Code = Code::warning("immutable-field");
const SIZE: &str = "/spec/resources/requests/storage";

/// What a field is where a manifest leaves it out.
#[derive(Clone, Copy)]
enum Unset {
    Nothing,
    Is(&'static str),
    /// The cluster fills it in, so only two values that are both written can be compared.
    Assigned,
}

/// Some kinds, and a field of theirs. A binding's roleRef is not among them, since Argo CD replaces the binding.
const FIELDS: &[(&str, &str, Unset)] = &[
    ("Deployment DaemonSet ReplicaSet StatefulSet PersistentVolumeClaim", "/spec/selector", Unset::Nothing),
    ("StatefulSet", "/spec/serviceName", Unset::Nothing),
    ("StatefulSet", "/spec/podManagementPolicy", Unset::Is("OrderedReady")),
    ("StatefulSet", "/spec/volumeClaimTemplates", Unset::Nothing),
    ("Job", "/spec/template", Unset::Nothing),
    ("Job", "/spec/completionMode", Unset::Is("NonIndexed")),
    ("PersistentVolumeClaim", "/spec/accessModes", Unset::Nothing),
    ("PersistentVolumeClaim", "/spec/storageClassName", Unset::Assigned),
    ("PersistentVolumeClaim", "/spec/volumeName", Unset::Assigned),
    ("PersistentVolumeClaim PersistentVolume", "/spec/volumeMode", Unset::Is("Filesystem")),
    ("PersistentVolume", "/spec/hostPath", Unset::Nothing),
    ("PersistentVolume", "/spec/local", Unset::Nothing),
    ("PersistentVolume", "/spec/nfs", Unset::Nothing),
    ("PersistentVolume", "/spec/csi/volumeHandle", Unset::Nothing),
    ("Service", "/spec/clusterIP", Unset::Assigned),
    ("Secret", "/type", Unset::Is("Opaque")),
    ("StorageClass", "/provisioner", Unset::Nothing),
    ("StorageClass", "/parameters", Unset::Nothing),
    ("StorageClass", "/reclaimPolicy", Unset::Is("Delete")),
    ("StorageClass", "/volumeBindingMode", Unset::Is("Immediate")),
    ("IngressClass", "/spec/controller", Unset::Nothing),
    ("PriorityClass", "/value", Unset::Nothing),
    ("CustomResourceDefinition", "/spec/scope", Unset::Nothing),
];

pub(super) const RULE: Rule<Merged> = Rule { name: "immutable fields", codes: &[IMMUTABLE_FIELD], check };

fn check(Merged { pair, scopes: [old_scopes, new_scopes], .. }: &Merged<'_>, found: &mut Findings<Placed>) -> Read<()> {
    let touched = |(node, _): &(&crate::node::Node, &App)| pair.touched.contains(node.object());
    let before = pair.base.apps().filter(touched).flat_map(|(_, app)| {
        let cluster = pair.base.cluster_of(&app.view.spec.destination);
        old_scopes.resources(app).map(move |it| ((cluster.clone(), it.object), it.document))
    });
    let before: std::collections::BTreeMap<_, _> = before.collect();
    for (node, app) in pair.head.apps().filter(touched) {
        let cluster = pair.head.cluster_of(&app.view.spec.destination);
        for resource in new_scopes.resources(app).filter(|it| kinds::is_built_in(it.object.group())) {
            let old = before
                .get(&(cluster.clone(), resource.object.clone()))
                .filter(|it| it.json.get() != resource.document.json.get());
            let fields = old.map(|old| refused(app, &parsed(old), &resource)).unwrap_or_default();
            let Some(key) = fields.first().and_then(|it| pointer_keys(it).pop()) else { continue };
            let fields = list(
                fields.iter().map(|it| {
                    if *it == SIZE { "the size, to a smaller one,".to_owned() } else { pointer_keys(it).join(".") }
                }),
                3,
            );
            let summary = format!(
                "Syncs of {} will fail: the change edits {fields} of {}, which cannot be changed.",
                node.object().name,
                resource.object
            );
            let holds_data = [kinds::PERSISTENT_VOLUME_CLAIM, kinds::PERSISTENT_VOLUME, kinds::CRD]
                .iter()
                .any(|it| resource.object.is(it));
            let is_stateful = resource.object.is(&kinds::STATEFUL_SET);
            let cost = match () {
                () if holds_data => "which DELETES its data",
                () if is_stateful => {
                    "with --cascade=orphan, or its Pods go, and under whenDeleted: Delete its claims too"
                }
                () => "which interrupts whatever uses it",
            };
            let keep = match holds_data || is_stateful {
                true => "Keep the old value. Under another name it would start empty, and the old one would be pruned.",
                false => "Keep the old value, or give the new object another name.",
            };
            let finding = Finding::new(IMMUTABLE_FIELD, resource.object.clone(), summary)
                .related([node.object().clone()])
                .fix(Fix::new(keep))
                .fix(Fix::new(format!(
                    "Or delete the object once this is merged, {cost}. Argo CD then creates it anew."
                )));
            found.push(about(finding, key));
        }
    }
    Ok(())
}

/// The pointers of the fields for which a sync is refused.
fn refused(app: &App, old: &Value, resource: &Resource<'_>) -> Vec<&'static str> {
    let (new, object) = (parsed(resource.document), &resource.object);
    let meta = decode::<Object>(resource.document.json.get()).unwrap_or_default().metadata;
    // These are made anew, and a Job that has expired is no longer there.
    if Part::of(&meta) != Part::Resource
        || meta.has_option(names::SYNC_OPTIONS, FORCE)
        || !old["spec"]["ttlSecondsAfterFinished"].is_null()
    {
        return Vec::new();
    }
    let sealed = ["/data", "/stringData", "/binaryData", "/immutable"]
        .map(|it| (it, Unset::Nothing))
        .into_iter()
        .filter(|_| old["immutable"] == true);
    let fields = FIELDS
        .iter()
        .filter(|(kinds, ..)| kinds.split(' ').any(|it| it == object.kind))
        .map(|(_, pointer, unset)| (*pointer, *unset));
    let differs = |(pointer, unset): &(&str, Unset)| match ([old, &new].map(|it| meaning(pointer, it)), unset) {
        ([Value::Null, headless], Unset::Assigned) => headless == "None",
        ([_, Value::Null], Unset::Assigned) => false,
        ([Value::Null, written] | [written, Value::Null], Unset::Is(usual)) => !written.is_null() && written != *usual,
        ([old, new], _) => !is_same(&old, &new),
    };
    let [was, is] = [old, &new].map(|it| it.pointer(SIZE).and_then(Quantity::from_json));
    let shrinks =
        object.is(&kinds::PERSISTENT_VOLUME_CLAIM) && was.zip(is).is_some_and(|(was, is)| is.is_less_than(&was));
    let respects = app.view.spec.has_sync_option(RESPECT_IGNORES);
    let is_ignored = |pointer: &&str| {
        respects && app.view.spec.ignore_differences.iter().any(|it| it.selects(object) && it.covers(pointer))
    };
    fields
        .chain(sealed)
        .filter(differs)
        .map(|(pointer, _)| pointer)
        .chain(shrinks.then_some(SIZE))
        .filter(|it| !is_ignored(it))
        .collect()
}

/// The API server compares sizes by their amount.
fn is_same(old: &Value, new: &Value) -> bool {
    let is_same_size = |old, new| {
        Quantity::from_json(old)
            .zip(Quantity::from_json(new))
            .is_some_and(|(a, b)| !a.is_less_than(&b) && !b.is_less_than(&a))
    };
    match (old, new) {
        (Value::Array(old), Value::Array(new)) => {
            old.len() == new.len() && old.iter().zip(new).all(|(a, b)| is_same(a, b))
        }
        (Value::Object(old), Value::Object(new)) => {
            let is_kept = |(key, was)| {
                new.get(key).is_some_and(|is| is_same(was, is) || key == "storage" && is_same_size(was, is))
            };
            old.len() == new.len() && old.iter().all(is_kept)
        }
        _ => old == new,
    }
}

/// A field, less what the API server fills in or passes over.
fn meaning(pointer: &str, object: &Value) -> Value {
    let value = object.pointer(pointer).unwrap_or(&Value::Null);
    if !pointer.ends_with("volumeClaimTemplates") {
        return without_blanks(value);
    }
    let templates = items(value).map(|template| {
        let mut spec = template["spec"].clone();
        spec.as_object_mut()
            .into_iter()
            .for_each(|fields| fields.retain(|key, value| key != "volumeMode" || value != "Filesystem"));
        json!([template["metadata"], spec])
    });
    without_blanks(&templates.collect())
}
