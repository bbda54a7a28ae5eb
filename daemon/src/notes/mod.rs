//! Stored entries as they stand in the asking work tree.

pub mod briefing;
pub mod cited;
pub mod code;
pub mod moved;
pub mod next_commit;
pub mod saving;
pub mod search;
pub mod stale;

use hookctl_capture::{CommitId, EntryId, snapshot::Position};
use hookctl_wire::Result;

use crate::{
    answer::{EntryView, Excerpt, FileView, Provenance},
    memory::{
        anchor::State,
        entry::{Detail, Entry},
    },
    store::{Memory, Sql},
    tree::{Tree, branches, culprits, places},
};

/// For a commit's rewritten twin, and for the files of an entry whose changes are traced to commits.
const LISTED_FILES: usize = 20;
/// How far back a commit's rewritten twin is looked for.
const REWRITE_DEPTH: usize = 200;

/// Whether the entry with this id, made at `made`, is about work that the asking HEAD lacks.
pub fn is_elsewhere(tree: &Tree, id: &EntryId, made: &Position) -> Result<bool> {
    let work = if branches::is_on_a_main_line(tree, made)? { made } else { &next_commit::work_of(tree, id, made)? };
    Ok(!branches::contains(tree, work)?)
}

/// The successors that have replaced an entry here.
pub fn superseded_by(tree: &Tree, id: &EntryId) -> Result<Vec<EntryId>> {
    in_force(tree, tree.repo.read(|memory| memory.successors(id))?)
}

fn in_force(tree: &Tree, successors: Vec<(EntryId, Position)>) -> Result<Vec<EntryId>> {
    let mut in_force = Vec::new();
    for (successor, made) in successors {
        in_force.extend((!is_elsewhere(tree, &successor, &made)?).then_some(successor));
    }
    Ok(in_force)
}

/// Each of these entries, unless it has been erased, or replaced here. They are read in one transaction.
fn standing(tree: &Tree, numbers: impl Iterator<Item = i64>) -> Result<Vec<Option<Entry>>> {
    let read = |memory: &Memory, n| memory.entry(n)?.map(|it| Ok((memory.successors(&it.id)?, it))).transpose();
    let entries = tree.repo.read(|memory| numbers.map(|n| read(memory, n)).collect::<Sql<Vec<_>>>())?;
    let stands = |(successors, entry)| Ok(in_force(tree, successors)?.is_empty().then_some(entry));
    entries.into_iter().map(|read| read.map_or(Ok(None), stands)).collect()
}

/// The entry, if recall and search show it.
pub fn live_entry(tree: &Tree, n: i64) -> Result<Option<Entry>> {
    Ok(standing(tree, [n].into_iter())?.pop().flatten().filter(|entry| !entry.hidden))
}

/// Unless `whole`, a run's output and a diff's patch are left out.
pub fn describe(tree: &Tree, entry: Entry, whole: bool) -> Result<EntryView> {
    let commit = entry.commit.as_ref().map(|commit| rewritten_unheard(tree, commit)).transpose()?;
    let mut files = Vec::new();
    for anchor in &entry.files {
        let now = places::place(tree, anchor, commit.as_deref())?;
        let is_traced = now.state != State::Current && files.len() < LISTED_FILES;
        let changed_by = if is_traced { culprits::of(tree, anchor, &now, commit.as_deref())? } else { Vec::new() };
        let excerpt = Excerpt { lines: now.lines, symbol: places::symbol(tree, anchor, &now, commit.as_deref())? };
        files.push(FileView { path: now.path, lines: anchor.lines.map(|_| excerpt), state: now.state, changed_by });
    }
    let conversation = entry.conversation().map(Into::into);
    let (mut results, patch) = match entry.detail {
        Some(Detail::Run(results)) => (Some(results), None),
        Some(Detail::Patch(patch)) => (None, Some(patch).filter(|_| whole)),
        Some(Detail::Conversation(_)) | None => (None, None),
    };
    results.iter_mut().filter(|_| !whole).for_each(|results| results.excerpt.clear());
    let position = Position { commit, branch: entry.branch };
    Ok(EntryView {
        elsewhere: is_elsewhere(tree, &entry.id, &position)?,
        superseded_by: superseded_by(tree, &entry.id)?,
        id: entry.id,
        kind: entry.kind,
        message: entry.message,
        agent: entry.agent,
        tags: entry.tags,
        created_at: entry.created_at,
        commit: position.commit,
        branch: position.branch,
        pinned: entry.pinned,
        files,
        hidden: entry.hidden,
        repeats: entry.repeats,
        provenance: if entry.arrived || entry.author != tree.author() { Provenance::Teammate } else { Provenance::Own },
        author: entry.author,
        private: entry.private,
        passage: None,
        results,
        patch,
        conversation,
    })
}

/// Follows an amend or rebase that no hook reported. Both keep a commit's author and date, and mostly its subject.
fn rewritten_unheard(tree: &Tree, hash: &CommitId) -> Result<CommitId> {
    let Some(past) = tree.past() else { return Ok(hash.clone()) };
    let Some(id) = past.history.id(hash)?.filter(|&id| !past.ancestry.contains(id)) else {
        return Ok(hash.clone());
    };
    // While a branch still holds it, its twin here is a cherry-pick.
    let refs = tree.look.refs()?;
    let tips: Vec<_> = refs.local_branches().map(|(_, tip)| past.history.id(tip)).collect::<Result<_>>()?;
    let graph = past.history.graph();
    if tips.into_iter().flatten().any(|tip| graph.reaches(tip, id)(id)) {
        return Ok(hash.clone());
    }
    let later = past
        .ancestry
        .newest_first()
        .take(REWRITE_DEPTH)
        .filter(|&other| other > id && graph.author(other) == graph.author(id));
    past.read(|index| {
        let (old, mut same_parents) = (index.commit(id)?, None);
        for other in later {
            let new = index.commit(other)?;
            if new.date == old.date && new.subject == old.subject {
                return Ok(new.hash.into());
            }
            let is_amended = new.date == old.date && graph.parents(other) == graph.parents(id);
            if is_amended && index.paths_of(id, LISTED_FILES)? == index.paths_of(other, LISTED_FILES)? {
                same_parents = Some(new.hash);
            }
        }
        Ok(same_parents.unwrap_or(old.hash).into())
    })
}
