//! Reading and changing objects. An object is a namespace (`""` for none) and `KIND/NAME`, as kubectl spells it.

use std::fmt::Display;

use serde_json::Value;

use crate::api::{items, text};
use crate::wait::poll;
use crate::{Args, Lab, Output};

impl Lab {
    /// Runs kubectl, which must succeed, and returns its standard output.
    #[track_caller]
    pub fn kubectl(&self, args: impl Args) -> String {
        self.run("kubectl", args)
    }

    /// Runs kubectl with this standard input, whether or not it succeeds.
    pub fn try_kubectl(&self, args: impl Args, stdin: &str) -> Output {
        Output::of(self.command("kubectl").args(args.words()), stdin)
    }

    /// `kubectl apply` of YAML text or a JSON value. It leaves the last-applied annotation, as users' applies do.
    #[track_caller]
    pub fn apply(&self, manifests: impl Display) {
        self.send("apply", &manifests.to_string());
    }

    /// `kubectl create`, which leaves no last-applied annotation.
    #[track_caller]
    pub fn create(&self, manifests: impl Display) {
        self.send("create", &manifests.to_string());
    }

    /// Creates a namespace unless it exists.
    #[track_caller]
    pub fn namespace(&self, name: &str) {
        self.apply(format!("{{apiVersion: v1, kind: Namespace, metadata: {{name: {name}}}}}"));
    }

    /// Applies a JSON merge patch.
    #[track_caller]
    pub fn patch(&self, namespace: &str, object: &str, patch: impl Display) {
        self.kubectl(["patch", "-n", namespace, object, "--type=merge", "-p", &patch.to_string()]);
    }

    /// Applies a JSON merge patch, `{"status": ...}`, to the status subresource, as a controller would.
    #[track_caller]
    pub fn patch_status(&self, namespace: &str, object: &str, patch: impl Display) {
        self.kubectl([
            "patch",
            "-n",
            namespace,
            object,
            "--subresource=status",
            "--type=merge",
            "-p",
            &patch.to_string(),
        ]);
    }

    /// Asks for a deletion, and does not wait for it.
    #[track_caller]
    pub fn delete(&self, namespace: &str, object: &str) {
        self.kubectl(["delete", "-n", namespace, object, "--wait=false"]);
    }

    /// The object, if it and its kind exist.
    pub fn try_get(&self, namespace: &str, object: &str) -> Option<Value> {
        let (kind, name) = object.split_once('/').unwrap_or_else(|| panic!("{object} is not KIND/NAME"));
        self.read(&format!("{}/{name}", self.collection_path(namespace, kind)?))
    }

    /// The object, which must exist.
    #[track_caller]
    pub fn get(&self, namespace: &str, object: &str) -> Value {
        let Some(found) = self.try_get(namespace, object) else { panic!("no {object} in namespace {namespace:?}") };
        found
    }

    /// Every object of a kind, in one namespace or (`""`) in all.
    #[track_caller]
    pub fn list(&self, namespace: &str, kind: &str) -> Vec<Value> {
        let Some(path) = self.collection_path(namespace, kind) else { panic!("the lab has no kind {kind}") };
        self.read(&path).iter().flat_map(|list| items(&list["items"])).cloned().collect()
    }

    /// Whether the object exists, even if it is being deleted.
    pub fn exists(&self, namespace: &str, object: &str) -> bool {
        self.try_get(namespace, object).is_some()
    }

    /// The UID, which tells a survivor from a namesake made since.
    #[track_caller]
    pub fn uid(&self, namespace: &str, object: &str) -> String {
        text(&self.get(namespace, object)["metadata"]["uid"]).to_owned()
    }

    /// Waits until the object exists and passes `check`, and returns it. `what` reads like "be Synced".
    #[track_caller]
    pub fn await_object(&self, namespace: &str, object: &str, what: &str, check: impl Fn(&Value) -> bool) -> Value {
        let Some(found) = poll(|| self.try_get(namespace, object).filter(&check)) else {
            panic!(
                "gave up waiting for {object} to {what}; it is {:#}",
                self.try_get(namespace, object).unwrap_or_default()
            )
        };
        found
    }

    /// Waits until the object exists, and returns it.
    #[track_caller]
    pub fn await_exists(&self, namespace: &str, object: &str) -> Value {
        self.await_object(namespace, object, "exist", |_| true)
    }

    /// Waits until the object no longer exists.
    #[track_caller]
    pub fn await_gone(&self, namespace: &str, object: &str) {
        if poll(|| (!self.exists(namespace, object)).then_some(())).is_none() {
            panic!("gave up waiting for {object} to go; it is {:#}", self.get(namespace, object));
        }
    }

    #[track_caller]
    fn send(&self, verb: &str, manifests: &str) {
        // The marker stops kubectl from taking flow-style YAML for JSON. Without validation it fetches no schemas.
        self.try_kubectl([verb, "--validate=false", "-f", "-"], &format!("---\n{manifests}")).assert_exit(0);
    }
}
