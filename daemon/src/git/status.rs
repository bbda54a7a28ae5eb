//! Reads `git status`.

use std::{
    collections::{BTreeMap, BTreeSet},
    ffi::OsString,
    io::{BufRead, BufReader},
};

use hookctl_capture::git::{Git, Layout, text};
use hookctl_wire::Result;

use super::{field, next_field, quote};

/// Paths are bytes, as git has them, and sort as git sorts them. A folder's path ends with a slash.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Status {
    /// `main...origin/main [ahead 1]`
    pub branch: String,
    pub changes: BTreeMap<Vec<u8>, Change>,
    pub untracked: BTreeSet<Vec<u8>>,
    /// Only folders that an ignore rule names and that hold no tracked file.
    pub ignored_folders: BTreeSet<Vec<u8>>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Change {
    pub index: u8,
    pub work: u8,
    pub renamed_from: Option<Vec<u8>>,
}

impl Change {
    pub fn is_conflict(&self) -> bool {
        matches!([self.index, self.work], [b'U', _] | [_, b'U'] | [b'A', b'A'] | [b'D', b'D'])
    }
}

impl Status {
    pub fn read<A: Into<OsString>>(git: &Git, arguments: impl IntoIterator<Item = A>) -> Result<Self> {
        let fixed = ["status", "--short", "-z"].map(OsString::from);
        let mut output = BufReader::new(git.start(fixed.into_iter().chain(arguments.into_iter().map(Into::into)))?);
        let status = Self::parse(&mut output)?;
        output.into_inner().finish()?;
        Ok(status)
    }

    pub fn parse(output: &mut impl BufRead) -> Result<Self> {
        let mut status = Self::default();
        while let Some(record) = next_field(output)? {
            match &record[..] {
                [b'#', b'#', b' ', branch @ ..] => status.branch = text(branch),
                [b'?', b'?', b' ', path @ ..] => drop(status.untracked.insert(path.to_vec())),
                [b'!', b'!', b' ', path @ ..] => {
                    status.ignored_folders.extend(path.ends_with(b"/").then(|| path.to_vec()))
                }
                &[index, work, b' ', ref path @ ..] => {
                    let has_source = [index, work].iter().any(|letter| b"RC".contains(letter));
                    let renamed_from = has_source.then(|| field(output)).transpose()?;
                    status.changes.insert(path.to_vec(), Change { index, work, renamed_from });
                }
                _ => {}
            }
        }
        Ok(status)
    }

    /// Whether the path is listed as untracked, itself or through a folder above it.
    pub fn is_untracked(&self, path: &[u8]) -> bool {
        self.untracked.contains(path) || folders_above(path).any(|folder| self.untracked.contains(folder))
    }

    /// The lines of `git status --short` for tracked files.
    pub fn change_lines(&self) -> impl Iterator<Item = String> {
        self.changes.iter().map(|(path, change)| {
            let source =
                change.renamed_from.as_ref().map_or(String::new(), |from| format!("{} -> ", quote::word(&text(from))));
            format!("{}{} {source}{}", change.index as char, change.work as char, quote::word(&text(path)))
        })
    }

    pub fn untracked_lines(&self) -> impl Iterator<Item = String> {
        self.untracked.iter().map(|path| format!("?? {}", quote::word(&text(path))))
    }

    pub fn paths(&self) -> impl Iterator<Item = String> {
        self.changes.keys().chain(&self.untracked).map(|path| text(path.strip_suffix(b"/").unwrap_or(path)))
    }
}

/// `a/` and `a/b/` for `a/b/c`.
pub fn folders_above(path: &[u8]) -> impl Iterator<Item = &[u8]> {
    memchr::memchr_iter(b'/', path).map(|slash| &path[..=slash])
}

/// What git has started and not finished.
pub fn in_progress(layout: &Layout, git: &Git) -> Result<Vec<String>> {
    let has = |name: &str| layout.git_dir.join(name).exists();
    // With reftable these two are refs, not files.
    let has_ref = |name| {
        Ok::<_, hookctl_wire::Error>(
            has(name) || (has("reftable") && git.answer(["show-ref", "--verify", name])?.is_some()),
        )
    };
    let next_pick = std::fs::read_to_string(layout.git_dir.join("sequencer/todo")).unwrap_or_default();
    let mut operations = Vec::new();
    if has("rebase-apply/applying") {
        operations.push("git am".to_owned());
    } else if layout.rebase_folder().is_some() {
        operations.push(layout.branch_being_rebased().map_or("rebase".into(), |branch| format!("rebase of {branch}")));
    }
    let others = [
        ("merge", has("MERGE_HEAD")),
        ("cherry-pick", has_ref("CHERRY_PICK_HEAD")? || next_pick.starts_with("pick")),
        ("revert", has_ref("REVERT_HEAD")? || next_pick.starts_with("revert")),
        ("bisect", has("BISECT_LOG")),
    ];
    operations.extend(others.into_iter().filter(|(_, going)| *going).map(|(name, _)| name.to_owned()));
    Ok(operations)
}
