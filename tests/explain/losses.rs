//! What a sync by `--fix` would destroy, other than by pruning.

use argo_testkit::{Lab, Repo, await_that};
use serde_json::{Value, json};

use crate::explain::EXPLAIN;
use crate::explain::saved::merged;
use crate::explain::stage::*;

/// Deploys one ConfigMap, and then leaves the syncs to a person.
fn by_hand(lab: &Lab, name: &str, options: &[&str]) -> Repo {
    let repo = deploy(lab, name, &[config_map("settings", "info")], sync_options(options));
    settle(lab, name, "Succeeded", "Synced");
    lab.patch_app(name, json!({"spec": {"syncPolicy": {"automated": null}}}));
    repo
}

fn commit(lab: &Lab, repo: &Repo, name: &str, object: Value) {
    repo.put("app/0.json", object).push("main");
    settle(lab, name, "Succeeded", "OutOfSync");
}

#[test]
fn force_with_replace_in_git_alone_recreates_the_object() {
    let lab = Lab::shared();
    let repo = by_hand(lab, "forced-in-git", &["CreateNamespace=true"]);
    let forced = json!({"metadata": {"annotations": {"argocd.argoproj.io/sync-options": "Force=true,Replace=true"}}});
    commit(lab, &repo, "forced-in-git", merged(config_map("settings", "debug"), forced));
    let uid = lab.uid("forced-in-git", "configmap/settings");

    let refused = EXPLAIN.on(lab, "forced-in-git --fix --yes").json().assert_exit(1).json();
    assert_eq!(refused["plan"][0]["deletes"][0]["name"], "settings");
    assert_eq!(lab.uid("forced-in-git", "configmap/settings"), uid);

    fix(lab, "forced-in-git", "--allow delete");
    assert_ne!(lab.uid("forced-in-git", "configmap/settings"), uid);
}

#[test]
fn force_among_an_apps_options_does_nothing_and_needs_no_consent() {
    let lab = Lab::shared();
    let repo = by_hand(lab, "forced-on-app", &["CreateNamespace=true", "Force=true"]);
    commit(lab, &repo, "forced-on-app", config_map("settings", "debug"));
    let uid = lab.uid("forced-on-app", "configmap/settings");
    fix(lab, "forced-on-app", "");
    assert_eq!(lab.uid("forced-on-app", "configmap/settings"), uid);
}

#[test]
fn syncing_over_a_rollback_needs_consent() {
    let lab = Lab::shared();
    let repo = by_hand(lab, "rolled", &["CreateNamespace=true"]);
    commit(lab, &repo, "rolled", config_map("settings", "debug"));
    fix(lab, "rolled", "");
    // What `argocd app rollback` writes.
    let first = lab.app("rolled")["status"]["history"][0].take();
    let sync = json!({"revision": first["revision"], "source": first["source"], "syncStrategy": {"apply": {}}});
    lab.patch_app("rolled", json!({"operation": {"initiatedBy": {"username": "admin"}, "sync": sync}}));
    let level = || lab.get("rolled", "configmap/settings")["data"]["level"].take();
    await_that("the rollback", || level() == "info");
    settle(lab, "rolled", "Succeeded", "OutOfSync");

    let refused = EXPLAIN.on(lab, "rolled --fix --yes").json().assert_exit(1);
    assert_eq!(refused.findings(), ["auto-sync-off Application/rolled", "rolled-back Application/rolled"]);
    assert_eq!(level(), "info");
    fix(lab, "rolled", "--allow delete");
    assert_eq!(level(), "debug");
}

#[test]
fn a_password_that_a_chart_makes_up_is_not_synced_away() {
    let (lab, name) = (Lab::shared(), "made-up");
    let repo = lab.repo(name);
    let secret = |name, value| {
        format!(
            "apiVersion: v1\nkind: Secret\nmetadata: {{name: {name}}}\nstringData:\n  password: {{{{ {value} }}}}\n"
        )
    };
    repo.put("app/Chart.yaml", "apiVersion: v2\nname: db\nversion: 1.0.0\n");
    repo.put("app/templates/login.yaml", secret("login", "randAlpha 9"));
    repo.put("app/templates/token.yaml", secret("token", "`first`")).push("main");
    lab.apply(repo.app(name, "app", json!({})));
    lab.await_app(name, "be synced once", |app| app["status"]["history"].is_array());
    lab.patch_app(name, json!({"spec": {"syncPolicy": {"automated": null}}}));
    let password = |secret: &str| lab.get(name, &format!("secret/{secret}"))["data"].take();
    let before = [password("login"), password("token")];
    repo.put("app/templates/token.yaml", secret("token", "`second`")).push("main");
    settle(lab, name, "Succeeded", "OutOfSync");

    let report = EXPLAIN.on(lab, [name, "--fix", "--yes"]).json().assert_exit(1);
    for finding in ["unstable-render Secret/login", "git-ahead Secret/token"] {
        assert!(report.findings().iter().any(|it| it == finding), "{report}");
    }
    report
        .assert_says("Secret made-up/login loses its values")
        .assert_never_says("made-up/token loses")
        .assert_says("RespectIgnoreDifferences=true");
    assert_eq!([password("login"), password("token")], before);

    let ignore = |pointers: &[&str]| {
        let rule = json!({"kind": "Secret", "name": "login", "jsonPointers": pointers});
        let policy = json!({"syncOptions": ["RespectIgnoreDifferences=true"]});
        lab.patch_app(name, json!({"spec": {"ignoreDifferences": [rule], "syncPolicy": policy}}));
        settle(lab, name, "Succeeded", "OutOfSync");
    };
    for too_few in ["/metadata/labels", "/data"] {
        ignore(&[too_few]);
        EXPLAIN.on(lab, [name, "--fix", "--yes"]).run().assert_exit(1).assert_says("login loses its values");
    }
    ignore(&["/data", "/stringData"]);
    fix(lab, name, "");
    assert_eq!([password("login") == before[0], password("token") == before[1]], [true, false]);

    repo.put("app/templates/token.yaml", secret("token", "`third`")).push("main");
    ignore(&["/data"]);
    fix(lab, name, "--allow delete");
    assert_ne!(password("login"), before[0]);
}
