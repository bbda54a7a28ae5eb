//! Adds a batch of commits to the index.
//!
//! Hashes and paths arrive in no order, and in a long history their B-trees outgrow the page cache. They are therefore
//! looked up and inserted sorted, so that a batch reads and writes each page once.

use std::{
    borrow::Cow,
    collections::{BTreeMap, BTreeSet, HashMap},
};

use hookctl_capture::{agent, redact::redact};
use hookctl_ranking::words::Analyzer;
use hookctl_wire::{Error, limits, text::head};
use rusqlite::params;

use super::{
    db::{Sql, Statements},
    index::{Index, Node},
};
use crate::git::log::Commit;

/// What a commit's message says about who made it and why.
struct Traits {
    is_chore: bool,
    agent: Option<&'static str>,
}

impl Index<'_> {
    /// Stores the commits that are new, with ids from `first` on. Each one's parents are stored or come before it.
    pub fn add(&self, first: u32, batch: &[Commit], analyzer: &mut Analyzer) -> Sql<Vec<Node>> {
        // Where clocks disagree, git may list a commit that is stored already.
        let mut ids = HashMap::new();
        for hash in BTreeSet::from_iter(batch.iter().map(|commit| &commit.hash)) {
            ids.extend(self.id(hash)?.map(|id| (hash, id)));
        }
        let (mut nodes, mut added) = (Vec::new(), Vec::new());
        for commit in batch {
            if !ids.contains_key(&commit.hash) {
                let id = first + nodes.len() as u32;
                nodes.push(self.node(commit, &ids)?);
                added.push((id, commit, self.add_message(id, commit, analyzer)?));
                ids.insert(&commit.hash, id);
            }
        }
        self.add_changes(added.iter().map(|&(id, commit, _)| (id, commit)))?;
        added.sort_unstable_by_key(|(_, commit, _)| &commit.hash);
        for (id, commit, Traits { is_chore, agent }) in added {
            let Node { parents, committed, author } = &nodes[(id - first) as usize];
            let parents: Vec<u8> = parents.iter().flat_map(|parent| parent.to_le_bytes()).collect();
            self.0.run(
                "INSERT INTO commits VALUES (?1, unhex(?2), ?3, ?4, ?5, ?6, ?7, ?8)",
                params![id, commit.hash, parents, committed, author, commit.changes.len(), is_chore, agent],
            )?;
        }
        Ok(nodes)
    }

    fn node(&self, commit: &Commit, ids: &HashMap<&String, u32>) -> Sql<Node> {
        let mut parents = Vec::new();
        for parent in &commit.parents {
            let id = ids.get(parent).map_or_else(|| self.id(parent), |&id| Ok(Some(id)))?;
            parents.push(id.ok_or_else(|| Error::failed(format!("git listed {} before its parent", commit.hash)))?);
        }
        let author = self.intern(
            "SELECT id FROM authors WHERE ident = ?1",
            "INSERT INTO authors (ident) VALUES (?1)",
            &commit.author,
        )?;
        Ok(Node { parents, committed: commit.committed, author: author as u32 })
    }

    fn add_message(&self, id: u32, commit: &Commit, analyzer: &mut Analyzer) -> Sql<Traits> {
        let (whole, subject) = (redact(&commit.message), redact(&commit.subject));
        let message = head(&whole, limits::MESSAGE_BYTES);
        let altered = message != commit.message || matches!(subject, Cow::Owned(_));
        let subject = head(&subject, limits::MESSAGE_BYTES);
        self.0.run(
            "INSERT INTO messages VALUES (?1, ?2, ?3, ?4, ?5)",
            params![id, altered, commit.date, subject, message],
        )?;
        let body = message.split_once("\n\n").map_or("", |(_, body)| body);
        self.0.run(
            "INSERT INTO message_terms (rowid, subject, body) VALUES (?1, ?2, ?3)",
            params![id, analyzer.terms(subject), analyzer.terms(body)],
        )?;
        Ok(Traits {
            is_chore: hookctl_ranking::is_chore(&commit.author, subject),
            agent: agent::from_commit(&commit.author, message),
        })
    }

    fn add_changes<'c>(&self, commits: impl Iterator<Item = (u32, &'c Commit)>) -> Sql<()> {
        let path_id = |path: &str| {
            self.intern("SELECT id FROM paths WHERE path = ?1", "INSERT INTO paths (path) VALUES (?1)", path)
        };
        let mut by_path = BTreeMap::<_, Vec<_>>::new();
        for (id, commit) in commits {
            for change in &commit.changes {
                by_path.entry(&change.path).or_default().push(id);
                if let Some(old) = &change.renamed_from {
                    by_path.entry(old).or_default().push(id);
                    let rename = params![path_id(old)?, path_id(&change.path)?, id];
                    self.0.run("INSERT INTO renames VALUES (?1, ?2, ?3)", rename)?;
                }
            }
        }
        let by_id = by_path.into_iter().map(|(path, ids)| Ok((path_id(path)?, ids)));
        for (path, ids) in by_id.collect::<Sql<BTreeMap<_, _>>>()? {
            for id in ids {
                self.0.run("INSERT OR IGNORE INTO changes VALUES (?1, ?2)", params![id, path])?;
            }
        }
        Ok(())
    }

    fn intern(&self, select: &str, insert: &str, value: &str) -> Sql<i64> {
        match self.0.one(select, [value])? {
            Some(id) => Ok(id),
            None => self.0.run(insert, [value]).map(|_| self.0.last_insert_rowid()),
        }
    }
}
