//! Whole incidents, each followed from its symptom through several plugins, as `docs/stories/` tells them.

mod bad_gateway;
mod deleted_branch;
mod failed_upgrade;

use argo_testkit::Suite;

const SUITE: Suite = Suite::beside(env!("CARGO_BIN_EXE_kubectl-argo_explain"));
