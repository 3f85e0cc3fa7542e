//! Builds objects as `kubectl get -o json --show-managed-fields` would save them.

use argo_testkit::{Output, Run};
use serde_json::{Value, json};

use crate::explain::EXPLAIN;

pub(crate) const OLD: &str = "1111111111111111111111111111111111111111";
pub(crate) const NEW: &str = "2222222222222222222222222222222222222222";
pub(crate) const REPO: &str = "https://git.example.com/shop.git";
pub(crate) const LAST_APPLIED: &str = "kubectl.kubernetes.io/last-applied-configuration";

/// Applies a JSON merge patch.
pub(crate) fn merged(base: Value, patch: Value) -> Value {
    let (Value::Object(mut fields), Value::Object(changes)) = (base, patch.clone()) else { return patch };
    for (key, change) in changes {
        let old = fields.remove(&key).unwrap_or_default();
        fields.extend((!change.is_null()).then(|| (key, merged(old, change))));
    }
    fields.into()
}

/// An app that has synced the commit [`OLD`] and is well, with a merge patch on top.
pub(crate) fn app(name: &str, patch: Value) -> Value {
    let source = json!({"repoURL": REPO, "path": name, "targetRevision": "main"});
    let base = json!({
        "apiVersion": "argoproj.io/v1alpha1",
        "kind": "Application",
        "metadata": {"name": name, "namespace": "argocd", "uid": name},
        "spec": {
            "project": "default",
            "source": source,
            "destination": {"server": "https://kubernetes.default.svc", "namespace": "shop"},
            "syncPolicy": {"automated": {}},
        },
        "status": {
            "sync": {"status": "Synced", "revision": OLD, "comparedTo": {"source": source}},
            "health": {"status": "Healthy"},
            "history": [{"revision": OLD, "source": source}],
            "operationState": {"phase": "Succeeded", "syncResult": {"revision": OLD, "source": source}},
        },
    });
    merged(base, patch)
}

/// The entry of `status.resources` for an object, with a merge patch on top.
pub(crate) fn entry(object: &Value, patch: Value) -> Value {
    let api_version = object["apiVersion"].as_str().unwrap_or_default();
    let (group, version) = api_version.split_once('/').unwrap_or(("", api_version));
    let (kind, meta) = (&object["kind"], &object["metadata"]);
    let base =
        json!({"group": group, "version": version, "kind": kind, "namespace": meta["namespace"], "name": meta["name"]});
    merged(merged(base, json!({"status": "OutOfSync"})), patch)
}

/// The app `shop`, OutOfSync in one object.
pub(crate) fn out_of_sync(object: &Value, patch: Value) -> Value {
    let status = json!({"sync": {"status": "OutOfSync"}, "resources": [entry(object, json!({}))]});
    merged(app("shop", json!({"status": status})), patch)
}

/// An object in the namespace `shop`.
pub(crate) fn object(api_version: &str, kind: &str, name: &str, rest: Value) -> Value {
    merged(json!({"apiVersion": api_version, "kind": kind, "metadata": {"name": name, "namespace": "shop"}}), rest)
}

pub(crate) fn given(objects: &[Value]) -> Run {
    EXPLAIN.offline("-f -").stdin(json!({"apiVersion": "v1", "kind": "List", "items": objects}).to_string())
}

/// The JSON report on the app `shop`.
pub(crate) fn explain(objects: &[Value]) -> Output {
    given(objects).args("shop").json()
}
