//! Apps of apps.

use argo_testkit::Lab;
use serde_json::json;

use crate::repoint::{REPOINT, await_synced_on, config_map, delete_old, move_to_main, on_old, revision};

#[test]
fn a_self_healing_tree_on_a_deleted_branch_reaches_main_by_the_printed_steps() {
    let lab = Lab::shared();
    let repo = lab.repo("tree");
    let (tree, healing) = (["tree-root", "tree-mid", "tree-leaf"], on_old(json!({"selfHeal": true, "prune": true})));
    repo.put("root/mid.yaml", repo.app("tree-mid", "mid", healing.clone()));
    repo.put("mid/leaf.yaml", repo.app("tree-leaf", "leaf", healing.clone()));
    repo.put("leaf/settings.yaml", config_map("settings")).push("old");
    repo.push("main");
    lab.apply(repo.app("tree-root", "root", healing));
    tree.iter().for_each(|app| drop(lab.await_synced(app)));
    delete_old(lab, &repo, &tree);
    let uids = || (tree.map(|app| lab.app(app)["metadata"]["uid"].clone()), lab.uid("tree", "configmap/settings"));
    let before = uids();

    let from_the_leaf = REPOINT.on(lab, "tree-leaf --from old --to main --dry-run").json().finding("parent-reverts");
    assert_eq!(from_the_leaf["fixes"][0]["command"], "kubectl argo-repoint argocd/tree-root --from old --to main");

    REPOINT.on(lab, "tree-root --from odl --to main --yes").run().assert_exit(2).assert_says("did you mean `old`");
    let the_move = REPOINT.on(lab, "tree-root --from old --to main --yes");
    let refused = the_move.json().assert_exit(1).assert_says("root/mid.yaml").assert_says("mid/leaf.yaml");
    assert_eq!(refused.findings(), ["old-revision-in-git Application/tree-mid"]);
    assert_eq!(revision(lab, "tree-root"), "old");

    let edit = refused.finding("old-revision-in-git")["fixes"][0]["command"].as_str().unwrap().to_owned();
    REPOINT
        .on(lab, edit.strip_prefix("kubectl argo-repoint ").unwrap())
        .args("--yes")
        .in_dir(repo.dir())
        .run()
        .assert_exit(0);
    let commit = repo.push("main");

    let moved = the_move.json().assert_exit(0);
    let report = moved.json();
    assert_eq!(report["plan"].as_array().unwrap().len(), 1, "only the root is patched: {moved}");
    assert_eq!(report["moved"].as_array().unwrap().len(), 3, "{moved}");
    tree.iter().for_each(|app| await_synced_on(lab, app, &commit));
    assert_eq!(uids(), before);
    the_move.run().assert_exit(0).assert_says("Nothing that was selected is on `old`. In use: `main`.");

    REPOINT.on(lab, ["--undo", &moved.journal(), "--yes"]).run().assert_exit(0);
    assert_eq!(tree.map(|app| revision(lab, app)), ["old"; 3]);
    assert_eq!(uids(), before);
}

#[test]
fn a_parent_that_stays_is_judged_by_its_sync_policy() {
    let lab = Lab::shared();
    let repo = lab.repo("parents");
    let ignore =
        json!([{"group": "argoproj.io", "kind": "Application", "jsonPointers": ["/spec/source/targetRevision"]}]);
    let parents = [
        ("heal", json!({"syncPolicy": {"automated": {"selfHeal": true}}})),
        ("auto", json!({})),
        (
            "respect",
            json!({"ignoreDifferences": ignore, "syncPolicy": {"syncOptions": ["RespectIgnoreDifferences=true"]}}),
        ),
    ];
    for (name, _) in &parents {
        repo.put(&format!("{name}/child.yaml"), repo.app(&format!("{name}-child"), "leaf", on_old(json!({}))));
    }
    repo.put("leaf/README", "No manifests.").push("main");
    for (name, spec) in &parents {
        lab.apply(repo.app(name, name, json!({"spec": spec})));
    }
    parents.iter().for_each(|(name, _)| {
        drop((lab.await_synced(name), lab.await_sync_status(&format!("{name}-child"), "Unknown")))
    });

    let (report, _) = move_to_main(lab, &repo).args("--dry-run").assert_capture_replays();
    let expected = [
        "parent-reverts Application/auto-child",
        "parent-reverts Application/heal-child",
        "will-repoint Application/respect-child",
    ];
    assert_eq!(report.findings(), expected);
    move_to_main(lab, &repo).args("--yes").run().assert_exit(1).assert_says("heal/child.yaml");
    assert_eq!(revision(lab, "respect-child"), "old");

    move_to_main(lab, &repo).args("respect-child --yes").run().assert_exit(0);
    let warned = move_to_main(lab, &repo).args("auto-child --yes").json().assert_exit(1);
    assert_eq!(warned.json()["outcome"]["remaining"][0]["code"], "parent-reverts");
    assert_eq!(["auto-child", "respect-child"].map(|app| revision(lab, app)), ["main"; 2]);
}

#[test]
fn a_root_that_declares_itself_moves_only_once_git_agrees() {
    let lab = Lab::shared();
    let repo = lab.repo("itself");
    let root = repo.app("itself", "root", on_old(json!({"selfHeal": true})));
    repo.put("root/root.yaml", &root).push("old");
    repo.push("main");
    lab.apply(&root);
    lab.await_app("itself", "have synced itself", |app| app["status"]["operationState"]["phase"] == "Succeeded");
    assert_eq!(
        move_to_main(lab, &repo).args("--yes").json().assert_exit(1).findings(),
        ["old-revision-in-git Application/itself"]
    );

    let commit = repo.put("root/root.yaml", root.to_string().replace("\"old\"", "\"main\"")).push("main");
    move_to_main(lab, &repo).args("--yes").run().assert_exit(0);
    await_synced_on(lab, "itself", &commit);
}

#[test]
fn what_a_follower_or_its_parent_would_prune_is_at_stake_in_the_patch_of_the_root() {
    let lab = Lab::shared();
    let repo = lab.repo("deep");
    let pruning = on_old(json!({"prune": true}));
    let mut dropped = repo.app("deep-dropped", "dropped", pruning.clone());
    dropped["metadata"]["finalizers"] = json!(["resources-finalizer.argocd.argoproj.io"]);
    let kept = repo.app("deep-kept", "kept", pruning.clone());
    repo.put("root/kept.yaml", &kept).put("kept/a.yaml", config_map("a")).put("kept/data.yaml", config_map("data"));
    repo.put("root/dropped.yaml", dropped).put("dropped/b.yaml", config_map("b")).push("old");
    repo.remove("root/dropped.yaml").remove("dropped/b.yaml").remove("kept/data.yaml");
    repo.put("root/kept.yaml", kept.to_string().replace("\"old\"", "\"main\"")).push("main");
    lab.apply(repo.app("deep-root", "root", pruning));
    ["deep-root", "deep-kept", "deep-dropped"].iter().for_each(|app| drop(lab.await_synced(app)));

    let refused = REPOINT.on(lab, "deep-root --from old --to main --yes").json().assert_exit(1);
    let at_stake = json!([
        "Application argocd/deep-dropped is pruned by Application argocd/deep-root",
        "ConfigMap deep/b is deleted with Application argocd/deep-dropped",
        "ConfigMap deep/data is pruned by Application argocd/deep-kept",
    ]);
    assert_eq!(refused.json()["plan"][0]["atStake"], at_stake, "{refused}");
    assert_eq!(revision(lab, "deep-root"), "old");
}
