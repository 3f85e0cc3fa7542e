//! What a snapshot says about Argo CD: its installs, owners and destinations.
