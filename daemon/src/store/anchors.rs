//! The files and lines that entries cite.

use std::cmp::Reverse;

use hookctl_capture::{RepoPath, digest, paths::Lines, print::Print, record::Anchor};
use rusqlite::{Row, params};

use super::{
    Memory,
    db::{Sql, Statements, below, json},
};
use crate::memory::entry::Entry;

/// How many of the newest anchors are looked through for a folder's, before its files are taken one by one.
const RECENT: usize = 1000;

/// One anchor, without its print or the rest of its entry.
#[derive(Debug, Clone)]
pub struct Cited {
    pub entry: i64,
    pub path: RepoPath,
    pub lines: Option<Lines>,
    pub created: i64,
}

impl Cited {
    pub fn anchor_in<'a>(&self, entry: &'a Entry) -> Option<&'a Anchor> {
        entry.files.iter().find(|file| file.path == self.path && file.lines == self.lines)
    }
}

#[derive(Clone, Copy)]
pub enum Place<'a> {
    File(&'a str),
    Folder(&'a str),
}

pub(super) const CITED: &str = "SELECT entry, path, first, last, created FROM anchors";

pub(super) fn cited(row: &Row) -> Sql<Cited> {
    let (entry, path, first, last, created): (_, String, Option<u32>, _, _) = row.try_into()?;
    Ok(Cited { entry, path: path.into(), lines: first.zip(last), created })
}

impl Memory<'_> {
    pub(super) fn put_anchors(&self, n: i64, entry: &Entry) -> Sql<()> {
        self.0.run("DELETE FROM anchors WHERE entry = ?1", [n])?;
        for (position, file) in entry.files.iter().enumerate() {
            let print = file.print.as_ref().map(|print| self.put_print(print)).transpose()?;
            let shape = file.shape.as_ref().map(|shape| self.put_print(shape)).transpose()?;
            let (first, last) = file.lines.unzip();
            self.0.run(
                "INSERT INTO anchors VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10)",
                params![
                    n,
                    position,
                    &*file.path,
                    first,
                    last,
                    print,
                    entry.kind.is_note(),
                    entry.created_at.as_microsecond(),
                    file.symbol.as_ref().map(json).transpose()?,
                    shape
                ],
            )?;
            if entry.kind.is_note() {
                self.put_landmarks(n, position, file)?;
            }
        }
        Ok(())
    }

    pub fn put_print(&self, print: &Print) -> Sql<i64> {
        let lines = print.to_bytes();
        let digest = digest(&lines);
        self.0.run("INSERT OR IGNORE INTO prints (digest, lines) VALUES (?1, ?2)", params![digest, lines])?;
        Ok(self.0.one("SELECT id FROM prints WHERE digest = ?1", [digest])?.unwrap_or_default())
    }

    pub(super) fn anchors(&self, n: i64) -> Sql<Vec<Anchor>> {
        let sql = "SELECT path, first, last, symbol,
            (SELECT lines FROM prints WHERE id = print), (SELECT lines FROM prints WHERE id = shape)
            FROM anchors WHERE entry = ?1 ORDER BY position";
        self.0.rows(sql, [n], |row| {
            let (path, first, last, symbol, print, shape): (String, Option<u32>, _, Option<String>, _, _) =
                row.try_into()?;
            let read = |bytes: Option<Vec<u8>>| bytes.map(|bytes| Print::from_bytes(&bytes));
            let symbol = symbol.map(|symbol| serde_json::from_str(&symbol)).transpose()?;
            Ok(Anchor { path: path.into(), lines: first.zip(last), print: read(print), symbol, shape: read(shape) })
        })
    }

    pub fn cited_by_pinned(&self) -> Sql<Vec<Cited>> {
        self.0.rows(
            &format!("{CITED} WHERE entry IN (SELECT n FROM entries INDEXED BY entries_pinned WHERE pinned)"),
            [],
            cited,
        )
    }

    /// A print by the digest of its bytes.
    pub fn print(&self, digest: &str) -> Sql<Option<Print>> {
        Ok(self
            .0
            .one::<Vec<u8>>("SELECT lines FROM prints WHERE digest = ?1", [digest])?
            .map(|bytes| Print::from_bytes(&bytes)))
    }

    pub(super) fn has_anchors(&self) -> Sql<bool> {
        Ok(self.0.one::<i64>("SELECT 1 FROM anchors LIMIT 1", [])?.is_some())
    }

    /// The newest anchors of notes, or of runs and diffs, that were made at a place.
    pub fn cited_at(&self, place: Place, notes: bool, limit: usize) -> Sql<Vec<Cited>> {
        let (from, to) = match place {
            Place::File(path) => return self.cited_since(path, notes, i64::MIN, limit),
            Place::Folder(folder) => below(folder),
        };
        // A busy folder fills the answer from the newest anchors of all.
        let sql = "SELECT created FROM anchors WHERE is_note = ?1 ORDER BY created DESC LIMIT 1 OFFSET ?2";
        let since = self.0.one::<i64>(sql, params![notes, RECENT.max(limit)])?;
        let sql = format!(
            "{CITED} INDEXED BY anchors_by_time WHERE is_note = ?1 AND created >= ?2 AND path >= ?3 AND path < ?4
             ORDER BY created DESC LIMIT ?5"
        );
        let recent = self.0.rows(&sql, params![notes, since.unwrap_or(i64::MIN), from, to, limit], cited)?;
        if recent.len() == limit || since.is_none() {
            return Ok(recent);
        }
        // For a quiet one, its files are merged, so the cost follows their number and not that of their anchors.
        let mut newest: Vec<Cited> = Vec::new();
        for (path, latest) in self.cited_paths(&from, &to, notes)? {
            let since = newest.get(limit - 1).map_or(i64::MIN, |last| last.created);
            if latest <= since {
                break;
            }
            newest.extend(self.cited_since(&path, notes, since, limit)?);
            newest.sort_by_key(|cited| Reverse(cited.created));
            newest.truncate(limit);
        }
        Ok(newest)
    }

    fn cited_since(&self, path: &str, notes: bool, since: i64, limit: usize) -> Sql<Vec<Cited>> {
        let sql = format!(
            "{CITED} INDEXED BY anchors_by_path WHERE path = ?1 AND is_note = ?2 AND created >= ?3
             ORDER BY created DESC LIMIT ?4"
        );
        self.0.rows(&sql, params![path, notes, since, limit], cited)
    }

    /// Each cited path between the bounds, with the time of its latest anchor; the latest first.
    pub(super) fn cited_paths(&self, from: &str, to: &str, notes: bool) -> Sql<Vec<(String, i64)>> {
        let sql = "WITH RECURSIVE names (name) AS (
                SELECT min(path) FROM anchors WHERE path >= ?1
                UNION ALL SELECT (SELECT min(path) FROM anchors WHERE path > name) FROM names WHERE name < ?2)
            SELECT name, (SELECT max(created) FROM anchors INDEXED BY anchors_by_path WHERE path = name AND is_note = ?3) AS latest
            FROM names WHERE name < ?2 AND latest IS NOT NULL ORDER BY latest DESC";
        self.0.tuples(sql, params![from, to, notes])
    }

    /// The paths that an entry names, unless it is hidden.
    pub fn paths_of(&self, entry: i64) -> Sql<Vec<String>> {
        self.0.column(
            "SELECT DISTINCT path FROM anchors JOIN entries ON n = entry WHERE entry = ?1 AND NOT hidden",
            [entry],
        )
    }
}

#[cfg(test)]
mod tests {
    use hookctl_capture::paths::is_within;

    use super::*;
    use crate::store::Store;

    #[test]
    fn a_folder_gives_its_newest_anchors_however_busy_it_is() {
        let (folder, mut random) = (tempfile::tempdir().unwrap(), fastrand::Rng::with_seed(1));
        let anchor = |created: i64| {
            let folders = if created < 600 { ["old", "old/inner", "old.d"] } else { ["busy", "busy/inner", "older"] };
            let folder = if random.usize(..100) == 0 { "rare" } else { folders[random.usize(..3)] };
            (format!("{folder}/f{}", random.usize(..30)), random.usize(..8) > 0, created)
        };
        let anchors: Vec<_> = (0..3000).map(anchor).collect();
        let fill = |memory: &Memory| {
            let entry =
                "INSERT INTO entries VALUES (1, '', '', 0, '', '', '', 0, 0, '', NULL, 0, '', '', NULL, '', 0, 0)";
            memory.0.run(entry, [])?;
            anchors.iter().try_for_each(|(path, is_note, created)| {
                let sql = "INSERT INTO anchors VALUES (1, ?3, ?1, NULL, NULL, NULL, ?2, ?3, NULL, NULL)";
                memory.0.run(sql, params![path, is_note, created]).map(drop)
            })
        };
        let store = Store::open(folder.path()).unwrap();
        store.write(fill).unwrap();

        for folder in ["", "old", "old/inner", "busy", "rare", "absent", "zzz"] {
            for (notes, limit) in [(true, 0), (true, 1), (true, 40), (true, 1500), (false, 40)] {
                let inside = anchors.iter().rev().filter(|it| is_within(&it.0, folder) && it.1 == notes);
                let wanted: Vec<_> = inside.take(limit).map(|it| it.2).collect();
                let found = store.read(|memory| memory.cited_at(Place::Folder(folder), notes, limit)).unwrap();
                assert_eq!(Vec::from_iter(found.iter().map(|it| it.created)), wanted, "{folder} {notes} {limit}");
            }
        }
    }
}
