//! `kubectl argo-repoint`.

fn main() {}
