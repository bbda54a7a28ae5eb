//! The folder where hooks that can't take our block wait: `hooks.before-hookctl`, beside `hooks`.
//!
//! It lies at the same depth, so relative links and `../` paths lead where they did. `hooks/earlier.sh` fills it with
//! links to the rest of the hooks folder each time it runs, so that neighbours added later are found too.

use std::{
    fs,
    path::{Path, PathBuf},
};

use hookctl_wire::{Error, Result};

use super::{HOOKS, script};
use crate::files;

const SUFFIX: &str = ".before-hookctl";
/// Hides the folder when it lies in a work tree.
const IGNORE: &str = ".gitignore";

pub fn set_aside(path: &Path, folder: &Path, hook: &str) -> Result<()> {
    let aside = beside(folder);
    files::write(&aside.join(IGNORE), "*\n", 0o644)?;
    clear(&aside.join(hook), folder)?;
    files::rename(path, &aside.join(hook))
}

pub fn exists(folder: &Path, hook: &str) -> bool {
    files::is_taken(&beside(folder).join(hook))
}

pub fn put_back(path: &Path, folder: &Path, hook: &str) -> Result<()> {
    files::rename(&beside(folder).join(hook), path)
}

/// Removes the folder once no hook runs from it.
pub fn tidy(folder: &Path) -> Result<()> {
    let aside = beside(folder);
    let Ok(entries) = fs::read_dir(&aside) else { return Ok(()) };
    let names = HOOKS.iter().flat_map(|hook| [folder.join(hook), folder.join(format!("{hook}.legacy"))]);
    if names.filter_map(|path| fs::read_to_string(path).ok()).any(|text| script::runs_earlier(&text)) {
        return Ok(());
    }
    for entry in entries.flatten() {
        if entry.file_name() == IGNORE { files::remove(&entry.path()) } else { clear(&entry.path(), folder) }?;
    }
    fs::remove_dir(&aside).map_err(|cause| Error::file("remove", &aside, cause))
}

/// Drops one of our links. Anything else, such as a log that the hook wrote, moves to a free name in the hooks folder.
fn clear(entry: &Path, folder: &Path) -> Result<()> {
    let (Some(name), Some(folder_name)) = (entry.file_name(), folder.file_name()) else { return Ok(()) };
    let mut home = folder.join(name);
    match entry.read_link() {
        Ok(to) if to == Path::new("..").join(folder_name).join(name) => files::remove(entry),
        Ok(to) if home.read_link().is_ok_and(|original| original == to) => files::remove(entry),
        _ if files::is_taken(entry) => {
            while files::is_taken(&home) {
                home = files::with_suffix(&home, SUFFIX);
            }
            files::rename(entry, &home)
        }
        _ => Ok(()),
    }
}

fn beside(folder: &Path) -> PathBuf {
    files::with_suffix(folder, SUFFIX)
}
