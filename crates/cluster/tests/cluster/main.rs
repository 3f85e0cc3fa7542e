//! The client against scripted loopback servers: how it connects, and how it behaves when the wire fails.
#![allow(clippy::unwrap_used, reason = "a failed set-up should fail the test")]

mod certificates;
mod credentials;
mod discovery;
mod faults;
mod kubeconfig;
mod lists;
mod server;
mod setup;
mod writes;
