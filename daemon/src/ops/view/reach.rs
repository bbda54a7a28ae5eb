//! Whether one line of work contains another's: by merge, by rebase or by squash.

use hookctl_capture::snapshot::Position;
use hookctl_wire::Result;

use super::View;
use crate::{
    cache::{Key, Version},
    git::refs::TRUNKS,
};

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

    pub fn contains(&self, asking: &Position, work: &Position) -> Result<bool> {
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
}
