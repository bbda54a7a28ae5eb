//! Reads `git log`.

use std::{
    ffi::OsString,
    io::{BufRead, BufReader},
};

use hookctl_capture::git::{Git, text};
use hookctl_wire::{Error, Result};

use super::{field, next_field, refs::Range};

const PLAIN: [&str; 9] = [
    "log",
    "-z",
    "--no-show-signature",
    "--no-notes",
    "--no-decorate",
    "--no-ext-diff",
    "--no-textconv",
    "--no-relative",
    "-O/dev/null",
];

/// A commit as one line of an answer shows it.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Summary {
    pub hash: String,
    pub author: String,
    /// RFC 3339, in the author's own time zone.
    pub date: String,
    pub subject: String,
}

/// Runs `git log` with these further arguments, until `visit` returns false.
pub fn summaries(
    git: &Git,
    arguments: Vec<OsString>,
    input: String,
    mut visit: impl FnMut(Summary) -> bool,
) -> Result<()> {
    let plain = PLAIN.into_iter().chain(["--no-patch", "--format=%H%x00%aN%x00%aI%x00%s"]).map(OsString::from);
    let mut output = BufReader::new(git.feed(plain.chain(arguments), input.into_bytes())?);
    while let Some(hash) = next_field(&mut output)? {
        // `-L` leaves a separator where the patch would have been.
        let hash = text(hash.trim_ascii());
        if hash.is_empty() {
            continue;
        }
        let mut next = || field(&mut output).map(|bytes| text(&bytes));
        if !visit(Summary { hash, author: next()?, date: next()?, subject: next()? }) {
            return Ok(());
        }
    }
    output.into_inner().finish()
}

pub fn collect<A: Into<OsString>>(
    git: &Git,
    arguments: impl IntoIterator<Item = A>,
    input: String,
) -> Result<Vec<Summary>> {
    let mut found = Vec::new();
    summaries(git, arguments.into_iter().map(Into::into).collect(), input, |summary| {
        found.push(summary);
        true
    })?;
    Ok(found)
}

/// A commit with all that the index keeps of it.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Commit {
    pub hash: String,
    pub parents: Vec<String>,
    /// `Name <address>`, before any mailmap.
    pub author: String,
    pub date: String,
    pub committed: i64,
    pub subject: String,
    pub message: String,
    /// Empty for a merge.
    pub changes: Vec<Change>,
}

#[derive(Debug, PartialEq, Eq)]
pub struct Change {
    pub path: String,
    pub renamed_from: Option<String>,
}

const WHOLE: &str = "--format=%H%x00%P%x00%an <%ae>%x00%aI%x00%ct%x00%s%x00%B";

pub fn commit(git: &Git, hash: &str) -> Result<Commit> {
    let format = WHOLE.replace("%an <%ae>", "%aN <%aE>");
    let output = git.output(PLAIN.into_iter().chain([&format, "-1", hash, "--"]))?;
    Commits(output.as_slice()).next().unwrap_or_else(|| Err(Error::failed(format!("git printed nothing for {hash}"))))
}

/// Streams a range with its changed files, parents before their children. A partial clone lacks the blobs that it
/// would take to recognise a file that was renamed and edited at once.
pub fn history(git: &Git, range: &Range, is_partial: bool, mut visit: impl FnMut(Commit) -> Result<()>) -> Result<()> {
    let renames = if is_partial { "-M100%" } else { "-M" };
    let arguments = [
        WHOLE,
        "--raw",
        "--no-abbrev",
        "--root",
        renames,
        "-l1000",
        "--ignore-submodules=none",
        "--reverse",
        "--topo-order",
        "--stdin",
    ];
    // Small windows and caches cut git's memory for this walk to a quarter.
    let git = git
        .clone()
        .with("core.packedGitLimit", "128m")
        .with("core.packedGitWindowSize", "8m")
        .with("core.deltaBaseCacheLimit", "48m");
    let input: String = range.arguments().map(|revision| revision + "\n").collect();
    let mut commits =
        Commits(BufReader::with_capacity(64 * 1024, git.feed(PLAIN.into_iter().chain(arguments), input.into_bytes())?));
    let mut last = None;
    for commit in &mut commits {
        // A commit's files are known to be all there only once the next one begins, or git has ended well.
        last.replace(commit?).map_or(Ok(()), &mut visit)?;
    }
    commits.0.into_inner().finish()?;
    last.map_or(Ok(()), visit)
}

pub struct Commits<R>(pub R);

impl<R: BufRead> Commits<R> {
    fn read(&mut self) -> Result<Option<Commit>> {
        let output = &mut self.0;
        let Some(hash) = next_field(output)? else { return Ok(None) };
        let mut next = || field(output).map(|bytes| text(&bytes));
        let mut commit = Commit {
            hash: text(&hash),
            parents: next()?.split_whitespace().map(str::to_owned).collect(),
            author: next()?,
            date: next()?,
            committed: next()?.parse().unwrap_or(0),
            subject: next()?,
            message: next()?,
            changes: Vec::new(),
        };
        while matches!(output.fill_buf()?.first(), Some(b'\n' | b':')) {
            let status = field(output)?;
            let is_rename = status.rsplit(|&byte| byte == b' ').next().is_some_and(|letter| letter.starts_with(b"R"));
            let renamed_from = is_rename.then(|| field(output)).transpose()?.map(|path| text(&path));
            commit.changes.push(Change { path: text(&field(output)?), renamed_from });
        }
        Ok(Some(commit))
    }
}

impl<R: BufRead> Iterator for Commits<R> {
    type Item = Result<Commit>;

    fn next(&mut self) -> Option<Self::Item> {
        self.read().transpose()
    }
}
