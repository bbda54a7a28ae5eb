//! The rules of memory, as pure code: what an entry is, where a note's lines are now, and when a failure is fixed.

pub mod anchor;
pub mod baseline;
pub mod coverage;
pub mod edit;
pub mod entry;
pub mod failure;
