//! `git_diff` and `git_diff_refs`.

use hookctl_capture::git::{Git, literal};
use hookctl_wire::{
    Error, Result,
    op::{Diff, DiffRefs},
    platform,
};

use super::{
    answer::{Answer, GitAnswer},
    git_state::skipped_filters,
    recall,
    view::View,
};
use crate::{
    git::{patch::Patch, short},
    page::Pager,
};

pub fn diff(view: &View, diff: &Diff) -> Result<Answer> {
    let path = view.narrowing(diff.path.as_deref())?;
    let is_unborn = view.look.head()?.commit.is_none() && diff.target.as_deref().is_none_or(|target| target == "HEAD");
    if diff.target.as_ref().is_some_and(|target| target.contains("..") && !target.contains([' ', ':'])) {
        return Err(Error::invalid("`target` is one commit, not a range").hint("`git_diff_refs` compares two refs."));
    }
    let target = if is_unborn { None } else { Some(view.commit(diff.target.as_deref())?) };
    let files = if diff.staged { view.look.unwatched_attributes() } else { Some(view.files()?.version.clone()) };
    let guard = view.look.guard()?;
    let page = view.paged(("diff", &target, diff.merge_base, &path), files.as_ref(), |pager| {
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
    let path = view.past_narrowing(refs.path.as_deref())?;
    let page = view.paged(("diff refs", &base, &head, &path), view.look.unwatched_attributes().as_ref(), |pager| {
        let sides = vec![fork_point(view, &base, &head)?, head.clone()];
        write_patch(view, &view.shallow_guard()?.git, sides, path.as_deref(), false, pager)
    })?;
    Ok(Answer::Git(GitAnswer { page, ..GitAnswer::default() }))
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

/// What `git ls-tree` says of the path; empty if the commit lacks it.
pub fn tree_entry(git: &Git, commit: &str, path: &str) -> Result<Vec<u8>> {
    git.output(["ls-tree".into(), commit.into(), "--".into(), literal(path)])
}

pub fn write_patch(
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
        && tree_entry(git, &last, path)?.is_empty()
    {
        view.check_known(path)?;
    }
    pager.line("No changes.");
    Ok(())
}
