//! The plugins as a suite: installed by the real krew, completed through the real kubectl, and run by the real argocd.
#![allow(clippy::unwrap_used, reason = "a failed set-up should fail the test")]

mod argocd;
mod completion;
mod demo;
mod krew;
mod links;
mod packaging;
mod scripts;
mod shell;
