//! What the page's own operations return. `ui/web/src/api/types.ts` has the same shapes.

use std::{collections::BTreeMap, path::PathBuf};

use hookctl_capture::{CommitId, EntryId, RepoPath};
use hookctl_wire::Error;
use jiff::Timestamp;
use serde::Serialize;

use super::{Answer, EntryView, FailureView, Handoff, TestedView};
use crate::memory::verdict::strip::Mark;

#[derive(Serialize)]
#[serde(untagged)]
pub enum View {
    Pulse(Pulse),
    Worktrees { worktrees: Vec<Worktree> },
    Strips(Strips),
    Notes { notes: Vec<Note>, more: bool, remarks: Vec<String> },
    Queue { changed: usize, gone: usize, hidden: usize, pinned: usize, limit: usize },
    Source { path: RepoPath, content: Source },
    Paths { paths: Vec<String>, more: bool },
    Noted { id: EntryId, known: bool, warnings: Vec<String> },
}

impl From<View> for Answer {
    fn from(view: View) -> Self {
        Self::View(Box::new(view))
    }
}

#[derive(Serialize)]
pub struct Pulse {
    pub pid: u32,
    pub version: &'static str,
    pub repos: Vec<Registered>,
    /// Differs whenever the answer to `Status` may.
    pub health: String,
    pub here: Option<Here>,
    /// Why there is no `here`.
    pub problem: Option<Error>,
}

#[derive(Serialize, Hash)]
pub struct Registered {
    pub path: PathBuf,
    pub missing: bool,
}

#[derive(Serialize)]
pub struct Here {
    pub root: PathBuf,
    /// The path under which its repository is registered.
    pub repo: PathBuf,
    pub worktrees: Vec<PathBuf>,
    /// Differs whenever an answer about this repository may.
    pub stamp: String,
    /// If not, `stamp` misses edits to untracked files, and in a very wide tree to all.
    pub watched: bool,
}

#[derive(Serialize)]
pub struct Worktree {
    pub path: PathBuf,
    /// `None` for one that can't be read, or that is beyond the first few.
    pub work: Option<Work>,
    pub problem: Option<Error>,
}

#[derive(Serialize)]
pub struct Work {
    pub branch: Option<String>,
    pub commit: Option<CommitId>,
    /// As `git status` puts it: `origin/main [ahead 1]`.
    pub upstream: Option<String>,
    pub in_progress: Vec<String>,
    pub conversation: Option<Handoff>,
    pub uncommitted: Vec<Uncommitted>,
    pub uncommitted_count: usize,
    pub testing: Testing,
    pub tested: Vec<TestedView>,
    pub failing: Vec<Cause>,
    pub more_failing: usize,
    pub failing_elsewhere: usize,
}

#[derive(Serialize)]
pub struct Uncommitted {
    /// The two letters of `git status --short`.
    pub status: String,
    pub path: String,
}

/// What tests have said of exactly this content.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Testing {
    Passed,
    Failed,
    /// They ran without a verdict.
    Unknown,
    Untested,
}

#[derive(Serialize)]
pub struct Cause {
    #[serde(flatten)]
    pub failure: FailureView,
    /// It was fixed here before.
    pub back: bool,
    /// How many more have the same cause.
    pub alike: usize,
}

impl From<FailureView> for Cause {
    fn from(failure: FailureView) -> Self {
        let is_open = failure.state == crate::memory::verdict::State::Open && !failure.elsewhere;
        Self { back: is_open && (failure.is_back || failure.fix.is_some()), alike: failure.alike, failure }
    }
}

#[derive(Default, Serialize)]
pub struct Strips {
    pub failures: Vec<Strip>,
    /// Those that aren't listed count too.
    pub counts: BTreeMap<Group, usize>,
    pub more: bool,
}

/// In the order in which they are listed.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Group {
    Open,
    Flaky,
    Elsewhere,
    Fixed,
}

#[derive(Serialize)]
pub struct Strip {
    pub group: Group,
    #[serde(flatten)]
    pub cause: Cause,
    /// Oldest first.
    pub results: Vec<TestResult>,
}

#[derive(Serialize)]
pub struct TestResult {
    pub mark: Mark,
    pub at: Timestamp,
    pub branch: Option<String>,
    pub commit: Option<CommitId>,
    pub uncommitted: bool,
    /// The run before it on the same content had the other result.
    pub flipped: bool,
    /// It ran on the fork point from the trunk.
    pub on_base: bool,
}

#[derive(Serialize)]
pub struct Note {
    #[serde(flatten)]
    pub entry: EntryView,
    /// For the first few of its files, in their order.
    pub code: Vec<Code>,
}

#[derive(Default, Serialize)]
pub struct Code {
    /// The number of the first of `lines`.
    pub first: u32,
    /// Empty where there is no text to show.
    pub lines: Vec<String>,
    /// How many more lines are cited.
    pub left_out: usize,
    /// From the cited code as it was to what it is, where it has changed and git has the old text.
    pub patch: Option<String>,
}

#[derive(Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Source {
    Text {
        text: String,
    },
    /// A folder's name ends with a slash.
    Folder {
        names: Vec<String>,
        more: usize,
    },
    Binary,
    /// Over the limit, or not readable.
    Unread {
        limit: u64,
    },
    Missing,
}
