//! Finds and merges kubeconfig files by kubectl's rules, which forgive more than kube's.

use std::{io::ErrorKind, path::Path};

use kube::config::{
    AuthInfo, Cluster, Context, Kubeconfig, KubeconfigError, NamedAuthInfo, NamedCluster, NamedContext,
};

use super::{ConnectError, Environment};

/// The name given to the context, cluster and user that a Pod's service account amounts to.
const IN_CLUSTER: &str = "in-cluster";

/// Reads `explicit`, else the files in `KUBECONFIG`, else `~/.kube/config`. Only the first has to exist.
pub(super) fn load(explicit: Option<&Path>, environment: &Environment) -> Result<Kubeconfig, ConnectError> {
    if let Some(path) = explicit.filter(|path| !path.as_os_str().is_empty()) {
        return read(path).map_err(|error| explain(path, error));
    }
    let paths: Vec<_> = match environment.raw("KUBECONFIG") {
        Some(list) => std::env::split_paths(list).filter(|path| !path.as_os_str().is_empty()).collect(),
        None => environment.home.iter().map(|home| home.join(".kube").join("config")).collect(),
    };
    paths.iter().try_fold(Kubeconfig::default(), |merged, path| match read(path) {
        Err(KubeconfigError::ReadConfig(error, _)) if error.kind() == ErrorKind::NotFound => Ok(merged),
        next => next.and_then(|next| merged.merge(next)).map_err(|error| explain(path, error)),
    })
}

fn read(path: &Path) -> Result<Kubeconfig, KubeconfigError> {
    // Given a bare file name, kube would turn a plugin's `./login` into a path that depends on the working folder.
    let mut config = Kubeconfig::read_from(std::path::absolute(path).as_deref().unwrap_or(path))?;
    // An empty current context must not hide the next file's, and kubectl never compares the files' headers.
    config.current_context.take_if(|name| name.is_empty());
    config.kind = None;
    config.api_version = None;
    Ok(config)
}

fn explain(path: &Path, error: KubeconfigError) -> ConnectError {
    let path = path.to_owned();
    match error {
        KubeconfigError::ReadConfig(error, _) => {
            ConnectError::UnreadableFile { what: "kubeconfig", path, reason: error.to_string() }
        }
        // The parser's own message quotes the lines nearby, which may hold a credential.
        KubeconfigError::Parse(error) => {
            ConnectError::InvalidKubeconfig { path, line: error.location().map(|location| location.line()) }
        }
        _ => ConnectError::InvalidKubeconfig { path, line: None },
    }
}

/// The Pod's service account as a kubeconfig, when running in a Pod that has one.
pub(super) fn in_cluster(environment: &Environment) -> Option<Kubeconfig> {
    let host = environment.text("KUBERNETES_SERVICE_HOST")?;
    let port = environment.text("KUBERNETES_SERVICE_PORT")?;
    let folder = environment.service_account_dir.as_ref()?;
    let file =
        |name: &str| Some(folder.join(name)).filter(|path| path.is_file()).map(|path| path.display().to_string());

    let user = AuthInfo { token_file: Some(file("token")?), ..AuthInfo::default() };
    let server = if host.contains(':') { format!("https://[{host}]:{port}") } else { format!("https://{host}:{port}") };
    let cluster = Cluster { server: Some(server), certificate_authority: file("ca.crt"), ..Cluster::default() };
    let mounted_namespace =
        || std::fs::read_to_string(folder.join("namespace")).ok().map(|name| name.trim().to_owned());
    let namespace = environment.text("POD_NAMESPACE").map(str::to_owned).or_else(mounted_namespace);
    let name = || IN_CLUSTER.to_owned();
    let context = Context { cluster: name(), user: Some(name()), namespace, ..Context::default() };
    Some(Kubeconfig {
        clusters: vec![NamedCluster { name: name(), cluster: Some(cluster), ..NamedCluster::default() }],
        auth_infos: vec![NamedAuthInfo { name: name(), auth_info: Some(user), ..NamedAuthInfo::default() }],
        contexts: vec![NamedContext { name: name(), context: Some(context), ..NamedContext::default() }],
        current_context: Some(name()),
        ..Kubeconfig::default()
    })
}
