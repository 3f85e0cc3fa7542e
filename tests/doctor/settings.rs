//! Settings that do nothing, or that Argo CD chokes on.

use serde_json::json;

use crate::doctor::cases::{NEW, OLD, case, faults, install};

#[test]
fn each_slip_is_named_and_its_correction_is_clean() {
    let ignores = "resource.customizations.ignoreDifferences.apps_Deployment";
    let actions = |lua: &str| format!("definitions:\n- {{name: go, action.lua: {lua}}}");
    for (code, says, wrong, right) in [
        ("ignored", "the key is exec.enabled", json!({"exec.enable": "true"}), json!({"exec.enabled": "true"})),
        ("ignored", "not exactly", json!({"exec.enabled": "True"}), json!({"exec.enabled": "False"})),
        ("ignored", "belongs in argocd-rbac-cm", json!({"policy.csv": "g, a, b"}), json!({"policy.csv": ""})),
        (
            "ignored",
            "belongs in argocd-secret",
            json!({"webhook.github.secret": "hunter2"}),
            json!({"webhook.maxPayloadSizeMB": "9"}),
        ),
        ("ignored", "as in 180s", json!({"timeout.reconciliation": 180}), json!({"timeout.reconciliation": "0"})),
        ("ignored", "one unit", json!({"users.session.duration": "1h30m"}), json!({"users.session.duration": "7d"})),
        ("ignored", "do not nest it", json!({"exec": "map[hunter2:true]"}), json!({"our.note": "hunter2"})),
        ("ignored", "nor apiKey", json!({"accounts.ci": "apikey"}), json!({"accounts.ci": "apiKey, login"})),
        (
            "ignored",
            "Write jsonPointers",
            json!({ignores: "jsonPointer: [/a]"}),
            json!({ignores: "jsonPointers: [/a]"}),
        ),
        (
            "ignored",
            "apps_Job",
            json!({"resource.customizations.health.apps.Job": "return"}),
            json!({"resource.customizations.health.Pod": "return"}),
        ),
        ("invalid", "no list", json!({ignores: "jsonPointers: /hunter2"}), json!({ignores: "# none"})),
        (
            "invalid",
            "not valid YAML",
            json!({"resource.exclusions": "- kinds: [hunter2"}),
            json!({"resource.exclusions": "[]"}),
        ),
        (
            "invalid",
            "apiGroups that is no list",
            json!({"resource.exclusions": "- {apiGroups: hunter2, kinds: [A]}"}),
            json!({"resource.exclusions": "- {APIGroups: [a], kinds: [1], clusters: }"}),
        ),
        (
            "ignored",
            "Write kinds",
            json!({"resource.inclusions": "- kind: [A]"}),
            json!({"resource.inclusions": "- {kinds: [A], note: hunter2}"}),
        ),
        (
            "invalid",
            "no bare true",
            json!({"resource.compareoptions": "ignoreAggregatedRoles: 'true'"}),
            json!({"resource.compareoptions": "{ignoreAggregatedRoles: true, ignoreResourceStatusField: off}"}),
        ),
        (
            "invalid",
            "values that is no list",
            json!({"globalProjects": "- labelSelector: {matchExpressions: [{values: hunter2}]}"}),
            json!({"globalProjects": "- labelSelector: {matchLabels: {a: 1}}"}),
        ),
        (
            "invalid",
            "ignoreDifferences that is no string",
            json!({"resource.customizations": "Pod: {ignoreDifferences: {jsonPointers: [/a]}}"}),
            json!({"resource.customizations": "Pod: {ignoreDifferences: 'jsonPointers: [/a]'}"}),
        ),
        ("invalid", "no local account", json!({"accounts.ci.enabled": "no"}), json!({"accounts.ci.enabled": "False"})),
        (
            "invalid",
            "in definition 1",
            json!({"resource.customizations.actions.Pod": actions("return hunter2 end")}),
            json!({"resource.customizations.actions.Pod": actions("return hunter2")}),
        ),
    ] {
        let report = install(NEW, wrong, json!({})).report().assert_says(says);
        assert_eq!(faults(&report), [format!("setting-{code}")], "{report}");
        install(NEW, right, json!({})).report().assert_exit(0);
    }
}

#[test]
fn a_key_is_judged_by_the_version_that_runs() {
    let dropped = json!({"repositories": "- url: https://me:hunter2@git.test/a"});
    install(NEW, dropped.clone(), json!({})).report().assert_exit(1).assert_says("Argo CD 3.0 dropped it");
    assert_eq!(install(OLD, dropped, json!({})).report().findings(), [""; 0]);
    install(OLD, json!({"additionalUrls": "[]"}), json!({}))
        .report()
        .assert_exit(0)
        .assert_says("came with Argo CD 2.13");
}

#[test]
fn a_key_that_a_container_takes_is_read_whatever_its_name() {
    let wired =
        "name: server, env: [{name: X, valueFrom: {configMapKeyRef: {name: argocd-cm, key: server.insecure}}}],";
    let saved = install(NEW, json!({"server.insecure": "true"}), json!({})).edit("name: server,", wired);
    assert_eq!(saved.report().findings(), [""; 0]);
}

#[test]
fn broken_lua_names_its_line_and_the_apps_of_its_kind() {
    let report = case(NEW, "setting-invalid").report().assert_says("line 2");
    assert_eq!(report.related("setting-invalid"), ["Application/web"]);
    case(NEW, "setting-invalid").edit("!=", "~=").report().assert_exit(0);
}
