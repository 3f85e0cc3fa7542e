//! Puts requests on the wire, each with a deadline and no more than a few at a time.

use std::error::Error;
use std::io::ErrorKind;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::Duration;

use argo_files::limits::LARGEST_OBJECT;
use bytes::Bytes;
use http::header::{ACCEPT, CONTENT_TYPE, RETRY_AFTER, WARNING};
use http::{HeaderMap, Method, Request, StatusCode};
use http_body_util::BodyExt;
use kube::client::Body;
use tokio::sync::{Semaphore, SemaphorePermit};
use tokio::time::{Instant, timeout_at};

use super::ApiError;
use super::mirror::Mirrors;
use super::retry::{Cause, Failure, Retries};
use crate::connect::{RenewableToken, explain_handshake_failure};

pub(super) const JSON: &str = "application/json";
/// kube speaks HTTP/1.1, so each concurrent request costs a TLS connection.
const CONCURRENT_REQUESTS: usize = 16;

/// A request, as a value that can be sent more than once.
pub(super) struct Call {
    pub method: Method,
    pub url: String,
    pub accept: &'static str,
    /// The content type and the content.
    pub body: Option<(&'static str, Bytes)>,
}

impl Call {
    pub(super) fn get(url: String, accept: &'static str) -> Self {
        Self { method: Method::GET, url, accept, body: None }
    }
}

/// When to give up, and how long that will have been.
#[derive(Clone, Copy)]
pub(super) struct Deadline {
    pub at: Instant,
    allowed: Duration,
}

impl Deadline {
    pub(super) fn after(allowed: Duration) -> Self {
        Self { at: Instant::now() + allowed, allowed }
    }

    pub(super) fn or_sooner(self, other: Self) -> Self {
        if other.at < self.at { other } else { self }
    }
}

/// The wire to one API server.
pub(crate) struct Transport {
    pub(super) kube: kube::Client,
    pub(super) server: String,
    pub(super) timeout: Duration,
    /// Set once lists are kept up to date by watches.
    pub(super) mirrors: OnceLock<Mirrors>,
    token: Option<Arc<RenewableToken>>,
    slots: Semaphore,
    last_heard: Mutex<Instant>,
    warnings: Mutex<Vec<String>>,
}

impl Transport {
    pub(crate) fn new(
        kube: kube::Client,
        server: String,
        timeout: Duration,
        token: Option<Arc<RenewableToken>>,
    ) -> Self {
        let slots = Semaphore::new(CONCURRENT_REQUESTS);
        Self {
            kube,
            server,
            timeout,
            mirrors: OnceLock::new(),
            token,
            slots,
            last_heard: Instant::now().into(),
            warnings: Mutex::default(),
        }
    }

    pub(super) fn take_warnings(&self) -> Vec<String> {
        std::mem::take(&mut lock(&self.warnings))
    }

    /// Sends `call` and reads the whole reply, with retries, all within one timeout.
    pub(super) async fn fetch(&self, call: &Call) -> Result<Vec<u8>, ApiError> {
        let _slot = self.take_slot().await?;
        let deadline = Deadline::after(self.timeout);
        let mut retries = Retries::new(call.method == Method::GET);
        loop {
            let attempt = async { self.read_to_end(call, self.open(call, deadline).await?, deadline).await };
            match attempt.await {
                Ok(reply) => return Ok(reply),
                Err(failure) => retries.wait(failure, deadline.at).await?,
            }
        }
    }

    /// Waits for a turn, with credentials that are still good.
    pub(super) async fn take_slot(&self) -> Result<SemaphorePermit<'_>, ApiError> {
        let slot = match self.slots.try_acquire() {
            Ok(slot) => slot,
            Err(_) => self.queue().await?,
        };
        if let Some(token) = &self.token {
            let refused = |message| ApiError::Unauthorized { server: self.server.clone(), message };
            token.renew_if_expired().await.map_err(|error| refused(error.to_string()))?;
        }
        Ok(slot)
    }

    /// If the requests ahead timed out in total silence, so does this one, or a long queue would wait out one
    /// timeout after another.
    async fn queue(&self) -> Result<SemaphorePermit<'_>, ApiError> {
        let queued = Instant::now();
        let slot = self.slots.acquire().await.ok();
        let silence = queued.max(*lock(&self.last_heard)).elapsed();
        slot.filter(|_| silence < self.timeout / 2).ok_or_else(|| self.timed_out(self.timeout))
    }

    /// Sends `call`, once more if its token is refused and can be replaced, and returns a successful reply's body unread.
    pub(super) async fn open(&self, call: &Call, deadline: Deadline) -> Result<Body, Failure> {
        let Some(token) = &self.token else { return self.send(call, deadline).await };
        let sent = token.header();
        let reply = match self.send(call, deadline).await {
            Err(Failure { error: ApiError::Unauthorized { .. }, .. }) if token.renew_after_refusal(&sent).await => {
                self.send(call, deadline).await
            }
            reply => reply,
        };
        reply.inspect(|_| token.note_success())
    }

    async fn send(&self, call: &Call, deadline: Deadline) -> Result<Body, Failure> {
        let request = Request::builder().method(&call.method).uri(&call.url).header(ACCEPT, call.accept);
        let request = match &call.body {
            Some((content_type, content)) => request.header(CONTENT_TYPE, *content_type).body(content.clone().into()),
            None => request.body(Body::empty()),
        };
        let request = request.map_err(|_| ApiError::malformed(&call.url, "that is not a valid path"))?;
        let (head, body) = self.within(deadline, self.kube.send(request)).await?.into_parts();
        self.note_warnings(&head.headers);
        if head.status.is_success() {
            return Ok(body);
        }
        let body = self.read_to_end(call, body, deadline).await?;
        let cause = match head.status {
            StatusCode::TOO_MANY_REQUESTS => Cause::Throttled(retry_after(&head.headers)),
            status if status.is_server_error() => Cause::Passing,
            _ => Cause::Lasting,
        };
        Err(Failure { error: ApiError::from_reply(&self.server, &call.url, head.status, &body), cause })
    }

    /// The next piece of a body, or `None` at its end.
    pub(super) async fn next_chunk(&self, body: &mut Body, deadline: Deadline) -> Result<Option<Bytes>, Failure> {
        let frame = self.within(deadline, async { body.frame().await.transpose() }).await?;
        Ok(frame.map(|frame| frame.into_data().unwrap_or_default()))
    }

    async fn read_to_end(&self, call: &Call, mut body: Body, deadline: Deadline) -> Result<Vec<u8>, Failure> {
        let mut content = Vec::new();
        while let Some(chunk) = self.next_chunk(&mut body, deadline).await? {
            content.extend_from_slice(&chunk);
            if content.len() > LARGEST_OBJECT {
                return Err(ApiError::malformed(&call.url, "it is larger than any object can be").into());
            }
        }
        Ok(content)
    }

    async fn within<T>(&self, deadline: Deadline, io: impl Future<Output = kube::Result<T>>) -> Result<T, Failure> {
        // `timeout_at` alone would never interrupt a server that always has more to say.
        if Instant::now() >= deadline.at {
            return Err(self.timed_out(deadline.allowed).into());
        }
        let outcome = timeout_at(deadline.at, io).await.map_err(|_| self.timed_out(deadline.allowed))?;
        *lock(&self.last_heard) = Instant::now();
        outcome.map_err(|error| self.unreachable(&error))
    }

    fn timed_out(&self, after: Duration) -> ApiError {
        ApiError::TimedOut { server: self.server.clone(), after }
    }

    fn unreachable(&self, error: &kube::Error) -> Failure {
        // The outer errors only name the layers that the innermost one passed through.
        let root = std::iter::successors(Some(error as &dyn Error), |&error| error.source()).last().unwrap_or(error);
        let reason = root.to_string();
        let refused = root.downcast_ref::<std::io::Error>().is_some_and(|io| io.kind() == ErrorKind::ConnectionRefused);
        let handshake_advice = explain_handshake_failure(&reason);
        let cause = if refused || handshake_advice.is_some() { Cause::Lasting } else { Cause::Passing };
        let advice = handshake_advice
            .unwrap_or_else(|| "check the context, your VPN or proxy, and that the cluster is up".to_owned());
        Failure { error: ApiError::Unreachable { server: self.server.clone(), reason, advice }, cause }
    }

    fn note_warnings(&self, headers: &HeaderMap) {
        for header in headers.get_all(WARNING) {
            // The form is `299 - "text"`, with quotes and backslashes escaped as in JSON.
            let header = String::from_utf8_lossy(header.as_bytes());
            let text = header.splitn(3, ' ').nth(2).unwrap_or(&header);
            let text = serde_json::from_str(text).unwrap_or_else(|_| text.to_owned());
            let mut warnings = lock(&self.warnings);
            if !warnings.contains(&text) {
                warnings.push(text);
            }
        }
    }
}

fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    headers.get(RETRY_AFTER)?.to_str().ok()?.trim().parse().ok().map(Duration::from_secs)
}

pub(super) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
