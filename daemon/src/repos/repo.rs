//! One open repository: its two databases, each opened when first needed.

use std::{
    collections::VecDeque,
    fs,
    path::{Path, PathBuf},
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
};

use hookctl_capture::{EntryId, conversation, record::Witness};
use hookctl_wire::{Error, Home, Result, platform::Stamp};
use jiff::Timestamp;
use parking_lot::Mutex;

use super::{
    findings::{Findings, Successors},
    indexing::Indexing,
};
use crate::{
    cache::Key,
    history::{History, tracked::TrackedFiles},
    memory::{facts::Facts, run::Run},
    store::{IndexDb, Memory, Sql, Store},
    worktree::Look,
};

pub struct Repo {
    pub id: String,
    pub folder: PathBuf,
    home: Home,
    /// Held while one of its queued captures is stored.
    pub draining: Mutex<()>,
    /// Held while the team's ref is merged or added to.
    pub syncing: Mutex<()>,
    store: Mutex<Option<Arc<Store>>>,
    history: Mutex<Option<Arc<History>>>,
    pub indexing: Indexing,
    /// Held while memory is read, changed and written back. It guards the runs that were heard lately.
    pub intake: Mutex<VecDeque<Heard>>,
    pub tracked: Mutex<TrackedFiles>,
    /// Read from the store when first needed, and kept up to date by whoever changes them there.
    facts: Mutex<Option<(Arc<Facts>, Waiting)>>,
    pub capped: Mutex<Capped>,
    pub findings: Mutex<Findings>,
    /// The model, and the last entry that it is known to have embedded.
    pub embedded: Mutex<(String, i64)>,
    pub has_chores: AtomicBool,
    /// Its config file, as it was when the origin was last noted.
    pub(super) config_seen: Mutex<Option<Stamp>>,
}

/// A run that a listener reported.
pub struct Heard {
    pub witness: Witness,
    pub command: Option<String>,
    pub results: Key,
    /// The last lines that it printed.
    pub ending: String,
    pub at: Timestamp,
    pub entry: EntryId,
    pub passed: u64,
    pub tools: Vec<String>,
    pub failures: Vec<hookctl_runners::Failure>,
}

/// Stored runs that join the facts when someone next asks for those.
type Waiting = Vec<Arc<Run>>;

/// The runs when they were last capped.
#[derive(Clone, Copy)]
pub struct Capped {
    pub weight: usize,
    pub has_grown: bool,
}

impl Repo {
    pub(super) fn new(id: &str, home: &Home) -> Self {
        let weight = fs::read_to_string(home.repo(id).join("capped")).ok().and_then(|it| it.parse().ok());
        Self {
            id: id.to_owned(),
            folder: home.repo(id),
            home: home.clone(),
            draining: Mutex::default(),
            syncing: Mutex::default(),
            store: Mutex::default(),
            history: Mutex::default(),
            indexing: Indexing::default(),
            intake: Mutex::default(),
            tracked: Mutex::default(),
            facts: Mutex::default(),
            capped: Mutex::new(Capped { weight: weight.unwrap_or(0), has_grown: false }),
            findings: Mutex::default(),
            embedded: Mutex::default(),
            has_chores: AtomicBool::new(false),
            config_seen: Mutex::default(),
        }
    }

    /// A daemon outlives its state folder by a moment, and must not acknowledge a write that no later one would find.
    fn create_folder(&self) -> Result<()> {
        if !self.home.registry().exists() {
            return Err(Error::failed(format!("{} has been deleted", self.home.registry().display()))
                .hint("Put it back, or run `hookctl install` to start afresh."));
        }
        let sync = |folder: &Path| fs::File::open(folder)?.sync_all();
        if !self.folder.exists() {
            fs::create_dir_all(&self.folder)
                .and_then(|()| self.folder.ancestors().skip(1).take(2).try_for_each(sync))
                .map_err(|error| Error::file("create", &self.folder, error))?;
        }
        Ok(())
    }

    pub(super) fn start_as_copy_of(&self, source: &Self) -> Result<()> {
        self.create_folder()?;
        conversation::set_off(&self.folder, conversation::is_off(&source.folder))?;
        source.store()?.copy_to(&self.folder)
    }

    /// For `status` to read while the daemon is down.
    pub(super) fn note_tip(&self, tip: &str, commits: usize) {
        let _ = fs::write(self.folder.join("indexed"), format!("{tip} {commits}"));
    }

    /// So that the next daemon doesn't cap them again at its first run.
    pub fn note_capping(&self, weight: usize) {
        self.capped.lock().weight = weight;
        let _ = fs::write(self.folder.join("capped"), weight.to_string());
    }

    pub(super) fn last_tip(&self) -> Option<String> {
        Some(fs::read_to_string(self.folder.join("indexed")).ok()?.split_whitespace().next()?.to_owned())
    }

    pub fn store(&self) -> Result<Arc<Store>> {
        let mut slot = self.store.lock();
        if let Some(store) = slot.as_ref().filter(|store| store.0.is_in_place()) {
            return Ok(Arc::clone(store));
        }
        if let Some(Err(error)) = slot.take().map(|lost| lost.rescue()) {
            tracing::warn!(repo = self.id, "the deleted store could not be saved: {}", error.message);
        }
        self.create_folder()?;
        *self.embedded.lock() = Default::default();
        self.forget_facts();
        Ok(Arc::clone(slot.insert(Arc::new(Store::open(&self.folder)?))))
    }

    pub fn read<T>(&self, act: impl FnOnce(&Memory) -> Sql<T>) -> Result<T> {
        self.store()?.read(act)
    }

    pub fn write<T>(&self, act: impl FnOnce(&Memory) -> Sql<T>) -> Result<T> {
        self.has_chores.store(true, Ordering::Relaxed);
        self.store()?.write(act)
    }

    pub fn facts(&self) -> Result<Arc<Facts>> {
        let store = self.store()?;
        let mut slot = self.facts.lock();
        let facts = match slot.take() {
            Some((facts, waiting)) if waiting.is_empty() => facts,
            Some((facts, waiting)) => Arc::new(facts.with_more(waiting)),
            None => Arc::new(store.read(|memory| memory.facts())?),
        };
        Ok(Arc::clone(&slot.insert((facts, Vec::new())).0))
    }

    /// After a write that made these the store's, and under the same [`Self::intake`].
    pub fn set_facts(&self, facts: Arc<Facts>) {
        *self.facts.lock() = Some((facts, Vec::new()));
    }

    /// After a write that added only this run, and under the same [`Self::intake`].
    pub fn add_run(&self, run: Arc<Run>) {
        if let Some((_, waiting)) = &mut *self.facts.lock() {
            waiting.push(run);
        }
    }

    /// After any other write to runs, remarks or fixes.
    pub fn forget_facts(&self) {
        *self.facts.lock() = None;
        self.findings.lock().reload();
    }

    pub fn successors(&self) -> Result<Arc<Successors>> {
        let store = self.store()?;
        self.findings.lock().successors(&store)
    }

    pub fn save_findings(&self) -> Result<()> {
        let store = self.store()?;
        self.findings.lock().save(&store)
    }

    /// Starts a new index if the old one has shown damage, or history has been grafted or deepened since.
    pub fn history(&self, look: &Look) -> Result<Arc<History>> {
        let refs = look.refs()?;
        let path = self.folder.join("index.db");
        let mut slot = self.history.lock();
        match slot.take() {
            Some(history) if history.grafts == refs.grafts && !history.db.0.is_damaged() && path.exists() => {
                return Ok(Arc::clone(slot.insert(history)));
            }
            Some(_) => IndexDb::discard(&path)?,
            None => {}
        }
        self.create_folder()?;
        Ok(Arc::clone(slot.insert(Arc::new(History::open(&path, &refs.grafts)?))))
    }

    pub fn has_damaged_index(&self) -> bool {
        self.history.lock().as_ref().is_some_and(|history| history.db.0.is_damaged())
    }
}
