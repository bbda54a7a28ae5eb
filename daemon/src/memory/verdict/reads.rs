//! What a verdict has read of the things that change as someone works. While none of those changes, it stands.

use std::{
    cell::{OnceCell, RefCell},
    sync::Arc,
};

use hookctl_capture::CommitId;

use crate::memory::content::Content;

/// A hash of the thing's name. Two things that share one only cause needless work.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Read(u32);

impl Read {
    /// Something that isn't followed, and so always counts as changed.
    pub const ANYTHING: Self = Self(0);
    /// What the runs on exactly this content say.
    pub const EXACT_RUNS: Self = Self(1);
    /// That no later run was found.
    pub const NEXT_RUN: Self = Self(2);
    /// That git lacks some commit.
    pub const MISSING: Self = Self(3);

    fn named(kind: u64, name: Option<&str>) -> Self {
        Self(xxhash_rust::xxh3::xxh3_64_with_seed(name.unwrap_or_default().as_bytes(), kind) as u32)
    }

    /// A file and its history, here or on any branch.
    pub fn file(path: &str) -> Self {
        Self::named(0, Some(path))
    }

    /// Whether this is the content here, and which runs are on it.
    pub fn content(content: &Content) -> impl Iterator<Item = Self> {
        content.names().map(|name| Self::named(1, Some(name)))
    }

    /// Who has it or what became of it, where it forks from HEAD, and which runs are on it or on lower ones.
    pub fn commit(commit: Option<&CommitId>) -> Self {
        Self::named(2, commit.map(CommitId::as_str))
    }

    /// Whether it exists, and whether it is the one here.
    pub fn branch(name: Option<&str>) -> Self {
        Self::named(3, name)
    }

    /// The runs on it, short of the last.
    pub fn runs_on(branch: &Option<String>) -> Self {
        Self::named(4, branch.as_deref())
    }

    /// That no later run was found on it.
    pub fn next_run_on(branch: &Option<String>) -> Self {
        Self::named(5, branch.as_deref())
    }
}

/// Sorted.
pub type Reads = Arc<[Read]>;

/// A value that is worked out once, with what that read.
pub type Memo<T> = OnceCell<(T, Reads)>;

#[derive(Default)]
pub struct Log(RefCell<Option<Vec<Read>>>);

impl Log {
    pub fn note(&self, reads: impl IntoIterator<Item = Read>) {
        if let Some(log) = &mut *self.0.borrow_mut() {
            log.extend(reads);
        }
    }

    /// Notes `read` if `items` are gone through to their end.
    pub fn at_end<T>(&self, items: impl Iterator<Item = T>, read: Read) -> impl Iterator<Item = T> {
        items.chain(std::iter::from_fn(move || {
            self.note([read]);
            None
        }))
    }

    /// Gives what `act` reads, which isn't noted for the caller.
    pub fn collect<T>(&self, act: impl FnOnce() -> T) -> (T, Reads) {
        let outer = self.0.replace(Some(Vec::new()));
        let value = act();
        let mut reads = self.0.replace(outer).unwrap_or_default();
        reads.sort_unstable();
        reads.dedup();
        (value, if reads.is_empty() { Reads::default() } else { reads.into() })
    }

    /// Whoever uses the value has read all that it did.
    pub fn once<'m, T>(&self, memo: &'m Memo<T>, find: impl FnOnce() -> T) -> &'m T {
        let (value, reads) = memo.get_or_init(|| self.collect(find));
        self.note(reads.iter().copied());
        value
    }
}
