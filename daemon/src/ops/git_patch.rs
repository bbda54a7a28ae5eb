//! `git_diff` and `git_diff_refs`.

use hookctl_capture::git::Git;
use hookctl_wire::{
    Error, Result,
    op::{Diff, DiffRefs},
};

use super::{Request, git_state::skipped_filters, recall};
use crate::{
    answer::{Answer, GitAnswer},
    git::{
        patch::{Known, Patch},
        plumbing::{empty_tree, fork_point, tree_entry},
    },
    page::Pager,
    tree::{Tree, content, difference, names},
};

pub fn diff(request: &Request, diff: &Diff) -> Result<Answer> {
    let tree = request.tree;
    let path = names::narrowing(tree, diff.path.as_deref())?;
    let is_unborn = tree.look.head()?.commit.is_none() && diff.target.as_deref().is_none_or(|target| target == "HEAD");
    if diff.target.as_ref().is_some_and(|target| target.contains("..") && !target.contains([' ', ':'])) {
        return Err(Error::invalid("`target` is one commit, not a range").hint("`git_diff_refs` compares two refs."));
    }
    let target = if is_unborn { None } else { Some(names::commit(tree, diff.target.as_deref())?) };
    let files = if diff.staged { tree.look.unwatched_attributes() } else { Some(tree.files()?.version.clone()) };
    let guard = tree.look.guard()?;
    let page = request.paged(("diff", &target, diff.merge_base, &path), files.as_ref(), |pager| {
        let base = match &target {
            Some(target) if diff.merge_base => fork_point(&tree.look.git, target, &names::commit(tree, None)?)?,
            Some(target) => target.to_string(),
            None => empty_tree(&tree.look.git)?,
        };
        let known = match tree.look.head()?.commit.as_ref().filter(|head| !diff.staged && head.as_str() == base) {
            Some(head) => difference::known(tree, head, path.as_deref())?,
            None => Known::default(),
        };
        let sides = diff.staged.then(|| "--cached".to_owned()).into_iter().chain([base]).collect();
        let with_untracked = !diff.staged && !content::untracked(tree)?.is_empty();
        write(tree, Patch { git: &guard.git, sides, path: None, with_untracked, known }, path.as_deref(), pager)
    })?;
    let remarks = skipped_filters(&guard).filter(|_| !diff.staged).into_iter().collect();
    Ok(recall::with_memory(request, GitAnswer { page, remarks, folder: tree.folder(), ..GitAnswer::default() }))
}

pub fn diff_refs(request: &Request, refs: &DiffRefs) -> Result<Answer> {
    let tree = request.tree;
    let (base, head) = (names::commit(tree, Some(&refs.base))?, names::commit(tree, refs.head.as_deref())?);
    let path = names::past_narrowing(tree, refs.path.as_deref())?;
    let page =
        request.paged(("diff refs", &base, &head, &path), tree.look.unwatched_attributes().as_ref(), |pager| {
            let sides = vec![fork_point(&tree.look.git, &base, &head)?, head.to_string()];
            write_patch(tree, &tree.shallow_guard()?.git, sides, path.as_deref(), pager)
        })?;
    Ok(Answer::Git(GitAnswer { page, ..GitAnswer::default() }))
}

/// Between two commits.
pub fn write_patch(tree: &Tree, git: &Git, sides: Vec<String>, path: Option<&str>, pager: &mut Pager) -> Result<()> {
    write(tree, Patch { git, sides, path: None, with_untracked: false, known: Known::default() }, path, pager)
}

fn write(tree: &Tree, patch: Patch, path: Option<&str>, pager: &mut Pager) -> Result<()> {
    let spelling = path.map(|path| tree.look.spelling(path)).transpose()?;
    let (git, last) = (patch.git, patch.sides.last().cloned().unwrap_or_default());
    if (Patch { path: spelling.as_deref(), ..patch }).write(pager)? {
        return Ok(());
    }
    if let Some(path) = path
        && tree_entry(git, &last, path)?.is_empty()
    {
        names::check_known(tree, path)?;
    }
    pager.line("No changes.");
    Ok(())
}
