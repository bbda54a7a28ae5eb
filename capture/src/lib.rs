//! What happens to a capture before it reaches the daemon: it gets its id, its view of the work tree and its redaction
//! here, so that it can wait in the spool and be stored later without another look at the repository.
//!
//! The command line and the daemon share this crate, and with it the one way of running git.

mod age;
pub mod agent;
pub mod anchoring;
pub mod backups;
pub mod blob;
pub mod conversation;
pub mod folder;
pub mod git;
mod ids;
mod letter_case;
pub mod order;
pub mod outcome;
pub mod paths;
pub mod place;
pub mod plain;
pub mod prepare;
pub mod print;
pub mod record;
pub mod redact;
pub mod registry;
pub mod shape;
pub mod snapshot;
pub mod spool;
pub mod team;

pub use age::ago;
pub use ids::{CommitId, ContentId, EntryId, FailureId, ObjectId, RepoPath, RunId, WorktreeId};

/// A content digest, as 32 hex digits.
pub fn digest(bytes: impl AsRef<[u8]>) -> String {
    format!("{:032x}", xxhash_rust::xxh3::xxh3_128(bytes.as_ref()))
}

/// An id that is unique across machines.
pub fn new_id() -> String {
    uuid::Uuid::new_v4().simple().to_string()
}
