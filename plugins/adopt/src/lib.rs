//! Hands existing objects to a Helm release.
