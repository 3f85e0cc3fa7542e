//! The shared API server, emptied for one test at a time: a backup sees every namespace, so they cannot share it.

use std::ops::Deref;
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};

use argo_testkit::{Args, Lab, Run};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::backup::BACKUP;

pub(crate) const INSTALL: &str = include_str!("../lab/manifests/argocd.yaml");
const KINDS: [&str; 5] = ["configmaps", "secrets", "appprojects", "applications", "applicationsets"];

pub(crate) struct Site {
    lab: &'static Lab,
    folder: TempDir,
    _turn: MutexGuard<'static, ()>,
}

impl Deref for Site {
    type Target = Lab;

    fn deref(&self) -> &Lab {
        self.lab
    }
}

impl Site {
    /// An Argo CD as it is just after being installed.
    pub(crate) fn fresh() -> Self {
        static TURN: Mutex<()> = Mutex::new(());
        static LAB: LazyLock<Lab> = LazyLock::new(|| Lab::lasting(true));
        let turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
        let site = Self { lab: &LAB, folder: TempDir::new().unwrap(), _turn: turn };
        site.reinstall();
        site
    }

    /// An Argo CD with `fixtures/state.yaml`.
    pub(crate) fn furnished() -> Self {
        let site = Self::fresh();
        site.apply(include_str!("fixtures/state.yaml"));
        site
    }

    /// The same, backed up to the file `backup`.
    pub(crate) fn backed_up() -> Self {
        let site = Self::furnished();
        site.backup("create backup").run().assert_exit(0);
        site
    }

    /// Loses all of Argo CD's state, and installs it again.
    pub(crate) fn reinstall(&self) {
        for kind in ["applications", "applicationsets"] {
            for held in self.list("", kind).iter().filter(|object| object["metadata"]["finalizers"].is_array()) {
                let [namespace, name] = ["namespace", "name"].map(|key| held["metadata"][key].as_str().unwrap());
                self.patch(namespace, &format!("{kind}/{name}"), json!({"metadata": {"finalizers": null}}));
            }
        }
        let everything = format!("{},deployments", KINDS.join(","));
        self.kubectl(["delete", &everything, "-A", "--wait=false", "--field-selector=metadata.namespace!=kube-system"]);
        self.create(INSTALL.split_once("---\n").unwrap().1);
    }

    /// A run in this test's own folder, which also takes its journals.
    pub(crate) fn backup(&self, args: impl Args) -> Run {
        BACKUP.on(self, args).in_dir(self.folder.path()).env("XDG_STATE_HOME", self.folder.path())
    }

    pub(crate) fn path(&self, name: &str) -> String {
        self.folder.path().join(name).display().to_string()
    }

    pub(crate) fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    /// The decoded value of a key of a Secret in `argocd`.
    pub(crate) fn secret(&self, name: &str, key: &str) -> String {
        let template = format!(r#"{{{{index .data "{key}" | base64decode}}}}"#);
        self.kubectl(["get", "-n", "argocd", "secret", name, "--template", &template])
    }

    /// What a restore is meant to bring back of every object, by `Kind namespace/name`.
    pub(crate) fn state(&self) -> serde_json::Map<String, Value> {
        let objects = KINDS.iter().flat_map(|kind| self.list("", kind).into_iter().map(move |object| (kind, object)));
        let ours = objects.filter(|(_, object)| object["metadata"]["namespace"] != "kube-system");
        ours.map(|(kind, object)| {
            let metadata = &object["metadata"];
            let name =
                format!("{kind} {}/{}", metadata["namespace"].as_str().unwrap(), metadata["name"].as_str().unwrap());
            let content = ["spec", "data", "binaryData", "type"].map(|field| &object[field]);
            (name, json!([content, metadata["finalizers"], metadata["labels"]["argocd.argoproj.io/secret-type"]]))
        })
        .collect()
    }
}

/// Each step of a JSON report, as its summary.
pub(crate) fn steps(report: &Value) -> Vec<&str> {
    report["plan"].as_array().unwrap().iter().map(|step| step["summary"].as_str().unwrap()).collect()
}

/// An app that is synced by hand, with a merge patch for its metadata.
pub(crate) fn app(name: &str, project: &str, mut metadata: Value) -> Value {
    metadata["name"] = name.into();
    metadata["namespace"] = metadata["namespace"].as_str().unwrap_or("argocd").into();
    let destination = json!({"server": "https://kubernetes.default.svc", "namespace": name});
    json!({
        "apiVersion": "argoproj.io/v1alpha1",
        "kind": "Application",
        "metadata": metadata,
        "spec": {"project": project, "destination": destination},
    })
}
