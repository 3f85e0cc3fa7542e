//! The handle to one cluster. Lists, writes and discovery add their methods in files of their own.

use std::fmt;
use std::sync::Arc;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::de::DeserializeOwned;

use super::transport::{Call, JSON, Transport};
use super::{ApiError, decode};

/// How much of an object to ask for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Shape {
    /// All of it.
    #[default]
    Full,
    /// Only `metadata`, which is far cheaper for the server. The reply's kind is `PartialObjectMetadata`, not the
    /// real one, and a Secret's last-applied annotation can still hold its values.
    Metadata,
}

impl Shape {
    /// The `Accept` header for single objects.
    pub(super) fn accept(self) -> &'static str {
        match self {
            Self::Full => JSON,
            Self::Metadata => "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1,application/json",
        }
    }
}

/// A connection to one cluster. Clones share its connections and its limit on concurrent requests.
#[derive(Clone)]
pub struct Client {
    context: Arc<str>,
    pub(super) transport: Arc<Transport>,
}

impl Client {
    pub(crate) fn new(context: String, transport: Transport) -> Self {
        Self { context: context.into(), transport: Arc::new(transport) }
    }

    /// The kubeconfig context in use: `in-cluster` in a Pod, and empty if the flags alone name the server.
    pub fn context(&self) -> &str {
        &self.context
    }

    /// The API server's URL, without credentials or a trailing slash.
    pub fn server(&self) -> &str {
        &self.transport.server
    }

    /// The context's namespace, or `default`.
    pub fn default_namespace(&self) -> &str {
        self.transport.kube.default_namespace()
    }

    /// The distinct `Warning` headers received since the last call.
    pub fn take_warnings(&self) -> Vec<String> {
        self.transport.take_warnings()
    }

    /// The underlying client, for port-forwarding. Its requests have no deadline: the caller must set one.
    pub fn kube(&self) -> kube::Client {
        self.transport.kube.clone()
    }

    /// Reads the object at `path`, consistently.
    pub async fn get<T: DeserializeOwned>(&self, path: &str, shape: Shape) -> Result<T, ApiError> {
        decode::from_json(path, &self.transport.fetch(&Call::get(path.to_owned(), shape.accept())).await?)
    }
}

impl fmt::Debug for Client {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Client").field("context", &self.context()).field("server", &self.server()).finish()
    }
}

/// Escapes a name for use as one segment of a path, or as one value in a query.
pub fn encode_segment(name: &str) -> String {
    const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');
    utf8_percent_encode(name, RESERVED).to_string()
}

/// Appends the parameters that have a value to `path`, which may already have a query.
pub(super) fn with_query(path: &str, parameters: &[(&str, Option<&str>)]) -> String {
    let mut url = path.to_owned();
    for (name, value) in parameters {
        if let Some(value) = value {
            url.push(if url.contains('?') { '&' } else { '?' });
            url.push_str(&format!("{name}={}", encode_segment(value)));
        }
    }
    url
}
