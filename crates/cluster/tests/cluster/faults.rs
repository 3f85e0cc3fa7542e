//! Single reads from a server that is overloaded, broken or silent.

use argo_cluster::{ApiError, Shape};
use argo_model::redact::Redacted;
use futures::future::join_all;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::server::{Reply, Server};
use crate::setup::{Home, assert_mentions, client, ping};

async fn error_for(reply: Reply) -> (ApiError, usize) {
    let server = Server::scripted([reply]);
    (ping(&client(&server, "").await).await.unwrap_err(), server.requests().len())
}

#[tokio::test]
async fn a_read_outlasts_passing_faults() {
    let answer = json!({"answer": 42});
    let throttled = Reply::Whole(429, "Retry-After: 0\r\n", String::new());
    let cut = Reply::Cut(answer.to_string());
    let server = Server::scripted([throttled, Reply::status(500, ""), Reply::HangUp, cut, Reply::ok(answer.clone())]);
    assert_eq!(ping(&client(&server, "").await).await, Ok(answer));
}

#[tokio::test]
async fn lasting_faults_get_few_attempts() {
    let rejected = |code, message: &str| ApiError::Rejected { code, message: message.into() };
    let dead = Reply::Whole(503, "Retry-After: 60\r\n", "service unavailable\n".to_owned());
    assert_eq!(error_for(dead).await, (rejected(503, "service unavailable"), 4));
    let throttled = |header| Reply::Whole(429, header, String::new());
    assert_eq!(error_for(throttled("Retry-After: 0\r\n")).await, (rejected(429, "Too Many Requests"), 6));
    let beyond_the_deadline = throttled("Retry-After: 18446744073709551615\r\n");
    assert_eq!(error_for(beyond_the_deadline).await, (rejected(429, "Too Many Requests"), 1));
}

#[tokio::test]
async fn refusals_are_sorted_and_not_retried() {
    let message = || Redacted::new("the server has its reasons");
    for (code, expected) in [
        (400, ApiError::Rejected { code: 400, message: message() }),
        (403, ApiError::Forbidden { message: message() }),
        (409, ApiError::Conflict { message: message() }),
        (422, ApiError::Invalid { message: message() }),
    ] {
        assert_eq!(expected.message(), message().as_str());
        assert_eq!(error_for(Reply::status(code, &message())).await, (expected, 1));
    }
    assert_mentions(error_for(Reply::status(401, "Unauthorized")).await.0, &["did not accept", "log in again"]);
}

#[tokio::test]
async fn only_the_api_server_can_say_that_something_is_absent() {
    let not_found = |body: &str| error_for(Reply::Whole(404, "", body.to_owned()));
    let object = json!({"kind": "Status", "message": "pods \"a\" not found", "details": {"name": "a"}});
    assert!(matches!(not_found(&object.to_string()).await.0, ApiError::NotFound { .. }));
    assert!(matches!(not_found("404 page not found\n").await.0, ApiError::NotServed { .. }));
    assert!(matches!(error_for(Reply::status(404, "no such resource")).await.0, ApiError::NotServed { .. }));
    assert!(matches!(not_found("<html>a login page</html>").await.0, ApiError::Rejected { code: 404, .. }));
}

#[tokio::test]
async fn a_closed_port_is_one_sentence() {
    let address = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    let error = ping(&Home::new().connect(&format!("-s {address}")).await.unwrap()).await.unwrap_err();
    assert_mentions(error, &[&format!("cannot reach http://{address} ("), "refused", "check the context"]);
}

#[tokio::test]
async fn silence_ends_at_the_deadline_for_the_whole_queue() {
    let server = Server::scripted([Reply::Silence]);
    let client = client(&server, "--request-timeout 1s").await;
    for outcome in join_all((0..100).map(|_| ping(&client))).await {
        assert_mentions(outcome.unwrap_err(), &["did not answer within 1s", "--request-timeout"]);
    }
    assert!(server.requests().len() <= 16, "{} requests were sent", server.requests().len());
}

#[tokio::test]
async fn a_long_queue_is_served() {
    let client = client(&Server::scripted([Reply::ok(json!({}))]), "").await;
    assert!(join_all((0..100).map(|_| ping(&client))).await.iter().all(Result::is_ok));
}

#[tokio::test]
async fn a_reply_that_never_ends_has_a_deadline() {
    let client = client(&Server::scripted([Reply::Drip]), "--request-timeout 100ms").await;
    assert!(matches!(ping(&client).await, Err(ApiError::TimedOut { .. })));
    assert!(matches!(client.list::<Value>("/pods", &Default::default()).await, Err(ApiError::TimedOut { .. })));
}

#[tokio::test]
async fn a_parse_error_names_the_object_but_no_value() {
    #[derive(Debug, Deserialize)]
    struct Counted {
        #[serde(rename = "count")]
        _count: u32,
    }
    let object = json!({"metadata": {"namespace": "a", "name": "b"}, "count": "hunter2, expected hunter2"});
    let client = client(&Server::scripted([Reply::ok(object)]), "").await;
    let error = client.get::<Counted>("/thing", Shape::Full).await.unwrap_err().to_string();
    assert!(error.contains("a/b has a value that should be u32") && !error.contains("hunter2"), "{error}");
}

#[tokio::test]
async fn warnings_are_kept_once() {
    let warning = "Warning: 299 - \"unknown field \\\"spec.x\\\"\"\r\n";
    let client = client(&Server::scripted([Reply::Whole(200, warning, "{}".to_owned())]), "").await;
    ping(&client).await.unwrap();
    ping(&client).await.unwrap();
    assert_eq!(client.take_warnings(), ["unknown field \"spec.x\""]);
    assert!(client.take_warnings().is_empty());
}
