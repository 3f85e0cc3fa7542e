//! `kubectl argo-backup`.

fn main() {}
