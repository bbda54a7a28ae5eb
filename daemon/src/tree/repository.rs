//! The repository as the rules ask of it, answered in process.

use std::{cell::RefCell, collections::BTreeMap, mem::take, sync::Arc};

use foldhash::HashMap;
use git2::Oid;
use hookctl_capture::{
    CommitId, ObjectId, RepoPath, WorktreeId,
    blob::{self, HASHED_BYTES, Version},
    git::Layout,
    paths,
    print::Print,
    snapshot::{Snapshot, comparable},
};
use hookctl_wire::{Error, Result};
use parking_lot::Mutex;

use super::{
    Tree, apart,
    commits::{Commits, UNINDEXED},
    places,
};
use crate::{
    cache::{Cache, Key, Upkeep},
    git::{odb::Odb, refs::Refs},
    memory::{
        content::Content,
        edit::{Edit, Lines},
        repository::{Apart, Repository, SUSPECTS},
    },
    repos::Successors,
};

/// The most files of one difference.
const FILES: usize = 500;
const COMMITS: usize = 1000;
/// How far a branch is followed back to its fork.
const BRANCH_COMMITS: usize = 20_000;

/// Answers about commits never change, so one request's serve the next.
pub(super) struct Known {
    /// Each repository's, which one request at a time takes out.
    commits: Cache<Arc<Mutex<Commits>>>,
    trees: Cache<Oid>,
    files: Cache<Option<Version>>,
    differences: Cache<Arc<Vec<Edit>>>,
    lines: Cache<Arc<Lines>>,
    forks: Cache<Option<u32>>,
    changing: Cache<Arc<[u32]>>,
    /// By an edit and some commits: the first that has it.
    arrivals: Cache<Option<u32>>,
}

impl Default for Known {
    fn default() -> Self {
        Self {
            commits: Cache::new(3 << 20),
            trees: Cache::new(512 << 10),
            files: Cache::new(3 << 19),
            differences: Cache::new(3 << 20),
            lines: Cache::new(3 << 20),
            forks: Cache::new(512 << 10),
            changing: Cache::new(1 << 20),
            arrivals: Cache::new(3 << 19),
        }
    }
}

impl Known {
    pub fn all(&self) -> [&dyn Upkeep; 8] {
        let Self { commits, trees, files, differences, lines, forks, changing, arrivals } = self;
        [commits, trees, files, differences, lines, forks, changing, arrivals]
    }
}

pub struct GitRepository<'a> {
    tree: &'a Tree<'a>,
    head: Option<CommitId>,
    refs: Arc<Refs>,
    successors: Arc<Successors>,
    known: &'a Known,
    commits: RefCell<Commits>,
    /// Of files that neither git nor the store has yet, and of those that this request has read.
    texts: RefCell<HashMap<ObjectId, String>>,
    /// The rules can't fail, so the first fault waits here for [`Self::check`].
    fault: RefCell<Option<Error>>,
}

impl<'a> GitRepository<'a> {
    pub fn open(tree: &'a Tree<'a>) -> Result<Self> {
        let (head, refs, successors) = (tree.look.head()?.commit.clone(), tree.look.refs()?, tree.repo.successors()?);
        let known = &tree.caches.repository;
        let mut commits = known.commits.get(Key::of(&tree.repo.id)).map(|it| take(&mut *it.lock())).unwrap_or_default();
        commits.refresh(Key::of((&refs.digest, &head)), tree.past().map(|past| &past.history));
        let (texts, fault) = Default::default();
        Ok(Self { tree, head, refs, successors, known, commits: commits.into(), texts, fault })
    }

    /// With the questions that are built on the trait's own.
    pub fn rules(&self) -> &(dyn Repository + 'a) {
        self
    }

    pub fn has_objects_of(&self, commit: &CommitId) -> bool {
        self.root(Some(commit)).is_some()
    }

    /// Call before believing what the rules made of this repository's answers.
    pub fn check(&self) -> Result<()> {
        self.fault.borrow().clone().map_or_else(|| self.tree.look.cancel.check(), Err)
    }

    /// Whatever has been worked out since may be wrong, and must not be kept.
    pub fn has_fault(&self) -> bool {
        self.fault.borrow().is_some()
    }

    /// Makes the texts of a snapshot that isn't stored yet readable.
    pub fn learn(&self, snapshot: &Snapshot) {
        let commit = snapshot.position.commit.as_ref();
        let texts = snapshot.dirty.iter().filter_map(|file| Some((file.version(commit)?.blob, file.text.clone()?)));
        self.texts.borrow_mut().extend(texts);
    }

    /// Gives the content the id of its tree, by which it is known again after a commit.
    #[must_use]
    pub fn identified(&self, mut content: Content) -> Content {
        content.tree = self.root(content.commit.as_ref()).and_then(|root| match root {
            Some(root) if content.is_clean() => Some(root.to_string().into()),
            root => self.with_odb(|odb| odb.tree_with(root, &content.edits))?,
        });
        content
    }

    fn noted<T>(&self, result: Result<T>) -> Option<T> {
        result.map_err(|error| _ = self.fault.borrow_mut().get_or_insert(error)).ok()
    }

    fn with_odb<T>(&self, read: impl FnOnce(&Odb) -> Result<T>) -> Option<T> {
        self.noted(self.tree.odb().and_then(read))
    }

    fn number(&self, commit: &CommitId) -> Option<u32> {
        let commits = &mut self.commits.borrow_mut();
        self.noted(commits.known(commit))?.unwrap_or_else(|| self.with_odb(|odb| commits.number(commit, odb))?)
    }

    fn hash(&self, number: u32) -> Option<CommitId> {
        let hash = self.commits.borrow().hash(number);
        self.noted(hash)?
    }

    fn has(&self, commits: &mut Commits, tip: u32, commit: u32) -> bool {
        match self.tree.past().filter(|past| past.ancestry.tip() == tip) {
            Some(past) => past.ancestry.contains(commit),
            None => commits.is_ancestor(commit, tip),
        }
    }

    /// `Some(None)` before the first commit, and `None` for a commit that git doesn't have.
    fn root(&self, commit: Option<&CommitId>) -> Option<Option<Oid>> {
        let Some(commit) = commit else { return Some(None) };
        let tree = self.known.trees.get_or(Key::of((&self.tree.repo.id, commit)), || {
            self.number(commit)?;
            Some((self.with_odb(|odb| odb.commit(commit))??.tree, 0))
        })?;
        Some(Some(tree))
    }

    fn compare(&self, old: &Content, new: &Content) -> Option<Vec<Edit>> {
        let roots = [self.root(old.commit.as_ref())?, self.root(new.commit.as_ref())?];
        let mut committed = Vec::new();
        if roots[0] != roots[1] && !self.with_odb(|odb| odb.compare(roots, "", FILES, &mut committed))? {
            return None;
        }
        let mut edits = BTreeMap::from_iter(committed.into_iter().map(|edit| (edit.path.clone(), edit)));
        for path in old.edits.iter().chain(&new.edits).map(|edit| &edit.path) {
            edits.insert(
                path.clone(),
                Edit::new(path.clone(), self.rules().file(old, path), self.rules().file(new, path)),
            );
        }
        Some(edits.into_values().filter(|edit| edit.before != edit.after).collect())
    }

    /// As they are, or with the line ends that git would store.
    fn is_version(&self, bytes: &[u8], version: &Version) -> bool {
        let is_it = |bytes: &[u8]| blob::object_id("blob", bytes, self.head.as_ref()) == version.blob;
        is_it(bytes) || is_it(String::from_utf8_lossy(bytes).replace("\r\n", "\n").as_bytes())
    }

    /// From git, the store, or the work tree if that still has this version.
    fn bytes(&self, path: &RepoPath, version: &Version) -> Option<Vec<u8>> {
        let on_disk = || match paths::read(self.tree.look.root(), path, HASHED_BYTES) {
            paths::Content::Bytes(bytes) => self.is_version(&bytes, version).then_some(bytes),
            _ => None,
        };
        let stored =
            || self.noted(self.tree.repo.store().and_then(|store| store.read(|memory| memory.text(&version.blob))))?;
        let in_hand = self.texts.borrow().get(&version.blob).cloned();
        in_hand
            .map(String::into_bytes)
            .or_else(|| self.with_odb(|odb| odb.blob(&version.blob, HASHED_BYTES))?)
            .or_else(on_disk)
            .or_else(|| stored().map(String::into_bytes))
    }

    /// The commits that changed a file, which `tip` has and `after` lacks, oldest first and at most `limit`.
    pub fn changing(&self, path: &RepoPath, after: Option<&CommitId>, tip: &CommitId, limit: usize) -> Vec<CommitId> {
        self.numbers_changing(path, after, tip, limit).iter().filter_map(|&number| self.hash(number)).collect()
    }

    fn numbers_changing(&self, path: &RepoPath, after: Option<&CommitId>, tip: &CommitId, limit: usize) -> Arc<[u32]> {
        let find = || {
            let (after, tip) = (after.map_or(Some(None), |after| self.number(after).map(Some))?, self.number(tip)?);
            self.by_numbers(&self.known.changing, &[tip, after.unwrap_or(tip)], (path, after.is_some(), limit), || {
                let numbers: Arc<[_]> = self.find_changing(path, after, tip)?.into_iter().take(limit).collect();
                Some((Arc::clone(&numbers), numbers.len() * 4))
            })
        };
        find().unwrap_or_default()
    }

    /// The numbers of commits that aren't indexed don't last, so what is found about those isn't kept.
    fn by_numbers<T: Clone>(
        &self,
        cache: &Cache<T>,
        numbers: &[u32],
        inputs: impl std::hash::Hash,
        find: impl FnOnce() -> Option<(T, usize)>,
    ) -> Option<T> {
        match self.tree.past().filter(|_| numbers.iter().all(|&number| number < UNINDEXED)) {
            Some(past) => cache.get_or(Key::of((&past.history.version, numbers, inputs)), find),
            None => find().map(|(value, _)| value),
        }
    }

    fn find_changing(&self, path: &RepoPath, after: Option<u32>, tip: u32) -> Option<Vec<u32>> {
        let (unindexed, _) = self.commits.borrow().beyond_the_index(tip);
        let mut numbers = match self.tree.past() {
            Some(past) => self.noted(past.read(|index| index.changing(path)))?,
            None => Vec::new(),
        };
        numbers.sort_unstable();
        numbers.extend(&unindexed);
        let commits = &mut self.commits.borrow_mut();
        // Numbers follow the order of indexing, so a branch that was merged late may have low ones.
        let older = self.tree.past().zip(after.filter(|after| !unindexed.contains(after))).map(|(past, after)| {
            let floor = numbers.iter().copied().filter(|&it| it <= after).nth_back(COMMITS).unwrap_or(0);
            let reaches = past.history.graph().reaches(after.min(past.history.graph().len() - 1), floor);
            move |number| number < floor || reaches(number)
        });
        numbers.retain(|&number| match (&older, after) {
            (Some(is_older), _) => !is_older(number),
            (None, after) => after.is_none_or(|after| !commits.is_ancestor(number, after)),
        });
        numbers.retain(|&number| self.has(commits, tip, number));
        Some(numbers)
    }
}

impl Drop for GitRepository<'_> {
    fn drop(&mut self) {
        let (commits, key) = (self.commits.take(), Key::of(&self.tree.repo.id));
        let bytes = commits.bytes();
        self.known.commits.put(key, Arc::new(commits.into()), bytes);
    }
}

impl Repository for GitRepository<'_> {
    fn is_ancestor(&self, earlier: &CommitId, later: &CommitId) -> bool {
        let numbers = || self.number(later).zip(self.number(earlier));
        earlier == later
            || numbers().is_some_and(|(later, earlier)| self.has(&mut self.commits.borrow_mut(), later, earlier))
    }

    fn height(&self, commit: &CommitId) -> Option<u32> {
        self.number(commit)
    }

    fn parent(&self, commit: &CommitId) -> Option<CommitId> {
        let number = self.number(commit)?;
        let parent = *self.commits.borrow().parents(number).first()?;
        self.hash(parent)
    }

    fn successors(&self, commit: &CommitId) -> Vec<CommitId> {
        self.successors.of(commit)
    }

    fn fork(&self, commit: &CommitId, tip: &CommitId) -> Option<CommitId> {
        let (tip, commit) = (self.number(tip)?, self.number(commit)?);
        let walk = || self.commits.borrow_mut().walk(commit, BRANCH_COMMITS, |commits, it| self.has(commits, tip, it));
        self.hash(self.by_numbers(&self.known.forks, &[tip, commit], (), || Some((walk().1, 0)))??)
    }

    fn between(&self, old: &[&CommitId], new: &CommitId) -> Vec<CommitId> {
        let (old, new): (Option<Vec<_>>, _) =
            (old.iter().map(|commit| self.number(commit)).collect(), self.number(new));
        let Some((old, new)) = old.zip(new) else { return Vec::new() };
        let is_old = |commits: &mut Commits, it| old.iter().any(|&old| self.has(commits, old, it));
        let (numbers, _) = self.commits.borrow_mut().walk(new, COMMITS / 10, is_old);
        numbers.into_iter().filter_map(|number| self.hash(number)).collect()
    }

    fn commit_with(&self, edit: &Edit, base: Option<&CommitId>, tip: &CommitId) -> Option<CommitId> {
        let suspects = self.numbers_changing(&edit.path, base, tip, SUSPECTS);
        suspects.first()?;
        let (mut first, inputs) = (None, (&edit.path, &edit.before, &edit.after));
        // Most edits that a test failed on are never committed, and it takes every suspect to show that.
        let known = self.by_numbers(&self.known.arrivals, &suspects, inputs, || {
            // A partial clone may get a blob later.
            let mut has_read_all = true;
            first = suspects.iter().copied().find(|&number| {
                let file = self.hash(number).and_then(|commit| self.committed(&commit, &edit.path));
                let has_it = edit.is_in(file.as_ref(), self);
                let is_readable = |file| edit.marks(self).is_some() && self.lines(&edit.path, file).is_some();
                has_read_all &= has_it || file == edit.before || file.as_ref().is_none_or(is_readable);
                has_it
            });
            (has_read_all && !self.has_fault()).then_some((first, 0))
        });
        self.hash(known.flatten().or(first)?)
    }

    fn apart(&self, one: &CommitId, other: &CommitId) -> Option<Arc<Apart>> {
        self.noted(apart::of(self.tree, one, other))?
    }

    fn differences(&self, old: &Content, new: &Content) -> Option<Arc<Vec<Edit>>> {
        self.known.differences.get_or(Key::of((&self.tree.repo.id, &old.id, &new.id)), || {
            let mut edits = self.compare(old, new).filter(|_| !self.has_fault())?;
            edits.shrink_to_fit();
            let bytes = edits.len() * 350;
            Some((Arc::new(edits), bytes))
        })
    }

    fn committed(&self, commit: &CommitId, path: &RepoPath) -> Option<Version> {
        self.known.files.get_or(Key::of((&self.tree.repo.id, commit, path)), || {
            let root = self.root(Some(commit))??;
            Some((self.with_odb(|odb| odb.file(root, path))?, 40))
        })?
    }

    fn lines(&self, path: &RepoPath, version: &Version) -> Option<Arc<Lines>> {
        self.known.lines.get_or(Key::of(&version.blob), || {
            let lines = Lines::of(&Print::of(&self.bytes(path, version)?));
            let bytes = lines.bytes();
            Some((Arc::new(lines), bytes))
        })
    }

    fn text(&self, path: &RepoPath, version: &Version) -> Option<String> {
        let known = self.texts.borrow().get(&version.blob).cloned();
        known.or_else(|| {
            let text = comparable(&self.bytes(path, version)?)?;
            self.texts.borrow_mut().insert(version.blob.clone(), text.clone());
            Some(text)
        })
    }

    fn renamed(&self, path: &RepoPath, base: Option<&CommitId>) -> Option<RepoPath> {
        self.noted(places::renamed(self.tree, path, base))?
    }

    fn has_changed_in(&self, worktree: &WorktreeId, path: &RepoPath, version: Option<&Version>) -> bool {
        let is_it = |layout: &Layout| WorktreeId::of(&self.tree.repo.id, &layout.worktree_name()) == *worktree;
        let Some(layout) = self.tree.look.layout().worktrees().into_iter().find(is_it) else { return false };
        match paths::read(&layout.root, path, HASHED_BYTES) {
            paths::Content::Bytes(bytes) => !version.is_some_and(|version| self.is_version(&bytes, version)),
            paths::Content::Missing => version.is_some(),
            paths::Content::Unread => true,
        }
    }

    fn tip(&self, branch: &str) -> Option<CommitId> {
        self.refs.branch(branch).cloned()
    }

    fn branches(&self) -> Vec<(String, CommitId)> {
        self.refs.local_branches().map(|(name, tip)| (name.to_owned(), tip.clone())).collect()
    }
}
