//! `diff` and `restore`, judged by what is in the cluster afterwards.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use serde_json::{Value, json};

use crate::backup::site::{Site, app, steps};
use crate::backup::{SECRET_MARKS, discreet};
use crate::codes::assert_block;

fn change_things(site: &Site) {
    let helm = json!({"parameters": [{"name": "db.password", "value": "hunter-newer"}]});
    site.patch_app("web", json!({"spec": {"source": {"targetRevision": "v2", "helm": helm}}}));
    site.patch(
        "argocd",
        "secret/sso",
        json!({"stringData": {"client-secret": "hunter-newer", "added": "hunter-added"}}),
    );
    site.patch("argocd", "configmap/argocd-cm", json!({"data": {"dex.config": "hunter-newer"}}));
    site.delete("team-shop", "application/cart");
    site.apply(app("newer", "default", json!({})));
}

#[test]
fn everything_comes_back_in_order_and_nothing_is_replayed() {
    let site = Site::backed_up();
    site.delete("argocd", "secret/neighbour");
    let before = site.state();
    site.reinstall();

    let report = discreet(site.backup("restore backup --allow delete --yes").json()).assert_exit(0).json();
    let expected = [
        "Overwrite ConfigMap argocd/argocd-cmd-params-cm",
        "Create Secret argocd/argocd-redis",
        "Create Secret argocd/forge",
        "Create Secret argocd/shop-repo",
        "Create Secret argocd/sops-key",
        "Create Secret argocd/sso",
        "Create ConfigMap argocd/argocd-ssh-known-hosts-cm",
        "Create ConfigMap argocd/argocd-tls-certs-cm",
        "Create ConfigMap argocd/sops-plugin",
        "Overwrite ConfigMap argocd/argocd-cm",
        "Create AppProject argocd/shop",
        "Create Application argocd/web",
        "Create Application team-shop/cart",
        "Create ApplicationSet argocd/previews",
    ];
    assert_eq!(steps(&report), expected);
    assert_eq!(site.state(), before);
    let web = site.app("web");
    assert_eq!((&web["operation"], &web["status"]["sync"]), (&Value::Null, &Value::Null));
    assert_eq!(web["status"]["history"][0]["id"], 7);

    site.backup("diff backup").run().assert_exit(0).assert_says("The cluster matches the backup");
    site.backup("restore backup").run().assert_exit(0).assert_says("Nothing to restore");
}

#[test]
fn overwriting_needs_consent_keeps_what_is_newer_and_can_be_reversed() {
    let site = Site::backed_up();
    change_things(&site);
    site.patch("argocd", "secret/argocd-redis", json!({"stringData": {"auth": "hunter-newer"}}));
    let (changed, uid) = (site.state(), site.uid("argocd", "application/web"));

    let in_words = site.backup("diff backup").run();
    for code in ["install-object-kept", "not-in-backup", "object-missing", "restore-overwrites"] {
        assert_block("backup", code, &in_words);
    }
    let diff = discreet(site.backup("diff backup").json()).assert_exit(1).assert_says("targetRevision: v2 -> v1");
    let expected = [
        "install-object-kept Secret/argocd-redis",
        "not-in-backup Application/newer",
        "not-in-backup Secret/sso",
        "object-missing Application/cart",
        "restore-overwrites Application/web",
        "restore-overwrites ConfigMap/argocd-cm",
        "restore-overwrites Secret/sso",
    ];
    assert_eq!(diff.findings(), expected);
    for flags in ["--yes", "--allow delete", "--allow delete --yes --dry-run", "--yes --fail-on never"] {
        discreet(site.backup(format!("restore backup {flags}")).run())
            .assert_exit(1)
            .assert_says("--allow delete --yes");
    }
    assert_eq!(site.state(), changed);

    let restored = discreet(site.backup("restore backup --allow delete --yes").json()).assert_exit(0);
    assert_eq!(site.app("web")["spec"]["source"]["targetRevision"], "v1");
    assert_eq!(site.uid("argocd", "application/web"), uid);
    assert_eq!([site.secret("sso", "client-secret"), site.secret("sso", "added")], ["hunter-sso", "hunter-added"]);
    assert_eq!(site.secret("argocd-redis", "auth"), "hunter-newer");
    assert!(site.exists("argocd", "application/newer") && site.exists("team-shop", "application/cart"));
    let journal = restored.json()["outcome"]["journal"].as_str().unwrap().to_owned();
    let journaled = std::fs::read_to_string(&journal).unwrap();
    assert!(SECRET_MARKS.iter().all(|mark| !journaled.contains(mark)), "{journaled}");
    let previous = restored.json()["previousState"][0].as_str().unwrap().to_owned();
    assert_eq!(site.backup(["verify", &previous]).json().assert_exit(0).json()["backup"]["objects"], 3);

    let undone = discreet(site.backup(["--undo", &journal, "--allow=delete", "--yes"]).json()).assert_exit(0);
    assert_eq!(site.state(), changed);
    let redo = site.backup(["--undo", &undone.journal(), "--yes"]).run();
    redo.assert_exit(1).assert_says("--allow delete").assert_never_says("Undo: ");
    site.backup(["diff", &previous]).run().assert_exit(0);

    site.backup("restore backup secret/argocd-redis --allow delete --yes").run().assert_exit(0);
    assert_eq!(site.secret("argocd-redis", "auth"), "hunter-redis", "what is asked for by name is restored");
    site.patch("argocd", "secret/forge", json!({"metadata": {"labels": {"env": "prod"}}}));
    site.backup("diff backup secret/forge").run().assert_exit(0).assert_says("Secret argocd/forge: label env");
}

#[test]
fn a_change_made_while_the_prompt_waits_is_asked_about_again() {
    let site = Site::backed_up();
    let set_revision = |revision| site.patch_app("web", json!({"spec": {"source": {"targetRevision": revision}}}));
    set_revision("v2");
    let mut terminal = site.backup("restore backup web").terminal();
    terminal.expect("v2 -> v1").expect("Apply this plan?").send("y\r").expect("Allow `delete`?");
    set_revision("hotfix");
    terminal.send("y\r").expect("hotfix -> v1").expect("Apply this plan?").send("n\r");
    terminal.finish().assert_exit(1);
    assert_eq!(site.app("web")["spec"]["source"]["targetRevision"], "hotfix");
}

#[test]
fn a_name_or_a_project_restores_only_that() {
    let site = Site::backed_up();
    site.reinstall();
    site.backup("restore backup wbe --yes").run().assert_exit(2).assert_says("it does have argocd/web");
    let operator = site.user("operator", None, json!([{"apiGroups": ["*"], "resources": ["*"], "verbs": ["*"]}]));
    let named = site.backup("restore backup web --yes").kubeconfig(operator).json().assert_exit(0);
    assert_eq!(steps(&named.json()), ["Create Application argocd/web"]);
    let requests = site.plugin_requests("operator");
    assert!(!requests.iter().any(|it| it.starts_with("list") && it.contains("applications")), "{requests:?}");

    assert_block("backup", "app-namespace-disabled", &site.backup("diff backup team-shop/cart").run());
    let alone = site.backup("restore backup team-shop/cart --dry-run").json();
    let expected = [
        "app-namespace-disabled Application/cart",
        "backup-reference-missing AppProject/shop",
        "object-missing Application/cart",
    ];
    assert_eq!(alone.findings(), expected);

    let project =
        site.backup("restore backup --project shop secret/forge cm/argocd-cmd-params-cm --allow delete --yes");
    let restored = project.json().assert_exit(0);
    assert_eq!(steps(&restored.json()).len(), 6);
    assert!(site.exists("team-shop", "application/cart") && site.exists("argocd", "secret/shop-repo"));
    assert!(!site.exists("argocd", "secret/sso"));

    site.delete("team-shop", "application/cart");
    let cart = site.backup("restore backup team-shop/cart --dry-run");
    cart.run().assert_never_says("has changed since the backup");
    site.patch("argocd", "appproject/shop", json!({"spec": {"sourceRepos": ["https://elsewhere.example"]}}));
    cart.run().assert_says("The project shop has changed since the backup");

    site.apply(app("newcomer", "shop", json!({})));
    let undo = site.backup(["--undo", &restored.journal(), "--dry-run"]).run();
    undo.assert_says("Application argocd/newcomer is in it, and stops syncing").assert_never_says("cart is in it");
}

#[test]
fn what_cannot_be_restored_fails_the_run_but_not_the_rest() {
    let site = Site::backed_up();
    site.delete("argocd", "application/web");
    site.delete("team-shop", "application/cart");
    site.patch("argocd", "secret/sso", json!({"immutable": true, "stringData": {"client-secret": "hunter-newer"}}));
    let restore = site.backup("restore backup --allow delete --yes --fail-on never");
    discreet(restore.run()).assert_exit(2).assert_says("immutable");
    assert!(site.exists("team-shop", "application/cart"));

    site.apply(app("newer", "default", json!({})));
    restore.clone().args("--prune").run().assert_exit(2).assert_says("immutable");
    assert!(site.exists("argocd", "application/newer"), "nothing is pruned after a refusal");
    site.delete("argocd", "application/newer");

    site.delete("argocd", "secret/sso");
    assert_block("backup", "object-terminating", &site.backup("diff backup").run());
    assert_eq!(restore.json().assert_exit(1).finding("object-terminating")["object"]["name"], "web");
    site.patch_app("web", json!({"metadata": {"finalizers": null}}));
    restore.run().assert_exit(0);
    site.backup("diff backup").run().assert_exit(0);
}

#[test]
fn a_terminating_namespace_stops_everything_and_an_absent_one_is_created() {
    let site = Site::fresh();
    site.namespace("doomed");
    site.apply(app("held", "default", json!({"namespace": "doomed", "finalizers": ["example.test/hold"]})));
    site.backup("create backup").run().assert_exit(0);
    site.delete("", "namespace/doomed");
    site.delete("argocd", "appproject/default");

    assert_block("backup", "namespace-terminating", &site.backup("diff backup").run());
    let refused = site.backup("restore backup --allow delete --yes").json().assert_exit(1);
    assert_eq!(
        refused.finding("namespace-terminating")["fixes"][0]["command"],
        "kubectl argo-unstick namespace/doomed"
    );
    assert!(!site.exists("argocd", "appproject/default"));

    site.await_object("doomed", "application/held", "be deleted", |it| it["metadata"]["deletionTimestamp"].is_string());
    site.patch_app("doomed/held", json!({"metadata": {"finalizers": null}}));
    site.await_gone("", "namespace/doomed");
    site.backup("restore backup --yes").run().assert_exit(0);
    assert!(site.exists("doomed", "application/held"));
}

#[test]
fn a_missing_crd_holds_up_only_its_own_kind() {
    let site = Site::backed_up();
    site.reinstall();
    site.kubectl("delete crd applicationsets.argoproj.io");
    let restore = site.backup("restore backup --allow delete --yes");
    let (without, in_words) = (restore.json(), site.backup("diff backup").run());
    site.apply(include_str!("../lab/manifests/crds.yaml"));
    site.kubectl("wait --for condition=established crd --all");

    assert_block("backup", "crd-not-installed", &in_words);
    assert_eq!(without.assert_exit(1).finding("crd-not-installed")["related"][0]["name"], "previews");
    assert_eq!(steps(&restore.json().assert_exit(0).json()), ["Create ApplicationSet argocd/previews"]);
}

#[test]
fn pruning_spares_the_projects_and_clusters_of_apps_that_stay() {
    let site = Site::backed_up();
    for name in ["used", "idle"] {
        site.kubectl(format!("create secret generic {name} -n argocd --from-literal name={name}"));
        site.kubectl(format!("label secret {name} -n argocd argocd.argoproj.io/secret-type=cluster"));
        let metadata = json!({"name": name, "namespace": "argocd"});
        site.apply(
            json!({"apiVersion": "argoproj.io/v1alpha1", "kind": "AppProject", "metadata": metadata, "spec": {}}),
        );
    }
    let mut held = app("held", "used", json!({"finalizers": ["example.test/hold"]}));
    held["spec"]["destination"] = json!({"name": "used"});
    site.apply(held);
    site.patch("argocd", "configmap/argocd-cm", json!({"data": {"added": "since"}}));

    let report = site.backup("restore backup --prune --allow delete --yes").json().assert_exit(1).json();
    let expected =
        ["Overwrite ConfigMap argocd/argocd-cm", "Delete AppProject argocd/idle", "Delete Secret argocd/idle"];
    assert_eq!(steps(&report), expected);
    for spared in ["application/held", "appproject/used", "secret/used", "secret/neighbour"] {
        assert!(site.exists("argocd", spared), "{spared}");
    }
    assert!(site.get("argocd", "configmap/argocd-cm")["data"]["added"].is_null());
}

#[test]
fn the_apps_of_a_namespace_deleted_by_accident_can_be_rescued() {
    let site = Site::fresh();
    site.namespace("lost");
    site.apply(app("held", "default", json!({"namespace": "lost", "finalizers": ["example.test/hold"]})));
    site.delete("", "namespace/lost");
    site.await_object("lost", "application/held", "be deleted", |it| it["metadata"]["deletionTimestamp"].is_string());
    site.backup("create backup -n lost").run().assert_exit(1).assert_says("--include-deleting");
    site.backup("create backup -n lost --include-deleting --fail-on error").run().assert_exit(0);

    site.patch_app("lost/held", json!({"metadata": {"finalizers": null}}));
    site.await_gone("", "namespace/lost");
    site.backup("restore backup --argocd-namespace argocd --yes").run().assert_exit(0);
    assert!(site.app("held")["metadata"]["deletionTimestamp"].is_null());
}

#[test]
fn another_argo_cd_is_never_written_to_unasked() {
    let site = Site::backed_up();
    site.reinstall();
    site.delete("argocd", "configmap/argocd-cm");
    site.namespace("gitops");
    site.kubectl("create configmap argocd-cm -n gitops");
    site.backup("restore backup --allow delete --yes").run().assert_exit(2).assert_says("--argocd-namespace");
    site.backup("restore backup --argocd-namespace gitops --allow delete --yes").run().assert_exit(0);
    assert!(site.exists("gitops", "application/web") && site.exists("team-shop", "application/cart"));
    assert!(!site.exists("argocd", "application/web"));
}

#[test]
fn a_restore_killed_halfway_completes_when_run_again() {
    const APPS: usize = 120;
    let site = Site::fresh();
    let apps = (0..APPS).map(|number| format!("{}\n---\n", app(&format!("app-{number}"), "default", json!({}))));
    std::fs::write(
        site.path("export"),
        format!("{}---\n{}", crate::backup::site::INSTALL.split_once("---\n").unwrap().1, apps.collect::<String>()),
    )
    .unwrap();

    let restore = site.backup("restore export --yes");
    let mut child = restore.command().stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
    let progress = BufReader::new(child.stderr.take().unwrap()).lines().map_while(Result::ok);
    assert!(progress.filter(|line| line.starts_with("done")).nth(4).is_some());
    child.kill().unwrap();
    child.wait().unwrap();
    let uid = site.uid("argocd", "application/app-0");
    assert!(site.list("argocd", "applications").len() < APPS, "it was killed too late");

    restore.run().assert_exit(0);
    assert_eq!((site.list("argocd", "applications").len(), site.uid("argocd", "application/app-0")), (APPS, uid));
}
