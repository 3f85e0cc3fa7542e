//! `kubectl argo-explain`.

fn main() {}
