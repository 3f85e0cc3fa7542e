//! As whom the client speaks.

use serde_json::{Value, json};

use crate::server::{Reply, Server, pki};
use crate::setup::{Home, assert_mentions, ping};

#[tokio::test]
async fn a_token_flag_outranks_the_kubeconfig() {
    let server = Server::tls();
    for user in [
        json!({"username": "me", "password": "secret"}),
        json!({"auth-provider": {"name": "oidc", "config": {"id-token": "stored"}}}),
        json!({"tokenFile": "ca.pem"}),
        json!({"exec": {"command": "no-such-plugin"}}),
    ] {
        let seen = Home::with_user(&server, user.clone()).request(&server, "--token given").await;
        assert_eq!(seen.header("authorization"), "Bearer given", "{user}");
    }
}

#[tokio::test]
async fn a_stored_oidc_token_is_sent_and_empty_fields_are_ignored() {
    let server = Server::tls();
    for user in [
        json!({"auth-provider": {"name": "oidc", "config": {"id-token": "stored"}}}),
        json!({"token": "stored", "username": "", "password": "", "client-key": "", "tokenFile": ""}),
    ] {
        let seen = Home::with_user(&server, user).request(&server, "").await;
        assert_eq!(seen.header("authorization"), "Bearer stored");
    }
}

#[tokio::test]
async fn a_token_that_cannot_be_a_header_is_refused_unquoted() {
    let refusal = Home::with_user(&Server::tls(), json!({"token": "hunter2\nmore"})).refusal("").await;
    assert!(refusal.contains("line break") && !refusal.contains("hunter2"), "{refusal}");
}

#[tokio::test]
async fn plain_http_gets_impersonation_but_no_credentials() {
    let server = Server::scripted([Reply::ok(json!({}))]);
    let home = Home::with_user(&server, json!({"token": "secret"}));
    let seen = home.request(&server, "--as me --as-uid 7 --as-group a --as-group b").await;
    let headers = ["authorization", "impersonate-user", "impersonate-uid", "impersonate-group"];
    assert_eq!(headers.map(|name| seen.header(name)), ["", "me", "7", "a,b"]);
}

#[tokio::test]
async fn a_missing_plugin_is_named_with_its_hint() {
    let user = json!({"exec": {"command": "no-such-plugin", "installHint": "get it from your platform team\n"}});
    assert_eq!(
        Home::with_user(&Server::tls(), user).refusal("").await,
        "the credential plugin `no-such-plugin` is not installed; get it from your platform team"
    );
}

#[cfg(unix)]
mod plugins {
    use super::*;

    /// A home whose user is a shell script. It logs each request in `runs`, and `$n` is the number of the run.
    fn home_with_plugin(server: &Server, script: &str, mode: &str) -> Home {
        let home = Home::with_user(server, json!({}));
        let script = format!(r#"echo "$KUBERNETES_EXEC_INFO" >> "$RUNS"; n=$(grep -c . "$RUNS"); {script}"#);
        let exec = json!({
            "apiVersion": "client.authentication.k8s.io/v1",
            "command": "sh",
            "args": ["-c", script],
            "env": [{"name": "RUNS", "value": home.path("runs")}, {"name": "STATUS", "value": home.path("status")}],
            "interactiveMode": mode,
            "provideClusterInfo": true,
        });
        let cluster = json!({"server": server.url, "certificate-authority": "ca.pem"});
        home.write(".kube/config", &crate::setup::kubeconfig("main", cluster, json!({"exec": exec})).to_string());
        home
    }

    fn runs(home: &Home) -> Vec<Value> {
        let log = std::fs::read_to_string(home.path("runs")).unwrap_or_default();
        log.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    #[tokio::test]
    async fn a_plugin_runs_once_and_is_told_the_truth() {
        let server = Server::tls();
        let home = home_with_plugin(&server, r#"echo '{"status": {"token": "minted"}}'"#, "IfAvailable");
        let connector = home.load("").unwrap();
        for context in [None, None, Some("main")] {
            ping(&connector.connect(context).await.unwrap()).await.unwrap();
            assert_eq!(server.last().header("authorization"), "Bearer minted");
        }
        let [request] = runs(&home).try_into().unwrap();
        assert_eq!(request["spec"]["interactive"], false);
        assert_eq!(request["spec"]["cluster"]["server"], server.url);
    }

    #[tokio::test]
    async fn an_expired_token_is_renewed_but_not_for_every_request() {
        let server = Server::tls();
        let script = r#"echo '{"status": {"token": "run-'$n'", "expirationTimestamp": "2001-01-01T00:00:00Z"}}'"#;
        let home = home_with_plugin(&server, script, "Never");
        let client = home.connect("").await.unwrap();
        for _ in 0..3 {
            ping(&client).await.unwrap();
            assert_eq!(server.last().header("authorization"), "Bearer run-2");
        }
    }

    #[tokio::test]
    async fn a_refused_token_is_replaced_once() {
        let server = Server::tls_routed(|_| Reply::status(401, "Unauthorized"));
        let home = home_with_plugin(&server, r#"echo '{"status": {"token": "run-'$n'"}}'"#, "Never");
        let client = home.connect("").await.unwrap();
        for _ in 0..2 {
            ping(&client).await.unwrap_err();
        }
        let sent = Vec::from_iter(server.requests().iter().map(|seen| seen.header("authorization")));
        assert_eq!(sent, ["Bearer run-1", "Bearer run-2", "Bearer run-2"]);
    }

    #[tokio::test]
    async fn a_plugin_can_supply_a_certificate() {
        let server = Server::mutual_tls();
        let home = home_with_plugin(&server, r#"cat "$STATUS""#, "Never");
        let status = json!({"clientCertificateData": pki().client_certificate, "clientKeyData": pki().client_key});
        home.write("status", &json!({"status": status}).to_string());
        home.request(&server, "").await;
        assert_eq!(runs(&home).len(), 1);
    }

    #[tokio::test]
    async fn failures_name_the_plugin_and_never_its_output() {
        for (script, mode, flags, problem) in [
            ("echo hunter2; exit 3", "Never", "", "failed (exit status: 3)"),
            ("echo hunter2", "Never", "", "did not print an ExecCredential"),
            (r#"echo '{"status": {}}'"#, "Never", "", "neither a token nor a certificate"),
            ("exec sleep 600", "Never", "--request-timeout 20ms", "did not finish"),
            ("true", "Always", "", "needs a terminal"),
        ] {
            let refusal = home_with_plugin(&Server::tls(), script, mode).refusal(flags).await;
            assert_mentions(&refusal, &["`sh`", problem]);
            assert!(!refusal.contains("hunter2"));
        }
    }
}
