//! Whether a commit's work has reached a HEAD that lacks the commit: by squash, rebase or cherry-pick.

use std::{collections::HashSet, sync::Arc, time::Duration};

use hookctl_capture::{git::Git, snapshot::Position};
use hookctl_wire::Result;

use super::{View, reach::is_on_trunk};
use crate::{
    cache::Key,
    git::work::{self, Landing, Work},
    history::lineage::Past,
};

pub(super) const DEADLINE: Duration = Duration::from_secs(10);

/// Why some work hadn't landed at `head`. Every commit moves HEAD, and this saves comparing each open branch again.
#[derive(Clone)]
pub struct Awaited {
    head: String,
    /// It can't land without one of these lines.
    lines: Arc<Vec<Key>>,
}

impl View<'_> {
    /// Looks for the branch's changed lines among those that `head` has gained since the two parted.
    pub(super) fn has_landed(&self, commit: &str, tip: Option<&str>, made: &Position, head: &str) -> Result<bool> {
        let git = self.shallow_guard()?.git.with_deadline(DEADLINE);
        // A squash holds the branch as it ended, which may differ much from how it was at the commit.
        let end = tip.map(str::to_owned).map_or_else(|| self.last_descendant(commit, head), |tip| Ok(Some(tip)))?;
        let key = Key::of((&self.repo.id, commit, &end));
        let keep_waiting = |lines: Arc<Vec<Key>>| {
            let bytes = size_of_val(&lines[..]) + head.len();
            self.daemon.awaited.put(key, Awaited { head: head.to_owned(), lines }, bytes);
        };
        if let Some(awaited) =
            self.daemon.awaited.get(key).or_else(|| self.awaited_at_fork(&git, commit, end.as_deref()))
            && let Some(gained) = self.gained(&git, &awaited.head, head)
            && !awaited.lines.iter().any(|line| gained.contains(line))
        {
            keep_waiting(awaited.lines);
            return Ok(false);
        }
        if !self.blobs().has_commit(commit)? {
            // Git no longer has the commit, or never had. On a trunk it has been rewritten, and is here in some form.
            return Ok(is_on_trunk(made));
        }
        let Some(base) = git.answer(["merge-base", commit, head])? else { return Ok(false) };
        let mut lacking = Some(Vec::new());
        for end in [Some(commit), end.as_deref().filter(|&end| end != commit)].into_iter().flatten() {
            match work::landing(&git, &base, commit, end, head) {
                Ok(Landing::With(landed)) => {
                    return self.write(|memory| memory.add_landing(commit, &landed)).map(|()| true);
                }
                Ok(Landing::Lacks(lines)) => lacking.iter_mut().for_each(|all| all.extend(&lines)),
                // In a partial clone, or past the deadline, it can't be shown to have landed.
                Err(_) => lacking = None,
            }
        }
        self.look.cancel.check()?;
        lacking.map(Arc::new).into_iter().for_each(keep_waiting);
        Ok(false)
    }

    /// Where the branch began, none of its lines had arrived. That costs one question for all of a branch's commits.
    fn awaited_at_fork(&self, git: &Git, commit: &str, end: Option<&str>) -> Option<Awaited> {
        let Past { history, ancestry } = self.past()?;
        let id = history.id(commit).ok()??;
        let fork = history.graph().first_parents(id).find(|&older| ancestry.contains(older))?;
        let fork = history.db.read(|index| Ok(index.commit(fork)?.hash)).ok()?;
        let end = end.filter(|end| self.is_ancestor(commit, end) == Ok(true))?;
        Some(Awaited { lines: Arc::new(self.gained(git, &fork, end)?.iter().copied().collect()), head: fork })
    }

    /// `None` if that is too much to tell.
    fn gained(&self, git: &Git, old: &str, new: &str) -> Option<Arc<Work>> {
        let mut known = self.gained.borrow_mut();
        known.entry(Key::of((old, new))).or_insert_with(|| work::gained(git, old, new).ok()?.map(Arc::new)).clone()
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
