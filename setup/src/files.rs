//! Changes to files that belong to someone else.

use std::{
    fs,
    io::{self, Write},
    path::{Path, PathBuf},
};

use hookctl_wire::{Error, Result};

use crate::unix;

/// Replaces the file in one step, through any symbolic links. `mode` is for a new file; an old one keeps its own.
pub fn write(path: &Path, text: &str, mode: u32) -> Result<()> {
    let target = behind_links(path);
    let replace = || -> io::Result<()> {
        let folder = target.parent().ok_or(io::ErrorKind::InvalidInput)?;
        fs::create_dir_all(folder)?;
        let mut file =
            tempfile::Builder::new().prefix(".hookctl").permissions(unix::permissions(mode)).tempfile_in(folder)?;
        if let Ok(old) = fs::metadata(&target) {
            unix::copy_owner(&old, file.as_file());
            file.as_file().set_permissions(old.permissions())?;
        }
        file.write_all(text.as_bytes())?;
        file.as_file().sync_all()?;
        file.persist(&target)?;
        Ok(())
    };
    replace().map_err(|cause| Error::file("write", path, cause))
}

pub fn remove(path: &Path) -> Result<()> {
    fs::remove_file(path).map_err(|cause| Error::file("remove", path, cause))
}

pub fn rename(from: &Path, to: &Path) -> Result<()> {
    fs::rename(from, to).map_err(|cause| Error::file("move", from, cause))
}

/// Unlike `Path::exists`, true of a link that leads nowhere.
pub fn is_taken(path: &Path) -> bool {
    path.symlink_metadata().is_ok()
}

pub fn with_suffix(path: &Path, suffix: &str) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push(suffix);
    name.into()
}

/// The path, then each path that its links lead to in turn, whether or not the last one exists.
pub fn link_chain(path: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    const MOST_LINKS: usize = 40;
    std::iter::successors(Some(path.to_owned()), |path| Some(path.parent()?.join(path.read_link().ok()?)))
        .take(MOST_LINKS)
}

fn behind_links(path: &Path) -> PathBuf {
    link_chain(path).last().unwrap_or_else(|| path.to_owned())
}
