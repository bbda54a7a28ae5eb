//! Work that nobody is waiting for, done while nobody is asking.

use std::{
    sync::{Arc, atomic::Ordering},
    time::Duration,
};

use hookctl_capture::git::Layout;
use hookctl_wire::{Result, platform};

use super::{Caller, Daemon, locate, spool, view::View};
use crate::{cache::Upkeep, repos::Repo};

const QUIET: Duration = Duration::from_secs(3);
/// An index of about 50,000 files. Wider trees are read only if `locate` is used.
const WIDE_INDEX_BYTES: u64 = 4 * 1024 * 1024;

pub fn is_too_wide_to_read_ahead(layout: &Layout) -> bool {
    layout.git_dir.join("index").metadata().is_ok_and(|index| index.len() > WIDE_INDEX_BYTES)
}

/// With `overdue`, what protects and bounds the store is done even if requests never pause.
pub fn run(daemon: &Daemon, overdue: bool) {
    spool::drain(daemon, None);
    daemon.repos.close_idle();
    daemon.meaning.unload_if_idle();
    if overdue || !daemon.has_been_quiet_for(QUIET) {
        daemon.caches().for_each(Upkeep::sweep);
    }
    if overdue {
        platform::trim_heap();
    }
    for repo in daemon.repos.open_repos() {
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

/// Tells whether all is done.
fn tend(daemon: &Daemon, repo: &Arc<Repo>) -> Result<bool> {
    let Some(record) = daemon.repos.registered()?.into_iter().find(|record| record.id == repo.id) else {
        return Ok(true);
    };
    let store = repo.store()?;
    {
        let _intake = repo.intake.lock();
        store.write(|memory| memory.sweep())?;
    }
    store.back_up()?;
    let is_quiet = || daemon.has_been_quiet_for(QUIET);
    let is_embedded =
        daemon.meaning.model()?.map_or(Ok(true), |model| daemon.meaning.catch_up(&model, repo, is_quiet))?;
    let Some(tree) = daemon.repos.open_trees(&record).into_iter().next().filter(|tree| tree.layout.root.exists())
    else {
        return Ok(is_embedded);
    };
    let caller = Caller::at(tree.layout.root.clone());
    let view = View::new(daemon, &caller, Arc::clone(repo), &tree.layout);
    if let Some(past) = view.past() {
        daemon.repos.note_identity(&repo.id, &view.look, past)?;
    }
    Ok((is_too_wide_to_read_ahead(&tree.layout) || (is_quiet() && locate::prepare(&view, is_quiet)?)) && is_embedded)
}
