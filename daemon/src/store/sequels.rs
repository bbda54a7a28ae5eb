//! The commits that uncommitted work went into.

use hookctl_capture::snapshot::Position;
use rusqlite::params;

use super::{
    Memory,
    db::{Sql, Statements},
};

/// The commit that follows `commit` on `branch`.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Sequel {
    pub commit: String,
    pub branch: String,
    /// `None` while it is awaited.
    pub next: Option<String>,
}

impl Sequel {
    pub fn after(position: &Position) -> Option<Self> {
        Some(Self { commit: position.commit.clone()?, branch: position.branch.clone()?, next: None })
    }
}

impl Memory<'_> {
    fn sequels(&self, sql: &str, params: impl rusqlite::Params) -> Sql<Vec<Sequel>> {
        Ok(self
            .0
            .tuples(sql, params)?
            .into_iter()
            .map(|(commit, branch, next)| Sequel { commit, branch, next })
            .collect())
    }

    pub fn sequel(&self, owner: &str) -> Sql<Option<Sequel>> {
        Ok(self.sequels("SELECT commit_hash, branch, next FROM sequels WHERE owner = ?1", [owner])?.pop())
    }

    pub fn awaited_sequels(&self) -> Sql<Vec<Sequel>> {
        self.sequels("SELECT DISTINCT commit_hash, branch, NULL FROM sequels WHERE next IS NULL", [])
    }

    pub fn set_sequel(&self, owner: &str, sequel: Option<&Sequel>) -> Sql<()> {
        match sequel {
            Some(Sequel { commit, branch, next }) => self
                .0
                .run("INSERT OR REPLACE INTO sequels VALUES (?1, ?2, ?3, ?4)", params![owner, commit, branch, next]),
            None => self.0.run("DELETE FROM sequels WHERE owner = ?1", [owner]),
        }
        .map(drop)
    }

    pub fn settle_sequel(&self, awaited: &Sequel, found: &Sequel) -> Sql<()> {
        let sql = "UPDATE sequels SET (commit_hash, branch, next) = (?3, ?4, ?5)
            WHERE (commit_hash, branch) = (?1, ?2) AND next IS NULL";
        self.0.run(sql, params![awaited.commit, awaited.branch, found.commit, found.branch, found.next]).map(drop)
    }
}
