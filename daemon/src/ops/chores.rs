//! Work that nobody is waiting for, done while nobody is asking.

use std::{
    sync::{Arc, atomic::Ordering},
    time::Duration,
};

use hookctl_capture::git::{Cancel, Layout};
use hookctl_wire::{Result, platform};

use super::{Daemon, spool};
use crate::{
    cache::{self, Upkeep},
    finding::locate,
    repos::Repo,
    tree::Tree,
    verdicts::upkeep,
};

pub const TICK: Duration = Duration::from_secs(1);
const QUIET: Duration = Duration::from_secs(3);
/// For all caches together. Each one's own budget is what it can use while the others are quiet.
const CACHED_BYTES: usize = 15 << 20;
/// An index of about 50,000 files. Wider trees are read only if `locate` is used.
const WIDE_INDEX_BYTES: u64 = 4 * 1024 * 1024;

pub fn is_too_wide_to_read_ahead(layout: &Layout) -> bool {
    layout.git_dir.join("index").metadata().is_ok_and(|index| index.len() > WIDE_INDEX_BYTES)
}

/// With `overdue`, what protects and bounds the store is done even if requests never pause.
pub fn run(daemon: &Daemon, overdue: bool) {
    spool::drain(daemon, None);
    super::auto_sync::tend(daemon);
    daemon.repos.close_idle();
    daemon.meaning.unload_if_idle();
    if overdue || !daemon.has_been_quiet_for(QUIET) {
        daemon.caches().for_each(Upkeep::sweep);
    }
    cache::fit(&Vec::from_iter(daemon.caches()), CACHED_BYTES);
    let has_just_paused = daemon.has_been_quiet_for(QUIET) && !daemon.has_been_quiet_for(QUIET + TICK * 2);
    if overdue || has_just_paused {
        platform::trim_heap();
    }
    for repo in daemon.repos.open_repos() {
        if let Err(error) = keep_up(daemon, &repo) {
            tracing::warn!(repo = repo.id, "upkeep failed: {}", error.message);
        }
        if (overdue || daemon.has_been_quiet_for(QUIET))
            && !repo.indexing.is_running()
            && repo.has_chores.swap(false, Ordering::Relaxed)
        {
            match tend(daemon, &repo) {
                Ok(is_done) => drop(repo.has_chores.fetch_or(!is_done, Ordering::Relaxed)),
                Err(error) => tracing::warn!(repo = repo.id, "upkeep failed: {}", error.message),
            }
            platform::trim_heap();
        }
    }
}

/// The work trees that someone has asked about lately.
fn open_trees<'a>(daemon: &'a Daemon, repo: &Arc<Repo>) -> Result<Vec<Tree<'a>>> {
    let record = daemon.repos.registered()?.into_iter().find(|record| record.id == repo.id);
    let open =
        record.iter().flat_map(|record| daemon.repos.open_trees(record)).filter(|tree| tree.layout.root.exists());
    Ok(open.map(|tree| daemon.tree(repo, &tree.layout, &Cancel::default())).collect())
}

/// What can't wait for a pause.
fn keep_up(daemon: &Daemon, repo: &Arc<Repo>) -> Result<()> {
    if !repo.findings.lock().is_saved() {
        repo.save_findings()?;
    }
    if upkeep::is_due_for_capping(repo)?
        && let trees @ [tree, ..] = &open_trees(daemon, repo)?[..]
    {
        upkeep::cap(tree, &daemon.verdicts)?;
        // Capping has filled the caches with what only it asks, and each such value keeps a page from being given back.
        cache::fit(&Vec::from_iter(daemon.caches()), 0);
        tree.history()?.forget_lookups();
        platform::trim_heap();
        // Their verdicts are worked out again before anyone waits for them.
        trees.iter().for_each(|tree| tree.look.worktree().activity.hear(false));
    }
    Ok(())
}

/// Tells whether all is done.
fn tend(daemon: &Daemon, repo: &Arc<Repo>) -> Result<bool> {
    if !daemon.repos.registered()?.iter().any(|record| record.id == repo.id) {
        return Ok(true);
    }
    let store = repo.store()?;
    {
        let _intake = repo.intake.lock();
        store.write(|memory| memory.sweep())?;
    }
    store.back_up()?;
    let is_quiet = || daemon.has_been_quiet_for(QUIET);
    let is_embedded =
        daemon.meaning.model()?.map_or(Ok(true), |model| daemon.meaning.catch_up(&model, repo, is_quiet))?;
    let trees = open_trees(daemon, repo)?;
    for tree in trees.iter().filter(|tree| !is_too_wide_to_read_ahead(tree.look.layout())) {
        upkeep::keep_evidence(tree, &daemon.verdicts)?;
    }
    let Some(tree) = trees.first() else { return Ok(is_embedded) };
    if let Some(past) = tree.past() {
        daemon.repos.note_identity(&repo.id, &tree.look, past)?;
    }
    Ok((is_too_wide_to_read_ahead(tree.look.layout()) || (is_quiet() && locate::prepare(tree, is_quiet)?))
        && is_embedded)
}
