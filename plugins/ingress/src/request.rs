//! The request that `--trace` follows.

use std::fmt;

use anyhow::{Context, bail};
use url::Url;

/// A browser's plain GET. The URL's credentials and query are dropped: they may be secret, and route nothing here.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Request {
    pub(crate) tls: bool,
    pub(crate) host: String,
    pub(crate) port: u16,
    pub(crate) path: String,
}

impl Request {
    /// A bare host means HTTPS.
    pub(crate) fn parse(text: &str) -> anyhow::Result<Self> {
        const ADVICE: &str = "give a host or a URL, such as argocd.example.com or https://argocd.example.com/login";
        let text = text.trim();
        let url = if text.contains("://") { Url::parse(text) } else { Url::parse(&format!("https://{text}")) };
        let url = url.context(ADVICE)?;
        let tls = match url.scheme() {
            "https" => true,
            "http" => false,
            _ => bail!("only http and https URLs can be followed; {ADVICE}"),
        };
        let host = url.host_str().context(ADVICE)?.trim_end_matches('.').to_owned();
        Ok(Self { tls, host, port: url.port().unwrap_or(default_port(tls)), path: url.path().to_owned() })
    }

    pub(crate) fn scheme(&self) -> &'static str {
        if self.tls { "https" } else { "http" }
    }
}

fn default_port(tls: bool) -> u16 {
    if tls { 443 } else { 80 }
}

impl fmt::Display for Request {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let port = if self.port == default_port(self.tls) { String::new() } else { format!(":{}", self.port) };
        write!(f, "{}://{}{port}{}", self.scheme(), self.host, self.path)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn a_url_is_read_as_a_browser_would_and_loses_its_secrets() {
        for (text, expected) in [
            ("ArgoCD.example.com.", "https://argocd.example.com/"),
            ("example.com:8443/a/../b", "https://example.com:8443/b"),
            ("http://user:hunter2@example.com:80/a?code=hunter2#b", "http://example.com/a"),
        ] {
            assert_eq!(Request::parse(text).unwrap().to_string(), expected);
        }
    }

    #[test]
    fn nonsense_is_refused_without_being_repeated() {
        for text in ["", "ftp://hunter2", "https://a:hunter2@", "a b hunter2"] {
            assert!(!format!("{:#}", Request::parse(text).unwrap_err()).contains("hunter2"));
        }
    }

    proptest! {
        #[test]
        fn a_request_reads_back_as_it_is_shown_and_never_shows_a_secret(
            text in r"(https?://)?(u:hunter2@)?[abA]{1,2}(\.test)?\.?(:(80|443|8443))?(/[aé. ]{0,2}){0,2}([?#]hunter2)?",
        ) {
            let request = Request::parse(&text).unwrap();
            prop_assert!(!request.to_string().contains("hunter2"));
            prop_assert_eq!(Request::parse(&request.to_string()).unwrap(), request);
        }
    }
}
