//! Finds entries by words and, with a model, by meaning.

use std::{
    collections::{HashMap, HashSet},
    time::{Duration, Instant},
};

use hookctl_capture::record::EntryKind;
use hookctl_ranking::{notes::blend, words::Query};
use hookctl_wire::Result;

use super::stale;
use crate::{answer::Found, meaning::Meaning, memory::entry::Entry, store::Filter, tree::Tree};

/// How long a search waits for notes that have no vector yet.
const EMBEDDING_TIME: Duration = Duration::from_secs(8);
/// What was written down to be found outranks what was only observed, and this branch's outranks another's.
pub const OBSERVED: f32 = 0.8;
const ELSEWHERE: f32 = 0.6;

pub fn newest(tree: &Tree, filter: &Filter, limit: usize) -> Result<Vec<Entry>> {
    if let Some(state) = stale::of_code(filter.state).filter(|_| filter.kind.is_none_or(EntryKind::is_note)) {
        return stale::notes(tree, filter, state, limit);
    }
    let mut entries = Vec::new();
    if filter.only_notes && filter.kind.is_none() {
        // Each kind has an index by time, so the cost doesn't follow the number of other entries.
        for kind in EntryKind::CAPTURED.into_iter().filter(|kind| kind.is_note()) {
            entries.extend(newest(tree, &Filter { kind: Some(kind), ..filter.clone() }, limit)?);
        }
        entries.sort_by_key(|entry| std::cmp::Reverse(entry.created_at));
        entries.truncate(limit);
        return Ok(entries);
    }
    tree.repo.read(|memory| {
        memory.each_entry(filter, |entry| {
            let is_shown = super::superseded_by(tree, &entry.id)?.is_empty() && stale::passes(tree, filter, &entry)?;
            entries.extend(is_shown.then_some(entry));
            Ok(entries.len() < limit)
        })
    })?;
    Ok(entries)
}

/// A filter that the store can apply alone: a state of the code is turned into the entries that are in it.
pub fn settled(tree: &Tree, filter: Filter) -> Result<Filter> {
    let among = stale::of_code(filter.state).map(|_| newest(tree, &filter, usize::MAX)).transpose()?;
    Ok(Filter { among: among.map(|entries| entries.into_iter().map(|entry| entry.id).collect()), ..filter })
}

/// With their scores. What `found` should say of how they were found is added to it.
pub fn best(
    tree: &Tree,
    meaning: &Meaning,
    text: &str,
    query: &Query,
    filter: &Filter,
    room: usize,
    found: &mut Found,
) -> Result<Vec<(f32, Entry)>> {
    if query.terms().is_empty() {
        return Ok(Vec::new());
    }
    let mut candidates = tree.repo.read(|memory| memory.matches(query.terms(), filter, room * 2))?;
    let top = candidates.first().map_or(1.0, |(_, score)| score.max(f64::MIN_POSITIVE));
    let mut cosines = cosines(tree, meaning, text, filter, found).unwrap_or_else(|error| {
        found.remarks.push(format!("Searched by keyword only: {}", error.to_string().replace('\n', ". ")));
        Vec::new()
    });
    cosines.sort_by(|a, b| b.1.total_cmp(&a.1));
    let matched: HashSet<_> = candidates.iter().map(|(n, _)| *n).collect();
    candidates.extend(cosines.iter().take(room).filter(|(n, _)| !matched.contains(n)).map(|(n, _)| (*n, 0.0)));
    let cosines: HashMap<_, _> = cosines
        .into_iter()
        .enumerate()
        .filter(|(rank, (n, _))| *rank < room || matched.contains(n))
        .map(|(_, pair)| pair)
        .collect();

    let mut scored = Vec::new();
    for (&(n, bm25), entry) in candidates.iter().zip(super::standing(tree, candidates.iter().map(|(n, _)| *n))?) {
        let Some(entry) = entry.filter(|entry| filter.accepts(entry)) else { continue };
        if let Some(score) =
            blend(query, cosines.get(&n).copied(), (bm25 / top) as f32, query.closeness(&entry.searchable()))
        {
            let weight = if entry.kind.is_note() { 1.0 } else { OBSERVED }
                * if super::is_elsewhere(tree, &entry.id, &entry.position())? { ELSEWHERE } else { 1.0 };
            scored.push((score * weight, entry));
        }
    }
    Ok(scored)
}

/// How near in meaning each entry is; empty without a model.
fn cosines(tree: &Tree, meaning: &Meaning, text: &str, filter: &Filter, found: &mut Found) -> Result<Vec<(i64, f32)>> {
    let Some(model) = meaning.model()? else {
        found.remarks.push("Searched by keyword; `hookctl model install` adds search by meaning.".into());
        return Ok(Vec::new());
    };
    let (asked, started) = (meaning.embed(&model, text)?, Instant::now());
    if !meaning
        .catch_up(&model, &tree.repo, || started.elapsed() < EMBEDDING_TIME && tree.look.cancel.check().is_ok())?
    {
        tree.repo.has_chores.store(true, std::sync::atomic::Ordering::Relaxed);
        found.partial = true;
        found.remarks.push("Some entries are not embedded yet, and were searched by keyword only.".into());
    }
    let mut cosines = Vec::new();
    tree.repo.read(|memory| {
        memory.each_vector(&model, filter, |n, vector| cosines.push((n, hookctl_meaning::similarity(&asked, vector))))
    })?;
    found.by_meaning = true;
    Ok(cosines)
}
