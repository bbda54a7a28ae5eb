//! What the runs say of one test in one work tree. `docs/verdicts.md` gives the rules in words.

pub mod capping;
pub mod evidence;
mod failure;
mod flaky;
#[cfg(test)]
pub mod model;
mod outcome;
mod progress;
#[cfg(test)]
mod properties;
mod reads;
mod repair;
#[cfg(test)]
mod stories;
pub mod strip;
pub mod tested;
mod work;

use std::sync::{Arc, OnceLock};

use hookctl_capture::RepoPath;
use serde::{Deserialize, Serialize};

use self::{
    failure::Outcome,
    reads::{Read, Reads},
    repair::Repair,
};
pub use self::{
    failure::{Failure, failures},
    progress::{Progress, RefChanges},
    repair::Turnaround,
    work::{Heights, Here, Work},
};
use super::{edit::Edit, facts::Sighting};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum State {
    #[default]
    Open,
    Flaky,
    Fixed,
}

impl State {
    pub fn name(self) -> &'static str {
        match self {
            Self::Open => "open",
            Self::Flaky => "flaky",
            Self::Fixed => "fixed",
        }
    }
}

#[derive(Debug, Clone, PartialEq)]
pub struct Verdict {
    /// For a failure that is `elsewhere`, its state where it happened; see [`evidence::state`].
    pub state: State,
    /// No run here has shown it.
    pub elsewhere: bool,
    /// For one that is elsewhere and not fixed there, the branch that has its work.
    pub branch: Option<String>,
    /// The failing run whose words are shown.
    pub shown: Sighting,
    /// How it was fixed, if by a run.
    pub fix: Option<Turnaround>,
    /// The runs that make it flaky.
    pub flips: Vec<usize>,
    fix_edits: OnceLock<Arc<Vec<Edit>>>,
    reads: Reads,
}

impl Verdict {
    /// The run that counts, if that saw exactly this content.
    pub fn exact_run(&self, failure: &Failure, work: &Work) -> Option<usize> {
        (!self.elsewhere).then(|| failure.last_word(&work.exact, self.shown, work))?.map(|(run, _)| run)
    }

    /// Questions about a file ask this of every failure.
    pub fn fix_edits(&self, work: &Work) -> Option<&[Edit]> {
        if self.fix_edits.get().is_none() {
            let _ = self.fix_edits.set(self.fix?.edits(work)?);
        }
        self.fix_edits.get().map(|edits| &edits[..])
    }

    /// Here, or for one that is elsewhere, where it happened.
    pub fn is_fixed(&self) -> bool {
        self.state == State::Fixed
    }

    pub fn is_failing_here(&self) -> bool {
        !self.elsewhere && self.state != State::Fixed
    }
}

/// Each question has its own verdict, and the worst is the failure's.
pub fn verdict(failure: &Failure, work: &Work) -> Verdict {
    let (worst, reads) = work.log.collect(|| {
        let questions = failure.by_question(work.facts);
        work.log.note((questions.len() > 1).then_some(Read::EXACT_RUNS));
        let rank = |it: &Verdict| {
            let is_exact = it.exact_run(failure, work).is_some();
            (it.elsewhere, it.state, !is_exact, std::cmp::Reverse(work.recency(it.shown.run)))
        };
        let verdicts = questions.into_iter().map(|sightings| of_question(failure, sightings, work));
        let worst = verdicts.min_by(|a, b| rank(a).cmp(&rank(b))).expect("a failure has been seen");
        let branch = (worst.elsewhere && !worst.is_fixed()).then(|| work.branch(worst.shown.run)).flatten();
        Verdict { branch, ..worst }
    });
    Verdict { reads, ..worst }
}

/// What has become of each failing run, the latest first.
#[derive(Default)]
struct Sorted {
    open: Vec<Sighting>,
    fixed: Vec<Turnaround>,
    /// Resolved by hand, or passed on retry.
    over: Vec<Sighting>,
    elsewhere: Vec<Sighting>,
    /// The files of the latest repair.
    repaired: Option<Vec<RepoPath>>,
}

fn of_question(failure: &Failure, mut sightings: Vec<Sighting>, work: &Work) -> Verdict {
    sightings.sort_by_cached_key(|it| std::cmp::Reverse(work.recency(it.run)));
    let exact = failure.last_word(&work.exact, sightings[0], work);
    let unresolved = |it: &Sighting| failure.resolution(*it, work.facts).is_none();
    let flaky = |is_counted: &dyn Fn(usize) -> bool| {
        let counted: Vec<_> = sightings.iter().copied().filter(|it| is_counted(it.run)).filter(unresolved).collect();
        flaky::evidence(failure, &counted, work)
    };
    let flaky_here = || flaky(&|run| work.is_own(run) || work.is_here(run));
    let conclude = |state, elsewhere, shown, fix, flaky: Vec<usize>| Verdict {
        state: if flaky.is_empty() { state } else { State::Flaky },
        elsewhere,
        branch: None,
        shown,
        fix,
        flips: flaky,
        fix_edits: OnceLock::new(),
        reads: Reads::default(),
    };
    if let Some((_, Outcome::Failed(shown))) = exact {
        work.log.note([Read::EXACT_RUNS]);
        return conclude(State::Open, false, shown, None, flaky_here());
    }
    let sorted = sort(failure, &sightings, exact.map(|(run, _)| run), work);
    if let Some(&shown) = sorted.open.iter().find(|it| work.is_in_this_worktree(it.run)).or(sorted.open.first()) {
        return conclude(State::Open, false, shown, None, flaky_here());
    }
    // Passing on the very same content explains nothing, so an earlier repair is worth more.
    let explains = |it: &&Turnaround| !work.run(it.failing.run).content.is_like(&work.run(it.passing).content);
    let fix = sorted.fixed.iter().find(explains).or(sorted.fixed.first()).copied();
    let latest_here =
        sightings.iter().find(|it| sorted.over.contains(it) || sorted.fixed.iter().any(|fix| fix.failing == **it));
    if let Some(&shown) = latest_here {
        let doubt = fix.and_then(|fix| doubt(failure, fix, &sorted, work));
        work.log.note(doubt.map(|_| Read::EXACT_RUNS));
        return match doubt.filter(|_| exact.is_none()) {
            Some(shown) => conclude(State::Open, true, shown, None, Vec::new()),
            None => conclude(State::Fixed, false, shown, fix, flaky_here()),
        };
    }
    let flaky = flaky(&|_| true);
    let mut fix = None;
    for &failing in sorted.elsewhere.iter().filter(|it| unresolved(it) && !work.facts.failed(**it).retried) {
        match pass_on_its_branch(failure, failing, work) {
            Some(passing) => fix = fix.or(Some(Turnaround { failing, passing })),
            None => return conclude(State::Open, true, failing, None, flaky),
        }
    }
    conclude(State::Fixed, true, sightings[0], fix, flaky)
}

fn pass_on_its_branch(failure: &Failure, failing: Sighting, work: &Work) -> Option<usize> {
    let is_later_pass = |&run: &usize| {
        !work.run(failing.run).comes_after(work.run(run))
            && failure.is_passed_by(run, failing, work)
            && work.follows(run, failing.run)
    };
    let passes_on = |branch: &Option<String>| work.on_branch(branch).filter(is_later_pass);
    let (mut passes, home) = (passes_on(&work.run(failing.run).branch), work.new_home(failing.run));
    match home {
        None => passes.next(),
        Some(_) => passes.find(|&run| work.new_home(run) == home).or_else(|| passes_on(&home).next()),
    }
}

fn sort(failure: &Failure, sightings: &[Sighting], exact_pass: Option<usize>, work: &Work) -> Sorted {
    let (mut sorted, mut last) = (Sorted::default(), None);
    // By passing run, the files of the repair that it made of the latest failing run before it.
    let mut repaired: Vec<(usize, Vec<RepoPath>)> = Vec::new();
    for &failing in sightings {
        let run = work.run(failing.run);
        let is_over = work.facts.failed(failing).retried || failure.resolution(failing, work.facts).is_some();
        // A repeat says nothing that the later run doesn't.
        let place = (&run.content.id, &run.order.worktree, &run.branch, run.source, is_over);
        if last.replace(place) == Some(place) {
            continue;
        }
        let is_here = work.is_here(failing.run);
        let was_here = is_here || work.is_own(failing.run);
        if !is_here && !work.may_be_undone(failing.run) {
            sorted.elsewhere.push(failing);
            continue;
        }
        let within = repaired.iter().rfind(|(passing, files)| !files.is_empty() && work.follows(*passing, failing.run));
        let repair = repair::in_force(failure, failing, within.map(|(_, files)| &files[..]), work);
        let repair = repair.map(|it| (it.runs, it.files())).filter(|(runs, _)| was_here || work.is_here(runs.passing));
        work.log.note((repair.is_none() && was_here).then_some(Read::EXACT_RUNS));
        match (repair, exact_pass) {
            _ if is_over && was_here => sorted.over.push(failing),
            (Some((runs, files)), _) => {
                sorted.repaired.get_or_insert_with(|| files.clone());
                repaired.extend(repaired.iter().all(|it| it.0 != runs.passing).then_some((runs.passing, files)));
                sorted.fixed.push(runs);
            }
            (None, Some(passing)) if was_here => sorted.fixed.push(Turnaround { failing, passing }),
            (None, _) if is_here => {
                sorted.open.push(failing);
                let is_pass_here = |run| work.is_here(run) && failure.is_passed_by(run, failing, work);
                // No older run can change the verdict now.
                if work.is_in_this_worktree(failing.run) && !work.after(failing.run).any(is_pass_here) {
                    break;
                }
            }
            (None, _) => sorted.elsewhere.push(failing),
        }
    }
    let fixed = &sorted.fixed;
    sorted.open.retain(|&failing| !fixed.iter().any(|&fix| is_unaware_of(failing, fix, work)));
    sorted
}

/// Whether a run only showed the same failure again, on a branch that had yet to get its fix, and before the run that
/// passed. Work can't order those two, so their order in the worktree does.
fn is_unaware_of(failing: Sighting, fix: Turnaround, work: &Work) -> bool {
    let commit = |run: usize| work.run(run).content.commit.as_ref();
    work.facts.failed(failing).message == work.facts.failed(fix.failing).message
        && work.run(fix.passing).comes_after(work.run(failing.run))
        && work.holds(commit(failing.run), commit(fix.failing.run))
        && !work.holds(commit(fix.passing), commit(failing.run))
        && !work.holds(commit(failing.run), commit(fix.passing))
}

/// A run elsewhere that failed with lines which have come into the repaired files here since the pass. Nothing has been
/// run on them here, so "fixed" would be a guess, unless its branch mended it by taking out what isn't here.
fn doubt(failure: &Failure, fix: Turnaround, sorted: &Sorted, work: &Work) -> Option<Sighting> {
    let (repository, passing) = (work.repository, &work.run(fix.passing).content);
    sorted.repaired.iter().flatten().filter(|_| !sorted.elsewhere.is_empty()).find_map(|path| {
        let (then, now) = (repository.file(passing, path), work.file(path));
        let has_same_lines = |failing: &Sighting| {
            let theirs = repository.file(&work.run(failing.run).content, path);
            theirs != then
                && super::edit::Edit::new(path.clone(), then.clone(), theirs).shows_in(now.as_ref(), repository)
        };
        let is_mended = |failing: Sighting| {
            pass_on_its_branch(failure, failing, work)
                .is_some_and(|passing| !needs(Turnaround { failing, passing }, work))
        };
        sorted.elsewhere.iter().copied().filter(|_| then != now).find(|it| has_same_lines(it) && !is_mended(*it))
    })
}

/// Whether the asking tree has what a repair elsewhere took out.
fn needs(fix: Turnaround, work: &Work) -> bool {
    Repair::new(fix, None, work).is_some_and(|repair| !repair.undone_in(&work.here.content).is_empty())
}
