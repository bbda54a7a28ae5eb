//! Finding entries by their words, in a time that doesn't follow the size of the store.

use hookctl_ranking::words::Query;
use rusqlite::{params, params_from_iter};

use super::{
    Filter, Memory,
    db::{Sql, Statements, json},
};

/// How many of the newest matches, of those with a rare word, and of those with every word, a search scores.
const SCORED: usize = 1000;
/// How many of a word's oldest and newest entries tell whether most entries have it.
const SAMPLE: usize = 200;

fn joined(terms: &[&String], operator: &str) -> String {
    Vec::from_iter(terms.iter().map(|term| Query::fts_of(term))).join(operator)
}

impl Memory<'_> {
    /// The best matches with their BM25 scores, best first.
    pub fn matches(&self, terms: &[String], filter: &Filter, limit: usize) -> Sql<Vec<(i64, f64)>> {
        let room = SCORED.max(limit);
        let (mut telling, mut usual) = (Vec::new(), Vec::new());
        for term in terms {
            if self.is_in_most(term)? { &mut usual } else { &mut telling }.push(term);
        }
        // BM25 gives no weight to a word that most entries have, and reads all of them to find that out.
        let mut best = if telling.is_empty() { Vec::new() } else { self.best(&telling, filter, room, limit)? };
        for operator in [" AND ", " OR "] {
            if best.len() < limit && !usual.is_empty() {
                let mut others = self.newest(&joined(&usual, operator), filter, limit)?;
                others.retain(|n| best.iter().all(|(known, _)| known != n));
                best.extend(others.into_iter().map(|n| (n, 1e-6)));
            }
        }
        best.truncate(limit);
        Ok(best)
    }

    /// Whether over half of the oldest entries have the term, and of the newest. In a small store it doesn't matter.
    fn is_in_most(&self, term: &str) -> Sql<bool> {
        let has_most = |order: &str| -> Sql<Option<(i64, i64)>> {
            let holder = "SELECT rowid FROM entry_terms WHERE entry_terms MATCH ?1";
            let holder = format!("{holder} ORDER BY rowid {order} LIMIT 1 OFFSET ?2");
            let Some(holder) = self.0.one(&holder, params![Query::fts_of(term), SAMPLE])? else { return Ok(None) };
            let entry = format!("SELECT id FROM entry_terms_docsize ORDER BY id {order} LIMIT 1 OFFSET ?1");
            Ok(self.0.one(&entry, [2 * SAMPLE])?.map(|entry| (holder, entry)))
        };
        let is_large = || self.0.one::<i64>("SELECT id FROM entry_terms_docsize LIMIT 1 OFFSET ?1", [SCORED]);
        Ok(has_most("ASC")?.is_some_and(|(holder, entry)| holder < entry)
            && is_large()?.is_some()
            && has_most("DESC")?.is_some_and(|(holder, entry)| holder > entry))
    }

    fn newest(&self, expression: &str, filter: &Filter, limit: usize) -> Sql<Vec<i64>> {
        let mut values = vec![expression.to_owned().into()];
        // The few hidden entries have an index of their own, so without a filter no entry has to be read.
        let (join, condition) = match *filter == Filter::default() {
            true => ("", "+rowid NOT IN (SELECT n FROM entries WHERE hidden)".into()),
            false => ("CROSS JOIN entries ON n = entry_terms.rowid", filter.condition(&mut values)?),
        };
        values.push((limit as i64).into());
        let sql = format!(
            "SELECT entry_terms.rowid FROM entry_terms {join}
             WHERE entry_terms MATCH ? AND {condition} ORDER BY entry_terms.rowid DESC LIMIT ?"
        );
        self.0.column(&sql, params_from_iter(values))
    }

    /// The entries worth scoring. Where more than `room` match, those are the newest, and of the older ones those that
    /// have all the terms or one of the rarest.
    fn shortlist(&self, terms: &[&String], filter: &Filter, room: usize) -> Sql<Vec<i64>> {
        let mut listed = self.newest(&joined(terms, " OR "), filter, room + 1)?;
        if listed.len() <= room || terms.len() == 1 {
            return Ok(listed);
        }
        listed.extend(self.newest(&joined(terms, " AND "), filter, room)?);
        let (mut counts, mut left) = (Vec::new(), room);
        for &term in terms {
            let sql = "SELECT count(*) FROM (SELECT 1 FROM entry_terms WHERE entry_terms MATCH ?1 LIMIT ?2)";
            counts.extend(self.0.one::<usize>(sql, params![Query::fts_of(term), room + 1])?.map(|count| (count, term)));
        }
        counts.sort();
        let fitting = counts.into_iter().map_while(|(count, term)| {
            left = left.checked_sub(count)?;
            Some(term)
        });
        if let rare @ [_, ..] = &Vec::from_iter(fitting)[..] {
            listed.extend(self.newest(&joined(rare, " OR "), filter, room)?);
        }
        Ok(listed)
    }

    fn best(&self, terms: &[&String], filter: &Filter, room: usize, limit: usize) -> Sql<Vec<(i64, f64)>> {
        let listed = self.shortlist(terms, filter, room)?;
        let sql = "SELECT rowid, -bm25(entry_terms) AS score FROM entry_terms
            WHERE entry_terms MATCH ?1 AND rowid >= ?2 AND +rowid IN (SELECT value FROM json_each(?3))
            ORDER BY score DESC, rowid DESC LIMIT ?4";
        let Some(oldest) = listed.iter().min() else { return Ok(Vec::new()) };
        self.0.tuples(sql, params![joined(terms, " OR "), oldest, json(&listed)?, limit])
    }
}
