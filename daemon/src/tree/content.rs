//! The work tree's content as it is now, in the terms in which a run's is recorded.

use std::sync::Arc;

use hookctl_capture::{
    blob::{self, Found, Listed, Mode},
    order,
    redact::redact,
    snapshot::{FILES, Snapshot},
};
use hookctl_wire::{
    Result,
    platform::{self, Stamp},
};

use super::{GitRepository, Tree};
use crate::{
    cache::Key,
    memory::{
        content::{Content, Uncommitted},
        repository::Repository,
        verdict::Here,
    },
};

#[derive(Clone)]
pub(super) enum Known {
    File(Found),
    /// The files in untracked folders, with the status that named those.
    Untracked(Arc<Vec<Vec<u8>>>),
}

pub fn here(tree: &Tree, repository: &GitRepository) -> Result<Here> {
    let position = tree.look.position()?;
    let (listed, worktree) = (listed(tree)?, tree.worktree());
    let mut is_exact = listed.len() <= FILES;
    let listed = &listed[..listed.len().min(FILES)];
    let outputs = match listed.iter().any(|file| file.untracked) {
        true => order::outputs(&tree.repo.folder, &worktree)?,
        false => Default::default(),
    };
    let mut edits = Vec::new();
    for (file, found) in listed.iter().zip(identify(tree, listed)?) {
        let path = redact(&file.name.to_string_lossy()).into_owned().into();
        let version = match found {
            Found::File(version) if file.untracked && outputs.get(&path) == Some(&version.blob) => continue,
            Found::File(version) => Some(version),
            Found::Deleted => None,
            Found::Leftover => continue,
        };
        is_exact &= version.as_ref().is_none_or(|version| version.mode != Mode::Submodule);
        edits.push(Uncommitted { path, version, untracked: file.untracked });
    }
    let content = as_git_sees(tree, repository, Content::new(position.commit, edits, is_exact))?;
    Ok(Here { content, branch: position.branch, worktree })
}

pub fn snapshot(tree: &Tree) -> Result<Snapshot> {
    let mut listed = listed(tree)?;
    listed.sort_by(|a, b| (a.untracked, &a.name).cmp(&(b.untracked, &b.name)));
    listed.dedup_by(|a, b| (a.untracked, &a.name) == (b.untracked, &b.name));
    Snapshot::of(tree.look.layout(), &tree.shallow_guard()?.git, tree.look.position()?, &listed)
}

/// Completes a content from the work tree. With `core.fileMode` off, git doesn't believe the executable bit.
pub fn as_git_sees(tree: &Tree, repository: &GitRepository, mut content: Content) -> Result<Content> {
    if !content.is_clean() && !tree.look.settings()?.believes_executable_bit() {
        for edit in &mut content.edits {
            let committed = content.commit.as_ref().and_then(|commit| repository.committed(commit, &edit.path));
            for version in edit.version.iter_mut().filter(|version| version.mode != Mode::Link) {
                version.mode = committed.as_ref().map_or(Mode::Plain, |committed| committed.mode);
            }
        }
        content = Content::new(content.commit, content.edits, content.exact);
    }
    Ok(repository.identified(content))
}

/// At most one more than a snapshot takes.
fn listed(tree: &Tree) -> Result<Vec<Listed>> {
    let files = tree.files()?;
    let changed = files.status.changes.iter().flat_map(|(name, change)| [name].into_iter().chain(&change.renamed_from));
    let mut listed: Vec<_> =
        changed.take(FILES + 1).map(|name| Listed { name: platform::os_string(name), untracked: false }).collect();
    let untracked = untracked(tree)?;
    let files = untracked.iter().filter(|name| !name.ends_with(b"/"));
    listed.extend(files.map(|name| Listed { name: platform::os_string(name), untracked: true }));
    Ok(listed)
}

/// The untracked files one by one, and at most one more than a snapshot takes.
pub fn untracked(tree: &Tree) -> Result<Arc<Vec<Vec<u8>>>> {
    let listing = &tree.files()?.listing;
    let untracked = match tree.caches.contents.get(Key::of(listing)) {
        Some(Known::Untracked(names)) => names,
        _ => Arc::new(tree.untracked_names(FILES + 1)?),
    };
    let bytes = untracked.iter().map(|name| name.len() + 24).sum();
    tree.caches.contents.put_for(Some(listing), Key::of(listing), Known::Untracked(Arc::clone(&untracked)), bytes);
    Ok(untracked)
}

/// Reads only the files that have changed since they were last read.
fn identify(tree: &Tree, listed: &[Listed]) -> Result<Vec<Found>> {
    let key = |file: &Listed| {
        let path = tree.look.root().join(&file.name);
        let stamp = Stamp::of(&path).filter(|_| !path.is_symlink())?;
        Some(Key::of((path, stamp, file.untracked)))
    };
    let keys: Vec<_> = listed.iter().map(key).collect();
    let known = |key: &Option<Key>| match tree.caches.contents.get((*key)?)? {
        Known::File(found) => Some(found),
        Known::Untracked(_) => None,
    };
    let mut found: Vec<_> = keys.iter().map(known).collect();
    let unread: Vec<_> = (0..listed.len()).filter(|&at| found[at].is_none()).collect();
    if !unread.is_empty() {
        let (files, head) = (Vec::from_iter(unread.iter().map(|&at| listed[at].clone())), tree.look.head()?);
        let read = blob::identify(&tree.shallow_guard()?.git, head.commit.as_ref(), &files, |_, _| ())?;
        for (at, file) in unread.into_iter().zip(read) {
            keys[at].into_iter().for_each(|key| tree.caches.contents.put(key, Known::File(file.clone()), 80));
            found[at] = Some(file);
        }
    }
    Ok(found.into_iter().flatten().collect())
}
