//! Argo CD's state as whole objects, secrets included. Nothing here implements `Debug` or `Display` for content.

mod entry;
mod kind;
mod live;

pub(crate) use argocd::{PARAMETERS, SETTINGS};
pub(crate) use entry::Entry;
pub(crate) use kind::StateKind;
pub(crate) use live::Live;
