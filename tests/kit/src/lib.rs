//! Starts labs and runs the real binaries for the end-to-end tests.
