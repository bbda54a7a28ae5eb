//! Small questions that only the git program can answer in every repository.

use hookctl_capture::git::{Git, literal, text};
use hookctl_wire::{Error, Result, platform};

use super::short;

pub fn fork_point(git: &Git, base: &str, head: &str) -> Result<String> {
    git.answer(["merge-base", base, head])?.ok_or_else(|| {
        Error::invalid(format!("{} and {} have no common ancestor here", short(base), short(head))).hint(
            "Their histories are unrelated, or this clone is too shallow; compare with `git_diff` and no `merge_base`.",
        )
    })
}

pub fn empty_tree(git: &Git) -> Result<String> {
    Ok(text(git.output(["hash-object", "-t", "tree", platform::NULL_DEVICE])?.trim_ascii()))
}

/// What `git ls-tree` says of the path; empty if the commit lacks it.
pub fn tree_entry(git: &Git, commit: &str, path: &str) -> Result<Vec<u8>> {
    git.output(["ls-tree".into(), commit.into(), "--".into(), literal(path)])
}

/// For each path and name, whether that attribute is true, if it is specified at all.
pub fn attributes<'a, const N: usize>(
    git: &Git,
    names: [&str; N],
    paths: impl Iterator<Item = &'a [u8]>,
) -> Result<Vec<[Option<bool>; N]>> {
    let input = paths.flat_map(|path| path.iter().copied().chain([0])).collect();
    let output = git.feed(["check-attr", "-z", "--stdin"].iter().chain(&names), input)?.output()?;
    // A value may be empty, which a list without empty fields would lose.
    let values = output.split(|&byte| byte == 0).skip(2).step_by(3);
    let values =
        Vec::from_iter(values.map(|value| (value != b"unspecified").then_some(matches!(value, b"set" | b"true"))));
    Ok(values.as_chunks().0.to_vec())
}
