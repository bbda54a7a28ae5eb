//! What differs between two snapshots of a work tree.

use std::collections::BTreeSet;

use hookctl_capture::{
    digest,
    git::{fields, text},
    paths::Content,
    snapshot::{Position, Snapshot, comparable},
};
use hookctl_wire::{Result, text::head};

use super::View;
use crate::{
    git::{
        objects::{self, Blobs},
        quote,
    },
    memory::failure::Difference,
    ops::git_patch::empty_tree,
};

const FILES: usize = 500;
const COMMITS: usize = 50;
const PATCH_BYTES: usize = 16 * 1024;
pub(super) const BLOB_BYTES: u64 = 4 * 1024 * 1024;

/// One file in one snapshot.
#[derive(Default)]
pub(super) struct Version {
    /// `None` where there is no such file.
    pub digest: Option<String>,
    pub text: Option<String>,
    /// Known only for an uncommitted file.
    executable: Option<bool>,
}

impl Version {
    /// The commit stands in for the digest of a file that can't be read.
    pub fn of(content: Content, commit: &str) -> Self {
        match content {
            Content::Missing => Self::default(),
            Content::Unread => Self { digest: Some(commit.to_owned()), ..Self::default() },
            Content::Bytes(bytes) => {
                let text = comparable(&bytes);
                Self { digest: Some(text.as_ref().map_or_else(|| digest(&bytes), digest)), text, executable: None }
            }
        }
    }
}

pub(super) fn version(blobs: &Blobs, tree: &Snapshot, path: &str) -> Result<Version> {
    if let Some(file) = tree.dirty.iter().find(|file| file.path == path) {
        return Ok(Version { digest: file.digest.clone(), text: file.text.clone(), executable: Some(file.executable) });
    }
    let Some(commit) = &tree.position.commit else { return Ok(Version::default()) };
    Ok(Version::of(blobs.read(commit, path, BLOB_BYTES)?, commit))
}

impl View<'_> {
    /// The commits, files and bounded patch that lead from one tree to the other.
    pub fn compare(&self, old: &Snapshot, new: &Snapshot) -> Result<Difference> {
        let mut change = Difference::default();
        let dirty: BTreeSet<_> = old.dirty.iter().chain(&new.dirty).map(|file| file.path.clone()).collect();
        let mut committed = BTreeSet::new();
        if old.position.commit != new.position.commit {
            let side = |tree: &Snapshot| tree.position.commit.clone().map_or_else(|| empty_tree(self), Ok);
            let listing = self.look.git.attempt(["diff-tree", "-r", "--name-only", "-z", &side(old)?, &side(new)?])?;
            if !listing.status.success() {
                change.patch.push_str("(partial: git no longer has one of the two commits)\n");
            }
            committed.extend(fields(&listing.stdout).take(FILES).map(text));
            let range = new
                .position
                .commit
                .iter()
                .cloned()
                .chain(old.position.commit.iter().map(|commit| format!("^{commit}")));
            let commits = self.look.git.answer(["rev-list".into(), format!("-{COMMITS}")].into_iter().chain(range))?;
            change.commits = commits.unwrap_or_default().lines().map(str::to_owned).collect();
        }
        let blobs = self.blobs();
        while let Some(oldest) = change.commits.last()
            && self.only_records(&blobs, oldest, old)?
        {
            change.commits.pop();
        }
        for path in committed.union(&dirty) {
            let is_full = change.patch.len() > PATCH_BYTES;
            if !is_full || dirty.contains(path) {
                let (before, after) = (version(&blobs, old, path)?, version(&blobs, new, path)?);
                // Texts are compared redacted and without modes, so git may know of a difference that they hide.
                let differs_unseen = match (before.executable, after.executable) {
                    (Some(before), Some(after)) => before != after,
                    (None, None) => true,
                    _ => !committed.contains(path),
                };
                if before.digest == after.digest && !(differs_unseen && before.digest.is_some()) {
                    continue;
                }
                if !is_full {
                    change.patch += &patch(path, before, after)?;
                }
            }
            change.files.push(path.clone());
        }
        change.files.truncate(FILES);
        if change.patch.len() > PATCH_BYTES {
            let whole_lines = head(&change.patch, PATCH_BYTES).rsplit_once('\n').map_or("", |(lines, _)| lines);
            change.patch = format!("{whole_lines}\n(cut at {} KB)\n", PATCH_BYTES / 1024);
        }
        Ok(change)
    }

    /// Whether a commit holds nothing but edits that the tree already had, so that it can't be what made a difference.
    fn only_records(&self, blobs: &Blobs, commit: &str, tree: &Snapshot) -> Result<bool> {
        if tree.dirty.is_empty() {
            return Ok(false);
        }
        let listing =
            self.look.git.output(["diff-tree", "-r", "--root", "--no-commit-id", "--name-only", "-z", commit])?;
        let committed = Snapshot::clean(Position { commit: Some(commit.to_owned()), branch: None });
        for path in fields(&listing).map(text) {
            let Some(edit) = tree.dirty.iter().find(|file| file.path == path) else { return Ok(false) };
            if version(blobs, &committed, &path)?.digest != edit.digest {
                return Ok(false);
            }
        }
        Ok(!listing.is_empty())
    }

    /// Whether a file of that tree holds the word; `None` if its text isn't known.
    pub fn mentions(&self, tree: &Snapshot, path: &str, word: &str) -> Result<Option<bool>> {
        let version = version(&self.blobs(), tree, path)?;
        Ok(version.digest.map_or(Some(false), |_| version.text.map(|text| text.contains(word))))
    }
}

fn patch(path: &str, before: Version, after: Version) -> Result<String> {
    let name = |prefix: &str, side: &Version| {
        side.digest.as_ref().map_or("/dev/null".into(), |_| quote::path(&format!("{prefix}/{path}")).into_owned())
    };
    let header = format!("--- {}\n+++ {}\n", name("a", &before), name("b", &after));
    let content = |side: Version| side.digest.map_or(Some(String::new()), |_| side.text);
    Ok(match content(before).zip(content(after)) {
        Some((before, after)) if before == after && !before.is_empty() => {
            header + "(its mode, line ends or a redacted value)\n"
        }
        Some((before, after)) => header + &objects::hunks(&before, &after)?,
        None => header + "(binary, or too large to keep)\n",
    })
}
