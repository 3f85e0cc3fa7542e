//! An app-of-apps goes Unknown when its branch is deleted, and once it is repointed its database stays OutOfSync.
