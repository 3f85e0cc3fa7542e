//! Staging stuck deletions. Operators are imitated with a field manager; everything else is real.

use argo_testkit::{Lab, Output, Repo, Run, await_that};
use serde_json::{Value, json};

use crate::unstick::UNSTICK;

pub(crate) const CASCADE: &str = "resources-finalizer.argocd.argoproj.io";

/// A repository, an Application and a namespace that share one name.
pub(crate) struct Scene<'a> {
    pub(crate) lab: &'a Lab,
    pub(crate) name: &'static str,
    pub(crate) repo: Repo,
}

impl<'a> Scene<'a> {
    pub(crate) fn new(lab: &'a Lab, name: &'static str) -> Self {
        Self { lab, name, repo: lab.repo(name) }
    }

    /// Pushes the manifests and creates an Application that cascades, with `spec` merged in.
    pub(crate) fn create_app(&self, manifests: &[Value], spec: Value) {
        for (number, manifest) in manifests.iter().enumerate() {
            self.repo.put(&format!("app/{number}.json"), manifest);
        }
        self.repo.push("main");
        self.lab.apply(self.repo.app(self.name, "app", json!({"metadata": {"finalizers": [CASCADE]}, "spec": spec})));
    }

    /// The same, and waits for the sync.
    pub(crate) fn deploy(&self, manifests: &[Value], spec: Value) {
        self.create_app(manifests, spec);
        self.lab.await_synced(self.name);
    }

    pub(crate) fn app(&self) -> String {
        format!("application/{}", self.name)
    }

    pub(crate) fn delete_app(&self) {
        self.lab.delete("argocd", &self.app());
    }

    pub(crate) fn await_finalizer(&self, finalizer: &str) {
        self.lab.await_app(self.name, finalizer, |app| app["metadata"]["finalizers"].to_string().contains(finalizer));
    }

    /// Waits for a DeletionError. One that races with a comparison is lost, so the controller is made to try again.
    pub(crate) fn await_deletion_error(&self, fragment: &str) {
        await_that(fragment, || {
            let conditions = self.lab.app(self.name)["status"]["conditions"].as_array().cloned().unwrap_or_default();
            let is_there = conditions
                .iter()
                .any(|condition| condition["type"] == "DeletionError" && condition.to_string().contains(fragment));
            if !is_there {
                self.lab.refresh(self.name);
            }
            is_there
        });
    }

    pub(crate) fn await_terminating(&self, object: &str) {
        self.lab.await_object(self.name, object, "terminating", |object| {
            object["metadata"]["deletionTimestamp"].is_string()
        });
    }

    /// Defines the kind `Database` in a group of this scene's own, and returns the manifest of one and its name.
    pub(crate) fn database(&self, name: &str) -> (Value, String) {
        let group = format!("{}.example.com", self.name);
        self.lab.apply(json!({
            "apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition", "metadata": {"name": format!("databases.{group}")},
            "spec": {"group": group, "scope": "Namespaced", "names": {"kind": "Database", "plural": "databases"},
                     "versions": [{"name": "v1", "served": true, "storage": true, "schema": {"openAPIV3Schema": {"type": "object"}}}]},
        }));
        await_that("the kind to be served", || self.lab.try_kubectl(format!("get databases.{group}"), "").code == 0);
        let manifest = json!({"apiVersion": format!("{group}/v1"), "kind": "Database", "metadata": {"name": name, "namespace": self.name}});
        (manifest, format!("databases.{group}/{name}"))
    }

    /// Sets an object's finalizers as the operator called `manager` would.
    pub(crate) fn hold(&self, object: &str, manager: &str, finalizers: &[&str]) {
        let patch = json!({"metadata": {"finalizers": finalizers}}).to_string();
        self.lab.kubectl(["patch", "-n", self.name, object, "--field-manager", manager, "--type=merge", "-p", &patch]);
    }

    /// A ConfigMap that is stuck on a finalizer which nothing serves. Returns its UID.
    pub(crate) fn stuck_config_map(&self, name: &str) -> String {
        let object = format!("configmap/{name}");
        self.lab.namespace(self.name);
        self.lab.kubectl(format!("create configmap {name} --from-literal a=b -n {}", self.name));
        self.hold(&object, "retired-operator", &["example.com/cleanup"]);
        self.lab.delete(self.name, &object);
        self.lab.uid(self.name, &object)
    }

    pub(crate) fn unstick(&self, args: &str) -> Run {
        UNSTICK.on(self.lab, args)
    }

    /// Asserts the exact findings, and that a capture gives them again.
    #[track_caller]
    pub(crate) fn assert_finds(&self, args: &str, expected: &[&str]) -> Output {
        let (output, _) = self.unstick(args).assert_capture_replays();
        assert_eq!(output.findings(), expected, "{output}");
        output
    }

    /// Asserts that `--yes` alone is refused for want of a risk, and that allowing it frees the target.
    #[track_caller]
    pub(crate) fn free_allowing(&self, args: &str, risk: &str) -> Output {
        let refused =
            self.unstick(args).args("--yes").json().assert_exit(1).assert_says(&format!("--allow {risk} --yes"));
        assert!(refused.json()["outcome"]["journal"].is_null(), "{refused}");
        self.unstick(args).args(["--yes", "--allow", risk]).run().assert_exit(0).assert_says("gone.")
    }

    #[track_caller]
    pub(crate) fn assert_app_is_gone(&self) {
        assert!(!self.lab.exists("argocd", &self.app()));
    }
}

pub(crate) fn config_map(name: &str, annotations: Value) -> Value {
    json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name, "annotations": annotations}})
}

/// A ConfigMap in a wave that is deleted last.
pub(crate) fn early() -> Value {
    config_map("early", json!({"argocd.argoproj.io/sync-wave": "-1"}))
}

pub(crate) fn workload(kind: &str, name: &str) -> Value {
    json!({"apiVersion": "apps/v1", "kind": kind, "metadata": {"name": name}, "spec": {
        "selector": {"matchLabels": {"app": name}},
        "template": {"metadata": {"labels": {"app": name}}, "spec": {"containers": [{"name": "main", "image": "example.invalid/app"}]}},
    }})
}

pub(crate) fn hook(name: &str, phase: &str) -> Value {
    json!({"apiVersion": "batch/v1", "kind": "Job", "metadata": {"name": name, "annotations": {"argocd.argoproj.io/hook": phase}},
           "spec": {"template": {"spec": {"restartPolicy": "Never", "containers": [{"name": "main", "image": "example.invalid/job"}]}}}})
}

pub(crate) fn project(name: &str, finalizers: &[&str]) -> Value {
    json!({"apiVersion": "argoproj.io/v1alpha1", "kind": "AppProject", "metadata": {"name": name, "namespace": "argocd", "finalizers": finalizers},
           "spec": {"sourceRepos": ["*"], "destinations": [{"server": "*", "namespace": "*"}], "clusterResourceWhitelist": [{"group": "", "kind": "Namespace"}]}})
}
