//! A disk that ignores letter case, as a Mac's does, opens `readme.md` where git knows only `README.md`.

use std::{
    ffi::{OsStr, OsString},
    fs,
    path::{Path, PathBuf},
};

/// The path as the work tree's folders spell it. Parts that don't exist stay as they are.
pub fn as_on_disk(root: &Path, relative: PathBuf) -> PathBuf {
    // Git's own test is of this kind. Its result, `core.ignoreCase`, goes stale when a repository is copied.
    if !root.join(".GIT").exists() {
        return relative;
    }
    relative.iter().fold(PathBuf::new(), |folder, typed| {
        let names = fs::read_dir(root.join(&folder)).into_iter().flatten().flatten().map(|entry| entry.file_name());
        folder.join(spelling(typed, names))
    })
}

fn spelling(typed: &OsStr, names: impl Iterator<Item = OsString>) -> OsString {
    let folded = |name: &OsStr| name.to_str().map(str::to_lowercase);
    let wanted = folded(typed);
    let alike = names.filter(|name| wanted.is_some() && folded(name) == wanted);
    alike.max_by_key(|name| name == typed).unwrap_or_else(|| typed.to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_exact_name_comes_before_one_in_another_case() {
        let spelled =
            |typed: &str| spelling(typed.as_ref(), ["Makefile", "makefile", "Étude"].map(Into::into).into_iter());
        assert_eq!(["Makefile", "makefile", "éTUDE", "new"].map(spelled), ["Makefile", "makefile", "Étude", "new"]);
    }

    #[test]
    fn only_a_disk_that_ignores_case_respells() {
        let scratch = tempfile::tempdir().unwrap();
        let root = scratch.path();
        fs::create_dir_all(root.join("Docs/Guide")).unwrap();
        let spelled = || as_on_disk(root, "docs/guide/New.md".into());
        assert_eq!(spelled(), Path::new("docs/guide/New.md"));
        // On any disk, this looks like `.git` on one that ignores case.
        fs::create_dir(root.join(".GIT")).unwrap();
        assert_eq!(spelled(), Path::new("Docs/Guide/New.md"));
    }
}
