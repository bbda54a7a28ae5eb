//! Tells that a work tree has changed with neither a watcher nor a git process, by the times of its files.
//!
//! It misses an edit to an untracked file, so it is only a hint to ask again, and no answer rests on it.

use std::{
    collections::BTreeSet,
    fs,
    path::{Path, PathBuf},
};

use hookctl_capture::git::Layout;
use hookctl_wire::platform::{self, Stamp};

/// Git replaces its files by renaming, which shows in their folders. `with_files` adds every tracked file, and its
/// folders for those that come and go.
pub fn of(layout: &Layout, with_files: bool) -> Vec<Option<Stamp>> {
    let mut paths = BTreeSet::from([&layout.root, &layout.git_dir, &layout.common_dir].map(PathBuf::clone));
    let mut folders = vec![layout.common_dir.join("refs"), layout.common_dir.join("reftable")];
    while let Some(folder) = folders.pop() {
        let entries = fs::read_dir(&folder).into_iter().flatten().flatten();
        folders.extend(entries.filter(|it| it.file_type().is_ok_and(|kind| kind.is_dir())).map(|it| it.path()));
        paths.insert(folder);
    }
    let index = with_files.then(|| git2::Repository::open(&layout.root).and_then(|it| it.index()).ok()).flatten();
    for entry in index.iter().flat_map(git2::Index::iter) {
        let file = layout.root.join(platform::os_string(&entry.path));
        let new = Vec::from_iter(file.ancestors().take_while(|it| !paths.contains(*it)).map(Path::to_owned));
        paths.extend(new);
    }
    paths.iter().map(|path| Stamp::of(path)).collect()
}
