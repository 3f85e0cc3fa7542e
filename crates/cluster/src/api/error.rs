//! Why a request failed, sorted by what the caller should do about it.

use std::time::Duration;

use argo_model::Redacted;
use http::StatusCode;
use serde::Deserialize;

/// A failed request.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ApiError {
    /// The object, or its namespace, does not exist.
    #[error("{message}; check the name, the namespace and the context")]
    NotFound {
        /// The server's words.
        message: Redacted,
    },
    /// The server does not know the kind or the path.
    #[error("{message}; check the context, and that the CRD is installed")]
    NotServed {
        /// Names the path.
        message: String,
    },
    /// RBAC or an admission rule refused (403).
    #[error("{message}; ask for that permission, or use a --context that has it")]
    Forbidden {
        /// The server's words.
        message: Redacted,
    },
    /// The credentials were refused (401), or could not be renewed.
    #[error("{server} did not accept the credentials ({message}); log in again, or check --context")]
    Unauthorized {
        /// The server's URL.
        server: String,
        /// The server's words, or why renewal failed.
        message: String,
    },
    /// The object changed meanwhile, or already exists (409).
    #[error("{message}; run the command again to start from the present state")]
    Conflict {
        /// The server's words.
        message: Redacted,
    },
    /// The object is not valid, or a JSON Patch `test` failed, for which the server gives no detail (422).
    #[error("the API server refused the change: {message}")]
    Invalid {
        /// The server's words.
        message: Redacted,
    },
    /// Any other status.
    #[error("the API server answered {code}: {message}{}", advice_for(*.code))]
    Rejected {
        /// The HTTP status.
        code: u16,
        /// The server's words.
        message: Redacted,
    },
    /// No connection could be made, or it broke. A write may still have been applied.
    #[error("cannot reach {server} ({reason}); {advice}")]
    Unreachable {
        /// The server's URL.
        server: String,
        /// What the network or TLS reported.
        reason: String,
        /// The next step.
        advice: String,
    },
    /// The deadline passed. A write may still have been applied.
    #[error("{server} did not answer within {after:?}; check that it is up, or raise --request-timeout")]
    TimedOut {
        /// The server's URL.
        server: String,
        /// The deadline.
        after: Duration,
    },
    /// The reply is not what was asked for.
    #[error(
        "cannot use the reply to {path}: {problem}; check that the server is a Kubernetes API server and try again"
    )]
    Malformed {
        /// The request's path.
        path: String,
        /// What is wrong, without any value from the reply.
        problem: String,
    },
}

impl ApiError {
    /// The server's own message where there is one, and otherwise the whole sentence.
    pub fn message(&self) -> String {
        match self {
            Self::NotFound { message }
            | Self::Forbidden { message }
            | Self::Conflict { message }
            | Self::Invalid { message }
            | Self::Rejected { message, .. } => message.to_string(),
            Self::NotServed { message } | Self::Unauthorized { message, .. } => message.clone(),
            Self::Unreachable { .. } | Self::TimedOut { .. } | Self::Malformed { .. } => self.to_string(),
        }
    }

    /// Whether a write that failed this way may have been applied all the same. Only a read can tell.
    pub fn leaves_outcome_unknown(&self) -> bool {
        matches!(
            self,
            Self::Unreachable { .. }
                | Self::TimedOut { .. }
                | Self::Malformed { .. }
                | Self::Rejected { code: 500.., .. }
        )
    }

    pub(super) fn malformed(url: &str, problem: impl Into<String>) -> Self {
        Self::Malformed { path: without_query(url).to_owned(), problem: problem.into() }
    }

    /// Sorts a reply that is not a success.
    pub(super) fn from_reply(server: &str, url: &str, code: StatusCode, body: &[u8]) -> Self {
        let status = serde_json::from_slice::<Status>(body).ok().filter(|status| status.kind == "Status");
        let names_object = status.as_ref().and_then(|it| it.details.as_ref()).is_some_and(|it| !it.name.is_empty());
        // Any other 404 comes from something in between, and says nothing about what the cluster holds.
        let from_api_server = status.is_some() || body.trim_ascii() == b"404 page not found";
        let message = status.map(|status| status.message).filter(|message| !message.is_empty());
        let message = Redacted::new(&message.unwrap_or_else(|| summarise(code, body)));
        match code {
            StatusCode::UNAUTHORIZED => Self::Unauthorized { server: server.to_owned(), message: message.to_string() },
            StatusCode::FORBIDDEN => Self::Forbidden { message },
            StatusCode::NOT_FOUND if names_object => Self::NotFound { message },
            StatusCode::NOT_FOUND if from_api_server => {
                Self::NotServed { message: format!("the cluster does not serve {}", without_query(url)) }
            }
            StatusCode::CONFLICT => Self::Conflict { message },
            StatusCode::UNPROCESSABLE_ENTITY => Self::Invalid { message },
            _ => Self::Rejected { code: code.as_u16(), message },
        }
    }
}

#[derive(Deserialize)]
struct Status {
    kind: String,
    #[serde(default)]
    message: String,
    details: Option<Details>,
}

#[derive(Deserialize)]
struct Details {
    #[serde(default)]
    name: String,
}

fn without_query(url: &str) -> &str {
    url.split_once('?').map_or(url, |(path, _)| path)
}

/// A short plain-text body is worth showing; a proxy's HTML page is not.
fn summarise(code: StatusCode, body: &[u8]) -> String {
    const LONGEST: usize = 200;
    let text = String::from_utf8_lossy(body.trim_ascii());
    if text.is_empty() || text.len() > LONGEST || text.contains(['\n', '<', '{']) {
        code.canonical_reason().unwrap_or("no reason given").to_owned()
    } else {
        text.into_owned()
    }
}

fn advice_for(code: u16) -> &'static str {
    match code {
        300..400 | 404 => "; check that the address is that of a Kubernetes API server",
        410 => "; run the command again",
        429 => "; it is overloaded, so try again shortly",
        500.. => "; try again, and if it persists check the API server, its webhooks and `kubectl get apiservices`",
        _ => "",
    }
}
