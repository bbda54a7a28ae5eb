//! Which verdicts outlast an edit, a run or a commit. Those few steps are most of anyone's day, and each of them
//! concerns a few failures among thousands.

use std::sync::Arc;

use super::{Failure, Here, Turnaround, Verdict, reads::Read};
use crate::memory::{
    content::Content,
    facts::{Facts, Sighting},
    repository::Repository,
    run::{Run, Source},
};

/// The way from one state of a worktree to a later one.
pub struct Progress {
    /// Sorted.
    changed: Vec<Read>,
    /// The place of the first new run, and their number.
    first: usize,
    added: usize,
}

impl Progress {
    /// `None` where more has happened than edits, runs here and one new commit. The caller knows that no other ref
    /// has moved or is at the new commit, and that no commit has gained a successor.
    pub fn between(
        (old, was): (&Facts, &Here),
        (new, here): (&Facts, &Here),
        repository: &dyn Repository,
    ) -> Option<Self> {
        if (&was.worktree, &was.branch) != (&here.worktree, &here.branch) || !Arc::ptr_eq(&old.remarks, &new.remarks) {
            return None;
        }
        let (first, added) = new_runs(old, new, here)?;
        let (before, after) = (&was.content, &here.content);
        let mut changed = vec![Read::ANYTHING];
        if before.commit != after.commit {
            changed.extend(committed(before, after, old, repository)?);
        }
        let edited = before.edits.iter().chain(&after.edits).map(|edit| &edit.path);
        changed.extend(edited.filter(|path| before.edit(path) != after.edit(path)).map(|path| Read::file(path)));
        let seen = new.runs[first..first + added].iter().map(|run| &run.content);
        changed.extend(seen.chain([before, after]).flat_map(Read::content));
        changed.extend((added > 0).then_some(Read::NEXT_RUN));
        changed.extend((!old.on(before).is_empty() || !new.on(after).is_empty()).then_some(Read::EXACT_RUNS));
        changed.sort_unstable();
        Some(Self { changed, first, added })
    }

    pub fn has_new_runs(&self) -> bool {
        self.added > 0
    }

    /// The verdict on `old` as that on `new`, if nothing that it read has changed.
    pub fn carry(&self, verdict: &Verdict, old: &Failure, new: &Failure) -> Option<Verdict> {
        let place = |run: usize| if run < self.first { run } else { run + self.added };
        let moved = |it: Sighting| Sighting { run: place(it.run), ..it };
        let is_same = std::ptr::eq(old, new)
            || (old.moved == new.moved && old.sightings.iter().map(|&it| moved(it)).eq(new.sightings.iter().copied()));
        (is_same && !verdict.reads.iter().any(|read| self.changed.binary_search(read).is_ok())).then(|| Verdict {
            shown: moved(verdict.shown),
            fix: verdict.fix.map(|fix| Turnaround { failing: moved(fix.failing), passing: place(fix.passing) }),
            flips: verdict.flips.iter().copied().map(place).collect(),
            ..verdict.clone()
        })
    }
}

/// Their place and number, if they are this worktree's last, are on HEAD, and follow a run on this branch.
fn new_runs(old: &Facts, new: &Facts, here: &Here) -> Option<(usize, usize)> {
    let added = new.runs.len().checked_sub(old.runs.len())?;
    let is_same = |(one, other): &(&Arc<Run>, &Arc<Run>)| Arc::ptr_eq(one, other);
    let first = old.runs.iter().zip(&new.runs).take_while(is_same).count();
    let (runs, rest) = new.runs[first..].split_at(added);
    let is_own = |run: &Arc<Run>| {
        run.order.worktree == here.worktree && run.branch == here.branch && run.source == Source::Heard
    };
    let is_plain = || {
        here.branch.is_some()
            && new.runs[..first].last().is_some_and(is_own)
            && runs.iter().all(|run| is_own(run) && run.content.commit == here.content.commit)
            && rest.first().is_none_or(|run| run.order.worktree != here.worktree)
    };
    (old.runs[first..].iter().zip(rest).all(|pair| is_same(&pair)) && (added == 0 || is_plain()))
        .then_some((first, added))
}

/// What a commit changes, if it is HEAD's only new one and no run has seen it or what came of it.
fn committed(before: &Content, after: &Content, facts: &Facts, repository: &dyn Repository) -> Option<Vec<Read>> {
    let (old, new) = before.commit.as_ref().zip(after.commit.as_ref())?;
    let height = repository.height(new)?;
    let is_older = |runs: &[Arc<Run>]| {
        runs[0].content.commit.iter().all(|commit| {
            let mut forms = [commit.clone()].into_iter().chain(repository.successors(commit));
            forms.all(|form| repository.height(&form).is_none_or(|it| it < height))
        })
    };
    let is_next = repository.parent(new).as_ref() == Some(old)
        && repository.between(&[old], new).len() == 1
        && facts.runs.chunk_by(|a, b| a.content.commit == b.content.commit).all(is_older);
    let edits = is_next.then(|| repository.last_step(&Content::clean(Some(new.clone()))))??;
    Some(edits.iter().map(|edit| Read::file(&edit.path)).chain([Read::TIP]).collect())
}
