//! Finds conflicting routes, and says who wins.
