//! What a write looks like on the wire, and that it is never carried out twice.

use argo_cluster::{Propagation, Verb, Write, encode_segment};
use serde_json::{Value, json};

use crate::server::{Reply, Server};
use crate::setup::client;

fn write(verb: Verb, dry_run: bool) -> Write {
    Write { path: "/thing".to_owned(), verb, dry_run }
}

#[tokio::test]
async fn each_verb_names_its_manager_and_content_type() {
    let server = Server::scripted([Reply::ok(json!({}))]);
    let client = client(&server, "").await;
    let content = || json!({"a": 1});
    let apply = Verb::Apply { object: content(), manager: "helm".to_owned(), force: true };
    for (verb, method, content_type, manager) in [
        (Verb::Create(content()), "POST", "application/json", "kubectl-argo"),
        (Verb::JsonPatch(content()), "PATCH", "application/json-patch+json", "kubectl-argo"),
        (Verb::MergePatch(content()), "PATCH", "application/merge-patch+json", "kubectl-argo"),
        (apply, "PATCH", "application/apply-patch+yaml", "helm&force=true"),
    ] {
        client.write(write(verb, true)).await.unwrap();
        let seen = server.last();
        assert_eq!((seen.method.as_str(), seen.header("content-type").as_str()), (method, content_type));
        assert_eq!(seen.url, format!("/thing?fieldManager={manager}&dryRun=All"));
        assert_eq!(seen.body, content().to_string());
        assert!(seen.header("user-agent").starts_with("kubectl-argo/"));
    }
}

#[tokio::test]
async fn a_delete_carries_its_guard_and_its_dry_run_in_the_body() {
    let server = Server::scripted([Reply::ok(json!({}))]);
    for (dry_run, expected) in [(true, json!(["All"])), (false, json!([]))] {
        let verb = Verb::Delete { uid: Some("u-1".to_owned()), propagation: Propagation::Orphan };
        client(&server, "").await.write(write(verb, dry_run)).await.unwrap();
        let options: Value = serde_json::from_str(&server.last().body).unwrap();
        assert_eq!(options["dryRun"], expected);
        assert_eq!(
            (&options["preconditions"]["uid"], &options["propagationPolicy"]),
            (&json!("u-1"), &json!("Orphan"))
        );
    }
}

#[tokio::test]
async fn a_write_is_sent_again_only_after_a_429() {
    let server = Server::scripted([Reply::status(429, ""), Reply::ok(json!({}))]);
    client(&server, "").await.write(write(Verb::Create(json!({})), false)).await.unwrap();
    assert_eq!(server.requests().len(), 2);

    for fault in [Reply::status(500, ""), Reply::status(503, ""), Reply::HangUp, Reply::Cut("{  }".to_owned())] {
        let server = Server::scripted([fault, Reply::ok(json!({}))]);
        let error = client(&server, "").await.write(write(Verb::Create(json!({})), false)).await.unwrap_err();
        assert!(error.leaves_outcome_unknown(), "{error}");
        assert_eq!(server.requests().len(), 1);
    }
}

#[test]
fn a_name_stays_one_segment() {
    assert_eq!(encode_segment("system:a/b?c d.e-f"), "system%3Aa%2Fb%3Fc%20d.e-f");
}
