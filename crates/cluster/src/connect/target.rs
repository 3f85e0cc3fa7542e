//! Picks one cluster and one user from a kubeconfig, and lays the flags over them.

use kube::config::{AuthInfo, Cluster, Context, Kubeconfig};
use url::Url;

use super::{ConnectError, ConnectionFlags};

/// Where to connect, and as whom.
pub(super) struct Target {
    /// Empty when the flags alone describe the connection.
    pub context: String,
    pub namespace: Option<String>,
    /// Holds no credentials.
    pub server: Url,
    pub cluster: Cluster,
    pub user: AuthInfo,
}

impl Target {
    pub(super) fn select(config: &Kubeconfig, flags: &ConnectionFlags) -> Result<Self, ConnectError> {
        let name = given(&flags.context).or_else(|| config.current_context.clone());
        let context = match &name {
            Some(name) => find("context", name, config.contexts.iter().map(|it| (&it.name, &it.context)))?,
            None => Context::default(),
        };

        // As in kubectl, a name in a flag must exist, while one in a context may dangle.
        let clusters = config.clusters.iter().map(|it| (&it.name, &it.cluster));
        let mut cluster = match given(&flags.cluster) {
            Some(name) => find("cluster", &name, clusters)?,
            None => find("cluster", &context.cluster, clusters).unwrap_or_default(),
        };
        let users = config.auth_infos.iter().map(|it| (&it.name, &it.auth_info));
        let mut user = match given(&flags.user) {
            Some(name) => find("user", &name, users)?,
            None => find("user", context.user.as_deref().unwrap_or_default(), users).unwrap_or_default(),
        };
        override_cluster(&mut cluster, flags);
        override_user(&mut user, flags);

        let Some(address) = &cluster.server else {
            return Err(match name {
                Some(context) => ConnectError::NoServer { context },
                None if config.contexts.is_empty() => ConnectError::NoConfiguration,
                None => {
                    ConnectError::NoCurrentContext { known: config.contexts.iter().map(|it| it.name.clone()).collect() }
                }
            });
        };
        let server = parse_server(address, mentions_tls(&cluster, &user))?;
        Ok(Self { context: name.unwrap_or_default(), namespace: given(&context.namespace), server, cluster, user })
    }

    /// The server's address as people write it.
    pub(super) fn address(&self) -> &str {
        self.server.as_str().trim_end_matches('/')
    }
}

/// Go cannot tell an empty string from a missing one, so neither may we.
fn given(value: &Option<String>) -> Option<String> {
    value.clone().filter(|text| !text.is_empty())
}

fn find<'a, T: Clone + Default + 'a>(
    what: &'static str,
    name: &str,
    entries: impl Iterator<Item = (&'a String, &'a Option<T>)> + Clone,
) -> Result<T, ConnectError> {
    match entries.clone().find(|(candidate, _)| *candidate == name) {
        Some((_, entry)) => Ok(entry.clone().unwrap_or_default()),
        None => Err(ConnectError::UnknownName {
            what,
            name: name.to_owned(),
            known: entries.map(|(name, _)| name.clone()).collect(),
        }),
    }
}

fn override_cluster(cluster: &mut Cluster, flags: &ConnectionFlags) {
    if let Some(server) = given(&flags.server) {
        cluster.server = Some(server);
        cluster.tls_server_name = None;
    }
    if let Some(name) = given(&flags.tls_server_name) {
        cluster.tls_server_name = Some(name);
    }
    // Either flag replaces all that the kubeconfig says about trust.
    let authority = given(&flags.certificate_authority);
    if authority.is_some() || flags.insecure_skip_tls_verify == Some(true) {
        cluster.insecure_skip_tls_verify = flags.insecure_skip_tls_verify;
        cluster.certificate_authority = authority;
        cluster.certificate_authority_data = None;
    }
    cluster.disable_compression = flags.disable_compression.or(cluster.disable_compression);
}

fn override_user(user: &mut AuthInfo, flags: &ConnectionFlags) {
    if let Some(token) = given(&flags.token) {
        user.token = Some(token.into());
        // Each of these would outrank the token.
        user.token_file = None;
        user.auth_provider = None;
        user.username = None;
        user.password = None;
    }
    if let Some(path) = given(&flags.client_certificate) {
        user.client_certificate = Some(path);
        user.client_certificate_data = None;
    }
    if let Some(path) = given(&flags.client_key) {
        user.client_key = Some(path);
        user.client_key_data = None;
    }
    user.impersonate = given(&flags.as_user).or(user.impersonate.take());
    user.impersonate_uid = given(&flags.as_uid).or(user.impersonate_uid.take());
    if !flags.as_group.is_empty() {
        user.impersonate_groups = Some(flags.as_group.clone());
    }
}

fn mentions_tls(cluster: &Cluster, user: &AuthInfo) -> bool {
    let certificates = [
        &cluster.certificate_authority,
        &cluster.certificate_authority_data,
        &user.client_certificate,
        &user.client_certificate_data,
    ];
    cluster.insecure_skip_tls_verify == Some(true) || certificates.iter().any(|it| it.is_some())
}

/// A bare `HOST:PORT` means HTTPS if anything about TLS is configured, and HTTP otherwise.
fn parse_server(address: &str, tls: bool) -> Result<Url, ConnectError> {
    let address = without_credentials(address);
    let scheme = if tls { "https" } else { "http" };
    let address = if address.contains("://") { address } else { format!("{scheme}://{address}") };
    // The URL parser would skip the extra slash and take the path for a host.
    if address.contains(":///") {
        return Err(ConnectError::InvalidServer { reason: "empty host".to_owned() });
    }
    let url = Url::parse(&address).map_err(|error| ConnectError::InvalidServer { reason: error.to_string() })?;
    match url.scheme() {
        "http" | "https" => Ok(url),
        other => Err(ConnectError::InvalidServer { reason: format!("unknown scheme {other}") }),
    }
}

/// An address without its `user:password@` and its query. It need not be a valid URL.
pub(super) fn without_credentials(address: &str) -> String {
    let (scheme, rest) = address.split_once("://").map_or((None, address), |(scheme, rest)| (Some(scheme), rest));
    let rest = rest.split(['?', '#']).next().unwrap_or_default();
    let (authority, path) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
    let host = authority.rsplit('@').next().unwrap_or_default();
    scheme.map_or_else(|| format!("{host}{path}"), |scheme| format!("{scheme}://{host}{path}"))
}
