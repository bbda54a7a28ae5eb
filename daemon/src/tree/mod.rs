//! The asking work tree, as one request sees it: its files, its history, and what names and places mean in it.

mod apart;
pub mod branches;
mod commits;
pub mod content;
pub mod culprits;
pub mod definitions;
pub mod difference;
mod moves;
pub mod names;
pub mod outlines;
pub mod patch;
pub mod places;
pub mod recovery;
mod repository;
pub mod traces;
pub mod versions;

use std::{
    cell::OnceCell,
    io::{BufRead, BufReader},
    path::PathBuf,
    rc::Rc,
    sync::Arc,
};

use hookctl_capture::{
    RepoPath, WorktreeId,
    git::{Cancel, Guard, Layout, literal, text},
    record::Anchor,
};
use hookctl_definitions::{Code, Definition, Unparsed};
use hookctl_ranking::locate::Outline;
use hookctl_wire::{Result, limits, platform, text::head};

pub use self::repository::GitRepository;
use crate::{
    cache::{Cache, Key, Upkeep},
    git::{objects::Blobs, odb::Odb, status::Status},
    history::{Effort, History, lineage::Past},
    memory::{repository::Apart, tracking::Found},
    repos::{Repo, Repos},
    worktree::{Files, Look},
};

pub const STILL_INDEXING: &str = "History is still being indexed, so this answer is partial.";

/// The most paths that are put on git's command line.
const NAMED: usize = 200;

/// What one request has read that the next can use.
pub struct Caches {
    prints: Cache<versions::Version>,
    /// These two are by an anchor and a version of a file.
    found: Cache<Option<Found>>,
    readings: Cache<culprits::Reading>,
    apart: Cache<Option<Arc<Apart>>>,
    definitions: Cache<Arc<[Definition]>>,
    outlines: Cache<Arc<Outline>>,
    code: Cache<Result<Arc<Code>, Unparsed>>,
    destinations: Cache<Arc<moves::Shortlist>>,
    recovered: Cache<Option<Arc<Anchor>>>,
    repository: repository::Known,
    contents: Cache<content::Known>,
    containment: Cache<bool>,
    /// Each file's last patch, after a digest of what it was made from.
    pieces: Cache<(Key, Arc<[u8]>)>,
    /// What patches are made with: files' texts in HEAD, and a sample of an abbreviated hash.
    committed: Cache<Arc<[u8]>>,
}

impl Default for Caches {
    fn default() -> Self {
        Self {
            prints: Cache::new(2 << 20),
            found: Cache::new(1 << 20),
            readings: Cache::new(1 << 20),
            apart: Cache::new(256 << 10),
            definitions: Cache::new(3 << 20),
            outlines: Cache::new(6 << 20),
            code: Cache::new(4 << 20),
            destinations: Cache::new(1 << 20),
            recovered: Cache::new(1 << 20),
            repository: repository::Known::default(),
            contents: Cache::new(1 << 20),
            containment: Cache::new(1 << 20),
            pieces: Cache::new(1 << 20),
            committed: Cache::new(2 << 20),
        }
    }
}

impl Caches {
    pub fn all(&self) -> impl Iterator<Item = &dyn Upkeep> {
        let own: [&dyn Upkeep; _] = [
            &self.prints,
            &self.found,
            &self.readings,
            &self.apart,
            &self.definitions,
            &self.outlines,
            &self.code,
            &self.destinations,
            &self.recovered,
            &self.contents,
            &self.containment,
            &self.pieces,
            &self.committed,
        ];
        own.into_iter().chain(self.repository.all())
    }
}

pub struct Tree<'a> {
    pub look: Look,
    pub repo: Arc<Repo>,
    /// What relative paths start from.
    pub cwd: PathBuf,
    repos: &'a Arc<Repos>,
    caches: &'a Caches,
    past: OnceCell<Option<Past>>,
    files: OnceCell<Files>,
    /// Shared with its siblings.
    odb: Rc<OnceCell<Odb>>,
}

impl<'a> Tree<'a> {
    pub fn new(repos: &'a Arc<Repos>, caches: &'a Caches, repo: Arc<Repo>, layout: &Layout, cancel: &Cancel) -> Self {
        Self::of(repos, caches, repo, repos.tree(layout).look(cancel))
    }

    pub fn of(repos: &'a Arc<Repos>, caches: &'a Caches, repo: Arc<Repo>, look: Look) -> Self {
        let (past, files, odb) = Default::default();
        Self { cwd: look.root().to_owned(), look, repo, repos, caches, past, files, odb }
    }

    /// Another worktree of the same repository.
    pub fn sibling(&self, layout: &Layout) -> Self {
        Self {
            odb: Rc::clone(&self.odb),
            ..Self::new(self.repos, self.caches, Arc::clone(&self.repo), layout, &self.look.cancel)
        }
    }

    pub fn worktree(&self) -> WorktreeId {
        WorktreeId::of(&self.repo.id, &self.look.layout().worktree_name())
    }

    /// Whose name an entry that is made here gets. A broken config must not keep one from being stored.
    pub fn author(&self) -> Option<String> {
        let name = self.look.settings().ok()?.get("user.name")?;
        Some(hookctl_capture::redact::tidy(head(&name, limits::NAME_BYTES))).filter(|name| !name.is_empty())
    }

    fn blobs(&self) -> Blobs<'_> {
        Blobs::open(self.look.layout(), &self.look.git)
    }

    fn odb(&self) -> Result<&Odb> {
        if let Some(odb) = self.odb.get() {
            return Ok(odb);
        }
        let (head, refs) = (self.look.head()?, self.look.refs()?);
        let sample = head.commit.as_ref().or_else(|| Some(refs.local_branches().next()?.1));
        let odb = Odb::open(self.look.layout(), sample)?;
        Ok(self.odb.get_or_init(|| odb))
    }

    pub fn files(&self) -> Result<&Files> {
        if let Some(files) = self.files.get() {
            return Ok(files);
        }
        let files = self.look.files()?;
        Ok(self.files.get_or_init(|| files))
    }

    pub fn has_read_files(&self) -> bool {
        self.files.get().is_some()
    }

    pub fn exists(&self, path: &str) -> bool {
        self.look.root().join(path).symlink_metadata().is_ok()
    }

    /// Untracked files one by one, where status names only their folders.
    pub fn untracked_files(&self, limit: usize) -> Result<Vec<RepoPath>> {
        Ok(self
            .untracked_names(limit)?
            .iter()
            .filter(|name| !name.ends_with(b"/"))
            .map(|name| text(name).into())
            .collect())
    }

    /// Another repository is one name that ends with a slash.
    fn untracked_names(&self, limit: usize) -> Result<Vec<Vec<u8>>> {
        let Status { untracked, changes, .. } = &*self.files()?.status;
        // Status doesn't name a folder that has taken the place of a tracked file.
        let is_folder = |path: &Vec<u8>| self.look.root().join(platform::os_string(path)).is_dir();
        let deleted = changes.iter().filter(|(_, change)| change.work == b'D').map(|(path, _)| path);
        let unnamed = Vec::from_iter(deleted.filter(|path| is_folder(path)));
        if unnamed.is_empty() && !untracked.iter().any(|path| path.ends_with(b"/")) {
            return Ok(untracked.iter().take(limit).cloned().collect());
        }
        // Naming them spares git the rest of the tree.
        let is_few = untracked.len() + unnamed.len() <= NAMED;
        let named = untracked.iter().chain(unnamed).filter(|_| is_few).map(|path| literal(platform::os_string(path)));
        let words = ["ls-files", "--others", "--exclude-standard", "-z", "--"].map(Into::into).into_iter().chain(named);
        Ok(BufReader::new(self.look.git.start(words)?).split(0).take(limit).collect::<std::io::Result<_>>()?)
    }

    /// For commands that may read a file of this work tree but stay out of its submodules. Even a diff of two commits
    /// is one: git reads a blob from the work tree where it is the same there.
    pub fn shallow_guard(&self) -> Result<Guard> {
        Ok(Guard::new(self.look.git.clone(), &*self.look.settings()?))
    }

    /// The index with this commit's history in it. `None` if that takes long, in which case it goes on in the
    /// background, or if the index can't be written: either way git has to answer, and the background reports the fault.
    pub fn indexed(&self, commit: &str) -> Option<(Arc<History>, u32)> {
        let attempt = || {
            let history = self.repo.history(&self.look).ok()?;
            let id = history.catch_up(&self.look, commit, Effort::Brief).ok()??;
            Some((history, id))
        };
        let indexed = attempt().or_else(|| self.repo.has_damaged_index().then(attempt)?);
        if indexed.is_none() {
            let is_head = self.look.head().is_ok_and(|head| head.commit.as_deref() == Some(commit));
            self.repos.index_soon(&self.repo, self.look.layout(), Some(commit).filter(|_| !is_head));
        }
        indexed
    }

    /// HEAD's history, if there is any and it is indexed.
    pub fn past(&self) -> Option<&Past> {
        let load = || {
            let (history, tip) = self.indexed(self.look.head().ok()?.commit.as_ref()?)?;
            Some(Past { ancestry: history.ancestry(tip), history })
        };
        self.past.get_or_init(load).as_ref()
    }

    /// The index, with as much as it has so far.
    pub fn history(&self) -> Result<Arc<History>> {
        self.past().map_or_else(|| self.repo.history(&self.look), |past| Ok(Arc::clone(&past.history)))
    }

    pub fn is_partial(&self) -> bool {
        self.past().is_none() && self.look.head().is_ok_and(|head| head.commit.is_some())
    }

    /// The work tree's folder, where it is one of several.
    pub fn folder(&self) -> Option<PathBuf> {
        let layout = self.look.layout();
        (!layout.is_main() || layout.linked_worktrees().next().is_some()).then(|| layout.root.clone())
    }
}
