//! A test's latest results in a row, for a person to look at. No verdict rests on it.

use std::cmp::Reverse;

use serde::Serialize;

use super::{Failure, Work, evidence};
use crate::memory::facts::{Facts, Sighting};

const RESULTS: usize = 40;
/// How many of the newest runs are asked whether they passed the test. Failing ones are known without asking.
const RUNS: usize = 200;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Mark {
    Failed,
    Passed,
    /// It failed, and passed when the runner tried again.
    Retried,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Cell {
    pub run: usize,
    pub mark: Mark,
    /// The last result on the same content was another.
    pub is_flip: bool,
}

/// The runs that are worth asking about any test, the newest first.
pub fn recent_runs(facts: &Facts) -> Vec<usize> {
    let mut runs = Vec::from_iter(0..facts.runs.len());
    runs.sort_unstable_by_key(|&run| Reverse((facts.runs[run].at, run)));
    runs.truncate(RUNS);
    runs
}

/// Oldest first. It holds the failing run that is `shown`, and the run that `fixed` it, however old those are.
pub fn of(failure: &Failure, shown: Sighting, fixed: Option<usize>, recent: &[usize], work: &Work) -> Vec<Cell> {
    let mark = |run: usize| match failure.sightings.binary_search_by_key(&run, |it| it.run) {
        Ok(at) => {
            Some((run, if work.facts.failed(failure.sightings[at]).retried { Mark::Retried } else { Mark::Failed }))
        }
        Err(_) => (failure.is_passed_by(run, shown, work) && evidence::has_run_it(run, failure, shown, work))
            .then_some((run, Mark::Passed)),
    };
    let mut marks = Vec::from_iter(recent.iter().copied().filter_map(mark).take(RESULTS));
    let failing = failure.sightings.iter().rev().map(|it| it.run).take(RESULTS);
    let older = Vec::from_iter(failing.filter(|run| !recent.contains(run)).take(RESULTS - marks.len()));
    marks.extend([shown.run].into_iter().chain(fixed).chain(older).filter_map(mark));
    marks.sort_by_key(|&(run, _)| (work.run(run).at, run));
    marks.dedup();
    let cell = |(at, &(run, mark)): (usize, &(usize, Mark))| {
        let is_same_content = |other: &&(usize, Mark)| work.run(other.0).content.is_exactly(&work.run(run).content);
        let before = marks[..at].iter().rfind(is_same_content);
        Cell { run, mark, is_flip: before.is_some_and(|it| (it.1 == Mark::Failed) != (mark == Mark::Failed)) }
    };
    marks.iter().enumerate().map(cell).collect()
}

#[cfg(test)]
mod tests {
    use super::{super::model::Model, *};

    /// `x` failed, `.` passed; in capitals, or `:`, where it flipped.
    fn drawn(model: &Model) -> String {
        let facts = model.facts();
        let cells = model.judge(&facts, 0, |failure, verdict, work| {
            of(failure, verdict.shown, verdict.fix.map(|fix| fix.passing), &recent_runs(&facts), work)
        });
        let letter = |cell: Cell| match (cell.mark, cell.is_flip) {
            (Mark::Failed, false) => 'x',
            (Mark::Failed, true) => 'X',
            (_, false) => '.',
            (_, true) => ':',
        };
        cells.unwrap().into_iter().map(letter).collect()
    }

    #[test]
    fn a_run_that_left_the_test_out_has_no_place_in_its_strip() {
        let mut model = Model::new();
        model.test().set(0, 1).test().run("pytest -q test_parts.py::test_part1", &[1], |_| ()).set(0, 0).test();
        assert_eq!(drawn(&model), ".x.");
    }

    #[test]
    fn only_another_result_on_the_same_content_is_a_flip() {
        let mut model = Model::new();
        let passing =
            |report: &mut hookctl_runners::Report| (report.failures, report.failed, report.passed) = (vec![], 0, 3);
        model.test().set(0, 1).test().run("pytest -q", &[0, 1, 2], passing).test().test();
        assert_eq!(drawn(&model), ".x:Xx");
    }

    #[test]
    fn a_long_run_of_passes_does_not_push_the_failure_out() {
        let mut model = Model::new();
        model.set(0, 1).test().set(0, 0);
        (0..RUNS + 5).for_each(|_| _ = model.test());
        let strip = drawn(&model);
        assert!(strip.starts_with("x.") && strip.len() <= RESULTS + 2, "{strip}");
    }
}
