//! Bearer tokens that can run out while a plan waits for its answer: those from a plugin or a file.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, PoisonError};

use http::HeaderValue;
use jiff::{SignedDuration, Timestamp};

use super::ConnectError;
use super::exec_plugin::ExecPlugin;

/// The kubelet rotates a mounted token, so client-go reads the file again this often.
const FILE_LIFETIME: SignedDuration = SignedDuration::from_secs(60);

enum Source {
    File(PathBuf),
    Plugin(Box<ExecPlugin>),
}

/// An `Authorization` header that knows how to replace itself.
pub(crate) struct RenewableToken {
    source: Source,
    header: Mutex<HeaderValue>,
    /// Locked during a renewal, so that concurrent requests cause only one.
    expiry: tokio::sync::Mutex<Option<Timestamp>>,
    /// Set from a refusal until a request succeeds, so that a plugin whose tokens never work runs only once more.
    was_refused: AtomicBool,
}

impl RenewableToken {
    pub(super) fn from_file(path: PathBuf) -> Result<Self, ConnectError> {
        let header = read_header(&path)?;
        Ok(Self {
            source: Source::File(path),
            header: header.into(),
            expiry: file_expiry().into(),
            was_refused: false.into(),
        })
    }

    pub(super) fn from_plugin(
        plugin: ExecPlugin,
        token: &str,
        expiry: Option<Timestamp>,
    ) -> Result<Self, ConnectError> {
        let header = to_header(token)?;
        Ok(Self {
            source: Source::Plugin(Box::new(plugin)),
            header: header.into(),
            expiry: expiry.into(),
            was_refused: false.into(),
        })
    }

    pub(crate) fn header(&self) -> HeaderValue {
        self.header.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    /// Notes that the server took the token.
    pub(crate) fn note_success(&self) {
        self.was_refused.store(false, Ordering::Relaxed);
    }

    /// After a 401 to a request that bore `sent`: whether there is another token to try. A token can be revoked early.
    pub(crate) async fn renew_after_refusal(&self, sent: &HeaderValue) -> bool {
        if self.header() == sent && !self.was_refused.swap(true, Ordering::Relaxed) {
            *self.expiry.lock().await = Some(Timestamp::MIN);
        }
        self.renew_if_expired().await.is_ok() && self.header() != sent
    }

    /// Gets a new token if the present one has run out.
    pub(crate) async fn renew_if_expired(&self) -> Result<(), ConnectError> {
        let mut expiry = self.expiry.lock().await;
        if expiry.is_none_or(|expiry| Timestamp::now() < expiry) {
            return Ok(());
        }
        // Cleared first, so that a plugin that fails is not run again for every request.
        *expiry = None;
        let header = match &self.source {
            Source::File(path) => {
                *expiry = file_expiry();
                // A token file may be removed once read; the token stays good.
                read_header(path).unwrap_or_else(|_| self.header())
            }
            Source::Plugin(plugin) => {
                let credential = plugin.run().await?;
                // With a skewed clock, every token would look expired.
                *expiry = credential.expiration_timestamp.filter(|expiry| Timestamp::now() < *expiry);
                credential.token.as_deref().map_or_else(|| Ok(self.header()), to_header)?
            }
        };
        *self.header.lock().unwrap_or_else(PoisonError::into_inner) = header;
        Ok(())
    }
}

fn file_expiry() -> Option<Timestamp> {
    Timestamp::now().checked_add(FILE_LIFETIME).ok()
}

fn read_header(path: &Path) -> Result<HeaderValue, ConnectError> {
    let unreadable = |reason| ConnectError::UnreadableFile { what: "token file", path: path.to_owned(), reason };
    to_header(&std::fs::read_to_string(path).map_err(|error| unreadable(error.to_string()))?)
}

pub(super) fn to_header(token: &str) -> Result<HeaderValue, ConnectError> {
    let mut header = HeaderValue::try_from(format!("Bearer {}", token.trim()))
        .map_err(|_| ConnectError::Credentials("the token holds a line break or a control character".to_owned()))?;
    header.set_sensitive(true);
    Ok(header)
}
