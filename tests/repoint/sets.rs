//! ApplicationSets.

use std::sync::Once;

use argo_testkit::{Lab, Repo};
use serde_json::{Value, json};

use crate::{REPOINT, await_synced_on, config_map, delete_old, move_to_main, revision};

fn lab() -> &'static Lab {
    static CONTROLLER: Once = Once::new();
    CONTROLLER.call_once(|| Lab::shared().start("appset"));
    Lab::shared()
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
    let refused = move_to_main(lab, &repo).args("--yes").json().assert_exit(1);
    assert_eq!(refused.related("would-delete-app"), ["Application/dirs-db"]);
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
