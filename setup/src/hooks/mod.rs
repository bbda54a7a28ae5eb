//! The git hooks that tell hookctl about commits.
//!
//! Git 2.54 and newer takes hooks from its config, where they disturb nobody and no hook manager displaces them. For
//! older versions they go in the hooks folder, beside whatever is already there.

mod config;
mod earlier;
mod file;
mod folder;
mod report;
mod script;

use std::path::Path;

use hookctl_capture::git::Git;
use hookctl_wire::Result;
pub use report::{HookReport, Report, State};

use self::{folder::Folder, script::Scripts};
use crate::{Programs, Templates};

pub const HOOKS: [&str; 3] = ["post-commit", "post-merge", POST_REWRITE];
const POST_REWRITE: &str = "post-rewrite";

/// Adds or repairs the hooks. `state_home` becomes their default for `HOOKCTL_HOME`.
pub fn install(
    worktree_root: &Path,
    programs: &Programs,
    templates: &Templates,
    state_home: Option<&Path>,
) -> Result<Report> {
    let git = Git::at(worktree_root);
    let scripts = Scripts::new(programs, templates, state_home)?;
    if config::is_supported(&git)? {
        config::install(&git, &scripts)?;
        remove_files(&git)?;
    } else if let Folder::Usable(folder) = Folder::find(&git)? {
        folder::create(&folder)?;
        for hook in HOOKS {
            file::install(&folder, hook, &scripts)?;
        }
        earlier::tidy(&folder)?;
    }
    inspect(worktree_root)
}

/// Takes the hooks out of the config and of every worktree's folder, and puts back what was there.
pub fn uninstall(worktree_root: &Path) -> Result<Report> {
    let git = Git::at(worktree_root);
    config::uninstall(&git)?;
    remove_files(&git)?;
    inspect(worktree_root)
}

/// Says whether a commit made in this worktree now would be heard. Changes nothing.
pub fn inspect(worktree_root: &Path) -> Result<Report> {
    let git = Git::at(worktree_root);
    let settings = if config::is_supported(&git)? { Some(config::Settings::read(&git)?) } else { None };
    let folder = Folder::find(&git)?;
    let check = |hook| match (settings.as_ref().and_then(|settings| settings.check(hook)), &folder) {
        (Some(verdict), _) => verdict,
        (None, Folder::Usable(folder)) => file::check(folder, hook),
        (None, Folder::LeftAlone(_)) => Err(report::Fault::absent()),
    };
    Ok(match &folder {
        Folder::LeftAlone(reason) if settings.is_none() => Report::skipped(reason),
        _ => Report::new(HOOKS.map(|hook| (hook, check(hook)))),
    })
}

fn remove_files(git: &Git) -> Result<()> {
    for folder in folder::ever_used(git)? {
        for hook in HOOKS {
            file::uninstall(&folder, hook)?;
        }
        earlier::tidy(&folder)?;
        folder::remove_if_created(&folder)?;
    }
    Ok(())
}
