//! What git2 answers in process: HEAD, plain names, blobs, and diffs of buffers.
//!
//! It can't open every repository and ignores replacements, so wherever it fails the git program is asked. A
//! repository is opened for each question, which costs less than a process and never holds a pack that git removed.

use std::{cell::OnceCell, io::Read, path::Path};

use git2::{DiffOptions, ErrorCode, ObjectFormat, ObjectType, Oid, Patch, Repository};
use hookctl_capture::{
    git::{Git, Layout, text},
    paths::Content,
    snapshot::Position,
};
use hookctl_wire::{Error, Result};

fn open(layout: &Layout) -> Option<Repository> {
    Repository::open(&layout.root).ok().filter(|_| !layout.common_dir.join("reftable").exists())
}

/// The branch is `None` while HEAD is detached, a rebase included.
pub fn head(layout: &Layout, git: &Git) -> Result<Position> {
    let branch = |name: &str| name.strip_prefix("refs/heads/").map(str::to_owned);
    let from_files = || {
        let head = std::fs::read_to_string(layout.git_dir.join("HEAD")).ok()?;
        let name = head.strip_prefix("ref: ")?.trim_end();
        Some(Position { branch: Some(branch(name)?), commit: Some(super::refs::loose(layout, name)?) })
    };
    let in_process = from_files().or_else(|| {
        let repository = open(layout)?;
        let head = repository.head().ok()?;
        Some(Position { commit: Some(head.target()?.to_string().into()), branch: branch(&text(head.name_bytes())) })
    });
    match in_process {
        Some(position) => Ok(position),
        None => {
            // Unlike the two below, this fails aloud where git can't use the repository at all.
            let current = text(git.output(["branch", "--show-current"])?.trim_ascii_end());
            let commit = git.answer(["rev-parse", "--verify", "--quiet", "HEAD"])?.map(Into::into);
            Ok(Position { commit, branch: Some(current).filter(|name| !name.is_empty()) })
        }
    }
}

/// The commit that a revision names.
pub fn commit(layout: &Layout, git: &Git, revision: &str) -> Result<Option<String>> {
    let is_plain_name = revision.chars().all(|c| c.is_alphanumeric() || "/_.-".contains(c));
    let in_process = || Some(open(layout)?.revparse_single(revision).ok()?.peel_to_commit().ok()?.id().to_string());
    if let Some(hash) = is_plain_name.then(in_process).flatten() {
        return Ok(Some(hash));
    }
    let verify = |name: &str| git.answer(["rev-parse", "--verify", "--quiet", "--end-of-options", name]);
    // Everything after `:/` is a pattern, so nothing can be appended to it.
    if revision.starts_with(":/") { verify(revision) } else { verify(&format!("{revision}^{{commit}}")) }
}

/// Reads files out of commits.
pub struct Blobs<'a> {
    layout: &'a Layout,
    repository: OnceCell<Option<Repository>>,
    git: &'a Git,
}

impl<'a> Blobs<'a> {
    pub fn open(layout: &'a Layout, git: &'a Git) -> Self {
        Self { layout, repository: OnceCell::new(), git }
    }

    fn repository(&self) -> Option<&Repository> {
        self.repository.get_or_init(|| open(self.layout)).as_ref()
    }

    /// `Unread` also where the commit itself is no longer there.
    pub fn read(&self, commit: &str, path: &str, limit: u64) -> Result<Content> {
        if let Some(content) = self.in_process(commit, path, limit) {
            return Ok(content);
        }
        let mut blob = self.git.start(["cat-file", "blob", &format!("{commit}:{path}")])?;
        let mut bytes = Vec::new();
        if (&mut blob).take(limit + 1).read_to_end(&mut bytes)? as u64 > limit {
            return Ok(Content::Unread);
        }
        if blob.finish().is_ok() {
            return Ok(Content::Bytes(bytes));
        }
        let listed =
            self.git.answer(["ls-tree".into(), commit.into(), "--".into(), hookctl_capture::git::literal(path)])?;
        Ok(if listed.is_some_and(|entry| entry.is_empty()) { Content::Missing } else { Content::Unread })
    }

    fn in_process(&self, commit: &str, path: &str, limit: u64) -> Option<Content> {
        let repository = self.repository()?;
        let tree = repository.revparse_single(commit).ok()?.peel_to_tree().ok()?;
        let entry = match tree.get_path(Path::new(path)) {
            Err(error) if error.code() == ErrorCode::NotFound && error.class() == git2::ErrorClass::Tree => {
                return Some(Content::Missing);
            }
            entry => entry.ok()?,
        };
        if entry.kind() != Some(ObjectType::Blob)
            || repository.odb().ok()?.read_header(entry.id()).ok()?.0 as u64 > limit
        {
            return Some(Content::Unread);
        }
        Some(Content::Bytes(repository.find_blob(entry.id()).ok()?.content().to_vec()))
    }
}

/// Whether the file's bytes are the blob whose hash starts with `abbreviated`.
pub fn file_is_blob(file: &Path, abbreviated: &str) -> bool {
    [ObjectFormat::Sha1, ObjectFormat::Sha256].into_iter().any(|format| {
        Oid::hash_file_ext(ObjectType::Blob, file, format).is_ok_and(|oid| oid.to_string().starts_with(abbreviated))
    })
}

/// The hunks that turn one text into another, as git prints them for a file without a diff driver.
pub fn hunks(old: &str, new: &str) -> Result<String> {
    let diff = || {
        let mut options = DiffOptions::new();
        options.force_text(true).indent_heuristic(true);
        Patch::from_buffers(old.as_bytes(), None, new.as_bytes(), None, Some(&mut options))?.to_buf()
    };
    let patch = text(&diff().map_err(|error| Error::failed(format!("can't compare two texts: {error}")))?);
    let lines = patch.split_inclusive('\n').skip_while(|line| !line.starts_with("@@ "));
    // A function's name may have been cut just after a space.
    Ok(lines
        .flat_map(|line| if line.starts_with("@@ ") { [line.trim_ascii_end(), "\n"] } else { [line, ""] })
        .collect())
}
