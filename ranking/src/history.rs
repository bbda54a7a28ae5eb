//! The repository, as the file scorers see it.

use foldhash::HashMap;

/// Any number that names one file through all its renames.
pub type FileId = i64;

/// How many of the newest commits tell how busy a file is.
pub const RECENT_COMMITS: u32 = 2000;

/// A larger commit is a sweep and counts for nothing, so its files needn't be loaded.
pub const MAX_COMMIT_SIZE: u32 = 100;

/// A file that exists now. No other is ever offered.
#[derive(Debug, Clone, Copy)]
pub struct File<'a> {
    pub id: FileId,
    /// From the repository's root, with `/` between folders.
    pub path: &'a str,
    /// How much of it is indexed as text: 0 for a binary. Only `locate` reads this.
    pub text_bytes: u64,
}

/// A commit that isn't a merge.
#[derive(Debug, Clone)]
pub struct Commit {
    /// How many commits are newer: 0 for HEAD. The weights were fitted with merges not counted.
    pub age: u32,
    /// How many files it changed, those since deleted included.
    pub size: u32,
    /// From [`crate::is_chore`]. Only `locate` reads this.
    pub chore: bool,
    /// What it changed, each once. Ids that no [`File`] has are ignored.
    pub files: Vec<FileId>,
}

impl Commit {
    /// 1 for the newest commit, halving every `half_life` commits.
    pub(crate) fn freshness(&self, half_life: f32) -> f32 {
        (-(self.age as f32) / half_life).exp2()
    }
}

/// Sums weights into a value for each file, in the order that the files were given.
pub(crate) struct Tally {
    indexes: HashMap<FileId, usize>,
    len: usize,
}

impl Tally {
    pub fn new(files: &[File<'_>]) -> Self {
        Self { indexes: files.iter().enumerate().map(|(index, file)| (file.id, index)).collect(), len: files.len() }
    }

    pub fn index(&self, id: FileId) -> Option<usize> {
        self.indexes.get(&id).copied()
    }

    /// Gives each group's weight to each of its files.
    pub fn sum<'a>(&self, groups: impl Iterator<Item = (&'a [FileId], f32)>) -> Vec<f32> {
        let mut sums = vec![0.0; self.len];
        for (files, weight) in groups {
            files.iter().filter_map(|&id| self.index(id)).for_each(|index| sums[index] += weight);
        }
        sums
    }

    /// Each file's share of the recent work, with commits counted by `weight`.
    pub fn activity(&self, commits: &[Commit], weight: impl Fn(&Commit) -> f32) -> Vec<f32> {
        let recent = commits.iter().filter(|commit| commit.age < RECENT_COMMITS);
        let sums = self.sum(recent.map(|commit| (commit.files.as_slice(), weight(commit))));
        divided(sums.iter().sum(), sums)
    }
}

/// Leaves zeros as they are when there is nothing to divide by.
pub(crate) fn divided(by: f32, mut values: Vec<f32>) -> Vec<f32> {
    if by > 0.0 {
        values.iter_mut().for_each(|value| *value /= by);
    }
    values
}
