//! `--upgrade`, on saved objects.

use serde_json::json;

use crate::doctor::saved::{REPO_SERVER, Saved, app, sound};

fn commands(saved: &Saved, args: &str) -> String {
    let report = saved.report_of(args).json();
    let steps = report["upgrade"]["steps"].as_array().into_iter().flatten();
    steps.filter_map(|step| step["command"].as_str()).collect::<Vec<_>>().join("\n")
}

fn by_tiller() -> Saved {
    sound().edit(
        "component: repo-server,",
        "component: repo-server, app.kubernetes.io/managed-by: Tiller, app.kubernetes.io/instance: old,",
    )
}

#[test]
fn each_method_gets_its_own_commands_after_the_backup() {
    for (saved, right, wrong) in [
        (sound(), "kubectl apply -n argocd --server-side", "helm"),
        (
            sound().by_helm(),
            "helm upgrade cd argo-cd --repo https://argoproj.github.io/argo-helm --version 3.5.0 -n argocd",
            "apply",
        ),
        (by_tiller(), "kubectl argo-adopt --release old -n argocd -f - --dry-run", "apply"),
    ] {
        let commands = commands(&saved, "--upgrade --to v3.5.0");
        assert!(
            commands.starts_with("kubectl argo-backup") && commands.contains(right) && !commands.contains(wrong),
            "{commands}"
        );
    }
}

#[test]
fn without_a_version_nothing_upgrades_to_the_newest_by_accident() {
    assert!(commands(&sound().by_helm(), "--upgrade").contains("--version ${VERSION:?}"));
    sound().run("--upgrade --to latest").run().assert_exit(2).assert_says("such as 10.1.1");
}

#[test]
fn what_would_spoil_an_upgrade_is_reported_only_before_one() {
    let mut leaving = app("leaving", "a", json!(null), json!({}));
    leaving["metadata"]["deletionTimestamp"] = "2026-01-01T00:00:00Z".into();
    let saved = by_tiller()
        .with(leaving)
        .with(app("syncing", "a", json!(null), json!({"operationState": {"phase": "Running"}})))
        .with(app("synced", "a", json!(null), json!({"operationState": {"phase": "Succeeded"}})));
    saved.report().assert_exit(0);
    let expected = [
        "deletion-pending Application/leaving",
        "sync-running Application/syncing",
        &format!("tiller-ownership {REPO_SERVER}"),
    ];
    assert_eq!(saved.report_of("--upgrade").assert_exit(1).findings(), expected);
}

#[test]
fn a_pending_revision_blocks_helm() {
    let labels = json!({"owner": "helm", "name": "cd", "version": "2", "status": "pending-upgrade"});
    let record = json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "sh.helm.release.v1.cd.v2", "namespace": "argocd", "labels": labels}});
    assert_eq!(
        sound().by_helm().with(record).report().findings(),
        ["helm-release-unfinished Secret/sh.helm.release.v1.cd.v2"]
    );
}

#[test]
fn an_install_that_something_else_drives_gets_no_command_that_would_fight_it() {
    let labelled = |label: &str| sound().edit("component: repo-server,", &format!("component: repo-server, {label},"));
    for (saved, method) in [
        (sound().edit("annotations: {}", "ownerReferences: [{kind: ArgoCD, name: cd}]"), "operator"),
        (labelled("app.kubernetes.io/managed-by: Helm"), "rendered-chart"),
        (labelled("helm.toolkit.fluxcd.io/name: cd").by_helm(), "helm"),
    ] {
        assert_eq!(saved.report().assert_exit(0).json()["install"]["method"], method);
        let commands = commands(&saved, "--upgrade");
        assert!(
            commands.lines().all(|command| command.is_empty() || command.starts_with("kubectl argo-")),
            "{commands}"
        );
    }
}
