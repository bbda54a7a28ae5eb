//! Brings a cached status up to date by asking git about the edited paths alone.

use std::{ffi::OsString, sync::Arc};

use hookctl_capture::git::{Guard, literal};
use hookctl_wire::{Result, platform};

use super::events::Edits;
use crate::git::status::{Change, Status};

/// `None` where only a whole status can tell.
///
/// A status limited to some paths reports renames and untracked folders differently from a whole one, so only its
/// work-tree column for tracked files is believed.
pub fn apply(mut status: Arc<Status>, edits: &Edits, guard: &Guard) -> Result<Option<Arc<Status>>> {
    // A file added with `git add -N` may be paired with any deleted one as a rename.
    if status.changes.values().any(|change| matches!(change.work, b'A' | b'R' | b'C') && !change.is_conflict()) {
        return Ok(None);
    }
    let mut asked = Vec::new();
    for (path, &came_or_went) in edits {
        let (full, name) = (guard.git.dir().join(path), platform::bytes(path.as_os_str()));
        let is_untracked = status.is_untracked(name);
        if (is_untracked && came_or_went)
            || status.untracked.contains(&[name, b"/"].concat())
            || status.changes.get(name).is_some_and(Change::is_conflict)
            || guard.submodules.iter().any(|submodule| full.starts_with(&submodule.root))
            || full.symlink_metadata().is_ok_and(|metadata| metadata.is_dir() || platform::has_other_names(&metadata))
        {
            return Ok(None);
        }
        asked.extend((!is_untracked).then_some(path));
    }
    if asked.is_empty() {
        return Ok(Some(status));
    }
    // Only a file that came or went can be newly untracked, and threads cost more than a few paths do.
    let untracked = if edits.values().any(|&came_or_went| came_or_went) { "-unormal" } else { "-uno" };
    let arguments = ["--no-branch", "--no-renames", untracked, "--"].map(OsString::from);
    let git = guard.git.clone().with("core.preloadIndex", "false");
    let fresh = Status::read(&git, arguments.into_iter().chain(asked.iter().map(literal)))?;
    let is_asked = |name: &Vec<u8>| asked.iter().any(|path| platform::bytes(path.as_os_str()) == name);
    if !fresh.untracked.is_empty()
        || !fresh.changes.iter().all(|(name, change)| is_asked(name) && b" MDT".contains(&change.work))
    {
        return Ok(None);
    }
    let changes = &mut Arc::make_mut(&mut status).changes;
    for path in asked {
        let name = platform::bytes(path.as_os_str());
        let change = changes.entry(name.to_vec()).or_insert(Change { index: b' ', work: b' ', renamed_from: None });
        change.work = fresh.changes.get(name).map_or(b' ', |change| change.work);
        if [change.index, change.work] == *b"  " {
            changes.remove(name);
        }
    }
    Ok(Some(status))
}
