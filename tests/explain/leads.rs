//! A message is a lead: the objects that it points to decide.

use serde_json::{Value, json};

use crate::explain::saved::{NEW, app, entry, explain, object, out_of_sync};

fn failed_with(message: &str) -> Value {
    let service = object("v1", "Service", "web", json!({}));
    let result = entry(&service, json!({"status": "SyncFailed", "message": message}));
    let state = json!({"phase": "Failed", "message": message, "syncResult": {"resources": [result]}});
    out_of_sync(&service, json!({"spec": {"syncPolicy": null}, "status": {"operationState": state, "history": null}}))
}

fn causes(objects: &[Value]) -> Vec<String> {
    let mut findings = explain(objects).findings();
    findings.retain(|it| !["git-ahead", "auto-sync-off"].iter().any(|code| it.starts_with(code)));
    findings
}

#[test]
fn a_refusal_is_held_against_the_bindings() {
    let app = failed_with(
        r#"services is forbidden: User "system:serviceaccount:cd:controller" cannot create resource "services" in API group "" in the namespace "shop""#,
    );
    let rbac = |kind, name, rest| object("rbac.authorization.k8s.io/v1", kind, name, rest);
    let binding = |kind, namespace, role| {
        let subjects = json!([{"kind": "ServiceAccount", "name": "controller", "namespace": namespace}]);
        rbac(kind, "deploy", json!({"subjects": subjects, "roleRef": {"kind": "ClusterRole", "name": role}}))
    };
    let role = |name, verb| {
        rbac("ClusterRole", name, json!({"rules": [{"apiGroups": ["*"], "resources": ["*"], "verbs": [verb]}]}))
    };
    for (namespace, bound, expected) in [
        ("argocd", "write", "controller-forbidden RoleBinding/deploy"),
        ("cd", "absent", "controller-forbidden RoleBinding/deploy"),
        ("cd", "read", "controller-forbidden ServiceAccount/controller"),
        ("cd", "write", "unrecognised-condition Application/shop"),
    ] {
        let objects = [
            app.clone(),
            binding("RoleBinding", namespace, bound),
            binding("ClusterRoleBinding", "cd", "read"),
            role("read", "get"),
            role("write", "*"),
        ];
        assert_eq!(causes(&objects), [expected], "{namespace} {bound}");
    }
}

#[test]
fn a_failed_webhook_is_told_by_what_is_behind_it_now() {
    let configuration = |name| {
        let webhooks = json!([{"name": name, "clientConfig": {"service": {"namespace": "shop", "name": "hooks"}}}]);
        object(
            "admissionregistration.k8s.io/v1",
            "ValidatingWebhookConfiguration",
            "checks",
            json!({"webhooks": webhooks}),
        )
    };
    let behind = |ready| {
        let slice = json!({"metadata": {"labels": {"kubernetes.io/service-name": "hooks"}}, "endpoints": [{"conditions": {"ready": ready}}]});
        [object("v1", "Service", "hooks", json!({})), object("discovery.k8s.io/v1", "EndpointSlice", "hooks", slice)]
    };
    for (error, name, ready, says) in [
        ("no endpoints available", "a.example.com", false, "no Pod is ready behind Service shop/hooks"),
        ("context deadline exceeded", "a.example.com", true, "firewall"),
        ("x509: certificate signed by unknown authority", "a.example.com", true, "caBundle"),
        ("no endpoints available", "a.example.com", true, "is back, or gone"),
        ("context deadline exceeded", "b.example.com", false, "is back, or gone"),
    ] {
        let app = failed_with(&format!(r#"failed calling webhook "a.example.com": {error}"#));
        explain(&[&[app, configuration(name)][..], &behind(ready)].concat()).assert_says(says);
    }
}

#[test]
fn a_retry_that_refreshes_is_not_held_to_its_old_commit() {
    for (refresh, expected) in [(false, true), (true, false)] {
        let state = json!({"phase": "Running", "retryCount": 1, "message": "failed. Retrying attempt #1 at 6:14AM.",
            "operation": {"retry": {"refresh": refresh}}});
        let app =
            app("shop", json!({"status": {"sync": {"status": "OutOfSync", "revision": NEW}, "operationState": state}}));
        assert_eq!(explain(&[app]).says("operation-outdated"), expected);
    }
}

#[test]
fn a_sync_with_no_account_to_impersonate_is_not_offered_again_until_the_project_has_one() {
    let message =
        "no matching service account found for destination server https://kubernetes.default.svc and namespace shop";
    let state = json!({"phase": "Error", "message": message});
    let app = out_of_sync(
        &object("v1", "Service", "web", json!({})),
        json!({"status": {"operationState": state, "history": null}}),
    );
    for (namespace, is_blocked) in [("mail", true), ("sh*", false)] {
        let spec = json!({"destinationServiceAccounts": [{"server": "*", "namespace": namespace}]});
        let project = object(
            "argoproj.io/v1alpha1",
            "AppProject",
            "default",
            json!({"metadata": {"namespace": "argocd"}, "spec": spec}),
        );
        let report = explain(&[app.clone(), project]);
        assert_eq!((report.says("controller-forbidden"), report.says("--fix")), (is_blocked, !is_blocked), "{report}");
    }
}

#[test]
fn a_window_is_read_as_its_release_and_its_global_project_have_it() {
    let in_home = |kind, name, rest| {
        let mut it = object(if kind == "AppProject" { "argoproj.io/v1alpha1" } else { "v1" }, kind, name, rest);
        it["metadata"]["namespace"] = "argocd".into();
        it
    };
    let window = json!({"kind": "deny", "schedule": "* * * * *", "duration": "2h", "clusters": ["https://prod"]});
    let cluster = json!({"metadata": {"labels": {"argocd.argoproj.io/secret-type": "cluster"}}, "stringData": {"name": "prod", "server": "https://prod"}});
    for (version, is_held) in [("v2.14.0", true), ("v3.0.0", false)] {
        let settings = json!({"metadata": {"labels": {"app.kubernetes.io/version": version}}, "data": {"globalProjects": "- projectName: freeze"}});
        let report = explain(&[
            out_of_sync(
                &object("v1", "Service", "web", json!({})),
                json!({"spec": {"destination": {"server": null, "name": "prod"}}}),
            ),
            in_home("ConfigMap", "argocd-cm", settings),
            in_home("Secret", "prod", cluster.clone()),
            in_home("AppProject", "default", json!({})),
            in_home("AppProject", "freeze", json!({"spec": {"syncWindows": [window]}})),
        ]);
        assert_eq!(report.findings().contains(&"sync-window AppProject/freeze".to_owned()), is_held, "{report}");
    }
}

#[test]
fn a_limit_of_length_and_a_port_are_named() {
    for (message, expected, says) in [
        (
            r#"Service "web" is invalid: metadata.labels: Invalid value: "x": must be no more than 63 bytes"#,
            "manifest-invalid",
            "Tracking by label",
        ),
        (
            r#"Job.batch "web" is invalid: spec.template.labels: Invalid value: "x": must be no more than 63 characters"#,
            "manifest-invalid",
            "generateName",
        ),
        (
            r#"Service "web" is invalid: spec.ports[1].name: Duplicate value: "http""#,
            "write-conflict",
            "merged by number",
        ),
        (r#"Service "web" is invalid: spec.ports[1].name: Required value"#, "manifest-invalid", "Correct the field"),
    ] {
        assert_eq!(causes(&[failed_with(message)]), [format!("{expected} Service/web")]);
        explain(&[failed_with(message)]).assert_says(says);
    }
}

#[test]
fn a_sync_that_an_invalid_spec_stopped_is_no_second_cause() {
    let error = "Namespace for web /v1, Kind=Service is missing.";
    let service = object("v1", "Service", "web", json!({}));
    let report = |conditions| {
        let state = json!({"phase": "Error", "message": format!("InvalidSpecError: {error}")});
        explain(&[out_of_sync(
            &service,
            json!({"status": {"operationState": state, "conditions": conditions, "history": null}}),
        )])
    };
    let invalid = report(json!([{"type": "InvalidSpecError", "message": error}]));
    assert_eq!(invalid.finding("auto-sync-gave-up")["causedBy"]["code"], "spec-invalid");
    assert_eq!(report(json!([])).finding("auto-sync-gave-up")["causedBy"], Value::Null);
}

#[test]
fn an_object_that_no_sync_has_written_was_not_changed_by_hand() {
    let report = |managers: &[&str]| {
        let entry = |(manager, field)| json!({"manager": manager, "operation": "Update", "fieldsV1": {"f:spec": {format!("f:{field}"): {}}}});
        let fields: Vec<_> = managers.iter().zip(["clusterIP", "type"]).map(entry).collect();
        let live = json!({"metadata": {"managedFields": fields}, "spec": {"clusterIP": "None", "type": "ClusterIP"}});
        let app = failed_with(r#"Service "web" is invalid: spec.clusterIP: Invalid value: "": field is immutable"#);
        explain(&[app, object("v1", "Service", "web", live)]).finding("manual-change")
    };
    assert_eq!(report(&["kubectl-create"])["causedBy"]["code"], "immutable-field");
    assert_eq!(report(&["kubectl-edit", "argocd-controller"])["causedBy"], Value::Null);
}

#[test]
fn a_manifest_with_no_api_version_is_not_sent_for_a_crd() {
    let message = |version| format!("failed to discover server resources for group version {version}: not found");
    explain(&[failed_with(&message(""))]).assert_says("it has no apiVersion");
    explain(&[failed_with(&message("v9"))]).assert_says("does not serve");
}

#[test]
fn a_sync_says_when_what_it_waits_for_is_paused() {
    let report = |awaited, health| {
        let state = json!({"phase": "Running", "message": format!("waiting for healthy state of {awaited}")});
        explain(&[app("shop", json!({"status": {"operationState": state, "health": {"status": health}}}))])
    };
    report("argoproj.io/Rollout/web", "Suspended").assert_says("promote");
    report("/Namespace/shop", "Suspended").assert_never_says("promote");
    report("argoproj.io/Rollout/web", "Progressing").assert_never_says("promote");
}

#[test]
fn an_undeclared_field_may_be_in_the_crd_that_the_app_brings() {
    let queue = object("example.com/v1", "Queue", "orders", json!({}));
    let report = |crd| {
        let crd = object("apiextensions.k8s.io/v1", "CustomResourceDefinition", crd, json!({}));
        let error = "failed to create typed patch object: .spec.size: field not declared in schema";
        let status = json!({
        "sync": {"status": "Unknown"}, "resources": [entry(&crd, json!({"status": null}))],
        "conditions": [{"type": "ComparisonError", "message": error}],
        "operationState": {"syncResult": {"resources": [entry(&queue, json!({"message": error}))]}},
        });
        let metadata = json!({"annotations": {"argocd.argoproj.io/compare-options": "ServerSideDiff=true"}});
        explain(&[app("shop", json!({"metadata": metadata, "status": status}))])
    };
    report("queues.example.com").assert_says("apply the CRD first");
    report("queues.example.org").assert_never_says("apply the CRD first");
}

#[test]
fn a_project_that_has_come_back_is_not_called_missing() {
    let folder = tempfile::tempdir().unwrap();
    let object = |kind: &str, name: &str| {
        let metadata = json!({"name": name, "namespace": "argocd", "uid": name});
        json!({"apiVersion": "argoproj.io/v1alpha1", "kind": kind, "metadata": metadata})
    };
    let mut app = object("Application", "web");
    let message = "Application referencing project team which does not exist";
    app["spec"] = json!({"project": "team", "destination": {"name": "in-cluster"}});
    app["status"] =
        json!({"sync": {"status": "Unknown"}, "conditions": [{"type": "InvalidSpecError", "message": message}]});
    for (project, said) in [("other", "There is no project team"), ("team", "and exists now")] {
        let list = json!({"apiVersion": "v1", "kind": "List", "items": [app, object("AppProject", project)]});
        std::fs::write(folder.path().join("saved.json"), list.to_string()).unwrap();
        super::EXPLAIN
            .offline("-f saved.json --no-remote")
            .in_dir(folder.path())
            .run()
            .assert_exit(1)
            .assert_says(said);
    }
}

#[test]
fn a_login_in_the_url_is_refused_and_a_bare_user_is_no_login() {
    let example = std::fs::read_to_string("examples/explain-connections.yaml").unwrap();
    for (user, code) in
        [("me:hunter2@", "credential-refused"), ("me@", "credential-missing"), ("me:@", "credential-missing")]
    {
        let saved = example.replace("//git.example/missing", &format!("//{user}git.example/missing"));
        let report =
            super::EXPLAIN.offline("missing --no-remote -f -").stdin(saved).json().assert_never_says("hunter2");
        assert_eq!(report.findings(), [code, "repo-unreachable"].map(|it| format!("{it} Application/missing")));
    }
}

#[test]
fn the_service_that_holds_a_node_port_is_named() {
    let app = failed_with(
        r#"Service "web" is invalid: spec.ports[1].nodePort: Invalid value: 30080: provided port is already allocated"#,
    );
    let service =
        |name, port| object("v1", "Service", name, json!({"spec": {"ports": [{"port": 30080, "nodePort": port}]}}));
    let report = explain(&[app, service("other", 30081), service("old", 30080)]);
    assert_eq!(report.related("write-conflict"), ["Application/shop", "Service/old"]);
}
