//! `git_diff`, `git_diff_refs` and `git_show`.

use std::io::{BufRead, BufReader};

use hookctl_capture::{
    git::{Git, literal},
    paths,
};
use hookctl_wire::{
    Error, Result,
    op::{Diff, DiffRefs, Show},
    platform,
    text::clean,
};

use super::{
    answer::{Answer, GitAnswer},
    git_log::commit_line,
    git_state::skipped_filters,
    recall,
    view::View,
};
use crate::{
    git::{
        log::{self, Summary},
        patch::Patch,
        short,
    },
    page::{Pager, Pieces},
};

pub fn diff(view: &View, diff: &Diff) -> Result<Answer> {
    let path = view.narrowing(diff.path.as_deref())?;
    let is_unborn = view.look.head()?.commit.is_none() && diff.target.as_deref().is_none_or(|target| target == "HEAD");
    if diff.target.as_ref().is_some_and(|target| target.contains("..") && !target.contains([' ', ':'])) {
        return Err(Error::invalid("`target` is one commit, not a range").hint("`git_diff_refs` compares two refs."));
    }
    let target = if is_unborn { None } else { Some(view.commit(diff.target.as_deref())?) };
    let files = if diff.staged { None } else { Some(&view.files()?.version) };
    let guard = view.look.guard()?;
    let page = view.paged(("diff", &target, diff.merge_base, &path), files, |pager| {
        let base = match &target {
            Some(target) if diff.merge_base => fork_point(view, target, &view.commit(None)?)?,
            Some(target) => target.clone(),
            None => empty_tree(view)?,
        };
        let sides = diff.staged.then(|| "--cached".to_owned()).into_iter().chain([base]).collect();
        let with_untracked = !diff.staged && !view.files()?.status.untracked.is_empty();
        write_patch(view, &guard.git, sides, path.as_deref(), with_untracked, pager)
    })?;
    let remarks = skipped_filters(&guard).filter(|_| !diff.staged).into_iter().collect();
    Ok(recall::with_memory(view, GitAnswer { page, remarks, folder: view.folder(), ..GitAnswer::default() }))
}

pub fn diff_refs(view: &View, refs: &DiffRefs) -> Result<Answer> {
    let (base, head) = (view.commit(Some(&refs.base))?, view.commit(refs.head.as_deref())?);
    let path = view.narrowing(refs.path.as_deref())?;
    let page = view.paged(("diff refs", &base, &head, &path), None, |pager| {
        let sides = vec![fork_point(view, &base, &head)?, head.clone()];
        write_patch(view, &view.shallow_guard()?.git, sides, path.as_deref(), false, pager)
    })?;
    Ok(Answer::Git(GitAnswer { page, ..GitAnswer::default() }))
}

pub fn show(view: &View, show: &Show) -> Result<Answer> {
    let typed = show.revision.as_deref().unwrap_or("HEAD");
    let page = match split_off_path(typed) {
        Some((revision, path)) => {
            let (commit, path) = (view.commit(Some(revision))?, view.path(path)?);
            view.paged(("file", &commit, &path), None, |pager| write_file(view, &commit, &path, pager))?
        }
        None => {
            let (commit, path) = (view.commit(Some(typed))?, view.narrowing(show.path.as_deref())?);
            view.paged(("show", &commit, &path), None, |pager| write_commit(view, &commit, path.as_deref(), pager))?
        }
    };
    Ok(Answer::Git(GitAnswer { page, ..GitAnswer::default() }))
}

/// Splits `REV:PATH`. A colon within braces, or one that begins `:/text`, belongs to the revision.
fn split_off_path(typed: &str) -> Option<(&str, &str)> {
    let mut depth = 0;
    let colon = typed.find(|c| {
        depth += i32::from(c == '{') - i32::from(c == '}');
        c == ':' && depth == 0
    });
    colon.filter(|&at| at > 0).map(|at| (&typed[..at], &typed[at + 1..]))
}

fn fork_point(view: &View, base: &str, head: &str) -> Result<String> {
    view.look.git.answer(["merge-base", base, head])?.ok_or_else(|| {
        Error::invalid(format!("{} and {} have no common ancestor here", short(base), short(head))).hint(
            "Their histories are unrelated, or this clone is too shallow; compare with `git_diff` and no `merge_base`.",
        )
    })
}

pub fn empty_tree(view: &View) -> Result<String> {
    let hash = view.look.git.output(["hash-object", "-t", "tree", platform::NULL_DEVICE])?;
    Ok(hookctl_capture::git::text(hash.trim_ascii()))
}

fn is_in(git: &Git, commit: &str, path: &str) -> Result<bool> {
    Ok(!git.output(["ls-tree".into(), commit.into(), "--".into(), literal(path)])?.is_empty())
}

fn write_patch(
    view: &View,
    git: &Git,
    sides: Vec<String>,
    path: Option<&str>,
    with_untracked: bool,
    pager: &mut Pager,
) -> Result<()> {
    let spelling = path.map(|path| view.look.spelling(path)).transpose()?;
    let last = sides.last().cloned().unwrap_or_default();
    if (Patch { git, sides, path: spelling.as_deref(), with_untracked }).write(pager)? {
        return Ok(());
    }
    if let Some(path) = path
        && !is_in(git, &last, path)?
    {
        view.check_known(path)?;
    }
    pager.line("No changes.");
    Ok(())
}

fn write_commit(view: &View, hash: &str, path: Option<&str>, pager: &mut Pager) -> Result<()> {
    let commit = log::commit(&view.look.git, hash)?;
    let author = commit.author.rsplit_once(" <").map_or(&*commit.author, |(name, _)| name).to_owned();
    pager.line(commit_line(&Summary {
        hash: commit.hash.clone(),
        author,
        date: commit.date.clone(),
        subject: commit.subject,
    }));
    pager.line(clean(&format!("Commit {} by {} at {}", commit.hash, commit.author, commit.date)));
    if commit.parents.len() > 1 {
        let parents: Vec<_> = commit.parents.iter().map(|parent| short(parent)).collect();
        pager.line(format!("Merge of {}; the patch is against the first.", parents.join(" ")));
    }
    pager.line("");
    if let Some((_, body)) = commit.message.trim().replace("\r\n", "\n").split_once("\n\n") {
        body.lines().for_each(|line| pager.line(format!("    {}", clean(line))));
        pager.line("");
    }
    let parent = commit.parents.first().cloned().map_or_else(|| empty_tree(view), Ok)?;
    write_patch(view, &view.shallow_guard()?.git, vec![parent, commit.hash], path, false, pager)
}

fn write_file(view: &View, commit: &str, path: &str, pager: &mut Pager) -> Result<()> {
    let git = &view.look.git;
    let object: std::ffi::OsString = [format!("{commit}:").into(), view.look.spelling(path)?].into_iter().collect();
    let kind = git.attempt(["cat-file".into(), "-t".into(), object.clone()])?;
    let output = match kind.stdout.trim_ascii() {
        b"blob" => git.start(["cat-file".into(), "blob".into(), object])?,
        b"tree" => git.start(["ls-tree".into(), "--name-only".into(), object])?,
        _ if is_in(git, commit, path)? => return Err(Git::complaint(&kind.stderr)),
        _ => {
            return Err(Error::invalid(format!("{path:?} is not in {}", short(commit)))
                .hint("`REV:FOLDER` lists what a folder holds."));
        }
    };
    let mut output = BufReader::with_capacity(64 * 1024, output);
    if paths::is_binary(output.fill_buf()?) {
        pager.line(format!("{} is a binary file.", clean(path)));
        return Ok(());
    }
    for piece in Pieces::new(&mut output) {
        pager.write(&piece?.text);
        if pager.is_full() {
            return Ok(());
        }
    }
    output.into_inner().finish()
}
