//! Whether a test's result has nothing to do with the content.

use super::{
    failure::{Failure, Outcome},
    reads::Read,
    work::Work,
};
use crate::memory::facts::Sighting;

const FLIPS_TO_FLAKY: u32 = 2;
pub const PASSES_TO_CLEAR: usize = 10;

/// The runs that make it flaky, among `sightings` of one question and the runs on their contents. Empty if it isn't.
pub fn evidence(failure: &Failure, sightings: &[Sighting], work: &Work) -> Vec<usize> {
    // The run at which the result flipped, the run before it on that content, and how many flips that counts for.
    let mut flips: Vec<(usize, usize, u32)> = Vec::new();
    for &sighting in sightings {
        let (run, failed) = (sighting.run, work.facts.failed(sighting));
        let own = failed.earlier_flips + if failed.retried { FLIPS_TO_FLAKY } else { 0 };
        flips.extend((own > 0).then_some((run, run, own)));
        if !failed.retried {
            work.log.note(Read::content(&work.run(run).content));
            let same = work.facts.on(&work.run(run).content);
            let passing = |next: Option<(usize, Outcome)>| next.filter(|it| it.1 == Outcome::Passed).map(|it| it.0);
            let said = |&other: &usize| Some((other, failure.outcome(other, sighting, work)?));
            let before = same.iter().rev().filter(|&&other| work.run(run).comes_after(work.run(other))).find_map(said);
            let after = same.iter().filter(|&&other| work.run(other).comes_after(work.run(run))).find_map(said);
            flips.extend(passing(before).map(|before| (run, before, 1)));
            flips.extend(passing(after).map(|after| (after, run, 1)));
        }
    }
    let is_flaky = |flips: &[(usize, usize, u32)]| flips.iter().map(|flip| flip.2).sum::<u32>() >= FLIPS_TO_FLAKY;
    if is_flaky(&flips) {
        flips.retain(|&(at, ..)| !is_cleared(failure, at, sightings[0], work));
    }
    flips.iter().filter(|_| is_flaky(&flips)).flat_map(|&(at, before, _)| [before, at]).collect()
}

/// Whether it has passed ten times in a row from that run on: in its worktree, and then on later work in any other.
fn is_cleared(failure: &Failure, from: usize, asked: Sighting, work: &Work) -> bool {
    let is_foreign = |run: usize| work.run(run).order.worktree != work.run(from).order.worktree;
    let later = [from].into_iter().chain(work.after(from)).chain(work.following(from, is_foreign));
    let is_first_try = |run: usize| failure.sightings.binary_search_by_key(&run, |it| it.run).is_err();
    let mut in_a_row = 0;
    later.filter(|&run| failure.outcome(run, asked, work).is_some()).any(|run| {
        in_a_row = if is_first_try(run) { in_a_row + 1 } else { 0 };
        in_a_row == PASSES_TO_CLEAR
    })
}
