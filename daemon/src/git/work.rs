//! A branch's work as a set of changed lines, which survives a squash, a rebase and a cherry-pick alike.

use std::{
    collections::HashSet,
    io::{BufRead, BufReader},
};

use hookctl_capture::git::{Git, literal, text};
use hookctl_wire::Result;

use crate::cache::Key;

/// The share of a branch's changed lines that must have arrived. Resolving a conflict alters a few.
const ARRIVED: f64 = 0.8;
const LINES: usize = 50_000;
const PATHS: usize = 200;
const GAINED_COMMITS: usize = 100;

/// Digests of added and removed lines, each with its file.
pub type Work = HashSet<Key>;

pub enum Landing {
    With(String),
    /// It can't have arrived until one of these lines has.
    Lacks(Vec<Key>),
}

/// The commit in `base..head` with which the work of `commit`, on a branch that ran from `base` to `end`, arrived.
pub fn landing(git: &Git, base: &str, commit: &str, end: &str, head: &str) -> Result<Landing> {
    let (work, paths) = changed_lines(git, &["diff", &format!("{base}...{end}")], &[], |_, _| false)?;
    let lacks = |arrived: &Work| {
        let enough_to_block = (work.len() as f64 * (1.0 - ARRIVED)) as usize + 2;
        Landing::Lacks(work.difference(arrived).take(enough_to_block).copied().collect())
    };
    if work.is_empty() || base == head {
        return Ok(lacks(&Work::new()));
    }
    // A small last commit must not pass for landed because the large ones before it did.
    let own = &changed_lines(git, &["show", "--no-show-signature", "--format=", commit], &[], |_, _| false)?.0 & &work;
    let share = |part: &Work, arrived: &Work| part.intersection(arrived).count() as f64 / part.len() as f64;
    let log =
        ["log", "--reverse", "--no-merges", "--full-history", "-300", "--format=commit %H", &format!("{base}..{head}")];
    let mut landed = None;
    let (arrived, _) = changed_lines(git, &log, &paths, |arrived, last| {
        landed = (share(&work, arrived) >= ARRIVED && (own.is_empty() || share(&own, arrived) >= 0.5))
            .then(|| last.to_owned());
        landed.is_some()
    })?;
    Ok(landed.map_or_else(|| lacks(&arrived), Landing::With))
}

/// The lines that the commits in `old..new` changed; `None` if they are many.
pub fn gained(git: &Git, old: &str, new: &str) -> Result<Option<Work>> {
    let (log, mut commits) = (["log", "--no-merges", "--format=commit %H", &format!("{old}..{new}")], 0);
    let is_many = |lines: &Work, commits| commits > GAINED_COMMITS || lines.len() >= LINES;
    let (lines, _) = changed_lines(git, &log, &[], |lines, _| {
        commits += 1;
        is_many(lines, commits)
    })?;
    Ok((!is_many(&lines, commits)).then_some(lines))
}

/// Reads the patches that a git command prints. After each commit's, `is_enough` sees all lines so far and its hash.
fn changed_lines(
    git: &Git,
    command: &[&str],
    paths: &[String],
    mut is_enough: impl FnMut(&Work, &str) -> bool,
) -> Result<(Work, Vec<String>)> {
    let flags = "--patch -U0 --full-index --no-renames --no-ext-diff --no-textconv --no-prefix --no-color --submodule=short --diff-algorithm=myers --";
    let words = command.iter().copied().chain(flags.split(' ')).map(Into::into);
    let mut output = BufReader::new(git.start(words.chain(paths.iter().filter(|_| paths.len() < PATHS).map(literal)))?);
    let (mut work, mut seen) = (Work::new(), Vec::new());
    let (mut commit, mut file, mut blob, mut in_header) = (String::new(), Key::of(()), Key::of(()), false);
    for line in (&mut output).split(b'\n') {
        let line = line?;
        match &line[..] {
            [b'@', ..] => in_header = false,
            [b'+' | b'-', rest @ ..] if !in_header && !rest.trim_ascii().is_empty() && work.len() < LINES => {
                work.insert(Key::of((file, line[0], rest.trim_ascii())));
            }
            header if header.starts_with(b"diff --git ") => {
                (file, in_header) = (Key::of(header), true);
                // Without renames, the name is there twice.
                let names = &header[b"diff --git ".len()..];
                let name = text(&names[..names.len() / 2]);
                seen.extend((seen.len() < PATHS && seen.last() != Some(&name)).then_some(name));
            }
            // What has no lines is known by its new content or mode.
            index if index.starts_with(b"index ") => blob = Key::of(index.rsplit(|&byte| byte == b'.').next()),
            binary if binary.starts_with(b"Binary files ") => work.extend([Key::of((file, blob))]),
            mode if mode.starts_with(b"new ") || mode.starts_with(b"deleted ") => work.extend([Key::of((file, mode))]),
            other => {
                if let Some(next) = other.strip_prefix(b"commit ")
                    && is_enough(&work, &std::mem::replace(&mut commit, text(next)))
                {
                    return Ok((work, seen));
                }
            }
        }
    }
    output.into_inner().finish()?;
    is_enough(&work, &commit);
    Ok((work, seen))
}
