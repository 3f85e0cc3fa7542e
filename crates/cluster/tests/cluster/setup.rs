//! Builds clients from command lines, in a scratch home with an empty environment.

use argo_cluster::{ApiError, Client, ConnectError, ConnectionFlags, Connector, Environment, Shape};
use clap::Parser;
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::server::{Seen, Server, pki};

#[derive(Parser)]
struct CommandLine {
    #[command(flatten)]
    connection: ConnectionFlags,
}

/// Parses flags, which are split at spaces.
pub(crate) fn flags(line: &str) -> ConnectionFlags {
    CommandLine::try_parse_from(std::iter::once("plugin").chain(line.split_whitespace())).unwrap().connection
}

/// A client for `server` with no kubeconfig at all.
pub(crate) async fn client(server: &Server, more_flags: &str) -> Client {
    Home::new().connect(&format!("--server {} {more_flags}", server.url)).await.unwrap()
}

pub(crate) async fn ping(client: &Client) -> Result<Value, ApiError> {
    client.get("/version", Shape::Full).await
}

pub(crate) struct Home {
    folder: TempDir,
    pub environment: Environment,
}

impl Home {
    pub(crate) fn new() -> Self {
        let folder = TempDir::new().unwrap();
        let environment = Environment { home: Some(folder.path().to_owned()), ..Environment::default() };
        Self { folder, environment }
    }

    /// A home whose `~/.kube/config` leads to `server` as `user`, in the context `main`.
    pub(crate) fn with_user(server: &Server, user: Value) -> Self {
        Self::with(json!({"server": server.url, "certificate-authority": "ca.pem"}), user)
    }

    pub(crate) fn with(cluster: Value, user: Value) -> Self {
        let home = Self::new();
        home.write(".kube/ca.pem", &pki().authority);
        home.write(".kube/config", &kubeconfig("main", cluster, user).to_string());
        home
    }

    pub(crate) fn path(&self, name: &str) -> String {
        self.folder.path().join(name).display().to_string()
    }

    pub(crate) fn write(&self, name: &str, content: &str) -> String {
        let path = self.folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, content).unwrap();
        self.path(name)
    }

    pub(crate) fn set(&mut self, name: &str, value: &str) {
        self.environment.variables.insert(name.into(), value.into());
    }

    pub(crate) fn load(&self, line: &str) -> Result<Connector, ConnectError> {
        Connector::load_in(&flags(line), self.environment.clone())
    }

    pub(crate) async fn connect(&self, line: &str) -> Result<Client, ConnectError> {
        self.load(line)?.connect(None).await
    }

    pub(crate) async fn refusal(&self, line: &str) -> String {
        self.connect(line).await.unwrap_err().to_string()
    }

    /// What `server` sees of one request made with these flags.
    pub(crate) async fn request(&self, server: &Server, line: &str) -> Seen {
        ping(&self.connect(line).await.unwrap()).await.unwrap();
        server.last()
    }
}

/// A kubeconfig whose one context, cluster and user are all called `name`.
pub(crate) fn kubeconfig(name: &str, cluster: Value, user: Value) -> Value {
    json!({
        "current-context": name,
        "contexts": [{"name": name, "context": {"cluster": name, "user": name, "namespace": format!("{name}-ns")}}],
        "clusters": [{"name": name, "cluster": cluster}],
        "users": [{"name": name, "user": user}],
    })
}

#[track_caller]
pub(crate) fn assert_mentions(text: impl ToString, words: &[&str]) {
    let text = text.to_string();
    for word in words {
        assert!(text.contains(word), "{word:?} is not in: {text}");
    }
}
