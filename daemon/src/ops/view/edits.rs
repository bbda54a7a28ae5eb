//! Reads the edits that a tree made, and looks for them in other trees.

use std::{path::Path, sync::Arc};

use hookctl_capture::{
    paths,
    print::Print,
    snapshot::{Position, Snapshot},
};
use hookctl_wire::Result;

use super::{
    View,
    trees::{BLOB_BYTES, Version, version},
};
use crate::{
    cache::Key,
    memory::edit::{Change, Edit, Lines},
};

/// How many of a tree's edited files are looked into.
pub(super) const FILES: usize = 20;
/// With this share of an edit, a tree has taken it up. Fixing a line leaves half: the removal of the old one.
const TAKEN_UP: f64 = 1.0 / 3.0;

#[derive(Clone, Copy)]
pub enum Tree<'a> {
    Commit(&'a str),
    Snapshot(&'a Snapshot),
    Folder(&'a Path),
}

impl View<'_> {
    /// Tracked files first. None for an imported failure, which comes without its snapshot.
    pub(super) fn uncommitted_edits(&self, snapshot: &str) -> Result<Arc<Vec<Edit>>> {
        let key = Key::of((&self.repo.id, snapshot));
        if let Some(edits) = self.daemon.edits.get(key) {
            return Ok(edits);
        }
        let Some(mut tree) = self.read(|memory| memory.snapshot(snapshot))? else { return Ok(Arc::default()) };
        tree.dirty.sort_by_key(|file| file.untracked);
        let base = Snapshot::clean(tree.position.clone());
        let paths = tree.dirty.iter().take(FILES).map(|file| file.path.clone());
        let edits = Arc::new(self.edits_between(Tree::Snapshot(&base), Tree::Snapshot(&tree), paths)?);
        self.daemon.edits.put(key, Arc::clone(&edits), edits.iter().map(Edit::bytes).sum());
        Ok(edits)
    }

    pub(super) fn edits_between(&self, old: Tree, new: Tree, paths: impl Iterator<Item = String>) -> Result<Vec<Edit>> {
        let edit = |path: String| {
            let (before, after) = (self.print_in(old, &path)?, self.print_in(new, &path)?);
            let change = match Lines::between(&before, &after).filter(|_| !after.0.is_empty()) {
                Some(lines) => Change::Lines(lines),
                None => Change::Content(self.digest_in(new, &path)?),
            };
            Ok(Edit { path, change })
        };
        paths.map(edit).collect()
    }

    pub(super) fn has_taken_up(&self, tree: Tree, edit: &Edit) -> Result<bool> {
        Ok(self.share_in(tree, edit)? >= TAKEN_UP)
    }

    /// An edit is often carried a little further before it is committed, so most of it is enough.
    pub(super) fn came_with(&self, commit: &str, edit: &Edit) -> Result<bool> {
        Ok(self.share_in(Tree::Commit(commit), edit)? > 0.5
            && self.share_in(Tree::Commit(&format!("{commit}^")), edit)? <= 0.5)
    }

    /// Whether the edit's file differs between two trees.
    pub(super) fn differs(&self, one: Tree, other: Tree, edit: &Edit) -> Result<bool> {
        Ok(match edit.change {
            Change::Lines(_) => self.print_in(one, &edit.path)? != self.print_in(other, &edit.path)?,
            Change::Content(_) => self.digest_in(one, &edit.path)? != self.digest_in(other, &edit.path)?,
        })
    }

    fn share_in(&self, tree: Tree, edit: &Edit) -> Result<f64> {
        Ok(match &edit.change {
            Change::Lines(lines) => lines.share_in(&*self.print_in(tree, &edit.path)?),
            Change::Content(digest) => f64::from(self.digest_in(tree, &edit.path)? == *digest),
        })
    }

    /// Empty where there is no such file.
    fn print_in(&self, tree: Tree, path: &str) -> Result<Arc<Print>> {
        let print = match tree {
            Tree::Commit(commit) => self.print_at(&self.blobs(), commit, path)?,
            Tree::Folder(root) => self.print_on_disk(root, path),
            Tree::Snapshot(tree) => match (tree.dirty.iter().find(|file| file.path == path), &tree.position.commit) {
                (Some(file), _) => file
                    .text
                    .as_ref()
                    .and_then(|text| self.cached_print(Key::of(&file.digest), || Some(Print::of(text.as_bytes())))),
                (None, Some(commit)) => return self.print_in(Tree::Commit(commit), path),
                (None, None) => None,
            },
        };
        Ok(print.unwrap_or_default())
    }

    fn digest_in(&self, tree: Tree, path: &str) -> Result<Option<String>> {
        let clean = |commit: &str| Snapshot::clean(Position { commit: Some(commit.to_owned()), branch: None });
        let version = match tree {
            Tree::Commit(commit) => version(&self.blobs(), &clean(commit), path)?,
            Tree::Snapshot(tree) => version(&self.blobs(), tree, path)?,
            Tree::Folder(root) => Version::of(paths::read(root, path, BLOB_BYTES), ""),
        };
        Ok(version.digest)
    }
}
