//! Failures, and the runs and work trees that they are measured against.

use hookctl_capture::{digest, snapshot::Snapshot};
use rusqlite::params;

use super::{
    Memory, Sequel,
    db::{Sql, Statements, from_json, json},
};
use crate::memory::{baseline::Baseline, failure::Failure};

const BASELINES: u32 = 60;

fn without_texts(snapshot: &Snapshot) -> serde_json::Result<String> {
    let mut bare = snapshot.clone();
    bare.dirty.iter_mut().for_each(|file| file.text = None);
    serde_json::to_string(&bare)
}

/// What a snapshot is stored under.
pub fn snapshot_digest(snapshot: &Snapshot) -> serde_json::Result<String> {
    without_texts(snapshot).map(digest)
}

impl Memory<'_> {
    pub fn put_failure(&self, failure: &Failure) -> Sql<()> {
        let values = params![
            failure.id,
            failure.name,
            failure.file,
            failure.state.name(),
            failure.last_seen.as_microsecond(),
            json(failure)?
        ];
        self.0.run("INSERT OR REPLACE INTO failures VALUES (?1, ?2, ?3, ?4, ?5, ?6)", values).map(drop)
    }

    fn failures_where(&self, condition: &str, params: impl rusqlite::Params) -> Sql<Vec<Failure>> {
        self.0.rows(&format!("SELECT record FROM failures WHERE {condition}"), params, |row| from_json(row, 0))
    }

    /// Those last seen come first.
    pub fn failures(&self, with_fixed: bool) -> Sql<Vec<Failure>> {
        let states = if with_fixed { "1" } else { "state IN ('open', 'flaky')" };
        self.failures_where(&format!("{states} ORDER BY last_seen DESC, rowid"), [])
    }

    pub fn failures_by_id(&self, prefix: &str) -> Sql<Vec<Failure>> {
        self.failures_where("id >= ?1 AND id < ?1 || 'g' LIMIT 2", [prefix])
    }

    /// What a run could bear on: whatever is not settled, and what had these names, or these files and no name.
    pub fn failures_at_stake(&self, names: &[&str], files: &[Option<&str>]) -> Sql<Vec<Failure>> {
        let condition = "state != 'fixed' OR name IN (SELECT value FROM json_each(?1))
            OR (name IS NULL AND EXISTS (SELECT 1 FROM json_each(?2) WHERE value IS file))
            OR id IN (SELECT id FROM failures WHERE state = 'fixed' ORDER BY last_seen DESC LIMIT 50)
            ORDER BY state = 'fixed', rowid";
        self.failures_where(condition, [json(&names)?, json(&files)?])
    }

    /// Newest first.
    pub fn baselines(&self) -> Sql<Vec<Baseline>> {
        self.0.rows("SELECT record FROM baselines ORDER BY at DESC", [], |row| from_json(row, 0))
    }

    pub fn put_baseline(&self, baseline: &Baseline) -> Sql<()> {
        self.0.run(
            "INSERT OR REPLACE INTO baselines VALUES (?1, ?2, ?3)",
            params![baseline.key(), baseline.at.as_microsecond(), json(baseline)?],
        )?;
        self.0.run("DELETE FROM baselines WHERE rowid IN (SELECT rowid FROM baselines ORDER BY at DESC LIMIT -1 OFFSET ?1)", [BASELINES]).map(drop)
    }

    /// Only a failing tree needs its texts, for the patch that will fix it, and the commit that its edits go into.
    pub fn put_snapshot(&self, snapshot: &Snapshot, is_failing: bool) -> Sql<()> {
        for file in snapshot.dirty.iter().filter(|file| is_failing && file.text.is_some()) {
            self.0.run("INSERT OR IGNORE INTO texts VALUES (?1, ?2)", params![file.digest, file.text])?;
        }
        let record = without_texts(snapshot)?;
        if is_failing && !snapshot.dirty.is_empty() {
            self.set_sequel(&digest(&record), Sequel::after(&snapshot.position).as_ref())?;
        }
        self.0.run("INSERT OR IGNORE INTO snapshots VALUES (?1, ?2)", [&digest(&record), &record]).map(drop)
    }

    pub fn snapshot(&self, digest: &str) -> Sql<Option<Snapshot>> {
        let mut snapshot: Option<Snapshot> =
            self.0.rows("SELECT record FROM snapshots WHERE digest = ?1", [digest], |row| from_json(row, 0))?.pop();
        for file in snapshot.iter_mut().flat_map(|snapshot| &mut snapshot.dirty) {
            file.text = self.0.one("SELECT text FROM texts WHERE digest = ?1", [&file.digest])?;
        }
        Ok(snapshot)
    }
}
