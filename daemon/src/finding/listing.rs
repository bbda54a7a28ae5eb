//! The work tree's files by name: tracked or new, but not ignored.

use std::collections::BTreeSet;

use hookctl_wire::Result;

use super::tracked_files;
use crate::tree::Tree;

const NEW_FILES: usize = 5000;

fn each_path(tree: &Tree, mut visit: impl FnMut(&str)) -> Result<()> {
    tree.untracked_files(NEW_FILES)?.iter().for_each(|path| visit(path));
    tracked_files(tree)?.0.all.iter().for_each(|file| visit(&file.path));
    Ok(())
}

/// Folders first, each with a slash at its end.
pub fn names_in(tree: &Tree, folder: &str) -> Result<Vec<String>> {
    let (start, mut names) = (if folder.is_empty() { String::new() } else { format!("{folder}/") }, BTreeSet::new());
    each_path(tree, |path| {
        let name = path.strip_prefix(&start).and_then(|rest| rest.split_inclusive('/').next());
        names.extend(name.map(|name| (!name.ends_with('/'), name.to_owned())));
    })?;
    let is_there = |name: &String| name.contains(char::REPLACEMENT_CHARACTER) || tree.exists(&format!("{start}{name}"));
    Ok(names.into_iter().map(|(_, name)| name).filter(is_there).collect())
}

/// Those whose own name holds the last word come first, and then the shortest.
pub fn holding(tree: &Tree, words: &str, limit: usize) -> Result<Vec<String>> {
    let (words, mut found) = (words.to_lowercase(), Vec::new());
    let last = words.split_whitespace().last().unwrap_or_default();
    each_path(tree, |path| {
        let lower = path.to_lowercase();
        if words.split_whitespace().all(|word| lower.contains(word)) {
            let is_in_name = lower.rsplit('/').next().is_some_and(|name| name.contains(last));
            found.push((!is_in_name, path.len(), path.to_owned()));
        }
    })?;
    found.sort_unstable();
    Ok(found.into_iter().map(|(.., path)| path).filter(|path| tree.exists(path)).take(limit).collect())
}
