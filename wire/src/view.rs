//! The operations that only the page needs. They answer in JSON alone.

use serde::{Deserialize, Serialize};

use crate::op::{Note, Search};

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum View {
    /// Whether anything has changed. It may be asked every second, and in a folder of no repository.
    Pulse,
    /// Where work stands in each worktree.
    Worktrees,
    /// Failures, each with its test's latest results. Many with one cause are told as one, unless `apart`.
    Strips {
        test: Option<String>,
        limit: usize,
        #[serde(default)]
        apart: bool,
    },
    /// Decisions and messages, each with the code that it cites.
    Notes(Search),
    /// How many notes are changed, gone, hidden and pinned.
    Queue,
    /// A file's text, or a folder's names.
    Source { path: String },
    /// The commit and requests behind each run of a file's lines.
    Origins { path: String },
    /// The files whose path holds these words.
    Paths { words: String },
    /// Stores a person's note, as `hookctl capture` does.
    Note {
        #[serde(flatten)]
        note: Note,
        #[serde(default)]
        pinned: bool,
        #[serde(default)]
        private: bool,
    },
}
