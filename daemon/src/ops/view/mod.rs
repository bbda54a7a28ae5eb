//! One request's view of a repository. The modules below add the questions that several operations ask of it.

mod describe;
mod edits;
mod landing;
mod namesakes;
mod naming;
mod places;
mod reach;
mod sequels;
mod trees;
mod whereabouts;

use std::{
    cell::{OnceCell, RefCell},
    collections::HashMap,
    io::{BufRead, BufReader},
    path::PathBuf,
    sync::{Arc, atomic::Ordering},
};

use hookctl_capture::{
    git::{Guard, Layout, text},
    snapshot::Position,
};
use hookctl_wire::Result;

pub use self::{edits::Tree, landing::Awaited, whereabouts::Asking};
use super::{Caller, Daemon};
use crate::{
    cache::{Key, Version},
    git::{objects::Blobs, work::Work},
    history::{Effort, History, lineage::Past},
    page::{Page, Pager},
    repos::Repo,
    store::{Memory, Sql},
    worktree::{Files, Look},
};

pub const STILL_INDEXING: &str = "History is still being indexed, so this answer is partial.";

pub struct View<'a> {
    pub daemon: &'a Daemon,
    pub caller: &'a Caller,
    pub repo: Arc<Repo>,
    pub look: Look,
    /// What relative paths start from.
    pub cwd: PathBuf,
    past: OnceCell<Option<Past>>,
    files: OnceCell<Files>,
    /// What [`Self::work_lacked`] has found.
    lacked: RefCell<HashMap<Key, Option<Position>>>,
    /// The lines that one commit has gained over another.
    gained: RefCell<HashMap<Key, Option<Arc<Work>>>>,
}

impl<'a> View<'a> {
    pub fn new(daemon: &'a Daemon, caller: &'a Caller, repo: Arc<Repo>, layout: &Layout) -> Self {
        let cwd = caller.cwd.clone().filter(|cwd| cwd.starts_with(&layout.root)).unwrap_or_else(|| layout.root.clone());
        let look = daemon.repos.tree(layout).look(&caller.cancel);
        Self {
            daemon,
            caller,
            repo,
            look,
            cwd,
            past: OnceCell::new(),
            files: OnceCell::new(),
            lacked: RefCell::default(),
            gained: RefCell::default(),
        }
    }

    pub fn read<T>(&self, act: impl FnOnce(&Memory) -> Sql<T>) -> Result<T> {
        self.repo.store()?.read(act)
    }

    pub fn write<T>(&self, act: impl FnOnce(&Memory) -> Sql<T>) -> Result<T> {
        self.repo.has_chores.store(true, Ordering::Relaxed);
        self.repo.store()?.write(act)
    }

    fn blobs(&self) -> Blobs<'_> {
        Blobs::open(self.look.layout(), &self.look.git)
    }

    pub fn files(&self) -> Result<&Files> {
        if let Some(files) = self.files.get() {
            return Ok(files);
        }
        let files = self.look.files()?;
        Ok(self.files.get_or_init(|| files))
    }

    /// Untracked files one by one, where status names only their folders.
    pub fn untracked_files(&self, limit: usize) -> Result<Vec<String>> {
        let listed = &self.files()?.status.untracked;
        if !listed.iter().any(|path| path.ends_with(b"/")) {
            return Ok(listed.iter().take(limit).map(|path| text(path)).collect());
        }
        let listing = BufReader::new(self.look.git.start(["ls-files", "--others", "--exclude-standard", "-z"])?);
        listing
            .split(0)
            .filter(|path| !path.as_ref().is_ok_and(|path| path.ends_with(b"/")))
            .take(limit)
            .map(|path| Ok(text(&path?)))
            .collect()
    }

    /// For commands that may read a file of this work tree but stay out of its submodules. Even a diff of two commits
    /// is one: git reads a blob from the work tree where it is the same there.
    pub fn shallow_guard(&self) -> Result<Guard> {
        Ok(Guard::new(self.look.git.clone(), &*self.look.settings()?))
    }

    /// The index with this commit's history in it. `None` if that takes long, in which case it goes on in the
    /// background, or if the index can't be written: either way git has to answer.
    pub fn indexed(&self, commit: &str) -> Option<(Arc<History>, u32)> {
        let attempt = || {
            let history = self.repo.history(&self.look).ok()?;
            let id = history.catch_up(&self.look, commit, Effort::Brief).ok()??;
            Some((history, id))
        };
        let indexed = attempt().or_else(|| self.repo.has_damaged_index().then(attempt)?);
        if indexed.is_none() {
            let is_head = self.look.head().is_ok_and(|head| head.commit.as_deref() == Some(commit));
            self.daemon.repos.index_soon(&self.repo, self.look.layout(), Some(commit).filter(|_| !is_head));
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

    pub fn is_partial(&self) -> bool {
        self.past().is_none() && self.look.head().is_ok_and(|head| head.commit.is_some())
    }

    /// The work tree's folder, where it is one of several.
    pub fn folder(&self) -> Option<PathBuf> {
        let layout = self.look.layout();
        (layout.git_dir != layout.common_dir || layout.worktrees().len() > 1).then(|| layout.root.clone())
    }

    /// The page that the caller wants of the answer that `write` produces. `inputs` is all that determines the answer
    /// besides refs, the index, settings and, if their version is given, the work tree's files.
    pub fn paged(
        &self,
        inputs: impl std::hash::Hash,
        files: Option<&Version>,
        write: impl FnOnce(&mut Pager) -> Result<()>,
    ) -> Result<Arc<Page>> {
        let answer = Key::of((&self.look.version, files, inputs));
        if let Some(page) = self.daemon.pages.get(Key::of((answer, self.caller.page))) {
            return Ok(page);
        }
        let mut pager = Pager::new(self.caller.page);
        write(&mut pager)?;
        let pages: Vec<_> = pager.finish()?.into_iter().map(Arc::new).collect();
        let version = files.unwrap_or(&self.look.version);
        for page in pages.iter().rev() {
            let bytes = page.text.capacity() + page.spans.iter().map(|(path, _)| path.len() + 48).sum::<usize>();
            self.daemon.pages.put_for(Some(version), Key::of((answer, page.number)), Arc::clone(page), bytes);
        }
        Ok(Arc::clone(&pages[0]))
    }
}
