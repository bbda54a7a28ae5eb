//! Search terms and the scoring of notes and files for hookctl.
//!
//! Nothing here touches SQLite, git or the disk: the daemon gathers the evidence and this crate weighs it.

pub mod words;
