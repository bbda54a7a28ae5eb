//! What a run saw: a commit's tree and the uncommitted edits on top of it. This is a stored format.

use hookctl_capture::{CommitId, ContentId, ObjectId, RepoPath, blob::Version, digest, snapshot::Snapshot};
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Content {
    pub id: ContentId,
    /// `None` before the first commit.
    pub commit: Option<CommitId>,
    /// Sorted by path.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub edits: Vec<Uncommitted>,
    /// The tree that committing everything would give, where git had the objects to work it out.
    pub tree: Option<ObjectId>,
    /// False where files were left out, or changed while a command ran.
    pub exact: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Uncommitted {
    pub path: RepoPath,
    /// `None` for a deleted file.
    pub version: Option<Version>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub untracked: bool,
}

impl Content {
    pub fn new(commit: Option<CommitId>, mut edits: Vec<Uncommitted>, exact: bool) -> Self {
        // After `git rm --cached`, status lists a file both as deleted and as untracked.
        edits.sort_by(|a, b| (&a.path, a.version.is_none()).cmp(&(&b.path, b.version.is_none())));
        edits.dedup_by(|a, b| a.path == b.path);
        let mut summary = commit.as_deref().unwrap_or_default().to_owned();
        for Uncommitted { path, version, .. } in &edits {
            let (blob, mode) = version.as_ref().map_or(("", 0), |it| (&it.blob, it.mode as u8));
            summary += &format!("\0{path}\0{blob} {mode}");
        }
        Self { id: digest(summary).into(), commit, edits, tree: None, exact }
    }

    pub fn clean(commit: Option<CommitId>) -> Self {
        Self::new(commit, Vec::new(), true)
    }

    pub fn of(snapshot: &Snapshot) -> Self {
        let commit = &snapshot.position.commit;
        let edits = snapshot.dirty.iter().map(|file| Uncommitted {
            path: file.path.clone(),
            version: file.version(commit.as_ref()),
            untracked: file.untracked,
        });
        Self::new(commit.clone(), edits.collect(), snapshot.exact)
    }

    /// Contents that are alike share one of these.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        [self.id.as_str()].into_iter().chain(self.tree.as_deref())
    }

    pub fn is_clean(&self) -> bool {
        self.edits.is_empty()
    }

    pub fn edit(&self, path: &str) -> Option<&Uncommitted> {
        self.edits.binary_search_by(|edit| edit.path.as_str().cmp(path)).ok().map(|at| &self.edits[at])
    }

    /// Whether the files are the same, as far as they are known. Committing changes no content.
    pub fn is_like(&self, other: &Self) -> bool {
        self.id == other.id || (self.tree.is_some() && self.tree == other.tree)
    }

    pub fn is_exactly(&self, other: &Self) -> bool {
        self.exact && other.exact && self.is_like(other)
    }
}
