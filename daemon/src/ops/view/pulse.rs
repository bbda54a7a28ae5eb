//! "Has anything changed?" An open page asks every second, so while nothing has, this starts no git process.

use std::{fs, hash::Hash, path::Path, process, sync::atomic::Ordering};

use hookctl_capture::git::Layout;
use hookctl_wire::{Result, VERSION, platform::Stamp};

use crate::{
    answer::view::{Here, Pulse, Registered, View},
    cache::Key,
    git::stamps,
    ops::{Caller, Daemon, chores},
};

/// The worktrees of one repository that are followed, the asking one first. Each keeps a watcher open.
pub const WORKTREES: usize = 16;

fn stamp(inputs: impl Hash) -> String {
    // Versions start again with each daemon.
    format!("{:x}", Key::of((process::id(), inputs)).slot(usize::MAX))
}

pub fn pulse(daemon: &Daemon, caller: &Caller) -> Result<View> {
    let found = here(daemon, caller);
    let records = daemon.repos.registered()?;
    let repos = records.iter().map(|it| Registered { path: it.path.clone(), missing: !it.is_in_place() }).collect();
    let states = Vec::from_iter(records.iter().map(|record| small_files(&daemon.home.repo(&record.id))));
    let mut indexing = daemon.repos.open_repos();
    indexing.retain(|repo| repo.indexing.is_running());
    let indexed: u64 = indexing.iter().map(|repo| repo.indexing.progress.load(Ordering::Relaxed) + 1).sum();
    let health = stamp((&repos, states, indexed, found.as_ref().is_ok_and(|here| here.watched)));
    let (problem, here) = (found.as_ref().err().cloned(), found.ok());
    Ok(View::Pulse(Pulse { pid: process::id(), version: VERSION, repos, health, here, problem }))
}

/// What is kept beside a repository's databases, such as how its last sync went.
fn small_files(folder: &Path) -> Vec<Option<Stamp>> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let small = entries.filter(|entry| !entry.file_name().to_string_lossy().contains(".db"));
    small.map(|entry| Stamp::of(&entry.path())).collect()
}

/// The asking worktree, and then the others in git's order.
pub fn worktrees(asking: &Layout) -> Vec<Layout> {
    [asking.clone()].into_iter().chain(asking.worktrees().into_iter().filter(|it| it.root != asking.root)).collect()
}

fn here(daemon: &Daemon, caller: &Caller) -> Result<Here> {
    let layout = Layout::find(&caller.repo)?;
    let (repo, all) = (daemon.repos.find(&layout)?, worktrees(&layout));
    let states = Vec::from_iter(all.iter().take(WORKTREES).map(|layout| state_of(daemon, caller, layout)));
    let store = repo.store().ok().map(|store| store.0.changes());
    let recording = hookctl_capture::conversation::is_off(&repo.folder);
    let record = daemon.repos.registered()?.into_iter().find(|record| record.id == repo.id);
    let mut worktrees = Vec::from_iter(all.into_iter().map(|layout| layout.root));
    worktrees.sort();
    Ok(Here {
        stamp: stamp((&worktrees, &states, store, recording, repo.indexing.is_running())),
        watched: states.iter().all(|(is_watched, _)| *is_watched),
        repo: record.map_or_else(|| layout.root.clone(), |record| record.path),
        root: layout.root,
        worktrees,
    })
}

/// Whether it is watched, and a key that differs once it has changed.
fn state_of(daemon: &Daemon, caller: &Caller, layout: &Layout) -> (bool, Key) {
    let tree = daemon.repos.tree(layout);
    // Without a watcher every look is a new version, and every status a git process.
    let unwatched = || {
        tree.is_recomputed().then(|| (false, Key::of(stamps::of(layout, !chores::is_too_wide_to_read_ahead(layout)))))
    };
    let watched = || {
        let look = tree.clone().look(&caller.cancel);
        // A tree that git can't read isn't tried again until something in git's folder changes.
        let unreadable = Key::of(&look.version);
        let files = daemon.unreadable.get(unreadable).is_none().then(|| look.files());
        if files.as_ref().is_some_and(Result::is_err) && caller.cancel.check().is_ok() {
            daemon.unreadable.put_for(Some(&look.version), unreadable, (), 0);
        }
        let key = Key::of((&look.version, files.and_then(Result::ok).map(|files| files.version)));
        unwatched().unwrap_or((true, key))
    };
    unwatched().unwrap_or_else(watched)
}
