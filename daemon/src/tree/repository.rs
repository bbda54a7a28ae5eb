//! The repository as the rules ask of it, answered in process.

use std::{
    cell::{OnceCell, RefCell},
    collections::BTreeMap,
    sync::Arc,
};

use foldhash::HashMap;
use git2::Oid;
use hookctl_capture::{
    CommitId, ContentId, ObjectId, RepoPath, WorktreeId,
    blob::{self, HASHED_BYTES, Version},
    git::Layout,
    paths,
    print::Print,
    snapshot::{Snapshot, comparable},
};
use hookctl_wire::{Error, Result};
use parking_lot::Mutex;

use super::{Tree, commits::Commits, places};
use crate::{
    cache::Key,
    git::{odb::Odb, refs::Refs},
    memory::{
        content::Content,
        edit::{Edit, Lines},
        repository::Repository,
    },
    repos::Successors,
};

/// The most files of one difference.
const FILES: usize = 500;
const COMMITS: usize = 1000;
/// How far a branch is followed back to its fork.
const BRANCH_COMMITS: usize = 20_000;
pub(super) const KNOWN_BYTES: usize = 4 << 20;

pub(super) type Shared = Arc<Mutex<Known>>;

/// Answers about commits never change, so they are handed from one request to the next.
#[derive(Default)]
pub(super) struct Known {
    commits: Commits,
    trees: HashMap<CommitId, Oid>,
    files: HashMap<CommitId, HashMap<RepoPath, Option<Version>>>,
    differences: HashMap<(ContentId, ContentId), Arc<Vec<Edit>>>,
    bytes: usize,
    /// These hold for one state of the refs.
    refs: Option<Key>,
    forks: HashMap<(u32, u32), Option<CommitId>>,
    changing: HashMap<Key, Vec<CommitId>>,
}

impl Known {
    /// Makes room for an answer. Judging a year's failures asks far more than is worth holding at once.
    fn with_room(&mut self, bytes: usize) -> &mut Self {
        if self.bytes + bytes > KNOWN_BYTES {
            let (commits, refs) = (std::mem::take(&mut self.commits), self.refs);
            *self = Self { commits, refs, ..Self::default() };
        }
        self.bytes += bytes;
        self
    }
}

pub struct GitRepository<'a> {
    tree: &'a Tree<'a>,
    head: Option<CommitId>,
    refs: Arc<Refs>,
    successors: Arc<Successors>,
    odb: OnceCell<Result<Odb>>,
    known: RefCell<Known>,
    /// Of files that neither git nor the store has yet, and of those that this request has read.
    texts: RefCell<HashMap<ObjectId, String>>,
    /// The rules can't fail, so the first fault waits here for [`Self::check`].
    fault: RefCell<Option<Error>>,
}

impl<'a> GitRepository<'a> {
    pub fn open(tree: &'a Tree<'a>) -> Result<Self> {
        let (head, refs, successors) = (tree.look.head()?.commit.clone(), tree.look.refs()?, tree.repo.successors()?);
        let shared = tree.caches.repositories.get(Key::of(&tree.repo.id));
        let mut known = shared.map(|known| std::mem::take(&mut *known.lock())).unwrap_or_default();
        let history = tree.past().map(|past| &past.history);
        let state = Some(Key::of((&refs.digest, &head)));
        if known.refs != state || !known.commits.is_of(history) {
            known.commits.refresh(history);
            known = Known { refs: state, forks: HashMap::default(), changing: HashMap::default(), ..known };
        }
        let (odb, texts, fault) = Default::default();
        Ok(Self { tree, head, refs, successors, odb, known: known.into(), texts, fault })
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
        self.fault.take().map_or_else(|| self.tree.look.cancel.check(), Err)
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
        let odb = self.odb.get_or_init(|| Odb::open(self.tree.look.layout(), self.head.as_ref()));
        self.noted(odb.as_ref().map_err(Error::clone).and_then(read))
    }

    fn number(&self, commit: &CommitId) -> Option<u32> {
        let commits = &mut self.known.borrow_mut().commits;
        commits.known(commit).unwrap_or_else(|| self.with_odb(|odb| commits.number(commit, odb))?)
    }

    fn hash(&self, number: u32) -> Option<CommitId> {
        let hash = self.known.borrow_mut().commits.hash(number);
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
        let known = self.known.borrow().trees.get(commit).copied();
        let tree = known.or_else(|| {
            self.number(commit)?;
            let tree = self.with_odb(|odb| odb.commit(commit))??.tree;
            self.known.borrow_mut().with_room(120).trees.insert(commit.clone(), tree);
            Some(tree)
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

    fn find_changing(&self, path: &RepoPath, after: Option<u32>, tip: u32, limit: usize) -> Option<Vec<CommitId>> {
        let (unindexed, _) = self.known.borrow().commits.beyond_the_index(tip);
        let mut numbers = match self.tree.past() {
            Some(past) => self.noted(past.read(|index| index.changing(path)))?,
            None => Vec::new(),
        };
        numbers.sort_unstable();
        numbers.extend(&unindexed);
        let commits = &mut self.known.borrow_mut().commits;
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
        numbers.into_iter().take(limit).map(|number| self.noted(commits.hash(number))?).collect()
    }
}

impl Drop for GitRepository<'_> {
    fn drop(&mut self) {
        let mut known = self.known.take();
        if known.commits.bytes() > KNOWN_BYTES / 2 {
            known = Known::default();
        }
        let bytes = known.bytes + known.commits.bytes();
        self.tree.caches.repositories.put(Key::of(&self.tree.repo.id), Arc::new(known.into()), bytes);
    }
}

impl Repository for GitRepository<'_> {
    fn is_ancestor(&self, earlier: &CommitId, later: &CommitId) -> bool {
        let numbers = || self.number(later).zip(self.number(earlier));
        earlier == later
            || numbers().is_some_and(|(later, earlier)| self.has(&mut self.known.borrow_mut().commits, later, earlier))
    }

    fn height(&self, commit: &CommitId) -> Option<u32> {
        self.number(commit)
    }

    fn parent(&self, commit: &CommitId) -> Option<CommitId> {
        let number = self.number(commit)?;
        let parent = *self.known.borrow().commits.parents(number).first()?;
        self.hash(parent)
    }

    fn successors(&self, commit: &CommitId) -> Vec<CommitId> {
        self.successors.of(commit)
    }

    fn fork(&self, commit: &CommitId, tip: &CommitId) -> Option<CommitId> {
        let key @ (tip, commit) = (self.number(tip)?, self.number(commit)?);
        let known = self.known.borrow().forks.get(&key).cloned();
        known.unwrap_or_else(|| {
            let (_, end) =
                self.known.borrow_mut().commits.walk(commit, BRANCH_COMMITS, |commits, it| self.has(commits, tip, it));
            let fork = end.and_then(|end| self.hash(end));
            self.known.borrow_mut().with_room(100).forks.insert(key, fork.clone());
            fork
        })
    }

    fn between(&self, old: &[&CommitId], new: &CommitId) -> Vec<CommitId> {
        let (old, new): (Option<Vec<_>>, _) =
            (old.iter().map(|commit| self.number(commit)).collect(), self.number(new));
        let Some((old, new)) = old.zip(new) else { return Vec::new() };
        let is_old = |commits: &mut Commits, it| old.iter().any(|&old| self.has(commits, old, it));
        let (numbers, _) = self.known.borrow_mut().commits.walk(new, COMMITS / 10, is_old);
        numbers.into_iter().filter_map(|number| self.hash(number)).collect()
    }

    fn changing(&self, path: &RepoPath, after: Option<&CommitId>, tip: &CommitId, limit: usize) -> Vec<CommitId> {
        let key = Key::of((path, after, tip, limit));
        let known = self.known.borrow().changing.get(&key).cloned();
        known.unwrap_or_else(|| {
            let find = || {
                let after = after.map_or(Some(None), |after| self.number(after).map(Some))?;
                self.find_changing(path, after, self.number(tip)?, limit)
            };
            let commits = find().unwrap_or_default();
            self.known.borrow_mut().with_room(60 + commits.len() * 72).changing.insert(key, commits.clone());
            commits
        })
    }

    fn differences(&self, old: &Content, new: &Content) -> Option<Arc<Vec<Edit>>> {
        let key = (old.id.clone(), new.id.clone());
        let known = self.known.borrow().differences.get(&key).cloned();
        known.or_else(|| {
            let edits = Arc::new(self.compare(old, new)?);
            self.known.borrow_mut().with_room(200 + edits.len() * 350).differences.insert(key, Arc::clone(&edits));
            Some(edits)
        })
    }

    fn committed(&self, commit: &CommitId, path: &RepoPath) -> Option<Version> {
        if let Some(file) = self.known.borrow().files.get(commit).and_then(|files| files.get(path)) {
            return file.clone();
        }
        let root = self.root(Some(commit))??;
        let file = self.with_odb(|odb| odb.file(root, path))?;
        let mut known = self.known.borrow_mut();
        known.with_room(150 + path.len()).files.entry(commit.clone()).or_default().insert(path.clone(), file.clone());
        file
    }

    fn lines(&self, path: &RepoPath, version: &Version) -> Option<Arc<Lines>> {
        let (key, cache) = (Key::of(&version.blob), &self.tree.caches.lines);
        cache.get(key).or_else(|| {
            let lines = Arc::new(Lines::of(&Print::of(&self.bytes(path, version)?)));
            cache.put(key, Arc::clone(&lines), lines.bytes());
            Some(lines)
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
