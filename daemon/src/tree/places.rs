//! Looks a note's files and lines up in the asking work tree.

use std::{collections::BTreeSet, sync::Arc};

use hookctl_capture::{
    CommitId, RepoPath,
    git::text,
    paths::{Lines, is_within},
    print::Print,
    record::Anchor,
};
use hookctl_wire::Result;

use super::{
    Tree, definitions, moves, recovery,
    versions::{self, print, print_at},
};
use crate::{
    history::lineage::Past,
    memory::{
        anchor::{self, State},
        tracking::{self, Found},
    },
};

/// The share of its lines that a new file must have to count as a deleted one, moved. Git uses the same.
const RENAMED: f64 = 0.5;
const NEW_FILES: usize = 300;
/// Commits looked into for one changed note.
const SUSPECTS: usize = 30;

/// Where an anchor is now.
pub struct Placed {
    pub path: RepoPath,
    pub lines: Option<Lines>,
    pub state: State,
    /// It had lines, and their code is deleted.
    pub is_lost: bool,
}

/// Where an anchor that was made at commit `base` is now.
pub fn place(tree: &Tree, anchor: &Anchor, base: Option<&str>) -> Result<Placed> {
    let had_lines = anchor.lines.is_some();
    let at = |path: &str, lines: Option<Lines>, state| Placed {
        path: path.into(),
        lines,
        state,
        is_lost: had_lines && lines.is_none(),
    };
    let here = print(tree, &anchor.path);
    if here.as_deref().is_some_and(|now| {
        (!had_lines || anchor.print.as_ref() == Some(now)) && tracking::undisturbed(anchor, now).is_some()
    }) {
        return Ok(at(&anchor.path, anchor.lines, State::Current));
    }
    let anchor = &*recovery::complete(tree, anchor, base)?;
    let in_place = versions::follow(tree, anchor, &anchor.path)?;
    if let Some(Found { lines, state: State::Current, .. }) = in_place {
        return Ok(at(&anchor.path, lines, State::Current));
    }
    let (empty, mut candidates) = (Print::default(), Vec::from_iter(here.map(|print| (anchor.path.clone(), print))));
    let old = anchor.print.as_ref().unwrap_or(&empty);
    let later = tree.past().map(|past| past.later_names(&anchor.path, base)).transpose()?.unwrap_or_default();
    let later: Vec<_> = later.into_iter().map(RepoPath::from).collect();
    candidates.extend(later.iter().filter_map(|name| Some((name.clone(), print(tree, name)?))));
    let last_name = later.last().unwrap_or(&anchor.path);
    if candidates.is_empty() {
        candidates.extend(uncommitted_move(tree, last_name, old)?);
    }
    // A name may have been taken by another file since; the content decides, and the earliest name breaks ties.
    let best = candidates.iter().rev().max_by(|a, b| anchor::kept(old, &a.1).total_cmp(&anchor::kept(old, &b.1)));
    let best = match best {
        Some((path, _)) if *path == anchor.path => in_place.map(|found| (path, found)),
        Some((path, _)) => versions::follow(tree, anchor, path)?.map(|found| (path, found)),
        None => None,
    };

    if !old.0.is_empty() && best.is_none_or(|(_, found)| found.is_doubtful()) {
        let names = Vec::from_iter(
            [&anchor.path].into_iter().chain(&later).chain(best.map(|it| it.0)).map(|name| name.as_str()),
        );
        if let Some((path, moved)) = moves::find(tree, anchor, &names, base)?
            && best.is_none_or(|(_, left)| moved.outdoes(&left))
        {
            return Ok(at(&path, moved.lines, moved.state));
        }
    }
    Ok(match best {
        Some((path, found)) => at(path, found.lines, found.state),
        None if anchor.print.is_none() && changes_since(tree, &[&anchor.path], base)?.is_empty() => {
            at(last_name, anchor.lines, State::Current)
        }
        None => at(last_name, anchor.lines, State::Gone),
    })
}

/// Whether an anchor's own file is there, and has none of its lines where they `are_wanted`. This spares the search
/// for code that may have left the file, which is no more wanted wherever it went.
pub fn is_aside(tree: &Tree, anchor: &Anchor, base: Option<&str>, are_wanted: impl Fn(Lines) -> bool) -> Result<bool> {
    if anchor.lines.is_none() {
        return Ok(false);
    }
    let found = versions::follow(tree, &*recovery::complete(tree, anchor, base)?, &anchor.path)?;
    Ok(found.is_some_and(|found| !found.lines.is_some_and(are_wanted)))
}

/// The definition that an anchor's lines lie in. Where they are deleted, the one that they lay in.
pub fn symbol(tree: &Tree, anchor: &Anchor, now: &Placed, base: Option<&str>) -> Result<Option<String>> {
    if anchor.lines.is_none() {
        return Ok(None);
    }
    if let Some((lines, print)) = now.lines.zip(print(tree, &now.path)) {
        if anchor.shape.is_some() && anchor.print.as_ref() == Some(&print) {
            return Ok(anchor.symbol.as_ref().map(|symbol| symbol.name.clone()));
        }
        let definitions = definitions::of_file(tree, &now.path);
        if !definitions.is_empty() {
            return Ok(tracking::symbol_at(anchor, &print, &definitions, lines).map(str::to_owned));
        } else if anchor.name().is_none() {
            return Ok(None);
        }
    }
    Ok(recovery::complete(tree, anchor, base)?.symbol.as_ref().map(|symbol| symbol.name.clone()))
}

/// The name that a file of commit `base` has here, if it has been renamed.
pub fn renamed(tree: &Tree, path: &RepoPath, base: Option<&CommitId>) -> Result<Option<RepoPath>> {
    if tree.exists(path) {
        return Ok(None);
    }
    let later = tree.past().map(|past| past.later_names(path, base.map(CommitId::as_str))).transpose()?;
    let last = later.and_then(|mut names| names.pop()).map_or_else(|| path.clone(), RepoPath::from);
    // Most such files are simply another branch's, which costs nothing to see.
    if !tree
        .files()?
        .status
        .changes
        .iter()
        .any(|(name, change)| name == last.as_bytes() || change.renamed_from.as_deref() == Some(last.as_bytes()))
    {
        return Ok(Some(last).filter(|last| tree.exists(last)));
    }
    Ok(uncommitted_move(tree, &last, &Print::default())?.map(|(name, _)| name).filter(|name| tree.exists(name)))
}

/// What became of a file that isn't on disk, as far as the index and the new files tell.
fn uncommitted_move(tree: &Tree, path: &str, old: &Print) -> Result<Option<(RepoPath, Arc<Print>)>> {
    let changes = &tree.files()?.status.changes;
    if let Some((new, _)) = changes.iter().find(|(_, change)| change.renamed_from.as_deref() == Some(path.as_bytes())) {
        return Ok(print(tree, &text(new)).map(|print| (text(new).into(), print)));
    }
    let committed = match &tree.look.head()?.commit {
        Some(head) => print_at(tree, &tree.blobs(), head, path)?,
        None => None,
    };
    let is_deleted = changes.keys().any(|changed| is_within(&text(changed), path));
    if let Some(committed) = committed.clone().filter(|_| !is_deleted) {
        // It is merely outside a sparse checkout.
        return Ok(Some((path.into(), committed)));
    }
    let lost = committed.as_deref().unwrap_or(old);
    if lost.0.is_empty() {
        return Ok(None);
    }
    let added = changes
        .iter()
        .filter(|(_, change)| change.index == b'A' || change.work == b'A')
        .map(|(name, _)| RepoPath::from(text(name)));
    let new = added
        .chain(tree.untracked_files(NEW_FILES)?)
        .take(NEW_FILES)
        .filter_map(|name| Some((print(tree, &name)?, name)));
    let likeness = new.map(|(print, name)| (anchor::kept(lost, &print), name, print));
    Ok(likeness
        .filter(|(kept, ..)| *kept >= RENAMED)
        .max_by(|a, b| a.0.total_cmp(&b.0))
        .map(|(_, name, print)| (name, print)))
}

/// The hashes of the newest commits after `base` that changed these paths, newest first.
pub(super) fn changes_since(tree: &Tree, paths: &[&str], base: Option<&str>) -> Result<Vec<CommitId>> {
    let Some(past) = tree.past() else { return Ok(Vec::new()) };
    let ids = past.after(base, past.changing(paths.iter().copied())?)?;
    ids.iter().take(SUSPECTS).map(|&id| past.history.hash(id)).collect()
}

/// Every other path under which a note about this file, or a file in this folder, may have been made.
pub fn earlier_names(tree: &Tree, path: &str) -> Result<BTreeSet<RepoPath>> {
    let mut names = BTreeSet::new();
    // Only a path that history lacks can be the end of an uncommitted move, which saves most requests a status.
    let is_committed = |past: &Past| past.read(|index| index.path_id(path)).map(|id| id.is_some());
    if tree.past().map(is_committed).transpose()? != Some(true) {
        let status = &tree.files()?.status;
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
    if let Some(past) = tree.past() {
        for name in names.clone().iter().map(String::as_str).chain([path]) {
            names.extend(past.former_names(name)?);
        }
    }
    names.retain(|name| !is_within(name, path));
    Ok(names.into_iter().map(RepoPath::from).collect())
}
