//! `--from-repo` and `--to-repo`, on the cluster and in files.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;

use argo_testkit::{Lab, Repo, Run};
use serde_json::json;

use super::{REPOINT, config_map, project, pruning, without_renderers};
use crate::codes::assert_block;

/// A second repository with the history of the first.
fn mirror(lab: &Lab, old: &Repo, name: &str) -> Repo {
    let new = lab.repo(name);
    new.git(["pull", old.url(), "main"]);
    new.push("main");
    new
}

fn the_move(lab: &Lab, old: &Repo, new: &str) -> Run {
    REPOINT.on(lab, ["--from-repo", old.url(), "--to-repo", new])
}

#[track_caller]
fn await_synced_from(lab: &Lab, app: &str, repo: &Repo) {
    lab.await_app(app, "be compared with that repository", |app| {
        app["status"]["sync"]["comparedTo"]["source"]["repoURL"] == repo.url()
    });
    lab.await_synced(app);
}

#[test]
fn a_chart_moves_to_a_mirror_and_back_with_its_workload_untouched() {
    let lab = Lab::shared();
    let old = lab.repo("mr-chart");
    old.put_chart("app").push("main");
    lab.apply(old.app("mr-chart", "app", pruning()));
    lab.await_synced("mr-chart");
    let (before, new) = (lab.workload("mr-chart", false), mirror(lab, &old, "mr-chart-new"));

    // The commit is the same, so the chart need not even be rendered.
    let moved = without_renderers(lab, the_move(lab, &old, new.url())).args("--yes").json().assert_exit(0);
    assert_eq!(moved.findings(), ["will-repoint Application/mr-chart"]);
    await_synced_from(lab, "mr-chart", &new);
    assert_eq!(lab.workload("mr-chart", false), before);
    the_move(lab, &old, new.url()).args("--yes").run().assert_exit(0).assert_says("Nothing that was selected is on");

    REPOINT.on(lab, ["--undo", &moved.journal(), "--yes"]).run().assert_exit(0);
    await_synced_from(lab, "mr-chart", &old);
    assert_eq!(lab.workload("mr-chart", false), before);
}

#[test]
fn a_mirror_is_held_to_the_files_of_the_app_and_not_to_its_commit() {
    let lab = Lab::shared();
    let (old, new) = (lab.repo("mr-stale"), lab.repo("mr-stale-new"));
    old.put_chart("app").put("app/values.yaml", "tag: new").push("main");
    lab.apply(old.app("mr-stale", "app", pruning()));
    lab.await_synced("mr-stale");
    let preview = the_move(lab, &old, new.url()).args("--dry-run");

    new.put_chart("app").put("app/values.yaml", "tag: old").put("README", "Unrelated.").push("main");
    let stale = preview.run().assert_says("Note: The move changes what mr-stale would deploy");
    assert_block("repoint", "new-repository-differs", &stale);
    new.put("app/values.yaml", "tag: new").push("main");
    assert_eq!(preview.json().findings(), ["will-repoint Application/mr-stale"]);
}

#[test]
fn each_thing_that_the_new_repository_lacks_stops_the_move() {
    let lab = Lab::shared();
    let (old, new) = (lab.repo("mr-lack"), lab.repo("mr-lack-new"));
    old.put("app/a.yaml", config_map("a")).put("app/data.yaml", config_map("data")).push("main");
    lab.apply(project("mr-lack", &json!({"sourceRepos": [old.url()]})));
    let mut app = old.app("mr-lack", "app", pruning());
    app["spec"]["project"] = "mr-lack".into();
    lab.apply(app);
    lab.await_synced("mr-lack");
    let attempt = |arguments: &str| the_move(lab, &old, new.url()).args("--yes").args(arguments).json().assert_exit(1);
    let stops = |arguments: &str, code: &str| {
        assert!(
            attempt(arguments).findings().contains(&format!("{code} Application/mr-lack")),
            "{}",
            attempt(arguments)
        )
    };

    new.put("README", "Empty.").push("trunk");
    assert_block("repoint", "would-be-denied", &the_move(lab, &old, new.url()).args("--yes").run().assert_exit(1));
    lab.apply(project("mr-lack", &json!({})));
    let mistyped = the_move(lab, &old, &new.url().replace("-new", "-nwe")).args("--yes").run().assert_exit(1);
    assert_block("repoint", "new-repository-unreadable", &mistyped);
    stops("", "revision-missing");
    stops("--from main --to trunk", "path-missing");
    new.put("app/a.yaml", config_map("a")).push("trunk");
    assert_eq!(attempt("--from main --to trunk").related("would-prune"), ["ConfigMap/data"]);
    assert_eq!(lab.app("mr-lack")["spec"]["source"]["repoURL"], old.url());

    let uid = lab.uid("mr-lack", "configmap/data");
    new.put("app/data.yaml", config_map("data")).push("trunk");
    the_move(lab, &old, new.url()).args("--from main --to trunk --yes").run().assert_exit(0);
    await_synced_from(lab, "mr-lack", &new);
    assert_eq!((super::revision(lab, "mr-lack"), lab.uid("mr-lack", "configmap/data")), (json!("trunk"), uid));
}

#[test]
fn credentials_have_to_be_there_first_and_none_is_printed() {
    let lab = Lab::shared();
    let app = json!({"spec": {"source": {"repoURL": "https://me:NEVER-PRINT@127.0.0.1:1/mr-locked.git"}, "syncPolicy": null}});
    lab.apply(lab.repo("mr-locked").app("mr-locked", "app", app));
    let secret = |url: &str| {
        let metadata = json!({"name": "mr-locked", "namespace": "argocd", "labels": {"argocd.argoproj.io/secret-type": "repository"}});
        let key = "-----BEGIN PRIVATE KEY-----\nNEVER-PRINT\n-----END PRIVATE KEY-----";
        lab.apply(json!({"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "stringData": {"url": url, "sshPrivateKey": key}}));
    };
    let new = "ssh://git@127.0.0.1:1/mr-unlocked.git";
    let run = REPOINT
        .on(lab, format!("mr-locked --from-repo https://127.0.0.1:1/mr-locked --to-repo {new} --no-remote --yes"));

    secret("ssh://git@127.0.0.1:2/mr-unlocked.git");
    assert_block("repoint", "would-lack-credentials", &run.run().assert_exit(1).assert_never_says("NEVER-PRINT"));
    secret(new);
    let journal = run.args("--timeout 1s").json().assert_never_says("NEVER-PRINT").journal();
    assert_eq!(lab.app("mr-locked")["spec"]["source"]["repoURL"], new);
    assert!(!std::fs::read_to_string(&journal).unwrap().contains("NEVER-PRINT"));

    REPOINT.on(lab, ["--undo", &journal, "--yes", "--no-remote"]).run().assert_exit(0).assert_never_says("NEVER-PRINT");
    assert_eq!(lab.app("mr-locked")["spec"]["source"]["repoURL"], "https://me:NEVER-PRINT@127.0.0.1:1/mr-locked.git");
    lab.delete("argocd", "application/mr-locked");
    lab.delete("argocd", "secret/mr-locked");
}

#[test]
fn a_server_that_turns_away_strangers_needs_a_secret_though_the_old_one_did_not() {
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}/private.git", server.local_addr().unwrap());
    std::thread::spawn(move || {
        for mut stream in server.incoming().flatten() {
            BufReader::new(&stream).lines().map_while(Result::ok).find(String::is_empty);
            let _ =
                stream.write_all(b"HTTP/1.1 401 Unauthorized\r\nWWW-Authenticate: Basic\r\nConnection: close\r\n\r\n");
        }
    });
    let lab = Lab::shared();
    let old = lab.repo("mr-public");
    lab.apply(old.app("mr-public", "app", json!({"spec": {"syncPolicy": null}})));

    let refused = the_move(lab, &old, &url).args("--yes").json().assert_exit(1);
    assert_eq!(refused.finding("would-lack-credentials")["confidence"], "certain");
}

#[test]
fn a_tree_moves_once_the_files_in_the_new_repository_are_edited() {
    let lab = Lab::shared().with_sets();
    let old = lab.repo("mr-tree");
    let generator = json!({"git": {"repoURL": old.url(), "revision": "main", "directories": [{"path": "teams/*"}]}});
    let template =
        json!({"metadata": {"name": "{{path.basename}}"}, "spec": old.app("", "{{path}}", pruning())["spec"]});
    let set = json!({"apiVersion": "argoproj.io/v1alpha1", "kind": "ApplicationSet",
        "metadata": {"name": "mr-set", "namespace": "argocd"}, "spec": {"generators": [generator], "template": template}});
    old.put_chart("app").put_chart("teams/mr-made").put("root/set.yaml", set);
    old.put("root/child.yaml", old.app("mr-child", "app", pruning())).push("main");
    lab.apply(old.app("mr-root", "root", pruning()));
    let apps = ["mr-root", "mr-child", "mr-made"];
    apps.iter().for_each(|app| await_synced_from(lab, app, &old));
    let (before, new) = (lab.workload("mr-tree", false), mirror(lab, &old, "mr-tree-new"));

    the_move(lab, &old, new.url()).args("mr-child --yes").run().assert_exit(1).assert_says("root/child.yaml");
    // The root would put back what Git says of its child, so the child is not patched.
    let root_alone = the_move(lab, &old, new.url()).args("mr-root --dry-run").json().json();
    assert!(
        root_alone["plan"].as_array().unwrap().iter().all(|step| step["object"]["name"] != "mr-child"),
        "{root_alone:#}"
    );
    let early = the_move(lab, &old, new.url()).args("--yes").json().assert_exit(1);
    let edit = early.fix_for("old-revision-in-git").replace("kubectl argo-repoint ", "");
    REPOINT
        .on(lab, edit)
        .args("--with-cluster --yes")
        .in_dir(new.dir())
        .run()
        .assert_exit(0)
        .assert_says("Edited 2 files");
    new.push("main");

    let journal = the_move(lab, &old, new.url()).args("mr-root --yes").json().assert_exit(0).journal();
    apps.iter().for_each(|app| await_synced_from(lab, app, &new));
    assert_eq!(lab.workload("mr-tree", false), before);

    REPOINT.on(lab, ["--undo", &journal, "--yes"]).run().assert_exit(0);
    apps.iter().for_each(|app| await_synced_from(lab, app, &old));
    assert_eq!(lab.workload("mr-tree", false), before);
}

#[test]
fn a_repository_that_nothing_reads_is_an_error() {
    let example = "-f examples/repoint-deleted-branch.yaml --no-remote";
    let typo = "https://git.example/platform/depoly.git";
    for arguments in [
        format!("--repo {typo}"),
        format!("--repo {typo} --from a --to b"),
        format!("--from-repo {typo} --to-repo https://new.example/a"),
    ] {
        let report = REPOINT.offline(example).args(arguments).args("--dry-run").run().assert_exit(2);
        report.assert_says("did you mean https://git.example/platform/deploy.git");
    }
    let with_password = REPOINT.offline("--from-repo https://a.example/a --to-repo https://me:NEVER-PRINT@b.example/a");
    with_password.run().assert_exit(2).assert_says("belong in a repository Secret").assert_never_says("NEVER-PRINT");
}
