//! What operations return. Serialised, these are the documented JSON shapes: fields may be added, never renamed.

pub mod view;

use std::{collections::BTreeMap, path::PathBuf, sync::Arc};

use hookctl_capture::{
    CommitId, EntryId, FailureId, RepoPath,
    paths::Lines,
    record::{EntryKind, Status},
};
use hookctl_transcripts::Todo;
use hookctl_wire::{op::RepoHealth, sync};
use jiff::Timestamp;
use serde::{Serialize, Serializer};

use crate::{
    memory::{
        anchor,
        conversation::Digest,
        entry::Results,
        facts::{Difference, LastPass},
        verdict::{
            State,
            evidence::{FixElsewhere, Origin},
        },
    },
    page::Page,
};

#[derive(Serialize)]
#[serde(untagged)]
pub enum Answer {
    Nothing {},
    #[serde(skip)]
    Git(GitAnswer),
    Health {
        repos: Vec<RepoHealth>,
        cached_bytes: usize,
    },
    Installed(Installed),
    Uninstalled {
        changed: bool,
    },
    Captured(Box<Captured>),
    Queued {
        id: EntryId,
        reason: hookctl_wire::Error,
    },
    Entry(Box<EntryView>),
    Failure(Box<FailureView>),
    Failures(Failures),
    Tested {
        commands: Vec<TestedView>,
        /// The one command that was asked about.
        #[serde(skip)]
        asked: Option<String>,
        #[serde(skip)]
        folder: Option<PathBuf>,
    },
    Recall(Recall),
    #[serde(skip)]
    Reminder(Reminder),
    Briefing(Box<Briefing>),
    Conversations {
        conversations: Vec<EntryView>,
        /// Whether the limit left some out.
        more: bool,
        recording: bool,
    },
    ImportedConversations(ImportedConversations),
    Recording {
        recording: bool,
    },
    Search(Found),
    View(Box<view::View>),
    Files(RankedFiles),
    Stats {
        entries: u64,
        by_type: BTreeMap<String, u64>,
        by_agent: BTreeMap<String, u64>,
        open_failures: usize,
    },
    Amended {
        /// The first stands alone too, as it did when `forget` took one id.
        #[serde(flatten)]
        first: Option<Amended>,
        entries: Vec<Amended>,
    },
    Exported {
        file: PathBuf,
        entries: u64,
        failures: u64,
    },
    Imported(Imported),
    Snapshot(hookctl_capture::snapshot::Snapshot),
    Survey(sync::Survey),
    Outbox(sync::Outbox),
    Exchange(sync::Exchange),
    Pruned {
        entries: usize,
        failures: usize,
        conversations: usize,
        dry_run: bool,
    },
}

#[derive(Default)]
pub struct GitAnswer {
    pub page: Arc<Page>,
    /// What git has in progress, and what makes this answer doubtful.
    pub remarks: Vec<String>,
    pub entries: Vec<EntryView>,
    pub requests: Vec<(CommitId, Behind)>,
    pub outlook: Arc<Outlook>,
    /// The work tree, where the repository has several.
    pub folder: Option<PathBuf>,
}

#[derive(Serialize)]
pub struct Installed {
    pub path: PathBuf,
    pub commits: u64,
    pub indexing: bool,
    pub entries: u64,
    /// The vanished clone whose memory this one took over.
    pub adopted: Option<PathBuf>,
    pub problems: Vec<hookctl_wire::Error>,
}

#[derive(Serialize)]
pub struct Captured {
    #[serde(flatten)]
    pub entry: EntryView,
    /// Whether the same was stored already.
    pub known: bool,
    /// Fixed failures that this run brought back.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub returned: Vec<FailureView>,
    /// Every failure of this run, with its verdict.
    #[serde(skip)]
    pub failing: Vec<FailureView>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub fixed: Vec<FailureView>,
    #[serde(skip)]
    pub warnings: Vec<String>,
}

#[derive(Serialize)]
pub struct EntryView {
    pub id: EntryId,
    #[serde(rename = "type")]
    pub kind: EntryKind,
    pub message: String,
    pub agent: String,
    pub tags: Vec<String>,
    pub created_at: Timestamp,
    pub commit: Option<CommitId>,
    pub branch: Option<String>,
    pub elsewhere: bool,
    pub pinned: bool,
    pub files: Vec<FileView>,
    pub hidden: bool,
    pub superseded_by: Vec<EntryId>,
    pub repeats: u32,
    pub author: Option<String>,
    pub private: bool,
    #[serde(skip)]
    pub provenance: Provenance,
    /// In a search: the text that matched.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub passage: Option<String>,
    #[serde(flatten)]
    pub results: Option<Results>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub patch: Option<String>,
    #[serde(flatten)]
    pub conversation: Option<ConversationView>,
}

/// Text names an entry's author unless it is our own.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Provenance {
    Own,
    Teammate,
    /// A commit in the shape of an entry.
    Git,
}

#[derive(Serialize)]
pub struct ConversationView {
    pub session: String,
    pub requests: Vec<String>,
    pub reply: Option<String>,
    pub todos: Vec<Todo>,
    /// Oldest first. A handoff leaves them out, since finding them would slow every briefing.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub commits: Option<Vec<CommitId>>,
    pub updated_at: Timestamp,
    #[serde(skip)]
    pub is_answered: bool,
    #[serde(skip)]
    pub is_cut: bool,
}

impl From<&Digest> for ConversationView {
    fn from(digest: &Digest) -> Self {
        Self {
            session: digest.session.clone(),
            requests: digest.requests().map(str::to_owned).collect(),
            reply: digest.reply().map(str::to_owned),
            todos: digest.todos(),
            commits: Some(Vec::new()),
            updated_at: digest.updated(),
            is_answered: digest.is_answered(),
            is_cut: digest.is_cut,
        }
    }
}

/// The conversation that a briefing leads with.
#[derive(Serialize)]
pub struct Handoff {
    pub id: EntryId,
    pub agent: String,
    pub branch: Option<String>,
    #[serde(flatten)]
    pub conversation: ConversationView,
    /// It is the one that asks.
    #[serde(skip)]
    pub is_own: bool,
    /// Where it is only a request so far: the one before it.
    #[serde(skip)]
    pub before: Option<Box<Handoff>>,
}

/// The request that led to some lines.
#[derive(Serialize)]
pub struct Behind {
    pub conversation: EntryId,
    pub agent: String,
    pub request: String,
    /// The conversation's first request.
    pub task: String,
}

/// What a commit, or the uncommitted change, wrote of the lines that were asked about.
#[derive(Serialize)]
pub struct Writing {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub message: Option<String>,
    pub lines: Vec<Lines>,
    pub requests: Vec<Behind>,
}

#[derive(Serialize)]
pub struct ImportedConversations {
    pub imported: usize,
    pub updated: usize,
    /// The transcripts that had something new.
    pub read: u64,
    pub problems: Vec<String>,
    pub dry_run: bool,
}

#[derive(Debug, Clone, Serialize)]
pub struct FileView {
    pub path: RepoPath,
    /// `None` for the whole file.
    #[serde(flatten, serialize_with = "Excerpt::fields")]
    pub lines: Option<Excerpt>,
    pub state: anchor::State,
    /// The commits that changed or removed it, newest first. Empty if the change is uncommitted.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub changed_by: Vec<CommitId>,
}

/// The part of a file that a note is about.
#[derive(Debug, Clone, Default, Serialize)]
pub struct Excerpt {
    /// `None` once its code is deleted.
    pub lines: Option<Lines>,
    pub symbol: Option<String>,
}

impl Excerpt {
    /// A whole file has the same fields, as null.
    fn fields<S: Serializer>(excerpt: &Option<Self>, serializer: S) -> Result<S::Ok, S::Error> {
        excerpt.as_ref().unwrap_or(&Self::default()).serialize(serializer)
    }
}

pub struct Reminder {
    pub paths: Vec<RepoPath>,
    /// The notes on the edited lines, then on the definitions around them.
    pub on_lines: Vec<EntryView>,
    pub outlook: Arc<Outlook>,
    pub on_files: Vec<EntryView>,
    /// The files' other notes that the conversation hasn't been told.
    pub more: usize,
    /// False where there are too many to count.
    pub is_counted: bool,
}

#[derive(Clone, Default, Serialize)]
pub struct FailureView {
    pub id: FailureId,
    pub name: Option<String>,
    pub file: Option<RepoPath>,
    pub line: Option<u32>,
    pub message: String,
    pub state: State,
    pub command: Option<String>,
    pub cwd: String,
    pub branch: Option<String>,
    pub elsewhere: bool,
    pub count: u32,
    pub first_seen: Timestamp,
    pub last_seen: Timestamp,
    pub origin: Origin,
    pub exact: bool,
    pub rerun: Option<String>,
    pub last_pass: Option<LastPass>,
    pub fix: Option<Difference>,
    pub fix_elsewhere: Option<FixElsewhere>,
    pub base: Option<BaseView>,
    pub resolution: Option<String>,
    /// The entry of the run that last showed it.
    pub run: EntryId,
    /// Who ran that, if it wasn't on this machine.
    pub author: Option<String>,
    /// This run is the first to show it since it was fixed.
    #[serde(skip)]
    pub is_back: bool,
    /// In a brief list: how many more have the same cause.
    #[serde(skip)]
    pub alike: usize,
    /// In a whole list: it has the same cause as the one before.
    #[serde(skip)]
    pub is_like_the_last: bool,
}

/// The fork point from the trunk, which `origin` is about.
#[derive(Clone, Serialize)]
pub struct BaseView {
    pub trunk: String,
    pub commit: Option<CommitId>,
    /// Where no run on the base speaks of the test: the nearest that does, on an older commit of the trunk.
    pub older: Option<OlderView>,
    #[serde(skip)]
    pub has_test: bool,
    /// Whether `origin` tells more than that the tree which has just failed is the base.
    #[serde(skip)]
    pub is_news: bool,
}

#[derive(Clone, Serialize)]
pub struct OlderView {
    pub commit: Option<CommitId>,
    pub status: Status,
}

#[derive(Default, Serialize)]
pub struct Failures {
    pub failures: Vec<FailureView>,
    #[serde(skip)]
    pub elsewhere: Elsewhere,
    #[serde(skip)]
    pub folder: Option<PathBuf>,
}

/// Other branches' and worktrees' failures, which text only counts.
#[derive(Default)]
pub struct Elsewhere {
    pub failures: usize,
    pub branches: Vec<String>,
}

#[derive(Clone, Serialize)]
pub struct TestedView {
    pub command: String,
    pub cwd: String,
    pub status: Status,
    pub exact: bool,
    pub at: Timestamp,
    pub files_since: Vec<RepoPath>,
    /// The entry that holds its output.
    pub run: EntryId,
    /// Who ran it, if it wasn't on this machine.
    pub author: Option<String>,
    /// How many files have changed since, of which `files_since` has the first.
    #[serde(skip)]
    pub changed: usize,
    #[serde(skip)]
    pub is_of_tests: bool,
}

/// What runs say of a work tree, as far as an answer that comes unasked has room for it.
#[derive(Default)]
pub struct Outlook {
    /// One for each cause.
    pub failing: Vec<FailureView>,
    /// How many more are failing here.
    pub more: usize,
    pub elsewhere: Elsewhere,
    /// The commands run on exactly this content, and if none of them tests, the last that did.
    pub tested: Vec<TestedView>,
}

/// What there is to tell whoever has just made a run.
#[derive(Default)]
pub struct News {
    pub failing: Vec<FailureView>,
    pub fixed: Vec<FailureView>,
    /// Why there is nothing else.
    pub fault: Option<String>,
}

#[derive(Serialize)]
pub struct CommitView {
    pub hash: CommitId,
    pub author: String,
    pub agent: String,
    pub date: String,
    pub subject: String,
    #[serde(flatten)]
    pub writing: Option<Writing>,
}

#[derive(Default, Serialize)]
pub struct Recall {
    /// Empty for the root.
    pub path: RepoPath,
    pub entries: Vec<EntryView>,
    pub failures: Vec<FailureView>,
    #[serde(skip)]
    pub elsewhere: Elsewhere,
    pub commits: Vec<CommitView>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub uncommitted_lines: Option<Writing>,
    pub related: Vec<RankedFile>,
    /// Whether `depth` left entries or failures out.
    pub more: bool,
    pub remarks: Vec<String>,
    #[serde(skip)]
    pub folder: Option<PathBuf>,
}

#[derive(Serialize)]
pub struct Briefing {
    #[serde(flatten)]
    pub memory: Recall,
    pub conversation: Option<Handoff>,
    #[serde(skip)]
    pub outlook: Arc<Outlook>,
    /// Whether the commits are those that the trunk lacks.
    #[serde(skip)]
    pub are_commits_own: bool,
    /// As `git status` puts it, with upstream and distance.
    pub branch: String,
    pub in_progress: Vec<String>,
    /// The first lines of `git status --short`.
    pub uncommitted: Vec<String>,
    pub uncommitted_count: usize,
    pub worktrees: Vec<Neighbour>,
}

/// Another worktree that is changing some of the same files.
#[derive(Serialize)]
pub struct Neighbour {
    pub path: PathBuf,
    pub branch: Option<String>,
    pub files: Vec<String>,
}

#[derive(Serialize)]
pub struct Found {
    pub results: Vec<EntryView>,
    /// Whether the limit left results out.
    pub more: bool,
    /// Whether history, or the notes' meaning, is still being indexed.
    pub partial: bool,
    pub by_meaning: bool,
    pub remarks: Vec<String>,
}

#[derive(Serialize)]
pub struct RankedFiles {
    pub files: Vec<RankedFile>,
    /// Only `locate` names definitions.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub symbols: Option<Vec<RankedSymbol>>,
    pub partial: bool,
    #[serde(skip)]
    pub folder: Option<PathBuf>,
}

#[derive(Serialize)]
pub struct RankedFile {
    pub path: String,
    pub score: f32,
    pub why: String,
}

#[derive(Serialize)]
pub struct RankedSymbol {
    pub path: String,
    pub name: String,
    pub lines: (u32, u32),
    pub score: f32,
    pub why: String,
}

impl From<hookctl_ranking::locate::Symbol> for RankedSymbol {
    fn from(symbol: hookctl_ranking::locate::Symbol) -> Self {
        Self { path: symbol.path, name: symbol.name, lines: symbol.lines, score: symbol.score, why: symbol.why }
    }
}

impl From<hookctl_ranking::Ranked> for RankedFile {
    fn from(ranked: hookctl_ranking::Ranked) -> Self {
        Self { path: ranked.path, score: ranked.score, why: ranked.why }
    }
}

#[derive(Clone, Serialize)]
pub struct Amended {
    pub id: String,
    pub how: Change,
    /// The run that still holds an erased failure's output.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub quoted_in: Option<EntryId>,
    /// What the next sync does to the team's copies of something erased: `erased` or `hidden`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub for_team: Option<Change>,
    /// What keeps a restored or pinned entry out of answers all the same.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub superseded_by: Vec<EntryId>,
}

impl Amended {
    pub fn new(id: &str, how: Change) -> Self {
        Self { id: id.to_owned(), how, quoted_in: None, for_team: None, superseded_by: Vec::new() }
    }
}

impl From<Vec<Amended>> for Answer {
    fn from(entries: Vec<Amended>) -> Self {
        Self::Amended { first: entries.first().cloned(), entries }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Change {
    Hidden,
    Resolved,
    Erased,
    Restored,
    Pinned,
    Unpinned,
}

#[derive(Default, Serialize)]
pub struct Imported {
    pub entries: u64,
    pub failures: u64,
    pub runs: u64,
    /// Entries that were here, and have been hidden, pinned or repeated since.
    pub updated: u64,
    /// Here already, erased here, or left out by a filter.
    pub skipped: u64,
}
