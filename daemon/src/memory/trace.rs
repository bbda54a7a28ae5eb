//! Hashes of a few lines that a branch's work added. By them, a clone that never had its commits knows the work once
//! it has been squashed. This is a stored format.

use std::collections::{BTreeMap, HashSet};

use hookctl_capture::{
    CommitId, RepoPath,
    print::{BLANK, Print},
};
use serde::{Deserialize, Serialize};

pub const FILES: usize = 8;
pub const LINES: usize = 8;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Trace {
    /// Where the work left the trunk.
    pub base: CommitId,
    pub added: BTreeMap<RepoPath, Print>,
}

/// A sample of the lines that only `after` has. Taking the lowest hashes spreads it over the file.
pub fn added(before: &Print, after: &Print) -> Print {
    let old: HashSet<_> = before.0.iter().chain([&BLANK]).collect();
    let mut new = Vec::from_iter(after.0.iter().filter(|line| !old.contains(line)).copied());
    new.sort_unstable();
    new.dedup();
    new.truncate(LINES);
    Print(new)
}

impl Trace {
    /// Whether most of the lines are in these files, which are in the order of `added`. Later commits of the branch
    /// change some.
    pub fn is_in<'a>(&self, files: impl IntoIterator<Item = Option<&'a Print>>) -> bool {
        let found = |(lines, file): (&Print, Option<&Print>)| {
            lines.0.iter().filter(|line| file.is_some_and(|file| file.0.contains(line))).count()
        };
        let found: usize = self.added.values().zip(files).map(found).sum();
        found * 2 > self.added.values().map(|lines| lines.0.len()).sum()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn work_is_known_by_most_of_its_new_lines() {
        let [before, after] = ["a\nb\n", "a\n\nx\ny\nb\nz\n"].map(|text| Print::of(text.as_bytes()));
        let trace = Trace { base: "c".into(), added: [("f".into(), added(&before, &after))].into() };
        let is_in = |text: &str| trace.is_in([Some(&Print::of(text.as_bytes()))]);
        assert_eq!(["x\ny\nz", "a\nx\nz\nq", "a\nb\nx", "a\nb"].map(is_in), [true, true, false, false]);
        assert!(!trace.is_in([None]));
    }
}
