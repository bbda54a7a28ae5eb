//! Finds files and commits. The scoring is in the `ranking` crate.

pub mod commits;
mod documents;
pub mod listing;
pub mod locate;
pub mod related;

use std::sync::Arc;

use hookctl_ranking::FileId;
use hookctl_wire::Result;
use parking_lot::MutexGuard;

use crate::{
    history::{History, tracked::TrackedFiles},
    tree::Tree,
};

const RESULTS: usize = 10;
/// Ids for files that git doesn't track count down from here, clear of those for files that are only staged.
const UNTRACKED: FileId = FileId::MIN / 2;

/// The tracked files and their history, up to date.
fn tracked_files<'a>(tree: &'a Tree) -> Result<(MutexGuard<'a, TrackedFiles>, Arc<History>)> {
    let history = tree.history()?;
    let mut tracked = tree.repo.tracked.lock();
    tracked.refresh(&tree.look, &history, tree.past().map(|past| &*past.ancestry))?;
    Ok((tracked, history))
}
