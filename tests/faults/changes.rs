//! One change for each changing plugin: how it is staged, and how the cluster looks before and after.

use argo_testkit::{Lab, await_that};
use serde_json::{Value, json};

use crate::faults::SUITE;
use crate::faults::site::{CASCADE, SECRET, config_map};

pub(crate) struct Change {
    /// Prefixes the names of its objects.
    pub(crate) name: &'static str,
    /// The shipped role that must be enough, beside `diagnose-all`.
    pub(crate) role: &'static str,
    /// Stages it under a name, and returns the command.
    pub(crate) stage: fn(&Lab, &str) -> String,
    /// All that the change and its undo have to get right.
    pub(crate) state: fn(&Lab, &str) -> Value,
    /// That state once it is done.
    pub(crate) done: fn() -> Value,
}

pub(crate) const CHANGES: &[Change] = &[
    Change {
        name: "unstick",
        role: "fix-all",
        stage: stuck_behind_a_webhook,
        state: webhook_policy,
        done: || json!(["Fail", null]),
    },
    Change {
        name: "move",
        role: "fix-all",
        stage: |lab, name| stray(lab, name, "--move"),
        state: homes,
        done: || json!([null, [CASCADE]]),
    },
    Change {
        name: "remove",
        role: "fix",
        stage: |lab, name| stray(lab, name, "--remove"),
        state: homes,
        done: || json!([null, null]),
    },
    Change {
        name: "explain",
        role: "fix",
        stage: overwritten_by_a_controller,
        state: ignored_fields,
        done: || json!(["/data/mode"]),
    },
    Change {
        name: "repoint",
        role: "fix",
        stage: on_a_dead_branch,
        state: revisions,
        done: || json!(["main", "main"]),
    },
    Change { name: "adopt", role: "fix-all", stage: left_by_tiller, state: managers, done: || json!(["Helm", "Helm"]) },
    Change {
        name: "restore",
        role: "fix-all",
        stage: changed_since_a_backup,
        state: saved_settings,
        done: || json!(["fast", "fast"]),
    },
];

fn field(lab: &Lab, namespace: &str, object: &str, pointer: &str) -> Value {
    lab.try_get(namespace, object).and_then(|object| object.pointer(pointer).cloned()).unwrap_or_default()
}

fn labelled(lab: &Lab, name: &str, namespace: &str, labels: &Value) {
    let mut object = config_map(name);
    object["metadata"] = json!({"name": name, "namespace": namespace, "labels": labels});
    lab.apply(object);
}

pub(crate) fn stuck_behind_a_webhook(lab: &Lab, name: &str) -> String {
    lab.namespace(name);
    labelled(lab, "held", name, &json!({"guarded-by": name}));
    lab.patch(name, "configmap/held", json!({"metadata": {"finalizers": ["retired.example.com/cleanup"]}}));
    lab.delete(name, "configmap/held");
    lab.apply(json!({"apiVersion": "admissionregistration.k8s.io/v1", "kind": "ValidatingWebhookConfiguration", "metadata": {"name": name}, "webhooks": [{
        "name": format!("{name}.example.com"), "admissionReviewVersions": ["v1"], "sideEffects": "None",
        "clientConfig": {"service": {"namespace": name, "name": "uninstalled"}}, "objectSelector": {"matchLabels": {"guarded-by": name}},
        "rules": [{"apiGroups": [""], "apiVersions": ["v1"], "resources": ["configmaps"], "operations": ["UPDATE"]}],
    }]}));
    await_that("the webhook to fail", || {
        lab.try_kubectl(format!("label configmap held -n {name} a=b --dry-run=server"), "").code != 0
    });
    format!("unstick -l guarded-by={name} -n {name} --allow skip-cleanup")
}

pub(crate) fn webhook_policy(lab: &Lab, name: &str) -> Value {
    let policy = field(lab, "", &format!("validatingwebhookconfiguration/{name}"), "/webhooks/0/failurePolicy");
    json!([policy, field(lab, name, "configmap/held", "/metadata/name")])
}

/// A stray that deploys nothing, so that it is Synced as soon as it is home.
fn stray(lab: &Lab, name: &str, flag: &str) -> String {
    lab.namespace(name);
    let repo = lab.repo(name);
    repo.put("app/README", "").push("main");
    let spec = json!({"info": [{"name": "login", "value": SECRET}]});
    lab.apply(repo.app(name, "app", json!({"metadata": {"namespace": name, "finalizers": [CASCADE]}, "spec": spec})));
    format!("strays {name}/{name} {flag}")
}

fn homes(lab: &Lab, name: &str) -> Value {
    let finalizers = |namespace| {
        lab.try_get(namespace, &format!("application/{name}"))
            .map(|app| app["metadata"].get("finalizers").cloned().unwrap_or(json!([])))
    };
    json!([finalizers(name), finalizers("argocd")])
}

fn overwritten_by_a_controller(lab: &Lab, name: &str) -> String {
    let repo = lab.repo(name);
    repo.put("app/settings.json", config_map("settings")).push("main");
    lab.apply(repo.app(name, "app", json!({})));
    lab.await_synced(name);
    let patch = json!({"data": {"mode": "tuned"}}).to_string();
    lab.kubectl(["patch", "configmap/settings", "-n", name, "--field-manager=tuning-operator", "-p", &patch]);
    await_that("the difference to show", || {
        lab.refresh(name);
        SUITE.on(lab, format!("explain {name}")).run().says("controller-overwrite")
    });
    format!("explain {name} --fix")
}

fn ignored_fields(lab: &Lab, name: &str) -> Value {
    lab.app(name)["spec"]["ignoreDifferences"][0]["jsonPointers"].clone()
}

fn on_a_dead_branch(lab: &Lab, name: &str) -> String {
    let repo = lab.repo(name);
    repo.put("a/a.json", config_map("a")).put("b/b.json", config_map("b")).push("main");
    for part in ["a", "b"] {
        lab.apply(repo.app(&format!("{name}-{part}"), part, json!({"spec": {"source": {"targetRevision": name}}})));
    }
    format!("repoint --from {name} --to main")
}

fn revisions(lab: &Lab, name: &str) -> Value {
    ["a", "b"].map(|part| lab.app(&format!("{name}-{part}"))["spec"]["source"]["targetRevision"].clone()).into()
}

fn left_by_tiller(lab: &Lab, name: &str) -> String {
    lab.namespace(name);
    for part in ["a", "b"] {
        labelled(
            lab,
            part,
            name,
            &json!({"app.kubernetes.io/instance": name, "app.kubernetes.io/managed-by": "Tiller"}),
        );
    }
    format!("adopt --release {name} -n {name}")
}

fn managers(lab: &Lab, name: &str) -> Value {
    ["a", "b"]
        .map(|part| field(lab, name, &format!("configmap/{part}"), "/metadata/labels/app.kubernetes.io~1managed-by"))
        .into()
}

fn changed_since_a_backup(lab: &Lab, name: &str) -> String {
    for part in ["a", "b"] {
        labelled(lab, &format!("{name}-{part}"), "argocd", &json!({"app.kubernetes.io/part-of": "argocd"}));
    }
    let backup = lab.dir().join(name).display().to_string();
    SUITE.on(lab, format!("backup create {backup}")).run().assert_says("Saved");
    lab.delete("argocd", &format!("configmap/{name}-a"));
    lab.patch("argocd", &format!("configmap/{name}-b"), json!({"data": {"mode": "slow"}}));
    format!("backup restore {backup} configmap/{name}-a configmap/{name}-b --allow delete")
}

fn saved_settings(lab: &Lab, name: &str) -> Value {
    ["a", "b"].map(|part| field(lab, "argocd", &format!("configmap/{name}-{part}"), "/data/mode")).into()
}
