//! `index.db`: commits, their messages and the paths that they changed.

use std::{fs, ops::Range, path::Path};

use hookctl_wire::{Error, Kind, Result};
use rusqlite::{Connection, params};

use super::db::{Db, Sql, Statements, below, json};

const VERSION: u32 = 1;
/// How many of the newest matching commits, and of those with a rare word, a search scores.
const SCORED: usize = 2000;

pub struct IndexDb(pub Db);

pub struct Index<'a>(pub(super) &'a Connection);

/// What the graph holds of a commit.
pub struct Node {
    pub parents: Vec<u32>,
    pub committed: i64,
    pub author: u32,
}

/// What answers show of a commit.
pub struct Stored {
    pub hash: String,
    pub author: u32,
    pub agent: Option<String>,
    pub altered: bool,
    pub date: String,
    pub subject: String,
}

#[derive(Debug, Clone)]
pub struct Rename {
    pub old: String,
    pub new: String,
    pub commit: u32,
}

impl IndexDb {
    /// Starts afresh if the file is damaged, is of another version, or describes history under other `grafts`.
    pub fn open(path: &Path, grafts: &str) -> Result<Self> {
        let shape = format!("{VERSION} {} {grafts}", hookctl_ranking::words::VERSION);
        match Self::open_as(path, &shape) {
            Err(error) if error.kind == Kind::Damaged => {
                tracing::info!("rebuilding the index: {}", error.message);
                Self::discard(path)?;
                Self::open_as(path, &shape)
            }
            opened => opened,
        }
    }

    pub fn discard(path: &Path) -> Result<()> {
        for file in ["db-wal", "db-shm", "db"].map(|extension| path.with_extension(extension)) {
            if file.exists() {
                fs::remove_file(&file).map_err(|error| Error::file("remove", &file, error))?;
            }
        }
        Ok(())
    }

    fn open_as(path: &Path, shape: &str) -> Result<Self> {
        let prepare = |connection: &mut Connection| {
            connection.execute_batch("PRAGMA page_size = 8192; PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA secure_delete = OFF")?;
            let transaction = connection.transaction()?;
            if transaction.one::<i64>("SELECT 1 FROM sqlite_schema", [])?.is_none() {
                transaction.execute_batch(include_str!("index.sql"))?;
                transaction.run("INSERT INTO settings VALUES ('shape', ?1)", [shape])?;
            }
            if transaction
                .one::<String>("SELECT value FROM settings WHERE name = 'shape'", [])
                .ok()
                .flatten()
                .as_deref()
                != Some(shape)
            {
                return Err(Error::new(
                    Kind::Damaged,
                    "it is from another version, or history was grafted or deepened",
                )
                .into());
            }
            Ok(transaction.commit()?)
        };
        Db::open(path, "It is rebuilt from git; try again.".into(), prepare).map(Self)
    }

    pub fn read<T>(&self, act: impl FnOnce(&Index) -> Sql<T>) -> Result<T> {
        self.0.read(|connection| act(&Index(connection)))
    }

    pub fn write<T>(&self, act: impl FnOnce(&Index) -> Sql<T>) -> Result<T> {
        self.0.write(|connection| act(&Index(connection)))
    }
}

impl Index<'_> {
    pub fn id(&self, hash: &str) -> Sql<Option<u32>> {
        self.0.one("SELECT id FROM commits WHERE hash = unhex(?1)", [hash])
    }

    pub fn each_node(&self, mut visit: impl FnMut(Node)) -> Sql<()> {
        self.0.each("SELECT parents, committed, author FROM commits ORDER BY id", [], |row| {
            let parents =
                row.get::<_, Vec<u8>>(0)?.as_chunks().0.iter().map(|bytes| u32::from_le_bytes(*bytes)).collect();
            visit(Node { parents, committed: row.get(1)?, author: row.get(2)? });
            Ok(true)
        })
    }

    pub fn author_id(&self, ident: &str) -> Sql<Option<u32>> {
        self.0.one("SELECT id FROM authors WHERE ident = ?1", [ident])
    }

    /// Author ids count up from 1, so this gives all but the first `known`.
    pub fn authors_after(&self, known: usize) -> Sql<Vec<String>> {
        self.0.column("SELECT ident FROM authors WHERE id > ?1 ORDER BY id", [known])
    }

    pub fn commit(&self, id: u32) -> Sql<Stored> {
        let sql = "SELECT lower(hex(hash)), author, agent, altered, date, subject FROM commits JOIN messages USING (id) WHERE id = ?1";
        let (hash, author, agent, altered, date, subject) =
            self.0.prepare_cached(sql)?.query_row([id], |row| row.try_into())?;
        Ok(Stored { hash, author, agent, altered, date, subject })
    }

    pub fn message(&self, id: u32) -> Sql<String> {
        Ok(self.0.one("SELECT message FROM messages WHERE id = ?1", [id])?.unwrap_or_default())
    }

    /// Visits each message with its id, and whether it differs from git's.
    pub fn each_message(&self, ids: Range<u32>, mut visit: impl FnMut(u32, bool, &[u8])) -> Sql<()> {
        self.0.each(
            "SELECT id, altered, message FROM messages WHERE id >= ?1 AND id < ?2",
            [ids.start, ids.end],
            |row| {
                visit(row.get(0)?, row.get(1)?, row.get_ref(2)?.as_bytes().unwrap_or_default());
                Ok(true)
            },
        )
    }

    /// The best accepted commits by BM25, best first.
    ///
    /// Scoring costs a microsecond or two for each match, and a common word matches half of history. So unless
    /// `exhaustive`, a common word only adds to the score of the commits that a rarer one finds, and by itself
    /// finds the newest few thousand.
    pub fn best_messages(
        &self,
        terms: &[String],
        limit: usize,
        exhaustive: bool,
        accepts: impl Fn(u32) -> bool,
    ) -> Sql<Vec<(u32, f64)>> {
        let any = |terms: &[&String]| terms.iter().map(|term| format!("\"{term}\"")).collect::<Vec<_>>().join(" OR ");
        let oldest_scored = |expression: &str| {
            let sql =
                "SELECT rowid FROM message_terms WHERE message_terms MATCH ?1 ORDER BY rowid DESC LIMIT 1 OFFSET ?2";
            self.0.one::<u32>(sql, params![expression, SCORED.max(limit)])
        };
        let all: Vec<_> = terms.iter().collect();
        if all.is_empty() {
            return Ok(Vec::new());
        }
        let floor = if exhaustive { None } else { oldest_scored(&any(&all))? }.unwrap_or(0);
        // Beyond the newest matches, the rarest words decide which older commits are worth scoring.
        let (mut rare, mut older) = (Vec::new(), Vec::<u32>::new());
        for &term in all.iter().filter(|_| floor > 0) {
            let sql = "SELECT rowid FROM message_terms WHERE message_terms MATCH ?1 LIMIT ?2";
            rare.extend(
                Some(self.0.column::<u32>(sql, params![any(&[term]), SCORED])?).filter(|ids| ids.len() < SCORED),
            );
        }
        rare.sort_by_key(Vec::len);
        for ids in rare {
            older.extend(if older.len() + ids.len() <= SCORED { ids } else { Vec::new() });
        }
        if floor > 0 && all.len() > 1 {
            let sql = "SELECT rowid FROM message_terms WHERE message_terms MATCH ?1 ORDER BY rowid DESC LIMIT ?2";
            older.extend(self.0.column::<u32>(sql, params![any(&all).replace(" OR ", " AND "), SCORED / 2])?);
        }
        let sql = "SELECT rowid, -bm25(message_terms, 3, 1) FROM message_terms
            WHERE message_terms MATCH ?1 AND rowid >= ?4 AND (+rowid >= ?2 OR +rowid IN (SELECT value FROM json_each(?3)))";
        let lowest = older.iter().copied().fold(floor, u32::min);
        let mut matches: Vec<(u32, f64)> = self.0.tuples(sql, params![any(&all), floor, json(&older)?, lowest])?;
        matches.retain(|(id, _)| accepts(*id));
        matches.sort_by(|a, b| b.1.total_cmp(&a.1).then(b.0.cmp(&a.0)));
        matches.truncate(limit);
        Ok(matches)
    }

    pub fn agents(&self) -> Sql<Vec<(u32, String)>> {
        self.0.tuples("SELECT id, agent FROM commits WHERE agent IS NOT NULL", [])
    }

    /// The commits that changed a file, or anything below a folder, in no order and perhaps repeated.
    pub fn changing(&self, path: &str) -> Sql<Vec<u32>> {
        let (from, to) = below(path);
        let sql = "SELECT commit_id FROM changes WHERE path IN (SELECT id FROM paths WHERE path = ?1 OR (path >= ?2 AND path < ?3))";
        self.0.column(sql, [path, &from, &to])
    }

    pub fn path_id(&self, path: &str) -> Sql<Option<i64>> {
        self.0.one("SELECT id FROM paths WHERE path = ?1", [path])
    }

    /// A commit's number of files, whether it is a chore, and the ids of at most `limit` of its paths.
    pub fn footprint(&self, id: u32, limit: u32) -> Sql<(u32, bool, Vec<i64>)> {
        let (files, chore) =
            self.0.tuples("SELECT files, chore FROM commits WHERE id = ?1", [id])?.pop().unwrap_or_default();
        let paths = if files > limit {
            Vec::new()
        } else {
            self.0.column("SELECT path FROM changes WHERE commit_id = ?1", [id])?
        };
        Ok((files, chore, paths))
    }

    pub fn paths_of(&self, id: u32, limit: usize) -> Sql<Vec<String>> {
        self.0.column(
            "SELECT p.path FROM changes c JOIN paths p ON p.id = c.path WHERE commit_id = ?1 LIMIT ?2",
            params![id, limit],
        )
    }

    /// Visits the files of these commits in their order, each once, until `visit` returns false.
    pub fn each_path_of(&self, commits: &[u32], mut visit: impl FnMut(&str) -> bool) -> Sql<()> {
        let sql = "SELECT (SELECT path FROM paths WHERE id = changed) FROM (
                       SELECT DISTINCT c.path AS changed FROM json_each(?1) CROSS JOIN changes c ON commit_id = value)";
        self.0.each(sql, [super::db::json(&commits)?], |row| Ok(visit(&row.get::<_, String>(0)?)))
    }

    pub fn renames_from(&self, path: &str) -> Sql<Vec<Rename>> {
        self.renames("o.path = ?1", [path])
    }

    /// Renames to a file, or into a folder.
    pub fn renames_to(&self, path: &str) -> Sql<Vec<Rename>> {
        let (from, to) = below(path);
        self.renames("n.path = ?1 OR (n.path >= ?2 AND n.path < ?3)", [path, &from, &to])
    }

    fn renames(&self, condition: &str, params: impl rusqlite::Params) -> Sql<Vec<Rename>> {
        let sql = format!(
            "SELECT o.path, n.path, commit_id FROM renames JOIN paths o ON o.id = old JOIN paths n ON n.id = new WHERE {condition}"
        );
        Ok(self.0.tuples(&sql, params)?.into_iter().map(|(old, new, commit)| Rename { old, new, commit }).collect())
    }

    /// Old path id, new path id and commit, newest first.
    pub fn all_renames(&self) -> Sql<Vec<(i64, i64, u32)>> {
        self.0.tuples("SELECT old, new, commit_id FROM renames ORDER BY rowid DESC", [])
    }
}
