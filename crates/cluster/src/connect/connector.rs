//! The one place where clients are built.

use std::collections::HashMap;
use std::sync::Arc;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use http::HeaderValue;
use http::header::USER_AGENT;
use kube::config::{AuthInfo, Kubeconfig};
use secrecy::ExposeSecret;
use serde::{Deserialize, Serialize};

use super::exec_plugin::ExecPlugin;
use super::target::Target;
use super::{ConnectError, ConnectionFlags, Environment, RenewableToken, bearer, kubeconfig, proxy, stack, tls};
use crate::Client;
use crate::api::Transport;

const AGENT: &str = concat!("kubectl-argo/", env!("CARGO_PKG_VERSION"));

/// A context of the kubeconfig, without its credentials.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ContextInfo {
    /// The context's name.
    pub name: String,
    /// Its API server's URL, without a trailing slash.
    pub server: String,
    /// Its default namespace.
    pub namespace: Option<String>,
}

/// The merged kubeconfig and the flags, from which a client for any context can be built.
pub struct Connector {
    config: Kubeconfig,
    flags: ConnectionFlags,
    environment: Environment,
    /// One outcome per context, so that a credential plugin runs once however often its cluster is needed.
    clients: tokio::sync::Mutex<HashMap<Option<String>, Result<Client, ConnectError>>>,
}

impl Connector {
    /// Reads the kubeconfig files, or falls back to the service account of the Pod that we run in.
    pub fn load(flags: &ConnectionFlags) -> Result<Self, ConnectError> {
        Self::load_in(flags, Environment::current())
    }

    /// Like [`load`](Self::load), in a given environment.
    pub fn load_in(flags: &ConnectionFlags, environment: Environment) -> Result<Self, ConnectError> {
        let mut config = kubeconfig::load(flags.kubeconfig.as_deref(), &environment)?;
        let names_no_cluster = matches!(
            Target::select(&config, flags),
            Err(ConnectError::NoConfiguration | ConnectError::NoCurrentContext { .. })
        );
        if names_no_cluster && let Some(pod) = kubeconfig::in_cluster(&environment) {
            config = pod.merge(config).map_err(|_| ConnectError::NoConfiguration)?;
        }
        Ok(Self { config, flags: flags.clone(), environment, clients: Default::default() })
    }

    /// Every context that names a server, in the kubeconfig's order.
    pub fn contexts(&self) -> Vec<ContextInfo> {
        let describe = |name: &str| {
            let target = Target::select(&self.config, &self.flags.for_context(name)).ok()?;
            Some(ContextInfo { server: target.address().to_owned(), name: target.context, namespace: target.namespace })
        };
        self.config.contexts.iter().filter_map(|context| describe(&context.name)).collect()
    }

    /// The name of every context, sound or not.
    pub fn context_names(&self) -> impl Iterator<Item = &str> {
        self.config.contexts.iter().map(|context| context.name.as_str())
    }

    /// A client for the current context with every flag applied, or for another `context`, to which the flags
    /// that name a server or an identity do not apply. This may run a credential plugin, but sends no request.
    pub async fn connect(&self, context: Option<&str>) -> Result<Client, ConnectError> {
        let context = context.filter(|name| !self.is_current_and_unchanged(name));
        let key = context.map(str::to_owned);
        let mut clients = self.clients.lock().await;
        if let Some(outcome) = clients.get(&key) {
            return outcome.clone();
        }
        let flags = context.map_or_else(|| self.flags.clone(), |name| self.flags.for_context(name));
        let outcome = self.build(&flags).await;
        clients.insert(key, outcome.clone());
        outcome
    }

    fn is_current_and_unchanged(&self, name: &str) -> bool {
        let mut flags = self.flags.clone();
        flags.context = flags.context.or_else(|| self.config.current_context.clone());
        flags.token.is_none() && flags.as_arguments() == flags.for_context(name).as_arguments()
    }

    async fn build(&self, flags: &ConnectionFlags) -> Result<Client, ConnectError> {
        let mut target = Target::select(&self.config, flags)?;
        let invalid = |error: http::uri::InvalidUri| ConnectError::InvalidServer { reason: error.to_string() };
        let mut config = kube::Config::new(target.address().parse().map_err(invalid)?);
        config.proxy_url = proxy::choose(&target.server, target.cluster.proxy_url.as_deref(), &self.environment)?;
        config.disable_compression = target.cluster.disable_compression == Some(true);
        config.headers.push((USER_AGENT, HeaderValue::from_static(AGENT)));
        if let Some(namespace) = &target.namespace {
            config.default_namespace.clone_from(namespace);
        }
        // kube would retry a 503 for five minutes, writes included. Retries and deadlines are the transport's.
        config.default_retry = false;
        config.connect_timeout = Some(flags.timeout() * 2);

        let mut token = None;
        if target.server.scheme() == "https" {
            config.root_cert = tls::trusted_roots(&target.cluster)?;
            config.accept_invalid_certs = target.cluster.insecure_skip_tls_verify == Some(true);
            config.tls_server_name = target.cluster.tls_server_name.clone();
            token = self.take_renewable_token(&mut target, flags).await?.map(Arc::new);
            config.auth_info = target.user.clone();
        } else {
            // Like kubectl, send no credential in the clear. This is also what makes `kubectl proxy` a way out.
            config.root_cert = Some(Vec::new());
            config.auth_info = impersonation_only(target.user.clone());
        }

        let kube = stack::assemble(config, token.clone())?;
        let transport = Transport::new(kube, target.address().to_owned(), flags.timeout(), token);
        Ok(Client::new(target.context, transport))
    }

    /// Takes token files and plugins out of kube's hands. A plugin's certificate is left in `target` as static data.
    async fn take_renewable_token(
        &self,
        target: &mut Target,
        flags: &ConnectionFlags,
    ) -> Result<Option<RenewableToken>, ConnectError> {
        let user = &mut target.user;
        let exec = user.exec.take();
        if let Some(path) = user.token_file.take() {
            match RenewableToken::from_file(path.into()) {
                Err(_) if user.token.is_some() => {}
                outcome => {
                    user.token = None;
                    return outcome.map(Some);
                }
            }
        }
        if let Some(token) = &user.token {
            // Checked here because kube panics on a token that cannot be a header.
            bearer::to_header(token.expose_secret())?;
            user.token = Some(token.expose_secret().trim().into());
        }
        let has_certificate = user.client_certificate.is_some() || user.client_certificate_data.is_some();
        let has_credentials = has_certificate || user.token.is_some() || user.username.is_some();
        let Some(exec) = exec.filter(|_| !has_credentials) else { return Ok(None) };

        let plugin = ExecPlugin::new(exec, &target.cluster, self.environment.interactive, flags.timeout())?;
        let credential = plugin.run().await?;
        user.client_certificate_data = credential.client_certificate_data.map(|pem| STANDARD.encode(pem));
        user.client_key_data = credential.client_key_data.map(|pem| STANDARD.encode(pem).into());
        let expiry = credential.expiration_timestamp;
        credential.token.map(|token| RenewableToken::from_plugin(plugin, &token, expiry)).transpose()
    }
}

fn impersonation_only(user: AuthInfo) -> AuthInfo {
    AuthInfo {
        impersonate: user.impersonate,
        impersonate_uid: user.impersonate_uid,
        impersonate_groups: user.impersonate_groups,
        impersonate_user_extra: user.impersonate_user_extra,
        ..AuthInfo::default()
    }
}
