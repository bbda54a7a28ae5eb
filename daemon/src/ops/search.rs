//! `search`: entries and commit messages, by words and, with a model, by meaning.

use std::cmp::Reverse;

use hookctl_ranking::words::Query;
use hookctl_wire::{Result, limits, op::Search};

use crate::{
    answer::{Answer, EntryView, Found},
    dates::{self, Day},
    finding::commits::{self, Commits},
    meaning::Meaning,
    memory::entry::Entry,
    notes::{
        self,
        cited::{Subject, placed_on},
        search::OBSERVED,
    },
    store::Filter,
    tree::{STILL_INDEXING, Tree, names, places},
};

const RESULTS: usize = 10;
/// The least number of each kind of hit that gets a closer look.
const CANDIDATES: usize = 50;
/// The most notes on some lines that are searched.
const PLACED: usize = 1000;
const PASSAGE_BYTES: usize = 300;

enum Hit {
    Entry(Box<Entry>),
    Commit(u32),
}

pub fn filter(tree: &Tree, search: &Search) -> Result<Filter> {
    limits::check_size("query", search.query.as_deref().unwrap_or_default(), limits::QUERY_BYTES)?;
    limits::check_count("tags", search.tags.len(), limits::TAGS)?;
    let (mut paths, mut placed, mut only_placed) = (Vec::new(), Vec::new(), false);
    let place = search.file.as_deref().map(|typed| names::place(tree, typed)).transpose()?;
    if let Some((path, lines)) = place.filter(|(path, _)| !path.is_empty()) {
        placed = match lines {
            Some(lines) => {
                let on_lines = placed_on(tree, &Subject { lines: vec![lines], ..Subject::parsed(&path) }, PLACED)?;
                on_lines.into_iter().filter(|(_, now)| now.lines.is_some()).map(|(entry, _)| entry.id).collect()
            }
            None => notes::moved::into(tree, &path, true)?.into_iter().map(|(_, entry, _)| entry.id).collect(),
        };
        only_placed = lines.is_some();
        paths = [path.clone()].into_iter().chain(places::earlier_names(tree, &path)?).collect();
    }
    Ok(Filter {
        kind: search.kind.as_deref().map(str::parse).transpose()?,
        agent: search.agent.clone(),
        author: search.author.clone(),
        tags: search.tags.clone(),
        paths,
        placed,
        only_placed,
        since: search.since.as_deref().map(|date| dates::parse(date, Day::Start)).transpose()?,
        state: search.state,
        ..Filter::default()
    })
}

pub fn search(tree: &Tree, meaning: &Meaning, search: &Search) -> Result<Answer> {
    find(tree, meaning, search, filter(tree, search)?).map(Answer::Search)
}

/// `filter` stands for all of `search` but its query and limit.
pub fn find(tree: &Tree, meaning: &Meaning, search: &Search, filter: Filter) -> Result<Found> {
    let limit = search.limit.unwrap_or(RESULTS).min(1 << 24);
    let mut remarks = Vec::new();
    let commits = super::unless_unreadable("Commits are", Commits::passing(tree, &filter), &mut remarks);
    let mut found = Found {
        results: Vec::new(),
        more: false,
        partial: commits.is_some() && tree.is_partial(),
        by_meaning: false,
        remarks,
    };
    found.remarks.extend(found.partial.then(|| STILL_INDEXING.to_owned()));
    let query = search.query.as_deref().filter(|text| !text.trim().is_empty()).map(|text| (text, Query::new(text)));
    let hits = match &query {
        None => {
            let entries = notes::search::newest(tree, &filter, limit + 1)?.into_iter();
            let mut dated: Vec<_> =
                entries.map(|entry| (entry.created_at.as_second(), Hit::Entry(entry.into()))).collect();
            dated.extend(
                commits.iter().flat_map(|commits| commits.newest(limit + 1)).map(|(time, id)| (time, Hit::Commit(id))),
            );
            dated.sort_by_key(|(time, _)| Reverse(*time));
            dated.into_iter().map(|(_, hit)| hit).collect::<Vec<_>>()
        }
        Some((text, query)) => {
            let (room, filter) = (CANDIDATES.max(limit + 1), notes::search::settled(tree, filter.clone())?);
            let entries = notes::search::best(tree, meaning, text, query, &filter, room, &mut found)?.into_iter();
            let mut scored: Vec<_> = entries.map(|(score, entry)| (score, Hit::Entry(entry.into()))).collect();
            let best = commits.as_ref().map(|commits| commits.best(query, room)).transpose()?.unwrap_or_default();
            scored.extend(best.into_iter().map(|(score, id)| (score * OBSERVED, Hit::Commit(id))));
            scored.sort_by(|a, b| b.0.total_cmp(&a.0));
            scored.into_iter().map(|(_, hit)| hit).collect()
        }
    };
    found.more = hits.len() > limit;
    for hit in hits.into_iter().take(limit) {
        let (text, mut result): (_, EntryView) = match (hit, &commits) {
            (Hit::Entry(entry), _) => {
                (Some(entry.searchable()).filter(|_| entry.detail.is_some()), notes::describe(tree, *entry, false)?)
            }
            (Hit::Commit(id), Some(commits)) => (None, commits::as_entry(tree, &commits.history, id)?),
            (Hit::Commit(_), None) => continue,
        };
        result.passage =
            query.as_ref().map(|(_, query)| query.passage(text.as_ref().unwrap_or(&result.message), PASSAGE_BYTES));
        found.results.push(result);
    }
    Ok(found)
}
