//! Where a failing tree's uncommitted edits have gone. Edits that were undone may be what fixed it; edits that live on
//! in a stash, another worktree or another branch have merely been left behind.

use std::{collections::HashSet, ffi::OsString, fs};

use hookctl_capture::{
    git::{fields, literal},
    paths,
    snapshot::{Position, Snapshot},
};
use hookctl_wire::Result;

use super::{
    View,
    reach::DEADLINE,
    trees::{BLOB_BYTES, Version, version},
};
use crate::{
    git::objects::{self, Blobs},
    memory::failure::TreeRef,
};

/// How many of a tree's edited files, and of the commits that changed them since, are looked into.
const FILES: usize = 20;
const COMMITS: &str = "-30";

/// The uncommitted change to one file.
struct Edit {
    path: String,
    digest: Option<String>,
    added: HashSet<String>,
    removed: HashSet<String>,
}

fn lines(version: &Version) -> HashSet<String> {
    let lines = version.text.iter().flat_map(|text| text.lines());
    lines.map(str::trim).filter(|line| !line.is_empty()).map(str::to_owned).collect()
}

impl Edit {
    /// An edit is often carried a little further before it is committed, so half of it is enough.
    fn is_in(&self, version: &Version) -> bool {
        let has_most = || {
            let there = lines(version);
            match self.added.is_empty() {
                false => self.added.intersection(&there).count() * 2 >= self.added.len(),
                true => !self.removed.is_empty() && self.removed.difference(&there).count() * 2 >= self.removed.len(),
            }
        };
        version.digest == self.digest || (version.text.is_some() && has_most())
    }

    fn is_at(&self, blobs: &Blobs, commit: &str) -> Result<bool> {
        let tree = Snapshot::clean(Position { commit: Some(commit.to_owned()), branch: None });
        Ok(self.is_in(&version(blobs, &tree, &self.path)?))
    }

    fn came_with(&self, blobs: &Blobs, commit: &str) -> Result<bool> {
        Ok(self.is_at(blobs, commit)? && !self.is_at(blobs, &format!("{commit}^"))?)
    }
}

impl View<'_> {
    pub(super) fn are_edits_left_behind(&self, asking: &TreeRef, failing: &TreeRef) -> Result<bool> {
        let is_put_aside = match asking.worktree == failing.worktree {
            true => self.are_stashed(asking, failing)?,
            false => self.are_still_uncommitted(failing)?,
        };
        Ok(is_put_aside || self.are_committed_elsewhere(&asking.position, failing)?)
    }

    /// The branch's next commit, if that changed any of the edited files. Else the tree's own.
    pub(super) fn work_of_tree(&self, failing: &TreeRef) -> Result<Position> {
        let work = self.work_of(&failing.snapshot, &failing.position)?;
        let commits = failing.position.commit.as_ref().zip(work.commit.as_ref());
        let Some((base, next)) = commits.filter(|(base, next)| base != next) else { return Ok(work) };
        let has_edits = self.remembered(None, (&failing.snapshot, next), || {
            let edited = self.read(|memory| memory.snapshot(&failing.snapshot))?.unwrap_or_default().dirty;
            let changed = self.look.git.attempt(["diff-tree", "-r", "--name-only", "-z", base, next])?;
            let is_edited = |path: &[u8]| edited.iter().any(|file| file.path.as_bytes() == path);
            Ok(!changed.status.success() || fields(&changed.stdout).any(is_edited))
        })?;
        Ok(if has_edits { work } else { failing.position.clone() })
    }

    /// None for an imported failure, which comes without its snapshot.
    fn edits(&self, blobs: &Blobs, failing: &TreeRef) -> Result<Vec<Edit>> {
        let Some(mut tree) = self.read(|memory| memory.snapshot(&failing.snapshot))? else { return Ok(Vec::new()) };
        tree.dirty.sort_by_key(|file| file.untracked);
        let base = Snapshot::clean(tree.position.clone());
        let edit = |path: &String| {
            let (before, after) = (version(blobs, &base, path)?, version(blobs, &tree, path)?);
            let (old, new) = if after.text.is_some() { (lines(&before), lines(&after)) } else { Default::default() };
            Ok(Edit { path: path.clone(), digest: after.digest, added: &new - &old, removed: &old - &new })
        };
        tree.dirty.iter().take(FILES).map(|file| edit(&file.path)).collect()
    }

    fn are_stashed(&self, asking: &TreeRef, failing: &TreeRef) -> Result<bool> {
        for stash in asking.stashes_since(failing) {
            // Its first parent is where it was made. Git may have collected one that was dropped.
            let base = self.look.git.answer(["rev-parse", "--verify", "--quiet", &format!("{stash}^")])?;
            if base.is_none() || base == failing.position.commit {
                return Ok(true);
            }
            let blobs = Blobs::open(self.look.layout(), &self.look.git);
            for edit in self.edits(&blobs, failing)? {
                if edit.came_with(&blobs, stash)? {
                    return Ok(true);
                }
            }
        }
        Ok(false)
    }

    fn are_still_uncommitted(&self, failing: &TreeRef) -> Result<bool> {
        let mut folders = self.look.layout().worktrees().into_iter();
        let Some(folder) = folders.find(|tree| tree.worktree_name() == failing.worktree) else { return Ok(false) };
        let head = objects::head(&folder, &self.look.git.within(&folder.root))?.commit;
        let Some(head) = head.filter(|head| Some(head) != failing.position.commit.as_ref()) else { return Ok(true) };
        let blobs = Blobs::open(self.look.layout(), &self.look.git);
        for edit in self.edits(&blobs, failing)? {
            let on_disk = Version::of(paths::read(&folder.root, &edit.path, BLOB_BYTES), &head);
            if edit.is_in(&on_disk) && !edit.is_at(&blobs, &head)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn are_committed_elsewhere(&self, asking: &Position, failing: &TreeRef) -> Result<bool> {
        let Some((head, base)) = asking.commit.as_ref().zip(failing.position.commit.as_ref()) else { return Ok(false) };
        let refs = self.look.refs()?;
        let tips: Vec<_> = refs.local_tips().filter(|tip| tip != head && tip != base).collect();
        let folders = self.look.layout().worktrees();
        let heads = folders.iter().filter_map(|folder| fs::read(folder.git_dir.join("HEAD")).ok());
        let detached: Vec<_> = heads.filter(|head| !head.starts_with(b"ref:")).collect();
        if tips.is_empty() && detached.is_empty() {
            return Ok(false);
        }
        self.remembered(None, (&failing.snapshot, head, &asking.branch, tips, detached), || {
            let blobs = Blobs::open(self.look.layout(), &self.look.git);
            let edits = self.edits(&blobs, failing)?;
            let commits = self.commits_changing(&edits, base)?;
            for edit in edits {
                let mut arrivals = Vec::new();
                for (commit, branch) in &commits {
                    if edit.came_with(&blobs, commit)? {
                        let holder = Position { commit: Some(commit.clone()), branch: branch.clone() };
                        arrivals.push(self.contains(asking, &holder)?);
                    }
                }
                if !arrivals.is_empty() && !arrivals.contains(&true) {
                    return Ok(true);
                }
            }
            Ok(false)
        })
    }

    /// The newest commits beyond `base` that changed the edited files, each with a branch that holds it.
    fn commits_changing(&self, edits: &[Edit], base: &str) -> Result<Vec<(String, Option<String>)>> {
        if edits.is_empty() {
            return Ok(Vec::new());
        }
        let (git, base) = (self.look.git.clone().with_deadline(DEADLINE), format!("^{base}"));
        // Without the refs, `--all` is every worktree's HEAD.
        let log =
            "log --no-show-signature --no-follow --full-history --no-merges --source --branches --exclude=refs/* --all";
        let words = log.split(' ').chain(["--format=%H %S", COMMITS, &base, "--"]).map(OsString::from);
        let listing = git.answer(words.chain(edits.iter().map(|edit| literal(&edit.path))))?.unwrap_or_default();
        let commit = |(hash, source): (&str, &str)| (hash.into(), (!source.ends_with("HEAD")).then(|| source.into()));
        Ok(listing.lines().filter_map(|line| line.split_once(' ')).map(commit).collect())
    }
}
