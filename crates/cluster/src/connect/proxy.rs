//! Chooses a proxy as Go's `http.ProxyFromEnvironment` does, since that is what kubectl uses.

use std::net::IpAddr;

use http::Uri;
use ipnet::IpNet;
use url::{Host, Url};

use super::{ConnectError, Environment};

/// The proxy for `server`: the kubeconfig's `proxy-url` whatever the environment says, else the environment's.
pub(super) fn choose(
    server: &Url,
    configured: Option<&str>,
    environment: &Environment,
) -> Result<Option<Uri>, ConnectError> {
    if let Some(proxy) = configured {
        return parse(proxy, "the kubeconfig's proxy-url").map(Some);
    }
    let variable = |name: &str| environment.text(name).or_else(|| environment.text(&name.to_lowercase()));
    let name = if server.scheme() == "https" { "HTTPS_PROXY" } else { "HTTP_PROXY" };
    match variable(name) {
        Some(proxy) if !is_exempt(server, variable("NO_PROXY").unwrap_or_default()) => parse(proxy, name).map(Some),
        _ => Ok(None),
    }
}

fn parse(proxy: &str, origin: &'static str) -> Result<Uri, ConnectError> {
    let proxy = if proxy.contains("://") { proxy.to_owned() } else { format!("http://{proxy}") };
    proxy
        .parse::<Uri>()
        .ok()
        .filter(|uri| matches!(uri.scheme_str(), Some("http" | "https" | "socks5" | "socks5h")))
        .ok_or(ConnectError::InvalidProxy { origin })
}

fn is_exempt(server: &Url, no_proxy: &str) -> bool {
    let address = match server.host() {
        Some(Host::Ipv4(address)) => Some(IpAddr::from(address)),
        Some(Host::Ipv6(address)) => Some(IpAddr::from(address)),
        _ => None,
    };
    if server.host_str() == Some("localhost") || address.is_some_and(|address| address.is_loopback()) {
        return true;
    }
    no_proxy.to_lowercase().split(',').map(str::trim).any(|entry| entry_matches(entry, server, address))
}

fn entry_matches(entry: &str, server: &Url, address: Option<IpAddr>) -> bool {
    if entry == "*" {
        return true;
    }
    if let Ok(network) = entry.parse::<IpNet>().or_else(|_| entry.parse::<IpAddr>().map(IpNet::from)) {
        return address.is_some_and(|address| network.contains(&address));
    }
    let host = match entry.rsplit_once(':') {
        Some((host, port)) if port.parse().ok() == server.port_or_known_default() => host,
        Some(_) => return false,
        None => entry,
    };
    let name = server.host_str().unwrap_or_default();
    if address.is_some() || host.is_empty() {
        return name == host;
    }
    // `example.com` covers itself and its subdomains; `.example.com` and `*.example.com` only the latter.
    match host.strip_prefix("*.").or_else(|| host.strip_prefix('.')) {
        Some(domain) => name.ends_with(&format!(".{domain}")),
        None => name == host || name.ends_with(&format!(".{host}")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const PROXY: &str = "http://proxy.test:3128/";

    fn chosen(server: &str, configured: Option<&str>, variables: &[(&str, &str)]) -> Option<String> {
        let variables = variables.iter().map(|(name, value)| (name.into(), value.into())).collect();
        let environment = Environment { variables, ..Environment::default() };
        choose(&server.parse().unwrap(), configured, &environment).unwrap().map(|uri| uri.to_string())
    }

    #[test]
    fn no_proxy_follows_go() {
        for (server, no_proxy, proxied) in [
            ("https://api.corp.test", "", true),
            ("https://api.corp.test", "other.test,", true),
            ("https://api.corp.test", " other.test , CORP.test,", false),
            ("https://api.corp.test", "*", false),
            ("https://api.corp.test", "*.corp.test", false),
            ("https://corp.test", ".corp.test", true),
            ("https://notcorp.test", "corp.test", true),
            ("https://api.corp.test", "api.corp.test:443", false),
            ("https://api.corp.test:6443", "api.corp.test:443", true),
            ("https://192.0.2.7:6443", "192.0.2.0/24", false),
            ("https://192.0.2.7:6443", "192.0.2.7:6443", false),
            ("https://192.0.2.7:6443", "2.7,198.51.100.0/24", true),
            ("https://[2001:db8::1]", "2001:db8::/32", false),
            ("https://[2001:db8::1]", "[2001:db8::1]:443", false),
            ("https://127.0.0.1:6443", "", false),
            ("https://localhost:6443", "", false),
            ("https://[::1]:6443", "", false),
        ] {
            let proxy = chosen(server, None, &[("HTTPS_PROXY", PROXY), ("no_proxy", no_proxy)]);
            assert_eq!(proxy.is_some(), proxied, "{server} with NO_PROXY={no_proxy}");
        }
    }

    #[test]
    fn a_proxy_without_a_scheme_is_http() {
        assert_eq!(chosen("https://api.test", None, &[("https_proxy", "proxy.test:3128")]).as_deref(), Some(PROXY));
    }

    #[test]
    fn each_scheme_has_its_own_variable() {
        assert_eq!(chosen("http://api.test", None, &[("HTTPS_PROXY", PROXY)]), None);
        assert_eq!(chosen("http://api.test", None, &[("HTTP_PROXY", PROXY)]).as_deref(), Some(PROXY));
    }

    #[test]
    fn the_kubeconfig_outranks_no_proxy() {
        assert_eq!(chosen("https://127.0.0.1", Some(PROXY), &[("NO_PROXY", "*")]).as_deref(), Some(PROXY));
    }

    #[test]
    fn a_bad_proxy_is_not_quoted() {
        let error = parse("ftp://me:hunter2@proxy.test", "HTTPS_PROXY").unwrap_err().to_string();
        assert!(error.contains("HTTPS_PROXY") && !error.contains("hunter2"), "{error}");
    }
}
