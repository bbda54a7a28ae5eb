//! Which runs can go without changing any live worktree's verdict.

use std::{collections::BTreeSet, sync::Arc};

use foldhash::HashMap;
use hookctl_capture::{FailureId, RepoPath, RunId};

use super::{Failure, Here, State, Verdict, Work, evidence, flaky::PASSES_TO_CLEAR, repair, tested, verdict};
use crate::memory::{
    content::Content,
    facts::{Facts, Sighting},
    repository::Repository,
    run::Run,
};

/// The newest runs of each command are kept: on a branch that is checked out, enough to clear a flaky test.
const ON_A_LIVE_BRANCH: usize = PASSES_TO_CLEAR + 2;
const ON_ANOTHER_BRANCH: usize = 1;
/// The weight of the newest runs that are kept only for being that.
const NEWEST: usize = 600;
/// Clean commits that someone may yet branch from.
const CLEAN_COMMITS: usize = 100;
const FIXED_FAILURES: usize = 2000;
/// How often what would be left is checked, and in how many of those rounds only a failure's own runs are added.
const ROUNDS: usize = 5;
const NARROW_ROUNDS: usize = 2;

/// A live worktree, with the content of its base and the new names of failures' files.
pub struct Live<'a> {
    pub here: Here,
    pub base: Option<evidence::Base>,
    pub repository: &'a dyn Repository,
    pub renamed: HashMap<RepoPath, RepoPath>,
}

impl Live<'_> {
    /// This worktree as it would be on each local branch.
    pub fn branches(&self) -> Vec<Self> {
        let on = |(name, tip)| Self {
            here: Here { content: Content::clean(Some(tip)), branch: Some(name), ..self.here.clone() },
            base: None,
            repository: self.repository,
            renamed: HashMap::default(),
        };
        self.repository.branches().into_iter().map(on).collect()
    }

    fn failures(&self, facts: &Facts) -> Vec<Failure> {
        super::failures(facts, |path, _| self.renamed.get(path).cloned())
    }
}

/// About its size, in small runs.
pub fn weight(run: &Run) -> usize {
    1 + (run.failed.len() + run.content.edits.len()) / 20
}

/// A verdict, in terms that don't depend on the places of runs.
type Said = (FailureId, State, bool, bool, RunId);

fn said(failure: &Failure, verdict: &Verdict, work: &Work) -> Said {
    let (state, is_exact) = (evidence::state(failure, verdict, work), verdict.exact_run(failure, work).is_some());
    (failure.ids[0].clone(), state, verdict.elsewhere, is_exact, work.run(verdict.shown.run).id.clone())
}

/// The runs to keep, by their places. `is_spare` says which of those that no verdict rests on may go.
pub fn keep(facts: &Facts, worktrees: &[Live], is_spare: impl Fn(usize) -> bool) -> BTreeSet<usize> {
    let mut kept: BTreeSet<_> = (0..facts.runs.len()).filter(|&run| !is_spare(run)).collect();
    let forgotten = beyond_the_limit(facts, worktrees);
    let mut before = Vec::new();
    for live in worktrees {
        let (work, mut cases) = (Work::new(facts, live.repository, &live.here), Vec::new());
        for failure in live.failures(facts).into_iter().filter(|it| !forgotten.contains(&it.ids[0])) {
            let verdict = verdict(&failure, &work);
            kept.extend(grounds(&failure, &verdict, live, &work));
            cases.push((said(&failure, &verdict, &work), failure));
        }
        kept.extend(tested::latest(&work, |_| true).take(ON_A_LIVE_BRANCH).map(|it| it.run));
        before.push((work, cases));
    }
    // A verdict may also rest on a run that it doesn't name, so each is worked out again from what would be left. For
    // one that differs, each round keeps more.
    let mut ended = BTreeSet::new();
    for round in 0..ROUNDS {
        if let Some((work, cases)) = before.first() {
            keep_endings(&mut kept, &mut ended, cases.iter().map(|(_, failure)| failure), work);
        }
        let left = facts.with_runs(kept.iter().map(|&run| Arc::clone(&facts.runs[run])).collect());
        let mut is_same = true;
        for (live, (work, cases)) in worktrees.iter().zip(&before) {
            let after = Work::new(&left, live.repository, &live.here);
            let after =
                BTreeSet::from_iter(live.failures(&left).iter().map(|it| said(it, &verdict(it, &after), &after)));
            for (_, failure) in cases.iter().filter(|(said, _)| !after.contains(said)) {
                is_same = false;
                let questions = failure.by_question(facts);
                let has_word = |&run: &usize| questions.iter().any(|it| failure.outcome(run, it[0], work).is_some());
                match round < NARROW_ROUNDS {
                    true => kept.extend(failure.sightings.iter().flat_map(|&it| turnaround(failure, it, work))),
                    false => kept.extend((0..facts.runs.len()).filter(has_word)),
                }
            }
        }
        if is_same {
            return kept;
        }
    }
    (0..facts.runs.len()).collect()
}

/// Without the pass that ended it, a failing run that stays would look open from another branch.
fn keep_endings<'a>(
    kept: &mut BTreeSet<usize>,
    ended: &mut BTreeSet<Sighting>,
    failures: impl Iterator<Item = &'a Failure> + Clone,
    work: &Work,
) {
    let mut count = 0;
    while std::mem::replace(&mut count, kept.len()) != kept.len() {
        for (failure, &failing) in failures.clone().flat_map(|it| it.sightings.iter().map(move |failing| (it, failing)))
        {
            if kept.contains(&failing.run) && ended.insert(failing) {
                kept.extend(super::pass_on_its_branch(failure, failing, work));
            }
        }
    }
}

/// A failing run, and the passes that end it on its branch and here.
fn turnaround(failure: &Failure, failing: Sighting, work: &Work) -> impl Iterator<Item = usize> + use<> {
    let here = repair::in_force(failure, failing, None, work).map(|it| it.runs.passing);
    [Some(failing.run), super::pass_on_its_branch(failure, failing, work), here].into_iter().flatten()
}

/// The failures that are fixed for everyone, or went with a deleted branch, and are older than the newest few thousand such.
fn beyond_the_limit(facts: &Facts, worktrees: &[Live]) -> BTreeSet<FailureId> {
    if facts.sightings.len() <= FIXED_FAILURES {
        return BTreeSet::new();
    }
    let is_over = |failure: &Failure, verdict: &Verdict, work: &Work| {
        let is_abandoned = || failure.sightings.iter().all(|it| is_deleted(work.run(it.run), work.repository));
        verdict.is_fixed()
            || (verdict.elsewhere && verdict.branch == work.run(verdict.shown.run).branch && is_abandoned())
    };
    let mut fixed = Vec::from_iter(everywhere(facts, worktrees, is_over));
    fixed.sort_by_cached_key(|id| std::cmp::Reverse(facts.sightings[id].iter().map(|it| facts.runs[it.run].at).max()));
    fixed.into_iter().skip(FIXED_FAILURES).collect()
}

pub fn fixed_everywhere(facts: &Facts, worktrees: &[Live]) -> BTreeSet<FailureId> {
    everywhere(facts, worktrees, |_, verdict, _| verdict.is_fixed())
}

fn everywhere(
    facts: &Facts,
    worktrees: &[Live],
    holds: impl Fn(&Failure, &Verdict, &Work) -> bool,
) -> BTreeSet<FailureId> {
    let mut fixed: BTreeSet<_> = facts.sightings.keys().cloned().collect();
    for live in worktrees {
        let work = Work::new(facts, live.repository, &live.here);
        for failure in live.failures(facts).iter().filter(|it| !holds(it, &verdict(it, &work), &work)) {
            failure.ids.iter().for_each(|id| _ = fixed.remove(id));
        }
    }
    fixed
}

/// The runs that a failure's answer here names, and those that decide it on each other branch.
fn grounds(failure: &Failure, verdict: &Verdict, live: &Live, work: &Work) -> Vec<usize> {
    let (mut runs, mut fixes) = (verdict.flips.clone(), Vec::from_iter(verdict.fix));
    runs.push(verdict.shown.run);
    runs.extend(verdict.exact_run(failure, work));
    if verdict.is_failing_here() {
        let at_base =
            live.base.as_ref().map(|base| evidence::at_base(failure, verdict.shown, base, work)).unwrap_or_default();
        runs.extend(
            [at_base.run, at_base.older.map(|it| it.0), evidence::last_pass(failure, verdict.shown, work)]
                .into_iter()
                .flatten(),
        );
        fixes.extend(evidence::earlier_fix(failure, work));
        fixes.extend(evidence::fix_elsewhere(failure, verdict, work).map(|it| it.1));
    }
    runs.extend(fixes.iter().flat_map(|fix| [fix.failing.run, fix.passing]));
    for sightings in failure.by_question(work.facts) {
        let mut branches = BTreeSet::new();
        for &failing in sightings.iter().rev() {
            let run = work.run(failing.run);
            if branches.insert((&run.order.worktree, &run.branch)) {
                let pass = super::pass_on_its_branch(failure, failing, work);
                // What a deleted branch left failing may yet arrive, by a merge on the server.
                if pass.is_none() || !is_deleted(run, work.repository) {
                    runs.extend([failing.run].into_iter().chain(pass));
                }
            }
        }
    }
    runs
}

fn is_deleted(run: &Run, repository: &dyn Repository) -> bool {
    run.branch.as_ref().is_some_and(|branch| repository.tip(branch).is_none())
}

/// The runs that are kept for being recent, whether or not a verdict rests on them.
pub fn newest(facts: &Facts, worktrees: &[Live]) -> BTreeSet<usize> {
    let (mut counts, mut kept, mut clean) = (HashMap::default(), Vec::new(), Vec::new());
    for (number, run) in facts.runs.iter().enumerate().rev() {
        let is_live = worktrees.iter().any(|it| it.here.worktree == run.order.worktree && it.here.branch == run.branch);
        let count = counts.entry((&run.order.worktree, &run.branch, &run.command, &run.cwd)).or_insert(0);
        *count += 1;
        if *count <= if is_live { ON_A_LIVE_BRANCH } else { ON_ANOTHER_BRANCH } {
            kept.push((is_live, run.order.number, number));
        } else if run.content.is_clean() {
            clean.push((run.order.number, number));
        }
    }
    kept.sort_unstable_by(|a, b| b.cmp(a));
    clean.sort_unstable_by(|a, b| b.cmp(a));
    let (mut room, mut commits) = (NEWEST, BTreeSet::new());
    let fits = |&run: &usize| room.checked_sub(weight(&facts.runs[run])).map(|left| room = left).is_some();
    let is_first = |&run: &usize| commits.insert((&facts.runs[run].content.commit, &facts.runs[run].command));
    let clean = clean.into_iter().map(|it| it.1).filter(is_first).take(CLEAN_COMMITS);
    kept.into_iter().map(|it| it.2).filter(fits).chain(clean).collect()
}
