//! `git_blame`.

use std::{
    ffi::{OsStr, OsString},
    fs::File,
    io::{BufRead, BufReader, Cursor},
};

use hookctl_capture::paths::{self, Content, Lines};
use hookctl_wire::{Error, Result, op, text::count};

use super::{
    answer::{Answer, GitAnswer},
    git_log::commit_line,
    git_state::skipped_filters,
    recall,
    view::View,
};
use crate::{
    git::blame::Blame,
    page::{Pager, Pieces},
};

/// A file up to this size is read once, so that its text and the cache key agree.
const HELD_BYTES: u64 = 8 * 1024 * 1024;

pub fn blame(view: &View, asked: &op::Blame) -> Result<Answer> {
    let (path, lines) = paths::resolve_with_lines(view.look.root(), &view.cwd, &asked.file)?;
    let range = paths::lines(asked.start, asked.end)?.or(lines);
    let lines = range.unwrap_or((1, u32::MAX));
    let (commit, name) = (view.commit(asked.revision.as_deref())?, view.look.spelling(&path)?);
    let kind = view.look.root().join(&name).symlink_metadata().map(|metadata| metadata.file_type());
    if asked.revision.is_none() && kind.is_ok_and(|kind| !kind.is_file() && !kind.is_symlink()) {
        return Err(
            Error::invalid(format!("{:?} is not a file", asked.file)).hint("Name a file; `git_log` takes folders.")
        );
    }
    // A file that is deleted, or outside a sparse checkout, is shown as HEAD has it.
    let content = asked
        .revision
        .is_none()
        .then(|| paths::read(view.look.root(), &name, HELD_BYTES))
        .filter(|it| *it != Content::Missing);
    let (digest, files) = match &content {
        Some(Content::Bytes(bytes)) => (Some(hookctl_capture::digest(bytes)), None),
        Some(_) => (None, Some(&view.files()?.version)),
        None => (None, None),
    };
    let in_work_tree = content.is_some();
    let page = view.paged(("blame", &commit, &path, lines, digest), files, |pager| {
        let blame = view.daemon.blamer.blame(&view.look, &name, &commit, in_work_tree, range)?;
        if lines.0 > blame.lines().max(1) {
            return Err(Error::invalid(format!(
                "{path} has {}, so there is no line {}",
                count(blame.lines(), "line"),
                lines.0
            ))
            .hint("Lower `start`, or leave it out."));
        }
        write(&blame, &mut text_of(view, &name, &commit, content)?, &path, lines, pager)
    })?;
    if !in_work_tree && view.look.head()?.commit.as_ref() != Some(&commit) {
        // Notes are placed in the work tree, whose lines are not this commit's.
        return Ok(Answer::Git(GitAnswer { page, ..GitAnswer::default() }));
    }
    let remarks = skipped_filters(&view.shallow_guard()?).filter(|_| in_work_tree).into_iter().collect();
    Ok(recall::with_memory(
        view,
        GitAnswer { page, remarks, folder: view.folder().filter(|_| in_work_tree), ..GitAnswer::default() },
    ))
}

fn text_of(view: &View, name: &OsStr, commit: &str, content: Option<Content>) -> Result<Box<dyn BufRead>> {
    Ok(match content {
        Some(Content::Bytes(bytes)) => Box::new(Cursor::new(bytes)),
        Some(_) => Box::new(BufReader::new(File::open(view.look.root().join(name))?)),
        None => {
            let object: OsString = [format!("{commit}:").as_ref(), name].into_iter().collect();
            Box::new(BufReader::new(view.look.git.start(["cat-file".into(), "blob".into(), object])?))
        }
    })
}

fn write(blame: &Blame, text: &mut impl BufRead, path: &str, (first, last): Lines, pager: &mut Pager) -> Result<()> {
    if paths::is_binary(text.fill_buf()?) {
        return Err(Error::invalid(format!("{path} is a binary file")).hint("`git_log` with `path` gives its history."));
    }
    if blame.runs.is_empty() {
        pager.line("The file is empty.");
    }
    let (mut number, mut runs, mut author, mut ended) = (0, blame.runs.iter().peekable(), "", true);
    for piece in Pieces::new(text) {
        let piece = piece?;
        number += u32::from(piece.starts_line);
        while runs.next_if(|run| run.first + run.count <= number).is_some() {}
        let Some(run) = runs.peek().filter(|_| number <= last && !pager.is_full()) else { break };
        if number < first {
            continue;
        }
        if run.commit.hash != author {
            author = &run.commit.hash;
            pager.heading(commit_line(&run.commit));
        }
        let label = if piece.starts_line { format!("{number}: ") } else { String::new() };
        pager.write(&(label + &piece.text.replace("\r\n", "\n")));
        pager.mark(path, (number, number));
        ended = piece.text.ends_with('\n');
    }
    if !ended {
        pager.line("");
    }
    Ok(())
}
