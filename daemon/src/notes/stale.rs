//! The entries whose code has changed or is gone.
//!
//! No state is stored, so each has to be worked out. Most need not be: a note on a file that is as its author saw it is
//! current, and notes on the same lines of the same version of a file stand or fall together.

use std::collections::{BinaryHeap, HashMap, HashSet};

use hookctl_capture::RepoPath;
use hookctl_wire::{Result, op::EntryState};

use crate::{
    memory::{anchor::State, entry::Entry},
    store::{Citation, Filter},
    tree::{Tree, places, versions},
};

/// A file with more places than this is gone through by time, so that a full answer needn't wait for a list of them all.
const PLACES: usize = 32;

/// The state of a file that this one stands for, if it is about code.
pub fn of_code(state: Option<EntryState>) -> Option<State> {
    match state? {
        EntryState::Changed => Some(State::Changed),
        EntryState::Gone => Some(State::Gone),
        EntryState::Hidden | EntryState::Pinned => None,
    }
}

/// The part of a filter that only the work tree can answer. Runs and conversations name files that go on changing,
/// which is nothing to look into, so they count only where their type is asked for.
pub fn passes(tree: &Tree, filter: &Filter, entry: &Entry) -> Result<bool> {
    let counts = (entry.kind.is_note() || filter.kind.is_some()) && !entry.hidden;
    of_code(filter.state).map_or(Ok(true), |state| Ok(counts && is_in(tree, entry, state)?))
}

/// Whether any of the entry's files is in that state.
fn is_in(tree: &Tree, entry: &Entry, state: State) -> Result<bool> {
    for anchor in &entry.files {
        if places::place(tree, anchor, entry.commit.as_deref())?.state == state {
            return Ok(true);
        }
    }
    Ok(false)
}

/// What is still to be looked at. Each comes with the time of its newest note.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Lead {
    /// A note, and after it the older ones on the same place.
    Place(Citation),
    /// A note, and after it the older ones on any version of its file but this one.
    File(Citation, Option<i64>),
    Unopened(RepoPath),
}

/// The newest notes in that state that pass the filter and are in force.
pub fn notes(tree: &Tree, filter: &Filter, state: State, limit: usize) -> Result<Vec<Entry>> {
    let paths = tree.repo.read(|memory| memory.noted_paths())?;
    let mut leads = BinaryHeap::from_iter(paths.into_iter().map(|(path, time)| (time, Lead::Unopened(path.into()))));
    let (mut found, mut seen, mut judged) = (Vec::new(), HashSet::new(), HashMap::new());
    while found.len() < limit
        && let Some((_, lead)) = leads.pop()
    {
        tree.look.cancel.check()?;
        let citation = match &lead {
            Lead::Place(citation) | Lead::File(citation, _) => citation,
            Lead::Unopened(path) => {
                leads.extend(open(tree, path, state)?);
                continue;
            }
        };
        let place = (citation.path.clone(), citation.place.clone());
        let is_wanted = judged.get(&place).map_or_else(|| is_place_in(tree, citation, state), |&known| Ok(known))?;
        judged.insert(place, is_wanted);
        if is_wanted
            && seen.insert(citation.entry)
            && let Some(entry) = super::live_entry(tree, citation.entry)?.filter(|entry| filter.accepts(entry))
            && is_in(tree, &entry, state)?
        {
            found.push(entry);
        }
        let next = tree.repo.read(|memory| {
            Ok(match &lead {
                Lead::File(_, current) => {
                    let older = memory.citation_in_file(&citation.path, *current, Some(citation))?;
                    older.map(|it| (it.created, Lead::File(it, *current)))
                }
                _ if is_wanted => memory.older_citation(citation)?.map(|it| (it.created, Lead::Place(it))),
                _ => None,
            })
        })?;
        leads.extend(next);
    }
    Ok(found)
}

fn open(tree: &Tree, path: &RepoPath, state: State) -> Result<Vec<(i64, Lead)>> {
    let print = versions::print(tree, path);
    if state == State::Gone && print.is_some() {
        return Ok(Vec::new());
    }
    tree.repo.read(|memory| {
        let current = print.map(|print| memory.print_id(&print)).transpose()?.flatten();
        let places = memory.cited_places(path, current, PLACES + 1)?;
        Ok(match places.len() <= PLACES {
            true => places.into_iter().map(|it| (it.created, Lead::Place(it))).collect(),
            false => Vec::from_iter(
                memory.citation_in_file(path, current, None)?.map(|it| (it.created, Lead::File(it, current))),
            ),
        })
    })
}

fn is_place_in(tree: &Tree, citation: &Citation, state: State) -> Result<bool> {
    let Some(entry) = tree.repo.read(|memory| memory.entry(citation.entry))? else { return Ok(true) };
    let now = entry.files.get(citation.position).map(|anchor| places::place(tree, anchor, entry.commit.as_deref()));
    Ok(now.transpose()?.is_none_or(|now| now.state == state))
}
