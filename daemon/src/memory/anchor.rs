//! Finds a note's lines in a later version of their file.

use std::{
    ops::Range,
    time::{Duration, Instant},
};

use foldhash::HashMap;
use hookctl_capture::{
    paths::Lines,
    print::{BLANK, Print},
};
use serde::Serialize;
use similar::{
    DiffOp,
    algorithms::{Capture, Compact, Replace, patience},
};

/// The share of its lines that a file must keep for a note on all of it to hold.
pub const KEPT: f64 = 2.0 / 3.0;
const DIFF_TIME: Duration = Duration::from_millis(500);
/// How many neighbouring lines may speak for one of several places.
const CONTEXT: usize = 8;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum State {
    Current,
    Changed,
    Gone,
}

/// A file without its blank lines, which formatters add and remove at will.
struct Dense {
    hashes: Vec<u32>,
    /// Each line's number in the file.
    numbers: Vec<u32>,
    length: u32,
}

impl Dense {
    fn of(print: &Print) -> Self {
        let (numbers, hashes) = (1..).zip(print.0.iter().copied()).filter(|&(_, hash)| hash != BLANK).unzip();
        Self { hashes, numbers, length: print.0.len() as u32 }
    }

    fn within(&self, (first, last): Lines) -> Range<usize> {
        self.numbers.partition_point(|&number| number < first)..self.numbers.partition_point(|&number| number <= last)
    }

    fn places_of(&self, block: &[u32]) -> Vec<usize> {
        self.hashes.windows(block.len()).enumerate().filter(|(_, window)| *window == block).map(|(at, _)| at).collect()
    }

    /// The lines from dense `start` to before `end`, with up to so many of the blank lines on either side.
    fn lines(&self, start: usize, end: usize, (before, after): (u32, u32)) -> Lines {
        let floor = start.checked_sub(1).map_or(1, |previous| self.numbers[previous] + 1);
        let ceiling = self.numbers.get(end).map_or(self.length, |next| next - 1);
        (
            self.numbers[start].saturating_sub(before).max(floor),
            self.numbers[end - 1].saturating_add(after).min(ceiling),
        )
    }
}

/// The share of the old lines that are still there, in any order.
pub fn kept(old: &Print, new: &Print) -> f64 {
    let mut left: HashMap<u32, u32> = HashMap::default();
    new.0.iter().for_each(|&line| *left.entry(line).or_default() += 1);
    let (mut all, mut kept) = (0u32, 0u32);
    for line in old.0.iter().filter(|&&line| line != BLANK) {
        all += 1;
        if let Some(count) = left.get_mut(line).filter(|count| **count > 0) {
            (*count, kept) = (*count - 1, kept + 1);
        }
    }
    if all == 0 { 1.0 } else { f64::from(kept) / f64::from(all) }
}

/// Where the cited lines are now, and whether they, or with no lines the file, still read the same. Lines
/// that are deleted are nowhere.
pub fn follow(old: &Print, new: &Print, cited: Option<Lines>) -> (Option<Lines>, State) {
    match cited {
        _ if old == new || old.0.is_empty() => (cited, State::Current),
        None if kept(old, new) < KEPT => (None, State::Changed),
        None => (None, State::Current),
        Some(lines) => {
            let (old, new) = (Dense::of(old), Dense::of(new));
            let (now, state) = follow_lines(&old, &new, lines);
            (Some(now).filter(|_| state == State::Current || !is_deleted(&old, &new, lines, now)), state)
        }
    }
}

/// As [`follow`], if they still read the same. Where they are nowhere in the file, that takes no diff.
pub fn intact(old: &Print, new: &Print, cited: Option<Lines>) -> Option<Option<Lines>> {
    let is_missing = |lines| {
        let old = Dense::of(old);
        let block = &old.hashes[old.within(lines)];
        !block.is_empty() && Dense::of(new).places_of(block).is_empty()
    };
    let (lines, state) = (!cited.is_some_and(is_missing)).then(|| follow(old, new, cited))?;
    (state == State::Current).then_some(lines)
}

/// Whether the likeliest place holds only lines that the rest of the file accounts for.
fn is_deleted(old: &Dense, new: &Dense, cited: Lines, place: Lines) -> bool {
    let (cited, mut outside) = (old.within(cited), HashMap::<u32, i32>::default());
    let others = old.hashes.iter().enumerate().filter(|(at, _)| !cited.contains(at));
    others.for_each(|(_, &line)| *outside.entry(line).or_default() += 1);
    new.hashes.iter().for_each(|&line| *outside.entry(line).or_default() -= 1);
    !cited.is_empty() && new.hashes[new.within(place)].iter().all(|line| outside[line] >= 0)
}

/// Blank lines stay with the nearest line above, or failing that below. `next` is the dense index of that lower one.
fn follow_blank_lines(old: &Dense, new: &Dense, (first, last): Lines, next: usize) -> (Lines, State) {
    let beside = |at: usize| {
        let neighbour = *old.numbers.get(at)?;
        let ((now, _), state) = follow_lines(old, new, (neighbour, neighbour));
        let shifted = |line: u32| line.saturating_add(now).saturating_sub(neighbour).clamp(1, new.length);
        let lines = (shifted(first), shifted(last));
        let is_blank = !new.numbers.iter().any(|number| (lines.0..=lines.1).contains(number));
        Some((lines, if is_blank { state } else { State::Changed }))
    };
    let is_current = |place: &(Lines, State)| place.1 == State::Current;
    let above = next.checked_sub(1).and_then(beside);
    let best = above.filter(is_current).or_else(|| beside(next).filter(|below| above.is_none() || is_current(below)));
    best.or(above).unwrap_or(((first, last), State::Changed))
}

fn follow_lines(old: &Dense, new: &Dense, (first, last): Lines) -> (Lines, State) {
    let Range { start, end } = old.within((first, last));
    if old.hashes.is_empty() || new.hashes.is_empty() {
        return ((1, 1), State::Changed);
    }
    if start >= end {
        return follow_blank_lines(old, new, (first, last), start);
    }
    let block = &old.hashes[start..end];
    let margins = (old.numbers[start] - first, last - old.numbers[end - 1]);
    let found = |at: usize| (new.lines(at, at + block.len(), margins), State::Current);
    let places = new.places_of(block);
    if let [only] = places[..]
        && old.places_of(block).len() == 1
    {
        return found(only);
    }

    let now = align(&old.hashes, &new.hashes);
    // Of identical places, the one with the same neighbours is meant; where they don't tell, the diff does.
    let context = |at: usize, within: &[u32]| {
        let same = |(a, b): &(&u32, &u32)| a == b;
        old.hashes[..start].iter().rev().zip(within[..at].iter().rev()).take(CONTEXT).take_while(same).count()
            + old.hashes[end..].iter().zip(&within[at + block.len()..]).take(CONTEXT).take_while(same).count()
    };
    let is_aligned = |at: usize| (0..block.len()).any(|offset| now[start + offset] == Some(at + offset));
    // A place is no evidence if it resembles ours only as much as a twin in the old file already did.
    let twins = old.places_of(block).into_iter().filter(|&at| at != start).map(|at| context(at, &old.hashes)).max();
    let telling = |at: usize| Some(context(at, &new.hashes)).filter(|&lines| lines > twins.unwrap_or(0));
    let best = places.iter().map(|&at| (telling(at), is_aligned(at), at)).max();
    if let Some((lines, aligned, at)) = best
        && (aligned || lines > Some(1))
    {
        return found(at);
    }

    let above = now[..start].iter().rev().flatten().next().map_or(0, |at| at + 1);
    let below = now[end..].iter().flatten().next().copied().unwrap_or(new.hashes.len());
    let from = now[start].unwrap_or(above).min(new.hashes.len() - 1);
    let to = now[end - 1].map_or(below, |at| at + 1).max(from + 1);
    (new.lines(from, to, (0, 0)), State::Changed)
}

/// For each old line, its place among the new ones.
fn align(old: &[u32], new: &[u32]) -> Vec<Option<usize>> {
    let mut now = vec![None; old.len()];
    // `capture_diff` would do, but it takes the algorithm as a value and so compiles all six.
    let mut diff = Compact::new(Replace::new(Capture::new()), old, new);
    let Ok(()) =
        patience::diff_deadline(&mut diff, old, 0..old.len(), new, 0..new.len(), Some(Instant::now() + DIFF_TIME));
    for operation in diff.into_inner().into_inner().into_ops() {
        if let DiffOp::Equal { old_index, new_index, len } = operation {
            (0..len).for_each(|offset| now[old_index + offset] = Some(new_index + offset));
        }
    }
    now
}

#[cfg(test)]
mod tests {
    use super::*;

    /// One line a character; a dot is a blank line.
    fn print(lines: &str) -> Print {
        Print(lines.chars().map(|c| if c == '.' { BLANK } else { c.into() }).collect())
    }

    fn moved(old: &str, new: &str, lines: Lines) -> (Lines, State) {
        let (lines, state) = follow(&print(old), &print(new), Some(lines));
        (lines.unwrap(), state)
    }

    #[test]
    fn lines_are_followed_through_insertions_and_moves() {
        assert_eq!(moved("abcdef", "xyabcdef", (2, 3)), ((4, 5), State::Current));
        assert_eq!(moved("abcdefgh", "adefghbc", (2, 3)), ((7, 8), State::Current));
        assert_eq!(moved("a.bc.d", "xa.b.c.d", (2, 5)), ((3, 7), State::Current));
        assert_eq!(moved("a}b}c}", "x}a}b}c}", (4, 4)), ((6, 6), State::Current));
    }

    #[test]
    fn edited_lines_are_changed_and_a_twin_does_not_stand_in() {
        assert_eq!(moved("abcde", "xabYde", (2, 4)), ((3, 5), State::Changed));
        assert_eq!(moved("abcde", "abXcde", (2, 3)), ((2, 4), State::Changed));
        assert_eq!(moved("aRbcdRe", "aXbcdRe", (2, 2)), ((2, 2), State::Changed));
    }

    #[test]
    fn deleted_lines_are_nowhere() {
        for (old, new, lines) in [("abc", "", (2, 3)), ("abcde", "ade", (2, 3)), ("ab}cd}", "cd}", (1, 3))] {
            assert_eq!(follow(&print(old), &print(new), Some(lines)), (None, State::Changed), "{old}");
        }
    }

    #[test]
    fn blank_lines_are_never_current_on_text() {
        assert_eq!(moved("ab..c", "abX..c", (3, 4)), ((4, 5), State::Current));
        assert_eq!(moved("ab..c", "Xab..Yc", (3, 4)), ((4, 5), State::Current));
        assert_eq!(moved("a..b", "a.b", (3, 3)), ((2, 2), State::Current));
        assert_eq!(moved("a.b", "ab", (2, 2)), ((2, 2), State::Changed));
    }

    #[test]
    fn a_whole_file_changes_once_over_a_third_is_lost() {
        let state = |new| follow(&print("abcdefghi"), &print(new), None).1;
        assert_eq!(
            ["abcdefXYZ", "ihgfedcbaXYZXYZXYZXYZ", "abcde"].map(state),
            [State::Current, State::Current, State::Changed]
        );
    }

    #[test]
    fn current_lines_always_read_as_they_did() {
        let mut random = fastrand::Rng::with_seed(11);
        for _ in 0..5000 {
            let mut text = |length: usize| Print((0..random.usize(1..length)).map(|_| random.u32(0..5)).collect());
            let (old, new) = (text(14), text(14));
            let first = random.u32(1..=old.0.len() as u32);
            let cited = (first, random.u32(first..=old.0.len() as u32));
            let words = |print: &Print, (first, last): Lines| -> Vec<u32> {
                print
                    .0
                    .iter()
                    .take(last as usize)
                    .skip(first as usize - 1)
                    .copied()
                    .filter(|&line| line != BLANK)
                    .collect()
            };
            let (lines, state) = follow(&old, &new, Some(cited));
            assert!(lines.is_none_or(|(first, last)| 1 <= first && first <= last));
            if state == State::Current {
                assert_eq!(words(&new, lines.unwrap()), words(&old, cited), "{old:?} {new:?} {cited:?}");
            }
        }
    }
}
