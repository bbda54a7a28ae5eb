//! Where a work tree and its git folders are.
//!
//! Every request starts here, so this reads the `.git` files itself: asking git would cost more than most answers.

use std::{
    fs,
    io::{self, ErrorKind::PermissionDenied},
    path::{Path, PathBuf},
};

use hookctl_wire::{Error, Kind, Result, platform};

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Layout {
    pub root: PathBuf,
    /// This work tree's own HEAD and index.
    pub git_dir: PathBuf,
    /// The objects and refs that all worktrees share.
    pub common_dir: PathBuf,
}

impl Layout {
    /// The work tree that holds `path`, with symbolic links resolved.
    pub fn find(path: &Path) -> Result<Self> {
        let real = fs::canonicalize(path).map_err(|error| match error.kind() {
            PermissionDenied => Error::denied(path, error),
            _ => Error::new(Kind::Unregistered, format!("can't open {}: {error}", path.display()))
                .hint("Name a folder inside a git repository."),
        })?;
        for folder in real.ancestors() {
            // macOS lets anyone ask whether a protected file exists, and refuses only to open it.
            match Self::read(folder, folder).and_then(|it| platform::try_open(&it.git_dir.join("HEAD")).map(|()| it)) {
                Ok(layout) => return Ok(layout),
                // Going on would answer for a repository further up, such as one in the home folder.
                Err(error) if error.kind() == PermissionDenied => return Err(Error::denied(folder, error)),
                Err(_) => {}
            }
        }
        Err(Error::new(Kind::Unregistered, format!("{} is not inside a git work tree", path.display()))
            .hint("Change to one, name one with --repo, or create one with `git init`."))
    }

    /// The work tree whose root is exactly `root`.
    pub fn at(root: &Path) -> Option<Self> {
        Self::read(root, &root.canonicalize().ok()?).ok().filter(|it| it.git_dir.join("HEAD").exists())
    }

    /// `real` is `root` with symbolic links resolved.
    fn read(root: &Path, real: &Path) -> io::Result<Self> {
        let dot_git = real.join(".git");
        let git_dir = match fs::symlink_metadata(&dot_git)?.is_dir() {
            true => dot_git,
            false if dot_git.is_file() => pointed_at(&dot_git, "gitdir: ")?,
            false => dot_git.canonicalize()?,
        };
        let common_dir = pointed_at(&git_dir.join("commondir"), "").unwrap_or_else(|_| git_dir.clone());
        Ok(Self { root: root.to_owned(), git_dir, common_dir })
    }

    /// As opposed to a linked worktree.
    pub fn is_main(&self) -> bool {
        self.git_dir == self.common_dir
    }

    /// Git's name for a linked worktree; empty for the main one.
    pub fn worktree_name(&self) -> String {
        let linked = self.git_dir.file_name().filter(|_| !self.is_main());
        linked.unwrap_or_default().to_string_lossy().into_owned()
    }

    /// Every work tree of this repository that exists, the main one first.
    pub fn worktrees(&self) -> Vec<Self> {
        let main = if self.is_main() { Some(&*self.root) } else { self.common_dir.parent() };
        let main = main.and_then(Self::at).filter(|tree| tree.common_dir == self.common_dir);
        main.into_iter().chain(self.linked_worktrees()).collect()
    }

    pub fn linked_worktrees(&self) -> impl Iterator<Item = Self> {
        let linked = fs::read_dir(self.common_dir.join("worktrees")).into_iter().flatten().flatten();
        let linked = linked.filter_map(|entry| Self::at(pointed_at(&entry.path().join("gitdir"), "").ok()?.parent()?));
        linked.filter(|tree| tree.common_dir == self.common_dir)
    }

    /// The folder of a rebase, or of `git am`, that is under way.
    pub fn rebase_folder(&self) -> Option<PathBuf> {
        ["rebase-merge", "rebase-apply"].map(|name| self.git_dir.join(name)).into_iter().find(|folder| folder.exists())
    }

    /// The branch that a rebase in progress will move, while HEAD is detached.
    pub fn branch_being_rebased(&self) -> Option<String> {
        let name = fs::read_to_string(self.rebase_folder()?.join("head-name")).ok()?;
        name.trim_end().strip_prefix("refs/heads/").map(str::to_owned)
    }
}

/// Follows a file that holds a path, relative to the file's own folder.
fn pointed_at(file: &Path, prefix: &str) -> io::Result<PathBuf> {
    let content = fs::read(file)?;
    let target = content.strip_prefix(prefix.as_bytes()).ok_or(io::ErrorKind::InvalidData)?.trim_ascii_end();
    file.parent().unwrap_or(file).join(platform::os_string(target)).canonicalize()
}
