//! A package manager's links. It repoints them at an upgrade, and deletes their old targets.

use std::path::{Component, Path, PathBuf};

use super::{Programs, Tenure};
use crate::{Environment, files};

/// The programs in `home`, each by a lasting link where there is one: first beside the path that hookctl was started
/// by, then on `PATH`, then where Homebrew has them.
pub fn follow(home: &Path, started_as: &[&Path], environment: &Environment) -> Programs {
    let started_from = started_as.iter().filter_map(|path| path.parent()).filter(|it| !it.as_os_str().is_empty());
    let cellar = home.ancestors().find(|folder| folder.ends_with("Cellar"));
    let brewed = cellar.into_iter().flat_map(|it| ["bin", "opt/hookctl/bin"].map(|name| it.with_file_name(name)));
    let mut folders: Vec<_> =
        started_from.filter_map(absolute).chain(environment.search_path()).chain(brewed).collect();
    // Where only `hookctl` is linked, the others may still be reachable through a link further along.
    let hops = folders.iter().flat_map(|folder| files::link_chain(&Programs::within(folder).hookctl).skip(1));
    folders.extend(Vec::from_iter(hops.filter_map(|hop| Some(hop.parent()?.to_owned()))));
    let find = |beside: &Path| {
        let (target, name) = (beside.canonicalize().ok()?, beside.file_name()?);
        let leads_there = |folder: &&PathBuf| {
            let path = folder.join(name);
            path.canonicalize().is_ok_and(|real| real == target) && path.ancestors().any(Path::is_symlink)
        };
        let mut linked = folders.iter().filter(|folder| *folder != home).filter(leads_there);
        Some(linked.find(|folder| Tenure::of(folder, environment) == Tenure::Lasting)?.join(name))
    };
    let [hookctl, daemon, shim] = Programs::within(home).all().map(|it| find(it).unwrap_or_else(|| it.to_owned()));
    Programs { hookctl, daemon, shim }
}

/// `..` is resolved now, because the folder that it climbs out of may not last.
fn absolute(folder: &Path) -> Option<PathBuf> {
    if folder.components().any(|part| part == Component::ParentDir) {
        folder.canonicalize().ok()
    } else {
        std::path::absolute(folder).ok()
    }
}
