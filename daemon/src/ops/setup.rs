//! `install`, and the daemon's part of `status` and `doctor`.

use std::{
    sync::atomic::Ordering,
    time::{Duration, Instant},
};

use hookctl_capture::{git::Layout, registry::Record};
use hookctl_wire::{Error, Result, message::Progress, op::RepoHealth};

use super::{Caller, Daemon, chores};
use crate::{
    answer::{Answer, Installed},
    cache::Upkeep,
    finding::locate,
};

const WARM_UP: Duration = Duration::from_millis(200);

pub fn install(daemon: &Daemon, caller: &Caller, wait: bool) -> Result<Answer> {
    let layout = Layout::find(&caller.repo)?;
    // Nothing is registered unless git can read it.
    daemon.repos.tree(&layout).look(&caller.cancel).settings()?;
    hookctl_capture::git::Git::at(&layout.root).output(["rev-parse", "--git-dir"])?;
    let (repo, adopted) = daemon.repos.register(&layout)?;
    let entries = repo.store()?.read(|memory| memory.count_by_type())?.values().sum();
    repo.indexing.forget_problem();
    repo.has_chores.store(true, Ordering::Relaxed);
    daemon.repos.index_soon(&repo, &layout, None);
    let mut installed =
        Installed { path: layout.root.clone(), commits: 0, indexing: true, entries, adopted, problems: Vec::new() };
    if !wait {
        return Ok(Answer::Installed(installed));
    }
    while !repo.indexing.wait(Duration::from_millis(100)) {
        caller.cancel.check()?;
        *caller.progress.lock() =
            Some(Progress { what: "Indexing commits".into(), done: repo.indexing.progress.load(Ordering::Relaxed) });
    }
    let tree = daemon.tree(&repo, &layout, &caller.cancel);
    installed.problems.extend(repo.indexing.problem().into_iter().chain(tree.files().err()));
    (installed.indexing, installed.commits) = (false, tree.past().map_or(0, |past| past.ancestry.len() as u64));
    if let Some(past) = tree.past() {
        past.history.authors(&tree.look)?;
    }
    let started = Instant::now();
    if !chores::is_too_wide_to_read_ahead(&layout)
        && locate::prepare(&tree, || started.elapsed() < WARM_UP).unwrap_or(false)
    {
        repo.has_chores.store(entries > 0, Ordering::Relaxed);
    }
    Ok(Answer::Installed(installed))
}

pub fn health(daemon: &Daemon, thorough: bool) -> Result<Answer> {
    Ok(Answer::Health {
        cached_bytes: daemon.caches().map(Upkeep::bytes).sum(),
        repos: daemon.repos.registered()?.iter().map(|record| health_of(daemon, record, thorough)).collect(),
    })
}

fn health_of(daemon: &Daemon, record: &Record, thorough: bool) -> RepoHealth {
    let sync = hookctl_capture::team::health(&daemon.home.repo(&record.id));
    let mut health = RepoHealth { path: record.path.clone(), watcher: "idle".into(), sync, ..RepoHealth::default() };
    let Some(layout) = Layout::at(&record.path).filter(|_| record.is_in_place()) else {
        return RepoHealth { missing: true, ..health };
    };
    let (caller, repo) = (Caller::at(record.path.clone()), daemon.repos.open(&record.id));
    let tree = daemon.tree(&repo, &layout, &caller.cancel);
    health.commits =
        tree.past().map_or_else(|| repo.indexing.progress.load(Ordering::Relaxed), |past| past.ancestry.len() as u64);
    health.indexing = tree.is_partial() && repo.indexing.is_running();
    health.problems.extend(tree.look.head().err().or(repo.indexing.problem()));
    health.problems.extend(repo.store().and_then(|store| if thorough { store.0.check() } else { Ok(()) }).err());
    if let Some(past) = tree.past().filter(|_| thorough)
        && past.history.db.0.check().is_err()
    {
        daemon.repos.index_soon(&repo, &layout, None);
        health.problems.push(
            Error::failed("the history index was damaged").hint("It is being rebuilt from git; nothing is lost."),
        );
    }
    daemon.repos.open_trees(record).iter().for_each(|tree| tree.report_watcher(&mut health));
    health
}
