//! A change to one file, and how much of it another version of that file holds.

use std::{collections::HashSet, path::Path};

use hookctl_capture::print::{BLANK, Print};

const PROSE: [&str; 9] = ["md", "markdown", "mdx", "rst", "adoc", "txt", "log", "orig", "rej"];
/// How the names of files and folders start whose text a build or a test reads.
const READ_BY_TOOLS: [&str; 8] = ["cmakelists", "requirements", "constraints", "test", "spec", "fixture", "snap", "__"];

pub struct Edit {
    pub path: String,
    pub change: Change,
}

pub enum Change {
    Lines(Lines),
    /// The new digest, for what lines can't tell: a deletion, a binary file, white space or an order.
    Content(Option<String>),
}

pub struct Lines {
    added: Vec<u32>,
    removed: Vec<u32>,
}

fn set(print: &Print) -> HashSet<u32> {
    print.0.iter().copied().filter(|&line| line != BLANK).collect()
}

impl Lines {
    pub fn between(before: &Print, after: &Print) -> Option<Self> {
        let (old, new) = (set(before), set(after));
        (old != new).then(|| Self { added: Vec::from_iter(&new - &old), removed: Vec::from_iter(&old - &new) })
    }

    /// The share of the additions and removals that have been made there too.
    pub fn share_in(&self, print: &Print) -> f64 {
        let there = set(print);
        let added = self.added.iter().filter(|line| there.contains(line));
        let removed = self.removed.iter().filter(|line| !there.contains(line));
        added.chain(removed).count() as f64 / (self.added.len() + self.removed.len()) as f64
    }
}

impl Edit {
    pub fn bytes(&self) -> usize {
        let lines = if let Change::Lines(lines) = &self.change { lines.added.len() + lines.removed.len() } else { 0 };
        size_of::<Self>() + self.path.len() + lines * 4
    }

    /// Notes, manuals and leftovers seldom change a test's result.
    pub fn is_prose(&self) -> bool {
        let path = self.path.to_lowercase();
        Path::new(&path).extension().is_some_and(|extension| PROSE.iter().any(|prose| extension == *prose))
            && !path.split('/').any(|name| READ_BY_TOOLS.iter().any(|start| name.starts_with(start)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn additions_and_removals_count_alike() {
        let print = |text: &str| Print::of(text.replace(' ', "\n").as_bytes());
        let lines = Lines::between(&print("a old"), &print("a new one two")).unwrap();
        let shares = ["a old", "a old one", "a other", "two one new"].map(|text| lines.share_in(&print(text)));
        assert_eq!(shares, [0.0, 0.25, 0.25, 1.0]);
        assert!(Lines::between(&print("a b"), &print("b  a")).is_none());
    }

    #[test]
    fn text_that_tools_read_is_not_prose() {
        let is_prose = |path: &str| Edit { path: path.into(), change: Change::Content(None) }.is_prose();
        assert_eq!(["README.md", "docs/api.rst", "NOTES.TXT", "out.log"].map(is_prose), [true; 4]);
        assert_eq!(["a.py", "CMakeLists.txt", "requirements/dev.txt", "tests/data/a.md"].map(is_prose), [false; 4]);
    }
}
