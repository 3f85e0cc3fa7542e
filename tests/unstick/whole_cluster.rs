//! Faults that affect a whole cluster, each in a lab of its own.

use argo_testkit::{Lab, await_that};
use serde_json::json;

use crate::unstick::scene::{CASCADE, Scene, project, workload};

#[test]
fn the_deleted_argocd_namespace_is_freed_in_one_command_with_every_workload_intact() {
    let lab = Lab::own();
    lab.apply(project("team", &[CASCADE]));
    let scenes = ["shop", "billing", "scaled-down"].map(|name| Scene::new(&lab, name));
    scenes.iter().for_each(|scene| scene.create_app(&[workload("Deployment", "web")], json!({"project": "team"})));
    scenes.iter().for_each(|scene| _ = lab.await_synced(scene.name));
    let workloads = || scenes.each_ref().map(|scene| lab.get(scene.name, "deployment/web")["metadata"].clone());
    let before = workloads();
    lab.stop("controller");

    // With no workload to look at, a long silence gives the controller away, however recent the deletion.
    let [shop, _, scaled_down] = &scenes;
    for scene in &scenes {
        lab.patch_app(scene.name, json!({"status": {"reconciledAt": "2020-01-01T00:00:00Z"}}));
    }
    scaled_down.delete_app();
    await_that("the silence to count", || shop.unstick(scaled_down.name).run().says("has compared no Application"));

    // Then with the controller merely scaled to zero, found by a survey.
    let mut controller = workload("StatefulSet", "argocd-application-controller");
    controller["metadata"]["namespace"] = "argocd".into();
    controller["metadata"]["labels"] =
        json!({"app.kubernetes.io/part-of": "argocd", "app.kubernetes.io/component": "application-controller"});
    controller["spec"]["replicas"] = 0.into();
    lab.apply(controller);
    let found = shop.assert_finds("", &["controller-absent StatefulSet/argocd-application-controller"]);
    found.assert_says("DELETE the resources of argocd/scaled-down");
    shop.unstick("--yes").run().assert_exit(2).assert_says("--yes needs a name, -l or --all");
    shop.free_allowing("--all", "orphan");
    scaled_down.assert_app_is_gone();

    lab.delete("default", "namespace/argocd");
    lab.await_object("", "namespace/argocd", "only finalizers left", |namespace| {
        namespace["status"].to_string().contains("argoproj.io in 3")
    });
    let (found, _) = shop.unstick("namespace/argocd").assert_capture_replays();
    assert_eq!(found.findings().len(), 1, "one cause is one finding: {found}");
    shop.free_allowing("namespace/argocd", "orphan");
    assert!(!lab.exists("", "namespace/argocd"));
    assert_eq!(workloads(), before);
}

#[test]
fn a_dead_api_service_is_deleted_only_with_consent() {
    let lab = Lab::own_bare();
    let scene = Scene::new(&lab, "empty");
    scene.unstick("").run().assert_exit(0).assert_says("Nothing is being deleted in any namespace.");
    lab.namespace(scene.name);
    let api = "apiservice/v1beta1.metrics.example.com";
    lab.apply(json!({"apiVersion": "apiregistration.k8s.io/v1", "kind": "APIService", "metadata": {"name": "v1beta1.metrics.example.com"}, "spec": {
        "group": "metrics.example.com", "version": "v1beta1", "groupPriorityMinimum": 100, "versionPriority": 100,
        "service": {"namespace": "default", "name": "uninstalled"},
    }}));
    lab.await_object("", api, "unavailable", |api| api["status"].to_string().contains("ServiceNotFound"));
    await_that("discovery to fail", || scene.unstick("").run().code == 3);
    lab.delete("default", "namespace/empty");
    lab.await_object("", "namespace/empty", "failed discovery", |namespace| {
        namespace["status"].to_string().contains("DiscoveryFailed")
    });

    scene.assert_finds("namespace/empty", &["apiservice-unavailable APIService/v1beta1.metrics.example.com"]);
    scene.free_allowing("namespace/empty", "delete");
    assert!(!lab.exists("", "namespace/empty") && !lab.exists("", api));

    lab.delete("default", "crd/applications.argoproj.io");
    await_that("the CRD to go", || scene.unstick("shop").run().says("no CRD applications.argoproj.io"));
    scene.unstick("shop").run().assert_exit(2).assert_says("choose another cluster with --context");
}

#[test]
fn a_wait_is_followed_into_another_cluster() {
    let hub = Lab::own_bare();
    let edge = Scene::new(Lab::shared(), "edge");
    edge.lab.namespace(edge.name);
    edge.lab.kubectl("create configmap route -n edge");
    edge.lab.kubectl("annotate configmap route -n edge argocd.argoproj.io/tracking-id=far:/ConfigMap:edge/route");
    edge.hold("configmap/route", "retired-operator", &["example.com/cleanup"]);
    edge.lab.delete(edge.name, "configmap/route");
    let resources = json!([{"version": "v1", "kind": "ConfigMap", "namespace": "edge", "name": "route"}]);
    hub.create(edge.repo.app("far", "app", json!({
        "metadata": {"finalizers": [CASCADE]}, "spec": {"destination": {"server": null, "name": "edge"}}, "status": {"resources": resources},
    })));
    hub.delete("argocd", "application/far");

    let unstick = |args: &str| crate::unstick::UNSTICK.on(&hub, args);
    unstick("far").run().assert_exit(3).assert_says("--destination-context edge=CONTEXT");

    let renamed = edge.lab.kubectl("config view --raw -o json").replace("\"lab\"", "\"edge\"");
    let both = format!("{}:{}", hub.kubeconfig().display(), hub.write("edge.json", &renamed));
    let far = unstick("far --destination-context edge=edge").env("KUBECONFIG", both);
    assert_eq!(far.assert_capture_replays().0.findings(), ["finalizer-unattended ConfigMap/route"]);
    // The hub has no controller, so the Application itself stays, and the run must say so.
    let freed = far.args("--yes --allow skip-cleanup --timeout 1s").json().assert_exit(1).assert_says("still waiting");
    assert!(!edge.lab.exists(edge.name, "configmap/route"));

    edge.unstick("--yes --undo").args([freed.journal().as_str()]).run().assert_exit(2);
}

/// A Database that is stuck in a terminating namespace, behind dead webhooks on three Services.
fn behind_dead_webhooks<'a>(lab: &'a Lab, name: &'static str) -> Scene<'a> {
    let scene = Scene::new(lab, name);
    scene.lab.namespace(name);
    let (manifest, database) = scene.database("jobs");
    scene.lab.apply(manifest);
    scene.hold(&database, "database-operator", &["example.com/cleanup"]);
    lab.kubectl("create service clusterip scaled-down --tcp 443 -n default");
    lab.kubectl("create service clusterip healthy --tcp 443 -n default");
    lab.apply(json!({
        "apiVersion": "discovery.k8s.io/v1", "kind": "EndpointSlice", "addressType": "IPv4", "endpoints": [{"addresses": ["192.0.2.1"]}],
        "metadata": {"name": "healthy", "namespace": "default", "labels": {"kubernetes.io/service-name": "healthy"}},
    }));
    let webhook = |prefix: &str, service: &str, operation: &str| {
        json!({
            "name": format!("{prefix}.{name}.example.com"), "admissionReviewVersions": ["v1"], "sideEffects": "None",
            "clientConfig": {"service": {"namespace": "default", "name": service}},
            "rules": [{"apiGroups": [format!("{name}.example.com")], "apiVersions": ["v1"], "resources": ["databases"], "operations": [operation]}],
        })
    };
    let only_for = |selector: &str| {
        let mut dead = webhook(&format!("bystander-{}", selector.to_lowercase()), "bystander", "UPDATE");
        dead[selector] = json!({"matchLabels": {"team": "another"}});
        dead
    };
    let validating = [
        only_for("objectSelector"),
        only_for("namespaceSelector"),
        webhook("validating", "uninstalled", "UPDATE"),
        webhook("gone", "also-uninstalled", "UPDATE"),
        webhook("idle", "scaled-down", "UPDATE"),
        // Never called, since nothing is created.
        webhook("healthy", "healthy", "CREATE"),
    ];
    for (kind, webhooks) in
        [("Mutating", &[webhook("mutating", "uninstalled", "UPDATE")][..]), ("Validating", &validating)]
    {
        lab.apply(json!({
            "apiVersion": "admissionregistration.k8s.io/v1", "kind": format!("{kind}WebhookConfiguration"), "metadata": {"name": name},
            "webhooks": webhooks,
        }));
    }
    scene.lab.delete("default", &format!("namespace/{name}"));
    scene.await_terminating(&database);
    await_that("the webhook to fail", || {
        scene.lab.try_kubectl(format!("label {database} -n {name} a=b --dry-run=server"), "").says("mutating.")
    });
    scene
}

#[test]
fn dead_webhooks_are_set_aside_for_the_one_patch_and_put_back() {
    let lab = Lab::own_bare();
    let scene = behind_dead_webhooks(&lab, "webhooks");
    let configurations = || {
        ["mutating", "validating"]
            .map(|kind| scene.lab.get("", &format!("{kind}webhookconfiguration/webhooks"))["webhooks"].clone())
    };
    let before = configurations();

    // Even an operator that is running cannot remove its finalizer.
    lab.kubectl("create deployment database-operator -n default --image example.invalid/operator");
    lab.patch_status("default", "deployment/database-operator", json!({"status": {"replicas": 1, "readyReplicas": 1}}));
    let frozen =
        scene.assert_finds("namespace/webhooks", &["webhook-unavailable MutatingWebhookConfiguration/webhooks"]);
    assert_eq!(frozen.json()["plan"], json!([]));
    lab.delete("default", "deployment/database-operator");

    let expected = ["finalizer-unattended Database/jobs", "webhook-unavailable MutatingWebhookConfiguration/webhooks"];
    scene
        .assert_finds("namespace/webhooks", &expected)
        .assert_says("Service default/also-uninstalled would fail next")
        .assert_says("Service default/scaled-down would fail next")
        .assert_never_says("bystander")
        .assert_never_says("healthy");
    scene.free_allowing("namespace/webhooks", "skip-cleanup").assert_never_says("To undo");
    assert!(!scene.lab.exists("", "namespace/webhooks"));
    assert_eq!(configurations(), before);

    // What a run leaves if it is killed after freeing its target, and before putting the webhook back.
    let marks = json!({"labels": {"kubectl-argo/suspended": "true"}, "annotations": {"kubectl-argo/suspended": "mutating.webhooks.example.com"}});
    let suspended =
        json!({"metadata": marks, "webhooks": [{"name": "mutating.webhooks.example.com", "failurePolicy": "Ignore"}]});
    lab.kubectl(["patch", "mutatingwebhookconfiguration/webhooks", "-p", &suspended.to_string()]);
    scene.assert_finds("namespace/webhooks", &["webhook-left-suspended MutatingWebhookConfiguration/webhooks"]);
    scene.unstick("namespace/webhooks --yes").run().assert_exit(0);
    assert_eq!(configurations(), before);
}

#[test]
fn argocds_namespace_is_freed_even_before_kubernetes_has_reached_its_applications() {
    let lab = Lab::own_bare();
    let scene = Scene::new(&lab, "unreached");
    scene.create_app(&[workload("Deployment", "web")], json!({}));
    lab.stop("kube-controllers");
    lab.delete("default", "namespace/argocd");

    scene.assert_finds("namespace/argocd", &["controller-absent Application/unreached"]);
    scene
        .unstick("namespace/argocd --yes --timeout 1s")
        .run()
        .assert_exit(1)
        .assert_says("still waiting")
        .assert_never_says("To undo");
    lab.start("kube-controllers");
    lab.await_gone("", "namespace/argocd");
}
