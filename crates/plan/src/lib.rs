//! Plans as data, and the one place that journals and applies them.
