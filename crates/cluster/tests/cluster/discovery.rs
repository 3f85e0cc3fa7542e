//! Old and new servers describe the same cluster in the same way, dead groups included.

use argo_cluster::{ApiError, Discovery};
use serde_json::{Value, json};

use crate::server::{Reply, Server};
use crate::setup::client;

async fn discover(route: fn(&str) -> Reply) -> Result<Discovery, ApiError> {
    client(&Server::routed(route), "").await.discover().await
}

fn aggregated(url: &str) -> Reply {
    let resource = |name: &str, kind: &str| json!({"resource": name, "responseKind": {"kind": kind}, "scope": "Namespaced", "verbs": ["list"]});
    let items = match url {
        "/api" => json!([{"metadata": {}, "versions": [{"version": "v1", "resources": [resource("pods", "Pod")]}]}]),
        _ => json!([
            {"metadata": {"name": "toys.test"}, "versions": [
                {"version": "v2", "resources": [resource("tops", "Top"), {"resource": "parent"}]},
                {"version": "v1", "resources": [resource("tops", "Top"), resource("kites", "Kite")]},
            ]},
            {"metadata": {"name": "dead.test"}, "versions": [{"version": "v1", "freshness": "Stale"}]},
        ]),
    };
    Reply::ok(json!({"kind": "APIGroupDiscoveryList", "items": items}))
}

fn legacy(url: &str) -> Reply {
    let resources = |pairs: &[(&str, &str)]| {
        let describe = |(name, kind): &(&str, &str)| json!({"name": name, "kind": kind, "singularName": "", "namespaced": true, "verbs": ["list"]});
        Reply::ok(json!({"resources": pairs.iter().map(describe).collect::<Value>()}))
    };
    let version = |version: &str| json!({"version": version});
    match url {
        "/api" => Reply::ok(json!({"kind": "APIVersions", "versions": ["v1"]})),
        "/apis" => Reply::ok(json!({"kind": "APIGroupList", "groups": [
            {"name": "toys.test", "versions": [version("v1"), version("v2")], "preferredVersion": version("v2")},
            {"name": "dead.test", "versions": [version("v1")]},
        ]})),
        "/api/v1" => resources(&[("pods", "Pod"), ("pods/log", "Pod")]),
        "/apis/toys.test/v2" => resources(&[("tops", "Top")]),
        "/apis/toys.test/v1" => resources(&[("tops", "Top"), ("kites", "Kite")]),
        _ => Reply::status(503, "service unavailable"),
    }
}

#[tokio::test]
async fn both_forms_give_the_same_answer() {
    let discovery = discover(aggregated).await.unwrap();
    let served: Vec<_> =
        discovery.resources.iter().map(|it| (&*it.group, &*it.version, &*it.singular, it.preferred)).collect();
    let expected = [
        ("", "v1", "pod", true),
        ("toys.test", "v2", "top", true),
        ("toys.test", "v1", "top", false),
        ("toys.test", "v1", "kite", true),
    ];
    assert_eq!(served, expected);
    assert_eq!(discovery.failed_groups, ["dead.test/v1"]);
    assert_eq!(discover(legacy).await, Ok(discovery));
}

#[tokio::test]
async fn an_unknown_reply_is_not_an_empty_cluster() {
    assert!(matches!(discover(|_| Reply::ok(json!({}))).await, Err(ApiError::Malformed { .. })));
}
