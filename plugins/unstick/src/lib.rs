//! Finds why a deletion is stuck, and frees it.
