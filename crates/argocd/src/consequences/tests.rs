//! Small estates, written out as objects, and what one write sets off in each. Git cannot be read here, so what a
//! rendering leads to is tested in the lab.

use argo_model::json::{meta_of, text};
use argo_model::{ObjectRef, kinds, names};
use serde_json::{Value, json};

use super::{Event, Outcome, Write, foresee};
use crate::json::overlay;
use crate::tests::{config_map, read};
use crate::{PARAMETERS, SETTINGS};

const POLICY: &str = "applicationsetcontroller.policy";
const OVERRIDE: &str = "applicationsetcontroller.enable.policy.override";
const DELETE: Write<'_> = Write::Delete { spares_dependents: false, is_requested: true };

fn with(mut object: Value, patch: Value) -> Value {
    overlay(&mut object, &patch);
    object
}

fn settings(version: &str) -> Value {
    let labels = json!({"app.kubernetes.io/part-of": "argocd", "app.kubernetes.io/version": version});
    let data = json!({"application.resourceTrackingMethod": "annotation"});
    with(config_map("argocd", SETTINGS, data), json!({"metadata": {"labels": labels}}))
}

fn object(api_version: &str, kind: &str, namespace: &str, name: &str) -> Value {
    json!({"apiVersion": api_version, "kind": kind, "metadata": {"namespace": namespace, "name": name, "uid": name}})
}

fn reference(object: &Value) -> ObjectRef {
    let meta = meta_of(object);
    ObjectRef::new(text(&object["apiVersion"]), text(&object["kind"]), &meta.namespace, &meta.name)
}

/// With the mark of an app, and these sync options.
fn deployed(app: &str, object: Value, options: &str) -> Value {
    let it = reference(&object);
    let namespace = if it.namespace.is_empty() { "shop" } else { &it.namespace };
    let id = format!("{app}:{}/{}:{namespace}/{}", it.group(), it.kind, it.name);
    with(object, json!({"metadata": {"annotations": {names::TRACKING_ID: id, names::SYNC_OPTIONS: options}}}))
}

fn claim(name: &str, options: &str) -> Value {
    deployed("shop", object("v1", "PersistentVolumeClaim", "shop", name), options)
}

fn owned_by(owner: &Value) -> Value {
    json!({"metadata": {"ownerReferences": [{"uid": owner["metadata"]["uid"], "controller": true}]}})
}

fn spec() -> Value {
    json!({"source": {"repoURL": "https://git.example/r.git", "path": "a", "targetRevision": "old"},
           "destination": {"name": "in-cluster", "namespace": "shop"}})
}

/// A Synced app with the resources finalizer.
fn app(name: &str, resources: &[Value], policy: Value) -> Value {
    let entries = resources.iter().map(reference).map(
        |it| json!({"group": it.group(), "version": "v1", "kind": it.kind, "namespace": it.namespace, "name": it.name}),
    );
    with(
        object("argoproj.io/v1alpha1", "Application", "argocd", name),
        json!({"metadata": {"finalizers": [names::RESOURCES_FINALIZER]},
               "spec": with(spec(), json!({"syncPolicy": policy})),
               "status": {"sync": {"status": "Synced"}, "resources": Vec::from_iter(entries)}}),
    )
}

fn elements(names: &[&str]) -> Value {
    json!({"generators": [{"list": {"elements": Vec::from_iter(names.iter().map(|name| json!({"name": name})))}}]})
}

/// A set, the one app that it has generated, and that app's claim.
fn set_estate(own_policy: &str) -> [Value; 3] {
    let template = json!({"metadata": {"name": "{{name}}"}, "spec": spec()});
    let rest = json!({"template": template, "syncPolicy": {"applicationsSync": own_policy}});
    let set = object("argoproj.io/v1alpha1", "ApplicationSet", "argocd", "set");
    let (set, data) = (with(set, json!({"spec": with(elements(&["shop"]), rest)})), claim("data", ""));
    let generated = with(app("shop", std::slice::from_ref(&data), Value::Null), owned_by(&set));
    [set, generated, data]
}

fn patch(patch: Value) -> Write<'static> {
    Write::Change(Box::new(move |object| json_patch::merge(object, &patch)))
}

/// The names of what a write to the first object deletes unasked: after a `?`, if it only may.
fn losses(objects: &[Value], write: Write<'_>) -> Vec<String> {
    let events = [Event { context: None, object: reference(&objects[0]), write }];
    let effects = read(objects, |snapshot| foresee(snapshot, "", &events));
    let lost = effects.iter().filter(|effect| !effect.is_expected).flat_map(|effect| {
        let doubt = if matches!(effect.outcome, Outcome::Unknown { .. }) { "?" } else { "" };
        effect.losses().iter().map(move |it| format!("{doubt}{}", it.name))
    });
    lost.collect()
}

fn cascade(version: &str, policy: Value, resources: &[Value], others: &[Value]) -> Vec<String> {
    losses(&[&[app("shop", resources, policy), settings(version)], resources, others].concat(), DELETE)
}

#[test]
fn a_cascade_spares_what_says_so_and_every_crd() {
    let kept = with(claim("kept", ""), json!({"metadata": {"annotations": {names::HELM_RESOURCE_POLICY: "keep"}}}));
    let definition = object("apiextensions.k8s.io/v1", &kinds::CRD.kind, "", "widgets.example.com");
    let resources = [claim("data", "Prune=false"), claim("spared", "Delete=false"), kept, definition];
    assert_eq!(cascade("3.4.3", Value::Null, &resources, &[]), ["data"]);
}

#[test]
fn an_apps_delete_false_counts_only_where_it_is_known_to() {
    let resources = [claim("data", ""), claim("own", "Delete=confirm")];
    let lost = |version| cascade(version, json!({"syncOptions": ["Delete=false"]}), &resources, &[]);
    assert_eq!(["3.4.3", "3.1.9", ""].map(lost), [vec!["own"], vec!["data", "own"], vec!["data", "own"]]);
}

#[test]
fn a_cascade_takes_a_copied_mark_unless_the_copy_has_an_owner() {
    let copy = |name: &str| with(claim("data", ""), json!({"metadata": {"name": name, "uid": name}}));
    let operator = object("apps/v1", "Deployment", "shop", "operator");
    let resources = [copy("copy"), with(copy("owned"), owned_by(&operator))];
    assert_eq!(cascade("3.4.3", Value::Null, &resources, &[operator]), ["copy"]);
}

#[test]
fn a_volume_goes_with_its_claim_unless_it_is_retained() {
    let lost = |policy: &str| {
        let bound = with(claim("data", ""), json!({"spec": {"volumeName": "disk"}}));
        let volume = object("v1", "PersistentVolume", "", "disk");
        let volume = with(volume, json!({"spec": {"persistentVolumeReclaimPolicy": policy}}));
        cascade("3.4.3", Value::Null, &[bound], &[volume])
    };
    assert_eq!(["Delete", "Retain"].map(lost), [vec!["data", "disk"], vec!["data"]]);
}

#[test]
fn a_deletion_is_followed_through_a_child_a_namespace_and_an_owner() {
    let space = deployed("child", object("v1", "Namespace", "", "team"), "");
    let database = deployed("child", object("example.com/v1", "Database", "shop", "orders"), "");
    let child = deployed("shop", app("child", &[space.clone(), database.clone()], Value::Null), "");
    let others = [
        space,
        object("v1", "PersistentVolumeClaim", "team", "by-hand"),
        object("v1", "PersistentVolumeClaim", "other", "elsewhere"),
        with(object("v1", "PersistentVolumeClaim", "shop", "orders-1"), owned_by(&database)),
        database,
    ];
    assert_eq!(cascade("3.4.3", Value::Null, &[child], &others), ["orders-1", "by-hand", "team", "child", "orders"]);
}

#[test]
fn a_source_that_cannot_be_read_puts_at_stake_what_the_sync_could_take() {
    let lost = |version, policy| {
        let data = claim("data", "");
        let objects = [app("shop", std::slice::from_ref(&data), policy), settings(version), data];
        losses(&objects, patch(json!({"spec": {"source": {"targetRevision": "new"}}})))
    };
    assert_eq!(lost("3.4.3", json!({"automated": {"prune": true}})), ["?data"]);
    // An unread manifest may be a hook, or say Force=true,Replace=true.
    assert_eq!(lost("3.4.3", json!({"automated": {}})), ["?data"]);
    assert_eq!(lost("3.4.3", Value::Null), [""; 0]);
    let disabled = json!({"automated": {"prune": true, "enabled": false}});
    assert_eq!(["3.1.9", "2.12.3"].map(|version| lost(version, disabled.clone())), [vec![], vec!["?data"]]);
}

#[test]
fn a_set_drops_an_app_unless_the_policy_in_force_forbids_it() {
    let controller = |args: Value| {
        let labels = json!({"app.kubernetes.io/name": "argocd-applicationset-controller", "app.kubernetes.io/part-of": "argocd"});
        let pod = json!({"containers": [{"name": "applicationset-controller", "args": args}]});
        let rest = json!({"metadata": {"labels": labels}, "spec": {"template": {"spec": pod}}});
        with(object("apps/v1", "Deployment", "argocd", "sets"), rest)
    };
    let parameters = |data| config_map("argocd", PARAMETERS, data);
    for (own, install, drops) in [
        ("", parameters(json!({})), true),
        ("create-update", parameters(json!({})), false),
        ("create-update", parameters(json!({OVERRIDE: "false"})), true),
        ("sync", parameters(json!({POLICY: "create-update"})), false),
        ("sync", parameters(json!({POLICY: "create-update", OVERRIDE: "true"})), true),
        ("", controller(json!(["--policy", "create-update"])), false),
        ("sync", controller(json!(["--policy", "create-update"])), true),
    ] {
        let objects = [&set_estate(own)[..], &[settings("3.4.3"), install.clone()]].concat();
        let expected = if drops { vec!["data", "shop"] } else { vec![] };
        assert_eq!(losses(&objects, patch(json!({"spec": elements(&[])}))), expected, "{own} {install}");
    }
}

#[test]
fn the_finalizer_of_a_set_that_cannot_delete_is_what_releases_its_apps() {
    let lost = |own| {
        let [set, rest @ ..] = set_estate(own);
        let held = json!({"finalizers": [names::RESOURCES_FINALIZER], "deletionTimestamp": "2026-01-01T10:00:00Z"});
        let objects = [&[with(set, json!({"metadata": held})), settings("3.4.3")], &rest[..]].concat();
        losses(&objects, patch(json!({"metadata": {"finalizers": []}})))
    };
    assert_eq!(["create-update", "sync"].map(lost), [vec!["data", "shop"], vec![]]);
}
