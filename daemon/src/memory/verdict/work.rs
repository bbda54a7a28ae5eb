//! Which runs' work is in the asking tree, and which of two runs is on the later work.

use std::{
    cell::{OnceCell, RefCell},
    sync::Arc,
};

use foldhash::HashMap;
use hookctl_capture::{CommitId, RepoPath, WorktreeId, blob::Version};

use super::reads::{Log, Memo, Read, Reads};
use crate::memory::{
    content::Content,
    edit::{Edit, is_prose},
    facts::Facts,
    repository::Repository,
    run::{Run, Source},
};

/// The pairs of runs whose order is remembered. The failures of one run ask about the same few.
const ORDERS: usize = 7000;

/// The work tree that asks.
#[derive(Debug, Clone)]
pub struct Here {
    pub content: Content,
    pub branch: Option<String>,
    pub worktree: WorktreeId,
}

/// The facts as seen from one work tree, for the length of one question.
pub struct Work<'a> {
    pub facts: &'a Facts,
    pub repository: &'a dyn Repository,
    pub here: &'a Here,
    /// The runs on exactly this content.
    pub exact: Vec<usize>,
    pub(super) log: Log,
    known: Vec<OnceCell<Box<Known>>>,
    /// By the later run and the earlier one.
    orders: RefCell<HashMap<(usize, usize), (bool, Reads)>>,
    others: OnceCell<Vec<Other>>,
    pub by_height: OnceCell<Heights>,
}

/// Each run after the height of its commit, sorted.
pub type Heights = Arc<[(u32, usize)]>;

/// What has been worked out about one run. All its failures ask the same.
#[derive(Clone, Default)]
struct Known {
    height: OnceCell<u32>,
    has_commit: OnceCell<bool>,
    base: OnceCell<Option<CommitId>>,
    last_step: OnceCell<Option<Arc<Vec<Edit>>>>,
    ahead: OnceCell<Option<Ahead>>,
    is_here: Memo<bool>,
    is_undone: Memo<bool>,
    landing: Memo<Option<CommitId>>,
    new_home: Memo<Option<String>>,
}

/// What a run saw that HEAD's history lacks, and the commit that it starts from.
#[derive(Clone)]
struct Ahead {
    base: Option<CommitId>,
    edits: Arc<Vec<Edit>>,
}

/// A local branch that HEAD's history lacks.
struct Other {
    name: String,
    tip: CommitId,
    fork: Option<CommitId>,
}

impl<'a> Work<'a> {
    pub fn new(facts: &'a Facts, repository: &'a dyn Repository, here: &'a Here) -> Self {
        let (exact, known) = (facts.on(&here.content), vec![OnceCell::new(); facts.runs.len()]);
        let (log, orders, others, by_height) = Default::default();
        Self { facts, repository, here, exact, log, known, orders, others, by_height }
    }

    fn known(&self, run: usize) -> &Known {
        self.known[run].get_or_init(Box::default)
    }

    pub fn run(&self, run: usize) -> &'a Run {
        &self.facts.runs[run]
    }

    pub fn head(&self) -> Option<&'a CommitId> {
        self.here.content.commit.as_ref()
    }

    pub fn file(&self, path: &RepoPath) -> Option<Version> {
        self.log.note([Read::file(path)]);
        self.repository.file(&self.here.content, path)
    }

    pub(super) fn holds(&self, later: Option<&CommitId>, earlier: Option<&CommitId>) -> bool {
        self.log.note([Read::commit(earlier)]);
        self.repository.holds(later, earlier)
    }

    fn tip_of(&self, run: usize) -> Option<CommitId> {
        let branch = self.run(run).branch.as_ref()?;
        self.log.note([Read::branch(Some(branch))]);
        self.repository.tip(branch)
    }

    pub fn has_commit_of(&self, run: usize) -> bool {
        let commit = self.run(run).content.commit.as_ref();
        self.log.note([Read::commit(commit)]);
        *self.known(run).has_commit.get_or_init(|| self.repository.holds(self.head(), commit))
    }

    pub fn is_in_this_worktree(&self, run: usize) -> bool {
        self.run(run).order.worktree == self.here.worktree && self.run(run).source != Source::Log
    }

    /// It was made in this worktree and on this branch, whatever has become of its edits.
    pub fn is_own(&self, run: usize) -> bool {
        let branch = &self.run(run).branch;
        self.log.note(self.is_in_this_worktree(run).then(|| Read::branch(branch.as_deref())));
        self.is_in_this_worktree(run)
            && *branch == self.here.branch
            && (self.here.branch.is_some() || self.has_commit_of(run))
    }

    fn is_committed_in(&self, run: usize, tip: &CommitId) -> bool {
        let (content, repository) = (&self.run(run).content, self.repository);
        let has_edits = || {
            let edits = self.last_step(run);
            edits.is_empty()
                || repository.has_arrived(&edits, content.commit.as_ref(), &Content::clean(Some(tip.clone())))
        };
        self.holds(Some(tip), content.commit.as_ref()) && (content.is_clean() || has_edits())
    }

    /// The other branch that took its work away, as after `switch -c` and a commit, or `branch` and a reset. Such work
    /// has moved, and hasn't been undone.
    pub fn new_home(&self, run: usize) -> Option<String> {
        let find = || {
            self.run(run).branch.as_ref()?;
            let is_in = |tip: &CommitId| self.is_committed_in(run, tip);
            if self.tip_of(run).as_ref().is_some_and(is_in) || self.is_here(run) {
                return None;
            }
            // A branch that has merely kept what HEAD's history had too has taken nothing away.
            let (is_shared, edits) = (self.has_commit_of(run), self.last_step(run));
            let has_changed = |Other { tip, fork, .. }: &Other, Edit { path, .. }: &Edit| {
                self.repository.committed(tip, path)
                    != fork.as_ref().and_then(|fork| self.repository.committed(fork, path))
            };
            let may_have_it = |other: &Other| !is_shared || edits.iter().any(|edit| has_changed(other, edit));
            let Other { name, tip, .. } = self.others().iter().find(|it| may_have_it(it) && is_in(&it.tip))?;
            self.log.note([Read::branch(Some(name)), Read::commit(Some(tip))]);
            Some(name.clone())
        };
        self.log.once(&self.known(run).new_home, find).clone()
    }

    fn others(&self) -> &[Other] {
        let (repository, head) = (self.repository, self.head());
        let other = |(name, tip)| Other { fork: head.and_then(|head| repository.fork(&tip, head)), name, tip };
        let branches = || repository.branches().into_iter().filter(|(_, tip)| !repository.holds(head, Some(tip)));
        self.others.get_or_init(|| branches().map(other).collect())
    }

    /// For a run whose work isn't here: whether that was on this branch once, or came along with a switch to it.
    pub fn may_be_undone(&self, run: usize) -> bool {
        *self.log.once(&self.known(run).is_undone, || {
            let branch = &self.run(run).branch;
            let came_along = || {
                self.is_in_this_worktree(run)
                    && self.has_commit_of(run)
                    && self.after(run).find(|&it| self.run(it).branch != *branch).is_some_and(|it| self.is_own(it))
                    && !self.tip_of(run).is_some_and(|tip| self.is_committed_in(run, &tip))
            };
            (self.is_own(run) || came_along()) && self.new_home(run).is_none()
        })
    }

    /// The branch on which its work is to be found.
    pub fn branch(&self, run: usize) -> Option<String> {
        self.new_home(run).or_else(|| self.run(run).branch.clone())
    }

    /// What is here was made by going on from the run's content, so edits of its edits are still its work.
    pub fn is_continued(&self, run: usize) -> bool {
        let commit = self.run(run).content.commit.as_ref();
        let has_moved_on = |tip: CommitId| {
            self.holds(self.head(), Some(&tip)) && Some(&tip) != commit && self.holds(Some(&tip), commit)
        };
        self.is_own(run) || self.tip_of(run).is_some_and(has_moved_on)
    }

    /// Whether its work is here: by ancestry, rebase or squash, and its uncommitted edits too, while any of them remains.
    pub fn is_here(&self, run: usize) -> bool {
        *self.log.once(&self.known(run).is_here, || {
            let content = &self.run(run).content;
            self.log.note(Read::content(content));
            if content.is_like(&self.here.content) || (content.is_clean() && self.has_commit_of(run)) {
                return true;
            }
            if !self.is_own(run) && self.is_untouched_by(run) && !self.is_continued(run) {
                return false;
            }
            let Some(ahead) = self.ahead(run) else { return self.has_commit_of(run) && self.is_continued(run) };
            let edits = self.telling(run, &ahead.edits);
            let has_arrived =
                |edits: &[&Edit]| self.repository.has_arrived(edits, ahead.base.as_ref(), &self.here.content);
            let has_last_step =
                || Some(self.last_step(run)).filter(|last| !last.is_empty()).is_none_or(|last| has_arrived(&last));
            edits.is_empty()
                || (self.is_continued(run) && self.any_remains(&edits, &self.here.content))
                || (has_arrived(&edits) && has_last_step())
        })
    }

    /// Whether the files of its last step are here as they were at the fork. This settles most other branches' runs
    /// without comparing trees or reading files.
    fn is_untouched_by(&self, run: usize) -> bool {
        let Some(base) = self.base(run) else { return false };
        let is_untouched = |edit: &&Edit| {
            let at_fork = self.repository.committed(base, &edit.path);
            at_fork != edit.after && at_fork == self.file(&edit.path)
        };
        let edits = self.last_step(run);
        !edits.is_empty() && edits.iter().all(is_untouched)
    }

    /// Where its work begins to differ from HEAD's history.
    pub fn base(&self, run: usize) -> Option<&CommitId> {
        let commit = self.run(run).content.commit.as_ref()?;
        if self.has_commit_of(run) {
            return Some(commit);
        }
        self.known(run).base.get_or_init(|| self.repository.fork(commit, self.head()?)).as_ref()
    }

    fn last_step(&self, run: usize) -> Vec<&Edit> {
        let step = self.known(run).last_step.get_or_init(|| self.repository.last_step(&self.run(run).content));
        step.as_ref().map(|step| self.telling(run, step)).unwrap_or_default()
    }

    fn ahead(&self, run: usize) -> Option<&Ahead> {
        let find = || {
            let (content, base) = (&self.run(run).content, self.base(run).cloned());
            if base.is_none() && content.commit.is_some() {
                return None;
            }
            Some(Ahead { edits: self.repository.differences(&Content::clean(base.clone()), content)?, base })
        };
        self.known(run).ahead.get_or_init(find).as_ref()
    }

    /// Without notes that lay about untracked, which nobody carries from one worktree to another. They are asked
    /// for in order to be looked for, so their files count as read.
    fn telling<'e>(&self, run: usize, edits: &'e [Edit]) -> Vec<&'e Edit> {
        let run = self.run(run);
        let is_stray = |path: &RepoPath| {
            run.content.edit(path).is_some_and(|edit| edit.untracked)
                && is_prose(path)
                && !run.failed.iter().any(|it| it.file.as_ref() == Some(path) || it.message.contains(path.as_str()))
        };
        self.log.note(edits.iter().map(|edit| Read::file(&edit.path)));
        edits.iter().filter(|edit| !is_stray(&edit.path)).collect()
    }

    fn any_remains(&self, edits: &[&Edit], content: &Content) -> bool {
        edits.iter().any(|edit| edit.remains_in(self.repository.file(content, &edit.path).as_ref(), self.repository))
    }

    /// The first commit of HEAD's history that holds all that the run saw.
    pub fn landing(&self, run: usize) -> Option<CommitId> {
        let find = || {
            let ahead = self.ahead(run).filter(|_| self.is_here(run))?;
            match &self.telling(run, &ahead.edits)[..] {
                [] => ahead.base.clone(),
                edits => self.repository.landing(edits, ahead.base.as_ref(), self.head()?),
            }
        };
        self.log.once(&self.known(run).landing, find).clone()
    }

    /// Whether `later` is on later work than `earlier`, or where work can't order them, came after it in one worktree.
    pub fn follows(&self, later: usize, earlier: usize) -> bool {
        let known = self.orders.borrow().get(&(later, earlier)).cloned();
        let (follows, reads) = known.unwrap_or_else(|| {
            let found = self.log.collect(|| self.is_later(later, earlier));
            let mut orders = self.orders.borrow_mut();
            if orders.len() == ORDERS {
                orders.clear();
            }
            orders.insert((later, earlier), found.clone());
            found
        });
        self.log.note(reads.iter().copied());
        follows
    }

    fn is_later(&self, later: usize, earlier: usize) -> bool {
        let (new, old) = (self.run(later), self.run(earlier));
        let is_next = new.comes_after(old);
        if new.content.is_like(&old.content) {
            return is_next;
        }
        // Once git has collected a squashed commit, the fix that was kept still knows what came first.
        if self.recency(later).0 == u32::MAX && self.facts.fix(earlier, later).is_some() {
            return true;
        }
        let holds = |commit: Option<&CommitId>| self.holds(new.content.commit.as_ref(), commit);
        let builds_on = holds(old.content.commit.as_ref());
        if builds_on && old.content.is_clean() {
            return true;
        }
        if !is_next {
            return self.landing(earlier).is_some_and(|landing| holds(Some(&landing)));
        }
        // Edits that were undone are over. Those that were stashed, or dropped with a commit, may have come back since.
        let is_undoing = builds_on && !new.has_stashed_since(old);
        let is_same_branch = new.branch == old.branch && (new.branch.is_some() || builds_on);
        if is_same_branch && (is_undoing || !self.is_here(earlier)) {
            return true;
        }
        let Some(ahead) = self.ahead(earlier).filter(|ahead| holds(ahead.base.as_ref())) else { return false };
        let edits = self.telling(earlier, &ahead.edits);
        let was_carried_off =
            || self.tip_of(earlier).is_some_and(|tip| !self.any_remains(&edits, &Content::clean(Some(tip))));
        edits.is_empty()
            || ((is_same_branch || builds_on) && self.any_remains(&edits, &new.content))
            || (is_undoing && was_carried_off())
            || self.repository.has_arrived(&edits, ahead.base.as_ref(), &new.content)
    }

    /// Orders runs from the oldest work to the newest, as far as commits tell. Notes a commit that git lacks.
    pub fn recency(&self, run: usize) -> (u32, bool, usize) {
        let height = self.known(run).height.get_or_init(|| self.height(self.run(run).content.commit.as_ref()));
        self.log.note((*height == u32::MAX).then_some(Read::MISSING));
        (*height, self.is_in_this_worktree(run), run)
    }

    fn height(&self, commit: Option<&CommitId>) -> u32 {
        commit.map_or(0, |commit| self.repository.height(commit).map_or(u32::MAX, |height| height + 1))
    }

    fn by_height(&self) -> &[(u32, usize)] {
        self.by_height.get_or_init(|| {
            let mut runs = Vec::with_capacity(self.facts.runs.len());
            for on_one in self.facts.runs.chunk_by(|a, b| a.content.commit == b.content.commit) {
                let (height, first) = (self.height(on_one[0].content.commit.as_ref()), runs.len());
                runs.extend((first..first + on_one.len()).map(|run| (height, run)));
            }
            runs.sort_unstable();
            runs.into()
        })
    }

    pub fn newest_first(&self) -> impl Iterator<Item = usize> {
        self.by_height().chunk_by(|a, b| a.0 == b.0).rev().flat_map(move |same_commit| {
            let of = move |is_own| {
                same_commit.iter().rev().map(|it| it.1).filter(move |&run| self.is_in_this_worktree(run) == is_own)
            };
            of(true).chain(of(false))
        })
    }

    /// Those whose [`Self::recency`] begins with `height` or more, the oldest work first.
    pub(super) fn runs_from(&self, height: u32) -> impl Iterator<Item = usize> {
        let runs = self.by_height();
        runs[runs.partition_point(|it| it.0 < height)..].iter().map(|it| it.1)
    }

    /// The runs of the same worktree after this one, in order.
    pub(super) fn after(&self, run: usize) -> impl Iterator<Item = usize> {
        self.log.at_end(self.facts.after(run), Read::NEXT_RUN)
    }

    pub(super) fn on_branch(&self, branch: &Option<String>) -> impl Iterator<Item = usize> + use<'_, 'a> {
        self.log.note([Read::runs_on(branch)]);
        self.log.at_end(self.facts.on_branch(branch).iter().copied(), Read::next_run_on(branch))
    }

    pub(super) fn is_last_of_its_branch(&self, run: usize) -> bool {
        let branch = &self.run(run).branch;
        self.log.note([Read::next_run_on(branch)]);
        self.facts.on_branch(branch).last() == Some(&run)
    }

    /// The runs that follow this one and are wanted, the oldest work first.
    pub fn following(&self, run: usize, is_wanted: impl Fn(usize) -> bool) -> impl Iterator<Item = usize> {
        let floor = self.height(self.base(run));
        let higher = self.log.at_end(self.runs_from(floor), Read::NEXT_RUN);
        let candidates = higher.chain(self.facts.after(run).filter(move |&it| self.recency(it).0 < floor));
        let found = candidates.filter(move |&it| is_wanted(it) && self.follows(it, run));
        found.inspect(|&it| self.log.note([Read::commit(self.run(it).content.commit.as_ref())]))
    }
}
