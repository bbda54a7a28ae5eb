//! Finds the commit that uncommitted work went into: the next one on its branch.

use hookctl_capture::snapshot::Position;
use hookctl_wire::Result;

use super::{View, reach::is_on_trunk};
use crate::{git::refs::TRUNKS, store::Sequel};

impl View<'_> {
    /// An entry made on a branch that has no work of its own yet is about the work to come.
    pub fn sequel_to_await(&self, made: &Position) -> Result<Option<Sequel>> {
        let Some(sequel) = Sequel::after(made).filter(|_| !is_on_trunk(made)) else { return Ok(None) };
        let Sequel { commit, branch, .. } = &sequel;
        let is_ahead = self.remembered(Some(&self.look.version), ("ahead", &sequel), || {
            let refs = self.look.refs()?;
            let mut arrivals = self.read(|memory| memory.landings(commit))?;
            arrivals.push(commit.clone());
            for tip in TRUNKS.iter().filter_map(|trunk| refs.branch(trunk)) {
                if self.has_any(tip, &arrivals)? {
                    return Ok(true);
                }
            }
            Ok(self.look.layout().branch_being_rebased().is_some() || self.tips_of(branch)?.last() == Some(commit))
        })?;
        Ok(is_ahead.then_some(sequel))
    }

    /// Where the work is that an entry or a snapshot is about.
    pub(super) fn work_of(&self, owner: &str, made: &Position) -> Result<Position> {
        let Some(sequel) = self.read(|memory| memory.sequel(owner))? else { return Ok(made.clone()) };
        let Sequel { branch, next, .. } = self.settle(sequel)?;
        // A branch that is being rebased, or has been reset, doesn't lead on from the commit.
        let tip = || Ok::<_, hookctl_wire::Error>(self.look.refs()?.branch(&branch).map(str::to_owned));
        Ok(Position { commit: next.map_or_else(tip, |next| Ok(Some(next)))?, branch: Some(branch) })
    }

    /// Done after each commit that we hear of, since a branch and its reflog may be deleted before anyone asks.
    pub fn settle_sequels(&self) -> Result<()> {
        self.read(|memory| memory.awaited_sequels())?.into_iter().try_for_each(|sequel| self.settle(sequel).map(drop))
    }

    fn settle(&self, awaited: Sequel) -> Result<Sequel> {
        if awaited.next.is_some() {
            return Ok(awaited);
        }
        let (refs, mut found) = (self.look.refs()?, awaited.clone());
        let commit = self.read(|memory| memory.rewritten(&awaited.commit))?;
        if refs.branch(&found.branch).is_none() {
            found.branch = self.renamed(&found.branch)?.unwrap_or(found.branch);
        }
        match refs.branch(&found.branch) {
            Some(tip) => {
                let later = self.commits_between(&commit, tip)?;
                found.next = self.first_own(&found.branch, &later)?;
                // The branch has only been brought up to date, so its work is to follow that.
                if found.next.is_none() && !later.is_empty() {
                    found.commit = tip.to_owned();
                }
            }
            None => {
                let later = self.tip_when_left(&found.branch)?.map(|tip| self.commits_between(&commit, &tip));
                let later = later.transpose()?.unwrap_or_default();
                found.next =
                    Some(self.first_own(&found.branch, &later)?.or(later.into_iter().next()).unwrap_or(commit));
            }
        }
        if found != awaited {
            // Where the store can't be written, the answer holds all the same.
            let _ = self.write(|memory| memory.settle_sequel(&awaited, &found));
        }
        Ok(found)
    }

    /// The first parents that lead from `commit` to `tip`, oldest first. None if they lead past it.
    fn commits_between(&self, commit: &str, tip: &str) -> Result<Vec<String>> {
        let Some((history, tip)) = (tip != commit).then(|| self.indexed(tip)).flatten() else { return Ok(Vec::new()) };
        let Some(id) = history.id(commit)? else { return Ok(Vec::new()) };
        let mut later: Vec<_> = history.graph().first_parents(tip).take_while(|&later| later > id).collect();
        if later.last().is_none_or(|&next| history.graph().parents(next).first() != Some(&id)) {
            return Ok(Vec::new());
        }
        later.reverse();
        history.db.read(|index| later.iter().map(|&id| Ok(index.commit(id)?.hash)).collect())
    }

    /// The first of these commits that didn't come to the branch from a trunk.
    fn first_own(&self, branch: &str, commits: &[String]) -> Result<Option<String>> {
        if commits.is_empty() || TRUNKS.contains(&branch) {
            return Ok(commits.first().cloned());
        }
        let (refs, log) = (self.look.refs()?, self.reflog(&format!("refs/heads/{branch}"))?);
        let mut from_trunk = 0;
        for tip in refs.trunk_tips() {
            // A trunk that has one of them has all before it.
            from_trunk = from_trunk.max(commits.partition_point(|commit| self.is_ancestor(commit, tip) == Ok(true)));
        }
        let is_made_here = |commit: &str| {
            moves(&log).any(|(_, hash, how)| hash == commit && (how.starts_with("commit") || how.starts_with("cherry")))
        };
        Ok(commits[..from_trunk].iter().find(|commit| is_made_here(commit)).or(commits.get(from_trunk)).cloned())
    }

    /// Each move as `REF HASH MESSAGE`, newest first.
    fn reflog(&self, refs: &str) -> Result<String> {
        let log = ["log", "--walk-reflogs", "--no-show-signature", "-5000", "--format=%gD %H %gs", refs, "--"];
        Ok(self.look.git.answer(log)?.unwrap_or_default())
    }

    /// The commits that a branch has been at since it was last created, newest first.
    pub(super) fn tips_of(&self, branch: &str) -> Result<Vec<String>> {
        let mut tips = Vec::new();
        for (_, hash, message) in moves(&self.reflog(&format!("refs/heads/{branch}"))?) {
            tips.push(hash.to_owned());
            if message.starts_with("branch: Reset to") {
                break;
            }
        }
        Ok(tips)
    }

    fn renamed(&self, branch: &str) -> Result<Option<String>> {
        let (log, renaming) = (self.reflog("--branches")?, format!("Branch: renamed refs/heads/{branch} to "));
        let name = moves(&log).find(|(.., message)| message.starts_with(&renaming)).map(|(name, ..)| name);
        Ok(name.map(|name| name.strip_prefix("refs/heads/").unwrap_or(name).to_owned()))
    }

    fn tip_when_left(&self, branch: &str) -> Result<Option<String>> {
        let (log, leaving) = (self.reflog("HEAD")?, format!("checkout: moving from {branch} to "));
        let before = moves(&log).skip_while(|(.., message)| !message.starts_with(&leaving)).nth(1);
        Ok(before.map(|(_, hash, _)| hash.to_owned()))
    }
}

fn moves(reflog: &str) -> impl Iterator<Item = (&str, &str, &str)> {
    reflog.lines().filter_map(|line| {
        let (selector, rest) = line.split_once(' ')?;
        let (hash, message) = rest.split_once(' ').unwrap_or((rest, ""));
        Some((selector.rsplit_once("@{")?.0, hash, message))
    })
}
