//! Stores the captures that wait in the spool, in the order that they were made.

use std::{
    collections::HashMap,
    fs,
    path::{Path, PathBuf},
    time::{Duration, Instant},
};

use hookctl_capture::{git::Layout, spool};
use hookctl_wire::{Error, Kind, Result};

use super::{
    Caller, Daemon,
    capture::{self, Source},
    view::View,
};

const RETRY_AFTER: Duration = Duration::from_secs(5);

/// Files that couldn't be stored, with the cause and the time of the last try. They stay until they can be.
pub type Stuck = HashMap<PathBuf, (String, Instant)>;

/// Every request starts with this, so that a queued capture is in the very next answer.
pub fn drain(daemon: &Daemon) {
    if spool::waiting(&daemon.home).is_empty() {
        return;
    }
    let mut stuck = daemon.spool.lock();
    stuck.retain(|file, _| file.exists());
    for file in spool::waiting(&daemon.home) {
        if stuck.get(&file).is_some_and(|(_, tried)| tried.elapsed() < RETRY_AFTER) {
            continue;
        }
        // The receipt is stored with the capture, so dying before the file is removed doubles nothing.
        if let Err(error) = store(daemon, &file).and_then(|()| Ok(fs::remove_file(&file)?)) {
            if stuck.get(&file).is_none_or(|(cause, _)| *cause != error.message) {
                tracing::warn!(?file, "a queued capture has to wait: {}", error.message);
            }
            stuck.insert(file, (error.message, Instant::now()));
        }
    }
}

fn store(daemon: &Daemon, file: &Path) -> Result<()> {
    let capture = spool::read(file)?;
    let records = daemon.repos.records()?;
    // A record is only ever missing once its memory has been purged.
    let Some(record) = records.iter().find(|record| Some(&record.id) == capture.repo.as_ref()) else {
        return if records.is_empty() && !daemon.home.registry().exists() {
            Err(Error::failed("no repository is registered"))
        } else {
            Ok(())
        };
    };
    let belongs = |layout: &Layout| {
        daemon.repos.find(layout).map_or(layout.common_dir == record.common_dir, |repo| repo.id == record.id)
    };
    let layout = [&capture.root, &record.path].into_iter().filter_map(|root| Layout::at(root)).find(belongs);
    let layout = layout.ok_or_else(|| Error::failed(format!("{} is not there now", record.path.display())))?;
    let caller = Caller::at(layout.root.clone());
    let view = View::new(daemon, &caller, daemon.repos.open(&record.id), &layout);
    match capture::store(&view, capture, Source::Spool, Vec::new()) {
        Err(error) if error.kind != Kind::Invalid => Err(error),
        _ => Ok(()),
    }
}
