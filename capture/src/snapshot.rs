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
    CommitId, ObjectId, RepoPath,
    blob::{self, Found, Listed, Mode, Version},
    digest,
    git::{Git, Guard, Layout, text},
    order::Outputs,
    paths,
    redact::redact,
};

/// A work tree with more uncommitted files than this is never known exactly.
pub const FILES: usize = 1000;
const FILE_TEXT_BYTES: usize = 256 * 1024;
const ALL_TEXT_BYTES: usize = 2 * 1024 * 1024;

/// Where in history something happened.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Position {
    pub commit: Option<CommitId>,
    pub branch: Option<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Snapshot {
    pub position: Position,
    /// Git's name for the worktree.
    pub worktree: String,
    pub stashes: u32,
    /// The newest one's commit comes first. A new one may mean that uncommitted work was put aside, not undone.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub newest_stashes: Vec<CommitId>,
    pub dirty: Vec<Dirty>,
    /// False where files were left out, or changed while a command ran.
    pub exact: bool,
    /// What the run wrote, on its way to [`crate::order::next`].
    #[serde(skip)]
    pub outputs: Outputs,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Dirty {
    pub path: RepoPath,
    pub untracked: bool,
    #[serde(default)]
    pub executable: bool,
    #[serde(default)]
    pub link: bool,
    /// Of the redacted text, or else the blob's id. `None` for a deleted file.
    pub digest: Option<String>,
    /// Absent from the first format.
    #[serde(default)]
    pub blob: Option<ObjectId>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
}

/// Text as snapshots hold and compare it: redacted, with plain line ends. `None` for binary content.
pub fn comparable(bytes: &[u8]) -> Option<String> {
    (!paths::is_binary(bytes)).then(|| redact(&text(bytes).replace("\r\n", "\n")).into_owned())
}

impl Dirty {
    /// `None` for a deleted file. `commit` is the snapshot's.
    pub fn version(&self, commit: Option<&CommitId>) -> Option<Version> {
        let from_text = || Some(blob::object_id("blob", self.text.as_ref()?.as_bytes(), commit));
        let blob = self.blob.clone().or_else(from_text).or_else(|| self.digest.clone().map(Into::into))?;
        let mode = if self.executable { Mode::Executable } else { Mode::Plain };
        Some(Version { blob, mode: if self.link { Mode::Link } else { mode } })
    }
}

impl Position {
    fn read_header(&mut self, line: &str, layout: &Layout) {
        match line.split(' ').collect::<Vec<_>>()[..] {
            ["#", "branch.oid", commit] if commit != "(initial)" => self.commit = Some(commit.into()),
            ["#", "branch.head", "(detached)"] => self.branch = layout.branch_being_rebased(),
            ["#", "branch.head", branch] => self.branch = Some(branch.to_owned()),
            _ => {}
        }
    }
}

impl Snapshot {
    /// A commit with nothing uncommitted.
    pub fn clean(position: Position) -> Self {
        Self { position, exact: true, ..Self::default() }
    }

    pub fn take(layout: &Layout, guard: &Guard) -> Result<Self> {
        let arguments = ["status", "--porcelain=v2", "-z", "--branch", "--no-ahead-behind", "--no-renames", "-uall"];
        let mut records = BufReader::new(guard.git.start(arguments)?);
        let (mut position, mut listed) = (Position::default(), Vec::new());
        for record in (&mut records).split(0) {
            let record = record?;
            let fields_before_path = match record.first() {
                Some(b'1') => 8,
                Some(b'u') => 10,
                Some(b'?') => 1,
                _ => {
                    position.read_header(&text(&record), layout);
                    continue;
                }
            };
            let path = record.splitn(fields_before_path + 1, |&byte| byte == b' ').last().unwrap_or_default();
            listed.push(Listed { name: platform::os_string(path), untracked: record[0] == b'?' });
            if listed.len() > FILES {
                return Self::of(layout, &guard.git, position, &listed);
            }
        }
        records.into_inner().finish()?;
        Self::of(layout, &guard.git, position, &listed)
    }

    /// From what a status has listed.
    pub fn of(layout: &Layout, git: &Git, position: Position, listed: &[Listed]) -> Result<Self> {
        let exact = listed.len() <= FILES;
        let mut snapshot = Self { worktree: layout.worktree_name(), exact, ..Self::clean(position) };
        snapshot.add(git, &listed[..listed.len().min(FILES)])?;
        if ["logs/refs/stash", "reftable"].iter().any(|name| layout.common_dir.join(name).exists()) {
            let stashes = git.answer(["rev-list", "--walk-reflogs", "refs/stash", "--"])?.unwrap_or_default();
            snapshot.stashes = stashes.lines().count() as u32;
            snapshot.newest_stashes.extend(stashes.lines().next().map(CommitId::from));
        }
        Ok(snapshot)
    }

    fn add(&mut self, git: &Git, listed: &[Listed]) -> Result<()> {
        let (mut texts, mut room) = (vec![(None, None); listed.len()], ALL_TEXT_BYTES);
        let found = blob::identify(git, self.position.commit.as_ref(), listed, |at, bytes| {
            let text = comparable(bytes);
            texts[at] = (text.as_ref().map(digest), text.filter(|text| text.len() <= FILE_TEXT_BYTES.min(room)));
            room -= texts[at].1.as_ref().map_or(0, String::len);
        })?;
        for ((Listed { name, untracked }, found), (digest, text)) in listed.iter().zip(found).zip(texts) {
            let (blob, mode) = match found {
                Found::File(Version { blob, mode }) => (Some(blob), mode),
                Found::Deleted => (None, Mode::Plain),
                Found::Leftover => continue,
            };
            // What changed inside a submodule isn't looked at.
            self.exact &= mode != Mode::Submodule;
            self.dirty.push(Dirty {
                path: redact(&name.to_string_lossy()).into_owned().into(),
                untracked: *untracked,
                executable: mode == Mode::Executable,
                link: mode == Mode::Link,
                digest: digest.or_else(|| blob.clone().map(Into::into)),
                blob,
                text,
            });
        }
        Ok(())
    }

    /// What a command ran on, given the trees at its start (`self`) and its end. Untracked files that were written
    /// meanwhile are its output, and are left out.
    #[must_use]
    pub fn during(mut self, mut end: Self, root: &Path, started: SystemTime) -> Self {
        let was_written = |file: &Dirty| {
            fs::symlink_metadata(root.join(&file.path)).and_then(|it| it.modified()).is_ok_and(|time| time >= started)
        };
        let written = end.dirty.iter().filter(|file| file.untracked && was_written(file));
        self.outputs = written.filter_map(|file| Some((file.path.clone(), file.blob.clone()?))).collect();
        end.dirty.retain(|file| !file.untracked || (!was_written(file) && self.dirty.contains(file)));
        self.dirty.retain(|file| !file.untracked || end.dirty.contains(file));
        self.exact &= self.position == end.position && self.dirty == end.dirty && !self.dirty.iter().any(was_written);
        self
    }
}
