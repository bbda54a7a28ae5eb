//! What git would store for a file of the work tree. Content keeps these ids when it is committed.

use std::{
    ffi::{OsStr, OsString},
    fs,
    path::Path,
};

use hookctl_wire::{Result, platform};
use serde::{Deserialize, Serialize};
use sha1::{Digest, Sha1};
use sha2::Sha256;

use crate::{
    CommitId, ObjectId, digest,
    git::{Git, text},
    paths::{self, Content},
};

/// Larger files are told apart by size and time.
pub const HASHED_BYTES: u64 = 4 * 1024 * 1024;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Mode {
    #[default]
    Plain,
    Executable,
    Link,
    Submodule,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Version {
    pub blob: ObjectId,
    #[serde(default, skip_serializing_if = "Mode::is_plain")]
    pub mode: Mode,
}

impl Mode {
    fn is_plain(&self) -> bool {
        *self == Self::Plain
    }
}

/// `kind` is `blob` or `tree`. Any `commit` of the repository shows which hash function it uses.
pub fn object_id(kind: &str, bytes: &[u8], commit: Option<&CommitId>) -> ObjectId {
    hash(kind, bytes, commit.is_some_and(|commit| commit.len() == 64))
}

pub fn hash(kind: &str, bytes: &[u8], is_sha256: bool) -> ObjectId {
    let header = format!("{kind} {}\0", bytes.len());
    match is_sha256 {
        true => hex::encode(Sha256::new().chain_update(header).chain_update(bytes).finalize()).into(),
        false => hex::encode(Sha1::new().chain_update(header).chain_update(bytes).finalize()).into(),
    }
}

/// A path that `git status` lists.
#[derive(Clone)]
pub struct Listed {
    pub name: OsString,
    pub untracked: bool,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Found {
    File(Version),
    Deleted,
    /// Compiled files and caches that nobody ignored are not part of anyone's change.
    Leftover,
}

/// By its name, a binary file is a program, an object file or a cache, and not a picture or other data.
fn may_be_built(name: &OsStr) -> bool {
    const BUILT: &str = "a class db dll dylib exe gcda gcno o obj out pdb profraw pyc pyo rlib rmeta so swp test";
    Path::new(name).extension().is_none_or(|extension| BUILT.split(' ').any(|built| extension == built))
}

/// What each file is now. `visit` sees the place in the list and the bytes of each that could be read.
pub fn identify(
    git: &Git,
    head: Option<&CommitId>,
    files: &[Listed],
    mut visit: impl FnMut(usize, &[u8]),
) -> Result<Vec<Found>> {
    let (mut found, mut converted) = (Vec::new(), Vec::new());
    for (at, Listed { name, untracked }) in files.iter().enumerate() {
        let metadata = fs::symlink_metadata(git.dir().join(name)).ok();
        let mode = match &metadata {
            Some(it) if it.is_symlink() => Mode::Link,
            Some(it) if it.is_dir() => Mode::Submodule,
            Some(it) if platform::is_executable(it) => Mode::Executable,
            _ => Mode::Plain,
        };
        found.push(match paths::read(git.dir(), name, HASHED_BYTES) {
            Content::Missing => Found::Deleted,
            Content::Unread if *untracked && may_be_built(name) => Found::Leftover,
            Content::Bytes(bytes) if *untracked && paths::is_binary(&bytes) && may_be_built(name) => Found::Leftover,
            Content::Unread => {
                let stamp = metadata.map(|it| (it.len(), it.modified().ok()));
                Found::File(Version { blob: digest(format!("{stamp:?}")).into(), mode })
            }
            Content::Bytes(bytes) => {
                // Only git knows whether it would change these line ends, or put a pointer in a binary file's place.
                let may_convert = mode != Mode::Link && (bytes.contains(&b'\r') || paths::is_binary(&bytes));
                converted.extend(may_convert.then_some(at));
                visit(at, &bytes);
                Found::File(Version { blob: object_id("blob", &bytes, head), mode })
            }
        });
    }
    if !converted.is_empty() {
        let names = converted.iter().map(|&at| files[at].name.clone());
        // It stops at a file that has gone meanwhile, and the rest keep the ids of their bytes.
        let ids = git.attempt(["hash-object".into(), "--".into()].into_iter().chain(names))?.stdout;
        for (at, id) in converted.into_iter().zip(text(&ids).lines()) {
            if let Found::File(version) = &mut found[at] {
                version.blob = id.into();
            }
        }
    }
    Ok(found)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ids_are_those_of_git_in_both_object_formats() {
        assert_eq!(&*object_id("blob", b"", None), "e69de29bb2d1d6434b8b29ae775ad8c2e48c5391");
        let tree = object_id("tree", b"", Some(&"0".repeat(64).into()));
        assert_eq!(&*tree, "6ef19b41225c5369f1c104d45d8d85efa9b057b53b14b4b9b939dd74decc5321");
    }
}
