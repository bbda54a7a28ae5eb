//! Everything that removes: the automatic caps, `prune`, and erasing.

use hookctl_wire::{Error, Kind, Result};
use jiff::Timestamp;
use rusqlite::{Connection, params};

use super::{
    Memory, Store, backup,
    db::{Sql, Statements, connect},
};

/// Different outcomes kept of one command in one folder.
const RUNS_OF_A_SERIES: u32 = 20;
const RUNS: u32 = 500;
const FIXED_FAILURES: u32 = 2000;

impl Memory<'_> {
    fn remove_entries(&self, selection: &str, params: impl rusqlite::Params) -> Sql<usize> {
        let doomed: Vec<i64> = self.0.column(selection, params)?;
        for n in &doomed {
            // What it superseded passes to its own successor, if it has one.
            let inherit = "INSERT OR IGNORE INTO successions SELECT earlier.old, later.new FROM entries
                JOIN successions earlier ON earlier.new = id JOIN successions later ON later.old = id WHERE n = ?1";
            let unlink = "DELETE FROM successions WHERE (SELECT id FROM entries WHERE n = ?1) IN (old, new)";
            for sql in [inherit, unlink, "DELETE FROM entry_terms WHERE rowid = ?1", "DELETE FROM entries WHERE n = ?1"]
            {
                self.0.run(sql, [n])?;
            }
        }
        Ok(doomed.len())
    }

    pub fn cap_runs(&self, series: &str) -> Sql<()> {
        let beyond = "AND NOT pinned ORDER BY created DESC LIMIT -1 OFFSET";
        if !series.is_empty() {
            self.remove_entries(
                &format!("SELECT n FROM entries WHERE series = ?1 {beyond} ?2"),
                params![series, RUNS_OF_A_SERIES],
            )?;
        }
        self.remove_entries(
            &format!("SELECT n FROM entries INDEXED BY entries_by_series WHERE series IS NOT NULL {beyond} ?1"),
            [RUNS],
        )
        .map(drop)
    }

    /// Removes what nothing refers to any more.
    pub fn sweep(&self) -> Sql<()> {
        let oldest_fixed = "SELECT id FROM failures WHERE state = 'fixed' ORDER BY last_seen DESC LIMIT -1 OFFSET ?1";
        self.0.run(&format!("DELETE FROM failures WHERE id IN ({oldest_fixed})"), [FIXED_FAILURES])?;
        Ok(self.0.execute_batch(
            "DELETE FROM prints WHERE NOT EXISTS (SELECT 1 FROM anchors WHERE print = prints.id);
             DELETE FROM snapshots WHERE digest NOT IN (
                 SELECT value FROM failures, json_tree(record) WHERE key = 'snapshot' AND value IS NOT NULL
                 UNION SELECT record ->> '$.tree.snapshot' FROM baselines);
             DELETE FROM sequels WHERE NOT EXISTS (SELECT 1 FROM entries WHERE id = owner)
                 AND NOT EXISTS (SELECT 1 FROM snapshots WHERE digest = owner);
             DELETE FROM texts WHERE digest NOT IN (
                 SELECT file.value ->> 'digest' FROM snapshots, json_each(record, '$.dirty') file
                 WHERE file.value ->> 'digest' IS NOT NULL AND snapshots.digest IN (
                     SELECT seen.value ->> 'snapshot' FROM failures, json_each(failures.record, '$.sightings') seen));",
        )?)
    }

    /// Counts, and unless `dry_run` removes, the runs, diffs and fixed failures from before `cutoff`.
    pub fn prune(&self, cutoff: Timestamp, dry_run: bool) -> Sql<(usize, usize)> {
        let cutoff = [cutoff.as_microsecond()];
        let entries =
            "SELECT n FROM entries WHERE type IN ('test', 'terminal', 'git-diff') AND NOT pinned AND created < ?1";
        let failures = "FROM failures WHERE state = 'fixed' AND last_seen < ?1";
        if dry_run {
            return Ok((
                self.0.column::<i64>(entries, cutoff)?.len(),
                self.0.one(&format!("SELECT count(*) {failures}"), cutoff)?.unwrap_or(0),
            ));
        }
        let removed = (self.remove_entries(entries, cutoff)?, self.0.run(&format!("DELETE {failures}"), cutoff)?);
        self.sweep()?;
        Ok(removed)
    }
}

/// A run's failures quote its output, so those that were last seen in it go with it.
fn erase_from(connection: &mut Connection, id: &str) -> Sql<()> {
    let transaction = connection.transaction()?;
    let memory = Memory(&transaction);
    let failures = "FROM failures WHERE id = ?1 OR record ->> 'run' = ?1";
    transaction.run(&format!("INSERT OR IGNORE INTO tombstones SELECT ?1 UNION SELECT id {failures}"), [id])?;
    transaction.run("INSERT OR IGNORE INTO tombstones SELECT digest FROM entries WHERE id = ?1", [id])?;
    transaction.run(&format!("DELETE {failures}"), [id])?;
    transaction.run("DELETE FROM baselines WHERE record ->> 'run' = ?1", [id])?;
    memory.remove_entries("SELECT n FROM entries WHERE id = ?1", [id])?;
    memory.sweep()?;
    // A deleted row's words stay in the full-text index until its parts are merged into one.
    transaction.execute_batch("INSERT INTO entry_terms (entry_terms) VALUES ('rebuild')")?;
    transaction.commit()?;
    compact(connection)
}

/// Rewrites the file, so that no free page or log frame keeps an old text. The copy goes through a temporary file
/// that SQLite has already unlinked, since a large store wouldn't fit in memory.
fn compact(connection: &Connection) -> Sql<()> {
    let rewritten = connection.execute_batch("PRAGMA temp_store = FILE; VACUUM");
    connection.execute_batch("PRAGMA temp_store = MEMORY").and(rewritten)?;
    if connection.one::<bool>("PRAGMA wal_checkpoint(TRUNCATE)", [])? == Some(true) {
        return Err(Error::failed("another reader keeps old text in the write-ahead log")
            .hint("Run the command again.")
            .into());
    }
    Ok(())
}

impl Store {
    /// Backups go first: if this is interrupted, the entry can still be found and erased again.
    pub fn erase(&self, id: &str) -> Result<()> {
        self.0.exclusively(|connection| {
            let _ = std::fs::remove_file(self.folder().join("backups/partial"));
            for file in backup::list(self.folder()) {
                let cleaned = connect(&file).and_then(|mut copy| erase_from(&mut copy, id));
                match cleaned.map_err(|fault| fault.explain(&file, "")) {
                    // A damaged copy can't be cleaned, and so can't be kept.
                    Err(error) if error.kind == Kind::Damaged => {
                        std::fs::remove_file(&file).map_err(|error| Error::file("remove", &file, error))?
                    }
                    cleaned => cleaned?,
                }
            }
            erase_from(connection, id)
        })
    }

    pub fn compact(&self) -> Result<()> {
        self.0.exclusively(|connection| compact(connection))
    }
}
