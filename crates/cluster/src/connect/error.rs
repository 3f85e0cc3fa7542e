//! Why no client could be built.

use std::path::PathBuf;

/// A fault in the kubeconfig, the flags or the credentials. No message quotes a credential.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs, reason = "each message documents its variant")]
pub enum ConnectError {
    #[error("no cluster is configured: set KUBECONFIG, or pass --kubeconfig or --server")]
    NoConfiguration,
    #[error("the kubeconfig has no current context; pass --context with one of: {}", .known.join(", "))]
    NoCurrentContext { known: Vec<String> },
    #[error("cannot read the {what} {}: {reason}", .path.display())]
    UnreadableFile { what: &'static str, path: PathBuf, reason: String },
    #[error("{} is not a valid kubeconfig{}; check it with `kubectl config view`", .path.display(), at_line(*.line))]
    InvalidKubeconfig { path: PathBuf, line: Option<usize> },
    #[error("the kubeconfig has no {what} named \"{name}\"; {}", choices(.known))]
    UnknownName { what: &'static str, name: String, known: Vec<String> },
    #[error("the context \"{context}\" names no server; pass --server, or set one with `kubectl config set-cluster`")]
    NoServer { context: String },
    #[error("the server address is not valid ({reason}); write it as https://HOST:PORT")]
    InvalidServer { reason: String },
    #[error("the proxy in {origin} is not valid; write it as http://, https:// or socks5://HOST:PORT")]
    InvalidProxy { origin: &'static str },
    #[error("{0}")]
    Tls(String),
    #[error("the credential plugin `{command}` is not installed; {hint}")]
    PluginMissing { command: String, hint: String },
    #[error("the credential plugin `{command}` {problem}; log in again, and check that `kubectl version` works")]
    PluginFailed { command: String, problem: String },
    #[error("the credentials cannot be used: {0}")]
    Credentials(String),
}

fn at_line(line: Option<usize>) -> String {
    line.map(|line| format!(" (line {line})")).unwrap_or_default()
}

fn choices(known: &[String]) -> String {
    const SHOWN: usize = 10;
    let names = known.iter().take(SHOWN).map(String::as_str).collect::<Vec<_>>().join(", ");
    match known.len() {
        0 => "it has none at all, so check KUBECONFIG or --kubeconfig".to_owned(),
        1..=SHOWN => format!("it has: {names}"),
        count => format!("it has: {names} and {} more", count - SHOWN),
    }
}
