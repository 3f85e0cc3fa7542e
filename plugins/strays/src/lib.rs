//! Finds the Applications that nothing watches or owns.
