//! One question that an analysis can put to the outside world.

use std::any::Any;

use futures::FutureExt;
use futures::future::LocalBoxFuture;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::value::RawValue;

use crate::{Fetch, Read};

/// An input of an analysis: objects, Git refs, a comparison, a dry run.
///
/// Fetching must change nothing. The answer is written to captures, so whatever depends on a secret is worked out
/// in `fetch`, and only the conclusion is returned.
pub trait Query: 'static {
    /// What comes back.
    type Answer: Serialize + DeserializeOwned + 'static;

    /// Identifies the question, in words: `git refs of URL`. Captures are indexed by it, so it holds no secret, and
    /// its form never changes once released.
    fn key(&self) -> String;

    /// Whether a released capture's answer under another key serves for this question too.
    fn is_answered_by(&self, _key: &str) -> bool {
        false
    }

    /// Gets the answer. It is never called for a capture.
    fn fetch(&self, from: Fetch<'_>) -> impl Future<Output = Read<Self::Answer>>;
}

/// An answer that may hold secrets, and that a capture therefore leaves out.
///
/// What is worked out from one goes through [`crate::Snapshot::conclude`], so that a capture has the result.
pub struct Private<T>(pub T);

/// What a [`Private`] answer is written as.
pub(crate) const PRIVATE: &str = "private";

impl<T> Serialize for Private<T> {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(PRIVATE)
    }
}

impl<'de, T> serde::Deserialize<'de> for Private<T> {
    fn deserialize<D: serde::Deserializer<'de>>(_: D) -> Result<Self, D::Error> {
        Err(serde::de::Error::custom("no capture holds this"))
    }
}

/// An answer of any type.
pub(crate) trait Answer: Any {
    fn to_json(&self) -> serde_json::Result<Box<RawValue>>;
}

impl<T: Serialize + 'static> Answer for T {
    fn to_json(&self) -> serde_json::Result<Box<RawValue>> {
        serde_json::value::to_raw_value(self)
    }
}

/// A query of any type, so that one driver can fetch them all.
pub(crate) trait AnyQuery {
    fn fetch_any<'a>(&'a self, from: Fetch<'a>) -> LocalBoxFuture<'a, Read<Box<dyn Answer>>>;

    fn parse(&self, json: &str) -> Result<Box<dyn Answer>, String>;

    fn accepts(&self, key: &str) -> bool;
}

impl<Q: Query> AnyQuery for Q {
    fn fetch_any<'a>(&'a self, from: Fetch<'a>) -> LocalBoxFuture<'a, Read<Box<dyn Answer>>> {
        async move { Ok(Box::new(self.fetch(from).await?) as Box<dyn Answer>) }.boxed_local()
    }

    fn parse(&self, json: &str) -> Result<Box<dyn Answer>, String> {
        Ok(Box::new(argo_model::decode::<Q::Answer>(json)?))
    }

    fn accepts(&self, key: &str) -> bool {
        self.is_answered_by(key)
    }
}
