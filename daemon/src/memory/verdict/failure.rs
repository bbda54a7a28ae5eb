//! One test or error, with every run that has shown it.

use hookctl_capture::{FailureId, RepoPath};
use hookctl_runners::Question;

use super::outcome;
use super::work::Work;
use crate::memory::{
    facts::{Facts, Remark, Sighting},
    run::Failed,
};

#[derive(Debug, Clone)]
pub struct Failure {
    /// One for each name that its file has had, the oldest first.
    pub ids: Vec<FailureId>,
    pub sightings: Vec<Sighting>,
    /// As a run would name it here, where its file has been renamed or some run left that out.
    pub moved: Option<Failed>,
    /// Under each of its names.
    pub(super) signatures: Vec<u64>,
}

/// What one run says of one test.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Outcome {
    Failed(Sighting),
    Passed,
}

/// Every failure. `renamed` gives the name that a file of a run has in the asking tree, where that is another.
pub fn failures(facts: &Facts, mut renamed: impl FnMut(&RepoPath, usize) -> Option<RepoPath>) -> Vec<Failure> {
    let mut found = std::collections::BTreeMap::<FailureId, Failure>::new();
    for (id, sightings) in &facts.sightings {
        let last = sightings[sightings.len() - 1];
        let failed = facts.failed(last);
        let path = failed.source_file().and_then(|file| renamed(&file, last.run));
        let moved = path.map(|path| failed.moved(&path, &facts.runs[last.run].cwd));
        let signatures = [failed].into_iter().chain(&moved).map(Failed::signature).collect();
        let present = moved.as_ref().map_or(id, |moved| &moved.id).clone();
        let mut failure = Failure { ids: vec![id.clone()], sightings: sightings.clone(), moved, signatures };
        if let Some(other) = found.remove(&present) {
            failure.join(other, facts);
        }
        found.insert(present, failure);
    }
    // Output with a part cut out may have lost the line that names a test's suite.
    let latest = |failure: &Failure| facts.failed(failure.sightings[failure.sightings.len() - 1]);
    let is_placed = |failed: &Failed| failed.name.is_none() || failed.file.is_some() || !failed.suite.is_empty();
    let (mut placed, unplaced): (Vec<_>, Vec<_>) = found.into_values().partition(|it| is_placed(latest(it)));
    let mut alone = Vec::new();
    for failure in unplaced {
        let Failed { tool, name, .. } = latest(&failure);
        let mut namesakes = placed.iter_mut().filter(|it| latest(it).tool == *tool && latest(it).name == *name);
        match (namesakes.next(), namesakes.next()) {
            (Some(known), None) => {
                known.moved = known.moved.take().or_else(|| Some(latest(known).clone()));
                known.join(failure, facts);
            }
            _ => alone.push(failure),
        }
    }
    // The failures of one file ask about the same few others, which are then read once.
    placed.extend(alone);
    placed.sort_by_cached_key(|failure| &latest(failure).file);
    placed
}

impl Failure {
    fn join(&mut self, other: Self, facts: &Facts) {
        self.ids.extend(other.ids);
        self.ids.sort_by_key(|id| facts.sightings[id][0]);
        self.sightings.extend(other.sightings);
        self.sightings.sort();
        self.signatures.extend(other.signatures);
        self.moved = self.moved.take().or(other.moved);
    }

    pub fn remarks<'a>(&'a self, facts: &'a Facts) -> impl Iterator<Item = &'a Remark> {
        self.ids.iter().flat_map(|id| facts.remarks_on(id))
    }

    /// Every id that it is known by, the one to show first.
    pub fn known_ids<'a>(&'a self, facts: &'a Facts) -> impl Iterator<Item = &'a FailureId> {
        let kept = self.remarks(facts).filter_map(|remark| if let Remark::Id(id) = remark { Some(id) } else { None });
        kept.chain(&self.ids)
    }

    /// What someone said in marking this run's failure as dealt with.
    pub fn resolution<'a>(&'a self, sighting: Sighting, facts: &'a Facts) -> Option<&'a str> {
        let messages = self.remarks(facts).filter_map(|remark| match remark {
            Remark::Resolved { runs, message } if runs.contains(&facts.runs[sighting.run].id) => Some(message.as_str()),
            _ => None,
        });
        messages.max()
    }

    /// Its sightings, apart for each question that has shown it.
    pub(super) fn by_question(&self, facts: &Facts) -> Vec<Vec<Sighting>> {
        let mut groups: Vec<Vec<Sighting>> = Vec::new();
        for &sighting in &self.sightings {
            match groups.iter_mut().find(|group| is_same_question(facts, group[0], sighting)) {
                Some(group) => group.push(sighting),
                None => groups.push(vec![sighting]),
            }
        }
        groups
    }

    /// What a run says of it, in answer to the question that `asked` failed.
    pub fn outcome(&self, run: usize, asked: Sighting, work: &Work) -> Option<Outcome> {
        match self.sightings.binary_search_by_key(&run, |it| it.run).map(|at| self.sightings[at]) {
            Ok(own) if !is_same_question(work.facts, own, asked) => None,
            Ok(own) if work.facts.failed(own).retried => Some(Outcome::Passed),
            Ok(own) => Some(Outcome::Failed(own)),
            Err(_) => {
                // A run may say more once its commit has been fetched.
                work.recency(run);
                outcome::passes(run, self, asked, work.facts, work.repository).then_some(Outcome::Passed)
            }
        }
    }

    pub(super) fn is_passed_by(&self, run: usize, asked: Sighting, work: &Work) -> bool {
        self.outcome(run, asked, work) == Some(Outcome::Passed)
    }

    /// What runs on one content say between them: each worktree's last word, and of those, a failure.
    pub(super) fn last_word(&self, runs: &[usize], asked: Sighting, work: &Work) -> Option<(usize, Outcome)> {
        let mut words: Vec<(usize, Outcome)> = Vec::new();
        for &run in runs.iter().rev() {
            let is_outdated = words.iter().any(|&(later, _)| work.run(later).comes_after(work.run(run)));
            let is_dealt_with = |outcome: &Outcome| matches!(outcome, &Outcome::Failed(it) if self.resolution(it, work.facts).is_some());
            let outcome = (!is_outdated).then(|| self.outcome(run, asked, work)).flatten();
            words.extend(outcome.filter(|outcome| !is_dealt_with(outcome)).map(|outcome| (run, outcome)));
        }
        words.into_iter().max_by_key(|&(run, outcome)| (outcome != Outcome::Passed, work.is_in_this_worktree(run), run))
    }
}

pub(super) fn question(facts: &Facts, sighting: Sighting) -> &Question {
    &facts.runs[sighting.run].step_of(facts.failed(sighting)).question
}

fn is_same_question(facts: &Facts, one: Sighting, other: Sighting) -> bool {
    outcome::answers(question(facts, one), question(facts, other), facts.failed(one))
}
