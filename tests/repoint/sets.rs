//! ApplicationSets.

use argo_testkit::{Lab, Repo};
use serde_json::{Value, json};

use crate::repoint::{REPOINT, await_synced_on, config_map, delete_old, move_to_main, on_old, revision};

fn lab() -> &'static Lab {
    Lab::shared().with_sets()
}

/// A set whose Applications are called `NAME-SUFFIX`.
fn set(repo: &Repo, name: &str, generator: Value, [suffix, path, revision]: [&str; 3]) -> Value {
    let app = repo.app("", path, json!({"spec": {"source": {"targetRevision": revision}}}));
    let template = json!({"metadata": {"name": format!("{name}-{suffix}")}, "spec": app["spec"]});
    json!({
        "apiVersion": "argoproj.io/v1alpha1",
        "kind": "ApplicationSet",
        "metadata": {"name": name, "namespace": "argocd"},
        "spec": {"generators": [generator], "template": template},
    })
}

#[test]
fn a_set_moves_with_its_generator_once_that_deletes_nothing() {
    let lab = lab();
    let repo = lab.repo("dirs");
    let apps = ["dirs-db", "dirs-web"];
    repo.put("apps/web/a.yaml", config_map("web")).push("main");
    repo.put("apps/db/a.yaml", config_map("db")).push("old");
    let generator = json!({"git": {"repoURL": repo.url(), "revision": "old", "directories": [{"path": "apps/*"}]}});
    lab.apply(set(&repo, "dirs", generator, ["{{path.basename}}", "{{path}}", "old"]));
    apps.iter().for_each(|app| drop(lab.await_synced(app)));
    delete_old(lab, &repo, &apps);
    let uid = lab.uid("dirs", "configmap/db");

    move_to_main(lab, &repo)
        .args("dirs-web --yes")
        .run()
        .assert_exit(1)
        .assert_says("kubectl argo-repoint argocd/dirs");
    let refused = move_to_main(lab, &repo).args("--yes --allow delete").json().assert_exit(1);
    assert_eq!(refused.related("would-delete-app"), ["Application/dirs-db", "ConfigMap/db"]);
    assert_eq!(revision(lab, "dirs-web"), "old");

    // Merging and moving at once is what a stale cache of refs would turn into a deletion.
    let commit = repo.push("main");
    let moved = move_to_main(lab, &repo).args("dirs --yes").json().assert_exit(0);
    assert_eq!(moved.findings(), ["appset-owned Application/dirs-db", "will-repoint ApplicationSet/dirs"]);
    apps.iter().for_each(|app| await_synced_on(lab, app, &commit));
    assert_eq!(lab.uid("dirs", "configmap/db"), uid);

    REPOINT.on(lab, ["--undo", &moved.journal(), "--yes"]).run().assert_exit(0);
    assert_eq!(
        lab.get("argocd", "applicationsets.argoproj.io/dirs")["spec"]["generators"][0]["git"]["revision"],
        "old"
    );
    assert_eq!(apps.map(|app| revision(lab, app)), ["old"; 2]);
}

#[test]
fn a_file_generator_in_a_matrix_is_evaluated_too() {
    let lab = lab();
    let repo = lab.repo("matrix");
    repo.put("app/README", "No manifests.")
        .put("teams/a/team.json", json!({"team": {"name": "shop"}, "token": "NEVER-PRINT"}))
        .push("main");
    repo.put("teams/b/team.json", json!({"team": {"name": "data"}})).push("old");
    let git = json!({"git": {"repoURL": repo.url(), "revision": "old", "files": [{"path": "teams/*/team.json"}]}});
    let generator = json!({"matrix": {"generators": [git, {"list": {"elements": [{"stage": "dev"}]}}]}});
    let mut set = set(&repo, "matrix", generator, ["{{.stage}}-{{.team.name}}", "app", "main"]);
    set["spec"]["goTemplate"] = json!(true);
    lab.apply(set);
    lab.await_synced("matrix-dev-data");
    lab.await_synced("matrix-dev-shop");

    let (report, capture) = move_to_main(lab, &repo).args("--dry-run").assert_capture_replays();
    assert_eq!(report.related("would-delete-app"), ["Application/matrix-dev-data"]);
    assert!(!capture.contains("NEVER-PRINT"));
}

#[test]
fn a_file_that_differs_can_deselect_redirect_or_hold_back_its_application() {
    let lab = lab();
    let repo = lab.repo("files");
    let put = |name: &str, [live, folder, branch]: [&str; 3]| {
        repo.put(&format!("{name}.json"), json!({"name": name, "live": live, "folder": folder, "branch": branch}))
    };
    repo.put("full/a.yaml", config_map("data")).put("bare/README", "No manifests.");
    put("retired", ["yes", "bare", "old"]);
    put("stale", ["yes", "bare", "old"]);
    put("shrunk", ["yes", "full", "old"]).push("old");
    put("retired", ["no", "bare", "main"]);
    put("shrunk", ["yes", "bare", "main"]).push("main");
    let git = json!({"repoURL": repo.url(), "revision": "old", "files": [{"path": "*.json"}]});
    let generator = json!({"git": git, "selector": {"matchLabels": {"live": "yes"}}});
    let mut set = set(&repo, "files", generator, ["{{name}}", "{{folder}}", "{{branch}}"]);
    set["spec"]["template"]["spec"]["syncPolicy"]["automated"] = json!({"prune": true, "allowEmpty": true});
    lab.apply(set);
    ["files-retired", "files-stale", "files-shrunk"].iter().for_each(|app| drop(lab.await_synced(app)));

    let (report, _) = move_to_main(lab, &repo).args("--dry-run").assert_capture_replays();
    assert_eq!(report.related("would-delete-app"), ["Application/files-retired"]);
    assert_eq!(report.related("would-prune"), ["ConfigMap/data"]);
    report.assert_says("generates files-stale, and would undo a patch");
}

#[test]
fn a_child_that_is_not_on_the_old_revision_is_previewed_as_its_parent_will_write_it() {
    let lab = lab();
    let repo = lab.repo("other");
    repo.put("leaf/a.yaml", config_map("a")).put("bare/README", "No manifests.").push("v1");
    repo.put("leaf/data.yaml", config_map("data"));
    for (branch, pin, elements) in [("old", "v2", json!([{"n": "a"}, {"n": "b"}])), ("main", "v1", json!([{"n": "a"}]))]
    {
        let pinned = json!({"spec": {"source": {"targetRevision": pin}, "syncPolicy": {"automated": {"prune": true}}}});
        repo.put("root/pinned.yaml", repo.app("other-pinned", "leaf", pinned));
        repo.put(
            "root/set.yaml",
            set(&repo, "other", json!({"list": {"elements": elements}}), ["{{n}}", "bare", "v1"]),
        );
        repo.push(branch);
    }
    repo.push("v2");
    lab.apply(repo.app("other-root", "root", on_old(json!({}))));
    ["other-root", "other-pinned", "other-a", "other-b"].iter().for_each(|app| drop(lab.await_synced(app)));

    let refused = REPOINT.on(lab, "other-root --from old --to main --yes").json().assert_exit(1);
    assert_eq!(refused.related("would-prune"), ["ConfigMap/data"]);
    assert_eq!(refused.related("would-delete-app"), ["Application/other-b"]);
    assert_eq!(revision(lab, "other-root"), "old");
}

#[test]
fn an_expression_stays_and_the_element_behind_it_moves_on_request() {
    let lab = lab();
    let repo = lab.repo("list");
    let commit = repo.put("app/README", "No manifests.").push("main");
    let generator = json!({"list": {"elements": [{"name": "a", "branch": "old"}]}});
    lab.apply(set(&repo, "list", generator, ["{{name}}", "app", "{{branch}}"]));
    lab.await_sync_status("list-a", "Unknown");

    move_to_main(lab, &repo)
        .args("--yes")
        .run()
        .assert_exit(1)
        .assert_says("spec.generators[0].list.elements[0].branch");
    move_to_main(lab, &repo).args("--yes --include-values").run().assert_exit(0);
    await_synced_on(lab, "list-a", &commit);
    let template = &lab.get("argocd", "applicationsets.argoproj.io/list")["spec"]["template"];
    assert_eq!(template["spec"]["source"]["targetRevision"], "{{branch}}");
}

#[test]
fn a_set_that_never_updates_has_its_applications_patched_as_well() {
    let lab = lab();
    let repo = lab.repo("once");
    let commit = repo.put("app/README", "No manifests.").push("main");
    let mut set = set(&repo, "once", json!({"list": {"elements": [{"name": "a"}]}}), ["{{name}}", "app", "old"]);
    set["spec"]["syncPolicy"] = json!({"applicationsSync": "create-only"});
    lab.apply(set);
    lab.await_sync_status("once-a", "Unknown");

    let moved = move_to_main(lab, &repo).args("--yes").json().assert_exit(0);
    assert_eq!(moved.findings(), ["will-repoint ApplicationSet/once"]);
    await_synced_on(lab, "once-a", &commit);
}

#[test]
fn a_star_stays_in_its_folder_under_the_new_globbing() {
    let lab = Lab::own();
    lab.start("appset --enable-new-git-file-globbing");
    let params = json!({"applicationsetcontroller.enable.new.git.file.globbing": "true"});
    lab.patch("argocd", "configmap/argocd-cmd-params-cm", json!({"data": params}));
    let (repo, team) = (lab.repo("globbed"), json!({"team": "data"}));
    repo.put("app/README", "No manifests.").put("teams/shop.json", json!({"team": "shop"}));
    repo.put("teams/data.json", &team).push("old");
    repo.remove("teams/data.json").put("teams/eu/data.json", &team).push("main");
    let git = json!({"git": {"repoURL": repo.url(), "revision": "old", "files": [{"path": "teams/*.json"}]}});
    lab.apply(set(&repo, "globbed", git.clone(), ["{{team}}", "app", "main"]));
    lab.await_synced("globbed-data");

    let refused = move_to_main(&lab, &repo).args("--yes").json().assert_exit(1);
    assert_eq!(refused.related("would-delete-app"), ["Application/globbed-data"]);

    let mut moved = git;
    moved["git"]["revision"] = "main".into();
    lab.apply(set(&repo, "globbed", moved, ["{{team}}", "app", "main"]));
    lab.await_gone("argocd", "applications.argoproj.io/globbed-data");
}
