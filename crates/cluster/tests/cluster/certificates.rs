//! Whom the client trusts, and what it says about certificates that it cannot use.

use serde_json::json;

use crate::server::{Server, pki};
use crate::setup::{Home, assert_mentions, ping};

#[tokio::test]
async fn flags_supply_the_authority_and_the_client_certificate() {
    let server = Server::mutual_tls();
    let home = Home::with(json!({"server": server.url, "insecure-skip-tls-verify": true}), json!({}));
    ping(&home.connect("").await.unwrap()).await.unwrap_err();
    let line = format!(
        "--certificate-authority {} --client-certificate {} --client-key {}",
        home.path(".kube/ca.pem"),
        home.write("client.pem", &pki().client_certificate),
        home.write("client.key", &pki().client_key),
    );
    assert_eq!(home.request(&server, &line).await.url, "/version");
}

#[tokio::test]
async fn the_expected_name_can_be_chosen() {
    let server = Server::tls();
    let home = Home::with_user(&server, json!({}));
    home.request(&server, "--tls-server-name api.test").await;
    let error = ping(&home.connect("--tls-server-name other.test").await.unwrap()).await.unwrap_err();
    assert_mentions(error, &["other.test", "--tls-server-name"]);
}

#[tokio::test]
async fn a_pinned_server_certificate_is_explained_and_can_be_ignored() {
    let server = Server::tls();
    let home = Home::with_user(&server, json!({}));
    home.write(".kube/ca.pem", &pki().server_certificate);
    let error = ping(&home.connect("").await.unwrap()).await.unwrap_err();
    assert_mentions(error, &["pins the server's own certificate", "kubectl proxy"]);
    home.request(&server, "--insecure-skip-tls-verify").await;
}

#[tokio::test]
async fn a_version_1_client_certificate_is_explained_and_the_way_out_works() {
    let home = Home::with_user(&Server::tls(), json!({"client-certificate": "old.pem", "client-key": "old.key"}));
    home.write(".kube/old.pem", include_str!("version-1-certificate.pem"));
    home.write(".kube/old.key", &pki().client_key);
    assert_mentions(home.refusal("").await, &["X.509 version 1", "kubectl proxy"]);
    home.connect("--server=http://127.0.0.1:8001").await.unwrap();
}

#[tokio::test]
async fn an_unusable_authority_is_named() {
    let home = Home::with_user(&Server::tls(), json!({}));
    let line = format!("--certificate-authority {}", home.write("text", "not a certificate"));
    assert_mentions(home.refusal(&line).await, &["holds no PEM certificate"]);
    assert_mentions(home.refusal(&format!("{line}.absent")).await, &["cannot read the certificate authority"]);
    assert_mentions(home.refusal(&format!("{line} --insecure-skip-tls-verify")).await, &["both set"]);
}
