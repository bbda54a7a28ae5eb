//! Commits as search and recall give them.

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
};

use hookctl_capture::{agent, record::EntryKind, redact::redact};
use hookctl_ranking::{notes, words::Query};
use hookctl_wire::Result;

use crate::{
    answer::{CommitView, EntryView, FileView, Provenance},
    git::log::Summary,
    history::{History, lineage::Past},
    memory::anchor::State,
    store::Filter,
    tree::Tree,
};

const LISTED_FILES: usize = 20;

/// What its hook heard, else what its trailers say.
fn agent_of(tree: &Tree, hash: &str, signed: Option<String>) -> Result<String> {
    Ok(tree.repo.read(|memory| memory.credit(hash))?.or(signed).unwrap_or_else(|| agent::USER.into()))
}

pub fn describe(tree: &Tree, commit: Summary) -> Result<CommitView> {
    let signed =
        |past: &Past| past.read(|index| index.id(&commit.hash)?.map_or(Ok(None), |id| Ok(index.commit(id)?.agent)));
    let agent = agent_of(tree, &commit.hash, tree.past().map(signed).transpose()?.flatten())?;
    Ok(CommitView {
        agent,
        subject: redact(&commit.subject).into_owned(),
        hash: commit.hash.into(),
        author: commit.author,
        date: commit.date,
        writing: None,
    })
}

/// An indexed commit in the shape of an entry, as search gives it.
pub fn as_entry(tree: &Tree, history: &History, id: u32) -> Result<EntryView> {
    let (stored, message, paths) =
        history.db.read(|index| Ok((index.commit(id)?, index.message(id)?, index.paths_of(id, LISTED_FILES)?)))?;
    let agent = agent_of(tree, &stored.hash, stored.agent.clone())?;
    let commit = history.authors(&tree.look)?.summary(stored);
    let file = |path: String| FileView {
        state: if tree.exists(&path) { State::Current } else { State::Gone },
        path: path.into(),
        lines: None,
        changed_by: Vec::new(),
    };
    Ok(EntryView {
        id: commit.hash.as_str().into(),
        kind: EntryKind::GitCommit,
        message: message.trim().to_owned(),
        agent,
        tags: Vec::new(),
        created_at: commit.date.parse().unwrap_or_default(),
        commit: Some(commit.hash.into()),
        branch: None,
        elsewhere: tree.past().is_some_and(|past| !past.ancestry.contains(id)),
        pinned: false,
        files: paths.into_iter().map(file).collect(),
        hidden: false,
        superseded_by: Vec::new(),
        repeats: 0,
        author: Some(commit.author),
        private: false,
        provenance: Provenance::Git,
        passage: None,
        results: None,
        patch: None,
        conversation: None,
    })
}

/// The commits that a filter lets through.
pub struct Commits<'a> {
    tree: &'a Tree<'a>,
    pub history: Arc<History>,
    filter: &'a Filter,
    changing: Option<HashSet<u32>>,
    agents: HashMap<u32, String>,
    /// Whether each author passes, where only some do.
    authors: Option<Vec<bool>>,
}

impl<'a> Commits<'a> {
    pub fn passing(tree: &'a Tree, filter: &'a Filter) -> Result<Option<Self>> {
        if filter.kind.is_some_and(|kind| kind != EntryKind::GitCommit)
            || !filter.tags.is_empty()
            || filter.state.is_some()
            || filter.only_notes
            || tree.look.head()?.commit.is_none()
        {
            return Ok(None);
        }
        let history = tree.history()?;
        let credits = if filter.agent.is_some() { tree.repo.read(|memory| memory.credits())? } else { Vec::new() };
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
        let authors = filter.author.as_ref().map(|_| history.authors(&tree.look)).transpose()?;
        let authors = authors.map(|all| all.0.iter().map(|ident| filter.accepts_author(Some(ident))).collect());
        Ok(Some(Self { tree, history, filter, changing, agents, authors }))
    }

    /// While the first index is being built, whatever it holds so far counts.
    fn accepts(&self, id: u32) -> bool {
        self.tree.past().map_or_else(|| id < self.history.graph().len(), |past| past.ancestry.contains(id))
            && self.changing.as_ref().is_none_or(|ids| ids.contains(&id))
            && self.filter.since.is_none_or(|since| self.history.graph().committed(id) >= since.as_second())
            && self
                .authors
                .as_ref()
                .is_none_or(|all| all.get(self.history.graph().author(id) as usize - 1) == Some(&true))
            && self.filter.accepts_agent(self.agents.get(&id).map_or(agent::USER, String::as_str))
    }

    /// With their times.
    pub fn newest(&self, limit: usize) -> Vec<(i64, u32)> {
        let (graph, all) =
            (self.history.graph(), self.tree.past().into_iter().flat_map(|past| past.ancestry.newest_first()));
        all.filter(|&id| self.accepts(id)).take(limit).map(|id| (graph.committed(id), id)).collect()
    }

    /// With their scores.
    pub fn best(&self, query: &Query, room: usize) -> Result<Vec<(f32, u32)>> {
        let is_narrowed = self.changing.is_some() || self.filter.agent.is_some() || self.authors.is_some();
        self.history.db.read(|index| {
            let matches = index.best_messages(query.terms(), room, is_narrowed, |id| self.accepts(id))?;
            let top = matches.first().map_or(1.0, |(_, score)| score.max(f64::MIN_POSITIVE));
            let mut scored = Vec::new();
            for (id, bm25) in matches {
                let score = notes::blend(query, None, (bm25 / top) as f32, query.closeness(&index.message(id)?));
                scored.extend(score.map(|score| (score, id)));
            }
            Ok(scored)
        })
    }
}
