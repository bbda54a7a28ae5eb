//! A capture, as it travels to the daemon and waits in the spool.
//!
//! This is a stored format: a field added later needs a default, and none may be renamed.

use std::{fmt, path::PathBuf, str::FromStr};

use hookctl_runners::Report;
use hookctl_wire::Error;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{
    CommitId, EntryId, RepoPath,
    conversation::Batch,
    order::Order,
    paths::Lines,
    print::Print,
    snapshot::{Position, Snapshot},
};

/// In the first, a run has no [`Order`] and an edited file no blob.
pub const FORMAT: u32 = 2;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Capture {
    pub format: u32,
    /// Given by the client, so that a capture that arrives twice is stored once.
    pub id: EntryId,
    pub at: Timestamp,
    /// The work tree that it was made in.
    pub root: PathBuf,
    /// The repository's id, set when spooling: the folder may have moved by the time the spool is read.
    pub repo: Option<String>,
    pub agent: String,
    pub body: Body,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Body {
    Entry(Box<Draft>),
    /// The agent made this commit.
    Commit(CommitId),
    /// An amend or rebase replaced each first commit with the second.
    Rewrite(Vec<(CommitId, CommitId)>),
    /// Made by [`crate::conversation::capture`].
    Conversation(Batch),
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Draft {
    #[serde(rename = "type")]
    pub kind: EntryKind,
    pub message: Option<String>,
    pub position: Position,
    pub tags: Vec<String>,
    pub files: Vec<Anchor>,
    pub supersedes: Option<String>,
    pub pinned: bool,
    #[serde(default)]
    pub private: bool,
    /// Present for diffs, and for runs whose work tree is known. A run without one changes no failure.
    pub snapshot: Option<Snapshot>,
    pub run: Option<Run>,
}

/// A file or lines that an entry is about, as they were then.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Anchor {
    pub path: RepoPath,
    pub lines: Option<Lines>,
    /// `None` where the path didn't exist yet.
    #[serde(default)]
    pub print: Option<Print>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub symbol: Option<Symbol>,
    /// See [`crate::shape`]. `None` where the file wasn't parsed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub shape: Option<Print>,
}

impl Anchor {
    /// The definition's name, where that was cited and not its lines.
    pub fn name(&self) -> Option<&str> {
        self.symbol.as_ref().filter(|symbol| symbol.is_named).map(|symbol| symbol.name.as_str())
    }
}

/// The definition that an anchor's lines lie in.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Symbol {
    pub name: String,
    pub lines: Lines,
    /// It was cited by name, so the anchor is all of it, whatever lines it comes to have.
    #[serde(default)]
    pub is_named: bool,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Run {
    pub command: Option<String>,
    /// Relative to the root; `.` for the root itself, and `..` for anywhere outside.
    pub cwd: String,
    pub status: Status,
    pub exit_code: Option<i32>,
    pub report: Report,
    /// Who heard the run, if it wasn't captured by hand. Two listeners may hear the same one.
    pub witness: Option<Witness>,
    /// It was interrupted, or some of its output is missing.
    #[serde(default)]
    pub cut_short: bool,
    /// It is a log from a clean checkout elsewhere, as in CI.
    #[serde(default)]
    pub from_commit: bool,
    #[serde(default)]
    pub order: Option<Order>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Witness {
    /// `run`, or the client whose hook it was.
    pub name: String,
    /// The client's id for the tool call.
    pub call: Option<String>,
    /// When `run` started the command.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub started: Option<Timestamp>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Pass,
    Fail,
    #[default]
    Unknown,
}

impl Status {
    pub fn verb(self) -> &'static str {
        match self {
            Self::Pass => "passed",
            Self::Fail => "failed",
            Self::Unknown => "ran without a verdict",
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum EntryKind {
    Decision,
    Message,
    Test,
    Terminal,
    GitDiff,
    GitCommit,
    Conversation,
}

impl EntryKind {
    /// Those that `hookctl capture` takes.
    pub const CAPTURED: [Self; 6] =
        [Self::Decision, Self::Message, Self::Test, Self::Terminal, Self::GitDiff, Self::GitCommit];

    fn all() -> impl Iterator<Item = Self> {
        Self::CAPTURED.into_iter().chain([Self::Conversation])
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Decision => "decision",
            Self::Message => "message",
            Self::Test => "test",
            Self::Terminal => "terminal",
            Self::GitDiff => "git-diff",
            Self::GitCommit => "git-commit",
            Self::Conversation => "conversation",
        }
    }

    pub fn is_run(self) -> bool {
        matches!(self, Self::Test | Self::Terminal)
    }

    /// Something that a person or an agent wrote down, as opposed to something observed.
    pub fn is_note(self) -> bool {
        matches!(self, Self::Decision | Self::Message | Self::GitCommit)
    }
}

impl fmt::Display for EntryKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for EntryKind {
    type Err = Error;

    fn from_str(typed: &str) -> Result<Self, Error> {
        let name = typed.trim().replace('_', "-");
        Self::all().find(|kind| kind.name().eq_ignore_ascii_case(&name)).ok_or_else(|| {
            Error::invalid(format!("{typed:?} is not a type"))
                .hint(format!("Use one of {}.", Vec::from_iter(Self::all().map(Self::name)).join(", ")))
        })
    }
}
