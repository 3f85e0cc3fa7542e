//! kubectl's connection flags. kubectl hands them to a plugin unparsed, so each has to be declared again.

use std::fmt;
use std::path::PathBuf;
use std::time::Duration;

use super::parse_duration;

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(30);
/// Stands in for kubectl's "never", because every request has a deadline.
const LONGEST_TIMEOUT: Duration = Duration::from_secs(3600);

/// kubectl's flags for choosing a cluster and an identity.
#[derive(clap::Args, Clone, Default)]
#[command(next_help_heading = "Connection")]
pub struct ConnectionFlags {
    /// Kubeconfig file to use instead of $KUBECONFIG or ~/.kube/config
    #[arg(long, global = true, value_name = "FILE", value_parser = any_path, hide_short_help = true)]
    pub kubeconfig: Option<PathBuf>,

    /// Use this context of the kubeconfig
    #[arg(long, global = true, alias = "kube-context", value_name = "NAME")]
    pub context: Option<String>,

    /// Kubeconfig cluster to use instead of the context's
    #[arg(long, global = true, value_name = "NAME", hide_short_help = true)]
    pub cluster: Option<String>,

    /// Kubeconfig user to use instead of the context's
    #[arg(long, global = true, value_name = "NAME", hide_short_help = true)]
    pub user: Option<String>,

    /// Address of the Kubernetes API server
    #[arg(short = 's', long, global = true, value_name = "URL", hide_short_help = true)]
    pub server: Option<String>,

    /// Bearer token for the API server
    #[arg(long, global = true, value_name = "TOKEN", hide_short_help = true, allow_hyphen_values = true)]
    pub token: Option<String>,

    /// User or service account to impersonate
    #[arg(long = "as", global = true, value_name = "USER", hide_short_help = true)]
    pub as_user: Option<String>,

    /// Group to impersonate; repeatable
    #[arg(long, global = true, value_name = "GROUP", hide_short_help = true)]
    pub as_group: Vec<String>,

    /// UID to impersonate
    #[arg(long, global = true, value_name = "UID", hide_short_help = true)]
    pub as_uid: Option<String>,

    /// Certificate authority that signed the server's certificate
    #[arg(long, global = true, value_name = "FILE", hide_short_help = true)]
    pub certificate_authority: Option<String>,

    /// Client certificate for TLS
    #[arg(long, global = true, value_name = "FILE", hide_short_help = true)]
    pub client_certificate: Option<String>,

    /// Client key for TLS
    #[arg(long, global = true, value_name = "FILE", hide_short_help = true)]
    pub client_key: Option<String>,

    /// Do not check the server's certificate, which makes the connection insecure
    #[arg(long, global = true, value_name = "BOOL", hide_short_help = true, hide_possible_values = true)]
    #[arg(num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    pub insecure_skip_tls_verify: Option<bool>,

    /// Name to expect in the server's certificate, instead of its host
    #[arg(long, global = true, value_name = "NAME", hide_short_help = true)]
    pub tls_server_name: Option<String>,

    /// How long to wait for one request, such as 10s or 2m [default: 30s]
    #[arg(long, global = true, value_name = "DURATION", value_parser = parse_timeout, hide_short_help = true)]
    pub request_timeout: Option<Duration>,

    /// Ask the server not to compress its replies
    #[arg(long, global = true, value_name = "BOOL", hide_short_help = true, hide_possible_values = true)]
    #[arg(num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    pub disable_compression: Option<bool>,

    /// Accepted as by kubectl; nothing is cached
    #[arg(long, global = true, value_name = "FOLDER", hide_short_help = true)]
    pub cache_dir: Option<String>,
}

impl ConnectionFlags {
    /// The flags that were given, unquoted and as `--flag=value`, to repeat in a suggested command.
    ///
    /// The token is left out, and so is any password in the server's address.
    pub fn as_arguments(&self) -> Vec<String> {
        let single = [
            ("kubeconfig", self.kubeconfig.as_ref().map(|path| path.display().to_string())),
            ("context", self.context.clone()),
            ("cluster", self.cluster.clone()),
            ("user", self.user.clone()),
            ("server", self.server.as_deref().map(super::target::without_credentials)),
            ("certificate-authority", self.certificate_authority.clone()),
            ("client-certificate", self.client_certificate.clone()),
            ("client-key", self.client_key.clone()),
            ("insecure-skip-tls-verify", self.insecure_skip_tls_verify.map(|on| on.to_string())),
            ("tls-server-name", self.tls_server_name.clone()),
            ("request-timeout", self.request_timeout.map(|timeout| format!("{timeout:?}"))),
            ("disable-compression", self.disable_compression.map(|on| on.to_string())),
            ("as", self.as_user.clone()),
            ("as-uid", self.as_uid.clone()),
        ];
        let groups = self.as_group.iter().map(|group| ("as-group", Some(group.clone())));
        single
            .into_iter()
            .chain(groups)
            .filter_map(|(flag, value)| value.filter(|text| !text.is_empty()).map(|text| format!("--{flag}={text}")))
            .collect()
    }

    /// The deadline of one request.
    pub fn timeout(&self) -> Duration {
        self.request_timeout.unwrap_or(DEFAULT_TIMEOUT)
    }

    /// The flags for reaching another context: those that name a server or an identity do not carry over.
    pub(super) fn for_context(&self, context: &str) -> Self {
        Self {
            kubeconfig: self.kubeconfig.clone(),
            context: Some(context.to_owned()),
            request_timeout: self.request_timeout,
            disable_compression: self.disable_compression,
            ..Self::default()
        }
    }
}

impl fmt::Debug for ConnectionFlags {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let token = self.token.as_ref().map(|_| "--token=(hidden)".to_owned());
        formatter.debug_list().entries(self.as_arguments()).entries(token).finish()
    }
}

/// Unlike clap's own parser this accepts `--kubeconfig=`, which scripts produce from an unset variable.
fn any_path(text: &str) -> Result<PathBuf, std::convert::Infallible> {
    Ok(text.into())
}

fn parse_timeout(text: &str) -> Result<Duration, &'static str> {
    parse_duration(text).map(|timeout| if timeout.is_zero() { LONGEST_TIMEOUT } else { timeout.min(LONGEST_TIMEOUT) })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_timeout_is_unbounded() {
        for text in ["0", "0s", "900h", "18446744073709551615"] {
            assert_eq!(parse_timeout(text), Ok(LONGEST_TIMEOUT), "{text}");
        }
    }
}
