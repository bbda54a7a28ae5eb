//! Where commits' work has gone. Answers find that out and write nothing, so it waits here until the store gets it.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use hookctl_capture::CommitId;
use hookctl_wire::Result;

use crate::store::{NextCommit, Store};

#[derive(Clone, Default)]
pub struct Successors {
    /// By amend or rebase. A rewrite that would close a circle is never stored.
    rewrites: HashMap<CommitId, CommitId>,
    predecessors: HashMap<CommitId, Vec<CommitId>>,
    /// By squash or cherry-pick, or a rewrite that no hook reported.
    landings: HashMap<CommitId, Vec<CommitId>>,
}

impl Successors {
    fn rewrites_of<'a>(&'a self, commit: &'a CommitId) -> impl Iterator<Item = &'a CommitId> {
        std::iter::successors(Some(commit), |commit| self.rewrites.get(*commit))
    }

    /// What a commit has become.
    pub fn rewritten(&self, commit: &CommitId) -> CommitId {
        self.rewrites_of(commit).last().unwrap_or(commit).clone()
    }

    /// What a commit was before it was rewritten.
    pub fn predecessors(&self, commit: &CommitId) -> Vec<CommitId> {
        let direct = self.predecessors.get(commit).into_iter().flatten();
        direct.flat_map(|old| self.predecessors(old).into_iter().chain([old.clone()])).collect()
    }

    /// Every other commit that is known to hold its work.
    pub fn of(&self, commit: &CommitId) -> Vec<CommitId> {
        let landed = self.rewrites_of(commit).filter_map(|form| self.landings.get(form)).flatten();
        self.rewrites_of(commit).skip(1).chain(landed.flat_map(|landed| self.rewrites_of(landed))).cloned().collect()
    }

    /// The commits that have more successors than in `old`. `None` if any has lost one.
    pub fn gained_since(&self, old: &Self) -> Option<Vec<CommitId>> {
        if std::ptr::eq(self, old) {
            return Some(Vec::new());
        }
        let unlike = |one: &Self, other: &Self| {
            let rewritten = one.rewrites.iter().filter(|(commit, new)| other.rewrites.get(*commit) != Some(new));
            let is_known = |commit, landing| other.landings.get(commit).is_some_and(|all| all.contains(landing));
            let landed = one.landings.iter().filter(|(commit, all)| !all.iter().all(|it| is_known(*commit, it)));
            HashSet::from_iter(rewritten.map(|it| it.0).chain(landed.map(|it| it.0)).cloned())
        };
        let direct = unlike(self, old);
        let has_gained =
            |commit: &&CommitId| direct.contains(*commit) || self.of(commit).iter().any(|it| direct.contains(it));
        let gained = self.rewrites.keys().chain(self.landings.keys()).filter(has_gained).cloned();
        unlike(old, self).is_empty().then(|| gained.collect())
    }
}

#[derive(Default)]
pub struct Findings {
    successors: Option<Arc<Successors>>,
    unsaved_landings: Vec<(CommitId, CommitId)>,
    /// What was awaited, and what was found.
    unsaved_commits: Vec<(NextCommit, NextCommit)>,
}

impl Findings {
    pub(super) fn successors(&mut self, store: &Store) -> Result<Arc<Successors>> {
        if let Some(successors) = &self.successors {
            return Ok(Arc::clone(successors));
        }
        let (rewrites, landed) = store.read(|memory| Ok((memory.rewrites()?, memory.landings()?)))?;
        let mut successors = Successors::default();
        for (old, new) in rewrites {
            successors.predecessors.entry(new.clone()).or_default().push(old.clone());
            successors.rewrites.insert(old, new);
        }
        for (commit, landing) in landed.into_iter().chain(self.unsaved_landings.iter().cloned()) {
            successors.landings.entry(commit).or_default().push(landing);
        }
        Ok(Arc::clone(self.successors.insert(Arc::new(successors))))
    }

    /// The store has had rewrites or landings from elsewhere.
    pub fn reload(&mut self) {
        self.successors = None;
    }

    pub fn add_landing(&mut self, commit: CommitId, landing: CommitId) {
        if !self.unsaved_landings.contains(&(commit.clone(), landing.clone())) {
            self.unsaved_landings.push((commit, landing));
            self.reload();
        }
    }

    pub fn add_next_commit(&mut self, awaited: NextCommit, found: NextCommit) {
        self.unsaved_commits.push((awaited, found));
    }

    /// What the store will say of it once it has these findings.
    pub fn next_commit(&self, stored: NextCommit) -> NextCommit {
        let newer = |known: NextCommit, (awaited, found): &(_, NextCommit)| {
            if known == *awaited { found.clone() } else { known }
        };
        self.unsaved_commits.iter().fold(stored, newer)
    }

    pub fn is_saved(&self) -> bool {
        self.unsaved_landings.is_empty() && self.unsaved_commits.is_empty()
    }

    pub fn save(&mut self, store: &Store) -> Result<()> {
        if !self.is_saved() {
            store.write(|memory| {
                self.unsaved_landings.iter().try_for_each(|(commit, landing)| memory.add_landing(commit, landing))?;
                self.unsaved_commits.iter().try_for_each(|(awaited, found)| memory.settle_next_commit(awaited, found))
            })?;
            (self.unsaved_landings, self.unsaved_commits) = Default::default();
        }
        Ok(())
    }
}
