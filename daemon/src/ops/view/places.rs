//! Looks a note's files and lines up in the asking work tree.

use std::{collections::BTreeSet, path::Path, sync::Arc};

use hookctl_capture::{
    git::text,
    paths::{Content, is_within},
    print::{FILE_BYTES, Print},
    record::Anchor,
};
use hookctl_wire::{Result, platform::Stamp};

use super::View;
use crate::{
    cache::Key,
    git::objects::Blobs,
    history::lineage::Past,
    memory::{
        anchor::{self, State},
        failure::Failure,
    },
    ops::answer::FileView,
};

/// The share of its lines that a new file must have to count as a deleted one, moved. Git uses the same.
const RENAMED: f64 = 0.5;
const NEW_FILES: usize = 300;
/// Commits looked into, and commits named, for one changed note.
const SUSPECTS: usize = 30;
const CULPRITS: usize = 3;

impl View<'_> {
    /// `None` if nothing is at that path now.
    fn print(&self, path: &str) -> Option<Arc<Print>> {
        self.print_on_disk(self.look.root(), path)
    }

    pub(super) fn print_on_disk(&self, root: &Path, path: &str) -> Option<Arc<Print>> {
        let full = root.join(path);
        let Some(stamp) = Stamp::of(&full) else { return Print::read(root, path).map(Arc::new) };
        self.cached_print(Key::of((full, stamp)), || Print::read(root, path))
    }

    pub(super) fn cached_print(&self, key: Key, read: impl FnOnce() -> Option<Print>) -> Option<Arc<Print>> {
        self.daemon.prints.get(key).or_else(|| {
            let print = Arc::new(read()?);
            self.daemon.prints.put(key, Arc::clone(&print), print.0.len() * 4);
            Some(print)
        })
    }

    /// Where an anchor that was made at commit `base` is now.
    pub fn place(&self, anchor: &Anchor, base: Option<&str>) -> Result<FileView> {
        let at = |path: &str, (lines, state)| FileView { path: path.to_owned(), lines, state, changed_by: Vec::new() };
        let here = self.print(&anchor.path);
        let (empty, mut candidates) =
            (Print::default(), Vec::from_iter(here.map(|print| (anchor.path.clone(), print))));
        let old = anchor.print.as_ref().unwrap_or(&empty);
        if let Some((path, print)) = candidates.first()
            && let placed @ (_, State::Current) = anchor::follow(old, print, anchor.lines)
        {
            return Ok(at(path, placed));
        }
        let later = self.past().map(|past| past.later_names(&anchor.path, base)).transpose()?.unwrap_or_default();
        candidates.extend(later.iter().filter_map(|name| Some((name.clone(), self.print(name)?))));
        let last_name = later.last().unwrap_or(&anchor.path);
        if candidates.is_empty() {
            candidates.extend(self.uncommitted_move(last_name, old)?);
        }
        // A name may have been taken by another file since; the content decides, and the earliest name breaks ties.
        let best = candidates.iter().rev().max_by(|a, b| anchor::kept(old, &a.1).total_cmp(&anchor::kept(old, &b.1)));
        Ok(match best {
            Some((path, print)) => at(path, anchor::follow(old, print, anchor.lines)),
            None if anchor.print.is_none() && self.changes_since(&[&anchor.path], base)?.is_empty() => {
                at(last_name, (anchor.lines, State::Current))
            }
            None => at(last_name, (anchor.lines, State::Gone)),
        })
    }

    /// The name that a failure's file has here, if it has been renamed.
    pub fn renamed_file(&self, failure: &Failure) -> Result<Option<String>> {
        let Some(path) = failure.file.clone().filter(|file| !self.exists(file)) else { return Ok(None) };
        let base = failure.sightings.last().and_then(|seen| seen.position.commit.as_deref());
        let now = self.place(&Anchor { path, lines: None, print: None }, base)?.path;
        Ok(self.exists(&now).then_some(now))
    }

    /// What became of a file that isn't on disk, as far as the index and the new files tell.
    fn uncommitted_move(&self, path: &str, old: &Print) -> Result<Option<(String, Arc<Print>)>> {
        let changes = &self.files()?.status.changes;
        if let Some((new, _)) =
            changes.iter().find(|(_, change)| change.renamed_from.as_deref() == Some(path.as_bytes()))
        {
            return Ok(self.print(&text(new)).map(|print| (text(new), print)));
        }
        let committed = match &self.look.head()?.commit {
            Some(head) => self.print_at(&self.blobs(), head, path)?,
            None => None,
        };
        let is_deleted = changes.keys().any(|changed| is_within(&text(changed), path));
        if let Some(committed) = committed.clone().filter(|_| !is_deleted) {
            // It is merely outside a sparse checkout.
            return Ok(Some((path.to_owned(), committed)));
        }
        let lost = committed.as_deref().unwrap_or(old);
        if lost.0.is_empty() {
            return Ok(None);
        }
        let added = changes
            .iter()
            .filter(|(_, change)| change.index == b'A' || change.work == b'A')
            .map(|(name, _)| text(name));
        let new = added
            .chain(self.untracked_files(NEW_FILES)?)
            .take(NEW_FILES)
            .filter_map(|name| Some((self.print(&name)?, name)));
        let likeness = new.map(|(print, name)| (anchor::kept(lost, &print), name, print));
        Ok(likeness
            .filter(|(kept, ..)| *kept >= RENAMED)
            .max_by(|a, b| a.0.total_cmp(&b.0))
            .map(|(_, name, print)| (name, print)))
    }

    pub(super) fn print_at(&self, blobs: &Blobs, commit: &str, path: &str) -> Result<Option<Arc<Print>>> {
        let key = Key::of((commit, path));
        if let Some(print) = self.daemon.prints.get(key) {
            return Ok(Some(print));
        }
        let print = Arc::new(match blobs.read(commit, path, FILE_BYTES)? {
            Content::Missing => return Ok(None),
            Content::Unread => Print::default(),
            Content::Bytes(bytes) => Print::of(&bytes),
        });
        self.daemon.prints.put(key, Arc::clone(&print), print.0.len() * 4);
        Ok(Some(print))
    }

    /// The hashes of the newest commits after `base` that changed these paths, newest first.
    fn changes_since(&self, paths: &[&str], base: Option<&str>) -> Result<Vec<String>> {
        let Some(past) = self.past() else { return Ok(Vec::new()) };
        let ids = past.after(base, past.changing(paths.iter().copied())?)?;
        past.read(|index| ids.iter().take(SUSPECTS).map(|&id| Ok(index.commit(id)?.hash)).collect())
    }

    /// The commits responsible for a changed or deleted anchor.
    pub fn culprits(&self, anchor: &Anchor, now: &FileView, base: Option<&str>) -> Result<Vec<String>> {
        let suspects = self.changes_since(&[&now.path, &anchor.path], base)?;
        let Some(last) = suspects.first() else { return Ok(Vec::new()) };
        let (blobs, empty) = (self.blobs(), Print::default());
        let old = anchor.print.as_ref().unwrap_or(&empty);
        if now.state == State::Gone {
            return Ok(Vec::from_iter(self.print_at(&blobs, last, &now.path)?.is_none().then(|| last.clone())));
        }
        // Going forward, a commit is responsible if what the note is about reads differently after it.
        let reading = |print: &Print| match anchor::follow(old, print, anchor.lines) {
            (Some(_), State::Current) => None,
            (Some((first, last)), _) => Some(Key::of(print.0.get(first as usize - 1..last as usize))),
            (None, _) => Some(Key::of(anchor::kept(old, print).to_bits())),
        };
        let (mut before, mut culprits) = (reading(old), Vec::new());
        for commit in suspects.into_iter().rev() {
            let print = self
                .print_at(&blobs, &commit, &now.path)?
                .map_or_else(|| self.print_at(&blobs, &commit, &anchor.path), |print| Ok(Some(print)))?;
            let after = print.map_or(before, |print| reading(&print));
            match std::mem::replace(&mut before, after) {
                _ if after.is_none() => culprits.clear(),
                earlier if earlier != after => culprits.insert(0, commit),
                _ => {}
            }
        }
        culprits.truncate(CULPRITS);
        Ok(culprits)
    }

    /// Every other path under which a note about this file, or a file in this folder, may have been made.
    pub fn earlier_names(&self, path: &str) -> Result<BTreeSet<String>> {
        let mut names = BTreeSet::new();
        // Only a path that history lacks can be the end of an uncommitted move, which saves most requests a status.
        let is_committed = |past: &Past| past.read(|index| index.path_id(path)).map(|id| id.is_some());
        if self.past().map(is_committed).transpose()? != Some(true) {
            let status = &self.files()?.status;
            let added = status.changes.iter().filter(|(_, change)| b"AR".contains(&change.index)).map(|(name, _)| name);
            if status.is_untracked(path.as_bytes())
                || added.chain(&status.untracked).any(|name| is_within(&text(name), path))
            {
                let left = status.changes.iter().filter_map(|(name, change)| {
                    change.renamed_from.as_ref().or([change.index, change.work].contains(&b'D').then_some(name))
                });
                names.extend(left.take(NEW_FILES).map(|name| text(name)));
            }
        }
        if let Some(past) = self.past() {
            for name in names.clone().iter().map(String::as_str).chain([path]) {
                names.extend(past.former_names(name)?);
            }
        }
        names.retain(|name| !is_within(name, path));
        Ok(names)
    }
}
