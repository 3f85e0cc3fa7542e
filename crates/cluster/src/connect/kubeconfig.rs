//! Finds and merges kubeconfig files by kubectl's rules, which forgive more than kube's.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::Path;

use kube::config::{AuthInfo, Cluster, Context, Kubeconfig, NamedAuthInfo, NamedCluster, NamedContext};
use serde_json::{Map, Value, json};

use super::{ConnectError, Environment};

/// The name given to the context, cluster and user that a Pod's service account amounts to.
const IN_CLUSTER: &str = "in-cluster";

/// Reads `explicit`, else the files in `KUBECONFIG`, else `~/.kube/config`. Only the first has to exist.
pub(super) fn load(explicit: Option<&Path>, environment: &Environment) -> Result<Kubeconfig, ConnectError> {
    if let Some(path) = explicit.filter(|path| !path.as_os_str().is_empty()) {
        return parse(path, fs::read(path));
    }
    let paths: Vec<_> = match environment.raw("KUBECONFIG") {
        Some(list) => std::env::split_paths(list).filter(|path| !path.as_os_str().is_empty()).collect(),
        None => environment.home.iter().map(|home| home.join(".kube").join("config")).collect(),
    };
    paths.iter().try_fold(Kubeconfig::default(), |merged, path| match fs::read(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(merged),
        bytes => merged.merge(parse(path, bytes)?).map_err(|_| invalid(path, None)),
    })
}

fn parse(path: &Path, bytes: io::Result<Vec<u8>>) -> Result<Kubeconfig, ConnectError> {
    let unreadable = |error: io::Error| ConnectError::UnreadableFile {
        what: "kubeconfig",
        path: path.to_owned(),
        reason: error.to_string(),
    };
    let bytes = bytes.map_err(unreadable)?;
    let parsed = argo_files::decode_text("", &bytes).and_then(|text| argo_files::parse_value(&text));
    let mut config = parsed.map_err(|error| invalid(path, error.line))?;
    drop_unset(&mut config);
    let folder = std::path::absolute(path).map_err(unreadable)?.with_file_name("");
    let mut kept = json!({"current-context": config["current-context"]});
    for (list, key) in [("clusters", "cluster"), ("users", "user"), ("contexts", "context")] {
        kept[list] = config[list].clone();
        for entry in kept[list].as_array_mut().into_iter().flatten().filter_map(Value::as_object_mut) {
            entry.entry("name").or_insert_with(|| "".into());
            entry.get_mut(key).and_then(Value::as_object_mut).into_iter().for_each(|it| complete(key, it, &folder));
        }
    }
    kept.as_object_mut().into_iter().for_each(|fields| fields.retain(|_, value| !value.is_null()));
    let is_map = config.is_object() || config.is_null();
    serde_json::from_value(kept).ok().filter(|_| is_map).ok_or_else(|| invalid(path, None))
}

/// To Go, null is the same as missing, and so is an empty string anywhere but in a variable or an argument.
fn drop_unset(value: &mut Value) {
    match value {
        Value::Object(fields) => {
            fields.retain(|key, value| !value.is_null() && (value != "" || key == "value" || key == "name"));
            fields.values_mut().for_each(drop_unset);
        }
        Value::Array(items) => {
            items.retain(|item| !item.is_null());
            items.iter_mut().for_each(drop_unset);
        }
        _ => {}
    }
}

/// Gives an entry what kube requires and kubectl does not, and has its paths start at the kubeconfig's folder.
fn complete(key: &str, entry: &mut Map<String, Value>, folder: &Path) {
    let resolve =
        |path: &mut Value| *path = path.as_str().map_or(Value::Null, |it| folder.join(it).to_string_lossy().into());
    for field in ["certificate-authority", "client-certificate", "client-key", "tokenFile"] {
        entry.get_mut(field).into_iter().for_each(resolve);
    }
    if let Some(Value::Array(extensions)) = entry.get_mut("extensions") {
        extensions.retain(|it| it["name"].is_string() && !it["extension"].is_null());
    }
    if let Some(Value::Object(provider)) = entry.get_mut("auth-provider") {
        provider.entry("name").or_insert_with(|| "".into());
        provider.entry("config").or_insert_with(|| json!({}));
    }
    if let Some(Value::Object(exec)) = entry.get_mut("exec") {
        exec.retain(|key, mode| {
            key != "interactiveMode" || ["Never", "IfAvailable", "Always"].iter().any(|it| mode == it)
        });
        // A bare name is looked for on PATH.
        let is_path = |command: &&mut Value| command.as_str().is_some_and(|it| it.contains(std::path::is_separator));
        exec.get_mut("command").filter(is_path).into_iter().for_each(resolve);
    }
    if key == "context" {
        entry.entry("cluster").or_insert_with(|| "".into());
    }
}

fn invalid(path: &Path, line: Option<usize>) -> ConnectError {
    ConnectError::InvalidKubeconfig { path: path.to_owned(), line }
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn null_is_read_as_missing() {
        let text = "{preferences: null, clusters: null, contexts: [{name: a, context: {user: null}}], users: [
            {name: a, user: {auth-provider: {name: gcp, config: null}}},
            {name: b, user: {exec: {command: login, args: null, env: null, interactiveMode: ''}}}]}";
        let config = parse(Path::new("config"), Ok(text.into())).unwrap();
        assert_eq!((config.clusters.len(), config.contexts.len(), config.auth_infos.len()), (0, 1, 2));
    }
}
