//! Everything that removes: the automatic caps, `prune`, and erasing.

use hookctl_capture::FailureId;
use hookctl_wire::{Error, Kind, Result};
use jiff::Timestamp;
use rusqlite::{Connection, params};

use super::{
    Memory, Store, backup,
    db::{Sql, Statements, connect},
    memory::MIGRATIONS,
};
use crate::memory::facts::Remark;

/// Different outcomes kept of one command in one folder.
const RUNS_OF_A_SERIES: u32 = 20;
const RUNS: u32 = 500;

impl Memory<'_> {
    pub(super) fn remove_entries(&self, selection: &str, params: impl rusqlite::Params) -> Sql<usize> {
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
        self.0.execute_batch(
            "DELETE FROM prints WHERE NOT EXISTS (SELECT 1 FROM anchors WHERE print = prints.id)
                AND NOT EXISTS (SELECT 1 FROM anchors WHERE shape = prints.id);
             DELETE FROM sequels WHERE NOT EXISTS (SELECT 1 FROM entries WHERE id = owner);",
        )?;
        self.sweep_runs()
    }

    /// Counts, and unless `dry_run` removes, the entries of runs and diffs from before `cutoff`.
    pub fn prune(&self, cutoff: Timestamp, dry_run: bool) -> Sql<usize> {
        let cutoff = [cutoff.as_microsecond()];
        let entries =
            "SELECT n FROM entries WHERE type IN ('test', 'terminal', 'git-diff') AND NOT pinned AND created < ?1";
        if dry_run { Ok(self.0.column::<i64>(entries, cutoff)?.len()) } else { self.remove_entries(entries, cutoff) }
    }

    /// `ids` are of entries, and all that a failure has had. An entry's runs go with it, since their failures quote its output.
    fn erase(&self, ids: &[&str]) -> Sql<()> {
        let facts = self.facts()?;
        let is_named = |id: &&FailureId| {
            let has_had = |remark: &Remark| matches!(remark, Remark::Id(old) if ids.contains(&old.as_str()));
            ids.contains(&id.as_str()) || facts.remarks_on(id).iter().any(has_had)
        };
        self.withdraw(&facts, &facts.sightings.keys().filter(is_named).cloned().collect())?;
        for id in ids {
            self.0.run(
                "INSERT OR IGNORE INTO tombstones SELECT ?1 UNION SELECT digest FROM entries WHERE id = ?1",
                [id],
            )?;
            self.0.run("DELETE FROM runs WHERE entry = ?1", [id])?;
            self.remove_entries("SELECT n FROM entries WHERE id = ?1", [id])?;
        }
        self.sweep()?;
        self.sweep_conversations()?;
        // A deleted row's words stay in the full-text index until its parts are merged into one.
        Ok(self.0.execute_batch("INSERT INTO entry_terms (entry_terms) VALUES ('rebuild')")?)
    }
}

/// A backup from before a migration is brought up to date first: there is one way to erase, and it knows one schema.
fn erase_from(connection: &mut Connection, repository: &str, ids: &[&str]) -> Sql<()> {
    let transaction = connection.transaction()?;
    let version = transaction.one("PRAGMA user_version", [])?.unwrap_or(0);
    for (done, migration) in MIGRATIONS.iter().enumerate().skip(version) {
        transaction.execute_batch(migration)?;
        transaction.pragma_update(None, "user_version", done + 1)?;
    }
    let memory = Memory(&transaction);
    if memory.has_old_failures()? {
        memory.upgrade_failures(repository)?;
    }
    memory.erase(ids)?;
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
    pub fn erase(&self, ids: &[&str]) -> Result<()> {
        let repository = self.repository();
        self.0.exclusively(|connection| {
            let _ = std::fs::remove_file(self.folder().join("backups/partial"));
            for file in backup::list(self.folder()) {
                let cleaned = connect(&file).and_then(|mut copy| erase_from(&mut copy, &repository, ids));
                match cleaned.map_err(|fault| fault.explain(&file, "")) {
                    // A damaged copy can't be cleaned, and so can't be kept.
                    Err(error) if error.kind == Kind::Damaged => {
                        std::fs::remove_file(&file).map_err(|error| Error::file("remove", &file, error))?
                    }
                    cleaned => cleaned?,
                }
            }
            erase_from(connection, &repository, ids)
        })
    }

    pub fn compact(&self) -> Result<()> {
        self.0.exclusively(|connection| compact(connection))
    }
}
