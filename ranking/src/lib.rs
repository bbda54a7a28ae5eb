//! Search terms and the scoring of notes and files for hookctl.
//!
//! Nothing here touches SQLite, git or the disk: the daemon gathers the evidence and this crate weighs it.

mod chore;
mod history;
pub mod locate;
mod names;
pub mod notes;
mod ranked;
pub mod related;
pub mod words;

pub use chore::is_chore;
pub use history::{Commit, File, FileId, MAX_COMMIT_SIZE, RECENT_COMMITS};
pub use ranked::Ranked;
