//! What the rules need to know about how a cluster behaves.

pub(crate) mod allocations;
pub(crate) mod autoscaler;
pub(crate) mod built_in;
pub(crate) mod schema;
pub(crate) mod webhooks;
