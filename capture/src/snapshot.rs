//! A work tree at one moment: HEAD, and a bounded, redacted copy of what differs from it.

use std::{
    fs,
    io::{BufRead, BufReader},
    path::Path,
    time::SystemTime,
};

use hookctl_wire::{Result, platform};
use serde::{Deserialize, Serialize};

use crate::{
    digest,
    git::{Git, Guard, Layout, text},
    paths::{self, Content},
    redact::{MARK, redact},
};

const FILES: usize = 1000;
const FILE_TEXT_BYTES: usize = 256 * 1024;
const ALL_TEXT_BYTES: usize = 2 * 1024 * 1024;
/// Larger files are told apart by size and time.
const HASHED_BYTES: u64 = 4 * 1024 * 1024;

/// Where in history something happened.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Position {
    pub commit: Option<String>,
    pub branch: Option<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Snapshot {
    pub position: Position,
    /// Git's name for the worktree.
    pub worktree: String,
    pub stashes: u32,
    /// Their commits, newest first. A new one may mean that uncommitted work was put aside, not undone.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub newest_stashes: Vec<String>,
    pub dirty: Vec<Dirty>,
    /// False where files were left out, or changed while a command ran.
    pub exact: bool,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Dirty {
    pub path: String,
    pub untracked: bool,
    #[serde(default)]
    pub executable: bool,
    /// Of the redacted text, or of the bytes where it isn't text. `None` for a deleted file.
    pub digest: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
}

/// Text as snapshots hold and compare it: redacted, with plain line ends. `None` for binary content.
pub fn comparable(bytes: &[u8]) -> Option<String> {
    (!paths::is_binary(bytes)).then(|| redact(&text(bytes).replace("\r\n", "\n")).into_owned())
}

pub fn newest_stashes(git: &Git) -> Result<Vec<String>> {
    let listing = git.answer(["rev-list", "--walk-reflogs", "-8", "refs/stash", "--"])?;
    Ok(listing.unwrap_or_default().lines().map(str::to_owned).collect())
}

impl Snapshot {
    /// A commit with nothing uncommitted.
    pub fn clean(position: Position) -> Self {
        Self { position, exact: true, ..Self::default() }
    }

    pub fn take(layout: &Layout, guard: &Guard) -> Result<Self> {
        let arguments = [
            "status",
            "--porcelain=v2",
            "-z",
            "--branch",
            "--no-ahead-behind",
            "--show-stash",
            "--no-renames",
            "-uall",
        ];
        let mut records = BufReader::new(guard.git.start(arguments)?);
        let mut snapshot = Self { worktree: layout.worktree_name(), ..Self::clean(Position::default()) };
        // Status counts stashes only since git 2.35.
        let stash_log = fs::read(layout.common_dir.join("logs/refs/stash")).unwrap_or_default();
        snapshot.stashes = memchr::memchr_iter(b'\n', &stash_log).count() as u32;
        let mut room = ALL_TEXT_BYTES;
        for record in (&mut records).split(0) {
            let record = record?;
            let fields_before_path = match record.first() {
                Some(b'1') => 8,
                Some(b'u') => 10,
                Some(b'?') => 1,
                _ => {
                    snapshot.read_header(&text(&record), layout);
                    continue;
                }
            };
            if snapshot.dirty.len() == FILES {
                snapshot.exact = false;
                return snapshot.with_stashes(guard);
            }
            let path = record.splitn(fields_before_path + 1, |&byte| byte == b' ').last().unwrap_or_default();
            snapshot.add(&layout.root, path, record[0] == b'?', &mut room);
        }
        records.into_inner().finish()?;
        snapshot.with_stashes(guard)
    }

    fn with_stashes(mut self, guard: &Guard) -> Result<Self> {
        if self.stashes > 0 {
            self.newest_stashes = newest_stashes(&guard.git)?;
        }
        Ok(self)
    }

    fn read_header(&mut self, line: &str, layout: &Layout) {
        match line.split(' ').collect::<Vec<_>>()[..] {
            ["#", "branch.oid", commit] if commit != "(initial)" => self.position.commit = Some(commit.to_owned()),
            ["#", "branch.head", "(detached)"] => self.position.branch = layout.branch_being_rebased(),
            ["#", "branch.head", branch] => self.position.branch = Some(branch.to_owned()),
            ["#", "stash", count] => self.stashes = count.parse().unwrap_or(0),
            _ => {}
        }
    }

    fn add(&mut self, root: &Path, path: &[u8], untracked: bool, room: &mut usize) {
        let name = platform::os_string(path);
        let (digest, kept) = match paths::read(root, &name, HASHED_BYTES) {
            Content::Missing => (None, None),
            Content::Bytes(bytes) => match comparable(&bytes) {
                Some(text) => (Some(digest(&text)), Some(text).filter(|text| text.len() <= FILE_TEXT_BYTES.min(*room))),
                // Compiled files and caches that nobody ignored are not part of anyone's change.
                None if untracked => return,
                None => (Some(digest(bytes)), None),
            },
            Content::Unread if untracked => return,
            Content::Unread => {
                let metadata = fs::symlink_metadata(root.join(&name)).ok();
                self.exact &= metadata.as_ref().is_some_and(fs::Metadata::is_file);
                (Some(digest(format!("{:?}", metadata.map(|it| (it.len(), it.modified().ok()))))), None)
            }
        };
        *room -= kept.as_ref().map_or(0, String::len);
        // Two edits of a secret look the same once it is redacted.
        self.exact &= untracked || !kept.as_ref().is_some_and(|text| text.contains(MARK));
        let executable = fs::symlink_metadata(root.join(&name)).is_ok_and(|it| platform::is_executable(&it));
        self.dirty.push(Dirty { path: redact(&text(path)).into_owned(), untracked, executable, digest, text: kept });
    }

    /// What a command ran on, given the trees at its start (`self`) and its end. Untracked files that were written
    /// meanwhile are its output, and are left out.
    #[must_use]
    pub fn during(mut self, mut end: Self, root: &Path, started: SystemTime) -> Self {
        let was_written = |file: &Dirty| {
            fs::symlink_metadata(root.join(&file.path)).and_then(|it| it.modified()).is_ok_and(|time| time >= started)
        };
        end.dirty.retain(|file| !file.untracked || (!was_written(file) && self.dirty.contains(file)));
        self.dirty.retain(|file| !file.untracked || end.dirty.contains(file));
        self.exact &= self.position == end.position && self.dirty == end.dirty && !self.dirty.iter().any(was_written);
        self
    }
}
