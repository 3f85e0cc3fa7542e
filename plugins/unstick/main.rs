//! `kubectl argo-unstick`.

fn main() {}
