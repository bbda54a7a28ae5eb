//! Whether one line of work contains another's: by merge, by rebase or by squash.

use std::{collections::HashSet, time::Duration};

use hookctl_capture::snapshot::Position;
use hookctl_wire::Result;

use super::View;
use crate::{
    cache::{Key, Version},
    git::{objects, refs::TRUNKS, work},
    memory::failure::TreeRef,
};

const DEADLINE: Duration = Duration::from_secs(10);

/// A note made there is about the project, not about whatever is committed next.
fn is_on_trunk(position: &Position) -> bool {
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

    /// Whether an entry made at `made` is about work that the asking HEAD lacks.
    pub fn is_elsewhere(&self, made: &Position) -> Result<bool> {
        let is_ahead_of_its_commit = || Ok(!is_on_trunk(made) && self.was_branched_at(made)?);
        Ok(!self.contains(&self.look.position()?, made, "note", is_ahead_of_its_commit)?)
    }

    /// Whether the tree `asking` contains the work, committed or not, of the tree `failing`.
    pub fn contains_tree(&self, asking: &TreeRef, failing: &TreeRef) -> Result<bool> {
        let is_same_folder = asking.worktree == failing.worktree;
        if failing.is_dirty && is_same_folder && asking.stashes > failing.stashes && self.is_stashed(asking, failing)? {
            return Ok(false);
        }
        if failing.is_dirty && !is_same_folder {
            // Uncommitted work stays in its own folder, for as long as that is still at the commit.
            let folder =
                self.look.layout().worktrees().into_iter().find(|tree| tree.worktree_name() == failing.worktree);
            let head = folder.map(|tree| objects::head(&tree, &self.look.git.within(&tree.root))).transpose()?;
            if head.is_some_and(|head| head.commit == failing.position.commit) {
                return Ok(false);
            }
        }
        let moved = self.branch_that_took(&asking.position, &failing.position)?;
        self.contains(
            &asking.position,
            moved.as_ref().unwrap_or(&failing.position),
            if failing.is_dirty { "dirty" } else { "clean" },
            || Ok(failing.is_dirty),
        )
    }

    /// Whether one of the stashes made since may hold the failing edits. Its first parent is where it was made.
    fn is_stashed(&self, asking: &TreeRef, failing: &TreeRef) -> Result<bool> {
        if asking.position.commit == failing.position.commit {
            return Ok(true);
        }
        let newest = format!("-{}", asking.stashes - failing.stashes);
        let parents = self.look.git.answer(["log", "--walk-reflogs", "--format=%P", &newest, "refs/stash", "--"])?;
        Ok(parents.is_some_and(|parents| {
            parents.lines().any(|line| line.split(' ').next() == failing.position.commit.as_deref())
        }))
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

    /// Where `is_ahead`, the work in question wasn't committed yet, and is taken to be the branch's next commit.
    fn contains(
        &self,
        asking: &Position,
        made: &Position,
        kind: &str,
        is_ahead: impl FnOnce() -> Result<bool>,
    ) -> Result<bool> {
        let is_same_branch = made.branch.is_some() && made.branch == asking.branch;
        let Some(commit) = made.commit.as_ref().filter(|_| !is_same_branch) else { return Ok(true) };
        let Some(head) = &asking.commit else { return Ok(false) };
        let commit = self.read(|memory| memory.rewritten(commit))?;
        self.remembered(Some(&self.look.version), (head, &commit, &made.branch, kind), || {
            let refs = self.look.refs()?;
            let tip = made.branch.as_ref().and_then(|branch| refs.branch(branch));
            let next = match tip.filter(|&tip| tip != commit) {
                Some(tip) if is_ahead()? => self.next_on_branch(&commit, tip)?,
                _ => None,
            };
            let work = next.as_ref().unwrap_or(&commit);
            for arrived in self.read(|memory| memory.landings(work))?.iter().chain([work]) {
                if self.is_ancestor(arrived, head)? {
                    return Ok(true);
                }
            }
            self.remembered(None, (head, work, tip), || self.has_landed(work, tip, made, head))
        })
    }

    fn remembered(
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

    fn was_branched_at(&self, made: &Position) -> Result<bool> {
        let branch = format!("refs/heads/{}", made.branch.as_deref().unwrap_or_default());
        let reflog = self.look.git.answer(["rev-list", "--walk-reflogs", &branch, "--"])?;
        Ok(reflog.is_some_and(|reflog| reflog.lines().last() == made.commit.as_deref()))
    }

    fn next_on_branch(&self, commit: &str, tip: &str) -> Result<Option<String>> {
        let Some((history, tip)) = self.indexed(tip) else { return Ok(None) };
        let Some(id) = history.id(commit)? else { return Ok(None) };
        let next = {
            let graph = history.graph();
            graph
                .first_parents(tip)
                .take_while(|&later| later > id)
                .last()
                .filter(|&next| graph.parents(next).first() == Some(&id))
        };
        next.map(|next| history.db.read(|index| Ok(index.commit(next)?.hash))).transpose()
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
