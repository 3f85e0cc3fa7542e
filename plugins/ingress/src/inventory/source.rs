//! The object that a route or a setting comes from.

use std::fmt;
use std::hash::{Hash, Hasher};

use argo_model::{Kind, Meta, ObjectRef, Timestamp};

#[derive(Clone, Copy)]
pub(crate) struct Source<'a> {
    pub(crate) kind: &'a Kind,
    pub(crate) meta: &'a Meta,
}

impl<'a> Source<'a> {
    pub(crate) fn reference(self) -> ObjectRef {
        self.kind.object(&self.meta.namespace, &self.meta.name)
    }

    pub(crate) fn is_a(self, kind: &str) -> bool {
        self.kind.kind == kind
    }

    pub(crate) fn is_created(self) -> bool {
        self.meta.creation_timestamp.is_some()
    }

    /// Sorts the oldest first, and what has yet to be created last.
    pub(crate) fn age(self) -> Timestamp {
        self.meta.creation_timestamp.unwrap_or(Timestamp::MAX)
    }

    /// `namespace/name`, which controllers compare as one string.
    pub(crate) fn key(self) -> String {
        format!("{}/{}", self.meta.namespace, self.meta.name)
    }

    pub(crate) fn annotation(self, key: &str) -> Option<&'a str> {
        self.meta.annotation(key)
    }
}

impl PartialEq for Source<'_> {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.meta, other.meta)
    }
}

impl Eq for Source<'_> {}

impl Hash for Source<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        std::ptr::hash(self.meta, state);
    }
}

impl fmt::Display for Source<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.reference().fmt(f)
    }
}
