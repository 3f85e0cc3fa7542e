//! The layers between a request and a socket.

use std::sync::Arc;

use http::Request;
use http::header::AUTHORIZATION;
use hyper_util::client::legacy::Client;
use hyper_util::client::legacy::connect::HttpConnector;
use hyper_util::rt::{TokioExecutor, TokioTimer};
use kube::client::{Body, ClientBuilder, ConfigExt};
use tower::util::MapRequestLayer;
use tower::{BoxError, ServiceBuilder};
use tower_http::decompression::DecompressionLayer;

use super::{ConnectError, RenewableToken, bearer, tls};

/// A client for `config`. `token` is a credential that kube does not know of.
pub(super) fn assemble(config: kube::Config, token: Option<Arc<RenewableToken>>) -> Result<kube::Client, ConnectError> {
    if let Some(token) = config.auth_info.auth_provider.as_ref().and_then(|provider| provider.config.get("id-token")) {
        bearer::to_header(token)?;
    }
    let authorize = MapRequestLayer::new(move |mut request: Request<Body>| {
        if let Some(token) = &token {
            request.headers_mut().insert(AUTHORIZATION, token.header());
        }
        request
    });
    let client = if config.proxy_url.is_some() {
        ClientBuilder::try_from(config).map(|builder| builder.with_layer(&authorize).build())
    } else {
        direct(&config, authorize)
    };
    client.map_err(explain)
}

/// kube's own stack, but with Nagle's algorithm off. With it on, the first request of each connection waits until the end
/// of the TLS handshake is acknowledged, which Linux delays by 40 ms.
fn direct<F>(config: &kube::Config, authorize: MapRequestLayer<F>) -> kube::Result<kube::Client>
where
    F: FnMut(Request<Body>) -> Request<Body> + Clone + Send + 'static,
{
    let mut tcp = HttpConnector::new();
    tcp.enforce_http(false);
    tcp.set_nodelay(true);
    tcp.set_connect_timeout(config.connect_timeout);
    let credentials = config.auth_layer()?;
    let connector = config.rustls_https_connector_with_connector(tcp)?;
    let service = ServiceBuilder::new()
        .layer(authorize)
        .layer(config.base_uri_layer())
        .layer(DecompressionLayer::new().gzip(!config.disable_compression))
        .option_layer(credentials)
        .layer(config.extra_headers_layer()?)
        .map_err(BoxError::from)
        .service(Client::builder(TokioExecutor::new()).pool_timer(TokioTimer::new()).build(connector));
    Ok(kube::Client::new(service, &config.default_namespace))
}

fn explain(error: kube::Error) -> ConnectError {
    match error {
        kube::Error::RustlsTls(error) => tls::explain_setup_failure(&error.to_string()),
        // kube's own message would quote what the command printed.
        kube::Error::Auth(kube::client::AuthError::AuthExecRun { cmd, out }) => {
            ConnectError::PluginFailed { command: cmd, problem: format!("failed ({})", out.status) }
        }
        kube::Error::Auth(error) => ConnectError::Credentials(error.to_string()),
        kube::Error::InferKubeconfig(error) => ConnectError::Credentials(error.to_string()),
        error => ConnectError::Credentials(error.to_string()),
    }
}
