//! Looks for a note's code in the files that it may have moved to.

use std::{collections::BTreeSet, sync::Arc};

use hookctl_capture::{
    CommitId, RepoPath,
    git::text,
    paths::{self, Content},
    record::Anchor,
};
use hookctl_definitions::{FILE_BYTES, short_name};
use hookctl_wire::Result;
use memchr::memmem;

use super::{
    Tree, apart,
    versions::{self, Source},
};
use crate::{
    cache::Key,
    history::lineage::Past,
    memory::tracking::{Found, Marks},
};

/// The newest commits since the note, and the files of theirs, that are looked through for its definition's name.
const COMMITS: usize = 2000;
const FILES: usize = 3000;
/// Of the files that changed together with the note's, or are uncommitted, so many are compared line by line.
const COMPARED: usize = 300;
const PARSED: usize = 6;
/// A file that doesn't mention the name must have this share of the note's lines.
const UNNAMED: f64 = 0.5;
/// With more files changed since a list was made, it is made anew.
const REVISED: usize = 20;

/// The files that commits since a note may have put its code in.
pub struct Shortlist {
    head: CommitId,
    /// With how likely each is. One that was edited or absent at the time has no figure: the disk said nothing of HEAD.
    files: Vec<(Option<f64>, RepoPath)>,
}

/// `names` are those that the note's own file has had since commit `base`.
pub fn find(tree: &Tree, anchor: &Anchor, names: &[&str], base: Option<&str>) -> Result<Option<(RepoPath, Found)>> {
    let Some(marks) = Marks::of_note(anchor) else { return Ok(None) };
    let search = Search { tree, anchor, marks, names, base };
    let changed = tree.files()?.status.changes.keys().take(COMPARED).map(|name| RepoPath::from(text(name)));
    let uncommitted: BTreeSet<_> = changed.chain(tree.untracked_files(COMPARED)?).collect();
    let committed = tree.past().map(|past| search.committed(past)).transpose()?.flatten();

    let listed = committed.iter().flat_map(|list| &list.files).filter(|(_, path)| !uncommitted.contains(path));
    let others = uncommitted.iter().filter(|path| search.may_hold(path)).map(|path| (None, path));
    let all = listed.map(|(promise, path)| (*promise, path)).chain(others);
    let mut likely: Vec<_> =
        all.filter_map(|(known, path)| Some((known.or_else(|| search.promise(path, true))?, path))).collect();
    // Of equal copies, such as a source file and one built from it, the nearest is meant.
    let nearness = |path: &str| path.split('/').zip(anchor.path.split('/')).take_while(|(a, b)| a == b).count();
    likely.sort_by(|a, b| b.0.total_cmp(&a.0).then_with(|| (nearness(b.1), a.1).cmp(&(nearness(a.1), b.1))));
    let mut best: Option<(RepoPath, Found)> = None;
    for (_, path) in likely.into_iter().take(PARSED) {
        let found = Source::Disk.moved(tree, anchor, path)?;
        if let Some(found) = found.filter(|found| best.as_ref().is_none_or(|(_, best)| found.likeness > best.likeness))
            && !search.was_there_before(path, found)?
        {
            best = Some((path.clone(), found));
        }
    }
    Ok(best)
}

struct Search<'a> {
    tree: &'a Tree<'a>,
    anchor: &'a Anchor,
    marks: Marks,
    names: &'a [&'a str],
    base: Option<&'a str>,
}

impl Search<'_> {
    /// Code stays in its kind of file, so a manual's quotation of it is never taken for it.
    fn may_hold(&self, path: &str) -> bool {
        let extension =
            |path: &str| path.rsplit_once('.').map(|(_, end)| end.to_owned()).filter(|end| !end.contains('/'));
        let is_alike =
            extension(path) == extension(&self.anchor.path) || hookctl_definitions::are_akin(path, &self.anchor.path);
        is_alike && !self.names.contains(&path)
    }

    /// How likely the file is to have the code, if at all. Unless `is_near`, it must mention the definition's name.
    fn promise(&self, path: &str, is_near: bool) -> Option<f64> {
        let is_named = self.anchor.symbol.as_ref().is_some_and(|symbol| {
            let content = paths::read(self.tree.look.root(), path, FILE_BYTES);
            matches!(content, Content::Bytes(text) if memmem::find(&text, short_name(&symbol.name).as_bytes()).is_some())
        });
        let print = (is_named || is_near).then(|| versions::print(self.tree, path))??;
        let share = self.marks.share_of_file(&print);
        (share >= UNNAMED || (is_named && (is_near || share > 0.0)))
            .then_some(share + f64::from(u8::from(is_named)) * UNNAMED)
    }

    /// A list from another HEAD is revised, since going through a year's commits takes far longer.
    fn committed(&self, past: &Past) -> Result<Option<Arc<Shortlist>>> {
        let Self { tree, anchor, base, .. } = *self;
        let Some(head) = tree.look.head()?.commit.clone() else { return Ok(None) };
        let key = Key::of((tree.look.root(), &past.history.version, base, anchor, self.names));
        let (last, edited) = (tree.caches.destinations.get(key), &tree.files()?.status.changes);
        let is_as_in_head = |path: &RepoPath| !edited.contains_key(path.as_bytes()) && tree.exists(path);
        let is_due = |(promise, path): &(Option<f64>, RepoPath)| promise.is_none() && is_as_in_head(path);
        if last.as_ref().is_some_and(|last| last.head == head && !last.files.iter().any(is_due)) {
            return Ok(last);
        }
        let apart = last.as_ref().map(|last| apart::of(tree, &last.head, &head)).transpose()?.flatten();
        let own = past.after(base, past.changing(self.names.iter().copied())?)?;
        // Each with whether it has changed together with the note's own.
        let (mut files, mut due) = (Vec::new(), Vec::new());
        if let Some((last, apart)) = last.zip(apart.filter(|apart| apart.files.len() <= REVISED)) {
            let mut paths = apart.files.clone();
            paths.extend(last.files.iter().filter(|file| is_due(file)).map(|(_, path)| path.clone()));
            files.extend(last.files.iter().filter(|(_, path)| !paths.contains(path)).cloned());
            for path in paths.into_iter().filter(|path| self.may_hold(path)) {
                let commits = past.after(base, past.changing([path.as_str()])?)?;
                let is_near = commits.iter().any(|commit| own.contains(commit));
                due.extend((is_near || (anchor.symbol.is_some() && !commits.is_empty())).then_some((path, is_near)));
            }
        } else {
            let near = self.files_of(past, &own, COMPARED)?;
            let all = anchor.symbol.as_ref().map(|_| past.after(base, past.ancestry.newest_first().collect()));
            let far = self.files_of(past, &all.transpose()?.unwrap_or_default(), FILES)?;
            due.extend(near.union(&far).map(|path| (path.clone(), near.contains(path))));
        }
        for (path, is_near) in due {
            tree.look.cancel.check()?;
            match is_as_in_head(&path) {
                true => files.extend(self.promise(&path, is_near).map(|promise| (Some(promise), path))),
                false => files.push((None, path)),
            }
        }
        let bytes = files.capacity() * 40 + files.iter().map(|(_, path)| path.len() + 16).sum::<usize>();
        let list = Arc::new(Shortlist { head, files });
        tree.caches.destinations.put(key, Arc::clone(&list), bytes);
        Ok(Some(list))
    }

    fn files_of(&self, past: &Past, commits: &[u32], limit: usize) -> Result<BTreeSet<RepoPath>> {
        let mut files = BTreeSet::new();
        let add = |path: &str| {
            files.extend(self.may_hold(path).then(|| path.into()));
            files.len() < limit
        };
        past.read(|index| index.each_path_of(&commits[..commits.len().min(COMMITS)], add))?;
        Ok(files)
    }

    /// Code that the file had when the note was made is a twin of the note's, and no move.
    fn was_there_before(&self, path: &str, found: Found) -> Result<bool> {
        let Some(base) = self.base else { return Ok(false) };
        let (blobs, former) = (self.tree.blobs(), super::places::earlier_names(self.tree, path)?);
        for name in [path]
            .into_iter()
            .chain(former.iter().map(|name| name.as_str()))
            .filter(|name| self.may_hold(name))
            .take(PARSED)
        {
            let then = Source::Commit(&blobs, base).moved(self.tree, self.anchor, name)?;
            if then.is_some_and(|then| then.likeness >= found.likeness) {
                return Ok(true);
            }
        }
        Ok(false)
    }
}
