//! Collects what rules ask for from a cluster, files or a capture.
