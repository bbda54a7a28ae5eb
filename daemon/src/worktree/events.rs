//! What the watcher's thread has heard and nobody has acted on yet. That thread only records.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::{Path, PathBuf},
};

use notify::{
    Event, EventKind,
    event::{CreateKind, ModifyKind},
};

/// Beyond this many paths, reading the whole status is as quick as asking about each.
const EDITS: usize = 100;
const FOLDERS: usize = 5000;

/// Paths relative to the root, and whether each came or went rather than merely changed.
pub type Edits = BTreeMap<PathBuf, bool>;

#[derive(Debug, Default)]
pub struct Events {
    pub root: PathBuf,
    pub common_dir: PathBuf,
    pub marker: PathBuf,
    pub git_dirs: BTreeSet<PathBuf>,
    /// The folders of the work tree that are watched.
    pub folders: BTreeSet<PathBuf>,

    pub has_heard_marker: bool,
    pub overflowed: bool,
    /// Watches no longer match their paths, or events were dropped: the watcher has to be set up again.
    pub lost: bool,
    /// Refs, the index or settings may have changed.
    pub git_changed: bool,
    /// More than the index and `moved_branches` may have, so settings and all refs must be read again.
    pub beyond_commits: bool,
    /// The whole names of local branches.
    pub moved_branches: BTreeSet<String>,
    pub git_folder_appeared: bool,
    pub edits: Edits,
    /// Something happened that `edits` doesn't describe.
    pub beyond_edits: bool,
    /// Folders that appeared and are not watched yet.
    pub new_folders: BTreeSet<PathBuf>,
}

impl Events {
    /// Tells whether it was a change, and not only our marker.
    pub fn record(&mut self, event: notify::Result<Event>) -> bool {
        let Some(Event { paths, kind, .. }) = event.ok().filter(|event| !event.need_rescan()) else {
            (self.lost, self.overflowed) = (true, true);
            return true;
        };
        if paths.first().is_some_and(|path| path.as_os_str() == self.marker) {
            self.has_heard_marker |= matches!(kind, EventKind::Modify(ModifyKind::Data(_)));
            // Someone else has moved it. Deleting it does no harm, since it is held open.
            self.lost |= !matches!(kind, EventKind::Modify(ModifyKind::Data(_) | ModifyKind::Metadata(_)));
            return false;
        }
        paths.iter().for_each(|path| self.record_path(path, kind));
        true
    }

    fn record_in_git_folder(&mut self, path: &Path, name: &str) {
        // Merely reading a split index touches its shared part.
        if name.ends_with(".lock") || name.starts_with("sharedindex.") || name == "COMMIT_EDITMSG" {
            return;
        }
        self.git_changed = true;
        let relative = path.strip_prefix(&self.common_dir).ok().and_then(Path::to_str);
        let is_at_top = path.parent().is_some_and(|folder| self.git_dirs.contains(folder));
        match relative.filter(|name| name.starts_with("refs/heads/") && self.moved_branches.len() < EDITS) {
            Some(branch) => drop(self.moved_branches.insert(branch.to_owned())),
            // Such as `ORIG_HEAD` and `MERGE_MSG`, which are no part of the list of refs.
            None => {
                self.beyond_commits |=
                    !is_at_top || !(name == "index" || (name.contains('_') && name == name.to_uppercase()))
            }
        }
    }

    fn record_path(&mut self, path: &Path, kind: EventKind) {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let is_rename = matches!(kind, EventKind::Modify(ModifyKind::Name(_)));
        let came_or_went = is_rename || !kind.is_modify();
        let is_new_folder = || {
            kind == EventKind::Create(CreateKind::Folder)
                || (is_rename && path.symlink_metadata().is_ok_and(|it| it.is_dir()))
        };

        if came_or_went && (path == self.root || self.git_dirs.contains(path)) {
            self.lost = true;
        } else if path
            .ancestors()
            .take_while(|&folder| folder != self.root)
            .any(|folder| self.git_dirs.contains(folder))
        {
            // The root itself may lie in a git folder, as a bare repository's worktrees often do.
            self.record_in_git_folder(path, &name);
            self.git_folder_appeared |= is_new_folder();
        } else if let Ok(relative) = path.strip_prefix(&self.root) {
            self.git_changed |= matches!(&*name, ".git" | ".gitignore" | ".gitattributes" | ".gitmodules");
            self.beyond_commits |= name == ".git";
            let is_watched = self.folders.contains(path);
            if is_watched && came_or_went {
                // The folders below a renamed one keep their watches, under names that are now wrong.
                self.lost |= is_rename;
                self.folders.remove(path);
            }
            let is_new_folder = is_new_folder();
            if is_new_folder {
                // It may bring attributes along.
                self.git_changed = true;
                self.lost |= self.new_folders.len() == FOLDERS;
                self.new_folders.extend((!self.lost).then(|| path.to_owned()));
            }
            if is_watched || is_new_folder || self.edits.len() == EDITS {
                self.beyond_edits = true;
            } else {
                *self.edits.entry(relative.to_owned()).or_default() |= came_or_went;
            }
        }
    }
}
