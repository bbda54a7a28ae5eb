//! Finding entries by filter and by meaning.

use std::collections::BTreeSet;

use hookctl_capture::{EntryId, RepoPath, paths::is_within, record::EntryKind};
use hookctl_wire::op::EntryState;
use jiff::Timestamp;
use rusqlite::{params, params_from_iter, types::Value};

use super::{
    Memory,
    db::{Sql, Statements, below, json},
};
use crate::memory::entry::Entry;

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Filter {
    pub kind: Option<EntryKind>,
    /// A prefix.
    pub agent: Option<String>,
    /// Any part of the name.
    pub author: Option<String>,
    /// All of them.
    pub tags: Vec<String>,
    /// A file or folder, then the other names that its files have had.
    pub paths: Vec<RepoPath>,
    /// Entries that are in the first of `paths` now, wherever they were made.
    pub placed: Vec<EntryId>,
    /// Whether no other entry passes, as when only some lines are meant.
    pub only_placed: bool,
    pub since: Option<Timestamp>,
    pub with_hidden: bool,
    pub only_notes: bool,
    /// The store can't tell whether code has changed or is gone. `notes::search` does, or puts the entries in `among`.
    pub state: Option<EntryState>,
    pub among: Option<BTreeSet<EntryId>>,
}

/// The `agent` filter: a prefix, in any letter case.
pub fn agent_matches(agent: &str, prefix: &str) -> bool {
    agent.to_lowercase().starts_with(&prefix.to_lowercase())
}

impl Filter {
    pub fn accepts_agent(&self, agent: &str) -> bool {
        self.agent.as_ref().is_none_or(|prefix| agent_matches(agent, prefix))
    }

    pub fn accepts_author(&self, author: Option<&str>) -> bool {
        self.author
            .as_ref()
            .is_none_or(|part| author.is_some_and(|it| it.to_lowercase().contains(&part.to_lowercase())))
    }

    pub fn accepts(&self, entry: &Entry) -> bool {
        let has_tag = |wanted: &String| entry.tags.iter().any(|tag| tag.to_lowercase() == wanted.to_lowercase());
        self.kind.is_none_or(|kind| kind == entry.kind)
            && self.accepts_agent(&entry.agent)
            && self.accepts_author(entry.author.as_deref())
            && self.tags.iter().all(has_tag)
            && (self.paths.is_empty()
                || self.placed.contains(&entry.id)
                || (!self.only_placed
                    && entry.files.iter().any(|file| self.paths.iter().any(|path| is_within(&file.path, path)))))
            && self.since.is_none_or(|since| entry.created_at >= since)
            && (!self.only_notes || entry.kind.is_note())
            && self.among.as_ref().is_none_or(|ids| ids.contains(&entry.id))
            && match self.state {
                Some(EntryState::Hidden) => entry.hidden,
                state => (self.with_hidden || !entry.hidden) && (entry.pinned || state != Some(EntryState::Pinned)),
            }
    }

    /// A condition on `entries` that lets through at least what [`Self::accepts`] does. SQLite folds only ASCII case,
    /// so other names and tags are left to that.
    pub(super) fn condition(&self, values: &mut Vec<Value>) -> Sql<String> {
        let mut sql = String::from(match self.state {
            Some(EntryState::Hidden) => "hidden",
            Some(EntryState::Pinned) => "pinned",
            _ if self.with_hidden => "1",
            _ => "NOT hidden",
        });
        let mut and = |condition: &str, bound: &[Value]| {
            sql += &format!(" AND {condition}");
            values.extend_from_slice(bound);
        };
        if self.only_notes {
            and("+type IN ('decision', 'message', 'git-commit')", &[]);
        }
        if let Some(ids) = &self.among {
            and("+id IN (SELECT value FROM json_each(?))", &[json(ids)?.into()]);
        }
        if let Some(kind) = self.kind {
            and("type = ?", &[kind.name().to_owned().into()]);
        }
        if let Some(agent) = self.agent.as_ref().filter(|agent| agent.is_ascii()) {
            and("instr(lower(agent), ?) = 1", &[agent.to_lowercase().into()]);
        }
        if let Some(author) = self.author.as_ref().filter(|author| author.is_ascii()) {
            and("instr(lower(author), ?)", &[author.to_lowercase().into()]);
        }
        for tag in self.tags.iter().filter(|tag| tag.is_ascii()) {
            and("instr(lower(tags), ?)", &[json(&tag.to_lowercase())?.into()]);
        }
        if let Some(first) = self.paths.first() {
            let (from, to) = below(first);
            let anchored = "n IN (SELECT entry FROM anchors WHERE path IN (SELECT value FROM json_each(?)) OR (path >= ? AND path < ?)
                UNION ALL SELECT n FROM entries WHERE id IN (SELECT value FROM json_each(?)))";
            and(anchored, &[json(&self.paths)?.into(), from.into(), to.into(), json(&self.placed)?.into()]);
        }
        if let Some(since) = self.since {
            and("created >= ?", &[since.as_microsecond().into()]);
        }
        Ok(sql)
    }
}

impl Memory<'_> {
    /// Visits the entries that pass the filter, newest first, until `visit` returns false.
    pub fn each_entry(&self, filter: &Filter, mut visit: impl FnMut(Entry) -> Sql<bool>) -> Sql<()> {
        let mut values = Vec::new();
        let sql =
            format!("SELECT n FROM entries WHERE {} ORDER BY created DESC, n DESC", filter.condition(&mut values)?);
        self.0.each(&sql, params_from_iter(values), |row| {
            self.entry(row.get(0)?)?.filter(|entry| filter.accepts(entry)).map_or(Ok(true), &mut visit)
        })
    }

    pub fn each_vector(&self, model: &str, filter: &Filter, mut visit: impl FnMut(i64, &[u8])) -> Sql<()> {
        let mut values = vec![model.to_owned().into()];
        let sql = format!(
            "SELECT n, vector FROM vectors CROSS JOIN entries ON n = entry WHERE model = ? AND {}",
            filter.condition(&mut values)?
        );
        self.0.each(&sql, params_from_iter(values), |row| {
            visit(row.get(0)?, row.get_ref(1)?.as_blob().unwrap_or_default());
            Ok(true)
        })
    }

    /// Entries that this model hasn't embedded, after entry `after`, with their text.
    pub fn unembedded(&self, model: &str, after: i64, limit: usize) -> Sql<Vec<(i64, String)>> {
        let sql = "SELECT n, message FROM entries WHERE n > ?2 AND series IS NULL
            AND NOT EXISTS (SELECT 1 FROM vectors WHERE entry = n AND model = ?1) ORDER BY n LIMIT ?3";
        self.0.tuples(sql, params![model, after, limit])
    }

    /// Does nothing if the entry was erased meanwhile.
    pub fn put_vector(&self, n: i64, model: &str, vector: &[u8]) -> Sql<()> {
        self.0
            .run("INSERT OR REPLACE INTO vectors SELECT n, ?2, ?3 FROM entries WHERE n = ?1", params![n, model, vector])
            .map(drop)
    }
}
