//! What the rules ask of a repository, and whether some work has arrived in it.

use std::{collections::BTreeSet, sync::Arc};

use hookctl_capture::{CommitId, RepoPath, WorktreeId, blob::Version};

use super::{
    content::Content,
    edit::{Edit, Lines},
};

/// The share of a piece of work's files that must have arrived. Resolving a conflict alters a few.
const ARRIVED: f64 = 0.8;
/// How many of the commits that changed a file are looked into for an edit.
pub const SUSPECTS: usize = 30;

/// How two commits' histories differ.
pub struct Apart {
    /// The height of the lower of the two, or of a lower commit that only one of them has.
    pub floor: u32,
    /// Those that differ, or that a commit has changed which only one of them has.
    pub files: BTreeSet<RepoPath>,
}

/// Git in the daemon, and a small model in tests. What git doesn't have is `None` or empty, and never proves a pass.
pub trait Repository {
    /// A commit is its own ancestor.
    fn is_ancestor(&self, earlier: &CommitId, later: &CommitId) -> bool;
    /// Higher than that of any ancestor.
    fn height(&self, commit: &CommitId) -> Option<u32>;
    /// The first.
    fn parent(&self, commit: &CommitId) -> Option<CommitId>;
    /// What a commit became by amend or rebase, and commits that are known to hold its work.
    fn successors(&self, commit: &CommitId) -> Vec<CommitId>;
    /// The highest commit that both have.
    fn fork(&self, commit: &CommitId, tip: &CommitId) -> Option<CommitId>;
    /// The commits that `new` has and none of `old` has, newest first.
    fn between(&self, old: &[&CommitId], new: &CommitId) -> Vec<CommitId>;
    /// The first commit after `base` on the way to `tip` whose file has the edit, among [`SUSPECTS`] that changed it.
    fn commit_with(&self, edit: &Edit, base: Option<&CommitId>, tip: &CommitId) -> Option<CommitId>;
    /// `None` if they differ much.
    fn apart(&self, one: &CommitId, other: &CommitId) -> Option<Arc<Apart>>;
    fn differences(&self, old: &Content, new: &Content) -> Option<Arc<Vec<Edit>>>;
    fn committed(&self, commit: &CommitId, path: &RepoPath) -> Option<Version>;
    fn lines(&self, path: &RepoPath, version: &Version) -> Option<Arc<Lines>>;
    fn text(&self, path: &RepoPath, version: &Version) -> Option<String>;
    /// The name that a file of commit `base` has in the asking tree, if it has been renamed.
    fn renamed(&self, path: &RepoPath, base: Option<&CommitId>) -> Option<RepoPath>;
    /// Whether a worktree that still exists has changed this file since it was as `version`.
    fn has_changed_in(&self, worktree: &WorktreeId, path: &RepoPath, version: Option<&Version>) -> bool;
    /// Of a local branch, or else of a remote one of that name.
    fn tip(&self, branch: &str) -> Option<CommitId>;
    /// The local ones, with their tips.
    fn branches(&self) -> Vec<(String, CommitId)>;
}

impl dyn Repository + '_ {
    pub fn file(&self, content: &Content, path: &RepoPath) -> Option<Version> {
        match content.edit(path) {
            Some(edit) => edit.version.clone(),
            None => self.committed(content.commit.as_ref()?, path),
        }
    }

    pub fn source(&self, content: &Content, path: &RepoPath) -> Option<String> {
        self.text(path, &self.file(content, path)?)
    }

    /// Whether `later` holds `earlier`, itself or as it was rewritten. Everything holds the time before the first commit.
    pub fn holds(&self, later: Option<&CommitId>, earlier: Option<&CommitId>) -> bool {
        earlier.is_none_or(|earlier| {
            later.is_some_and(|later| {
                self.is_ancestor(earlier, later)
                    || self.successors(earlier).iter().any(|it| self.is_ancestor(it, later))
            })
        })
    }

    /// Whether work that began at `base` has reached `here`: by rebase, squash or cherry-pick, or uncommitted. What
    /// has been edited further since counts, and what has been taken back doesn't.
    pub fn has_arrived(&self, edits: &[&Edit], base: Option<&CommitId>, here: &Content) -> bool {
        let has_arrived = |edit: &Edit| {
            let file = self.file(here, &edit.path);
            let was_here = || here.commit.as_ref().is_some_and(|head| self.commit_with(edit, base, head).is_some());
            edit.is_in(file.as_ref(), self) || (file != edit.before && was_here())
        };
        !edits.is_empty() && edits.iter().filter(|edit| !has_arrived(edit)).nth(may_miss(edits.len())).is_none()
    }

    /// The last step of some work: its uncommitted edits, or else its commit's. A small one must not pass for having
    /// arrived because the large ones before it did.
    pub fn last_step(&self, content: &Content) -> Option<Arc<Vec<Edit>>> {
        let before = if content.is_clean() { self.parent(content.commit.as_ref()?) } else { content.commit.clone() };
        self.differences(&Content::clean(before), content)
    }

    /// The commit on the way to `tip` with which the work had arrived.
    pub fn landing(&self, edits: &[&Edit], base: Option<&CommitId>, tip: &CommitId) -> Option<CommitId> {
        let (mut commits, mut missing) = (Vec::new(), 0);
        for edit in edits {
            match self.commit_with(edit, base, tip) {
                Some(commit) => commits.push(commit),
                None if missing < may_miss(edits.len()) => missing += 1,
                None => return None,
            }
        }
        commits.into_iter().max_by_key(|commit| self.height(commit))
    }
}

fn may_miss(files: usize) -> usize {
    files - (files as f64 * ARRIVED).ceil() as usize
}
