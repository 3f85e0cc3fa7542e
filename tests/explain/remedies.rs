//! `--fix` and `--undo` against a real Argo CD, judged by what is left in the cluster.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use argo_testkit::{Lab, await_that};
use serde_json::{Value, json};

use crate::explain::EXPLAIN;
use crate::explain::saved::merged;
use crate::explain::stage::*;

fn image(lab: &Lab, namespace: &str) -> Value {
    lab.get(namespace, "deployment/web")["spec"]["template"]["spec"]["containers"][0]["image"].take()
}

fn inject(lab: &Lab, namespace: &str, object: &str, patch: Value) {
    lab.kubectl(["patch", object, "-n", namespace, "--field-manager", "injector", "-p", &patch.to_string()]);
}

#[test]
fn schema_defaults_end_with_server_side_diff() {
    let lab = Lab::shared();
    let options = sync_options(&["CreateNamespace=true", "ServerSideApply=true", "ServerSideDiff=true"]);
    deploy(lab, "defaults", &[database(lab, "defaults")], options);
    settle(lab, "defaults", "Succeeded", "OutOfSync");

    let rules = json!([
        {"apiGroups": ["*"], "resources": ["*"], "verbs": ["get", "list"]},
        {"apiGroups": [""], "resources": ["pods/portforward"], "verbs": ["create"]},
    ]);
    let reader = lab.user("explain-reader", None, rules);
    let (report, _) = EXPLAIN.on(lab, "defaults").kubeconfig(&reader).assert_capture_replays();
    assert_eq!(report.finding("schema-default")["confidence"], "certain");
    EXPLAIN.on(lab, "defaults --fix --dry-run").kubeconfig(&reader).run().assert_exit(1).assert_says("Dry run.");
    assert_eq!(lab.plugin_writes("explain-reader"), [""; 0]);
    let lists_apps = |request: &String| request.starts_with("list") && request.contains("/applications");
    assert!(!lab.plugin_requests("explain-reader").iter().any(lists_apps));

    fix_and_undo(lab, "defaults", &["option-ineffective Application/defaults", "schema-default Database/db"], || {});
}

#[test]
fn an_undeclared_field_is_traced_to_its_resource() {
    let lab = Lab::shared();
    let database = database(lab, "undeclared");
    let repo = deploy(lab, "undeclared", &[database.clone(), config_map("settings", "info")], server_side_apply());
    settle(lab, "undeclared", "Succeeded", "OutOfSync");
    repo.put("app/0.json", merged(database, json!({"spec": {"rolls": 1}}))).push("main");
    lab.refresh("undeclared");
    lab.await_condition("undeclared", "field not declared");
    assert_eq!(EXPLAIN.on(lab, "undeclared").json().findings(), ["field-undeclared Database/db"]);
}

#[test]
fn a_misspelt_field_of_a_built_in_kind_was_not_removed_by_hand() {
    let lab = Lab::shared();
    let misspelt = merged(deployment("shop/web:1"), json!({"spec": {"replica": 2}}));
    deploy(lab, "misspelt", &[misspelt, config_map("settings", "info")], json!({}));
    settle(lab, "misspelt", "Succeeded", "OutOfSync");
    lab.patch("misspelt", "configmap/settings", json!({"data": {"level": null}}));
    lab.refresh("misspelt");

    let (report, _) = EXPLAIN.on(lab, "misspelt").assert_capture_replays();
    let expected =
        ["field-dropped Deployment/web", "manual-change ConfigMap/settings", "self-heal-off Application/misspelt"];
    assert_eq!(report.assert_says("did you mean replicas?").findings(), expected);
}

#[test]
fn a_change_in_git_is_not_blamed_on_whoever_first_set_the_field() {
    let lab = Lab::shared();
    lab.namespace("adopted");
    lab.kubectl("create configmap settings -n adopted --from-literal level=info --field-manager helm");
    let repo = deploy(lab, "adopted", &[config_map("settings", "info")], json!({}));
    settle(lab, "adopted", "Succeeded", "Synced");
    lab.patch_app("adopted", json!({"spec": {"syncPolicy": {"automated": null}}}));
    repo.put("app/0.json", config_map("settings", "debug")).push("main");
    settle(lab, "adopted", "Succeeded", "OutOfSync");
    assert_eq!(
        fix(lab, "adopted", "").findings(),
        ["auto-sync-off Application/adopted", "git-ahead ConfigMap/settings"]
    );
}

#[test]
fn defaults_are_not_blamed_when_git_changes_their_list_under_client_side_apply() {
    let lab = Lab::shared();
    let database = database(lab, "relisted");
    let repo = deploy(lab, "relisted", std::slice::from_ref(&database), json!({}));
    settle(lab, "relisted", "Succeeded", "Synced");
    lab.patch_app("relisted", json!({"spec": {"syncPolicy": {"automated": null}}}));
    let roles = json!({"spec": {"roles": [{"name": "shop"}, {"name": "blog"}]}});
    repo.put("app/0.json", merged(database, roles)).push("main");
    settle(lab, "relisted", "Succeeded", "OutOfSync");
    assert_eq!(fix(lab, "relisted", "").findings(), ["auto-sync-off Application/relisted", "git-ahead Database/db"]);
}

#[test]
fn a_webhook_is_named_and_later_images_still_deploy() {
    let lab = Lab::shared();
    let [certificate, key] = lab.certificate("mirror");
    let mut command = lab.command("python3");
    command.args(["tests/kit/webhook.py", &certificate, &key]).stderr(Stdio::null());
    let mut webhook = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let port = BufReader::new(webhook.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    let authority = lab.run("openssl", ["base64", "-A", "-in", &certificate]);
    lab.namespace("mirrored");
    lab.apply(json!({
        "apiVersion": "admissionregistration.k8s.io/v1",
        "kind": "MutatingWebhookConfiguration",
        "metadata": {"name": "mirror"},
        "webhooks": [{
            "name": "mirror.example.com",
            "clientConfig": {"url": format!("https://127.0.0.1:{port}/"), "caBundle": authority.trim()},
            "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": "mirrored"}},
            "rules": [{"apiGroups": ["apps"], "apiVersions": ["v1"], "resources": ["deployments"], "operations": ["*"]}],
            "admissionReviewVersions": ["v1"],
            "sideEffects": "None",
        }],
    }));
    let trial = deployment("web:0").to_string();
    await_that("the webhook", || {
        lab.try_kubectl("create -n mirrored --dry-run=server -o yaml -f -", &trial).says("mirror.example")
    });
    let repo = deploy(lab, "mirrored", &[deployment("web:1")], json!({}));
    settle(lab, "mirrored", "Succeeded", "OutOfSync");

    fix_and_undo(lab, "mirrored", &["admission-mutation Deployment/web"], || {
        repo.put("app/0.json", deployment("web:2")).push("main");
        lab.refresh("mirrored");
        await_that("the new image", || image(lab, "mirrored") == "mirror.example.com/web:2");
    });
    drop(webhook.stdin.take());
    webhook.wait().unwrap();
}

#[test]
fn an_autoscaler_keeps_its_replicas_through_the_next_sync() {
    let lab = Lab::shared();
    let target = json!({"apiVersion": "apps/v1", "kind": "Deployment", "name": "web"});
    let spec = json!({"minReplicas": 3, "maxReplicas": 5, "scaleTargetRef": target});
    let scaler = json!({"apiVersion": "autoscaling/v2", "kind": "HorizontalPodAutoscaler", "metadata": {"name": "web"}, "spec": spec});
    let repo = deploy(lab, "scaled", &[deployment("web:1")], json!({}));
    lab.await_synced("scaled");
    lab.apply(merged(scaler, json!({"metadata": {"namespace": "scaled"}})));
    lab.await_object("scaled", "deployment/web", "be scaled", |web| web["spec"]["replicas"] == 3);
    settle(lab, "scaled", "Succeeded", "OutOfSync");

    fix_and_undo(lab, "scaled", &["autoscaler-conflict Deployment/web", "self-heal-off Application/scaled"], || {
        // With the autoscaler gone, nothing would hide a sync that reset the count.
        lab.delete("scaled", "horizontalpodautoscaler/web");
        repo.put("app/0.json", deployment("web:2")).push("main");
        lab.refresh("scaled");
        await_that("the new image", || image(lab, "scaled") == "web:2");
        assert_eq!(lab.get("scaled", "deployment/web")["spec"]["replicas"], 3);
    });
}

#[test]
fn a_controllers_fields_are_ignored_exactly_and_a_near_miss_is_corrected() {
    let lab = Lab::shared();
    let near_miss = json!({"group": "v1", "kind": "ConfigMap", "name": "", "jsonPointers": ["/data/level"]});
    let objects = [deployment("web:1"), config_map("settings", "info")];
    deploy(lab, "injected", &objects, json!({"spec": {"ignoreDifferences": [near_miss]}}));
    lab.await_synced("injected");
    inject(lab, "injected", "deployment/web", json!({"spec": {"template": deployment("web:9")["spec"]["template"]}}));
    inject(lab, "injected", "configmap/settings", json!({"data": {"level": "debug"}}));
    settle(lab, "injected", "Succeeded", "OutOfSync");

    let findings = [
        "controller-overwrite ConfigMap/settings",
        "controller-overwrite Deployment/web",
        "ignore-rule-ineffective Application/injected",
        "self-heal-off Application/injected",
    ];
    fix_and_undo(lab, "injected", &findings, || {
        let path = r#".spec.template.spec.containers[] | select(.name == "main") | .image"#;
        let rules = json!([
            {"kind": "ConfigMap", "jsonPointers": ["/data/level"]},
            {"group": "apps", "kind": "Deployment", "namespace": "injected", "name": "web", "jqPathExpressions": [path]},
        ]);
        assert_eq!(lab.app("injected")["spec"]["ignoreDifferences"], rules);
    });
}

#[test]
fn a_change_in_git_is_never_hidden_behind_an_ignore_rule() {
    let lab = Lab::shared();
    let repo = deploy(lab, "contested", &[config_map("settings", "info")], json!({}));
    lab.await_synced("contested");
    lab.patch_app("contested", json!({"spec": {"syncPolicy": {"automated": null}}}));
    inject(lab, "contested", "configmap/settings", json!({"data": {"level": "debug"}}));
    repo.put("app/0.json", config_map("settings", "error")).push("main");
    settle(lab, "contested", "Succeeded", "OutOfSync");

    EXPLAIN.on(lab, "contested --fix --yes").run().assert_exit(1).assert_says("an ignore rule would hide it");
    assert_eq!(lab.app("contested")["spec"]["ignoreDifferences"], Value::Null);
}

#[test]
fn a_failed_sync_gets_the_option_it_lacks_and_runs_again() {
    let lab = Lab::shared();
    deploy(lab, "large", &[config_map("large", &"x".repeat(300_000))], sync_options(&["CreateNamespace=true"]));
    deploy(lab, "homeless", &[config_map("settings", "info")], sync_options(&["Validate=true"]));
    deploy(lab, "housed", &[config_map("settings", "info")], sync_options(&["Validate=true"]));
    for app in ["large", "homeless", "housed"] {
        settle(lab, app, "Failed", "OutOfSync");
    }
    for (app, code) in [("large", "annotation-too-long"), ("homeless", "namespace-missing")] {
        let before = lab.app(app)["spec"].take();
        let report = fix(lab, app, "");
        assert_eq!(report.finding(code)["severity"], "error");
        EXPLAIN.on(lab, ["--undo", &report.journal(), "--yes"]).run().assert_says("Cannot undo `Sync");
        assert_eq!(lab.app(app)["spec"], before);
    }
    lab.namespace("housed");
    assert_eq!(
        fix(lab, "housed", "").findings(),
        ["auto-sync-gave-up Application/housed", "git-ahead ConfigMap/settings"]
    );
}

#[test]
fn retries_with_the_old_options_are_ended_for_a_sync_with_the_new() {
    let lab = Lab::shared();
    let policy =
        json!({"syncOptions": null, "retry": {"limit": 5, "backoff": {"duration": "10m", "maxDuration": "10m"}}});
    deploy(lab, "retrying", &[config_map("settings", "info")], json!({"spec": {"syncPolicy": policy}}));
    lab.await_app("retrying", "be retrying", |app| app["status"]["operationState"]["retryCount"] == 1);
    fix(lab, "retrying", "").assert_says("still retrying");
    assert!(lab.exists("retrying", "configmap/settings"));
}

#[test]
fn overwriting_and_pruning_need_consent_and_spare_what_is_protected() {
    let lab = Lab::shared();
    let login = json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "login"}, "stringData": {"password": "hunter1"}});
    let protection = json!({"metadata": {"annotations": {"argocd.argoproj.io/sync-options": "Prune=false"}}});
    let objects = [login, config_map("retired", "info"), merged(config_map("kept", "info"), protection)];
    let repo = deploy(lab, "drifted", &objects, json!({}));
    lab.await_synced("drifted");
    lab.patch_app("drifted", json!({"spec": {"syncPolicy": {"automated": null}}}));
    repo.remove("app/1.json").remove("app/2.json").push("main");
    lab.patch("drifted", "secret/login", json!({"stringData": {"password": "hunter2"}}));
    settle(lab, "drifted", "Succeeded", "OutOfSync");
    let password = || lab.get("drifted", "secret/login")["data"]["password"].take();

    EXPLAIN
        .on(lab, "drifted --fix --yes")
        .run()
        .assert_exit(1)
        .assert_says("--allow delete")
        .assert_says("Nothing was changed");
    assert!(password() == "aHVudGVyMg==" && lab.exists("drifted", "configmap/retired"));

    let report = fix(lab, "drifted", "--allow delete");
    assert_eq!(password(), "aHVudGVyMQ==");
    assert!(!lab.exists("drifted", "configmap/retired") && lab.exists("drifted", "configmap/kept"));
    let everything = format!("{report}{}", std::fs::read_to_string(report.journal()).unwrap());
    assert!(!everything.contains("hunter") && !everything.contains("aHVudGVy"), "{everything}");

    EXPLAIN.on(lab, ["--undo", &report.journal(), "--yes"]).run();
    assert_eq!(
        lab.get("drifted", "configmap/kept")["metadata"]["annotations"]["argocd.argoproj.io/compare-options"],
        Value::Null
    );
}

#[test]
fn an_outdated_sync_is_ended_so_that_the_fix_in_git_arrives() {
    let lab = Lab::shared();
    let metadata = json!({"name": "migrate", "annotations": {"argocd.argoproj.io/hook": "PreSync"}});
    let pod = json!({"spec": {"restartPolicy": "Never", "containers": [{"name": "main", "image": "migrate"}]}});
    let hook = json!({"apiVersion": "batch/v1", "kind": "Job", "metadata": metadata, "spec": {"template": pod}});
    let repo = deploy(lab, "hooked", &[hook, config_map("settings", "info")], sync_options(&["CreateNamespace=true"]));
    lab.await_app("hooked", "wait for its hook", |app| {
        app["status"]["operationState"]["message"].as_str().is_some_and(|message| message.contains("Job/migrate"))
    });
    repo.put("another-app/a.json", config_map("a", "info")).push("main");
    lab.refresh("hooked");
    EXPLAIN.on(lab, "hooked").run().assert_says("[sync-waiting]").assert_never_says("operation-outdated");

    repo.remove("app/0.json").push("main");
    lab.refresh("hooked");

    EXPLAIN.on(lab, "hooked --fix --yes").run().assert_exit(1).assert_says("--allow skip-cleanup");
    fix(lab, "hooked", "--allow skip-cleanup");
    assert!(lab.exists("hooked", "configmap/settings"));
}

#[test]
fn new_helm_values_in_one_of_several_sources_are_no_unstable_render() {
    let lab = Lab::shared();
    let repo = lab.repo("sources");
    repo.put("chart/Chart.yaml", "{apiVersion: v2, name: shop, version: 1.0.0}");
    repo.put("chart/templates/settings.yaml", config_map("settings", "{{ .Values.level }}"));
    repo.put("plain/other.json", config_map("other", "info")).push("main");
    let sources = |level: &str| {
        let chart = json!({"repoURL": repo.url(), "path": "chart", "helm": {"valuesObject": {"level": level}}});
        json!([{"repoURL": repo.url(), "path": "plain"}, chart])
    };
    lab.apply(repo.app("sources", "", json!({"spec": {"source": null, "sources": sources("info")}})));
    lab.await_synced("sources");
    lab.patch_app("sources", json!({"spec": {"sources": sources("debug"), "syncPolicy": {"automated": null}}}));
    settle(lab, "sources", "Succeeded", "OutOfSync");

    assert_eq!(
        fix(lab, "sources", "").findings(),
        ["auto-sync-off Application/sources", "git-ahead ConfigMap/settings"]
    );
    assert_eq!(lab.get("sources", "configmap/settings")["data"]["level"], "debug");
}
