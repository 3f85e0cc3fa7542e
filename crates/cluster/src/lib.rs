//! Talks to an API server as kubectl would, with a deadline on every request.
