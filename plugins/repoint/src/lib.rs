//! Finds dead revisions, and moves Applications to another.
