//! From a path as typed to a path relative to the repository's root, never outside it.

use std::{
    fs,
    io::Read,
    path::{Component, Path, PathBuf},
};

use hookctl_wire::{Error, Result, limits, platform};

use crate::{RepoPath, letter_case};

/// First and last line, counted from 1.
pub type Lines = (u32, u32);

/// The root itself is the empty path. The path need not exist, and its last part is not followed if it is a link.
pub fn resolve(root: &Path, base: &Path, typed: &str) -> Result<RepoPath> {
    limits::check_size("path", typed, limits::NAME_BYTES)?;
    let refuse = |why: String| {
        Error::invalid(format!("the path {typed:?} {why}"))
            .hint("Give a path inside the work tree, or name another `repo`.")
    };
    if typed.contains('\0') {
        return Err(refuse("holds a NUL".into()));
    }
    let path = joined(base, typed);
    let real = path
        .ancestors()
        .skip(1)
        .find_map(|folder| Some(folder.canonicalize().ok()?.join(path.strip_prefix(folder).ok()?)));
    let inside = |real: PathBuf| real.strip_prefix(root).map(Path::to_owned).ok();
    // A link from outside, such as one to the root itself, may lead in.
    let relative = real.and_then(inside).or_else(|| path.canonicalize().ok().and_then(inside));
    let relative = relative.ok_or_else(|| refuse(format!("is outside the repository {}", root.display())))?;
    if relative.iter().any(|part| part.eq_ignore_ascii_case(".git")) {
        return Err(refuse("is inside git's own folder".into()));
    }
    Ok(letter_case::as_on_disk(root, relative).to_string_lossy().into_owned().into())
}

/// As [`resolve`], but following no link: a folder in an old commit may be a link today. Not for reading from disk.
pub fn as_written(root: &Path, base: &Path, typed: &str) -> Option<RepoPath> {
    Some(joined(base, typed).strip_prefix(root).ok()?.to_string_lossy().into_owned().into())
}

fn joined(base: &Path, typed: &str) -> PathBuf {
    let mut path = PathBuf::new();
    for part in base.join(typed).components() {
        match part {
            Component::ParentDir => drop(path.pop()),
            part => path.push(part),
        }
    }
    path
}

/// A missing bound is the file's own start or end.
pub fn lines(first: Option<u32>, last: Option<u32>) -> Result<Option<Lines>> {
    match (first.unwrap_or(1), last.unwrap_or(u32::MAX)) {
        _ if first.is_none() && last.is_none() => Ok(None),
        (first, last) if first >= 1 && first <= last => Ok(Some((first, last))),
        (first, last) => Err(Error::invalid(format!("lines {first}-{last} are not a range"))
            .hint("Lines count from 1, and the first may not come after the last.")),
    }
}

/// Whether `path` is `folder` or lies below it.
pub fn is_within(path: &str, folder: &str) -> bool {
    folder.is_empty() || path.strip_prefix(folder).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

/// What is at a path of the work tree, as git sees it.
#[derive(Debug, PartialEq, Eq)]
pub enum Content {
    Missing,
    /// A folder, a device, or a file over the limit.
    Unread,
    /// A file's bytes, or a symbolic link's target.
    Bytes(Vec<u8>),
}

/// Follows no link, not in the folders above either, so that nothing outside the work tree is read.
pub fn read(root: &Path, relative: impl AsRef<Path>, limit: u64) -> Content {
    let path = root.join(&relative);
    let through_link = || path.ancestors().skip(1).take_while(|&folder| folder != root).any(Path::is_symlink);
    let bytes = match fs::symlink_metadata(&path) {
        Err(_) => return Content::Missing,
        Ok(_) if path != root && through_link() => return Content::Missing,
        Ok(metadata) if metadata.is_symlink() => {
            fs::read_link(&path).map(|to| platform::bytes(to.as_os_str()).to_vec())
        }
        Ok(metadata) if metadata.is_file() && metadata.len() <= limit => {
            let mut bytes = Vec::with_capacity(metadata.len() as usize);
            fs::File::open(&path).and_then(|file| file.take(limit).read_to_end(&mut bytes)).map(|_| bytes)
        }
        Ok(_) => return Content::Unread,
    };
    bytes.map_or(Content::Unread, Content::Bytes)
}

/// Git's own test.
pub fn is_binary(bytes: &[u8]) -> bool {
    bytes[..bytes.len().min(8000)].contains(&0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paths_resolve_from_the_base_and_stay_inside() {
        let scratch = tempfile::tempdir().unwrap();
        let outside = scratch.path().canonicalize().unwrap();
        let root = outside.join("repo");
        fs::create_dir_all(root.join("src")).unwrap();
        fs::write(outside.join("secret"), "x").unwrap();
        std::os::unix::fs::symlink(&outside, root.join("out")).unwrap();
        std::os::unix::fs::symlink(&root, outside.join("alias")).unwrap();
        let resolve = |typed: &str| resolve(&root, &root.join("src"), typed).ok();

        assert_eq!(resolve("./new/a.rs").as_deref(), Some("src/new/a.rs"));
        assert_eq!(resolve("..").as_deref(), Some(""));
        assert_eq!(resolve("../out").as_deref(), Some("out"));
        assert_eq!(resolve(outside.join("alias/b").to_str().unwrap()).as_deref(), Some("b"));
        for escape in ["../../secret", "../out/secret", "../.git/config", "/", "a\0b"] {
            assert_eq!(resolve(escape), None, "{escape}");
        }
        assert_eq!(read(&root, "out/secret", 100), Content::Missing);
    }
}
