//! What exists in a lab once Argo CD has nothing more to do.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

use argo_testkit::Lab;
use serde_json::{Value, json};

const KINDS: [&str; 8] = [
    "Application",
    "ApplicationSet",
    "AppProject",
    "ConfigMap",
    "CustomResourceDefinition",
    "Namespace",
    "PersistentVolumeClaim",
    "Secret",
];
const REFRESH: &str = "argocd.argoproj.io/refresh";
const SET_REFRESH: &str = "argocd.argoproj.io/application-set-refresh";
const POLL: Duration = Duration::from_secs(1);
/// How many polls in a row must find nothing new.
const QUIET_POLLS: usize = 3;
const PATIENCE: Duration = Duration::from_secs(300);

/// An object's kind and name. No name occurs in two namespaces, but that of an Application that was moved.
pub(super) type Name = (String, String);

/// Every object that is not being deleted, by UID.
pub(super) struct Census(BTreeMap<String, Value>);

/// Has Argo CD look at everything again, as it would within minutes, and waits until nothing changes any more.
pub(super) fn settle(lab: &Lab) -> Census {
    for (kind, annotation) in
        [("applicationsets", format!("{SET_REFRESH}=true")), ("applications", format!("{REFRESH}=normal"))]
    {
        // One of them may go between the list and the patch.
        lab.try_kubectl(["annotate", "-n", "argocd", kind, "--all", "--overwrite", &annotation], "");
    }
    let (started, mut last, mut quiet, mut rested) = (Instant::now(), Vec::new(), 0, BTreeSet::new());
    loop {
        let objects: Vec<Value> = KINDS.iter().flat_map(|kind| list(lab, kind)).collect();
        let state: Vec<Value> = objects.iter().map(state_of).collect();
        if state == last {
            quiet += 1;
        } else {
            (last, quiet, rested) = (state, 0, BTreeSet::new());
        }
        // An app that heals itself in vain never stops, so it is enough that it has paused since the last change.
        rested.extend(objects.iter().filter(|object| !is_busy(object)).map(uid));
        let busy: Vec<_> = objects.iter().filter(|object| !rested.contains(&uid(object))).collect();
        if quiet >= QUIET_POLLS && busy.is_empty() {
            let staying = objects.into_iter().filter(|object| object["metadata"]["deletionTimestamp"].is_null());
            return Census(staying.map(|object| (uid(&object), object)).collect());
        }
        assert!(quiet < QUIET_POLLS || started.elapsed() < PATIENCE, "Argo CD never finished with {:#}", busy[0]);
        assert!(started.elapsed() < 2 * PATIENCE, "the lab never came to rest");
        std::thread::sleep(POLL);
    }
}

fn list(lab: &Lab, kind: &str) -> Vec<Value> {
    let mut objects = lab.list("", kind);
    objects.iter_mut().for_each(|object| object["kind"] = kind.into());
    objects
}

fn state_of(object: &Value) -> Value {
    let meta = &object["metadata"];
    json!([
        meta["uid"],
        meta["deletionTimestamp"],
        meta["finalizers"],
        object["spec"],
        object["status"]["sync"]["status"]
    ])
}

fn is_busy(object: &Value) -> bool {
    let (meta, operation) = (&object["metadata"], &object["status"]["operationState"]);
    let waits_for_a_person = text(&operation["message"]).to_lowercase().contains("confirm");
    let is_syncing = object["operation"].is_object() && !waits_for_a_person;
    let is_unseen = object["kind"] == "Application" && object["status"].is_null();
    let is_watched = meta["namespace"] == "argocd" && meta["deletionTimestamp"].is_null();
    is_watched && (is_syncing || is_unseen || meta["annotations"][REFRESH].is_string())
}

impl Census {
    /// Objects that are not in Git, but go with some that are: one in each Namespace, and one that each Secret owns.
    pub(super) fn bystanders(&self) -> Vec<Value> {
        let deployed = self.0.values().filter(|object| text(&object["metadata"]["name"]).contains("-m"));
        let bystanders = deployed.filter_map(|object| {
            let meta = &object["metadata"];
            let name = format!("{}-bystander", text(&meta["name"]));
            let owner = json!({"apiVersion": "v1", "kind": "Secret", "name": meta["name"], "uid": meta["uid"]});
            let metadata = match text(&object["kind"]) {
                "Namespace" => json!({"name": name, "namespace": meta["name"]}),
                "Secret" => json!({"name": name, "namespace": meta["namespace"], "ownerReferences": [owner]}),
                _ => return None,
            };
            Some(json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata}))
        });
        bystanders.collect()
    }

    /// What one estate has lost by the time of a later census.
    pub(super) fn lost_in(&self, later: &Self, estate: &str) -> BTreeSet<Name> {
        let gone = self.0.iter().filter(|(uid, _)| !later.0.contains_key(*uid)).map(|(_, object)| object);
        let gone = gone.filter(|object| !is_disposable(object));
        let names = gone.map(|object| (text(&object["kind"]).to_owned(), text(&object["metadata"]["name"]).to_owned()));
        names.filter(|(_, name)| name.split('-').next() == Some(estate)).collect()
    }
}

/// A ConfigMap that was deployed as a hook is meant to be made anew by every sync.
fn is_disposable(object: &Value) -> bool {
    let annotations = &object["metadata"]["annotations"];
    object["kind"] == "ConfigMap"
        && (annotations["argocd.argoproj.io/hook"] == "PreSync" || annotations["helm.sh/hook"].is_string())
}

fn uid(object: &Value) -> String {
    text(&object["metadata"]["uid"]).to_owned()
}

pub(super) fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}
