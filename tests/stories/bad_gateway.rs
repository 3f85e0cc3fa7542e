//! Argo CD answers 502, and a missing plugin sidecar keeps Pods from starting.
