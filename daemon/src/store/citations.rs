//! Notes' anchors by place, a step at a time, so that the cost follows the places and not the notes on them.

use hookctl_capture::{RepoPath, digest, print::Print};
use rusqlite::{Params, params};

use super::{
    Memory,
    db::{Sql, Statements, below},
};

/// Exactly as the index `anchors_by_place` has it. It starts with the print's id and a space.
const PLACE: &str = "ifnull(print, 0) || ' ' || ifnull(first, 0) || '-' || ifnull(last, 0) || ifnull(symbol, '')";
const NEWEST: &str = "created DESC, entry DESC, position DESC LIMIT 1";
const OLDER: &str = "(created, entry, position) < (?3, ?4, ?5)";

/// One anchor of one note.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Citation {
    pub created: i64,
    pub entry: i64,
    pub position: usize,
    pub path: RepoPath,
    /// Equal for the same lines of the same version of the file.
    pub place: String,
}

impl Memory<'_> {
    fn citation(&self, index: &str, rest: &str, params: impl Params) -> Sql<Option<Citation>> {
        let sql = format!(
            "SELECT created, entry, position, path, {PLACE} FROM anchors INDEXED BY {index} WHERE path = ?1 AND {rest}"
        );
        let read = |(created, entry, position, path, place): (_, _, _, String, _)| Citation {
            created,
            entry,
            position,
            path: path.into(),
            place,
        };
        Ok(self.0.tuples(&sql, params)?.pop().map(read))
    }

    /// Every path that a note cites, with the time of the latest.
    pub fn noted_paths(&self) -> Sql<Vec<(String, i64)>> {
        let (from, to) = below("");
        self.cited_paths(&from, &to, true)
    }

    pub fn print_id(&self, print: &Print) -> Sql<Option<i64>> {
        self.0.one("SELECT id FROM prints WHERE digest = ?1", [digest(print.to_bytes())])
    }

    /// The newest citation of each place in a file, leaving out those in the version whose print is `except`.
    pub fn cited_places(&self, path: &str, except: Option<i64>, limit: usize) -> Sql<Vec<Citation>> {
        let rest = format!("is_note AND {PLACE} < ?2 ORDER BY {PLACE} DESC, {NEWEST}");
        let (excepted, mut bound, mut found) = (except.map(|id| format!("{id} ")), "~".to_owned(), Vec::new());
        while found.len() < limit
            && let Some(citation) = self.citation("anchors_by_place", &rest, [path, &bound])?
        {
            match excepted.as_ref().filter(|start| citation.place.starts_with(*start)) {
                Some(start) => bound.clone_from(start),
                None => {
                    bound.clone_from(&citation.place);
                    found.push(citation);
                }
            }
        }
        Ok(found)
    }

    /// The one before it on the same place.
    pub fn older_citation(
        &self,
        Citation { created, entry, position, path, place }: &Citation,
    ) -> Sql<Option<Citation>> {
        let rest = format!("is_note AND {PLACE} = ?2 AND {OLDER} ORDER BY {NEWEST}");
        self.citation("anchors_by_place", &rest, params![path.as_str(), place, created, entry, position])
    }

    /// The newest in a file, or the one before another, leaving out those in the version whose print is `except`.
    pub fn citation_in_file(&self, path: &str, except: Option<i64>, after: Option<&Citation>) -> Sql<Option<Citation>> {
        let (created, entry, position) = after.map_or((i64::MAX, 0, 0), |it| (it.created, it.entry, it.position));
        let rest = format!("is_note = 1 AND print IS NOT ?2 AND {OLDER} ORDER BY {NEWEST}");
        self.citation("anchors_by_path", &rest, params![path, except.unwrap_or(-1), created, entry, position])
    }
}
