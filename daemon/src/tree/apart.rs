//! How two commits' histories differ, so that what was worked out at one of them can be kept at the other.

use std::{collections::BTreeSet, sync::Arc};

use hookctl_capture::{CommitId, RepoPath};
use hookctl_wire::Result;

use super::Tree;
use crate::{cache::Key, memory::repository::Apart};

/// Beyond these, starting afresh is as quick.
const COMMITS: usize = 2000;
const FILES: usize = 1000;

/// `None` if they differ much, or if git or the index lacks one.
pub fn of(tree: &Tree, one: &CommitId, other: &CommitId) -> Result<Option<Arc<Apart>>> {
    let Some(((history, first), (_, second))) = tree.indexed(one).zip(tree.indexed(other)) else { return Ok(None) };
    let key = Key::of((&history.version, first.min(second), first.max(second)));
    if let Some(known) = tree.caches.apart.get(key) {
        return Ok(known);
    }
    let find = || -> Result<_> {
        let Some(commits) = history.graph().apart(first, second, COMMITS) else { return Ok(None) };
        let mut files = BTreeSet::<RepoPath>::new();
        let add = |path: &str| !files.insert(path.into()) || files.len() < FILES;
        history.db.read(|index| index.each_path_of(&commits, add))?;
        // The index has no files for a merge, which may have changed any.
        let (odb, mut edits) = (tree.odb()?, Vec::new());
        let Some((old, new)) = odb.commit(one)?.zip(odb.commit(other)?) else { return Ok(None) };
        let is_whole = odb.compare([Some(old.tree), Some(new.tree)], "", FILES, &mut edits)?;
        files.extend(edits.into_iter().map(|edit| edit.path));
        let floor = commits.into_iter().fold(first.min(second), u32::min);
        Ok((is_whole && files.len() < FILES).then(|| Arc::new(Apart { floor, files })))
    };
    let apart = find()?;
    let bytes = apart.iter().flat_map(|apart| &apart.files).map(|path| path.len() + 50).sum();
    tree.caches.apart.put(key, apart.clone(), bytes);
    Ok(apart)
}
