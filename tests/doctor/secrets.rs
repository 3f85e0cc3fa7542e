//! From a waiting Pod to the Application that should make its Secret, on saved objects.

use serde_json::{Value, json};

use crate::doctor::first_causes;
use crate::doctor::saved::{NO_SOCKET, REPO_SERVER, Saved, app, blocked, failed, not_found, sound, waiting};

fn without_db() -> Saved {
    sound().with(blocked("shop", "web-1", "secret \"db\" not found")).with(blocked(
        "shop",
        "web-2",
        "secret \"db\" not found",
    ))
}

fn db(kind: &str, status: &str) -> Value {
    json!([{"version": "v1", "kind": kind, "namespace": "shop", "name": "db", "status": status}])
}

#[test]
fn a_record_of_the_secret_beats_any_guess() {
    for (status, verdict) in [
        (json!({"resources": db("Secret", "OutOfSync")}), "maker should make it"),
        (json!({"operationState": {"syncResult": {"resources": db("Secret", "Pruned")}}}), "maker pruned it"),
        (json!({"resources": db("SealedSecret", "Synced")}), "the SealedSecret that maker deploys"),
    ] {
        let saved =
            without_db().with(not_found("helmfile", NO_SOCKET)).with(app("maker", "other", json!(null), status));
        let report = saved.report().assert_says(verdict);
        assert_eq!(report.related("secret-missing"), ["Application/maker", "Pod/web-1", "Pod/web-2"]);
        assert_eq!(first_causes(&report), ["plugin-sidecar-missing", "secret-missing"]);
    }
}

#[test]
fn a_guess_says_so_and_prefers_the_pods_own_namespace() {
    let saved = without_db().with(not_found("helmfile", NO_SOCKET));
    let report = saved.report().assert_says("as a guess, the app vault should make it");
    assert_eq!(report.finding("secret-missing")["confidence"], "likely");

    let nearer = saved.with(app("shop", "shop", json!(null), failed("app: app path does not exist")));
    nearer
        .report()
        .assert_says("as a guess, the app shop should make it")
        .assert_says("The next guess is a failing plugin app: vault.")
        .assert_says("kubectl argo-explain argocd/shop");
}

#[test]
fn an_app_for_another_cluster_is_no_suspect() {
    let mut remote = not_found("helmfile", NO_SOCKET);
    remote["spec"]["destination"] = json!({"server": "https://edge.test", "namespace": "shop"});
    let report = without_db().with(remote).report().assert_says("Pods that wait for Secrets in https://edge.test");
    assert_eq!(report.related("secret-missing"), ["Pod/web-1", "Pod/web-2"]);
}

#[test]
fn a_missing_key_names_the_keys_and_the_app() {
    let secret = json!({
        "apiVersion": "v1", "kind": "Secret", "stringData": {"password": "hunter2"},
        "metadata": {"name": "db", "namespace": "shop", "annotations": {"argocd.argoproj.io/tracking-id": "vault:/Secret:shop/db"}},
    });
    let saved = sound()
        .with(secret)
        .with(blocked("shop", "web", "couldn't find key user in Secret shop/db"))
        .with(blocked("shop", "key-since-added", "couldn't find key password in Secret shop/db"))
        .with(blocked("shop", "secret-since-made", "secret \"db\" not found"))
        .with(blocked("shop", "other-fault", "configmap \"db\" not found"));
    let report = saved.report().assert_says("It has password.");
    assert_eq!(report.findings(), ["secret-key-missing Secret/db"]);
    assert_eq!(report.related("secret-key-missing"), ["Application/vault", "Pod/web"]);
}

#[test]
fn the_redis_password_is_a_first_cause() {
    let status = json!([waiting("repo-server", "CreateContainerConfigError", "secret \"argocd-redis\" not found")]);
    let report = sound().by_helm().status(status).report().assert_says("redisSecretInit");
    assert_eq!(
        report.findings(),
        [format!("component-down {REPO_SERVER}"), "secret-missing Secret/argocd-redis".into()]
    );
    assert_eq!(first_causes(&report), ["secret-missing"]);
}

#[test]
fn a_secrets_mark_names_an_app_that_does_not_list_it() {
    let related = |map: &str, key: &str, value: &str| {
        let secret = json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "db", "namespace": "shop", map: {key: value}}});
        let saved = sound().with(secret).with(blocked("shop", "web", "couldn't find key user in Secret shop/db"));
        saved.report().related("secret-key-missing")
    };
    let id = "unseen:/Secret:shop/db";
    assert_eq!(related("annotations", "argocd.argoproj.io/tracking-id", id), ["Application/unseen", "Pod/web"]);
    assert_eq!(related("labels", "app.kubernetes.io/instance", "vault"), ["Application/vault", "Pod/web"]);
    assert_eq!(related("labels", "app.kubernetes.io/instance", "no-app"), ["Pod/web"]);
}
