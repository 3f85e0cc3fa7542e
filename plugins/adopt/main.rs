//! `kubectl argo-adopt`.

fn main() {}
