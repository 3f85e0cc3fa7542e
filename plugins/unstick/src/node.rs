//! One object on a chain of waits.

use std::fmt;

use argo_model::text::{self, shell_quote};
use argo_model::{Kind, KindView, Meta, ObjectRef, SignedDuration, View, kinds};
use argo_plan::Target;
use argo_rules::commands;
use argo_snapshot::{Gap, Read, Snapshot};

/// Kubernetes' and Argo CD's own controllers act within seconds, so longer than this is no longer "about to".
const PROMPTLY: SignedDuration = SignedDuration::from_mins(2);

/// Tells objects apart across clusters.
pub(crate) type Key = (Option<String>, ObjectRef);

/// An object, and the cluster that it is in.
#[derive(Clone)]
pub(crate) struct Node<'a> {
    pub(crate) cluster: Snapshot<'a>,
    pub(crate) kind: Kind,
    pub(crate) meta: &'a Meta,
}

impl<'a> Node<'a> {
    pub(crate) fn new(cluster: Snapshot<'a>, kind: &Kind, meta: &'a Meta) -> Self {
        Self { cluster, kind: kind.clone(), meta }
    }

    pub(crate) fn of<T: KindView>(cluster: Snapshot<'a>, object: &'a T) -> Self {
        Self::new(cluster, &T::KIND, object.meta())
    }

    pub(crate) fn reference(&self) -> ObjectRef {
        self.kind.object(&self.meta.namespace, &self.meta.name)
    }

    pub(crate) fn key(&self) -> Key {
        (self.cluster.context().map(str::to_owned), self.reference())
    }

    pub(crate) fn target(&self) -> Target {
        Target::existing(&self.kind, self.meta).at(self.cluster.context())
    }

    pub(crate) fn is(&self, kind: &Kind) -> bool {
        self.kind.kind == kind.kind && self.kind.group == kind.group
    }

    pub(crate) fn is_argocd_kind(&self) -> bool {
        kinds::OF_ARGO_CD.iter().any(|kind| self.is(kind))
    }

    /// The same object in a fuller view. `None` if it has gone since its metadata was read.
    pub(crate) fn view<T: View>(&self) -> Read<Option<&'a T>> {
        let object = self.cluster.get_as::<T>(&self.kind, &self.meta.namespace, &self.meta.name)?;
        Ok(object.filter(|object| object.meta().uid == self.meta.uid))
    }

    /// How long ago its deletion took effect. Negative for a Pod inside its grace period.
    pub(crate) fn age(&self) -> SignedDuration {
        self.meta.deletion_timestamp.map_or(SignedDuration::ZERO, |since| self.cluster.now().duration_since(since))
    }

    pub(crate) fn age_in_words(&self) -> String {
        text::duration(self.age())
    }

    /// Whether a built-in controller may simply not have got to it yet.
    pub(crate) fn is_fresh(&self) -> bool {
        self.age() < PROMPTLY
    }

    /// Argo CD's kinds are judged against the current cluster's Argo CD, so those of another need a run of their own.
    pub(crate) fn require_current_cluster(&self) -> Read<()> {
        let Some(context) = self.cluster.context() else { return Ok(()) };
        let command = commands::unstick(&self.reference(), &format!("--context {}", shell_quote(context)));
        Err(Gap::failed(format_args!("it belongs to another Argo CD; run `{command}`")))
    }

    /// A kubectl command on this object, in its cluster.
    pub(crate) fn kubectl(&self, verb: &str, rest: &str) -> String {
        commands::kubectl(verb, &self.reference(), rest, self.cluster.context())
    }
}

impl fmt::Display for Node<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.reference())?;
        self.cluster.context().map_or(Ok(()), |context| write!(f, " (context {context})"))
    }
}
