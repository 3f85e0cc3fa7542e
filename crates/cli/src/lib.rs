//! The command line that every plugin shares.
