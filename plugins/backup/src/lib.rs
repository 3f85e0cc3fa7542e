//! Saves and restores Argo CD's state.
