//! Decides, at the start of each request, whether what is cached about a work tree still holds.

use std::{
    collections::{BTreeMap, BTreeSet},
    mem::take,
    path::PathBuf,
    sync::Arc,
    time::{Duration, Instant},
};

use hookctl_capture::git::Layout;
use hookctl_wire::{op::RepoHealth, platform::Stamp};

use super::{
    Activity,
    watcher::{Trouble, Watcher},
};
use crate::cache::Version;

const RETRY_AFTER: Duration = Duration::from_secs(60);

enum State {
    Idle,
    Watching(Box<Watcher>),
    /// Every request recomputes, until it is time to try again.
    Troubled(Trouble, Instant),
}

/// What has changed in git's own folders.
#[derive(PartialEq)]
enum Changed {
    Nothing,
    /// At most the index and these branches.
    Commits(BTreeSet<String>),
    Anything,
}

pub struct Watch {
    layout: Layout,
    scratch: PathBuf,
    state: State,
    /// Files that matter but lie in no watched folder. They are looked at on every request.
    stamps: BTreeMap<PathBuf, Option<Stamp>>,
    /// Rises whenever refs, the index or settings may have changed.
    epoch: u64,
    /// Replaced whenever the epoch rises.
    version: Version,
    /// The last epoch that began with a change to more than the index and local branches.
    pub settings_epoch: u64,
    /// The local branches that have moved since that one, each with the epoch that its move began.
    moved_branches: BTreeMap<String, u64>,
    activity: Arc<Activity>,
    overflows: u64,
}

impl Watch {
    pub fn new(layout: Layout, scratch: PathBuf, activity: Arc<Activity>) -> Self {
        Self {
            layout,
            scratch,
            state: State::Idle,
            stamps: BTreeMap::new(),
            epoch: 0,
            version: Version::fresh(),
            settings_epoch: 0,
            moved_branches: BTreeMap::new(),
            activity,
            overflows: 0,
        }
    }

    /// Passes the barrier, and gives the present epoch and version.
    pub fn pulse(&mut self) -> (u64, Version) {
        if let State::Watching(watcher) = &mut self.state {
            watcher.touch_marker();
        }
        // The marker is heard meanwhile.
        let mut is_restamped = false;
        for (file, stamp) in &mut self.stamps {
            let now = Stamp::of(file);
            is_restamped |= std::mem::replace(stamp, now) != now;
        }
        let heard = self.catch_up();
        let changed = if is_restamped { Changed::Anything } else { heard };
        if changed != Changed::Nothing {
            (self.epoch, self.version) = (self.epoch + 1, Version::fresh());
        }
        match changed {
            Changed::Nothing => {}
            Changed::Commits(branches) => {
                self.moved_branches.extend(branches.into_iter().map(|name| (name, self.epoch)))
            }
            Changed::Anything => (self.settings_epoch, self.moved_branches) = (self.epoch, BTreeMap::new()),
        }
        (self.epoch, self.version.clone())
    }

    /// `None` if any other ref may have changed too.
    pub fn branches_moved_since(&self, epoch: u64) -> Option<Vec<String>> {
        let moved = self.moved_branches.iter().filter(|(_, moved)| **moved > epoch).map(|(name, _)| name.clone());
        (epoch >= self.settings_epoch).then(|| moved.collect())
    }

    fn catch_up(&mut self) -> Changed {
        match &mut self.state {
            State::Troubled(_, since) if since.elapsed() < RETRY_AFTER => return Changed::Anything,
            State::Watching(watcher) => {
                if watcher.wait_for_marker() {
                    let mut events = watcher.events();
                    let [changed, beyond, grew] = [
                        take(&mut events.git_changed),
                        take(&mut events.beyond_commits),
                        take(&mut events.git_folder_appeared),
                    ];
                    let branches = take(&mut events.moved_branches);
                    drop(events);
                    if grew {
                        self.attempt(Watcher::watch_git_folders);
                    }
                    return match (changed, beyond || grew) {
                        (_, true) => Changed::Anything,
                        (true, _) => Changed::Commits(branches),
                        _ => Changed::Nothing,
                    };
                }
                self.overflows += u64::from(watcher.events().overflowed);
            }
            _ => {}
        }
        // The old watches go first, in case the limit leaves no room for both.
        let known = match std::mem::replace(&mut self.state, State::Idle) {
            State::Troubled(trouble, _) => Some(trouble),
            _ => None,
        };
        match Watcher::start(&self.layout, &self.scratch, Arc::clone(&self.activity)) {
            Ok(watcher) => self.state = State::Watching(Box::new(watcher)),
            // On macOS it is the same every minute, which would fill the log.
            Err(trouble) if known.as_ref() == Some(&trouble) => self.state = State::Troubled(trouble, Instant::now()),
            Err(trouble) => self.give_up(trouble),
        }
        Changed::Anything
    }

    /// `None` if there is no watcher, or if this was the end of it.
    pub fn attempt<T>(&mut self, act: impl FnOnce(&mut Watcher) -> Result<T, Trouble>) -> Option<T> {
        let State::Watching(watcher) = &mut self.state else { return None };
        act(watcher).map_err(|trouble| self.give_up(trouble)).ok()
    }

    fn give_up(&mut self, trouble: Trouble) {
        tracing::warn!(root = ?self.layout.root, "answers will be recomputed: {}", trouble.reason);
        self.state = State::Troubled(trouble, Instant::now());
    }

    pub fn also_stamp(&mut self, files: impl IntoIterator<Item = PathBuf>) {
        for file in files {
            self.stamps.entry(file).or_insert_with_key(|file| Stamp::of(file));
        }
    }

    pub fn is_troubled(&self) -> bool {
        matches!(self.state, State::Troubled(..))
    }

    /// Of several work trees, one that has no watcher is told of.
    pub fn report(&self, health: &mut RepoHealth) {
        health.overflows += self.overflows;
        match &self.state {
            State::Watching(_) if !health.recomputing => health.watcher = "watching".into(),
            State::Troubled(Trouble { reason, is_limit }, _) if !health.at_watch_limit => {
                health.watcher = format!("recomputing: {reason}");
                (health.recomputing, health.at_watch_limit) = (true, *is_limit);
            }
            _ => {}
        }
    }
}
