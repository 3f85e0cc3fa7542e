//! Users with only the rights that a test gives them, enforced by real RBAC.

use std::fs;
use std::path::PathBuf;

use serde_json::{Value, json};

use crate::Lab;

impl Lab {
    /// The kubeconfig of a new user who has these RBAC `rules` in one namespace or (`None`) everywhere.
    #[track_caller]
    pub fn user(&self, name: &str, namespace: Option<&str>, rules: Value) -> PathBuf {
        self.apply(json!({
            "apiVersion": "rbac.authorization.k8s.io/v1", "kind": "ClusterRole", "metadata": {"name": name}, "rules": rules,
        }));
        self.user_with_role(name, namespace, name)
    }

    /// The kubeconfig of a new user who has an existing ClusterRole in one namespace or (`None`) everywhere.
    /// The user is the ServiceAccount `default:NAME`.
    #[track_caller]
    pub fn user_with_role(&self, name: &str, namespace: Option<&str>, cluster_role: &str) -> PathBuf {
        let binding =
            namespace.map_or("clusterrolebinding".to_owned(), |namespace| format!("rolebinding -n {namespace}"));
        self.kubectl(format!("create serviceaccount {name}"));
        self.kubectl(format!("create {binding} {name} --clusterrole {cluster_role} --serviceaccount default:{name}"));
        let token = self.kubectl(format!("create token {name}"));

        let mut config: Value = serde_json::from_str(&self.kubectl("config view --raw -o json")).expect("a kubeconfig");
        config["users"][0]["user"] = json!({"token": token.trim()});
        config["contexts"][0]["context"]["namespace"] = namespace.unwrap_or("default").into();
        let file = self.dir().join(format!("kubeconfig.user-{name}"));
        fs::write(&file, config.to_string()).expect("the lab's folder is writable");
        file
    }
}
