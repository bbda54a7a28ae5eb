//! What an answer says beside a failure's state: whose it is, where it passed, and what would settle it.

use hookctl_capture::{CommitId, RepoPath, redact::MARK};
use hookctl_runners::{Candidate, Step};
use serde::Serialize;

use super::{
    Failure, State, Turnaround, Verdict, Work,
    failure::{Outcome, question},
    outcome::{answers, is_defined},
    repair::{self, Repair},
};
use crate::memory::{
    content::Content,
    edit::is_prose,
    facts::{Facts, Sighting},
    run::{Run, Source},
};

/// How many branches' tips are looked into for a fix.
const BRANCHES: usize = 200;
const COMMITS: usize = 50;
/// How many of a fix's files are traced to the commits that brought them.
const TRACED_FILES: usize = 20;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Origin {
    New,
    Inherited,
    #[default]
    Unknown,
}

/// What the runs on the base, or failing those on older commits of the trunk, say of a failure.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct AtBase {
    pub origin: Origin,
    /// The run that says so; `None` for a test that the base lacks.
    pub run: Option<usize>,
    /// Where the origin is unknown: a run on an older commit, and whether it failed.
    pub older: Option<(usize, bool)>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct FixElsewhere {
    pub branch: String,
    pub commits: Vec<CommitId>,
}

/// A failure that was fixed where it happened is fixed for this tree only if it doesn't have what the fix took out.
pub fn state(failure: &Failure, verdict: &Verdict, work: &Work) -> State {
    let is_needed =
        |&failing: &Sighting| verdict.fix.is_some_and(|fix| super::needs(Turnaround { failing, ..fix }, work));
    let is_in_doubt = verdict.elsewhere && verdict.state == State::Fixed && failure.sightings.iter().any(is_needed);
    if is_in_doubt { State::Open } else { verdict.state }
}

fn has_test(content: &Content, failure: &Failure, shown: Sighting, work: &Work) -> Option<bool> {
    let is_in =
        |sighting: Sighting| is_defined(work.facts.failed(sighting), content, work.run(sighting.run), work.repository);
    // A file that has been renamed is in older content under its first name.
    is_in(shown).map(|has_it| {
        has_it || (failure.ids.len() > 1 && is_in(work.facts.sightings[&failure.ids[0]][0]) != Some(false))
    })
}

/// The content of the fork point from the trunk, and the runs on it.
pub struct Base {
    pub content: Content,
    pub runs: Vec<usize>,
}

impl Base {
    pub fn new(content: Content, facts: &Facts) -> Self {
        let mut runs = facts.on(&content);
        if runs.is_empty() {
            let is_on_it = |run: &Run| run.content.commit == content.commit && is_as_committed(run);
            runs.extend((0..facts.runs.len()).filter(|&run| is_on_it(&facts.runs[run])));
        }
        Self { content, runs }
    }
}

fn is_as_committed(run: &Run) -> bool {
    run.content.exact && run.content.edits.iter().all(|it| it.untracked && is_prose(&it.path))
}

/// "Is it mine?"
pub fn at_base(failure: &Failure, shown: Sighting, Base { content: base, runs }: &Base, work: &Work) -> AtBase {
    match failure.last_word(runs, shown, work) {
        Some((run, Outcome::Failed(_))) => AtBase { origin: Origin::Inherited, run: Some(run), older: None },
        _ if has_test(base, failure, shown, work) == Some(false) => AtBase { origin: Origin::New, ..AtBase::default() },
        Some((run, Outcome::Passed)) => AtBase { origin: Origin::New, run: Some(run), older: None },
        None => {
            let is_older = |&run: &usize| {
                is_as_committed(work.run(run))
                    && work.repository.holds(base.commit.as_ref(), work.run(run).content.commit.as_ref())
            };
            let said = |run| Some((run, failure.outcome(run, shown, work)? != Outcome::Passed));
            let older = work.newest_first().filter(is_older).find_map(said);
            let has_run =
                |&(run, _): &(usize, bool)| has_test(&work.run(run).content, failure, shown, work) != Some(false);
            AtBase { older: older.filter(has_run), ..AtBase::default() }
        }
    }
}

/// The last run here that passed the test, and not merely lacked it.
pub fn last_pass(failure: &Failure, shown: Sighting, work: &Work) -> Option<usize> {
    let may_count = |run: usize| work.is_own(run) || work.has_commit_of(run);
    let passes = work.newest_first().filter(|&run| may_count(run) && failure.is_passed_by(run, shown, work));
    let last = passes.into_iter().find(|&run| work.is_own(run) || work.is_here(run))?;
    has_run_it(last, failure, shown, work).then_some(last)
}

/// Whether a run that passes the test had it at all.
pub(super) fn has_run_it(run: usize, failure: &Failure, shown: Sighting, work: &Work) -> bool {
    let run = work.run(run);
    let is_unlisted = run.lists_passes() && !failure.signatures.iter().any(|&it| run.names.ran.has(it));
    !is_unlisted && has_test(&run.content, failure, shown, work) != Some(false)
}

pub fn files_since(run: usize, work: &Work) -> Vec<RepoPath> {
    let edits = work.repository.differences(&work.run(run).content, &work.here.content);
    edits.iter().flat_map(|edits| edits.iter()).map(|edit| edit.path.clone()).collect()
}

/// How it was last fixed here, though that no longer holds. To stash a broken edit fixes nothing.
pub fn earlier_fix(failure: &Failure, work: &Work) -> Option<Turnaround> {
    let mut sightings: Vec<_> =
        failure.sightings.iter().copied().filter(|it| work.is_own(it.run) || work.is_here(it.run)).collect();
    sightings.sort_by_cached_key(|it| std::cmp::Reverse(work.recency(it.run)));
    let is_real = |runs: &Turnaround| {
        let (failing, passing) = (work.run(runs.failing.run), work.run(runs.passing));
        !failing.comes_after(passing)
            && (failing.content.is_clean() || !passing.has_stashed_since(failing) || !passing.content.is_clean())
    };
    let fixes = sightings
        .into_iter()
        .filter_map(|failing| repair::repairs_here(failure, failing, None, work).map(|it| it.runs).find(is_real));
    let explains = |it: &Turnaround| !work.run(it.failing.run).content.is_like(&work.run(it.passing).content);
    let mut fixes = fixes.peekable();
    let latest = fixes.peek().copied();
    fixes.find(explains).or(latest)
}

/// Whether this is the first run to show the failure since it was fixed.
pub fn is_back(failure: &Failure, shown: Sighting, fix: Option<Turnaround>, work: &Work) -> bool {
    let mut earlier =
        failure.sightings.iter().filter(|it| it.run != shown.run && (work.is_own(it.run) || work.is_here(it.run)));
    let is_over = |it: &Sighting| {
        failure.resolution(*it, work.facts).is_some()
            || fix.is_some_and(|fix| !work.run(it.run).comes_after(work.run(fix.passing)))
    };
    let is_pass_last = |fix: Turnaround| !work.run(fix.passing).comes_after(work.run(shown.run));
    earlier.clone().next().is_some() && earlier.all(is_over) && fix.is_none_or(is_pass_last)
}

/// The commits with which a fix came to `tip`, newest first.
pub fn commits(fix: Turnaround, tip: Option<&CommitId>, work: &Work) -> Vec<CommitId> {
    let (repository, failing, passing) =
        (work.repository, &work.run(fix.failing.run).content, &work.run(fix.passing).content);
    let Some(tip) = tip else { return Vec::new() };
    let present = |commit: &CommitId| {
        let mut forms = [commit.clone()].into_iter().chain(repository.successors(commit));
        forms.find(|form| repository.is_ancestor(form, tip))
    };
    let since = |old: &[&CommitId]| passing.commit.as_ref().map(|new| repository.between(old, new)).unwrap_or_default();
    // After a rebase, the failing commit's new form marks where the fix begins. After an amend, it is the fix.
    let rewritten = failing.commit.iter().flat_map(|commit| repository.successors(commit)).collect::<Vec<_>>();
    let mut commits = Some(since(&Vec::from_iter(failing.commit.iter().chain(&rewritten))))
        .filter(|commits| !commits.is_empty())
        .unwrap_or_else(|| since(&Vec::from_iter(&failing.commit)));
    let edits = fix.edits(work).unwrap_or_default();
    let is_only_rebased = |commit: &CommitId| {
        let own = repository.last_step(&Content::clean(Some(commit.clone()))).unwrap_or_default();
        rewritten.contains(commit) && !own.iter().any(|own| edits.iter().any(|edit| edit.path == own.path))
    };
    if commits.len() > 1 && !rewritten.is_empty() {
        commits.retain(|commit| !is_only_rebased(commit));
    }
    let only_records = |commit: &CommitId| {
        let edits =
            repository.differences(&Content::clean(failing.commit.clone()), &Content::clean(Some(commit.clone())));
        edits.is_some_and(|edits| edits.iter().all(|edit| edit.after == repository.file(failing, &edit.path)))
    };
    while commits.pop_if(|oldest| !failing.is_clean() && only_records(oldest)).is_some() {}

    // What was uncommitted, or has been squashed, is found by its lines.
    let mut here: Vec<_> = commits.iter().filter_map(present).collect();
    let is_whole = !commits.is_empty() && here.len() == commits.len();
    let start = if is_whole { &passing.commit } else { &failing.commit };
    let base = start.as_ref().and_then(|start| present(start).or_else(|| repository.fork(start, tip)));
    for edit in edits.iter().filter(|edit| !is_whole || passing.edit(&edit.path).is_some()).take(TRACED_FILES) {
        let is_there_already =
            |base: &CommitId| edit.is_in(repository.committed(base, &edit.path).as_ref(), repository);
        if !base.as_ref().is_some_and(is_there_already) {
            here.extend(repository.commit_with(edit, base.as_ref(), tip));
        }
    }
    here.sort_by_key(|commit| std::cmp::Reverse((repository.height(commit), commit.clone())));
    here.dedup();
    here.truncate(COMMITS);
    here
}

/// The branch that has a fix which this tree lacks, and the runs that show it.
pub fn fix_elsewhere(failure: &Failure, verdict: &Verdict, work: &Work) -> Option<(FixElsewhere, Turnaround)> {
    let repository = work.repository;
    let mut sightings: Vec<_> =
        failure.sightings.iter().copied().filter(|it| *it == verdict.shown || work.is_here(it.run)).collect();
    sightings.sort_by_cached_key(|it| (*it != verdict.shown, std::cmp::Reverse(work.recency(it.run))));
    let is_alike = |one, other| work.facts.failed(one).message == work.facts.failed(other).message;
    // An earlier run that put it in other words may have shown another breakage, which has been fixed here since.
    let is_current = |&&failing: &&Sighting| {
        is_alike(failing, verdict.shown) || repair::repairs_here(failure, failing, None, work).next().is_none()
    };
    let mut tried = std::collections::BTreeSet::new();
    let passes = sightings.iter().filter(is_current).flat_map(|&failing| repair::passes_after(failure, failing, work));
    passes
        .filter(|runs| tried.insert((&work.run(runs.passing).branch, &work.run(runs.passing).order.worktree)))
        .find_map(|runs| {
            // What that branch did while the test went on failing is no part of the fix.
            let is_between = |it: &&Sighting| {
                is_alike(**it, runs.failing)
                    && work.follows(runs.passing, it.run)
                    && work.follows(it.run, runs.failing.run)
            };
            let latest = failure.sightings.iter().filter(is_between).max_by_key(|it| work.recency(it.run));
            let runs = Turnaround { failing: latest.copied().unwrap_or(runs.failing), ..runs };
            let passing = work.run(runs.passing);
            let repair = Repair::new(runs, None, work);
            let has_fix = |(name, tip): &(String, CommitId)| {
                let content = Content::clean(Some(tip.clone()));
                let is_in = |repair: &Repair| {
                    let base = work.run(runs.failing.run).content.commit.as_ref();
                    repair.undone_in(&content).is_empty() && repository.has_arrived(&repair.edits(), base, &content)
                };
                (Some(name) != work.here.branch.as_ref() || Some(tip) != work.head())
                    && repair.as_ref().is_some_and(is_in)
            };
            let own = passing.branch.as_ref().and_then(|name| Some((name.clone(), repository.tip(name)?)));
            let is_of_no_use = |repair: &Repair| {
                repair.undone_in(&work.here.content).is_empty() && !is_alike(runs.failing, verdict.shown)
            };
            let is_here = |repair: &Repair| {
                repair.has_reached_here()
                    && ((work.has_commit_of(runs.passing) && passing.content.is_clean())
                        || repair.undone_in(&work.here.content).is_empty())
            };
            if repair.as_ref().is_some_and(|repair| is_of_no_use(repair) || is_here(repair)) {
                return None;
            }
            let descends = |(_, tip): &(String, CommitId)| repository.holds(Some(tip), passing.content.commit.as_ref());
            let others = || {
                repository
                    .branches()
                    .into_iter()
                    .take(BRANCHES)
                    .filter(|it| own.is_none() || descends(it))
                    .find(has_fix)
            };
            let found = match own.clone().filter(has_fix).or_else(others) {
                Some((branch, tip)) => FixElsewhere { branch, commits: commits(runs, Some(&tip), work) },
                // It is still uncommitted in another worktree, or in commits that haven't been fetched.
                None => {
                    let is_unfetched =
                        passing.content.commit.as_ref().is_some_and(|it| repository.height(it).is_none());
                    let is_in_hand = !work.is_in_this_worktree(runs.passing)
                        && !passing.content.is_clean()
                        && own.is_some_and(|(_, tip)| Some(tip) == passing.content.commit)
                        && repair.iter().flat_map(Repair::edits).all(|edit| {
                            repository.has_changed_in(&passing.order.worktree, &edit.path, edit.before.as_ref())
                        })
                        && !work
                            .facts
                            .after(runs.passing)
                            .any(|run| matches!(failure.outcome(run, runs.failing, work), Some(Outcome::Failed(_))));
                    let commits = work
                        .facts
                        .fix(runs.failing.run, runs.passing)
                        .map(|fix| fix.commits.clone())
                        .unwrap_or_default();
                    FixElsewhere { branch: passing.branch.clone().filter(|_| is_unfetched || is_in_hand)?, commits }
                }
            };
            Some((found, runs))
        })
}

/// The narrowest command that would settle it, and the run that it is built from, in whose folder it is to be run.
pub fn rerun(failure: &Failure, shown: Sighting, work: &Work) -> Option<(String, usize)> {
    let (facts, asked) = (work.facts, question(work.facts, shown));
    let test = failure.moved.as_ref().unwrap_or(facts.failed(shown));
    let was_run_here = |run: &Run| {
        run.is_local && run.source != Source::Log && run.command.as_ref().is_some_and(|it| !it.contains(MARK))
    };
    let narrowed = |step: &Step, run: &Run| {
        let (file, markers) = (test.source_file(), &|| None);
        let (project, suite, name) = (&test.project, &test.suite, test.name.as_deref());
        step.narrowed_to(Candidate { project, suite, name, file: file.as_deref(), folder: &run.cwd, markers })?
            .command()
    };
    let own = [shown].into_iter().chain(failure.sightings.iter().rev().copied());
    if let Some(it) =
        own.filter(|&it| answers(question(facts, it), asked, test)).find(|it| was_run_here(work.run(it.run)))
    {
        let (run, step) = (work.run(it.run), work.run(it.run).step_of(facts.failed(it)));
        return Some((narrowed(step, run).or_else(|| step.command()).or_else(|| run.command.clone())?, it.run));
    }
    // It was seen on another machine, whose commands aren't ours to offer. One of ours may ask the same.
    let theirs = work.run(shown.run);
    work.newest_first().filter(|&run| was_run_here(work.run(run)) && work.run(run).cwd == theirs.cwd).find_map(|run| {
        let mut steps = work.run(run).steps().iter().filter(|step| answers(&step.question, asked, test));
        let command = steps.find_map(|step| match step.tool == Some(&test.tool) && test.name.is_some() {
            true => narrowed(step, work.run(run)),
            false => step.command().filter(|_| step.is_same_as(theirs.step_of(test))),
        });
        Some((command?, run))
    })
}
