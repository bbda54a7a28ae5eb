//! What is known of the team's ref, and what has yet to reach it.

use hookctl_capture::{CommitId, EntryId, RunId};
use rusqlite::params;

use super::{
    Memory,
    db::{Sql, Statements, below, from_json, json},
};
use crate::memory::{merge::Known, trace::Trace};

impl Memory<'_> {
    pub fn ref_tip(&self) -> Sql<Option<String>> {
        self.0.one("SELECT hash FROM ref_tip", [])
    }

    pub fn set_ref_tip(&self, tip: Option<&str>) -> Sql<()> {
        self.0.run("DELETE FROM ref_tip", [])?;
        self.0.run("INSERT INTO ref_tip SELECT ?1 WHERE ?1 IS NOT NULL", [tip]).map(drop)
    }

    pub fn ref_file(&self, path: &str) -> Sql<Option<String>> {
        self.0.one("SELECT blob FROM ref_files WHERE path = ?1", [path])
    }

    /// The empty folder is the root.
    pub fn each_ref_file(&self, folder: &str, mut visit: impl FnMut(String)) -> Sql<()> {
        self.0.each("SELECT path FROM ref_files WHERE path >= ?1 AND path < ?2", below(folder), |row| {
            visit(row.get(0)?);
            Ok(true)
        })
    }

    pub fn set_ref_file(&self, path: &str, blob: Option<&str>) -> Sql<()> {
        match blob {
            Some(blob) => self.0.run("INSERT OR REPLACE INTO ref_files VALUES (?1, ?2)", [path, blob]),
            None => self.0.run("DELETE FROM ref_files WHERE path = ?1", [path]),
        }
        .map(drop)
    }

    pub fn standing(&self, id: &str) -> Sql<Option<Known>> {
        Ok(self.0.rows("SELECT record FROM standings WHERE id = ?1", [id], |row| from_json(row, 0))?.pop())
    }

    /// Of a shared note whose id starts like this.
    pub fn is_only_hidden_for_team(&self, prefix: &str) -> Sql<bool> {
        let sql = "SELECT record FROM standings WHERE id >= ?1 AND id < ?1 || 'g'";
        let found: Vec<Known> = self.0.rows(sql, [prefix], |row| from_json(row, 0))?;
        Ok(found.iter().any(|known| !known.standing.erased))
    }

    pub fn set_standing(&self, id: &str, known: &Known) -> Sql<()> {
        self.0.run("INSERT OR REPLACE INTO standings VALUES (?1, ?2)", [id, &json(known)?]).map(drop)
    }

    /// In the order of their ids.
    pub fn unsent(&self, after: &str, limit: usize) -> Sql<Vec<EntryId>> {
        let ids =
            self.0.column::<String>("SELECT id FROM unsent WHERE id > ?1 ORDER BY id LIMIT ?2", params![after, limit]);
        Ok(ids?.into_iter().map(Into::into).collect())
    }

    /// With those that have been sent or received before.
    pub fn unsent_or_shared(&self, after: &str, limit: usize) -> Sql<Vec<EntryId>> {
        let sql =
            "SELECT id FROM unsent WHERE id > ?1 UNION SELECT id FROM standings WHERE id > ?1 ORDER BY id LIMIT ?2";
        Ok(self.0.column::<String>(sql, params![after, limit])?.into_iter().map(Into::into).collect())
    }

    pub fn set_unsent(&self, id: &str, is_unsent: bool) -> Sql<()> {
        let sql =
            if is_unsent { "INSERT OR IGNORE INTO unsent VALUES (?1)" } else { "DELETE FROM unsent WHERE id = ?1" };
        self.0.run(sql, [id]).map(drop)
    }

    /// Each with its entry and its turn.
    pub fn sent_runs(&self) -> Sql<Vec<(RunId, EntryId, u64)>> {
        let runs = self.0.tuples::<(String, String, _)>("SELECT id, entry, turn FROM sent_runs", [])?;
        Ok(runs.into_iter().map(|(id, entry, turn)| (id.into(), entry.into(), turn)).collect())
    }

    pub fn add_sent_run(&self, id: &RunId, entry: &EntryId, turn: u64) -> Sql<()> {
        self.0.run("INSERT OR REPLACE INTO sent_runs VALUES (?1, ?2, ?3)", params![&**id, &**entry, turn]).map(drop)
    }

    /// Forgets the runs that have left the ref, and that nothing here holds any more.
    pub fn sweep_sent_runs(&self, before_turn: u64) -> Sql<()> {
        let sql = "DELETE FROM sent_runs WHERE turn < ?1 AND id NOT IN (SELECT id FROM runs)
            AND NOT EXISTS (SELECT 1 FROM entries WHERE entries.id = entry)";
        self.0.run(sql, [before_turn]).map(drop)
    }

    pub fn has_foreign_run(&self, id: &str) -> Sql<bool> {
        Ok(self.0.one::<i64>("SELECT 1 FROM runs WHERE id = ?1 AND entry = ?1 AND NOT is_local", [id])?.is_some())
    }

    pub fn add_tombstone(&self, id: &str) -> Sql<()> {
        self.0.run("INSERT OR IGNORE INTO tombstones VALUES (?1)", [id]).map(drop)
    }

    pub fn trace(&self, commit: &CommitId) -> Sql<Option<Trace>> {
        Ok(self.0.rows("SELECT record FROM traces WHERE hash = ?1", [&**commit], |row| from_json(row, 0))?.pop())
    }

    pub fn add_trace(&self, commit: &CommitId, trace: &Trace) -> Sql<()> {
        self.0.run("INSERT OR IGNORE INTO traces VALUES (?1, ?2)", [&**commit, &json(trace)?]).map(drop)
    }
}
