//! A stray Application will not delete. Then an upgrade goes wrong, and Argo CD is removed and restored.
