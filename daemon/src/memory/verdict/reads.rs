//! What a verdict has read of the things that change as someone works. While none of those changes, it stands.

use std::{
    cell::{OnceCell, RefCell},
    sync::Arc,
};

use crate::memory::content::Content;

/// A hash of the thing's name. Two things that share one only cause needless work.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Read(u32);

impl Read {
    /// Something that isn't followed, and so always counts as changed.
    pub const ANYTHING: Self = Self(0);
    /// What the runs on exactly this content say.
    pub const EXACT_RUNS: Self = Self(1);
    /// The place among the runs that the next one here will take.
    pub const NEXT_RUN: Self = Self(2);
    /// Which commit this branch is at.
    pub const TIP: Self = Self(3);

    /// A file here, and its history up to HEAD.
    pub fn file(path: &str) -> Self {
        Self(xxhash_rust::xxh3::xxh3_64(path.as_bytes()) as u32)
    }

    /// Whether this is the content here, and which runs are on it.
    pub fn content(content: &Content) -> impl Iterator<Item = Self> {
        content.names().map(Self::file)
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

    /// Gives what `act` reads, which isn't noted for the caller.
    pub fn apart<T>(&self, act: impl FnOnce() -> T) -> (T, Reads) {
        let outer = self.0.replace(Some(Vec::new()));
        let value = act();
        let mut reads = self.0.replace(outer).unwrap_or_default();
        reads.sort_unstable();
        reads.dedup();
        (value, if reads.is_empty() { Reads::default() } else { reads.into() })
    }

    /// Whoever uses the value has read all that it did.
    pub fn once<'m, T>(&self, memo: &'m Memo<T>, find: impl FnOnce() -> T) -> &'m T {
        let (value, reads) = memo.get_or_init(|| self.apart(find));
        self.note(reads.iter().copied());
        value
    }
}
