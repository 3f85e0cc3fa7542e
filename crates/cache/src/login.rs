//! The argocd CLI's saved login.

use std::path::PathBuf;
use std::{env, fs};

use anyhow::{Context, Result, anyhow};
use serde::Deserialize;

/// How to reach one argocd-server. It has no `Debug`, since it holds a token.
#[derive(Clone, Default, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
pub(crate) struct Login {
    /// `HOST` or `HOST:PORT`.
    pub(crate) server: String,
    pub(crate) insecure: bool,
    pub(crate) plain_text: bool,
    pub(crate) grpc_web_root_path: String,
    pub(crate) core: bool,
    pub(crate) certificate_authority_data: Option<String>,
    pub(crate) client_certificate_data: Option<String>,
    pub(crate) client_certificate_key_data: Option<String>,
    #[serde(skip)]
    pub(crate) token: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
struct Config {
    current_context: String,
    contexts: Vec<NamedContext>,
    servers: Vec<Login>,
    users: Vec<User>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct NamedContext {
    name: String,
    server: String,
    user: String,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
struct User {
    name: String,
    auth_token: Option<String>,
}

/// The login for a server's address or a context's name, or else the current one. `None` if none is saved.
pub(crate) fn saved(wanted: Option<&str>) -> Result<Option<Login>> {
    let Some(file) = folder().map(|folder| folder.join("config")).filter(|file| file.exists()) else { return Ok(None) };
    let text = fs::read_to_string(&file).with_context(|| format!("cannot read {}", file.display()))?;
    choose(&text, wanted).with_context(|| format!("cannot use {}", file.display()))
}

fn folder() -> Option<PathBuf> {
    let variable = |name| env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    variable("ARGOCD_CONFIG_DIR")
        .or_else(|| env::home_dir().map(|home| home.join(".argocd")).filter(|legacy| legacy.exists()))
        .or_else(|| variable("XDG_CONFIG_HOME").map(|config| config.join("argocd")))
        .or_else(|| env::home_dir().map(|home| home.join(".config").join("argocd")))
}

fn choose(text: &str, wanted: Option<&str>) -> Result<Option<Login>> {
    let config: Config = argo_model::decode(&argo_files::parse_value(text)?.to_string()).map_err(|why| anyhow!(why))?;
    let wanted = wanted.unwrap_or(&config.current_context);
    let named = config.contexts.iter().find(|context| context.name == wanted);
    let Some(context) = named.or_else(|| config.contexts.iter().find(|context| context.server == wanted)) else {
        return Ok(None);
    };
    let token = config.users.iter().find(|user| user.name == context.user).and_then(|user| user.auth_token.clone());
    Ok(config.servers.iter().find(|login| login.server == context.server).map(|login| Login { token, ..login.clone() }))
}

#[cfg(test)]
mod tests {
    use super::*;

    const CONFIG: &str = "
        current-context: prod
        contexts: [{name: prod, server: 'a:443', user: one}, {name: test, server: b, user: two}]
        servers: [{server: 'a:443', grpc-web-root-path: argo}, {server: b, insecure: true}]
        users: [{name: one, auth-token: first}, {name: two, auth-token: second}]";

    #[test]
    fn a_token_goes_only_to_the_server_that_issued_it() {
        let token = |wanted| choose(CONFIG, wanted).unwrap().and_then(|login| login.token);
        assert_eq!(token(None).unwrap(), "first");
        assert_eq!(token(Some("test")).unwrap(), "second");
        assert_eq!(token(Some("b")).unwrap(), "second");
        assert_eq!(token(Some("elsewhere")), None);
    }
}
