//! Which repositories are registered, and which of them are open.

mod findings;
mod identity;
mod indexing;
mod repo;

use std::{
    collections::HashMap,
    fs,
    path::{Path, PathBuf},
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
    },
    time::{Duration, Instant},
};

use hookctl_capture::{
    git::Layout,
    registry::{Record, Registry, unregistered},
};
use hookctl_wire::{Error, Home, Result, platform};
use parking_lot::Mutex;

pub use self::{
    findings::Successors,
    repo::{Capped, Heard, Repo},
};
use crate::worktree::{Bell, Worktree};

/// Each watched tree takes one of the user's inotify instances, of which Linux gives 128 by default.
const OPEN_TREES: usize = 32;
/// Each holds up to six SQLite connections, about 1.5 MB together.
const OPEN_REPOS: usize = 16;
const IDLE: Duration = Duration::from_secs(30 * 60);

/// Each value with the time of its last use.
type Open<K, T> = HashMap<K, (Arc<T>, Instant)>;

/// A work tree, and the registered repository that it belongs to.
#[derive(Clone)]
pub struct Found {
    pub layout: Layout,
    pub repo: Arc<Repo>,
}

pub struct Repos {
    home: Home,
    /// Rung when any open work tree changes.
    pub bell: Arc<Bell>,
    /// `None` until it has been read; a damaged one is tried again at each request.
    registry: Mutex<Option<Registry>>,
    changes: AtomicU64,
    repos: Mutex<Open<String, Repo>>,
    /// Keyed by the folder's identity too, since another folder may take the path.
    trees: Mutex<Open<(Layout, String), Worktree>>,
}

impl Repos {
    pub fn new(home: Home) -> Self {
        Self {
            home,
            bell: Arc::default(),
            registry: Mutex::default(),
            changes: AtomicU64::new(0),
            repos: Mutex::default(),
            trees: Mutex::default(),
        }
    }

    fn with_registry<T>(&self, act: impl FnOnce(&mut Registry) -> Result<T>) -> Result<T> {
        let mut slot = self.registry.lock();
        let mut registry = slot.take().map_or_else(|| Registry::load(&self.home), Ok)?;
        let result = act(&mut registry);
        *slot = Some(registry);
        result
    }

    /// Nothing changes unless it is saved.
    fn change<T>(&self, act: impl FnOnce(&mut Registry) -> T) -> Result<T> {
        self.with_registry(|registry| {
            let mut changed = registry.clone();
            let result = act(&mut changed);
            if changed.repos != registry.repos {
                changed.save(&self.home)?;
                *registry = changed;
                self.changes.fetch_add(1, Ordering::Relaxed);
            }
            Ok(result)
        })
    }

    /// How often the registry has changed.
    pub fn changes(&self) -> u64 {
        self.changes.load(Ordering::Relaxed)
    }

    pub fn records(&self) -> Result<Vec<Record>> {
        self.with_registry(|registry| Ok(registry.repos.clone()))
    }

    pub fn registered(&self) -> Result<Vec<Record>> {
        Ok(self.records()?.into_iter().filter(|record| record.registered).collect())
    }

    /// Those of the registered that are where they were last seen.
    pub fn in_place(&self) -> Result<Vec<Record>> {
        Ok(self.registered()?.into_iter().filter(Record::is_in_place).collect())
    }

    /// The id of the repository whose main work tree this is. A linked one that vanishes hasn't become the main one.
    pub fn id_of_main(&self, layout: &Layout) -> Option<String> {
        let id = self.with_registry(|registry| registry.id_of(layout).map(str::to_owned));
        id.ok().filter(|_| layout.is_main())
    }

    pub fn at(&self, path: &Path) -> Result<Found> {
        let layout = Layout::find(path)?;
        Ok(Found { repo: self.find(&layout)?, layout })
    }

    /// The registered repository that this work tree belongs to.
    pub fn find(&self, layout: &Layout) -> Result<Arc<Repo>> {
        self.take_back(layout)?;
        let known = self.with_registry(|registry| Ok(registry.of_folder(layout).cloned()))?;
        let record = match known {
            Some(record) => Some(record),
            None => self.vanished_twin(self.registered()?, layout, false)?,
        };
        let record = record.filter(|record| record.registered).ok_or_else(|| unregistered(layout))?;
        // A submodule moves without its git folder.
        let has_moved = record.common_dir != layout.common_dir
            || (layout.is_main() && record.path != layout.root && !record.path.exists());
        if has_moved || !record.is_in_place() {
            return self.register(layout).map(|(repo, _)| repo);
        }
        Ok(self.open(&record.id))
    }

    /// Also gives the path of the vanished clone whose memory this one took over, if it did.
    pub fn register(&self, layout: &Layout) -> Result<(Arc<Repo>, Option<PathBuf>)> {
        self.take_back(layout)?;
        let is_known = self.with_registry(|registry| Ok(registry.of_folder(layout).is_some()))?;
        let twin = if is_known { None } else { self.vanished_twin(self.records()?, layout, true)? };
        let fresh = identity::new_record(layout)?;
        let id = self.change(|registry| {
            // Two fresh clones may have found the same twin.
            let twin = registry.repos.iter().find(|record| Some(*record) == twin.as_ref());
            let record = match registry.of_folder(layout).or(twin) {
                Some(earlier) => identity::succeeding(earlier.clone(), fresh),
                None => fresh,
            };
            let id = record.id.clone();
            registry.put(record);
            id
        })?;
        Ok((self.open(&id), twin.map(|record| record.path)))
    }

    /// Tells whether there was anything to undo. `path` may be a folder that no longer exists.
    pub fn unregister(&self, path: &Path, purge: bool) -> Result<bool> {
        let layout = Layout::find(path);
        let record = self.with_registry(|registry| {
            let vanished = || registry.repos.iter().find(|record| record.path == path && !record.is_in_place());
            Ok(layout.as_ref().ok().and_then(|layout| registry.of_folder(layout)).or_else(vanished).cloned())
        })?;
        let Some(record) = record else { return layout.map(|_| false) };
        self.change(|registry| {
            registry.repos.retain(|other| !purge || other.id != record.id);
            registry.repos.iter_mut().filter(|other| other.id == record.id).for_each(|other| other.registered = false);
        })?;
        self.trees.lock().retain(|(layout, _), _| layout.common_dir != record.common_dir);
        self.repos.lock().retain(|id, (repo, _)| *id != record.id || (!purge && Arc::strong_count(repo) > 1));
        let folder = self.home.repo(&record.id);
        if purge && folder.exists() {
            fs::remove_dir_all(&folder).map_err(|error| Error::file("remove", &folder, error))?;
        }
        Ok(record.registered || purge)
    }

    pub fn open(&self, id: &str) -> Arc<Repo> {
        use_or_open(&mut self.repos.lock(), id.to_owned(), OPEN_REPOS, || Repo::new(id, &self.home))
    }

    pub fn tree(&self, layout: &Layout) -> Arc<Worktree> {
        let key = (layout.clone(), platform::identity(&layout.root).unwrap_or_default());
        use_or_open(&mut self.trees.lock(), key, OPEN_TREES, || {
            Worktree::new(layout.clone(), self.home.scratch(), Arc::clone(&self.bell))
        })
    }

    /// The open work trees of a repository, the last used first.
    pub fn open_trees(&self, record: &Record) -> Vec<Arc<Worktree>> {
        let mut trees: Vec<_> = self
            .trees
            .lock()
            .values()
            .filter(|(tree, _)| tree.layout.common_dir == record.common_dir)
            .cloned()
            .collect();
        trees.sort_by_key(|(_, used)| std::cmp::Reverse(*used));
        trees.into_iter().map(|(tree, _)| tree).collect()
    }

    /// Without opening anything, or counting as a use.
    pub fn of_open_tree(&self, layout: &Layout) -> Option<Arc<Repo>> {
        let id = self.with_registry(|registry| registry.id_of(layout).map(str::to_owned)).ok()?;
        self.repos.lock().get(&id).map(|(repo, _)| Arc::clone(repo))
    }

    pub fn open_repos(&self) -> Vec<Arc<Repo>> {
        self.repos.lock().values().map(|(repo, _)| Arc::clone(repo)).collect()
    }

    pub fn close_idle(&self) {
        close_unused(&mut self.repos.lock(), OPEN_REPOS);
        close_unused(&mut self.trees.lock(), OPEN_TREES);
    }

    /// Closing the last connection folds the write-ahead log into its database.
    pub fn close_all(&self) {
        close_unused(&mut self.repos.lock(), 0);
        close_unused(&mut self.trees.lock(), 0);
    }
}

fn use_or_open<K: Eq + std::hash::Hash, T>(
    open: &mut Open<K, T>,
    key: K,
    room: usize,
    new: impl FnOnce() -> T,
) -> Arc<T> {
    let (value, used) = open.entry(key).or_insert_with(|| (Arc::new(new()), Instant::now()));
    *used = Instant::now();
    let value = Arc::clone(value);
    close_unused(open, room);
    value
}

/// Closes what is idle, and the least recently used beyond `room`. What a request holds stays, so that nothing is
/// ever open twice.
fn close_unused<K, T>(open: &mut Open<K, T>, room: usize) {
    let is_free = |value: &Arc<T>| Arc::strong_count(value) == 1;
    open.retain(|_, (value, used)| !is_free(value) || used.elapsed() < IDLE);
    while open.len() > room
        && let Some(oldest) = open.values().filter(|(value, _)| is_free(value)).map(|(_, used)| *used).min()
    {
        open.retain(|_, (value, used)| !is_free(value) || *used != oldest);
    }
}
