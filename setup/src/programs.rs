//! Where the three programs are, by paths that will still lead to them after an upgrade.

use std::{
    env::{consts::EXE_SUFFIX, split_paths},
    ffi::OsStr,
    path::{Component, Path, PathBuf},
};

use crate::files;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Programs {
    pub hookctl: PathBuf,
    pub daemon: PathBuf,
    pub shim: PathBuf,
}

impl Programs {
    /// Prefers a link that leads to this very installation: the one that the program was started by, then one on
    /// `PATH`. A package manager repoints its links and deletes their old targets.
    pub fn locate(current_exe: &Path, argv0: Option<&OsStr>, path_variable: Option<&OsStr>) -> Self {
        let real = current_exe.canonicalize().unwrap_or_else(|_| current_exe.to_owned());
        let home = real.parent().unwrap_or(&real);
        let started_from = argv0.map(Path::new).and_then(Path::parent).filter(|folder| !folder.as_os_str().is_empty());
        let folders: Vec<PathBuf> = (started_from.and_then(absolute).into_iter())
            .chain(current_exe.parent().map(Path::to_owned))
            .chain(path_variable.into_iter().flat_map(split_paths).filter(|folder| folder.is_absolute()))
            .collect();
        let find = |name: &str| {
            let name = format!("{name}{EXE_SUFFIX}");
            let beside = home.join(&name);
            let Ok(target) = beside.canonicalize() else { return beside };
            // Where only `hookctl` is linked, the others may still be reachable through a link further along.
            let hops =
                folders.iter().flat_map(|folder| files::link_chain(&folder.join(format!("hookctl{EXE_SUFFIX}"))));
            (folders.iter().map(|folder| folder.join(&name)))
                .chain(hops.map(|hop| hop.with_file_name(&name)))
                .filter(|path| path.canonicalize().is_ok_and(|real| real == target))
                .find(|path| path.parent().is_some_and(|folder| is_link_to(folder, path, home)))
                .unwrap_or(beside)
        };
        Self { hookctl: find("hookctl"), daemon: find("hookctld"), shim: find("hookctl-mcp") }
    }
}

/// Whether `path` is a link or lies in a linked folder, and isn't only another spelling of the real `home`.
fn is_link_to(folder: &Path, path: &Path, home: &Path) -> bool {
    folder != home && (path.is_symlink() || folder.ancestors().any(Path::is_symlink))
}

/// `..` is resolved now, because the folder that it climbs out of may not last.
fn absolute(folder: &Path) -> Option<PathBuf> {
    if folder.components().any(|part| part == Component::ParentDir) {
        folder.canonicalize().ok()
    } else {
        std::path::absolute(folder).ok()
    }
}
