//! End-to-end tests of `kubectl argo-doctor`.
