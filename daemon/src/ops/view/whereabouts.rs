//! Where a failing tree's work has gone. Edits that were undone may be what fixed it; edits that live on in a stash,
//! another worktree or another branch have merely been left behind.

use std::{ffi::OsString, fs};

use hookctl_capture::{
    git::{fields, literal, text},
    snapshot::{self, Position},
};
use hookctl_wire::Result;

use super::{
    View,
    edits::{FILES, Tree},
    landing::DEADLINE,
};
use crate::{
    cache::Key,
    git::objects,
    memory::{
        edit::Edit,
        failure::{Failure, State, TreeRef},
    },
};

/// How many of the commits that changed the edited files since are looked into.
const COMMITS: &str = "-30";

/// A run's snapshot, or the work tree as it is now.
#[derive(Clone, Copy)]
pub struct Asking<'a> {
    pub at: &'a TreeRef,
    pub files: Tree<'a>,
}

impl View<'_> {
    /// Where the work of the tree `failing` is, committed or not, if the asking tree lacks it.
    pub fn work_lacked(&self, asking: Asking, failure: &Failure, failing: &TreeRef) -> Result<Option<Position>> {
        // A thousand failures mostly share a few trees.
        let Position { commit, branch } = &failing.position;
        let trees = Key::of((&asking.at.snapshot, &failing.snapshot, commit, branch));
        let committed = self.once(trees, || {
            let moved = self.branch_that_took(asking, &failing.position)?;
            let work = moved.map_or_else(|| self.work_of_tree(failing), Ok)?;
            Ok((!self.contains(&asking.at.position, &work)?).then_some(work))
        })?;
        // A fixed failure's edits have been accounted for.
        if committed.is_some() || !failing.is_dirty || failure.state == State::Fixed {
            return Ok(committed);
        }
        let edits = self.uncommitted_edits(&failing.snapshot)?;
        let are_all_that_differ = matches!(asking.files, Tree::Snapshot(tree) if tree.dirty.is_empty())
            && asking.at.position.commit == *commit;
        let is_named =
            |edit: &Edit| failure.paths().any(|path| *path == edit.path) || failure.message.contains(&edit.path);
        let suspects: Vec<_> =
            edits.iter().filter(|edit| are_all_that_differ || !edit.is_prose() || is_named(edit)).collect();
        let paths = Vec::from_iter(suspects.iter().map(|edit| &edit.path));
        self.once(Key::of((trees, paths)), || self.edits_left_behind(asking, failing, &suspects))
    }

    fn once(&self, key: Key, find: impl FnOnce() -> Result<Option<Position>>) -> Result<Option<Position>> {
        let known = self.lacked.borrow().get(&key).cloned();
        let lacked = known.map_or_else(find, Ok)?;
        self.lacked.borrow_mut().insert(key, lacked.clone());
        Ok(lacked)
    }

    /// The branch's next commit, if that changed any of the edited files. Else the tree's own.
    pub fn work_of_tree(&self, failing: &TreeRef) -> Result<Position> {
        let work = self.work_of(&failing.snapshot, &failing.position)?;
        let commits = failing.position.commit.as_ref().zip(work.commit.as_ref());
        let Some((base, next)) = commits.filter(|(base, next)| base != next) else { return Ok(work) };
        let has_edits = self.remembered(None, (&failing.snapshot, next), || {
            let edited = self.read(|memory| memory.snapshot(&failing.snapshot))?.unwrap_or_default().dirty;
            let is_edited = |path: &[u8]| edited.iter().any(|file| file.path.as_bytes() == path);
            let indexed = self.indexed(next).map(|(history, id)| history.db.read(|index| index.paths_of(id, FILES)));
            if indexed.transpose()?.iter().flatten().any(|path| is_edited(path.as_bytes())) {
                return Ok(true);
            }
            let changed = self.look.git.attempt(["diff-tree", "-r", "--name-only", "-z", base, next])?;
            Ok(!changed.status.success() || fields(&changed.stdout).any(is_edited))
        })?;
        Ok(if has_edits { work } else { failing.position.clone() })
    }

    /// Where the failing commit lives on, if its branch was reset without its changes and another still holds it.
    fn branch_that_took(&self, asking: Asking, failing: &Position) -> Result<Option<Position>> {
        let here = &asking.at.position;
        let commits = failing.commit.as_ref().zip(here.commit.as_ref()).filter(|_| here.branch == failing.branch);
        let Some((commit, head)) = commits else { return Ok(None) };
        let (git, commit) = (&self.look.git, self.read(|memory| memory.rewritten(commit))?);
        if self.is_ancestor(&commit, head)? {
            return Ok(None);
        }
        let holders =
            ["for-each-ref", "--count=1", "--format=%(refname:lstrip=2)", "--contains", &commit, "refs/heads"];
        let Some(branch) = git.answer(holders)?.filter(|branch| !branch.is_empty()) else { return Ok(None) };
        if let Some(base) = git.answer(["merge-base", &commit, head])? {
            let changed = git.output(["diff-tree", "-r", "--name-only", "-z", &base, &commit])?;
            let paths = fields(&changed).take(FILES).map(text);
            let edits = self.edits_between(Tree::Commit(&base), Tree::Commit(&commit), paths)?;
            let (kept, absent) = self.part_by_presence(asking, &Vec::from_iter(&edits))?;
            if kept.len() >= absent.len() {
                return Ok(None);
            }
        }
        Ok(Some(Position { commit: Some(commit), branch: Some(branch) }))
    }

    /// The edits that the asking tree has taken up, and the others.
    fn part_by_presence<'a>(&self, asking: Asking, edits: &[&'a Edit]) -> Result<(Vec<&'a Edit>, Vec<&'a Edit>)> {
        let (mut kept, mut absent) = (Vec::new(), Vec::new());
        for &edit in edits {
            if self.has_taken_up(asking.files, edit)? { &mut kept } else { &mut absent }.push(edit);
        }
        Ok((kept, absent))
    }

    fn edits_left_behind(&self, asking: Asking, failing: &TreeRef, edits: &[&Edit]) -> Result<Option<Position>> {
        let (kept, absent) = self.part_by_presence(asking, edits)?;
        if absent.is_empty() {
            return Ok(None);
        }
        if self.are_still_uncommitted(asking.at, failing, &absent)? {
            return Ok(Some(failing.position.clone()));
        }
        for stash in self.stashes_since(asking, failing)? {
            // Its parents are the commit that it was made on, the index and the untracked files.
            let [base, index, untracked] = [1, 2, 3].map(|parent| format!("{stash}^{parent}"));
            let was_applied = self.any_differs(Tree::Commit(&index), Tree::Commit(&stash), &kept)?;
            let is_untracked = |edit: &&Edit| self.blobs().has_file(&untracked, &edit.path);
            if !was_applied
                && (self.any_differs(Tree::Commit(&base), Tree::Commit(&stash), &absent)?
                    || absent.iter().any(is_untracked))
            {
                return Ok(Some(failing.position.clone()));
            }
        }
        self.commit_that_took(&asking.at.position, failing, &absent)
    }

    fn any_differs(&self, one: Tree, other: Tree, edits: &[&Edit]) -> Result<bool> {
        edits.iter().try_fold(false, |differs, edit| Ok(differs || self.differs(one, other, edit)?))
    }

    fn stashes_since(&self, asking: Asking, failing: &TreeRef) -> Result<Vec<String>> {
        let mut now = asking.at.clone();
        // On its own branch, a stashed failure is still listed as failing here.
        if let Tree::Folder(_) = asking.files
            && now.position.branch != failing.position.branch
            && self.look.refs()?.has_stash()
        {
            now.newest_stashes = snapshot::newest_stashes(&self.look.git)?;
            now.stashes = now.newest_stashes.len() as u32;
        }
        Ok(now.stashes_since(failing).cloned().collect())
    }

    fn are_still_uncommitted(&self, asking: &TreeRef, failing: &TreeRef, edits: &[&Edit]) -> Result<bool> {
        let others = (asking.worktree != failing.worktree).then(|| self.look.layout().worktrees());
        let folder = others.into_iter().flatten().find(|tree| tree.worktree_name() == failing.worktree);
        let Some(folder) = folder else { return Ok(false) };
        let Some(head) = objects::head(&folder, &self.look.git.within(&folder.root))?.commit else { return Ok(true) };
        self.any_differs(Tree::Commit(&head), Tree::Folder(&folder.root), edits)
    }

    /// A commit that brought one of the edits, where no such commit has reached the asking HEAD.
    fn commit_that_took(&self, asking: &Position, failing: &TreeRef, edits: &[&Edit]) -> Result<Option<Position>> {
        let Some((head, base)) = asking.commit.as_ref().zip(failing.position.commit.as_ref()) else { return Ok(None) };
        let refs = self.look.refs()?;
        let tips: Vec<_> = refs.local_tips().filter(|tip| tip != head && tip != base).collect();
        let folders = self.look.layout().worktrees();
        let heads = folders.iter().filter_map(|folder| fs::read(folder.git_dir.join("HEAD")).ok());
        let detached: Vec<_> = heads.filter(|head| !head.starts_with(b"ref:")).collect();
        if tips.is_empty() && detached.is_empty() {
            return Ok(None);
        }
        let mut holder = None;
        let paths = Vec::from_iter(edits.iter().map(|edit| &edit.path));
        let key = Key::of((&self.repo.id, &failing.snapshot, paths, head, &asking.branch, tips, detached));
        // Only the usual answer is kept, since a holder's branch may be renamed.
        if self.daemon.verdicts.get(key).is_none() {
            holder = self.find_holder(asking, base, edits)?;
            if holder.is_none() {
                self.daemon.verdicts.put(key, false, 0);
            }
        }
        Ok(holder)
    }

    fn find_holder(&self, asking: &Position, base: &str, edits: &[&Edit]) -> Result<Option<Position>> {
        let commits = self.commits_changing(edits, base)?;
        'edits: for edit in edits {
            let mut holder = None;
            for (commit, branch) in &commits {
                if self.came_with(commit, edit)? {
                    let position = Position { commit: Some(commit.clone()), branch: branch.clone() };
                    if self.contains(asking, &position)? {
                        continue 'edits;
                    }
                    holder = Some(position);
                }
            }
            if holder.is_some() {
                return Ok(holder);
            }
        }
        Ok(None)
    }

    /// The newest commits beyond `base` that changed the edited files, each with a branch that holds it.
    fn commits_changing(&self, edits: &[&Edit], base: &str) -> Result<Vec<(String, Option<String>)>> {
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
