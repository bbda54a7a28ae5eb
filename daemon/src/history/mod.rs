//! A repository's history, as indexed.
//!
//! The index only ever holds whole histories: a commit is stored after its parents. So it is right at any moment, an
//! interrupted run resumes where it stopped, and a tip that is present needs no further check.

pub mod blame;
mod graph;
mod indexer;
pub mod lineage;
pub mod log;
mod recent;
pub mod tracked;

use std::{
    hash::Hash,
    path::Path,
    sync::{Arc, atomic::AtomicBool},
};

use foldhash::HashMap;
use hookctl_capture::{CommitId, git::text};
use hookctl_wire::Result;
use parking_lot::{Mutex, RwLock, RwLockReadGuard};

pub use self::{
    graph::{Ancestry, Graph},
    indexer::Effort,
};
use crate::{
    cache::{Key, Version},
    git::log::Summary,
    store::{IndexDb, Stored},
    worktree::Look,
};

/// Enough for a few worktrees that are in use at once.
const ANCESTRIES: usize = 3;
/// Enough for the commits of all the runs that are kept.
const LOOKED_UP: usize = 7000;

pub struct History {
    pub db: IndexDb,
    /// What [`crate::git::refs::Refs::grafts`] was when this was indexed.
    pub grafts: String,
    /// Commits' numbers mean nothing in another.
    pub version: Version,
    graph: RwLock<Graph>,
    /// Of the commits that were looked up lately.
    ids: RwLock<HashMap<CommitId, u32>>,
    hashes: RwLock<HashMap<u32, CommitId>>,
    /// The last used comes last.
    ancestries: Mutex<Vec<Arc<Ancestry>>>,
    authors: Mutex<Option<(Key, Arc<Authors>)>>,
    writer: Mutex<()>,
    /// Set while the writer has so much to do that a request shouldn't wait for it.
    is_busy: AtomicBool,
}

/// `Name <address>` by author id, with the mailmap applied.
#[derive(Clone, Default)]
pub struct Authors(pub Vec<String>);

impl Authors {
    pub fn ident(&self, id: u32) -> &str {
        self.0.get(id as usize - 1).map_or("", String::as_str)
    }

    pub fn summary(&self, commit: Stored) -> Summary {
        let author = name_in(self.ident(commit.author));
        Summary { hash: commit.hash, author, date: commit.date, subject: commit.subject }
    }
}

fn name_in(ident: &str) -> String {
    ident.rsplit_once('<').map_or(ident, |(name, _)| name).trim_end().to_owned()
}

fn keep<K: Hash + Eq, V>(known: &RwLock<HashMap<K, V>>, key: K, value: V) {
    let mut known = known.write();
    if known.len() == LOOKED_UP {
        known.clear();
    }
    known.insert(key, value);
}

impl History {
    pub fn open(path: &Path, grafts: &str) -> Result<Self> {
        let db = IndexDb::open(path, grafts)?;
        let mut graph = Graph::default();
        if let Err(error) = db.read(|index| index.each_node(|node| graph.push(node))) {
            if !db.0.is_damaged() {
                return Err(error);
            }
            drop(db);
            IndexDb::discard(path)?;
            return Self::open(path, grafts);
        }
        Ok(Self {
            db,
            grafts: grafts.to_owned(),
            version: Version::fresh(),
            graph: RwLock::new(graph),
            ids: RwLock::default(),
            hashes: RwLock::default(),
            ancestries: Mutex::default(),
            authors: Mutex::default(),
            writer: Mutex::default(),
            is_busy: AtomicBool::new(false),
        })
    }

    /// Hold it briefly: the indexer waits for it.
    pub fn graph(&self) -> RwLockReadGuard<'_, Graph> {
        self.graph.read_recursive()
    }

    pub fn id(&self, hash: &str) -> Result<Option<u32>> {
        if let Some(&id) = self.ids.read().get(hash) {
            return Ok(Some(id));
        }
        // A batch is in the database a moment before it is in the graph.
        let id = self.db.read(|index| index.id(hash))?.filter(|&id| id < self.graph().len());
        id.inspect(|&id| keep(&self.ids, hash.into(), id));
        Ok(id)
    }

    pub fn hash(&self, id: u32) -> Result<CommitId> {
        if let Some(hash) = self.hashes.read().get(&id) {
            return Ok(hash.clone());
        }
        let hash = CommitId::from(self.db.read(|index| index.commit(id))?.hash);
        keep(&self.hashes, id, hash.clone());
        Ok(hash)
    }

    pub fn forget_lookups(&self) {
        (*self.ids.write(), *self.hashes.write()) = Default::default();
    }

    pub fn ancestry(&self, tip: u32) -> Arc<Ancestry> {
        let mut known = self.ancestries.lock();
        let ancestry = match known.iter().position(|ancestry| ancestry.tip() == tip) {
            Some(at) => known.remove(at),
            None => {
                let graph = self.graph();
                match known.iter().enumerate().find_map(|(at, older)| Some((at, older.extended(&graph, tip)?))) {
                    Some((at, extended)) => {
                        known.remove(at);
                        Arc::new(extended)
                    }
                    None => Arc::new(Ancestry::of(&graph, tip)),
                }
            }
        };
        if known.len() == ANCESTRIES {
            known.remove(0);
        }
        known.push(Arc::clone(&ancestry));
        ancestry
    }

    /// The mailmap is applied now and not when indexing, since it changes.
    pub fn authors(&self, look: &Look) -> Result<Arc<Authors>> {
        let mailmap = look.mailmap()?;
        let key = Key::of(*mailmap);
        let mut cached = self.authors.lock();
        let mut authors =
            cached.take().filter(|(known, _)| *known == key).map(|(_, authors)| authors).unwrap_or_default();
        let mut new = self.db.read(|index| index.authors_after(authors.0.len()))?;
        if !new.is_empty() {
            if mailmap.is_some() {
                let mapped =
                    look.git.feed(["check-mailmap", "--stdin"], (new.join("\n") + "\n").into_bytes())?.output()?;
                new.iter_mut().zip(text(&mapped).lines()).for_each(|(ident, mapped)| mapped.clone_into(ident));
            }
            Arc::make_mut(&mut authors).0.extend(new);
        }
        *cached = Some((key, Arc::clone(&authors)));
        Ok(authors)
    }
}
