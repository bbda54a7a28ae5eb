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
    pub marker_folder: PathBuf,
    pub git_dirs: BTreeSet<PathBuf>,
    /// The folders of the work tree that are watched.
    pub folders: BTreeSet<PathBuf>,

    /// The last marker heard.
    pub marker: u64,
    pub overflowed: bool,
    /// Watches no longer match their paths, or events were dropped: the watcher has to be set up again.
    pub lost: bool,
    /// Refs, the index or settings may have changed.
    pub git_changed: bool,
    pub git_folder_appeared: bool,
    pub edits: Edits,
    /// Something happened that `edits` doesn't describe.
    pub beyond_edits: bool,
    /// Folders that appeared and are not watched yet.
    pub new_folders: BTreeSet<PathBuf>,
}

impl Events {
    pub fn record(&mut self, event: notify::Result<Event>) {
        match event {
            Ok(event) if !event.need_rescan() => event.paths.iter().for_each(|path| self.record_path(path, event.kind)),
            _ => (self.lost, self.overflowed) = (true, true),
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

        if path.parent() == Some(&self.marker_folder) {
            self.marker = self.marker.max(name.parse().unwrap_or(0));
        } else if came_or_went && (path == self.root || self.git_dirs.contains(path)) {
            self.lost = true;
        } else if path
            .ancestors()
            .take_while(|&folder| folder != self.root)
            .any(|folder| self.git_dirs.contains(folder))
        {
            // The root itself may lie in a git folder, as a bare repository's worktrees often do.
            // Merely reading a split index touches its shared part.
            self.git_changed |=
                !(name.ends_with(".lock") || name.starts_with("sharedindex.") || name == "COMMIT_EDITMSG");
            self.git_folder_appeared |= is_new_folder();
        } else if let Ok(relative) = path.strip_prefix(&self.root) {
            self.git_changed |= matches!(&*name, ".git" | ".gitignore" | ".gitattributes" | ".gitmodules");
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
