//! Which verdicts outlast an edit, a run, a commit, a switch or a merge. Each concerns a few failures among thousands.

use std::{collections::BTreeSet, sync::Arc};

use hookctl_capture::CommitId;

use super::{Failure, Here, Turnaround, Verdict, Work, reads::Read};
use crate::memory::{
    facts::{Facts, Sighting},
    run::Run,
};

/// With more of them on the move, few verdicts would be left.
const TIPS: usize = 20;

#[derive(Default)]
pub struct RefChanges {
    /// Some ref has changed, so git may have new commits.
    pub has_moved: bool,
    /// Each with its old tip. Those that are neither local nor any run's may be left out.
    pub branches: Vec<(String, Option<CommitId>)>,
    /// The commits that have gained a successor.
    pub rewritten: Vec<CommitId>,
}

/// The way from one state of a worktree to another.
pub struct Progress {
    changed: foldhash::HashSet<Read>,
    /// For each new run, how many of the old ones come before it.
    added: Vec<usize>,
}

impl Progress {
    /// `None` where it is too far: the two histories have little in common, or the facts haven't merely grown.
    pub fn between((old, was): (&Facts, &Here), work: &Work, refs: &RefChanges) -> Option<Self> {
        let (new, here) = (work.facts, work.here);
        if was.worktree != here.worktree || !Arc::ptr_eq(&old.remarks, &new.remarks) {
            return None;
        }
        let mut progress = Self { changed: [Read::ANYTHING].into_iter().collect(), added: added(old, new)? };
        progress.note_edits((old, was), work);
        progress.note_runs(work);
        progress.note_names(was, work, refs);
        progress.note_histories(&moved_tips(was, work, refs)?, work)?;
        progress.changed.extend((refs.has_moved || !Arc::ptr_eq(&old.fixes, &new.fixes)).then_some(Read::MISSING));
        Some(progress)
    }

    fn note_edits(&mut self, (old, was): (&Facts, &Here), work: &Work) {
        let (before, after) = (&was.content, &work.here.content);
        let edited = before.edits.iter().chain(&after.edits).map(|edit| &edit.path);
        self.changed.extend(edited.filter(|path| before.edit(path) != after.edit(path)).map(|path| Read::file(path)));
        self.changed.extend([before, after].into_iter().flat_map(Read::content));
        self.changed.extend((!old.on(before).is_empty() || !work.exact.is_empty()).then_some(Read::EXACT_RUNS));
    }

    fn note_runs(&mut self, work: &Work) {
        let places = || self.added.iter().enumerate().map(|(earlier, old)| old + earlier);
        for place in places() {
            let Run { content, branch, .. } = work.run(place);
            let has_come_between = work.facts.on_branch(branch).last() != Some(&place);
            self.changed.extend(Read::content(content).chain([Read::NEXT_RUN, Read::next_run_on(branch)]));
            self.changed.extend(has_come_between.then(|| Read::runs_on(branch)));
        }
        // A search for a later run has gone past the new one only if it ended on a commit that is no lower.
        let floor = places().map(|place| work.recency(place).0).min();
        let higher = floor.into_iter().flat_map(|floor| work.runs_from(floor));
        self.changed.extend(higher.map(|run| Read::commit(work.run(run).content.commit.as_ref())));
    }

    fn note_names(&mut self, was: &Here, work: &Work, refs: &RefChanges) {
        let switched = [&was.branch, &work.here.branch].into_iter().filter(|_| was.branch != work.here.branch);
        self.changed.extend(switched.map(|branch| Read::branch(branch.as_deref())));
        let came_or_went =
            refs.branches.iter().filter(|(name, old)| old.is_none() || work.repository.tip(name).is_none());
        self.changed.extend(came_or_went.map(|(name, _)| Read::branch(Some(name))));
        self.changed.extend(refs.rewritten.iter().map(|commit| Read::commit(Some(commit))));
    }

    /// Below the lowest commit that these tips and HEAD don't all share, and in the files that no such commit has
    /// touched, each of them gives the same answers.
    fn note_histories(&mut self, moved: &BTreeSet<CommitId>, work: &Work) -> Option<()> {
        let repository = work.repository;
        let apart = moved.iter().take(TIPS).map(|tip| repository.apart(tip, work.head()?));
        let apart = apart.collect::<Option<Vec<_>>>().filter(|apart| apart.len() == moved.len())?;
        self.changed.extend(apart.iter().flat_map(|it| &it.files).map(|path| Read::file(path)));
        let Some(floor) = apart.iter().map(|it| it.floor).min() else { return Some(()) };
        let is_above = |commit: &&CommitId| {
            let mut forms = [(*commit).clone()].into_iter().chain(repository.successors(commit));
            forms.any(|form| repository.height(&form).is_some_and(|height| height >= floor))
        };
        let of_runs = work.facts.runs.chunk_by(|a, b| a.content.commit == b.content.commit);
        let tips = work.facts.branches().filter_map(|name| repository.tip(name));
        let tips = Vec::from_iter(tips.chain(repository.branches().into_iter().map(|(_, tip)| tip)));
        let readable = of_runs.filter_map(|runs| runs[0].content.commit.as_ref()).chain(moved).chain(&tips);
        self.changed.extend(readable.filter(is_above).map(|commit| Read::commit(Some(commit))));
        Some(())
    }

    pub fn has_new_runs(&self) -> bool {
        !self.added.is_empty()
    }

    /// The verdict on `old` as that on `new`, if nothing that it read has changed.
    pub fn carry(&self, verdict: &Arc<Verdict>, old: &Failure, new: &Failure) -> Option<Arc<Verdict>> {
        let place = |run: usize| run + self.added.partition_point(|&before| before <= run);
        let moved = |it: Sighting| Sighting { run: place(it.run), ..it };
        let is_same = std::ptr::eq(old, new)
            || (old.moved == new.moved && old.sightings.iter().map(|&it| moved(it)).eq(new.sightings.iter().copied()));
        if !is_same || verdict.reads.iter().any(|read| self.changed.contains(read)) {
            return None;
        }
        let renumbered = || Verdict {
            shown: moved(verdict.shown),
            fix: verdict.fix.map(|fix| Turnaround { failing: moved(fix.failing), passing: place(fix.passing) }),
            flips: verdict.flips.iter().copied().map(place).collect(),
            ..Verdict::clone(verdict)
        };
        Some(if self.has_new_runs() { Arc::new(renumbered()) } else { Arc::clone(verdict) })
    }
}

/// Where HEAD and branches have moved from and to, and the branches that HEAD no longer holds.
fn moved_tips(was: &Here, work: &Work, refs: &RefChanges) -> Option<BTreeSet<CommitId>> {
    let (repository, old_head, mut tips) = (work.repository, was.content.commit.as_ref(), BTreeSet::new());
    for (name, old) in &refs.branches {
        tips.extend(repository.tip(name).into_iter().flat_map(|new| old.clone().into_iter().chain([new])));
    }
    if old_head != work.head() {
        let is_let_go =
            |tip: &CommitId| !repository.holds(work.head(), Some(tip)) && repository.holds(old_head, Some(tip));
        tips.extend(repository.branches().into_iter().map(|(_, tip)| tip).filter(is_let_go));
        tips.insert(old_head?.clone());
    }
    Some(tips)
}

/// For each new run, how many old ones come before it. `None` unless each is later than its worktree's old ones.
fn added(old: &Facts, new: &Facts) -> Option<Vec<usize>> {
    let (mut added, mut kept) = (Vec::new(), 0);
    for run in &new.runs {
        match old.runs.get(kept) {
            Some(next) if Arc::ptr_eq(next, run) => kept += 1,
            Some(next) if next.order.worktree == run.order.worktree => return None,
            _ => added.push(kept),
        }
    }
    (kept == old.runs.len()).then_some(added)
}
