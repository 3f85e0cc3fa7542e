//! Explains why an Application is OutOfSync or Unknown.
