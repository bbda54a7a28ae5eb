//! The entries that are about a file, some lines or a folder.

use std::{cmp::Reverse, collections::HashSet, path::Path};

use hookctl_capture::paths::{Lines, is_within};
use hookctl_wire::Result;

use crate::{
    answer::EntryView,
    memory::{anchor::State, entry::Entry},
    store::{Cited, Place, agent_matches},
    tree::{
        Tree,
        places::{self, Placed},
    },
};

/// How many of a path's newest notes are looked through for those on certain lines, or by a certain agent.
const CANDIDATES: usize = 2000;

/// What is asked about. No lines means all of it.
pub struct Subject<'a> {
    pub path: &'a str,
    pub lines: Vec<Lines>,
    pub agent: Option<&'a str>,
    pub with_runs: bool,
    /// Whether the file is worth parsing for the notes on code that came to it. A diff's many files aren't.
    pub is_parsed: bool,
}

impl<'a> Subject<'a> {
    pub fn notes_on(path: &'a str) -> Self {
        Self { path, lines: Vec::new(), agent: None, with_runs: false, is_parsed: false }
    }

    pub fn parsed(path: &'a str) -> Self {
        Self { is_parsed: true, ..Self::notes_on(path) }
    }

    fn is_whole(&self) -> bool {
        self.lines.is_empty() || self.lines.contains(&(1, u32::MAX))
    }

    fn is_by(&self, entry: &Entry) -> bool {
        self.agent.is_none_or(|agent| agent_matches(&entry.agent, agent))
    }

    pub fn touches(&self, (first, last): Lines) -> bool {
        self.lines.is_empty() || self.lines.iter().any(|asked| asked.0 <= last && first <= asked.1)
    }
}

pub fn entries_on(tree: &Tree, subject: &Subject, limit: usize) -> Result<Vec<EntryView>> {
    placed_on(tree, subject, limit)?.into_iter().map(|(entry, _)| super::describe(tree, entry, false)).collect()
}

/// The most useful first: pinned, on this branch, written down and not just observed, precise, still true, and new.
///
/// Only the newest few are ranked, so the cost doesn't follow the size of the store.
pub fn placed_on(tree: &Tree, subject: &Subject, limit: usize) -> Result<Vec<(Entry, Placed)>> {
    if !tree.repo.store()?.has_anchors()? {
        return Ok(Vec::new());
    }
    let (path, enough) = (subject.path, limit + limit.min(10));
    let earlier = places::earlier_names(tree, path)?;
    let above = Path::new(path).ancestors().skip(1).filter_map(Path::to_str);
    let mut places: Vec<_> =
        [path].into_iter().chain(earlier.iter().map(|name| name.as_str())).chain(above).map(Place::File).collect();
    places.extend((!tree.look.root().join(path).is_file()).then_some(Place::Folder(path)));
    let fetched = if subject.lines.is_empty() && subject.agent.is_none() { enough * 4 } else { CANDIDATES.max(enough) };
    let mut candidates = tree.repo.read(|memory| {
        let mut cited = Vec::new();
        for notes in [true, false].into_iter().filter(|&notes| notes || subject.with_runs) {
            for &place in &places {
                cited.extend(memory.cited_at(place, notes, fetched)?.into_iter().map(|cited| (true, !notes, cited)));
            }
        }
        let pinned = memory.cited_by_pinned()?.into_iter();
        cited.extend(
            pinned
                .filter(|it| is_within(&it.path, path) || is_within(path, &it.path) || earlier.contains(&it.path))
                .map(|it| (false, false, it)),
        );
        Ok(cited)
    })?;
    candidates.sort_by_key(|(unpinned, is_run, cited)| {
        (*unpinned, *is_run, !is_within(&cited.path, path), Reverse(cited.created))
    });

    // Whether it is too vague for the question; `None` if it is about something else.
    let vagueness = |entry: &Entry, cited: &Cited, now: &Placed| {
        let is_inside = is_within(&now.path, path);
        // A file that has moved on is still what someone who uses its old name means.
        let has_left = is_within(&cited.path, path) && !tree.exists(path);
        let is_on_lines = now.lines.map_or(!now.is_lost || subject.is_whole(), |lines| subject.touches(lines));
        // Rewritten code may not lead back to a note that was stored without its name, so that stays with its old file.
        let is_stranded = is_within(&cited.path, path)
            && subject.is_whole()
            && now.state == State::Changed
            && cited.anchor_in(entry).is_some_and(|anchor| anchor.lines.is_some() && anchor.shape.is_none());
        ((is_inside || has_left || is_stranded || is_within(path, &now.path)) && is_on_lines && subject.is_by(entry))
            .then_some(!is_inside || (now.lines.is_none() && !subject.lines.is_empty()))
    };
    let (mut found, mut taken, mut vague) = (Vec::new(), HashSet::new(), 0);
    for (cited, entry, now) in super::moved::into(tree, path, subject.is_parsed)? {
        if vagueness(&entry, &cited, &now).is_some() && taken.insert(cited.entry) {
            found.push((false, false, cited.created, entry, now));
        }
    }
    let arrived = found.len();
    for (_, is_run, cited) in candidates {
        // Newer notes on the whole file mustn't keep those on the lines out.
        let precise = found.len() - arrived - vague;
        if precise == enough || (subject.lines.is_empty() && precise + vague == enough) {
            break;
        } else if taken.contains(&cited.entry) || (vague >= enough && cited.lines.is_none()) {
            continue;
        }
        let Some(entry) = super::live_entry(tree, cited.entry)? else { continue };
        // What a reader understood of a run is told by its failures, and conversations have a list of their own.
        let is_told = entry.conversation().is_some()
            || entry.results().is_some_and(|results| !results.commented && !results.failures.is_empty());
        let Some(anchor) = cited.anchor_in(&entry).filter(|_| !is_told && subject.is_by(&entry)) else { continue };
        let (base, is_in_file) = (entry.commit.as_deref(), !subject.is_whole() && cited.path.as_str() == path);
        if is_in_file && places::is_aside(tree, anchor, base, |lines| subject.touches(lines))? {
            continue;
        }
        let now = places::place(tree, anchor, base)?;
        if let Some(is_vague) = vagueness(&entry, &cited, &now) {
            vague += usize::from(is_vague);
            taken.insert(cited.entry);
            found.push((is_run, is_vague, cited.created, entry, now));
        }
    }
    let mut ranked = Vec::new();
    for (is_run, is_vague, created, entry, now) in found {
        let is_elsewhere = super::is_elsewhere(tree, &entry.id, &entry.position())?;
        ranked.push(((!entry.pinned, is_elsewhere, is_run, is_vague, now.state, Reverse(created)), entry, now));
    }
    ranked.sort_by_key(|(rank, ..)| *rank);
    Ok(ranked.into_iter().take(limit).map(|(_, entry, now)| (entry, now)).collect())
}
