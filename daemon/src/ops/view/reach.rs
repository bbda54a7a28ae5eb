//! Whether one line of work contains another's: by merge, by rebase or by squash.

use std::{collections::HashSet, time::Duration};

use hookctl_capture::snapshot::Position;
use hookctl_wire::Result;

use super::View;
use crate::{
    cache::{Key, Version},
    git::{refs::TRUNKS, work},
    memory::failure::TreeRef,
};

pub(super) const DEADLINE: Duration = Duration::from_secs(10);

/// A note made there is about the project, not about whatever is committed next.
pub(super) fn is_on_trunk(position: &Position) -> bool {
    position.branch.as_ref().is_some_and(|branch| TRUNKS.contains(&branch.as_str()))
}

impl View<'_> {
    pub fn is_ancestor(&self, commit: &str, of: &str) -> Result<bool> {
        if commit == of {
            return Ok(true);
        }
        let Some((history, tip)) = self.indexed(of) else {
            return Ok(self.look.git.answer(["merge-base", "--is-ancestor", commit, of])?.is_some());
        };
        // The index holds all of the tip's history, so a commit that it lacks isn't part of that.
        let Some(id) = history.id(commit)? else { return Ok(false) };
        Ok(match self.past().filter(|past| past.ancestry.tip() == tip) {
            Some(past) => past.ancestry.contains(id),
            None => history.graph().reaches(tip, id)(id),
        })
    }

    pub(super) fn has_any(&self, tip: &str, commits: &[String]) -> Result<bool> {
        commits.iter().try_fold(false, |has_one, commit| Ok(has_one || self.is_ancestor(commit, tip)?))
    }

    /// Whether the entry with this id, made at `made`, is about work that the asking HEAD lacks.
    pub fn is_elsewhere(&self, id: &str, made: &Position) -> Result<bool> {
        let work = if is_on_trunk(made) { made } else { &self.work_of(id, made)? };
        Ok(!self.contains(&self.look.position()?, work)?)
    }

    /// Whether the tree `asking` contains the work, committed or not, of the tree `failing`.
    pub fn contains_tree(&self, asking: &TreeRef, failing: &TreeRef) -> Result<bool> {
        // A thousand failures mostly share a few trees.
        let trees = Key::of((&asking.snapshot, &failing.snapshot, &failing.position.commit, &failing.position.branch));
        if let Some(&verdict) = self.contained.borrow().get(&trees) {
            return Ok(verdict);
        }
        let verdict = !(failing.is_dirty && self.are_edits_left_behind(asking, failing)?) && {
            let moved = self.branch_that_took(&asking.position, &failing.position)?;
            self.contains(&asking.position, &moved.map_or_else(|| self.work_of_tree(failing), Ok)?)?
        };
        self.contained.borrow_mut().insert(trees, verdict);
        Ok(verdict)
    }

    /// Where the failing commit lives on, if its branch has been reset and another still holds it.
    fn branch_that_took(&self, asking: &Position, failing: &Position) -> Result<Option<Position>> {
        let commits = failing.commit.as_ref().zip(asking.commit.as_ref()).filter(|_| asking.branch == failing.branch);
        let Some((commit, head)) = commits else { return Ok(None) };
        let commit = self.read(|memory| memory.rewritten(commit))?;
        if self.is_ancestor(&commit, head)? {
            return Ok(None);
        }
        let holders =
            ["for-each-ref", "--count=1", "--format=%(refname:lstrip=2)", "--contains", &commit, "refs/heads"];
        let branch = self.look.git.answer(holders)?.filter(|branch| !branch.is_empty());
        Ok(branch.map(|branch| Position { commit: Some(commit), branch: Some(branch) }))
    }

    pub(super) fn contains(&self, asking: &Position, work: &Position) -> Result<bool> {
        let own_branch = work.branch.as_ref().filter(|_| work.branch == asking.branch);
        let Some(commit) = work.commit.as_ref().filter(|_| own_branch.is_none() || !is_on_trunk(work)) else {
            return Ok(true);
        };
        let Some(head) = &asking.commit else { return Ok(own_branch.is_some()) };
        let commit = self.read(|memory| memory.rewritten(commit))?;
        self.remembered(Some(&self.look.version), (head, &commit, &work.branch, own_branch), || {
            let mut arrivals = self.read(|memory| memory.landings(&commit))?;
            arrivals.push(commit.clone());
            if self.has_any(head, &arrivals)? || own_branch.map_or(Ok(false), |name| self.has_held(name, &commit))? {
                return Ok(true);
            }
            let refs = self.look.refs()?;
            // A name that has been used again says nothing of where the work ended.
            let tip = work.branch.as_ref().filter(|_| own_branch.is_none()).and_then(|branch| refs.branch(branch));
            self.remembered(None, (head, &commit, tip), || self.has_landed(&commit, tip, work, head))
        })
    }

    /// False only where the commit was on an earlier branch of that name. One from someone else's clone is unknown.
    fn has_held(&self, branch: &str, commit: &str) -> Result<bool> {
        let tips = self.tips_of(branch)?;
        let lacked = ["rev-list", "-1", commit, "--not"].into_iter().chain(tips.iter().take(500).map(String::as_str));
        Ok(tips.is_empty() || self.look.git.answer(lacked)?.is_none_or(|lacked| lacked.is_empty()))
    }

    pub(super) fn remembered(
        &self,
        version: Option<&Version>,
        inputs: impl std::hash::Hash,
        decide: impl FnOnce() -> Result<bool>,
    ) -> Result<bool> {
        let key = Key::of((&self.repo.id, version, inputs));
        let verdict = self.daemon.verdicts.get(key).map_or_else(decide, Ok)?;
        self.daemon.verdicts.put_for(version, key, verdict, 0);
        Ok(verdict)
    }

    /// Looks for the branch's changed lines among those that `head` has gained since the two parted.
    fn has_landed(&self, commit: &str, tip: Option<&str>, made: &Position, head: &str) -> Result<bool> {
        let git = self.shallow_guard()?.git.with_deadline(DEADLINE);
        let Some(base) = git.answer(["merge-base", commit, head])? else {
            // Git no longer has the commit, or never had. On a trunk it has been rewritten, and is here in some form.
            return Ok(is_on_trunk(made) && git.answer(["cat-file", "-e", commit])?.is_none());
        };
        // A squash holds the branch as it ended, which may differ much from how it was at the commit.
        let end = tip.map(str::to_owned).map_or_else(|| self.last_descendant(commit, head), |tip| Ok(Some(tip)))?;
        let mut ends = [Some(commit), end.as_deref().filter(|&end| end != commit)].into_iter().flatten();
        // In a partial clone, or past the deadline, it can't be shown to have landed.
        let landed = ends.find_map(|end| work::landing(&git, &base, commit, end, head).ok()?);
        self.look.cancel.check()?;
        landed.iter().try_for_each(|landed| self.write(|memory| memory.add_landing(commit, landed)))?;
        Ok(landed.is_some())
    }

    /// The index still has a deleted branch's commits.
    fn last_descendant(&self, commit: &str, head: &str) -> Result<Option<String>> {
        let Some((history, _)) = self.indexed(head) else { return Ok(None) };
        let Some(id) = history.id(commit)? else { return Ok(None) };
        let mut descendants = HashSet::from([id]);
        let graph = history.graph();
        for later in id + 1..graph.len() {
            descendants.extend(graph.parents(later).iter().any(|parent| descendants.contains(parent)).then_some(later));
        }
        descendants.into_iter().max().map(|last| history.db.read(|index| Ok(index.commit(last)?.hash))).transpose()
    }
}
