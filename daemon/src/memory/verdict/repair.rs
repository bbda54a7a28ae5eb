//! The edits that made a test pass, and whether the asking tree still has them.

use std::{collections::BTreeSet, path::Path, sync::Arc};

use hookctl_capture::RepoPath;
use hookctl_runners::source::has_word;

use super::{failure::Failure, reads::Read, work::Work};
use crate::memory::{
    content::Content,
    edit::{Edit, is_prose},
    facts::Sighting,
};

/// Files that change a test's result by being there.
const LOADED_UNASKED: [&str; 2] = ["conftest", "__init__"];

/// A failing run, and a later one that passed the test.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Turnaround {
    pub failing: Sighting,
    pub passing: usize,
}

/// Nobody knows which of the edits between two runs made the difference, so each is taken to have.
pub struct Repair<'a> {
    work: &'a Work<'a>,
    pub runs: Turnaround,
    all: Arc<Vec<Edit>>,
    /// Places in `all`.
    suspects: Vec<usize>,
    /// The passing run's uncommitted edits.
    uncommitted: Arc<Vec<Edit>>,
}

/// Parts of a repair, each with its file.
type Parts = BTreeSet<(RepoPath, u32)>;

impl Turnaround {
    pub fn edits(self, work: &Work) -> Option<Arc<Vec<Edit>>> {
        let kept = work.facts.fix(self.failing.run, self.passing).and_then(|fix| fix.edits.clone());
        kept.or_else(|| {
            work.repository.differences(&work.run(self.failing.run).content, &work.run(self.passing).content)
        })
    }
}

impl<'a> Repair<'a> {
    /// `within` are the files of a repair that ended a later failing run. An edit elsewhere had been tried by then.
    pub fn new(runs: Turnaround, within: Option<&[RepoPath]>, work: &'a Work<'a>) -> Option<Self> {
        let (all, failed) = (runs.edits(work)?, work.facts.failed(runs.failing));
        let is_named = |path: &RepoPath| {
            let stem = Path::new(path.as_str()).file_stem().and_then(|stem| stem.to_str()).unwrap_or_default();
            failed.file.as_ref() == Some(path) || LOADED_UNASKED.contains(&stem) || has_word(&failed.message, stem)
        };
        let is_untracked = |path: &RepoPath, run| work.run(run).content.edit(path).is_some_and(|it| it.untracked);
        // Prose and scratch files come and go, so they are suspected only where nothing else is.
        let is_likely = |Edit { path, before, after, .. }: &Edit| {
            let is_scratch = (before.is_none() && is_untracked(path, runs.passing))
                || (after.is_none() && is_untracked(path, runs.failing.run));
            (!is_scratch && !is_prose(path)) || is_named(path)
        };
        let among = |is_it: &dyn Fn(&Edit) -> bool| Vec::from_iter((0..all.len()).filter(|&at| is_it(&all[at])));
        let suspects = match within {
            Some(files) => among(&|edit| files.contains(&edit.path)),
            None => Some(among(&is_likely)).filter(|likely| !likely.is_empty()).unwrap_or_else(|| among(&|_| true)),
        };
        work.log.note(suspects.iter().map(|&at| Read::file(&all[at].path)));
        let passing = &work.run(runs.passing).content;
        let has_own_edits = !passing.is_clean() && work.has_commit_of(runs.passing);
        let uncommitted =
            has_own_edits.then(|| work.repository.differences(&Content::clean(passing.commit.clone()), passing));
        Some(Self { work, runs, all, suspects, uncommitted: uncommitted.flatten().unwrap_or_default() })
    }

    pub fn edits(&self) -> Vec<&Edit> {
        self.suspects.iter().map(|&at| &self.all[at]).collect()
    }

    pub fn files(&self) -> Vec<RepoPath> {
        self.suspects.iter().map(|&at| self.all[at].path.clone()).collect()
    }

    /// Discarding a repair may lead back to a commit that was broken in another way than the failing run saw.
    pub fn undone_in(&self, content: &Content) -> Parts {
        let (repository, mut parts) = (self.work.repository, Parts::new());
        for edit in self.edits() {
            let moved = || {
                self.work.log.note([Read::ANYTHING]);
                let base = self.work.run(self.runs.passing).content.commit.as_ref();
                repository.file(content, &repository.renamed(&edit.path, base)?)
            };
            let file = repository.file(content, &edit.path).or_else(|| edit.after.as_ref().and_then(|_| moved()));
            let own = self.uncommitted.iter().filter(|own| own.path == edit.path && own.before != edit.before);
            let undone = [edit].into_iter().chain(own).flat_map(|edit| edit.undone_in(file.as_ref(), repository));
            parts.extend(undone.map(|mark| (edit.path.clone(), mark)));
        }
        parts
    }

    /// Whether the passing run's work, or at least the repair, has ever been here.
    pub fn has_reached_here(&self) -> bool {
        let (work, Turnaround { failing, passing }) = (self.work, self.runs);
        let (edits, base) = (self.edits(), work.base(failing.run));
        (work.has_commit_of(passing) && (work.run(passing).content.is_clean() || work.is_continued(passing)))
            || work.repository.has_arrived(&edits, base, &work.here.content)
            || work.head().is_some_and(|head| work.repository.landing(&edits, base, head).is_some())
            || work.is_here(passing)
    }

    fn is_mostly(&self, parts: &Parts) -> bool {
        parts.len() * 2 >= self.edits().iter().map(|edit| edit.parts(self.work.repository)).sum()
    }
}

/// The passes that follow a failing run, the oldest work first.
pub fn passes_after<'a>(failure: &'a Failure, failing: Sighting, work: &'a Work) -> impl Iterator<Item = Turnaround> {
    work.following(failing.run, move |run| failure.is_passed_by(run, failing, work))
        .map(move |passing| Turnaround { failing, passing })
}

/// The repairs of a failing run that have been here, the oldest first.
pub fn repairs_here<'a>(
    failure: &'a Failure,
    failing: Sighting,
    within: Option<&'a [RepoPath]>,
    work: &'a Work<'a>,
) -> impl Iterator<Item = Repair<'a>> {
    // Of a branch that isn't in HEAD's history, its first pass has the least work and its last is what was squashed.
    let mut tried = BTreeSet::new();
    passes_after(failure, failing, work).filter_map(move |runs| {
        let branch = &work.run(runs.passing).branch;
        let is_worth_trying = work.has_commit_of(runs.passing)
            || work.is_own(runs.passing)
            || tried.insert(branch)
            || work.is_last_of_its_branch(runs.passing);
        is_worth_trying.then(|| Repair::new(runs, within, work)).flatten().filter(Repair::has_reached_here)
    })
}

/// The repair by which a failing run is fixed here.
pub fn in_force<'a>(
    failure: &'a Failure,
    failing: Sighting,
    within: Option<&'a [RepoPath]>,
    work: &'a Work<'a>,
) -> Option<Repair<'a>> {
    let mut lapsed: Option<(Repair, Parts)> = None;
    for repair in repairs_here(failure, failing, within, work) {
        if let Some((earlier, undone)) = lapsed.take() {
            // A later pass that lacked the same parts shows that they aren't what made it pass.
            let lacked = earlier.undone_in(&work.run(repair.runs.passing).content);
            if !undone.is_subset(&lacked) {
                lapsed = Some((earlier, undone));
                continue;
            }
            if !earlier.is_mostly(&lacked) {
                return Some(earlier);
            }
        }
        match repair.undone_in(&work.here.content) {
            undone if undone.is_empty() => return Some(repair),
            undone => lapsed = Some((repair, undone)),
        }
    }
    None
}
