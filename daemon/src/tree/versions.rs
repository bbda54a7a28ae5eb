//! A file's print and code, on disk or in a commit, and what a note's anchor makes of them.

use std::{cell::Cell, sync::Arc};

use hookctl_capture::{
    paths::{self, Content},
    print::{FILE_BYTES, Print},
    record::Anchor,
};
use hookctl_definitions::{Code, is_supported};
use hookctl_wire::{Result, platform::Stamp};

use super::{Tree, definitions};
use crate::{
    cache::{Cache, Key},
    git::objects::Blobs,
    memory::tracking::{self, File, Found},
};

#[derive(Clone, Copy)]
pub enum Source<'a> {
    Disk,
    Commit(&'a Blobs<'a>, &'a str),
}

#[derive(Clone)]
pub(super) struct Version {
    print: Arc<Print>,
    /// Of its path and bytes.
    digest: Key,
}

/// Parses the file, which is worth avoiding.
pub type Parser<'a> = &'a dyn Fn() -> Result<Option<Arc<Code>>>;

impl Source<'_> {
    /// With the digest. A file that is too large, or no plain file, has no bytes.
    fn read(self, tree: &Tree, path: &str) -> Result<Option<(Option<Vec<u8>>, Key)>> {
        let content = match self {
            Self::Disk => paths::read(tree.look.root(), path, FILE_BYTES),
            Self::Commit(blobs, commit) => blobs.read(commit, path, FILE_BYTES)?,
        };
        let bytes = match content {
            Content::Missing => return Ok(None),
            Content::Unread => None,
            Content::Bytes(bytes) => Some(bytes),
        };
        let digest = Key::of((path, &bytes));
        Ok(Some((bytes, digest)))
    }

    fn version(self, tree: &Tree, path: &str) -> Result<Option<Version>> {
        let key = match self {
            Self::Disk => Stamp::of(&tree.look.root().join(path)).map(|stamp| Key::of((tree.look.root(), path, stamp))),
            Self::Commit(_, commit) => Some(Key::of((commit, path))),
        };
        let cache = &tree.caches.prints;
        if let Some(version) = key.and_then(|key| cache.get(key)) {
            return Ok(Some(version));
        }
        let Some((bytes, digest)) = self.read(tree, path)? else { return Ok(None) };
        // A file that has only just been saved has another stamp at every look.
        let version = cache.get(digest).unwrap_or_else(|| Version {
            print: Arc::new(bytes.as_deref().map(Print::of).unwrap_or_default()),
            digest,
        });
        let keys = key.into_iter().chain(matches!(self, Self::Disk).then_some(digest));
        keys.for_each(|key| cache.put(key, version.clone(), version.print.0.len() * 4));
        Ok(Some(version))
    }

    /// What `rule` makes of the file, if there is one. `inputs` are all else that it depends on.
    pub fn judge<T: Clone>(
        self,
        tree: &Tree,
        path: &str,
        (cache, inputs): (&Cache<T>, impl std::hash::Hash),
        rule: impl FnOnce(&Print, Parser) -> Result<T>,
    ) -> Result<Option<T>> {
        let Some(Version { print, digest }) = self.version(tree, path)? else { return Ok(None) };
        let (key, has_changed) = (Key::of((inputs, digest)), Cell::new(false));
        if let Some(known) = cache.get(key) {
            return Ok(Some(known));
        }
        let parse = || {
            let (bytes, now) = if is_supported(path) { self.read(tree, path)?.unzip() } else { (None, Some(digest)) };
            has_changed.set(now != Some(digest));
            let text = bytes.flatten().filter(|text| text.len() as u64 <= hookctl_definitions::FILE_BYTES);
            Ok(text.and_then(|text| definitions::code(tree, path, &text).ok()))
        };
        let judged = rule(&print, &parse)?;
        if !has_changed.get() {
            cache.put(key, judged.clone(), 0);
        }
        Ok(Some(judged))
    }

    /// Where an anchor's code is in another file than its own, if it is there.
    pub fn moved(self, tree: &Tree, anchor: &Anchor, path: &str) -> Result<Option<Found>> {
        let rule =
            |print: &Print, parse: Parser| Ok(tracking::moved(anchor, File { print, code: parse()?.as_deref() }));
        Ok(self.judge(tree, path, (&tree.caches.found, ("moved", anchor)), rule)?.flatten())
    }
}

/// Where an anchor's code is in its own file, which is now at `path`. `None` if nothing is there.
pub fn follow(tree: &Tree, anchor: &Anchor, path: &str) -> Result<Option<Found>> {
    let rule = |print: &Print, parse: Parser| match tracking::undisturbed(anchor, print) {
        None => {
            let code = anchor.shape.as_ref().map(|_| parse()).transpose()?.flatten();
            Ok(Some(tracking::follow(anchor, File { print, code: code.as_deref() })))
        }
        found => Ok(found),
    };
    Ok(Source::Disk.judge(tree, path, (&tree.caches.found, ("follow", anchor)), rule)?.flatten())
}

/// `None` if nothing is at that path now.
pub fn print(tree: &Tree, path: &str) -> Option<Arc<Print>> {
    Some(Source::Disk.version(tree, path).ok()??.print)
}

pub fn print_at(tree: &Tree, blobs: &Blobs, commit: &str, path: &str) -> Result<Option<Arc<Print>>> {
    Ok(Source::Commit(blobs, commit).version(tree, path)?.map(|version| version.print))
}
