//! The check that SQL only reads.
