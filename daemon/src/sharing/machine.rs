//! Tells a place on some machine's disk from a route or the like, which is written the same way.

use std::{
    cmp::Reverse,
    path::{Path, PathBuf},
};

use hookctl_capture::git::Layout;
use hookctl_wire::Home;

/// Top folders that are hardly ever anything else. A log may come from another machine, so they needn't exist here.
const SYSTEM: [&str; 12] =
    ["tmp", "var", "usr", "opt", "nix", "mnt", "snap", "rustc", "Volumes", "Library", "System", "Applications"];
/// What is below these is the same on every machine.
const UNIVERSAL: [&str; 4] = ["dev", "etc", "proc", "sys"];
/// Top folders that also start routes, so that their being here proves nothing.
const AMBIGUOUS: [&str; 10] = ["home", "Users", "app", "api", "data", "lib", "media", "private", "root", "run"];
/// What follows one of these names a file of a dependency, the same for everyone.
const PACKAGES: [&str; 3] = ["site-packages", "dist-packages", "node_modules"];
const USERS_TEMPORARY: &str = "pytest-of-";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Text {
    /// Commands and what they printed.
    Output,
    /// A note or a patch, whose paths are mostly facts about the program.
    Written,
}

pub struct Machine {
    disk: PathBuf,
    /// The asking one first.
    worktrees: Vec<PathBuf>,
    /// Each with what stands for it, the longest first.
    known_folders: Vec<(String, &'static str)>,
}

impl Machine {
    pub fn around(layout: &Layout) -> Self {
        let others = layout.worktrees().into_iter().map(|other| other.root);
        let worktrees = Vec::from_iter([layout.root.clone()].into_iter().chain(others));
        Self::on_disk(Path::new("/"), &worktrees, Home::user_folder().ok())
    }

    pub fn on_disk(disk: &Path, worktrees: &[PathBuf], home: Option<PathBuf>) -> Self {
        let real_home = home.as_ref().and_then(|home| home.canonicalize().ok());
        let folders = worktrees.iter().map(|root| (root, ".")).chain(home.iter().chain(&real_home).map(|it| (it, "~")));
        let mut known_folders: Vec<_> =
            folders.map(|(folder, mark)| (folder.to_string_lossy().trim_end_matches('/').to_owned(), mark)).collect();
        known_folders.retain(|(folder, _)| folder.starts_with('/'));
        known_folders.sort_by_key(|(folder, _)| Reverse(folder.len()));
        Self { disk: disk.to_owned(), worktrees: worktrees.to_vec(), known_folders }
    }

    pub fn known_folders(&self) -> impl Iterator<Item = (&str, &'static str)> {
        self.known_folders.iter().map(|(folder, mark)| (folder.as_str(), *mark))
    }

    pub fn has_file(&self, path: &str) -> bool {
        self.on_our_disk(Path::new(path)).is_file()
    }

    /// `is_file` if the text around it says so, as a traceback does.
    pub fn owns(&self, path: &str, kind: Text, is_file: bool) -> bool {
        let parts: Vec<_> = path[1..].trim_end_matches('/').split('/').collect();
        let [top, second, deeper @ ..] = &parts[..] else { return false };
        if top.is_empty() || second.is_empty() {
            return false;
        }
        let is_certain = self.is_beside_a_worktree(path)
            || parts.iter().any(|part| part.starts_with(USERS_TEMPORARY))
            || path.trim_start_matches("/private").starts_with("/var/folders/");
        if is_certain || kind == Text::Written || UNIVERSAL.contains(top) {
            return is_certain;
        }
        let exists = |path: &Path| self.disk.join(path).symlink_metadata().is_ok();
        let is_here = || {
            exists(top.as_ref())
                && (!AMBIGUOUS.contains(top)
                    || exists(&Path::new(top).join(second))
                    || self.repository_file(&parts).is_some())
        };
        is_file
            || SYSTEM.contains(top)
            || (*top == "private" && SYSTEM.contains(second))
            || (matches!(*top, "home" | "Users" | "root") && !deeper.is_empty())
            || parts[1..parts.len() - 1].iter().any(|folder| *folder == "bin" || PACKAGES.contains(folder))
            || is_here()
    }

    /// Keeps what means something elsewhere: a dependency's file, a file of the repository, or else the last name.
    pub fn shorten(&self, path: &str) -> String {
        let parts: Vec<_> = path[1..].trim_end_matches('/').split('/').collect();
        let last = parts.len() - 1;
        let names_a_user = parts[last].starts_with(USERS_TEMPORARY) || matches!(parts[..], ["home" | "Users", _]);
        let package = parts.iter().rposition(|part| PACKAGES.contains(part));
        let from = package.or_else(|| self.repository_file(&parts)).unwrap_or(last + usize::from(names_a_user));
        let end: String = parts[from..].iter().flat_map(|part| ["/", part]).collect();
        format!("...{end}{}", if path.ends_with('/') { "/" } else { "" })
    }

    /// Where worktrees that have been removed mostly were. A top folder such as `/home` holds too much else.
    fn is_beside_a_worktree(&self, path: &str) -> bool {
        let mut parents = self.worktrees.iter().filter_map(|root| root.parent());
        parents.any(|parent| parent.components().count() > 2 && Path::new(path).starts_with(parent))
    }

    /// Where the longest end of a path starts that is a file of the repository.
    fn repository_file(&self, parts: &[&str]) -> Option<usize> {
        let root = self.on_our_disk(self.worktrees.first()?);
        let is_file =
            |end: &[&str]| !end.iter().any(|part| matches!(*part, "" | "..")) && root.join(end.join("/")).is_file();
        (1..parts.len()).find(|from| is_file(&parts[*from..]))
    }

    fn on_our_disk(&self, path: &Path) -> PathBuf {
        self.disk.join(path.strip_prefix("/").unwrap_or(path))
    }
}
