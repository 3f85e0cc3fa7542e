//! Reads manifests as people save them, and writes private files safely.
