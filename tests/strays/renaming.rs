//! `--move --as`, judged by the UIDs and generations of the workload.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use argo_testkit::Lab;
use serde_json::json;

use super::STRAYS;
use super::stage::{CASCADE, app_exists, chart_app, stray};

/// That only `name` is left, as the original was, and that it has not synced.
#[track_caller]
fn assert_renamed(lab: &Lab, former: &str, name: &str) {
    lab.refresh(name);
    let app = lab.await_synced(name);
    assert_eq!(app["spec"]["syncPolicy"]["automated"], json!({"prune": true, "selfHeal": true}));
    assert_eq!(app["spec"]["source"]["helm"], json!({"releaseName": former}));
    assert_eq!(app["metadata"]["finalizers"], json!([CASCADE]));
    assert!(
        app["metadata"]["annotations"]["kubectl-argo/move"].is_null() && app["status"]["history"].is_null(),
        "{app}"
    );
    assert!(!app_exists(lab, "argocd", former));
}

#[test]
fn a_rename_and_its_undo_restart_nothing() {
    let lab = Lab::shared();
    chart_app(lab, "rn-web");
    let (before, spec) = (lab.workload("rn-web", true), lab.app("rn-web")["spec"].clone());
    let rename = STRAYS.on(lab, "rn-web --move --as rn-store");

    rename.run().assert_exit(1).assert_says("helm.releaseName: rn-web").assert_says("--move --new-name rn-store --yes");
    let journal = rename.clone().args("--yes").json().assert_exit(0).assert_never_says("NEVER-PRINT").journal();
    assert_renamed(lab, "rn-web", "rn-store");
    assert_eq!(lab.workload("rn-web", true), before);
    rename.args("--yes").run().assert_exit(0).assert_says("nothing to rename");

    STRAYS.on(lab, ["--undo", &journal, "--yes"]).run().assert_exit(0);
    lab.refresh("rn-web");
    let restored = lab.await_synced("rn-web");
    assert_eq!((&restored["spec"], &restored["metadata"]["finalizers"]), (&spec, &json!([CASCADE])));
    assert!(!app_exists(lab, "argocd", "rn-store"));
    assert_eq!(lab.workload("rn-web", true), before);
}

#[test]
fn a_rename_that_is_killed_after_each_write_is_continued_by_the_next_run() {
    let lab = Lab::shared();
    chart_app(lab, "rn-killed");
    let (before, run) = (lab.workload("rn-killed", true), STRAYS.on(lab, "rn-killed --move --as rn-revived --yes"));
    for _ in 0..8 {
        let mut child = run.command().stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
        BufReader::new(child.stderr.take().unwrap())
            .lines()
            .map_while(Result::ok)
            .find(|line| line.starts_with("done"));
        child.kill().unwrap();
        child.wait().unwrap();
    }
    run.run().assert_exit(0);
    assert_renamed(lab, "rn-killed", "rn-revived");
    assert_eq!(lab.workload("rn-killed", true), before);
}

#[test]
fn only_the_charts_among_several_sources_get_a_release_name() {
    let lab = Lab::shared();
    let repo = lab.repo("rn-multi");
    repo.put_chart("app").put("plain/a.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}").push("main");
    let source = |path: &str| json!({"repoURL": repo.url(), "targetRevision": "main", "path": path});
    let mut sources =
        json!([{"repoURL": repo.url(), "targetRevision": "main", "ref": "values"}, source("plain"), source("app")]);
    lab.apply(repo.app("rn-multi", "", json!({"spec": {"source": null, "sources": sources}})));
    lab.await_synced("rn-multi");
    let before = lab.workload("rn-multi", true);

    STRAYS.on(lab, "rn-multi --move --as rn-several --yes").run().assert_exit(0);
    sources[2]["helm"] = json!({"releaseName": "rn-multi"});
    assert_eq!(lab.await_synced("rn-several")["spec"]["sources"], sources);
    assert_eq!(lab.workload("rn-multi", true), before);
}

#[test]
fn whatever_else_hangs_on_the_name_stops_a_rename() {
    let lab = Lab::shared();
    let repo = chart_app(lab, "rn-bound");
    let before = lab.workload("rn-bound", false);
    let refused =
        |reason| STRAYS.on(lab, "rn-bound --move --as rn-free --yes").run().assert_exit(1).assert_says(reason);
    let change = |patch| {
        lab.patch_app("rn-bound", patch);
        lab.refresh("rn-bound");
        lab.await_synced("rn-bound");
    };

    change(json!({"spec": {"source": {"helm": {"parameters": [{"name": "unused", "value": "$ARGOCD_APP_NAME"}]}}}}));
    refused("uses $ARGOCD_APP_NAME");

    let window = json!({"kind": "deny", "schedule": "0 0 1 1 *", "duration": "1m", "applications": ["rn-b*"]});
    let spec =
        json!({"sourceRepos": ["*"], "destinations": [{"server": "*", "namespace": "*"}], "syncWindows": [window]});
    let metadata = json!({"name": "rn-bound", "namespace": "argocd"});
    lab.apply(json!({"apiVersion": "argoproj.io/v1alpha1", "kind": "AppProject", "metadata": metadata, "spec": spec}));
    change(json!({"spec": {"project": "rn-bound", "source": {"helm": null}}}));
    refused("would escape a sync window");

    repo.put("app/.argocd-source-rn-bound.yaml", "helm: {parameters: [{name: unused, value: a}]}").push("main");
    change(json!({"spec": {"project": "default"}}));
    refused("takes settings from app/.argocd-source-rn-bound.yaml");

    repo.remove("app/.argocd-source-rn-bound.yaml").push("main");
    lab.apply(repo.app("rn-free", "none", json!({"spec": {"syncPolicy": null}})));
    refused("There already is an Application argocd/rn-free");
    assert_eq!(lab.workload("rn-bound", false), before);
}

#[test]
fn a_chart_that_makes_up_a_password_is_renamed_only_once_that_is_ignored() {
    let lab = Lab::shared();
    let repo = lab.repo("rn-random");
    let secret = |metadata| {
        format!(
            "apiVersion: v1\nkind: Secret\nmetadata: {metadata}\ndata:\n  password: {{{{ randAlphaNum 9 | b64enc }}}}\n"
        )
    };
    repo.put_chart("app").put("app/templates/login.yaml", secret("{name: login}"));
    repo.put("app/templates/test.yaml", secret("{name: probe, annotations: {helm.sh/hook: test}}")).push("main");
    lab.apply(stray(&repo, "argocd", "rn-random"));
    lab.await_app("rn-random", "be synced once", |app| app["status"]["history"].is_array());
    lab.await_synced("rn-random");
    let state = || (lab.workload("rn-random", true), lab.get("rn-random", "secret/login")["data"].clone());
    let (before, rename) = (state(), STRAYS.on(lab, "rn-random --move --as rn-steady --yes"));

    rename.run().assert_exit(1).assert_says("gives Secret rn-random/login other values");
    assert!(app_exists(lab, "argocd", "rn-random") && !app_exists(lab, "argocd", "rn-steady"));

    let rule = json!({"kind": "Secret", "name": "login", "jsonPointers": ["/data/password"]});
    lab.patch_app("rn-random", json!({"spec": {"ignoreDifferences": [rule]}}));
    lab.refresh("rn-random");
    lab.await_synced("rn-random");
    let journal = rename.json().assert_exit(0).journal();
    assert_renamed(lab, "rn-random", "rn-steady");
    assert_eq!(state(), before);

    // The password is ignored and nothing else differs, so no sync starts that would replace it.
    STRAYS.on(lab, ["--undo", &journal, "--yes"]).run().assert_exit(0);
    lab.refresh("rn-random");
    lab.await_synced("rn-random");
    assert_eq!(state(), before);
}

#[test]
fn a_hook_is_neither_run_again_nor_said_to_be() {
    let lab = Lab::shared();
    let repo = lab.repo("rn-hooked");
    let hook =
        "{apiVersion: v1, kind: ConfigMap, metadata: {name: hook, annotations: {argocd.argoproj.io/hook: PreSync}}}";
    repo.put("app/a.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}")
        .put("app/hook.yaml", hook)
        .push("main");
    lab.apply(stray(&repo, "argocd", "rn-hooked"));
    lab.await_app("rn-hooked", "be synced once", |app| app["status"]["history"].is_array());
    lab.await_synced("rn-hooked");
    let uid = lab.uid("rn-hooked", "configmap/hook");

    let renamed = STRAYS.on(lab, "rn-hooked --move --as rn-quiet --yes").json().assert_exit(0);
    let journal = renamed.assert_never_says("is run again").journal();
    STRAYS.on(lab, ["--undo", &journal, "--yes"]).run().assert_exit(0).assert_never_says("is run again");
    lab.refresh("rn-hooked");
    assert_eq!(lab.uid("rn-hooked", "configmap/hook"), uid);
}

#[test]
fn a_declared_app_is_left_to_the_file_that_is_named() {
    let lab = Lab::shared();
    let repo = lab.repo("rn-parent");
    repo.put_chart("app").put("root/teams.yaml", stray(&repo, "argocd", "rn-child")).push("main");
    lab.apply(repo.app("rn-parent", "root", json!({})));
    lab.await_synced("rn-parent");

    for job in ["--move --as rn-other", "--remove --allow orphan"] {
        let refused = STRAYS.on(lab, format!("rn-child {job} --yes")).run().assert_exit(1);
        refused.assert_says("Edit root/teams.yaml of").assert_says("a prune DELETES its workload");
    }
    assert!(app_exists(lab, "argocd", "rn-child") && !app_exists(lab, "argocd", "rn-other"));
}

#[test]
fn as_still_impersonates_anywhere_but_straight_after_move() {
    let lab = Lab::shared();
    for arguments in ["--as nobody web --move", "web --move --yes --as nobody", "web --move --as system:nobody"] {
        STRAYS.on(lab, arguments).run().assert_says("nobody").assert_never_says("rename");
    }
    STRAYS.offline("web --move --as Not_A_Name").run().assert_exit(2).assert_says("only lower-case letters");
    STRAYS.offline("--all --move --as web").run().assert_exit(2);
}

#[cfg(feature = "backup")]
#[test]
fn an_older_backup_does_not_bring_the_former_name_back_to_fight_the_new() {
    let lab = Lab::own();
    chart_app(&lab, "former");
    let file = lab.dir().join("backup").display().to_string();
    crate::backup::BACKUP.on(&lab, ["create", &file]).run().assert_exit(0);
    STRAYS.on(&lab, "former --move --as latter --yes").run().assert_exit(0);

    let restore = crate::backup::BACKUP.on(&lab, ["restore", &file, "former", "--yes"]);
    restore.run().assert_exit(1).assert_says("latter shares its resources with Application argocd/former");
    assert!(!app_exists(&lab, "argocd", "former"));
    STRAYS.on(&lab, "latter --remove --allow orphan --yes").run().assert_exit(0);
    restore.run().assert_exit(0);
}
