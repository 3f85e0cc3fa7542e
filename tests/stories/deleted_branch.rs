//! A three-level app-of-apps goes Unknown after its branch is deleted. Once repointed, its database stays OutOfSync.

use argo_testkit::{Lab, Repo, await_that};
use serde_json::{Value, json};

use crate::stories::SUITE;

const APPS: [&str; 4] = ["root", "shop", "shop-db", "shop-web"];

#[test]
fn the_suggested_commands_bring_the_tree_back_and_recreate_nothing() {
    let lab = &Lab::own();
    let repo = stage(lab);
    let uids = || {
        let workloads = ["clusters.db.example.com/orders", "configmap/web"].map(|object| lab.uid("shop", object));
        (APPS.map(|app| lab.app(app)["metadata"]["uid"].clone()), workloads)
    };
    let before = uids();

    let survey = SUITE.on(lab, "kubectl argo-explain").json().assert_exit(1);
    assert_eq!(survey.findings(), ["revision-missing Application/root"]);
    let the_move = SUITE.on(lab, survey.fix_for("revision-missing")).args("--yes");

    // The branch was merged, so the files on main still name it.
    let refused = the_move.json().assert_exit(1);
    assert_eq!(lab.app("root")["spec"]["source"]["targetRevision"], "release-2");
    SUITE.on(lab, refused.fix_for("old-revision-in-git")).args("--yes").in_dir(repo.dir()).run().assert_exit(0);
    repo.push("main");

    let next = "kubectl argo-explain argocd/shop-db";
    the_move.run().assert_exit(0).assert_says("4 Applications compared on it").assert_says(next);
    let database = SUITE.on(lab, next).json().assert_exit(1);
    SUITE.on(lab, database.fix_for("schema-default")).args("--yes").run().assert_says("shop-db is now Synced");

    for app in APPS {
        lab.refresh(app);
        let app =
            lab.await_app(app, "rest", |app| app["operation"].is_null() && app["status"]["sync"]["status"] == "Synced");
        assert_eq!(app["spec"]["source"]["targetRevision"], "main");
    }
    SUITE.on(lab, "kubectl argo-explain --tree").run().assert_exit(0).assert_says("All 4 apps are Synced");
    assert_eq!(uids(), before);
}

/// Deploys the tree from `release-2`, then merges and deletes that branch.
fn stage(lab: &Lab) -> Repo {
    let repo = lab.repo("shop");
    let app = |name: &str, path: &str, options: &[&str]| {
        let policy = json!({"automated": {"selfHeal": true, "prune": true}, "syncOptions": options});
        repo.app(name, path, json!({"spec": {"source": {"targetRevision": "release-2"}, "syncPolicy": policy}}))
    };
    lab.namespace("shop");
    repo.put("root/shop.yaml", app("shop", "shop", &[]))
        .put("shop/web.yaml", app("shop-web", "web", &[]))
        .put("shop/db.yaml", app("shop-db", "db", &["ServerSideApply=true"]))
        .put("web/settings.yaml", json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "web"}}))
        .put("db/cluster.yaml", database(lab))
        .push("release-2");
    repo.push("main");
    lab.apply(app("root", "root", &[]));
    lab.await_exists("shop", "clusters.db.example.com/orders");
    lab.await_synced("shop-web");

    repo.delete_branch("release-2");
    for app in APPS {
        lab.refresh(app);
        lab.await_app(app, "be Unknown", |app| {
            app["operation"].is_null() && app["status"]["sync"]["status"] == "Unknown"
        });
    }
    repo
}

/// Installs a CRD whose list items have a default, and returns an object that leaves the default out.
fn database(lab: &Lab) -> Value {
    let object = |properties: Value| json!({"type": "object", "properties": properties});
    let role = object(json!({"name": {"type": "string"}, "connectionLimit": {"type": "integer", "default": -1}}));
    let schema = object(json!({"spec": object(json!({"roles": {"type": "array", "items": role}}))}));
    lab.apply(json!({
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": "clusters.db.example.com"},
        "spec": {
            "group": "db.example.com",
            "scope": "Namespaced",
            "names": {"kind": "Cluster", "plural": "clusters"},
            "versions": [{"name": "v1", "served": true, "storage": true, "schema": {"openAPIV3Schema": schema}}],
        },
    }));
    await_that("the schema to be published", || lab.kubectl("get --raw /openapi/v2").contains("db.v1.Cluster"));
    // Argo CD reloads the schemas when a CRD changes, which the first time can be too early.
    lab.kubectl("annotate crd clusters.db.example.com example.com/published=true");
    json!({"apiVersion": "db.example.com/v1", "kind": "Cluster", "metadata": {"name": "orders"}, "spec": {"roles": [{"name": "shop"}]}})
}
