//! Runs, and the rest of what verdicts are worked out from.

use std::{
    collections::{BTreeSet, HashMap},
    io::{self, Read},
    sync::Arc,
};

use flate2::{Compression, read::DeflateDecoder, read::DeflateEncoder};
use hookctl_capture::{FailureId, ObjectId, RunId, digest, snapshot::Snapshot};
use hookctl_wire::Error;
use rusqlite::params;
use serde::{Serialize, de::DeserializeOwned};

use super::{
    Memory,
    db::{Sql, Statements, from_json, json},
};
use crate::memory::{
    facts::{Facts, Fix, Fixes, Remark, Remarks, fix_key},
    run::Run,
};

impl Memory<'_> {
    pub fn facts(&self) -> Sql<Facts> {
        let (mut failed, mut names) = (HashMap::new(), HashMap::new());
        let runs = self.0.rows("SELECT record, is_local, failed, names FROM runs", [], |row| {
            let mut run: Run = from_json(row, 0)?;
            run.is_local = row.get(1)?;
            (run.failed, run.names) = (self.part(row.get(2)?, &mut failed)?, self.part(row.get(3)?, &mut names)?);
            Ok(Arc::new(run))
        })?;
        let mut remarks = Remarks::new();
        self.0.each("SELECT failure, record FROM remarks ORDER BY rowid", [], |row| {
            remarks.entry(row.get::<_, String>(0)?.into()).or_default().push(from_json(row, 1)?);
            Ok(true)
        })?;
        let fixes: Vec<Fix> = self.0.rows("SELECT record FROM fixes", [], |row| from_json(row, 0))?;
        let fixes: Fixes = fixes.into_iter().map(|fix| (fix_key(&fix.failing, &fix.passing), Arc::new(fix))).collect();
        Ok(Facts::new(runs, Arc::new(remarks), Arc::new(fixes)))
    }

    fn part<T: DeserializeOwned>(&self, digest: String, known: &mut HashMap<String, Arc<T>>) -> Sql<Arc<T>> {
        if let Some(part) = known.get(&digest) {
            return Ok(Arc::clone(part));
        }
        let part =
            self.0.rows("SELECT body FROM run_parts WHERE digest = ?1", [&digest], |row| from_json(row, 0))?.pop();
        let part =
            part.ok_or_else(|| Error::failed("a stored run lacks one of its parts").hint("Run `hookctl doctor`."))?;
        Ok(Arc::clone(known.entry(digest).or_insert(Arc::new(part))))
    }

    fn put_part(&self, part: &impl Serialize) -> Sql<String> {
        let body = json(part)?;
        let digest = digest(&body);
        self.0.run("INSERT OR IGNORE INTO run_parts VALUES (?1, ?2)", [&digest, &body]).map(|_| digest)
    }

    /// Adds the run, or replaces the one with its id.
    pub fn put_run(&self, run: &Run) -> Sql<()> {
        let (failed, names) = (self.put_part(&*run.failed)?, self.put_part(&*run.names)?);
        let values = params![&*run.id, &*run.entry, run.is_local, failed, names, json(run)?];
        self.0.run("INSERT OR REPLACE INTO runs VALUES (?1, ?2, ?3, ?4, ?5, ?6)", values).map(drop)
    }

    pub fn remove_run(&self, id: &RunId) -> Sql<()> {
        self.0.run("DELETE FROM runs WHERE id = ?1", [id.as_str()]).map(drop)
    }

    /// Tells whether it is new.
    pub fn add_remark(&self, failure: &FailureId, remark: &Remark) -> Sql<bool> {
        Ok(self.0.run("INSERT OR IGNORE INTO remarks VALUES (?1, ?2)", [failure.as_str(), &json(remark)?])? > 0)
    }

    pub fn remove_tallies(&self, failure: &FailureId) -> Sql<()> {
        self.0
            .run("DELETE FROM remarks WHERE failure = ?1 AND record -> 'tally' IS NOT NULL", [failure.as_str()])
            .map(drop)
    }

    pub fn remove_resolutions(&self, failure: &FailureId) -> Sql<()> {
        self.0
            .run("DELETE FROM remarks WHERE failure = ?1 AND record -> 'resolved' IS NOT NULL", [failure.as_str()])
            .map(drop)
    }

    /// The first that is known of two contents stands.
    pub fn add_fix(&self, fix: &Fix) -> Sql<()> {
        let record = json(&Fix { patch: String::new(), ..fix.clone() })?;
        let values = [fix.failing.as_str(), &fix.passing, &record, &fix.patch];
        self.0.run("INSERT OR IGNORE INTO fixes VALUES (?1, ?2, ?3, ?4)", values).map(drop)
    }

    pub fn patch(&self, fix: &Fix) -> Sql<Option<String>> {
        self.0.one("SELECT patch FROM fixes WHERE (failing, passing) = (?1, ?2)", [fix.failing.as_str(), &fix.passing])
    }

    pub fn add_texts(&self, snapshot: &Snapshot) -> Sql<()> {
        for file in &snapshot.dirty {
            if let Some((version, text)) = file.version(snapshot.position.commit.as_ref()).zip(file.text.as_ref())
                && self.0.one::<i64>("SELECT 1 FROM blobs WHERE id = ?1", [&*version.blob])?.is_none()
            {
                let mut deflated = Vec::new();
                DeflateEncoder::new(text.as_bytes(), Compression::default())
                    .read_to_end(&mut deflated)
                    .map_err(Error::from)?;
                self.0.run("INSERT INTO blobs VALUES (?1, ?2)", params![&*version.blob, deflated])?;
            }
        }
        Ok(())
    }

    pub fn text(&self, blob: &ObjectId) -> Sql<Option<String>> {
        let deflated: Option<Vec<u8>> = self.0.one("SELECT text FROM blobs WHERE id = ?1", [blob.as_str()])?;
        Ok(deflated
            .map(|bytes| io::read_to_string(DeflateDecoder::new(&bytes[..])))
            .transpose()
            .map_err(Error::from)?)
    }

    /// Takes these failures out of every run, which then says nothing of them.
    pub fn withdraw(&self, facts: &Facts, failures: &BTreeSet<FailureId>) -> Sql<()> {
        let is_hit = |run: &&Arc<Run>| run.failed.iter().any(|it| failures.contains(&it.id));
        facts.runs.iter().filter(is_hit).try_for_each(|run| self.put_run(&run.without(|it| failures.contains(&it.id))))
    }

    /// Removes what no run refers to any more.
    pub fn sweep_runs(&self) -> Sql<()> {
        Ok(self.0.execute_batch(
            "DELETE FROM run_parts WHERE digest NOT IN (SELECT failed FROM runs UNION SELECT names FROM runs);
             DELETE FROM remarks WHERE failure NOT IN (
                 SELECT value ->> 'id' FROM run_parts, json_each(body) WHERE digest IN (SELECT failed FROM runs));
             DELETE FROM fixes WHERE passing NOT IN (SELECT record ->> '$.content.id' FROM runs) OR failing NOT IN (
                 SELECT record ->> '$.content.id' FROM runs JOIN run_parts ON digest = failed WHERE body != '[]');
             DELETE FROM blobs WHERE id NOT IN (
                 SELECT coalesce(value ->> '$.version.blob', '') FROM runs, json_each(record, '$.content.edits'));",
        )?)
    }
}
