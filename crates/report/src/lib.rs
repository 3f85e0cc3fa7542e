//! Findings, and the reports that show them.
