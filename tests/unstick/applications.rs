//! Each remedy for a stuck Application or project, judged by what is left in the cluster.

use argo_testkit::{Lab, await_that};
use serde_json::json;

use crate::unstick::scene::{CASCADE, Scene, config_map, early, hook, project, workload};

#[test]
fn a_dead_operator_is_found_under_a_child_app_and_only_its_finalizer_goes() {
    let scene = Scene::new(Lab::shared(), "dead-operator");
    let (manifest, database) = scene.database("orders");
    let kept = config_map("kept", json!({"argocd.argoproj.io/sync-options": "Delete=false"}));
    scene.repo.put("child/orders.json", manifest).put("child/early.json", early()).put("child/kept.json", kept);
    scene.deploy(
        &[scene.repo.app("dead-operator-db", "child", json!({"metadata": {"finalizers": [CASCADE]}}))],
        json!({}),
    );
    scene.lab.await_synced("dead-operator-db");
    let kept = scene.lab.uid(scene.name, "configmap/kept");
    scene.hold(&database, "database-operator", &["example.com/cleanup"]);
    scene.delete_app();
    scene.await_terminating(&database);

    let found = scene.assert_finds(scene.name, &["finalizer-unattended Database/orders"]);
    assert_eq!(found.related("finalizer-unattended"), ["Application/dead-operator", "Application/dead-operator-db"]);
    let plan = found.json()["plan"].to_string();
    assert!(plan.contains("ConfigMap dead-operator/early") && !plan.contains("/kept"), "{plan}");

    scene.free_allowing(scene.name, "skip-cleanup");
    scene.assert_app_is_gone();
    assert!(!scene.lab.exists(scene.name, "configmap/early"), "the cascade must finish by itself");
    assert_eq!(scene.lab.uid(scene.name, "configmap/kept"), kept);
}

#[test]
fn a_running_sync_is_terminated() {
    let scene = Scene::new(Lab::shared(), "sync-blocks");
    scene.create_app(&[early(), hook("migrate", "PreSync")], json!({}));
    scene.lab.await_app(scene.name, "waiting for its hook", |app| {
        app["status"].to_string().contains("waiting for completion")
    });
    scene.delete_app();

    scene.assert_finds(scene.name, &["operation-running Application/sync-blocks"]);
    scene.unstick("sync-blocks --yes").run().assert_exit(0);
    scene.assert_app_is_gone();
    scene.lab.await_gone(scene.name, "job/migrate");
}

#[test]
fn an_app_whose_project_is_missing_moves_to_one_that_lets_its_cascade_run() {
    let scene = Scene::new(Lab::shared(), "project-gone");
    scene.lab.apply(project("project-gone", &[]));
    scene.deploy(&[early()], json!({"project": "project-gone"}));
    scene.lab.delete("argocd", "appproject/project-gone");
    scene.lab.await_gone("argocd", "appproject/project-gone");
    scene.lab.refresh(scene.name);
    scene.delete_app();

    scene.assert_finds(scene.name, &["project-missing Application/project-gone"]);
    scene
        .unstick("project-gone --yes")
        .run()
        .assert_exit(0)
        .assert_says("Move Application")
        .assert_never_says("To undo");
    scene.assert_app_is_gone();
    assert!(!scene.lab.exists(scene.name, "configmap/early"));
}

#[test]
fn a_project_in_use_goes_only_once_its_apps_are_moved_and_that_can_be_undone() {
    let scene = Scene::new(Lab::shared(), "project-used");
    scene.lab.apply(project("project-used", &[CASCADE]));
    scene.deploy(&[early()], json!({"project": "project-used"}));
    let resource = scene.lab.uid(scene.name, "configmap/early");
    scene.lab.delete("argocd", "appproject/project-used");

    scene.assert_finds("appproject/project-used", &["project-in-use AppProject/project-used"]);
    scene.unstick("appproject/project-used --yes --allow orphan,skip-cleanup,delete").run().assert_exit(1);
    assert!(scene.lab.exists("argocd", "appproject/project-used"));

    let moved = scene.unstick("appproject/project-used --to-project default --yes").json().assert_exit(0);
    assert!(!scene.lab.exists("argocd", "appproject/project-used"));
    assert_eq!(scene.lab.app(scene.name)["spec"]["project"], "default");
    assert_eq!(scene.lab.uid(scene.name, "configmap/early"), resource);

    let undo = scene.unstick("--yes --undo").args([moved.journal().as_str()]);
    undo.run().assert_exit(0).assert_says("Undone.");
    assert_eq!(scene.lab.app(scene.name)["spec"]["project"], "project-used");
    undo.run().assert_exit(0).assert_says("nothing left to undo");
}

#[test]
fn an_app_that_deploys_its_own_project_is_freed_without_stripping_anything() {
    let scene = Scene::new(Lab::shared(), "own-project");
    scene.lab.apply(project("own-project", &[CASCADE]));
    scene.deploy(&[project("own-project", &[CASCADE]), early()], json!({"project": "own-project"}));
    scene.delete_app();
    scene.lab.await_object("argocd", "appproject/own-project", "terminating", |project| {
        project["metadata"]["deletionTimestamp"].is_string()
    });

    scene.assert_finds(scene.name, &["deletion-cycle AppProject/own-project"]);
    scene.unstick("own-project --yes").json().assert_exit(0).assert_never_says("remove-finalizer");
    scene.assert_app_is_gone();
    assert!(!scene.lab.exists(scene.name, "configmap/early") && !scene.lab.exists("argocd", "appproject/own-project"));
}

#[test]
fn an_app_that_manages_itself_is_a_cycle() {
    let scene = Scene::new(Lab::shared(), "self-managed");
    // The controller may get through one wave before it sees that the app is among its own terminating resources.
    let last = config_map("last", json!({"argocd.argoproj.io/sync-wave": "-2"}));
    let itself = scene.repo.app(scene.name, "app", json!({"metadata": {"finalizers": [CASCADE]}}));
    scene.deploy(&[itself, early(), last], json!({}));
    scene.lab.refresh(scene.name);
    let resource = scene.lab.uid(scene.name, "configmap/last");
    scene.delete_app();
    scene.lab.refresh(scene.name);

    scene.assert_finds(scene.name, &["deletion-cycle Application/self-managed"]);
    scene.free_allowing(scene.name, "orphan");
    assert_eq!(scene.lab.uid(scene.name, "configmap/last"), resource);
}

#[test]
fn an_app_on_a_dead_cluster_is_released_and_the_cluster_stays_registered() {
    let scene = Scene::new(Lab::shared(), "dead-cluster");
    let server = "https://127.0.0.1:1/dead-cluster";
    scene.lab.apply(json!({
        "apiVersion": "v1", "kind": "Secret",
        "metadata": {"name": "dead-cluster", "namespace": "argocd", "labels": {"argocd.argoproj.io/secret-type": "cluster"}},
        "stringData": {"name": "dead-cluster", "server": server, "config": r#"{"bearerToken": "NEVER-PRINT"}"#},
    }));
    scene.create_app(&[early()], json!({"destination": {"server": server}}));
    scene.lab.await_condition(scene.name, "connection refused");
    scene.delete_app();

    let (found, capture) = scene.unstick(scene.name).assert_capture_replays();
    assert_eq!(found.findings(), ["cluster-unreachable Application/dead-cluster"]);
    assert!(!capture.contains("NEVER-PRINT") && !capture.contains("bearerToken"));
    scene.free_allowing(scene.name, "orphan");
    scene.assert_app_is_gone();
    assert!(scene.lab.exists("argocd", "secret/dead-cluster"));
}

#[test]
fn a_deletion_that_awaits_approval_needs_allow_delete() {
    if Lab::shared().lacks("Delete=confirm", [2, 14]) {
        return;
    }
    let scene = Scene::new(Lab::shared(), "unconfirmed");
    scene.deploy(
        &[config_map("precious", json!({"argocd.argoproj.io/sync-options": "Delete=confirm"})), early()],
        json!({}),
    );
    scene.lab.await_app(scene.name, "a resource to confirm", |app| {
        app["status"].to_string().contains("requiresDeletionConfirmation")
    });
    scene.lab.patch_app(
        scene.name,
        json!({"metadata": {"annotations": {"argocd.argoproj.io/deletion-approved": "2020-01-01T00:00:00Z"}}}),
    );
    scene.delete_app();

    scene.assert_finds(scene.name, &["confirmation-pending Application/unconfirmed"]);
    scene.free_allowing(scene.name, "delete");
    assert!(!scene.lab.exists(scene.name, "configmap/precious") && !scene.lab.exists(scene.name, "configmap/early"));
}

#[test]
fn a_resource_that_a_policy_protects_stays_and_the_rest_goes() {
    let scene = Scene::new(Lab::shared(), "refused");
    scene.deploy(
        &[config_map("ledger", json!({"argocd.argoproj.io/sync-options": "Replace=false"})), early()],
        json!({}),
    );
    let (api, metadata) = ("admissionregistration.k8s.io/v1", json!({"name": "refused"}));
    scene.lab.apply(json!({"apiVersion": api, "kind": "ValidatingAdmissionPolicy", "metadata": metadata, "spec": {
        "matchConstraints": {"resourceRules": [{"apiGroups": [""], "apiVersions": ["v1"], "resources": ["configmaps"], "resourceNames": ["ledger"], "operations": ["DELETE"]}]},
        "validations": [{"expression": "false", "message": "the ledger must be kept"}],
    }}));
    scene.lab.apply(json!({"apiVersion": api, "kind": "ValidatingAdmissionPolicyBinding", "metadata": metadata, "spec": {"policyName": "refused", "validationActions": ["Deny"]}}));
    await_that("the policy to apply", || {
        scene.lab.try_kubectl("delete configmap ledger -n refused --dry-run=server", "").code != 0
    });
    let ledger = scene.lab.uid(scene.name, "configmap/ledger");
    scene.delete_app();
    scene.await_deletion_error("must be kept");

    scene.assert_finds(scene.name, &["delete-denied ConfigMap/ledger"]).assert_says("must be kept");
    scene.free_allowing(scene.name, "orphan");
    let kept = scene.lab.get(scene.name, "configmap/ledger");
    assert_eq!(kept["metadata"]["uid"], ledger);
    assert_eq!(kept["metadata"]["annotations"]["argocd.argoproj.io/sync-options"], "Replace=false,Delete=false");
    assert!(!scene.lab.exists(scene.name, "configmap/early"));
}

#[test]
fn a_hook_that_cannot_be_created_is_skipped() {
    if Lab::shared().lacks("PreDelete hook", [3, 3]) {
        return;
    }
    let scene = Scene::new(Lab::shared(), "hook-error");
    scene.create_app(&[early(), hook("drain", "PreDelete")], json!({"syncPolicy": null}));
    scene.await_finalizer("pre-delete-finalizer");
    scene.delete_app();
    scene.await_deletion_error("pre-delete hooks");

    scene.assert_finds(scene.name, &["delete-hook-error Application/hook-error"]);
    scene.free_allowing(scene.name, "skip-cleanup");
    scene.assert_app_is_gone();
}

#[test]
fn a_hook_whose_branch_is_gone_runs_from_the_last_commit() {
    let scene = Scene::new(Lab::shared(), "hook-pinned");
    let farewell = hook("farewell", "PostDelete");
    scene.repo.put("app/early.json", early()).put("app/farewell.json", farewell).push("topic");
    scene.deploy(&[], json!({"source": {"targetRevision": "topic"}}));
    scene.await_finalizer("post-delete-finalizer");
    // A live Application that is compared without its source loses its hook finalizers, so the cascade is held up.
    scene.hold("configmap/early", "test", &["example.com/pause"]);
    scene.delete_app();
    scene.await_terminating("configmap/early");
    scene.repo.delete_branch("topic");
    scene.lab.refresh(scene.name);
    scene.hold("configmap/early", "test", &[]);
    scene.await_deletion_error("topic");

    scene.assert_finds(scene.name, &["delete-hook-error Application/hook-pinned"]);
    // The Job has no Pod yet, and the same run must not give up on it for that.
    scene.unstick("hook-pinned --yes --allow skip-cleanup --timeout 4s").json().assert_never_says("remove-finalizer");
    scene.lab.await_exists(scene.name, "job/farewell");
    let (now, holds) = ("2020-01-01T00:00:00Z", |kind| json!({"type": kind, "status": "True"}));
    let conditions = ["SuccessCriteriaMet", "Complete"].map(holds);
    let status = json!({"startTime": now, "completionTime": now, "succeeded": 1, "conditions": conditions});
    scene.lab.patch_status(scene.name, "job/farewell", json!({"status": status}));
    scene.lab.await_gone("argocd", &scene.app());
}

#[test]
fn a_hook_is_given_up_on_only_when_it_is_not_running() {
    if Lab::shared().lacks("PreDelete hook", [3, 3]) {
        return;
    }
    let scene = Scene::new(Lab::shared(), "hook-hangs");
    let mut job = hook("deregister", "PreDelete");
    scene.deploy(&[early(), job.clone()], json!({}));
    scene.await_finalizer("pre-delete-finalizer");
    // Argo CD takes a hook for finished if it looks again before its cache has it, so this one is there beforehand.
    job["metadata"]["namespace"] = scene.name.into();
    job["metadata"]["annotations"]["argocd.argoproj.io/tracking-id"] =
        "hook-hangs:batch/Job:hook-hangs/deregister".into();
    scene.lab.create(job);
    await_that("Argo CD to see the hook", || {
        scene.lab.refresh(scene.name);
        scene.lab.app(scene.name)["status"]["resources"].to_string().contains("deregister")
    });
    scene.delete_app();

    scene.assert_finds(scene.name, &["delete-hook-unfinished Job/deregister"]);
    scene.lab.patch_status(
        scene.name,
        "job/deregister",
        json!({"status": {"active": 1, "startTime": "2026-01-01T00:00:00Z"}}),
    );
    scene.assert_finds(scene.name, &["deletion-in-progress Application/hook-hangs"]).assert_exit(0);

    scene.free_allowing("hook-hangs --stuck-after 0s", "skip-cleanup");
    scene.assert_app_is_gone();
    scene.lab.await_gone(scene.name, "job/deregister");
    assert!(!scene.lab.exists(scene.name, "configmap/early"), "the cascade must have run");
}

#[test]
fn a_stray_with_nothing_to_lose_needs_only_yes() {
    let scene = Scene::new(Lab::shared(), "stray");
    scene.lab.namespace(scene.name);
    scene.lab.apply(scene.repo.app(
        scene.name,
        "app",
        json!({"metadata": {"namespace": "stray", "finalizers": [CASCADE]}}),
    ));
    scene.lab.delete(scene.name, &scene.app());

    scene.unstick(scene.name).run().assert_exit(2).assert_says("did you mean `stray -n stray`?");
    scene.assert_finds("stray -n stray", &["namespace-not-watched Application/stray"]);
    scene.unstick("stray -n stray --yes").run().assert_exit(0);
    assert!(!scene.lab.exists(scene.name, &scene.app()));
}

#[test]
fn a_paused_app_is_released_and_its_workload_stays() {
    let scene = Scene::new(Lab::shared(), "paused");
    scene.deploy(&[workload("Deployment", "web")], json!({}));
    let web = scene.lab.uid(scene.name, "deployment/web");
    scene
        .lab
        .patch_app(scene.name, json!({"metadata": {"annotations": {"argocd.argoproj.io/skip-reconcile": "true"}}}));
    scene.delete_app();

    scene.assert_finds(scene.name, &["reconcile-skipped Application/paused"]);
    scene.free_allowing(scene.name, "orphan");
    assert_eq!(scene.lab.uid(scene.name, "deployment/web"), web);
}
