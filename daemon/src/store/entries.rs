//! Entries: writing them, and reading them whole.

use std::collections::BTreeMap;

use hookctl_capture::{EntryId, record::EntryKind, snapshot::Position};
use hookctl_ranking::words::Analyzer;
use jiff::Timestamp;
use rusqlite::params;

use super::{
    Memory,
    db::{Sql, Statements, from_json, json},
};
use crate::memory::entry::Entry;

const TWINS: &str = "SELECT id FROM entries WHERE digest = (SELECT digest FROM entries WHERE id = ?1)";

impl Memory<'_> {
    /// Adds the entry, or replaces the one with its id.
    pub fn put(&self, entry: &Entry, analyzer: &mut Analyzer) -> Sql<()> {
        let sql = "INSERT INTO entries
            VALUES (NULL, ?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12, ?13, ?14, ?15, ?16, ?17)
            ON CONFLICT (id) DO UPDATE
            SET (created, agent, commit_hash, branch, pinned, hidden, repeats, message, detail, author, private, arrived)
                = (?3, ?4, ?5, ?6, ?7, ?8, ?11, ?13, ?14, ?15, ?16, ?17)
            RETURNING n";
        let detail = entry.detail.as_ref().map(json).transpose()?;
        let values = params![
            &*entry.id,
            entry.kind.name(),
            entry.created_at.as_microsecond(),
            entry.agent,
            entry.commit.as_deref(),
            entry.branch,
            entry.pinned,
            entry.hidden,
            entry.digest(),
            entry.series(),
            entry.repeats,
            json(&entry.tags)?,
            entry.message,
            detail,
            entry.author,
            entry.private,
            entry.arrived,
        ];
        let n: i64 = self.0.one(sql, values)?.unwrap_or_default();
        let terms = analyzer.terms(&entry.searchable());
        if self.0.one::<String>("SELECT terms FROM entry_terms WHERE rowid = ?1", [n])?.as_ref() != Some(&terms) {
            self.0.run("INSERT OR REPLACE INTO entry_terms (rowid, terms) VALUES (?1, ?2)", params![n, terms])?;
        }
        entry.supersedes.iter().try_for_each(|old| self.add_succession(old, &entry.id))?;
        self.put_anchors(n, entry)
    }

    pub fn entry(&self, n: i64) -> Sql<Option<Entry>> {
        let sql =
            "SELECT id, type, created, agent, commit_hash, branch, pinned, hidden, repeats, tags, message, detail,
            author, private, arrived FROM entries WHERE n = ?1";
        let read = |row: &rusqlite::Row| {
            let id: String = row.get(0)?;
            let old: Vec<String> = self.0.column("SELECT old FROM successions WHERE new = ?1", [&id])?;
            Ok(Entry {
                kind: row.get::<_, String>(1)?.parse()?,
                created_at: Timestamp::from_microsecond(row.get(2)?).unwrap_or_default(),
                agent: row.get(3)?,
                commit: row.get::<_, Option<String>>(4)?.map(Into::into),
                branch: row.get(5)?,
                pinned: row.get(6)?,
                hidden: row.get(7)?,
                repeats: row.get(8)?,
                tags: from_json(row, 9)?,
                message: row.get(10)?,
                detail: from_json(row, 11)?,
                author: row.get(12)?,
                private: row.get(13)?,
                arrived: row.get(14)?,
                files: self.anchors(n)?,
                supersedes: old.into_iter().map(Into::into).collect(),
                id: id.into(),
            })
        };
        Ok(self.0.rows(sql, [n], read)?.pop())
    }

    /// Up to two entries whose id starts with these hex digits; two mean that it is ambiguous.
    pub fn entries_by_id(&self, prefix: &str) -> Sql<Vec<Entry>> {
        self.entries("SELECT n FROM entries WHERE id >= ?1 AND id < ?1 || 'g' LIMIT 2", [prefix])
    }

    /// The earliest entry that says the same as this one.
    pub fn twin(&self, entry: &Entry) -> Sql<Option<Entry>> {
        Ok(self
            .entries("SELECT n FROM entries WHERE digest = ?1 ORDER BY created, id LIMIT 1", [entry.digest()])?
            .pop())
    }

    /// The entry and its twins. It has any only where teammates made the same note before they synced.
    pub fn with_twins(&self, id: &str) -> Sql<Vec<String>> {
        self.0.column(TWINS, [id])
    }

    fn entries(&self, sql: &str, params: impl rusqlite::Params) -> Sql<Vec<Entry>> {
        self.0.column(sql, params)?.into_iter().filter_map(|n| self.entry(n).transpose()).collect()
    }

    pub fn pinned(&self) -> Sql<Vec<i64>> {
        self.0.column("SELECT n FROM entries WHERE pinned AND NOT hidden ORDER BY created", [])
    }

    pub fn newest_of(&self, kind: EntryKind, limit: usize) -> Sql<Vec<i64>> {
        self.0.column(
            "SELECT n FROM entries WHERE type = ?1 AND NOT hidden ORDER BY created DESC LIMIT ?2",
            params![kind.name(), limit],
        )
    }

    /// The entries that replace this one and are not hidden, with their commit and branch: its successors, theirs in
    /// turn, and its twins. Of notes that replace each other, as teammates' can, the earliest stands. Nothing that
    /// arrived by sync replaces a pinned entry.
    pub fn successors(&self, id: &str) -> Sql<Vec<(EntryId, Position)>> {
        let mut successors = Vec::new();
        for later in self.replacing(id)?.into_iter().filter(|later| later != id) {
            let sql = "SELECT theirs.commit_hash, theirs.branch, (theirs.created, theirs.id) < (ours.created, ours.id)
                FROM entries ours, entries theirs WHERE ours.id = ?1 AND theirs.id = ?2
                AND NOT theirs.hidden AND NOT (ours.pinned AND theirs.arrived)";
            if let Some((commit, branch, is_earlier)) =
                self.0.tuples::<(Option<String>, _, bool)>(sql, [id, &later])?.pop()
                && (is_earlier || !self.replacing(&later)?.iter().any(|it| it == id))
            {
                successors.push((later.into(), Position { commit: commit.map(Into::into), branch }));
            }
        }
        Ok(successors)
    }

    fn replacing(&self, id: &str) -> Sql<Vec<String>> {
        let later = "SELECT new FROM successions JOIN later ON old = later.id";
        self.0.column(&format!("WITH RECURSIVE later (id) AS ({TWINS} UNION {later}) SELECT id FROM later"), [id])
    }

    pub fn reinstate(&self, id: &str) -> Sql<()> {
        self.0.run(&format!("DELETE FROM successions WHERE old IN ({TWINS})"), [id]).map(drop)
    }

    pub fn add_succession(&self, old: &str, new: &str) -> Sql<()> {
        self.0.run("INSERT OR IGNORE INTO successions VALUES (?1, ?2)", [old, new]).map(drop)
    }

    pub fn end_succession(&self, old: &str, new: &str) -> Sql<()> {
        self.0.run("DELETE FROM successions WHERE (old, new) = (?1, ?2)", [old, new]).map(drop)
    }

    /// Has what supersedes `old` supersede `twin` instead.
    pub fn redirect_successors(&self, old: &str, twin: &str) -> Sql<()> {
        self.0.run("UPDATE OR REPLACE successions SET old = ?2 WHERE old = ?1 AND new != ?2", [old, twin]).map(drop)
    }

    /// Its twins go and come back with it.
    pub fn set_hidden(&self, id: &str, hidden: bool) -> Sql<()> {
        let sql = format!("UPDATE entries SET hidden = ?2 WHERE id IN ({TWINS}) AND NOT pinned");
        self.0.run(&sql, params![id, hidden]).map(drop)
    }

    pub fn set_pinned(&self, id: &str, pinned: bool, hidden: bool) -> Sql<()> {
        self.0
            .run("UPDATE entries SET (pinned, hidden) = (?2, ?3) WHERE id = ?1", params![id, pinned, hidden])
            .map(drop)
    }

    pub fn count_by_type(&self) -> Sql<BTreeMap<String, u64>> {
        Ok(self.0.tuples("SELECT type, count(*) FROM entries WHERE NOT hidden GROUP BY 1", [])?.into_iter().collect())
    }

    pub fn count_by_agent(&self) -> Sql<BTreeMap<String, u64>> {
        Ok(self.0.tuples("SELECT agent, count(*) FROM entries WHERE NOT hidden GROUP BY 1", [])?.into_iter().collect())
    }
}
