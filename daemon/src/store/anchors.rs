//! The files and lines that entries cite.

use hookctl_capture::{digest, paths::Lines, print::Print, record::Anchor};
use rusqlite::{Row, params};

use super::{
    Memory,
    db::{Sql, Statements, below},
};
use crate::memory::entry::Entry;

/// How many of the newest anchors are looked through before a folder's are sorted.
const RECENT: usize = 1000;

/// One anchor, without its print or the rest of its entry.
#[derive(Debug, Clone)]
pub struct Cited {
    pub entry: i64,
    pub path: String,
    pub lines: Option<Lines>,
    pub print: Option<i64>,
    pub created: i64,
}

#[derive(Clone, Copy)]
pub enum Place<'a> {
    File(&'a str),
    Folder(&'a str),
}

const CITED: &str = "SELECT entry, path, first, last, print, created FROM anchors";

fn cited(row: &Row) -> Sql<Cited> {
    let (entry, path, first, last, print, created): (_, _, Option<u32>, _, _, _) = row.try_into()?;
    Ok(Cited { entry, path, lines: first.zip(last), print, created })
}

impl Memory<'_> {
    pub(super) fn put_anchors(&self, n: i64, entry: &Entry) -> Sql<()> {
        self.0.run("DELETE FROM anchors WHERE entry = ?1", [n])?;
        for (position, file) in entry.files.iter().enumerate() {
            let print = file.print.as_ref().map(|print| self.put_print(print)).transpose()?;
            let (first, last) = file.lines.unzip();
            self.0.run(
                "INSERT INTO anchors VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8)",
                params![
                    n,
                    position,
                    file.path,
                    first,
                    last,
                    print,
                    entry.kind.is_note(),
                    entry.created_at.as_microsecond()
                ],
            )?;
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
        self.0.rows(&format!("{CITED} WHERE entry = ?1"), [n], |row| self.anchor(&cited(row)?))
    }

    fn anchor(&self, cited: &Cited) -> Sql<Anchor> {
        let lines = self.0.one::<Vec<u8>>("SELECT lines FROM prints WHERE id = ?1", [cited.print])?;
        Ok(Anchor { path: cited.path.clone(), lines: cited.lines, print: lines.map(|bytes| Print::from_bytes(&bytes)) })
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

    pub fn has_anchors(&self) -> Sql<bool> {
        Ok(self.0.one::<i64>("SELECT 1 FROM anchors LIMIT 1", [])?.is_some())
    }

    /// The newest anchors of notes, or of runs and diffs, that were made at a place.
    pub fn cited_at(&self, place: Place, notes: bool, limit: usize) -> Sql<Vec<Cited>> {
        let folder = match place {
            Place::Folder(folder) => folder,
            Place::File(path) => {
                let sql = format!("{CITED} WHERE path = ?1 AND is_note = ?2 ORDER BY created DESC LIMIT ?3");
                return self.0.rows(&sql, params![path, notes, limit], cited);
            }
        };
        // A busy folder fills the answer from the newest anchors of all; a quiet one has few to sort.
        let (from, to) = below(folder);
        let newest = "SELECT entry, position, path FROM anchors WHERE is_note = ?3 ORDER BY created DESC LIMIT ?5";
        let sql = format!(
            "{CITED} WHERE (entry, position) IN (SELECT entry, position FROM ({newest}) WHERE path >= ?1 AND path < ?2 LIMIT ?4) ORDER BY created DESC"
        );
        let recent = self.0.rows(&sql, params![from, to, notes, limit, RECENT.max(limit)], cited)?;
        if recent.len() == limit {
            return Ok(recent);
        }
        let sorted = "SELECT entry, position FROM anchors INDEXED BY anchors_by_path WHERE path >= ?1 AND path < ?2 AND is_note = ?3 ORDER BY created DESC LIMIT ?4";
        self.0.rows(
            &format!("{CITED} WHERE (entry, position) IN ({sorted}) ORDER BY created DESC"),
            params![from, to, notes, limit],
            cited,
        )
    }

    /// The paths that an entry names, unless it is hidden.
    pub fn paths_of(&self, entry: i64) -> Sql<Vec<String>> {
        self.0.column(
            "SELECT DISTINCT path FROM anchors JOIN entries ON n = entry WHERE entry = ?1 AND NOT hidden",
            [entry],
        )
    }
}
