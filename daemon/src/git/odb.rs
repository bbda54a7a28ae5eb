//! Reads commits, trees and blobs by their hashes, in process.
//!
//! Only the object folder is opened, so refs in a reftable and SHA-256 make no difference. An object that git doesn't
//! have, as in a partial clone or after a collection, is `None`.

use std::{
    cell::{Cell, RefCell},
    collections::BTreeMap,
    path::PathBuf,
    rc::Rc,
};

use foldhash::HashMap;
use git2::{ErrorCode, ObjectFormat, ObjectType, Oid};
use hookctl_capture::{
    CommitId, ObjectId, RepoPath,
    blob::{self, Mode, Version},
    git::{Layout, text},
};
use hookctl_wire::{Error, Result};

use crate::memory::{content::Uncommitted, edit::Edit};

const FOLDER: &[u8] = b"40000";
/// libgit2 keeps the objects that were read, and up to 16 MB of each pack's delta bases, until it is closed.
const READ_BYTES: usize = 1 << 20;

pub struct Odb {
    folder: PathBuf,
    objects: RefCell<git2::Odb<'static>>,
    /// Since it was opened.
    read_bytes: Cell<usize>,
    format: ObjectFormat,
    trees: RefCell<HashMap<Oid, Rc<[u8]>>>,
}

pub struct Commit {
    pub tree: Oid,
    pub parents: Vec<CommitId>,
    /// In seconds.
    pub authored: i64,
    pub committed: i64,
}

#[derive(Clone, Copy, PartialEq)]
struct Entry<'a> {
    mode: &'a [u8],
    name: &'a [u8],
    id: &'a [u8],
}

fn fault(error: git2::Error) -> Error {
    Error::failed(format!("can't read git's objects: {}", error.message())).hint("Run `git fsck`.")
}

impl Entry<'_> {
    fn version(&self) -> Option<Version> {
        let mode = match self.mode {
            FOLDER => return None,
            b"100755" => Mode::Executable,
            b"120000" => Mode::Link,
            b"160000" => Mode::Submodule,
            _ => Mode::Plain,
        };
        Some(Version { blob: hex::encode(self.id).into(), mode })
    }

    fn folder(&self) -> Option<Oid> {
        Oid::from_bytes(self.id).ok().filter(|_| self.mode == FOLDER)
    }

    /// Git sorts a folder as if its name ended with a slash.
    fn key(&self) -> impl Iterator<Item = &u8> {
        self.name.iter().chain(b"/".iter().filter(|_| self.mode == FOLDER))
    }
}

impl Odb {
    /// Any `commit` of the repository shows which hash function it uses.
    pub fn open(layout: &Layout, commit: Option<&CommitId>) -> Result<Self> {
        let format = if commit.is_some_and(|it| it.len() == 64) { ObjectFormat::Sha256 } else { ObjectFormat::Sha1 };
        let (folder, objects) = (layout.common_dir.join("objects"), git2::Odb::new_ext(format).map_err(fault)?.into());
        let odb = Self { folder, objects, read_bytes: Cell::new(0), format, trees: RefCell::default() };
        odb.add_folder().map(|()| odb)
    }

    fn add_folder(&self) -> Result<()> {
        self.objects.borrow().add_disk_alternate(&self.folder.to_string_lossy()).map_err(fault)
    }

    fn id_bytes(&self) -> usize {
        if self.format == ObjectFormat::Sha256 { 32 } else { 20 }
    }

    fn oid(&self, hash: &str) -> Option<Oid> {
        Oid::from_str_ext(hash, self.format).ok().filter(|_| hash.len() == self.id_bytes() * 2)
    }

    fn read<T>(&self, id: Oid, kind: ObjectType, take: impl FnOnce(&[u8]) -> T) -> Result<Option<T>> {
        if self.read_bytes.get() > READ_BYTES {
            self.trees.take();
            // The packs that an old and a new one had in common would stay open.
            self.objects.replace(git2::Odb::new_ext(self.format).map_err(fault)?);
            self.add_folder()?;
            self.read_bytes.set(0);
        }
        match self.objects.borrow().read(id) {
            Ok(object) => {
                self.read_bytes.update(|bytes| bytes + object.len());
                Ok((object.kind() == kind).then(|| take(object.data())))
            }
            Err(error) if error.code() == ErrorCode::NotFound => Ok(None),
            Err(error) => Err(fault(error)),
        }
    }

    pub fn commit(&self, commit: &CommitId) -> Result<Option<Commit>> {
        let parse = |bytes: &[u8]| {
            let mut header = bytes.split(|&byte| byte == b'\n');
            let tree = self.oid(&text(header.next()?.strip_prefix(b"tree ")?))?;
            let parents = header.map_while(|line| line.strip_prefix(b"parent ")).map(|hash| text(hash).into());
            let time = |field: &[u8]| {
                let line = bytes.split(|&byte| byte == b'\n').find(|line| line.starts_with(field))?;
                text(line.rsplit(|&byte| byte == b' ').nth(1)?).parse().ok()
            };
            let (authored, committed) = (time(b"author ").unwrap_or(0), time(b"committer ").unwrap_or(0));
            Some(Commit { tree, parents: parents.collect(), authored, committed })
        };
        Ok(self.oid(commit).map(|id| self.read(id, ObjectType::Commit, parse)).transpose()?.flatten().flatten())
    }

    pub fn commit_text(&self, commit: &CommitId) -> Result<Option<Vec<u8>>> {
        Ok(self.oid(commit).map(|id| self.read(id, ObjectType::Commit, <[u8]>::to_vec)).transpose()?.flatten())
    }

    /// `None` also for one over `limit`.
    pub fn blob(&self, id: &ObjectId, limit: u64) -> Result<Option<Vec<u8>>> {
        let is_small = |id: &Oid| self.objects.borrow().read_header(*id).is_ok_and(|(size, _)| size as u64 <= limit);
        Ok(self
            .oid(id)
            .filter(is_small)
            .map(|id| self.read(id, ObjectType::Blob, <[u8]>::to_vec))
            .transpose()?
            .flatten())
    }

    /// Without an id, the empty tree.
    fn tree(&self, id: Option<Oid>) -> Result<Option<Rc<[u8]>>> {
        let Some(id) = id else { return Ok(Some(Rc::default())) };
        if let Some(tree) = self.trees.borrow().get(&id) {
            return Ok(Some(Rc::clone(tree)));
        }
        let tree = self.read(id, ObjectType::Tree, |bytes| Rc::<[u8]>::from(bytes))?;
        self.trees.borrow_mut().extend(tree.clone().map(|tree| (id, tree)));
        Ok(tree)
    }

    fn entries<'a>(&self, mut tree: &'a [u8]) -> impl Iterator<Item = Entry<'a>> + use<'a> {
        let id_bytes = self.id_bytes();
        std::iter::from_fn(move || {
            let (mode, rest) = tree.split_at(tree.iter().position(|&byte| byte == b' ')?);
            let (name, rest) = rest[1..].split_at(memchr::memchr(0, &rest[1..])?);
            let (id, rest) = rest[1..].split_at_checked(id_bytes)?;
            tree = rest;
            Some(Entry { mode, name, id })
        })
    }

    pub fn file(&self, root: Oid, path: &str) -> Result<Option<Version>> {
        let Some(tree) = self.tree(Some(root))? else { return Ok(None) };
        let (name, rest) = path.split_once('/').map_or((path, None), |(name, rest)| (name, Some(rest)));
        let Some(entry) = self.entries(&tree).find(|entry| entry.name == name.as_bytes()) else { return Ok(None) };
        match rest {
            Some(rest) => entry.folder().map_or(Ok(None), |folder| self.file(folder, rest)),
            None => Ok(entry.version()),
        }
    }

    /// Adds the files below `folder` that differ, until there are `limit`. Tells whether git had every tree.
    pub fn compare(
        &self,
        [old, new]: [Option<Oid>; 2],
        folder: &str,
        limit: usize,
        edits: &mut Vec<Edit>,
    ) -> Result<bool> {
        let Some((old, new)) = self.tree(old)?.zip(self.tree(new)?) else { return Ok(false) };
        let (mut old, mut new) = (self.entries(&old).peekable(), self.entries(&new).peekable());
        while edits.len() < limit {
            let (before, after) = match (old.peek(), new.peek()) {
                (Some(a), Some(b)) if a == b => {
                    old.next().zip(new.next());
                    continue;
                }
                (Some(a), Some(b)) if a.key().eq(b.key()) => (old.next(), new.next()),
                (Some(a), b) if b.is_none_or(|b| a.key().lt(b.key())) => (old.next(), None),
                _ => (None, new.next()),
            };
            let Some(entry) = before.or(after) else { break };
            let path = format!("{folder}{}", text(entry.name));
            if entry.mode != FOLDER {
                let version = |side: Option<Entry>| side?.version();
                edits.push(Edit::new(RepoPath::from(path), version(before), version(after)));
            } else if !self.compare([before, after].map(|side| side?.folder()), &format!("{path}/"), limit, edits)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// The id that a tree would have with these edits. Nothing is written.
    pub fn tree_with(&self, root: Option<Oid>, edits: &[Uncommitted]) -> Result<Option<ObjectId>> {
        let edits = edits.iter().map(|edit| (edit.path.as_str(), edit.version.as_ref())).collect();
        Ok(self.edited(root, edits)?.map(|tree| self.id_of(&tree)))
    }

    fn id_of(&self, tree: &[u8]) -> ObjectId {
        blob::object_id("tree", tree, Some(&"0".repeat(self.id_bytes() * 2).into()))
    }

    fn edited(&self, id: Option<Oid>, edits: Vec<(&str, Option<&Version>)>) -> Result<Option<Vec<u8>>> {
        let Some(tree) = self.tree(id)? else { return Ok(None) };
        let mut folders = BTreeMap::<_, Vec<_>>::new();
        let mut changed: Vec<(&[u8], &str, Option<ObjectId>)> = Vec::new();
        for (path, version) in edits {
            let mode: &[u8] = match version.map(|it| it.mode) {
                Some(Mode::Executable) => b"100755",
                Some(Mode::Link) => b"120000",
                Some(Mode::Submodule) => b"160000",
                _ => b"100644",
            };
            match path.split_once('/') {
                Some((folder, rest)) => folders.entry(folder).or_default().push((rest, version)),
                None => changed.push((mode, path, version.map(|it| it.blob.clone()))),
            }
        }
        for (name, edits) in folders {
            let old = self.entries(&tree).find(|entry| entry.name == name.as_bytes()).and_then(|entry| entry.folder());
            let Some(inner) = self.edited(old, edits)? else { return Ok(None) };
            changed.push((FOLDER, name, (!inner.is_empty()).then(|| self.id_of(&inner))));
        }
        let ids: Vec<_> = changed.iter().map(|(.., id)| hex::decode(id.as_deref()?).ok()).collect();
        let is_kept = |entry: &Entry| !changed.iter().any(|(_, name, _)| name.as_bytes() == entry.name);
        let new = changed
            .iter()
            .zip(&ids)
            .filter_map(|((mode, name, _), id)| Some(Entry { mode, name: name.as_bytes(), id: id.as_ref()? }));
        let mut entries: Vec<_> = self.entries(&tree).filter(is_kept).chain(new).collect();
        entries.sort_by(|a, b| a.key().cmp(b.key()));
        let parts = entries.iter().flat_map(|entry| [entry.mode, b" ", entry.name, b"\0", entry.id]);
        Ok(Some(parts.collect::<Vec<_>>().concat()))
    }
}
