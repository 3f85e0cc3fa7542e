//! What real sidecars make Argo CD say, and what doctor makes of it.

use argo_testkit::{Lab, await_that};
use serde_json::json;

use super::{configure, paste, release, report};
use crate::doctor::DOCTOR;

/// A plugin and the app that names it, its `spec`, and the words that show that it has failed.
const PLUGINS: &[(&str, &str, &str)] = &[
    ("sound", "generate: {command: [cat, map.yaml]}", ""),
    ("renamed", "version: v2\ngenerate: {command: [cat, map.yaml]}", "cmp-server plugin"),
    ("picky", "discover: {fileName: '*.sealed'}\ngenerate: {command: [cat, map.yaml]}", "cmp-server plugin"),
    ("toolless", "generate: {command: [sh, -c, decrypt]}", "exit status 127"),
    ("leaky", "generate: {command: [cat, values.yaml]}", "hunter2"),
    ("chatty", "generate: {command: [sh, -c, 'echo working; echo ---; cat map.yaml']}", "cannot unmarshal"),
    ("keyless", "generate: {command: [sh, -c, 'echo no key >&2; exit 3']}", "exit status 3"),
];

#[test]
fn each_failure_of_a_real_sidecar_gets_its_own_code() {
    let lab = &Lab::own();
    let repo = lab.repo("plugins");
    repo.put("app/map.yaml", "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\n")
        .put("app/values.yaml", "tunnel: {id: hunter2}\n")
        .push("main");
    let (mut containers, mut volumes) = (Vec::new(), Vec::new());
    for (name, spec, _) in PLUGINS {
        lab.start_sidecar(name, &configure(lab, name, spec));
        lab.apply(repo.app(name, "app", json!({"spec": {"source": {"plugin": {"name": name}}, "syncPolicy": null}})));
        volumes.push(json!({"name": name, "configMap": {"name": name}}));
        containers.push(json!({"name": name, "image": "a", "volumeMounts": [
            {"name": "plugins", "mountPath": "/home/argocd/cmp-server/plugins"},
            {"name": name, "mountPath": "/home/argocd/cmp-server/config"},
        ]}));
    }
    release(lab, "argocd", &json!({"repoServer": {"extraContainers": containers, "volumes": volumes}}).to_string());
    for (name, _, words) in PLUGINS.iter().filter(|(.., words)| !words.is_empty()) {
        lab.await_condition(name, words);
    }

    // Whether an error has been cached yet depends on how often the controller has tried.
    let found = report(&DOCTOR.on(lab, "--ignore generation-error-cached"));
    let expected = [
        "plaintext-in-status Application/leaky",
        "plugin-command-failed Application/keyless",
        "plugin-discovery-mismatch Application/picky",
        "plugin-name-mismatch Application/renamed",
        "plugin-output-invalid Application/chatty",
        "plugin-output-invalid Application/leaky",
        "plugin-tool-missing Application/toolless",
    ];
    assert_eq!(found.findings(), expected);

    await_that("the error to be cached", || {
        lab.patch_app("toolless", json!({"metadata": {"annotations": {"argocd.argoproj.io/refresh": "normal"}}}));
        lab.app("toolless")["status"]["conditions"].to_string().contains("(cached)")
    });
    let tool = lab.write("cmp-toolless/bin/decrypt", "#!/bin/sh\ncat map.yaml\n");
    lab.run("chmod", ["+x", &tool]);
    // A refresh that is under way would swallow the request for a hard one.
    lab.await_app("toolless", "be refreshed", |app| {
        app["metadata"]["annotations"]["argocd.argoproj.io/refresh"].is_null()
    });
    let cached = report(&DOCTOR.on(lab, ""));
    assert_eq!(cached.finding("plugin-tool-missing")["confidence"], "likely");
    paste(lab, &cached, "generation-error-cached");
    lab.await_sync_status("toolless", "OutOfSync");
}
