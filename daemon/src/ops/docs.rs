//! The resource `git://{repo}/docs/{name}`.

use std::path::{Path, PathBuf};

use hookctl_capture::{
    git::{Layout, text},
    paths::{self, Content},
};
use hookctl_wire::{Error, Result, limits, text::head};

pub const NAMES: [&str; 3] = ["README.md", "CHANGELOG.md", "CONTRIBUTING.md"];
const FILE_BYTES: u64 = 16 * 1024 * 1024;

/// `repo` is the name or the path of one of the `reachable` work trees.
pub fn read(reachable: &[Layout], repo: &str, name: &str) -> Result<String> {
    if !NAMES.contains(&name) {
        return Err(Error::invalid(format!("{name:?} is not served")).hint(format!("Ask for {}.", NAMES.join(", "))));
    }
    let real = Path::new(repo).canonicalize().ok().filter(|_| Path::new(repo).is_absolute());
    let named: Vec<&PathBuf> = reachable
        .iter()
        .map(|tree| &tree.root)
        .filter(|&root| Some(root) == real.as_ref() || root.file_name() == Some(repo.as_ref()))
        .collect();
    let root = match named[..] {
        [root] => root,
        [] => {
            return Err(Error::invalid(format!("no registered repository is called {repo:?}"))
                .hint("List the resources to see which are."));
        }
        _ => {
            return Err(Error::invalid(format!("several repositories are called {repo:?}"))
                .hint("Give its percent-encoded path."));
        }
    };
    let missing = || Error::invalid(format!("{} has no {name}", root.display()));
    // It may be a link, but only to a file in the same work tree.
    let target = root.join(name).canonicalize().map_err(|_| missing())?;
    let Content::Bytes(bytes) = paths::read(root, paths::resolve(root, root, &target.to_string_lossy())?, FILE_BYTES)
    else {
        return Err(missing());
    };
    let whole = text(&bytes);
    let start = head(&whole, limits::ANSWER_BYTES - 200);
    Ok(match whole.len() - start.len() {
        0 => whole,
        left => format!("{start}\n\n[{left} more bytes. `git_show` with ref HEAD:{name} gives all of it in pages.]"),
    })
}
