//! What hookctl does before a capture reaches the daemon: git, redaction, snapshots and the spool.

pub mod git;
