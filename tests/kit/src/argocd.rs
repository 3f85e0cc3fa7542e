//! Waiting on Applications. An app is `NAME` in the namespace `argocd`, or `NAMESPACE/NAME`.

use serde_json::{Value, json};

use crate::Lab;
use crate::api::{items, text};

const REFRESH: &str = "argocd.argoproj.io/refresh";

impl Lab {
    /// The Application, which must exist.
    #[track_caller]
    pub fn app(&self, app: &str) -> Value {
        let (namespace, object) = locate(app);
        self.get(namespace, &object)
    }

    /// Applies a JSON merge patch to the Application.
    #[track_caller]
    pub fn patch_app(&self, app: &str, patch: Value) {
        let (namespace, object) = locate(app);
        self.patch(namespace, &object, patch);
    }

    /// Waits until the Application passes `check`, and returns it. `what` reads like "be Synced".
    #[track_caller]
    pub fn await_app(&self, app: &str, what: &str, check: impl Fn(&Value) -> bool) -> Value {
        let (namespace, object) = locate(app);
        self.await_object(namespace, &object, what, check)
    }

    /// Waits until the Application is Synced, with no operation under way.
    #[track_caller]
    pub fn await_synced(&self, app: &str) -> Value {
        self.await_app(app, "be Synced", |app| {
            app["status"]["sync"]["status"] == "Synced" && app["operation"].is_null()
        })
    }

    /// Waits for a sync status: `Synced`, `OutOfSync` or `Unknown`.
    #[track_caller]
    pub fn await_sync_status(&self, app: &str, status: &str) -> Value {
        self.await_app(app, &format!("be {status}"), |app| app["status"]["sync"]["status"] == status)
    }

    /// Waits until a condition's message holds this text.
    #[track_caller]
    pub fn await_condition(&self, app: &str, fragment: &str) -> Value {
        self.await_app(app, &format!("say {fragment:?}"), |app| {
            items(&app["status"]["conditions"]).any(|condition| text(&condition["message"]).contains(fragment))
        })
    }

    /// Asks for a hard refresh, and returns once the controller has compared the Application again.
    #[track_caller]
    pub fn refresh(&self, app: &str) {
        self.patch_app(app, json!({"metadata": {"annotations": {REFRESH: "hard"}}}));
        self.await_app(app, "be refreshed", |app| app["metadata"]["annotations"][REFRESH].is_null());
    }
}

fn locate(app: &str) -> (&str, String) {
    let (namespace, name) = app.split_once('/').unwrap_or(("argocd", app));
    (namespace, format!("applications.argoproj.io/{name}"))
}
