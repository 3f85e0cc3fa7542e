//! Checks the Argo CD install itself.
