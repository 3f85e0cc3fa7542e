//! argocd-cm's addresses, local accounts and single sign-on.

use std::fmt;

use argo_model::application::go_bool;
use argo_model::json::{entries, items, text};
use argo_model::{Digest, redact};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use url::Url;

use crate::settings::yaml;
use crate::views::strings;

/// The connectors to which Argo CD gives its own redirect URI, and which therefore need a `config`.
const REDIRECTING: [&str; 11] = [
    "bitbucket-cloud",
    "gitea",
    "github",
    "gitlab",
    "google",
    "linkedin",
    "microsoft",
    "oauth",
    "oidc",
    "openshift",
    "saml",
];

/// Parts of the issuers that send groups without a scope of that name.
const GROUPS_UNASKED: [&str; 6] =
    ["microsoftonline.", "sts.windows.net", "cognito-idp.", "/application/o/", "gitlab", "/adfs"];

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Login {
    pub(crate) url: Option<Address>,
    pub(crate) additional_urls: Vec<Address>,
    /// Argo CD uses the first that loads.
    pub(crate) providers: Vec<Provider>,
    /// Every local account but `admin`.
    pub(crate) accounts: Vec<Account>,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Account {
    pub(crate) name: String,
    /// Whether it is enabled, with a password or a token.
    pub(crate) is_usable: bool,
    /// Whether a person can log in as it. A token has to be made by someone who already has.
    pub(crate) can_log_in: bool,
}

/// A URL without its credentials.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Address(String);

impl Address {
    fn new(text: &str) -> Self {
        Self(redact::url(text.trim()))
    }

    /// `None` unless it is a whole HTTP or HTTPS URL.
    pub(crate) fn parsed(&self) -> Option<Url> {
        Url::parse(&self.0).ok().filter(|url| matches!(url.scheme(), "http" | "https"))
    }

    pub(crate) fn has_final_slash(&self) -> bool {
        self.0.ends_with('/')
    }

    pub(crate) fn joined(&self, path: &str) -> String {
        format!("{}{path}", self.0.trim_end_matches('/'))
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// `oidc.config` or `dex.config`.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Provider {
    pub(crate) is_dex: bool,
    /// What is written wrongly, each completing a sentence that starts with the key.
    pub(crate) faults: Vec<String>,
    /// What it needs and lacks, likewise. A patch or an excerpt may lack anything.
    pub(crate) omissions: Vec<String>,
    /// The redirect URIs that are written in it.
    pub(crate) redirects: Vec<Address>,
    pub(crate) groups: Groups,
}

/// Whether a token will hold the user's groups.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Groups {
    #[default]
    Possible,
    /// `requestedScopes` leaves them out.
    NotRequested,
    /// Dex's OIDC connector drops them.
    NotPassedOn,
}

impl Provider {
    pub(crate) fn key(&self) -> &'static str {
        if self.is_dex { "dex.config" } else { "oidc.config" }
    }

    /// The path under `url` to which the identity provider sends the browser back.
    pub(crate) fn callback(&self) -> &'static str {
        if self.is_dex { "/api/dex/callback" } else { "/auth/callback" }
    }

    /// `None` if it holds only comments.
    fn parse(is_dex: bool, written: &str) -> Option<Self> {
        let mut provider = Self { is_dex, ..Self::default() };
        match yaml(written) {
            Ok(Value::Null) => return None,
            Ok(config @ Value::Object(_)) if is_dex => provider.read_dex(&config),
            Ok(config @ Value::Object(_)) => provider.read_oidc(&config),
            Ok(_) => provider.faults.push("is not a YAML map".to_owned()),
            Err(problem) => provider.faults.push(problem),
        }
        Some(provider)
    }

    fn read_oidc(&mut self, config: &Value) {
        for name in ["issuer", "clientID"].into_iter().filter(|name| matches!(field(config, name), Value::Null)) {
            self.omissions.push(format!("has no {name}"));
        }
        let issuer = text(field(config, "issuer"));
        let is_literal = !issuer.is_empty() && !issuer.starts_with('$');
        if is_literal && issuer.contains("/.well-known/") {
            self.faults.push("has an issuer that ends in /.well-known/…, which Argo CD adds itself".to_owned());
        } else if is_literal && !issuer.contains("://") {
            self.faults.push("has an issuer without https://".to_owned());
        }
        let (scopes, claims) = (field(config, "requestedScopes"), field(config, "requestedIDTokenClaims"));
        let lacks = |scope: &str| {
            items(scopes).next().is_some()
                && items(scopes).all(|it| !text(it).contains(scope) && !text(it).starts_with('$'))
        };
        if !scopes.is_null() && !scopes.is_array() {
            self.faults.push("has requestedScopes that is no list".to_owned());
        } else if lacks("openid") {
            self.faults.push("has requestedScopes without openid, and gets no ID token".to_owned());
        }
        if !claims.is_null() && !claims.is_object() {
            self.faults.push("has requestedIDTokenClaims that is no map".to_owned());
        }
        for name in
            ["enableUserInfoGroups", "enablePKCEAuthentication"].into_iter().filter(|it| field(config, it).is_string())
        {
            self.faults.push(format!("has {name} as a string, where it needs a bare true or false"));
        }
        let comes_anyway = claims.get("groups").is_some()
            || field(config, "enableUserInfoGroups") == true
            || !is_literal
            || GROUPS_UNASKED.iter().any(|part| issuer.contains(part));
        if lacks("groups") && !comes_anyway {
            self.groups = Groups::NotRequested;
        }
        self.note_redirects(config);
    }

    fn read_dex(&mut self, config: &Value) {
        let Some(connectors) = config["connectors"].as_array() else {
            let list = if config["connectors"].is_null() { &mut self.omissions } else { &mut self.faults };
            return list.push("has no list of connectors".to_owned());
        };
        for (number, connector) in (1..).zip(connectors) {
            let redirects = REDIRECTING.contains(&text(&connector["type"]));
            let needed = ["type", "id", "name"].into_iter().chain(redirects.then_some("config"));
            let absent = argo_model::text::list(needed.filter(|name| connector[name].is_null()), 4);
            self.omissions.extend((!absent.is_empty()).then(|| format!("lacks {absent} in connector {number}")));
            if redirects {
                self.note_redirects(&connector["config"]);
            }
        }
        let drops_groups = |it: &Value| it["type"] == "oidc" && field(&it["config"], "insecureEnableGroups") != true;
        if !connectors.is_empty() && connectors.iter().all(drops_groups) {
            self.groups = Groups::NotPassedOn;
        }
    }

    fn note_redirects(&mut self, config: &Value) {
        let written = ["redirectURI", "redirectURL"].map(|name| text(field(config, name)));
        self.redirects.extend(written.into_iter().filter(|it| it.starts_with("http")).map(Address::new));
    }
}

/// Go's JSON reader takes a field's name in any case.
fn field<'v>(map: &'v Value, name: &str) -> &'v Value {
    entries(map).find(|(key, _)| key.eq_ignore_ascii_case(name)).map_or(&Value::Null, |(_, value)| value)
}

impl Digest for Login {
    const NAME: &'static str = "login-settings";

    fn of(map: &Value) -> Self {
        let data = strings(map);
        let value = |key: &str| data.get(key).map_or("", String::as_str);
        let account = |(key, rights): (&&str, &String)| {
            let name = key.strip_prefix("accounts.").filter(|name| !name.contains('.'))?;
            let is_enabled = go_bool(value(&format!("{key}.enabled"))) != Some(false);
            Some(Account {
                name: name.to_owned(),
                is_usable: is_enabled && (rights.contains("login") || rights.contains("apiKey")),
                can_log_in: is_enabled && rights.contains("login"),
            })
        };
        let providers = [Provider::parse(false, value("oidc.config")), Provider::parse(true, value("dex.config"))];
        Self {
            url: Some(value("url")).filter(|url| !url.is_empty()).map(Address::new),
            additional_urls: items(&yaml(value("additionalUrls")).unwrap_or_default())
                .map(text)
                .map(Address::new)
                .collect(),
            providers: providers.into_iter().flatten().collect(),
            accounts: data.iter().filter_map(account).collect(),
        }
    }
}
