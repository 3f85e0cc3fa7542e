//! Config management plugins, on saved objects.

use serde_json::json;

use crate::doctor::first_causes;
use crate::doctor::saved::{NO_SOCKET, REPO_SERVER, app, failed, not_found, sound, waiting};

const VERSION: &str = "      version: v1.0\n";
const DISCOVERING: &str = "      version: v1.0\n      discover: {fileName: '*.enc'}\n";
const CONFIG_MOUNT: &str = "mountPath: /home/argocd/cmp-server/config/plugin.yaml, subPath: sops.yaml}";
const LOGS: &str = "        - {name: logs,";

#[test]
fn one_message_is_told_apart_by_the_wiring() {
    let missing = format!("plugin-sidecar-missing {REPO_SERVER}");
    let down = format!("plugin-sidecar-down {REPO_SERVER}");
    for (config, plugin, dial, expected) in [
        (VERSION, "helmfile", NO_SOCKET, missing.as_str()),
        (VERSION, "sops-age", NO_SOCKET, &missing),
        (VERSION, "sops", NO_SOCKET, "plugin-name-mismatch Application/vault"),
        ("", "sops-v1.0", NO_SOCKET, "plugin-name-mismatch Application/vault"),
        (DISCOVERING, "sops-v1.0", None, "plugin-discovery-mismatch Application/vault"),
        (DISCOVERING, "sops-v1.0", Some("connection refused"), &down),
        (VERSION, "sops-v1.0", None, &down),
    ] {
        assert_eq!(
            sound().edit(VERSION, config).with(not_found(plugin, dial)).report().findings(),
            [expected],
            "{plugin}"
        );
    }
}

#[test]
fn an_app_that_relies_on_discovery_is_shown_the_rules() {
    let error = "plugin sidecar failed. could not find plugin supporting the given repository";
    let report = sound().edit(VERSION, DISCOVERING).with(app("vault", "vault", json!({}), failed(error))).report();
    assert_eq!(report.assert_says("*.enc").findings(), ["plugin-discovery-mismatch Application/vault"]);
}

#[test]
fn a_sidecar_that_the_cache_hides_is_a_warning_unless_an_image_may_hold_it() {
    let synced = || app("vault", "vault", json!({"name": "helmfile"}), json!({"sync": {"status": "Synced"}}));
    assert_eq!(sound().with(synced()).report().finding("plugin-sidecar-missing")["severity"], "warning");

    let baked = sound().edit(CONFIG_MOUNT, "mountPath: /unused}").with(synced());
    assert_eq!(baked.report().assert_exit(0).findings(), ["plugin-config-unused ConfigMap/argocd-cmp-cm"]);
}

#[test]
fn a_configuration_is_followed_through_items_projections_and_flags() {
    let volume = "{name: config, configMap: {name: argocd-cmp-cm}}";
    let source = "configMap: {name: argocd-cmp-cm, items: [{key: sops.yaml, path: plugin.yaml}]}";
    for volume_source in [source.to_owned(), format!("projected: {{sources: [{{{source}}}]}}")] {
        let saved = sound()
            .edit(volume, &format!("{{name: config, {volume_source}}}"))
            .edit(CONFIG_MOUNT, "mountPath: /etc/cmp}")
            .edit(
                "command: [/var/run/argocd/argocd-cmp-server]",
                "args: [sh, -c, 'exec /var/run/argocd/argocd-cmp-server --config-dir-path /etc/cmp/']",
            );
        let report = saved.report().assert_exit(0);
        assert_eq!(report.json()["install"]["plugins"][0]["name"], "sops-v1.0");
    }
}

#[test]
fn a_configuration_that_stops_the_sidecar_is_the_first_cause() {
    for (old, new, reason) in [
        ("version: v1.0", "version: 1.0", "spec.version needs quotes"),
        ("kind: ConfigManagementPlugin", "kind: Plugin", "kind is not"),
        ("generate: {command:", "generate: {args:", "spec.generate.command is not set"),
        ("      name: sops\n", "      name: [\n", "not valid YAML"),
        ("subPath: sops.yaml", "subPath: plugin.yaml", "has no key plugin.yaml"),
    ] {
        let report = sound().edit(old, new).with(not_found("sops-v1.0", NO_SOCKET)).report().assert_says(reason);
        assert_eq!(first_causes(&report), ["plugin-config-invalid"], "{report}");
        assert!(report.related("plugin-config-invalid").contains(&"Application/vault".to_owned()));
    }
}

#[test]
fn a_second_version_renames_the_plugin() {
    let saved =
        sound().edit(VERSION, "      version: v1.0\n      version: v2\n").with(not_found("sops-v1.0", NO_SOCKET));
    let report = saved.report().assert_says("sops-v2");
    assert_eq!(
        report.findings(),
        ["plugin-config-duplicate-key ConfigMap/argocd-cmp-cm", "plugin-name-mismatch Application/vault"]
    );
    assert_eq!(first_causes(&report), ["plugin-config-duplicate-key"]);
}

#[test]
fn each_miswired_volume_is_named() {
    let second =
        "        - {name: twin, command: [argocd-cmp-server], volumeMounts: [{name: sops-tmp, mountPath: /tmp},
             {name: plugins, mountPath: /home/argocd/cmp-server/plugins}]}\n        - {name: logs,";
    for (old, new, code) in [
        (
            "{name: var-files, mountPath: /var/run/argocd} # binary",
            "{name: tools, mountPath: /tools}",
            "sidecar-volume-missing",
        ),
        (
            "{name: plugins, mountPath: /home/argocd/cmp-server/plugins}",
            "{name: tools, mountPath: /home/argocd/cmp-server/plugins}",
            "sidecar-volume-missing",
        ),
        (
            "{name: KEY, value: hunter2}]\n",
            "{name: ARGOCD_PLUGINSOCKFILEPATH, value: /tmp}]\n",
            "sidecar-volume-missing",
        ),
        ("{name: sops-tmp, mountPath: /tmp}", "{name: tmp, mountPath: /tmp}", "sidecar-shared-tmp"),
        (LOGS, second, "sidecar-shared-tmp"),
    ] {
        assert_eq!(sound().edit(old, new).report().findings(), [format!("{code} {REPO_SERVER}")], "{new}");
    }
    let apart = sound().edit("{name: sops-tmp, mountPath: /tmp}", "{name: tmp, mountPath: /tmp, subPath: sops}");
    apart.report().assert_exit(0);
}

#[test]
fn a_root_image_explains_the_silent_sidecar() {
    let refusal = "container has runAsNonRoot and image will run as root (pod: \"a\", container: sops)";
    let saved = sound().status(json!([waiting("sops", "CreateContainerConfigError", refusal)]));
    let report = saved.with(not_found("sops-v1.0", NO_SOCKET)).report().assert_says("runAsUser");
    assert_eq!(first_causes(&report), ["sidecar-user-invalid"]);
}

#[test]
fn a_tool_written_outside_any_volume_explains_the_missing_tool() {
    let script = "cp /usr/local/bin/decrypt /custom-tools/";
    let error = "plugin sidecar failed. error generating manifests: `sh -c x hunter2` failed exit status 127: sh: 1: decrypt: not found";
    let saved = sound().edit(script, "wget -O /usr/bin/decrypt http://tools.test/a");
    let report = saved.with(app("vault", "vault", json!({"name": "sops-v1.0"}), failed(error))).report();
    assert_eq!(
        report.findings(),
        [format!("init-target-unwritable {REPO_SERVER}"), "plugin-tool-missing Application/vault".into()]
    );
    assert_eq!(first_causes(&report), ["init-target-unwritable"]);

    let handed_on = sound().edit(script, &format!("mv a /usr/local/bin/decrypt && {script}"));
    handed_on.edit("securityContext: {runAsNonRoot: true}", "securityContext: {}").report().assert_exit(0);
}

#[test]
fn a_document_quoted_by_an_old_sync_is_still_reported() {
    let message = "ComparisonError: plugin sidecar failed. Object 'Kind' is missing in '{\"a\":\"hunter2\"}'";
    let status = json!({"sync": {"status": "Synced"}, "operationState": {"phase": "Error", "message": message}});
    let report = sound().with(app("vault", "vault", json!({"name": "sops-v1.0"}), status)).report();
    assert_eq!(report.findings(), ["plaintext-in-status Application/vault"]);
}
