//! `kubectl argo-strays`.

fn main() {}
