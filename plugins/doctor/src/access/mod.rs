//! Argo CD's own RBAC, as argocd-server evaluates it.

mod dead;
mod line;
mod matching;
mod policy;
mod stored;
mod vocabulary;

pub(crate) use self::dead::why_dead;
pub(crate) use self::line::{Effect, Grant, Line, Origin, Says, without_credentials};
pub(crate) use self::policy::{Hit, Policy, Request, Ruling, Unasked};
pub(crate) use self::stored::{projects, stored};
pub(crate) use self::vocabulary::Resource;
