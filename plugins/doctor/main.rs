//! `kubectl argo-doctor`.

fn main() {}
