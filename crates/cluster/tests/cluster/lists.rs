//! A list is whole, or it is an error.

use argo_cluster::{ApiError, ListOptions, Shape};
use serde::Deserialize;
use serde_json::json;

use crate::server::{Reply, Server};
use crate::setup::client;

#[derive(Deserialize)]
struct Item {
    number: u32,
}

fn page_text(numbers: std::ops::Range<u32>, next: &str) -> String {
    let items: Vec<_> = numbers.map(|number| json!({"number": number})).collect();
    json!({"items": items, "metadata": {"continue": next}}).to_string()
}

fn page(numbers: std::ops::Range<u32>, next: &str) -> Reply {
    Reply::Whole(200, "", page_text(numbers, next))
}

async fn list(server: &Server, options: ListOptions) -> Result<Vec<u32>, ApiError> {
    let items = client(server, "").await.list::<Item>("/pods", &options).await?;
    Ok(items.iter().map(|item| item.number).collect())
}

async fn visit(server: &Server) -> (Vec<u32>, Result<(), ApiError>) {
    let mut seen = Vec::new();
    let client = client(server, "").await;
    let outcome = client.for_each("/pods", &ListOptions::default(), |item: Item| seen.push(item.number)).await;
    (seen, outcome)
}

#[tokio::test]
async fn a_consistent_list_is_paged_and_a_refused_page_is_asked_for_again() {
    let server = Server::scripted([page(0..2, "a+b="), Reply::status(503, ""), page(2..2, "c"), page(2..3, "")]);
    assert_eq!(visit(&server).await, (vec![0, 1, 2], Ok(())));
    let second = "/pods?limit=500&continue=a%2Bb%3D";
    assert_eq!(server.urls(), ["/pods?limit=500", second, second, "/pods?limit=500&continue=c"]);
}

#[tokio::test]
async fn options_reach_the_server() {
    let server = Server::scripted([Reply::ok(json!({"items": null}))]);
    let options = ListOptions {
        shape: Shape::Metadata,
        label_selector: Some("a in (b)".to_owned()),
        field_selector: Some("c!=d".to_owned()),
        cached: true,
    };
    assert_eq!(list(&server, options).await, Ok(vec![]));
    assert_eq!(server.urls(), ["/pods?labelSelector=a%20in%20%28b%29&fieldSelector=c%21%3Dd&resourceVersion=0"]);
    assert!(server.last().header("accept").contains("as=PartialObjectMetadataList"));
}

#[tokio::test]
async fn an_expired_token_restarts_a_list_unpaged_but_fails_a_visit() {
    let script = || Server::scripted([page(0..2, "old"), Reply::status(410, "too old"), page(1..4, "")]);
    let server = script();
    assert_eq!(list(&server, ListOptions::default()).await, Ok(vec![1, 2, 3]));
    assert_eq!(server.last().url, "/pods");
    let expired = ApiError::Rejected { code: 410, message: "too old".into() };
    assert_eq!(visit(&script()).await, (vec![0, 1], Err(expired)));
}

#[tokio::test]
async fn a_cut_body_restarts_a_list_but_fails_a_visit() {
    let script = || Server::scripted([page(0..1, "next"), Reply::Cut(page_text(1..9, "")), page(0..9, "")]);
    assert_eq!(list(&script(), ListOptions::default()).await, Ok((0..9).collect()));
    assert!(matches!(visit(&script()).await.1, Err(ApiError::Unreachable { .. })));
}

#[tokio::test]
async fn nothing_else_passes_for_a_short_list() {
    for body in [r#"{"items":[{"number":1}"#, r#"{"items":[]"#, "", "{}", r#"{"kind":"Status"}"#, "<html>"] {
        let server = Server::scripted([Reply::Whole(200, "", body.to_owned())]);
        let outcome = list(&server, ListOptions::default()).await;
        assert!(matches!(outcome, Err(ApiError::Malformed { .. })), "{body}: {outcome:?}");
    }
    for reply in [page(0..1, "again"), Reply::ok(json!({"items": [{"number": "one"}]}))] {
        let outcome = list(&Server::scripted([reply]), ListOptions::default()).await;
        assert!(matches!(outcome, Err(ApiError::Malformed { .. })), "{outcome:?}");
    }
}

#[tokio::test]
async fn an_item_that_the_caller_rejects_spoils_no_other_unless_it_is_not_json() {
    let parse = |json: &str| serde_json::from_str::<Item>(json).map(|item| item.number).map_err(|_| json.to_owned());
    let list = async |body: &str| {
        let server = Server::scripted([Reply::Whole(200, "", body.to_owned())]);
        client(&server, "").await.list_with("/pods", &ListOptions::default(), &parse).await
    };
    let mixed = list(r#"{"items":[{"number":"one"},{"number":2}]}"#).await;
    assert_eq!(mixed, Ok(vec![Err(r#"{"number":"one"}"#.to_owned()), Ok(2)]));
    let broken = list(r#"{"items":[{"number":one},{"number":2}]}"#).await;
    assert!(matches!(broken, Err(ApiError::Malformed { .. })), "{broken:?}");
}
