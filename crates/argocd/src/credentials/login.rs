//! A `repository` or `repo-creds` Secret.

use argo_model::application::go_bool;
use argo_model::json::{entries, text};
use argo_model::{Digest, Digested, kinds, names, redact};
use argo_snapshot::{Read, Scope, Snapshot};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::expiry::{Expiry, is_placeholder};
use crate::json::secret_field;

/// Any of these makes Argo CD look for no template.
const CREDENTIALS: [&str; 7] = [
    "username",
    "password",
    "bearerToken",
    "sshPrivateKey",
    "tlsClientCertData",
    "githubAppPrivateKey",
    "useAzureWorkloadIdentity",
];
const FLAGS: [&str; 7] = [
    "insecure",
    "insecureIgnoreHostKey",
    "enableLfs",
    "enableOCI",
    "forceHttpBasicAuth",
    "useAzureWorkloadIdentity",
    "insecureOCIForceHttp",
];
/// The other keys that Argo CD reads start with one of these.
const OTHER_KEYS: [&str; 11] =
    ["url", "name", "type", "project", "proxy", "noProxy", "tlsClientCertKey", "githubApp", "gcp", "azure", "depth"];

/// A [`Login`] with its Secret's name.
pub type LoginSecret = Digested<Login>;

/// What may be known of one.
#[derive(Debug, Serialize, Deserialize)]
pub struct Login {
    /// The value of its `secret-type` label.
    pub label: String,
    /// Without its user part, or the space around it.
    pub url: String,
    /// Whether an HTTP URL has a user part, which counts when URLs are compared.
    pub has_user: bool,
    /// Empty if it is for every project.
    pub project: String,
    /// The credentials that it has, by key.
    pub credentials: Vec<String>,
    /// Why it cannot work, each as a clause.
    pub faults: Vec<String>,
    /// The end of its token or its client certificate.
    pub expiry: Option<Expiry>,
}

/// Those of one Argo CD, and whatever else bears the label there but is no cluster.
pub fn logins<'a>(snapshot: Snapshot<'a>, home: &str) -> Read<&'a [LoginSecret]> {
    let scope =
        Scope::namespace(home).labelled("argocd.argoproj.io/secret-type,argocd.argoproj.io/secret-type!=cluster");
    snapshot.current().list_as(&kinds::SECRET, &scope)
}

impl Digest for Login {
    const NAME: &'static str = "repository-login";

    fn of(secret: &Value) -> Self {
        let field = |key: &str| secret_field(secret, key);
        let (written, label) = (field("url"), text(&secret["metadata"]["labels"][names::SECRET_TYPE]));
        let url = redact::url(written.trim());
        let credentials: Vec<String> = CREDENTIALS
            .iter()
            .filter(|key| !["", "false"].contains(&&*field(key)))
            .map(|key| (*key).to_owned())
            .collect();
        let tokens = ["password", "bearerToken"].into_iter().filter_map(|key| Expiry::of_token(key, &field(key)));
        Self {
            label: label.to_owned(),
            has_user: has_user(&written),
            project: field("project"),
            faults: faults(secret, &credentials),
            expiry: tokens
                .chain(Expiry::of_certificate("tlsClientCertData", field("tlsClientCertData").as_bytes()))
                .min(),
            credentials,
            url,
        }
    }
}

/// Whether an HTTP URL, as it is written, has a user part.
pub fn has_user(url: &str) -> bool {
    user_part(url).is_some()
}

/// Whether that has a password, which Git sends where no Secret gives it a login.
pub fn has_password(url: &str) -> bool {
    user_part(url).and_then(|user| user.split_once(':')).is_some_and(|(_, password)| !password.is_empty())
}

fn user_part(url: &str) -> Option<&str> {
    Some(url.trim().strip_prefix("http")?.split('/').nth(2)?.rsplit_once('@')?.0)
}

fn faults(secret: &Value, credentials: &[String]) -> Vec<String> {
    let field = |key: &str| Some(secret_field(secret, key)).filter(|value| !is_placeholder(value)).unwrap_or_default();
    let (url, key) = (field("url"), field("sshPrivateKey"));
    let mut faults = Vec::new();
    let has_newline = |key: &&str| field(key).ends_with(['\n', '\r']);
    faults.extend(
        ["url", "username", "password", "bearerToken"]
            .into_iter()
            .filter(has_newline)
            .map(|key| format!("its {key} ends in a newline")),
    );
    let is_no_boolean = |key: &&str| !field(key).is_empty() && go_bool(&field(key)).is_none();
    faults.extend(FLAGS.into_iter().filter(is_no_boolean).map(|key| format!("its {key} is neither true nor false")));
    let is_no_number = |key: &&str| !field(key).is_empty() && field(key).parse::<i64>().is_err();
    faults.extend(
        ["githubAppID", "githubAppInstallationID"]
            .into_iter()
            .filter(is_no_number)
            .map(|key| format!("its {key} is no number")),
    );
    let is_pem =
        key.lines().any(|line| line.starts_with("-----BEGIN") && line.trim_end().ends_with("PRIVATE KEY-----"))
            && key.lines().count() > 2;
    faults.extend(
        (!key.is_empty() && !is_pem)
            .then(|| "its sshPrivateKey is no private key, or has lost its line breaks".to_owned()),
    );
    let keys = entries(&secret["data"]).chain(entries(&secret["stringData"])).map(|(key, _)| key.as_str());
    let is_read = |key: &str| {
        CREDENTIALS.contains(&key) || FLAGS.contains(&key) || OTHER_KEYS.iter().any(|it| key.starts_with(it))
    };
    let stray = argo_model::text::list(keys.filter(|key| !is_read(key)), 3);
    let stray = if stray.is_empty() { stray } else { format!(" (Argo CD does not read {stray})") };
    let has = |key: &str| credentials.iter().any(|it| it == key);
    let (is_ssh, is_http) = (url.starts_with("ssh://") || url.starts_with("git@"), url.starts_with("http"));
    faults.extend(match credentials {
        [only] if only == "username" => Some(format!("it has a username and no password{stray}")),
        [] if ["token", "pass", "key"].iter().any(|word| stray.to_lowercase().contains(word)) => {
            Some(format!("it has no credential{stray}"))
        }
        [only] if only == "sshPrivateKey" && is_http => Some("it has an SSH key for an HTTP URL".to_owned()),
        [_, ..] if is_ssh && !has("sshPrivateKey") => Some(format!("it has no sshPrivateKey for its SSH URL{stray}")),
        _ => None,
    });
    faults
}
