//! Git's index, as far as telling an edit from it takes: 16 bytes for a file.

use hookctl_capture::ObjectId;
use xxhash_rust::xxh3::xxh3_64;

use crate::git::status::folders_above;

/// How the empty blob's id starts, in SHA-1 and SHA-256. A file added with `git add -N` is listed with it.
const EMPTY: [&[u8]; 2] = [b"e69de29bb2d1d6", b"473a0f4c3be8a9"];

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Entry {
    /// A regular file that git compares with the work tree, and the start of its blob's id.
    File([u8; 7]),
    /// A link, a submodule, a conflict, an empty file, or one that git has been told not to look at.
    Special,
    /// It holds a tracked file.
    Folder,
}

impl Entry {
    pub fn of_blob(blob: &ObjectId) -> Self {
        Self::of_hex(blob.as_bytes())
    }

    fn of_hex(id: &[u8]) -> Self {
        let mut start = [0; 7];
        hex::decode_to_slice(id.get(..14).unwrap_or_default(), &mut start).map_or(Self::Special, |()| Self::File(start))
    }
}

/// By the hash of the path.
#[derive(Default)]
pub struct Staged {
    entries: Vec<(u64, Entry)>,
    last_path: Vec<u8>,
}

impl Staged {
    /// Takes the lines of `git ls-files --stage -v` in their order.
    pub fn add(&mut self, line: &[u8]) {
        let Some(tab) = memchr::memchr(b'\t', line) else { return };
        let (about, path) = (&line[..tab], &line[tab + 1..]);
        let is_plain =
            about.starts_with(b"H 100") && about.ends_with(b" 0") && !EMPTY.iter().any(|id| about[9..].starts_with(id));
        self.entries.push((xxh3_64(path), if is_plain { Entry::of_hex(&about[9..]) } else { Entry::Special }));
        let new = folders_above(path).filter(|folder| !self.last_path.starts_with(folder));
        self.entries.extend(new.map(|folder| (xxh3_64(&folder[..folder.len() - 1]), Entry::Folder)));
        path.clone_into(&mut self.last_path);
    }

    #[must_use]
    pub fn finished(mut self) -> Self {
        self.entries.sort_unstable();
        self.entries.shrink_to_fit();
        self
    }

    pub fn get(&self, path: &[u8]) -> Option<Entry> {
        let at = self.entries.binary_search_by_key(&xxh3_64(path), |(hash, _)| *hash).ok()?;
        Some(self.entries[at].1)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_file_that_git_looks_at_has_a_blob() {
        let (blob, mut staged) = (ObjectId::from("ab".repeat(20)), Staged::default());
        for (about, path) in [("H 100644", "a/b/c"), ("h 100644", "a/b/d"), ("S 100755", "a/e"), ("H 120000", "f")] {
            staged.add(format!("{about} {blob} 0\t{path}").as_bytes());
        }
        let staged = staged.finished();
        let [file, special, folder] = [Entry::of_blob(&blob), Entry::Special, Entry::Folder].map(Some);
        assert_eq!(
            ["a/b/c", "a/b/d", "a/e", "f", "a", "a/b", "a/x"].map(|path| staged.get(path.as_bytes())),
            [file, special, special, special, folder, folder, None]
        );
    }
}
