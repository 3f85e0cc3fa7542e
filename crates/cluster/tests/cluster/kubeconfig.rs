//! Which server is chosen, from files, flags and the environment.

use argo_cluster::{ConnectError, ContextInfo};
use serde_json::json;

use crate::server::{Reply, Server, pki};
use crate::setup::{Home, assert_mentions, client, flags, kubeconfig, ping};

/// A home whose `KUBECONFIG` lists one file for each of the contexts `east` and `west`.
fn two_contexts(east: &Server, west: &Server) -> Home {
    let mut home = Home::new();
    let files = [("east", east), ("west", west)].map(|(name, server)| {
        let cluster = json!({"server": server.url, "insecure-skip-tls-verify": true});
        home.write(name, &kubeconfig(name, cluster, json!({"token": name})).to_string())
    });
    home.set("KUBECONFIG", std::env::join_paths(files).unwrap().to_str().unwrap());
    home
}

#[tokio::test]
async fn flags_choose_the_file_context_cluster_and_user() {
    let (east, west) = (Server::tls(), Server::tls());
    let home = two_contexts(&east, &west);
    for (line, context, server, token) in [
        ("", "east", &east, "Bearer east"),
        ("--kubeconfig= --context= --cache-dir /nowhere", "east", &east, "Bearer east"),
        ("--context west", "west", &west, "Bearer west"),
        ("--kube-context west", "west", &west, "Bearer west"),
        (&format!("--kubeconfig {}", home.path("west")), "west", &west, "Bearer west"),
        ("--cluster west", "east", &west, "Bearer east"),
        ("--user west", "east", &east, "Bearer west"),
        (&format!("-s {}", west.url), "east", &west, "Bearer east"),
    ] {
        let client = home.connect(line).await.unwrap();
        assert_eq!((client.context(), client.server()), (context, server.url.as_str()), "{line}");
        assert_eq!(client.default_namespace(), format!("{context}-ns"), "{line}");
        assert_eq!(home.request(server, line).await.header("authorization"), token, "{line}");
    }
}

#[tokio::test]
async fn unknown_names_are_refused_with_the_known_ones() {
    let home = two_contexts(&Server::tls(), &Server::tls());
    for what in ["context", "cluster", "user"] {
        let refusal = home.refusal(&format!("--{what} north")).await;
        assert_eq!(refusal, format!("the kubeconfig has no {what} named \"north\"; it has: east, west"));
    }
}

#[tokio::test]
async fn another_context_gets_neither_the_server_nor_the_identity_of_the_flags() {
    let (east, west) = (Server::tls(), Server::tls());
    let connector = two_contexts(&east, &west).load(&format!("--token mine --as me -s {}", east.url)).unwrap();
    ping(&connector.connect(Some("west")).await.unwrap()).await.unwrap();
    assert_eq!(west.last().header("authorization"), "Bearer west");
    assert_eq!(west.last().header("impersonate-user"), "");
    assert!(east.requests().is_empty());
}

#[tokio::test]
async fn a_missing_file_and_an_empty_current_context_do_not_spoil_the_list() {
    let mut home = Home::new();
    let first = home.write("first", "apiVersion: v1\nkind: Config\ncurrent-context: \"\"\nclusters: null\n");
    let last = home.write("last", &kubeconfig("last", json!({"server": "http://127.0.0.1:1"}), json!({})).to_string());
    let list = std::env::join_paths([home.path("absent"), String::new(), home.write("empty", ""), first, last]);
    home.set("KUBECONFIG", list.unwrap().to_str().unwrap());
    assert_eq!(home.connect("").await.unwrap().context(), "last");
}

#[tokio::test]
async fn a_named_file_must_exist() {
    let home = Home::new();
    let refusal = home.refusal(&format!("--kubeconfig {}", home.path("absent"))).await;
    assert_mentions(refusal, &["cannot read the kubeconfig", "absent"]);
}

#[tokio::test]
async fn a_broken_file_is_named_but_not_quoted() {
    let home = Home::new();
    home.write(".kube/config", "users:\n- name: me\n  user:\n    token: hunter2: [\n");
    let refusal = home.refusal("").await;
    assert_mentions(&refusal, &["config is not a valid kubeconfig (line 4)"]);
    assert!(!refusal.contains("hunter2"));
}

#[tokio::test]
async fn without_a_context_the_choices_are_named() {
    let home = Home::new();
    assert_eq!(home.connect("").await.unwrap_err(), ConnectError::NoConfiguration);
    home.write(".kube/config", "contexts: [{name: prod, context: {cluster: gone}}]");
    assert_mentions(home.refusal("").await, &["no current context", "prod"]);
    assert_mentions(home.refusal("--context prod").await, &["\"prod\" names no server"]);
}

#[tokio::test]
async fn a_server_needs_neither_a_kubeconfig_nor_a_scheme() {
    let (plain, tls) = (Server::scripted([Reply::ok(json!({}))]), Server::tls());
    let home = Home::new();
    let line = format!("--server {}/prefix/", plain.url.trim_start_matches("http://"));
    assert_eq!(home.request(&plain, &line).await.url, "/prefix/version");
    let line = format!("--server {} --insecure-skip-tls-verify", tls.url.trim_start_matches("https://"));
    assert_eq!(home.request(&tls, &line).await.url, "/version");
    for address in ["https://", "ftp://127.0.0.1", "127.0.0.1:port", "/path", "http://[", "::"] {
        assert_mentions(home.refusal(&format!("--server {address}")).await, &["server address is not valid"]);
    }
}

#[tokio::test]
async fn a_pod_falls_back_to_its_service_account() {
    let server = Server::tls();
    let mut home = Home::new();
    home.write("account/token", "mounted\n");
    home.write("account/ca.crt", &pki().authority);
    home.write("account/namespace", "tools");
    home.environment.service_account_dir = Some(home.path("account").into());
    home.set("KUBERNETES_SERVICE_HOST", "127.0.0.1");
    home.set("KUBERNETES_SERVICE_PORT", server.url.rsplit(':').next().unwrap());

    let client = home.connect("").await.unwrap();
    assert_eq!((client.context(), client.default_namespace()), ("in-cluster", "tools"));
    assert_eq!(home.request(&server, "").await.header("authorization"), "Bearer mounted");

    let elsewhere = Server::tls();
    let line = format!("--server {} --insecure-skip-tls-verify", elsewhere.url);
    assert_eq!(home.request(&elsewhere, &line).await.header("authorization"), "", "the Pod's token stays at home");
    assert_mentions(home.refusal("--context prod").await, &["no context named"]);
}

#[tokio::test]
async fn loopback_is_not_proxied_unless_the_kubeconfig_says_so() {
    let (server, proxy) = (Server::tls(), Server::scripted([Reply::status(502, "")]));
    let mut home = Home::with_user(&server, json!({}));
    home.set("HTTPS_PROXY", proxy.url.trim_start_matches("http://"));
    home.set("NO_PROXY", "example.test,");
    home.request(&server, "").await;
    assert!(proxy.requests().is_empty());

    let mut home =
        Home::with(json!({"server": server.url, "proxy-url": proxy.url, "insecure-skip-tls-verify": true}), json!({}));
    home.set("NO_PROXY", "*");
    ping(&home.connect("").await.unwrap()).await.unwrap_err();
    assert_eq!(proxy.last().method, "CONNECT");
}

#[tokio::test]
async fn compression_can_be_switched_off() {
    let server = Server::scripted([Reply::ok(json!({}))]);
    for (line, encoding) in [("", "gzip"), ("--disable-compression", ""), ("--disable-compression=false", "gzip")] {
        ping(&client(&server, line).await).await.unwrap();
        assert_eq!(server.last().header("accept-encoding").replace("identity", ""), encoding, "{line}");
    }
}

#[test]
fn credentials_are_never_repeated() {
    let home = Home::with(json!({"server": "https://me:hunter2@127.0.0.1:1/k8s/"}), json!({}));
    let server = "https://127.0.0.1:1/k8s".to_owned();
    let context = ContextInfo { name: "main".to_owned(), server, namespace: Some("main-ns".to_owned()) };
    assert_eq!(home.load("").unwrap().contexts(), [context]);

    let flags = flags("--token hunter2 -s https://me:hunter2@api.test --as-group a --as-group b --request-timeout 1m");
    let expected = ["--server=https://api.test", "--request-timeout=60s", "--as-group=a", "--as-group=b"];
    assert_eq!(flags.as_arguments(), expected);
    assert!(!format!("{flags:?}").contains("hunter2"));
}
