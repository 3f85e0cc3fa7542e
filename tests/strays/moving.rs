//! `--move`, judged by what is left in the cluster.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use argo_testkit::Lab;
use serde_json::json;

use crate::strays::STRAYS;
use crate::strays::stage::{CASCADE, app_exists, identity, lab, owner, stray, workload};

#[track_caller]
fn assert_at_home(lab: &Lab, name: &str) {
    let app = lab.await_synced(name);
    assert_eq!(app["spec"]["syncPolicy"]["automated"], json!({"prune": true, "selfHeal": true}));
    assert_eq!(app["metadata"]["finalizers"], json!([CASCADE]));
    assert!(app["metadata"]["annotations"]["kubectl-argo/move"].is_null(), "{app}");
    assert_eq!(owner(lab, name), name);
    assert!(!app_exists(lab, "team-a", name));
}

#[test]
fn a_move_and_its_undo_leave_the_workload_as_it_was() {
    let lab = lab();
    let (before, original) = (identity(lab, "moved"), lab.app("team-a/moved"));
    STRAYS.on(lab, "team-a/moved --move").run().assert_exit(1).assert_says("Nothing was changed");
    STRAYS.on(lab, "team-a/moved --move --yes --dry-run").run().assert_says("Mark Deployment moved/web");
    assert!(!app_exists(lab, "argocd", "moved"));

    let journal = STRAYS.on(lab, "moved --move --yes").json().assert_exit(0).assert_never_says("NEVER-PRINT").journal();
    assert_at_home(lab, "moved");
    assert_eq!(identity(lab, "moved"), before);
    assert!(!std::fs::read_to_string(&journal).unwrap().contains("NEVER-PRINT"));
    STRAYS.on(lab, "team-a/moved --move --yes").run().assert_exit(0).assert_says("already");

    STRAYS.on(lab, ["--undo", &journal, "--yes"]).run().assert_exit(0);
    let restored = lab.app("team-a/moved");
    assert_eq!((&restored["spec"], &restored["status"]), (&original["spec"], &original["status"]));
    assert_eq!(restored["metadata"]["finalizers"], json!([CASCADE]));
    assert!(!app_exists(lab, "argocd", "moved"));
    assert_eq!((identity(lab, "moved"), owner(lab, "moved")), (before, "team-a_moved".to_owned()));
}

#[test]
fn a_move_stops_before_deploying_what_git_has_gained() {
    let lab = lab();
    let before = identity(lab, "outdated");
    STRAYS
        .on(lab, "team-a/outdated --move --yes")
        .run()
        .assert_exit(1)
        .assert_says("would create or change Deployment outdated/web");
    assert!(lab.app("outdated")["spec"]["syncPolicy"]["automated"].is_null());
    assert_eq!(identity(lab, "outdated"), before);
    assert!(STRAYS.on(lab, "outdated").json().findings().contains(&"move-unfinished Application/outdated".to_owned()));

    lab.patch_app("outdated", json!({"operation": {"sync": {}}}));
    lab.await_synced("outdated");
    STRAYS.on(lab, "outdated --move --yes").run().assert_exit(0);
    assert_at_home(lab, "outdated");
}

#[test]
fn a_move_that_is_killed_after_each_write_is_continued_by_the_next_run() {
    let lab = lab();
    let before = identity(lab, "killed");
    let run = STRAYS.on(lab, "team-a/killed --move --yes");
    for _ in 0..5 {
        let mut child = run.command().stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
        let mut progress = BufReader::new(child.stderr.take().unwrap()).lines().map_while(Result::ok);
        progress.find(|line| line.starts_with("done"));
        child.kill().unwrap();
        child.wait().unwrap();
        assert_eq!(identity(lab, "killed"), before);
    }
    run.run().assert_exit(0);
    assert_at_home(lab, "killed");
    assert_eq!(identity(lab, "killed"), before);
}

#[test]
fn a_user_without_access_to_the_destination_moves_by_sync() {
    let lab = lab();
    let before = identity(lab, "by-sync");
    let rules = json!([
        {"apiGroups": ["argoproj.io"], "resources": ["*"], "verbs": ["get", "list", "create", "patch", "delete"]},
        {"apiGroups": ["", "apps"], "resources": ["configmaps", "deployments", "statefulsets"], "verbs": ["list"]},
    ]);
    let user = lab.user("argo-admin", None, rules);
    let run = |flags: &str| STRAYS.on(lab, format!("team-a/by-sync --move --yes {flags}")).kubeconfig(&user).run();
    run("").assert_exit(1).assert_says("cannot be handed over").assert_says("--by-sync");
    run("--by-sync").assert_exit(1).assert_says("--allow delete");
    assert!(!app_exists(lab, "argocd", "by-sync"));
    run("--by-sync --allow delete").assert_exit(0);
    assert_at_home(lab, "by-sync");
    assert_eq!(identity(lab, "by-sync"), before);
}

#[test]
fn a_namesake_is_never_overwritten() {
    let lab = lab();
    let repo = workload(lab, "twice");
    let mut copy = stray(&repo, "team-a", "twice");
    copy["spec"]["source"]["targetRevision"] = json!("release");
    copy["spec"]["info"][0]["value"] = json!("NEVER-PRINT-EITHER");
    lab.apply(copy);
    lab.apply(stray(&repo, "argocd", "twice"));
    lab.await_synced("twice");
    let refused = STRAYS.on(lab, "team-a/twice --move --yes").run().assert_exit(1).assert_never_says("NEVER-PRINT");
    refused.assert_says("would overwrite").assert_says(r#"spec.source.targetRevision: "release" here, "main" there"#);

    STRAYS.on(lab, "team-a/twice --remove --yes").run().assert_exit(0);
    assert!(!app_exists(lab, "team-a", "twice"));
    assert_eq!(lab.app("twice")["spec"]["source"]["targetRevision"], "main");
    assert_eq!(owner(lab, "twice"), "twice");
}

#[test]
fn a_declared_stray_is_left_to_git() {
    let lab = lab();
    let repo = workload(lab, "declared");
    repo.put("root/child.yaml", stray(&repo, "team-a", "declared-child")).push("main");
    lab.apply(repo.app("declared", "root", json!({})));
    lab.await_synced("declared");
    let refused = STRAYS.on(lab, "team-a/declared-child --move --yes").run().assert_exit(1);
    refused
        .assert_says("Refused: Application argocd/declared declares")
        .assert_says("metadata.namespace to argocd in root/");
    STRAYS.on(lab, "team-a/declared-child --remove --yes").run().assert_exit(1).assert_says("would put it back");
    assert!(app_exists(lab, "team-a", "declared-child") && !app_exists(lab, "argocd", "declared-child"));
}

#[test]
fn a_project_a_set_and_a_new_app_move_together_and_deploy_nothing() {
    let lab = lab();
    lab.namespace("tenant");
    let object = |kind: &str, spec| {
        let metadata = json!({"name": "tenant", "namespace": "tenant"});
        json!({"apiVersion": "argoproj.io/v1alpha1", "kind": kind, "metadata": metadata, "spec": spec})
    };
    lab.apply(object(
        "AppProject",
        json!({"sourceRepos": ["*"], "destinations": [{"server": "*", "namespace": "tenant"}]}),
    ));
    let mut app = stray(&workload(lab, "tenant"), "tenant", "tenant");
    app["spec"]["project"] = json!("tenant");
    lab.apply(object("ApplicationSet", json!({"generators": [], "template": {"metadata": {}, "spec": app["spec"]}})));
    lab.apply(app);

    let report = STRAYS.on(lab, "-n tenant --all --move --yes").run().assert_exit(1);
    report
        .assert_says("grants real permissions")
        .assert_says("would create or change ConfigMap tenant/settings and Deployment");
    for kind in ["applications", "applicationsets", "appprojects"] {
        let object = format!("{kind}.argoproj.io/tenant");
        assert!(lab.exists("argocd", &object) && !lab.exists("tenant", &object), "{kind}");
    }
    assert!(
        lab.get("argocd", "applicationsets.argoproj.io/tenant")["spec"]["template"]["spec"]["syncPolicy"]["automated"]
            .is_null()
    );
    assert!(!lab.exists("tenant", "deployments.apps/web"));
}
