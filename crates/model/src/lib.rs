//! Kubernetes and Argo CD objects as plain data, with no I/O.
