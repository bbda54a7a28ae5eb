//! Where git looks for hook files, and whether that folder is ours to change.

use std::{
    fs,
    path::{Path, PathBuf},
};

use hookctl_capture::git::Git;
use hookctl_wire::{Error, Result};

use super::HOOKS;
use crate::{files, unix};

/// Marks a hooks folder that didn't exist before us.
const CREATED: &str = ".created-by-hookctl";

pub enum Folder {
    Usable(PathBuf),
    /// With the reason.
    LeftAlone(String),
}

impl Folder {
    pub fn find(git: &Git) -> Result<Self> {
        let folder = git_path(git, &["--git-path", "hooks"])?;
        let scope = git.attempt(["config", "--show-scope", "--get", "core.hooksPath"])?.stdout;
        let objection = if scope.starts_with(b"global") || scope.starts_with(b"system") {
            Some("is set for every repository by core.hooksPath")
        } else if !folder.is_dir() && (files::is_taken(&folder) || !folder.parent().is_some_and(Path::is_dir)) {
            Some("isn't a folder")
        } else if folder.starts_with(git_path(git, &["--git-common-dir"])?) {
            None
        } else {
            visibility(&folder)?
        };
        Ok(match objection {
            Some(objection) => Self::LeftAlone(format!("the hooks folder {} {objection}", folder.display())),
            None => Self::Usable(folder),
        })
    }
}

/// Every folder where an earlier `install` may have put hooks, before or after a hook manager moved them.
pub fn ever_used(git: &Git) -> Result<Vec<PathBuf>> {
    let mut folders = vec![git_path(git, &["--git-common-dir"])?.join("hooks")];
    let list = git.output(["worktree", "list", "--porcelain"])?;
    let worktrees = list.split(|byte| *byte == b'\n').filter_map(|line| line.strip_prefix(b"worktree "));
    for root in worktrees.map(unix::path_from_bytes).chain([git.dir()]) {
        // A worktree that was deleted by hand is still listed.
        if let Ok(Folder::Usable(folder)) = Folder::find(&Git::at(root)) {
            folders.push(folder);
        }
        folders.push(root.join(".husky/_"));
    }
    let mut usable = Vec::new();
    for folder in folders.iter().filter_map(|folder| folder.canonicalize().ok()) {
        if folder.is_dir() && !usable.contains(&folder) && !is_tracked(&folder)? {
            usable.push(folder);
        }
    }
    Ok(usable)
}

pub fn create(folder: &Path) -> Result<()> {
    if folder.is_dir() { Ok(()) } else { files::write(&folder.join(CREATED), "", 0o644) }
}

pub fn remove_if_created(folder: &Path) -> Result<()> {
    if folder.join(CREATED).exists() {
        files::remove(&folder.join(CREATED))?;
        // This fails, rightly, if someone has put a hook of their own there since.
        let _ = fs::remove_dir(folder);
    }
    Ok(())
}

/// How files in this folder would show in whichever work tree holds it, which needn't be the asking one.
fn visibility(folder: &Path) -> Result<Option<&'static str>> {
    if is_tracked(folder)? {
        return Ok(Some("is tracked"));
    }
    let (git, ours) = match folder.parent() {
        Some(parent) if !folder.is_dir() => (Git::at(parent), [&HOOKS[..], &[CREATED]].concat()),
        _ => (Git::at(folder), HOOKS.to_vec()),
    };
    if git.attempt(["rev-parse", "--is-inside-work-tree"])?.stdout != b"true\n" {
        return Ok(None);
    }
    let ignored = git.command(["check-ignore", "--"]).args(ours.iter().map(|name| folder.join(name))).output();
    let ignored = ignored.map_err(Git::not_started)?.stdout.iter().filter(|byte| **byte == b'\n').count();
    Ok((ignored < ours.len()).then_some("would show in `git status`"))
}

fn is_tracked(folder: &Path) -> Result<bool> {
    let git = Git::at(folder);
    // From inside a git directory, `ls-files` lists the whole index.
    Ok(git.attempt(["rev-parse", "--is-inside-work-tree"])?.stdout == b"true\n"
        && !git.attempt(["ls-files"])?.stdout.is_empty())
}

fn git_path(git: &Git, question: &[&str]) -> Result<PathBuf> {
    let answer = git.output([&["rev-parse"], question].concat()).map_err(with_next_step)?;
    let path = git.dir().join(unix::path_from_bytes(answer.strip_suffix(b"\n").unwrap_or(&answer)));
    let in_real_parent = || Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?));
    Ok(path.canonicalize().ok().or_else(in_real_parent).unwrap_or(path))
}

fn with_next_step(error: Error) -> Error {
    if error.hint.is_some() { error } else { error.hint("Run this in a git repository, or name one with --repo.") }
}
