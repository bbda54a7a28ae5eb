//! `search`: entries and commit messages, by words and, with a model, by meaning.

use std::{
    cmp::Reverse,
    collections::{HashMap, HashSet},
    sync::Arc,
    time::{Duration, Instant},
};

use hookctl_capture::{agent, record::EntryKind};
use hookctl_ranking::{notes, words::Query};
use hookctl_wire::{Result, limits, op::Search};

use super::{
    answer::{Answer, EntryView, Found},
    view::{STILL_INDEXING, View},
};
use crate::{
    dates::{self, Day},
    history::History,
    memory::entry::Entry,
    store::Filter,
};

const RESULTS: usize = 10;
/// The least number of each kind of hit that gets a closer look.
const CANDIDATES: usize = 50;
const PASSAGE_BYTES: usize = 300;
/// How long a search waits for notes that have no vector yet.
const EMBEDDING_TIME: Duration = Duration::from_secs(8);
/// What was written down to be found outranks what was only observed, and this branch's outranks another's.
const OBSERVED: f32 = 0.8;
const ELSEWHERE: f32 = 0.6;

enum Hit {
    Entry(Box<Entry>),
    Commit(u32),
}

pub fn filter(view: &View, search: &Search) -> Result<Filter> {
    limits::check_size("query", search.query.as_deref().unwrap_or_default(), limits::QUERY_BYTES)?;
    limits::check_count("tags", search.tags.len(), limits::TAGS)?;
    let mut paths = Vec::from_iter(view.narrowing(search.file.as_deref())?);
    if let Some(path) = paths.first() {
        paths.extend(view.earlier_names(path)?);
    }
    Ok(Filter {
        kind: search.kind.as_deref().map(str::parse).transpose()?,
        agent: search.agent.clone(),
        tags: search.tags.clone(),
        paths,
        since: search.since.as_deref().map(|date| dates::parse(date, Day::Start)).transpose()?,
        with_hidden: false,
    })
}

pub fn search(view: &View, search: &Search) -> Result<Answer> {
    let (filter, limit) = (filter(view, search)?, search.limit.unwrap_or(RESULTS).min(1 << 24));
    let commits = Commits::passing(view, &filter)?;
    let mut found = Found {
        results: Vec::new(),
        more: false,
        partial: commits.is_some() && view.is_partial(),
        by_meaning: false,
        remarks: Vec::new(),
    };
    found.remarks.extend(found.partial.then(|| STILL_INDEXING.to_owned()));
    let query = search.query.as_deref().filter(|text| !text.trim().is_empty()).map(|text| (text, Query::new(text)));
    let hits = match &query {
        None => newest(view, &filter, commits.as_ref(), limit + 1)?,
        Some((text, query)) => {
            let room = CANDIDATES.max(limit + 1);
            let mut scored = best_entries(view, text, query, &filter, room, &mut found)?;
            scored.extend(commits.as_ref().map(|commits| commits.best(query, room)).transpose()?.unwrap_or_default());
            scored.sort_by(|a, b| b.0.total_cmp(&a.0));
            scored.into_iter().map(|(_, hit)| hit).collect()
        }
    };
    found.more = hits.len() > limit;
    for hit in hits.into_iter().take(limit) {
        let (text, mut result): (_, EntryView) = match (hit, &commits) {
            (Hit::Entry(entry), _) => {
                (Some(entry.searchable()).filter(|_| entry.detail.is_some()), view.describe(*entry, false)?)
            }
            (Hit::Commit(id), Some(commits)) => (None, view.commit_as_entry(&commits.history, id)?),
            (Hit::Commit(_), None) => continue,
        };
        result.passage =
            query.as_ref().map(|(_, query)| query.passage(text.as_ref().unwrap_or(&result.message), PASSAGE_BYTES));
        found.results.push(result);
    }
    Ok(Answer::Search(found))
}

fn newest(view: &View, filter: &Filter, commits: Option<&Commits>, limit: usize) -> Result<Vec<Hit>> {
    let mut hits = Vec::new();
    view.read(|memory| {
        memory.each_entry(filter, |entry| {
            if view.superseded_by(&entry.id)?.is_empty() {
                hits.push((entry.created_at.as_second(), Hit::Entry(entry.into())));
            }
            Ok(hits.len() < limit)
        })
    })?;
    if let Some((commits, past)) = commits.zip(view.past()) {
        let graph = commits.history.graph();
        hits.extend(
            past.ancestry
                .newest_first()
                .filter(|&id| commits.accepts(id))
                .take(limit)
                .map(|id| (graph.committed(id), Hit::Commit(id))),
        );
    }
    hits.sort_by_key(|(time, _)| Reverse(*time));
    Ok(hits.into_iter().map(|(_, hit)| hit).collect())
}

fn best_entries(
    view: &View,
    text: &str,
    query: &Query,
    filter: &Filter,
    room: usize,
    found: &mut Found,
) -> Result<Vec<(f32, Hit)>> {
    let Some(terms) = query.fts() else { return Ok(Vec::new()) };
    let mut candidates = view.read(|memory| memory.matches(&terms, filter, room * 2))?;
    let top = candidates.first().map_or(1.0, |(_, score)| score.max(f64::MIN_POSITIVE));
    let mut cosines = cosines(view, text, filter, found).unwrap_or_else(|error| {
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
    for (n, bm25) in candidates {
        let Some(entry) = view.live_entry(n)?.filter(|entry| filter.accepts(entry)) else { continue };
        if let Some(score) =
            notes::blend(query, cosines.get(&n).copied(), (bm25 / top) as f32, query.closeness(&entry.searchable()))
        {
            let weight = if entry.kind.is_note() { 1.0 } else { OBSERVED }
                * if view.is_elsewhere(&entry.id, &entry.position())? { ELSEWHERE } else { 1.0 };
            scored.push((score * weight, Hit::Entry(entry.into())));
        }
    }
    Ok(scored)
}

/// How near in meaning each entry is; empty without a model.
fn cosines(view: &View, text: &str, filter: &Filter, found: &mut Found) -> Result<Vec<(i64, f32)>> {
    let meaning = &view.daemon.meaning;
    let Some(model) = meaning.model()? else {
        found.remarks.push("Searched by keyword; `hookctl model install` adds search by meaning.".into());
        return Ok(Vec::new());
    };
    let (asked, started) = (meaning.embed(&model, text)?, Instant::now());
    if !meaning
        .catch_up(&model, &view.repo, || started.elapsed() < EMBEDDING_TIME && view.look.cancel.check().is_ok())?
    {
        view.repo.has_chores.store(true, std::sync::atomic::Ordering::Relaxed);
        found.partial = true;
        found.remarks.push("Some entries are not embedded yet, and were searched by keyword only.".into());
    }
    let mut cosines = Vec::new();
    view.read(|memory| {
        memory.each_vector(&model, filter, |n, vector| cosines.push((n, hookctl_meaning::similarity(&asked, vector))))
    })?;
    found.by_meaning = true;
    Ok(cosines)
}

/// The commits that a filter lets through.
struct Commits<'a> {
    view: &'a View<'a>,
    history: Arc<History>,
    filter: &'a Filter,
    changing: Option<HashSet<u32>>,
    agents: HashMap<u32, String>,
}

impl<'a> Commits<'a> {
    fn passing(view: &'a View, filter: &'a Filter) -> Result<Option<Self>> {
        if filter.kind.is_some_and(|kind| kind != EntryKind::GitCommit)
            || !filter.tags.is_empty()
            || view.look.head()?.commit.is_none()
        {
            return Ok(None);
        }
        let history =
            view.past().map_or_else(|| view.repo.history(&view.look), |past| Ok(Arc::clone(&past.history)))?;
        let credits = if filter.agent.is_some() { view.read(|memory| memory.credits())? } else { Vec::new() };
        let (changing, agents) = history.db.read(|index| {
            let mut changing = (!filter.paths.is_empty()).then(HashSet::new);
            for path in &filter.paths {
                changing.get_or_insert_default().extend(index.changing(path)?);
            }
            let mut agents =
                if filter.agent.is_some() { index.agents()?.into_iter().collect() } else { HashMap::new() };
            for (hash, agent) in credits {
                agents.extend(index.id(&hash)?.map(|id| (id, agent)));
            }
            Ok((changing, agents))
        })?;
        Ok(Some(Self { view, history, filter, changing, agents }))
    }

    /// While the first index is being built, whatever it holds so far counts.
    fn accepts(&self, id: u32) -> bool {
        self.view.past().map_or_else(|| id < self.history.graph().len(), |past| past.ancestry.contains(id))
            && self.changing.as_ref().is_none_or(|ids| ids.contains(&id))
            && self.filter.since.is_none_or(|since| self.history.graph().committed(id) >= since.as_second())
            && self.filter.accepts_agent(self.agents.get(&id).map_or(agent::USER, String::as_str))
    }

    fn best(&self, query: &Query, room: usize) -> Result<Vec<(f32, Hit)>> {
        let is_narrowed = self.changing.is_some() || self.filter.agent.is_some();
        self.history.db.read(|index| {
            let matches = index.best_messages(query.terms(), room, is_narrowed, |id| self.accepts(id))?;
            let top = matches.first().map_or(1.0, |(_, score)| score.max(f64::MIN_POSITIVE));
            let mut scored = Vec::new();
            for (id, bm25) in matches {
                let score = notes::blend(query, None, (bm25 / top) as f32, query.closeness(&index.message(id)?));
                scored.extend(score.map(|score| (score * OBSERVED, Hit::Commit(id))));
            }
            Ok(scored)
        })
    }
}
