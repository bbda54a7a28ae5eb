//! A change to one file, and which side of it another version of that file is on.
//!
//! An edit is known by its marks: the lines that only one side has, and the pairs of neighbouring lines that only one
//! side has, which show where lines were put in, taken out or reordered. Marks survive a rebase, a squash and further
//! edits nearby.

use std::{path::Path, sync::OnceLock};

use hookctl_capture::{
    RepoPath,
    blob::Version,
    print::{BLANK, Print},
};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::repository::Repository;

/// For each side. Hashes have no order that matters, so the lowest are a fair sample.
const MARKS: usize = 200;
/// Stands for an edit as a whole, which may have no other mark: it may be to white space, a mode or a binary file.
const WHOLE: u32 = BLANK;
const PROSE: [&str; 9] = ["md", "markdown", "mdx", "rst", "adoc", "txt", "log", "orig", "rej"];
/// How the names of files and folders start whose text a build or a test reads.
const READ_BY_TOOLS: [&str; 8] = ["cmakelists", "requirements", "constraints", "test", "spec", "fixture", "snap", "__"];

/// The hashes of a file's lines, for comparing.
#[derive(Debug, Default)]
pub struct Lines {
    /// Without blank lines, and between two that stand for the file's ends.
    in_order: Box<[u32]>,
    /// Each line and each pair of neighbours, sorted.
    all: Box<[u32]>,
}

fn pair(first: u32, second: u32) -> u32 {
    xxhash_rust::xxh3::xxh3_64(&(u64::from(first) << 32 | u64::from(second)).to_le_bytes()) as u32
}

impl Lines {
    pub fn of(print: &Print) -> Self {
        let lines = print.0.iter().copied().filter(|&line| line != BLANK);
        let in_order: Vec<_> = [BLANK].into_iter().chain(lines).chain([BLANK]).collect();
        let mut all: Vec<_> =
            in_order.array_windows().flat_map(|&[first, second]| [first, pair(first, second)]).collect();
        all.sort_unstable();
        all.dedup();
        Self { in_order: in_order.into(), all: all.into() }
    }

    pub fn bytes(&self) -> usize {
        (self.in_order.len() + self.all.len()) * 4
    }

    fn has(&self, mark: u32) -> bool {
        self.all.binary_search(&mark).is_ok()
    }

    fn marks_against(&self, other: &Self) -> Vec<u32> {
        let mark = |&[first, second]: &[u32; 2]| match other.has(second) {
            false => Some(second),
            true => Some(pair(first, second)).filter(|&pair| other.has(first) && !other.has(pair)),
        };
        let mut marks: Vec<_> = self.in_order.array_windows().filter_map(mark).collect();
        marks.sort_unstable();
        marks.dedup();
        marks.truncate(MARKS);
        marks
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Marks {
    pub old: Print,
    pub new: Print,
}

/// `None` on a side where there is no such file. This is a stored format.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Edit {
    pub path: RepoPath,
    pub before: Option<Version>,
    pub after: Option<Version>,
    /// Most questions are settled by the two versions alone, so the files are read only when one isn't.
    #[serde(default, serialize_with = "write_marks", deserialize_with = "read_marks")]
    marks: OnceLock<Marks>,
}

fn write_marks<S: Serializer>(marks: &OnceLock<Marks>, serializer: S) -> Result<S::Ok, S::Error> {
    marks.get().serialize(serializer)
}

fn read_marks<'de, D: Deserializer<'de>>(deserializer: D) -> Result<OnceLock<Marks>, D::Error> {
    Ok(Option::<Marks>::deserialize(deserializer)?.map(OnceLock::from).unwrap_or_default())
}

impl Edit {
    pub fn new(path: RepoPath, before: Option<Version>, after: Option<Version>) -> Self {
        Self { path, before, after, marks: OnceLock::new() }
    }

    #[must_use]
    pub fn with_marks(self, marks: Marks) -> Self {
        Self { marks: marks.into(), ..self }
    }

    /// `None` while either side can't be read.
    pub fn marks(&self, repository: &dyn Repository) -> Option<&Marks> {
        if let Some(marks) = self.marks.get() {
            return Some(marks);
        }
        let read = |side: &Option<Version>| match side {
            Some(version) => repository.lines(&self.path, version),
            None => Some(Lines::of(&Print::default()).into()),
        };
        let (before, after) = (read(&self.before)?, read(&self.after)?);
        let only_in = |side: &Option<Version>, own: &Lines, other| {
            Print(if side.is_some() { own.marks_against(other) } else { Vec::new() })
        };
        let marks = Marks { old: only_in(&self.before, &before, &after), new: only_in(&self.after, &after, &before) };
        Some(self.marks.get_or_init(|| marks))
    }

    /// The old marks that `file` has, and how many of the new ones.
    fn found_in(&self, file: &Version, repository: &dyn Repository) -> Option<(&Marks, Vec<u32>, usize)> {
        let (marks, lines) = (self.marks(repository)?, repository.lines(&self.path, file)?);
        let old = marks.old.0.iter().copied().filter(|&mark| lines.has(mark)).collect();
        Some((marks, old, marks.new.0.iter().filter(|&&mark| lines.has(mark)).count()))
    }

    /// Whether `file` has most of the edit.
    pub fn is_in(&self, file: Option<&Version>, repository: &dyn Repository) -> bool {
        let has_most =
            |file| self.found_in(file, repository).is_some_and(|(marks, _, new)| new * 2 > marks.new.0.len());
        file == self.after.as_ref() || (file != self.before.as_ref() && file.is_some_and(has_most))
    }

    /// Whether `file`, which is known to have had the edit, is anything but back on the old side of it.
    pub fn remains_in(&self, file: Option<&Version>, repository: &dyn Repository) -> bool {
        let has_some = |file| {
            self.before.is_none()
                || self
                    .found_in(file, repository)
                    .is_none_or(|(marks, old, new)| new > 0 || old.len() < marks.old.0.len())
        };
        file == self.after.as_ref() || (file != self.before.as_ref() && file.is_some_and(has_some))
    }

    /// The parts of the edit that are undone in `file`: what it had taken out is back.
    pub fn undone_in(&self, file: Option<&Version>, repository: &dyn Repository) -> Vec<u32> {
        match file {
            _ if file == self.after.as_ref() => Vec::new(),
            _ if file == self.before.as_ref() => {
                self.marks(repository).iter().flat_map(|marks| &marks.old.0).copied().chain([WHOLE]).collect()
            }
            Some(file) => self.found_in(file, repository).map(|(_, old, _)| old).unwrap_or_default(),
            None => Vec::new(),
        }
    }

    /// How many parts [`Self::undone_in`] can find.
    pub fn parts(&self, repository: &dyn Repository) -> usize {
        self.marks(repository).map_or(0, |marks| marks.old.0.len()).max(1)
    }

    /// Whether `file` has any line that the edit put in.
    pub fn shows_in(&self, file: Option<&Version>, repository: &dyn Repository) -> bool {
        let has_any = |file| self.found_in(file, repository).is_some_and(|(.., new)| new > 0);
        file == self.after.as_ref() || (file != self.before.as_ref() && file.is_some_and(has_any))
    }
}

/// Notes, manuals and leftovers seldom change a test's result.
pub fn is_prose(path: &str) -> bool {
    let path = path.to_lowercase();
    Path::new(&path).extension().is_some_and(|extension| PROSE.iter().any(|prose| extension == *prose))
        && !path.split('/').any(|name| READ_BY_TOOLS.iter().any(|start| name.starts_with(start)))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::memory::verdict::model::Model;

    /// Each word is a line. Gives whether each file has the edit, keeps some of it, and has undone some.
    fn sides<const N: usize>(before: &str, after: &str, files: [&str; N]) -> [(bool, bool, bool); N] {
        let model = Model::default();
        let version = |text: &str| Some(model.blob(&text.replace(' ', "\n")));
        let edit = Edit::new("a.py".into(), version(before), version(after));
        files.map(version).map(|file| {
            let file = file.as_ref();
            (edit.is_in(file, &model), edit.remains_in(file, &model), !edit.undone_in(file, &model).is_empty())
        })
    }

    const KEPT: (bool, bool, bool) = (true, true, false);
    const EDITED_FURTHER: (bool, bool, bool) = (false, true, false);
    const UNDONE: (bool, bool, bool) = (false, false, true);

    #[test]
    fn a_further_edit_is_not_an_undoing() {
        let files = ["top a new b", "a newer b", "a old b", "top A old B"];
        assert_eq!(sides("a old b", "a new b", files), [KEPT, EDITED_FURTHER, UNDONE, UNDONE]);
    }

    #[test]
    fn lines_that_are_only_put_in_taken_out_or_moved_leave_marks() {
        assert_eq!(sides("a b", "a guard b", ["a guard b c", "a check b", "a b c"]), [KEPT, EDITED_FURTHER, UNDONE]);
        assert_eq!(sides("a bug b", "a b", ["a b c", "a bug b c"]), [KEPT, UNDONE]);
        assert_eq!(sides("x a b y", "x b a y", ["x b a y z", "x a b y z"]), [KEPT, UNDONE]);
        assert_eq!(sides("a none b none", "a some b none", ["z a some b none", "z a none b none"]), [KEPT, UNDONE]);
    }

    #[test]
    fn text_that_tools_read_is_not_prose() {
        assert_eq!(["README.md", "docs/api.rst", "NOTES.TXT", "out.log"].map(is_prose), [true; 4]);
        assert_eq!(["a.py", "CMakeLists.txt", "requirements/dev.txt", "tests/data/a.md"].map(is_prose), [false; 4]);
    }
}
