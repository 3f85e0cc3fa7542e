//! `kubectl argo-ingress`.

fn main() {}
