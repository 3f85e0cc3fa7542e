//! `kubectl argo-adopt`, end to end: against a real API server, and the real Helm 3 and Helm 4.

mod adopting;
mod guards;
mod offline;
mod preview;
mod site;

use argo_testkit::Plugin;

const ADOPT: Plugin = Plugin::new(env!("CARGO_BIN_EXE_kubectl-argo_adopt"));
