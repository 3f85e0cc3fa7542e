//! Views that are worked out from a whole object, because the answer depends on values that must not be kept.

use serde::de::{DeserializeOwned, Error};
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;

use crate::{Meta, View};

/// A secret-free conclusion about one object.
pub trait Digest: Serialize + DeserializeOwned + 'static {
    /// See [`View::NAME`].
    const NAME: &'static str;

    /// Draws it from the whole object.
    fn of(object: &Value) -> Self;
}

/// Reads either a whole object or, from a capture, its own digest.
#[derive(Debug, Serialize)]
pub struct Digested<T> {
    metadata: Meta,
    /// The conclusion.
    pub digest: T,
}

impl<'de, T: Digest> Deserialize<'de> for Digested<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let object = Value::deserialize(deserializer)?;
        let digest = match object.get("digest").filter(|_| object.get("kind").is_none()) {
            // Through text, since some fields of `Meta` are read as raw JSON.
            Some(digest) => serde_json::from_str(&digest.to_string()).map_err(D::Error::custom)?,
            None => T::of(&object),
        };
        let Meta { name, namespace, uid, labels, .. } = slim_metadata(&object);
        Ok(Self { metadata: Meta { name, namespace, uid, labels, ..Meta::default() }, digest })
    }
}

impl<T: Digest> View for Digested<T> {
    const NAME: &'static str = T::NAME;

    fn meta(&self) -> &Meta {
        &self.metadata
    }
}

/// An object's metadata without `managedFields`, whose meaning has by now been drawn from it.
pub fn slim_metadata(object: &Value) -> Meta {
    Meta { managed_fields: Vec::new(), ..crate::json::meta_of(object) }
}
