//! The operations. The command line and MCP both build these, and the daemon has one function for each.
//!
//! Field names are the MCP tools' argument names. A field added later needs a default, so that an older client's
//! requests still decode.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::Value;

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Op {
    Stop,
    Status,
    /// Looks into every store, which `Status` doesn't.
    Check,
    Install {
        wait: bool,
    },
    Uninstall {
        purge: bool,
    },
    /// HEAD moved; index it soon.
    Nudge,
    /// Something has been put in the spool.
    Drain,
    /// The work tree as a run records it. The daemon mostly has it without asking git.
    Snapshot,
    /// A capture in the spool's format.
    Capture(Value),
    /// An MCP tool, answered exactly as over MCP.
    Tool {
        name: String,
        arguments: Value,
        agent: String,
    },
    /// An agent is about to edit these files.
    Remind {
        conversation: String,
        files: Vec<PathBuf>,
        /// The edited lines. In a file that has none here, all count as edited.
        #[serde(default)]
        lines: Vec<(PathBuf, (u32, u32))>,
    },
    /// An agent's conversation starts, resumes, or has lost what it was told.
    Brief {
        conversation: String,
        /// It still has what it was told before.
        #[serde(default)]
        resumed: bool,
    },

    GitStatus {},
    GitLog(Log),
    GitDiff(Diff),
    GitDiffRefs(DiffRefs),
    GitShow(Show),
    GitBlame(Blame),
    GitBranch {
        #[serde(default)]
        remote: bool,
    },

    Remember(Note),
    Recall(Recall),
    Why {
        place: String,
        depth: Option<usize>,
    },
    Conversations {
        limit: Option<usize>,
    },
    ImportConversations {
        folders: ClientFolders,
        mode: ImportMode,
    },
    RecordConversations {
        recording: bool,
    },
    Search(Search),
    Show {
        id: String,
    },
    Hide {
        id: String,
    },
    /// `Amend` with one id, as 0.1.0 asks for it.
    Erase {
        id: String,
    },
    /// What only a person may do to entries. Nothing changes unless every id is known.
    Amend {
        action: Amendment,
        ids: Vec<String>,
    },
    View(crate::view::View),
    Stats,
    Failures {
        test: Option<String>,
        #[serde(default)]
        all: bool,
    },
    Tested {
        command: Option<String>,
    },
    Resolve {
        id: String,
        message: Option<String>,
    },
    Related {
        file: String,
        limit: Option<usize>,
    },
    Locate {
        task: String,
        limit: Option<usize>,
    },
    /// Writes the export to a file in the state folder, which the client then moves out.
    Export {
        format: ExportFormat,
        filter: Search,
    },
    Import {
        file: PathBuf,
        filter: Search,
    },
    /// The command line reaches the remote, since it has the user's terminal and credentials.
    Sync(crate::sync::Step),
    Prune {
        older_than: String,
        dry_run: bool,
    },
}

impl Op {
    /// Whether an agent's hook asks, so that the answer should name MCP tools and not commands.
    pub fn is_for_agent(&self) -> bool {
        match self {
            Self::Capture(capture) => {
                capture["body"]["entry"]["run"]["witness"]["name"].as_str().is_some_and(|name| name != "run")
            }
            op => matches!(op, Self::Brief { .. } | Self::Remind { .. }),
        }
    }
}

#[derive(Debug, Clone, Default, Hash, Serialize, Deserialize)]
#[serde(default)]
pub struct Log {
    pub max_count: Option<usize>,
    #[serde(rename = "ref")]
    pub revision: Option<String>,
    pub path: Option<String>,
    pub follow: bool,
    pub author: Option<String>,
    pub grep: Option<String>,
    pub since: Option<String>,
    pub until: Option<String>,
    pub contains: Option<String>,
    pub start: Option<u32>,
    pub end: Option<u32>,
    pub merges: Option<bool>,
}

#[derive(Debug, Clone, Default, Hash, Serialize, Deserialize)]
#[serde(default)]
pub struct Diff {
    pub target: Option<String>,
    pub staged: bool,
    pub merge_base: bool,
    pub path: Option<String>,
}

#[derive(Debug, Clone, Hash, Serialize, Deserialize)]
pub struct DiffRefs {
    pub base: String,
    pub head: Option<String>,
    pub path: Option<String>,
}

#[derive(Debug, Clone, Default, Hash, Serialize, Deserialize)]
#[serde(default)]
pub struct Show {
    #[serde(rename = "ref")]
    pub revision: Option<String>,
    pub path: Option<String>,
}

#[derive(Debug, Clone, Hash, Serialize, Deserialize)]
pub struct Blame {
    pub file: String,
    pub start: Option<u32>,
    pub end: Option<u32>,
    #[serde(rename = "ref")]
    pub revision: Option<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Note {
    pub message: String,
    #[serde(rename = "type")]
    pub kind: Option<String>,
    #[serde(default)]
    pub files: Vec<String>,
    #[serde(default)]
    pub tags: Vec<String>,
    pub supersedes: Option<String>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Recall {
    /// `PATH`, `PATH:A-B` or `PATH::NAME`; without it, the briefing.
    pub file: Option<String>,
    pub start: Option<u32>,
    pub end: Option<u32>,
    pub depth: Option<usize>,
    pub agent: Option<String>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Search {
    pub query: Option<String>,
    #[serde(rename = "type")]
    pub kind: Option<String>,
    pub agent: Option<String>,
    pub author: Option<String>,
    pub tags: Vec<String>,
    pub file: Option<String>,
    pub since: Option<String>,
    pub state: Option<EntryState>,
    pub limit: Option<usize>,
}

/// What makes an entry worth a person's look.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum EntryState {
    /// Some code that it cites has changed.
    Changed,
    /// A file that it cites is deleted.
    Gone,
    Hidden,
    Pinned,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Amendment {
    Erase,
    Restore,
    Pin,
    Unpin,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ImportMode {
    Store,
    /// Only count the conversations that aren't in memory.
    Count,
    /// As `Count`, but of the compressed transcripts, which are slow to open, only the newest.
    Glance,
}

/// Each client's own folder, such as `~/.codex`, below which it keeps its transcripts.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct ClientFolders {
    pub claude_code: PathBuf,
    pub codex: PathBuf,
    pub gemini: PathBuf,
    pub opencode: PathBuf,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ExportFormat {
    Json,
    Sqlite,
    Markdown,
}

/// The daemon's answer to `Status` and `Check`, for one repository.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct RepoHealth {
    pub path: PathBuf,
    /// Indexed commits in HEAD's history.
    pub commits: u64,
    pub indexing: bool,
    /// `watching`, `idle`, `stopped`, or `recomputing: REASON`.
    pub watcher: String,
    pub recomputing: bool,
    /// It is recomputing for lack of inotify's watches or instances.
    pub at_watch_limit: bool,
    /// How often the watcher lost events and the work tree was read again.
    pub overflows: u64,
    pub missing: bool,
    pub problems: Vec<crate::Error>,
    /// `None` until a first sync is confirmed.
    pub sync: Option<crate::sync::Health>,
}
