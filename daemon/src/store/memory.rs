//! `memory.db`: opening and migrating it, and its small tables.

use std::path::Path;

use hookctl_capture::{CommitId, EntryId, backups};
use hookctl_wire::{Error, Kind, Result};
use rusqlite::Connection;

use super::{
    backup,
    db::{self, Db, Remedy, Sql, Statements},
};
use crate::cache::Memo;

/// The store's version is the number of these that it has had.
pub(super) const MIGRATIONS: &[&str] = &[
    include_str!("migrations/001.sql"),
    include_str!("migrations/002.sql"),
    include_str!("migrations/003.sql"),
    include_str!("migrations/004.sql"),
    include_str!("migrations/005.sql"),
    include_str!("migrations/006.sql"),
    include_str!("migrations/007.sql"),
];

/// More than could ever wait in a spool between two reads of it.
const RECEIPTS: u32 = 10_000;

/// With whether it holds any anchor.
pub struct Store(pub Db, Memo<bool>);

pub struct Memory<'a>(pub(super) &'a Connection);

impl Store {
    pub fn open(folder: &Path) -> Result<Self> {
        let store = Self::open_with(folder, MIGRATIONS)?;
        if store.read(|memory| memory.has_old_failures())? {
            store.write(|memory| memory.upgrade_failures(&store.repository()))?;
        }
        if store.read(|memory| memory.has_unmarked())? {
            store.write(|memory| memory.mark_unmarked())?;
        }
        Ok(store)
    }

    /// A diff asks this for each of its files.
    pub fn has_anchors(&self) -> Result<bool> {
        Ok(*self.1.get(self.0.changes().1, || self.read(|memory| memory.has_anchors()))?)
    }

    /// The id of its repository, after which its folder is named.
    pub(super) fn repository(&self) -> String {
        self.folder().file_name().unwrap_or_default().to_string_lossy().into_owned()
    }

    fn open_with(folder: &Path, migrations: &[&str]) -> Result<Self> {
        let (path, remedy) = (folder.join(backups::STORE), backups::way_back(folder));
        backups::check_store(folder)?;
        backup::set_foreign_log_aside(&path)?;
        // A connection that may write would already change a store of the wrong kind, by closing.
        let version = match path.exists() {
            true => peek_version(&path).map_err(|fault| fault.explain(&path, &remedy))?,
            false => 0,
        };
        if version > migrations.len() {
            return Err(Error::failed(format!("{} was written by a newer hookctl", path.display()))
                .hint("It was left untouched. Upgrade hookctl to use it."));
        }
        if version == 0 && path.exists() && !backup::list(folder).is_empty() {
            return Err(Error::new(Kind::Damaged, format!("{} is damaged: it is empty", path.display())).hint(remedy));
        }
        let migrate = |connection: &mut Connection| {
            connection.execute_batch("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; PRAGMA wal_autocheckpoint = 250")?;
            // An attempt that found the disk full may have got part of the way.
            let version = connection.one("PRAGMA user_version", [])?.unwrap_or(version);
            if (1..migrations.len()).contains(&version) {
                backup::write(connection, folder, &format!("before-version-{}", migrations.len()))?;
            }
            for (done, migration) in migrations.iter().enumerate().skip(version) {
                let transaction = connection.transaction()?;
                transaction.execute_batch(migration)?;
                transaction.pragma_update(None, "user_version", done + 1)?;
                transaction.commit()?;
            }
            Ok(())
        };
        Db::open(&path, Remedy::Restore, migrate).map(|db| Self(db, Memo::default()))
    }

    pub fn read<T>(&self, act: impl FnOnce(&Memory) -> Sql<T>) -> Result<T> {
        self.0.read(|connection| act(&Memory(connection)))
    }

    /// On disk before it returns.
    pub fn write<T>(&self, act: impl FnOnce(&Memory) -> Sql<T>) -> Result<T> {
        self.0.write(|connection| act(&Memory(connection)))
    }
}

fn peek_version(path: &Path) -> Sql<usize> {
    db::peek(path, |connection| Ok(connection.one("PRAGMA user_version", [])?.unwrap_or(0)))
}

impl Memory<'_> {
    /// The entry that a capture became, if it was stored before.
    pub fn receipt(&self, capture: &str) -> Sql<Option<EntryId>> {
        Ok(self.0.one::<String>("SELECT entry FROM receipts WHERE capture = ?1", [capture])?.map(Into::into))
    }

    pub fn add_receipt(&self, capture: &str, entry: &str) -> Sql<()> {
        self.0.run("INSERT INTO receipts (capture, entry) VALUES (?1, ?2)", [capture, entry])?;
        self.0.run("DELETE FROM receipts WHERE n <= last_insert_rowid() - ?1", [RECEIPTS]).map(drop)
    }

    /// Takes an id, the start of one, or a note's digest.
    pub fn is_erased(&self, id: &str) -> Sql<bool> {
        Ok(self.0.one::<i64>("SELECT 1 FROM tombstones WHERE id >= ?1 AND id < ?1 || 'g'", [id])?.is_some())
    }

    pub fn credit(&self, hash: &str) -> Sql<Option<String>> {
        self.0.one("SELECT agent FROM credits WHERE hash = ?1", [hash])
    }

    pub fn credits(&self) -> Sql<Vec<(String, String)>> {
        self.0.tuples("SELECT hash, agent FROM credits", [])
    }

    /// The first word on a commit stands. Tells whether this was it.
    pub fn add_credit(&self, hash: &str, agent: &str) -> Sql<bool> {
        Ok(self.0.run("INSERT OR IGNORE INTO credits VALUES (?1, ?2)", [hash, agent])? > 0)
    }

    /// Moves entries and credit from a commit to the one that replaced it.
    pub fn rewrite(&self, old: &str, new: &str) -> Sql<()> {
        // Hooks run in the background, so a later rewrite may have been heard first.
        let new = &self.rewritten(new)?;
        if old != new {
            self.0.run("INSERT OR REPLACE INTO rewrites VALUES (?1, ?2)", [old, new])?;
            self.0.run("UPDATE entries SET commit_hash = ?2 WHERE commit_hash = ?1", [old, new])?;
            self.0.run("INSERT OR IGNORE INTO credits SELECT ?2, agent FROM credits WHERE hash = ?1", [old, new])?;
        }
        Ok(())
    }

    /// What a commit has become. A rewrite that would close a circle is never stored, so this ends.
    fn rewritten(&self, hash: &str) -> Sql<String> {
        let mut hash = hash.to_owned();
        while let Some(new) = self.0.one("SELECT new FROM rewrites WHERE old = ?1", [&hash])? {
            hash = new;
        }
        Ok(hash)
    }

    fn pairs(&self, sql: &str) -> Sql<Vec<(CommitId, CommitId)>> {
        Ok(self.0.tuples(sql, [])?.into_iter().map(|(a, b): (String, String)| (a.into(), b.into())).collect())
    }

    pub fn rewrites(&self) -> Sql<Vec<(CommitId, CommitId)>> {
        self.pairs("SELECT old, new FROM rewrites")
    }

    pub fn landings(&self) -> Sql<Vec<(CommitId, CommitId)>> {
        self.pairs("SELECT hash, landed FROM landings")
    }

    pub fn add_landing(&self, hash: &str, landed: &str) -> Sql<()> {
        self.0.run("INSERT OR IGNORE INTO landings VALUES (?1, ?2)", [hash, landed]).map(drop)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_migration_keeps_the_data_and_a_copy_from_before() {
        let folder = tempfile::tempdir().unwrap();
        Store::open(folder.path()).unwrap().write(|memory| memory.add_credit("abc", "codex")).unwrap();

        let failing = [MIGRATIONS, &["DELETE FROM credits; not sql"]].concat();
        assert!(Store::open_with(folder.path(), &failing).is_err());
        let next = [MIGRATIONS, &["ALTER TABLE credits ADD COLUMN extra TEXT"]].concat();
        let migrated = Store::open_with(folder.path(), &next).unwrap();
        assert_eq!(migrated.read(|memory| memory.credit("abc")).unwrap().as_deref(), Some("codex"));
        assert_eq!(peek_version(&backup::list(folder.path())[0]).unwrap(), MIGRATIONS.len());
    }

    /// The test starts itself again as the process that is killed.
    #[test]
    fn a_kill_in_the_middle_of_a_migration_leaves_the_store_as_it_was() {
        const FOLDER: &str = "HOOKCTL_TEST_MIGRATE";
        const ENDLESS: &str = "DELETE FROM credits;
            WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT 50000000) INSERT INTO tombstones SELECT i FROM n";
        if let Some(folder) = std::env::var_os(FOLDER) {
            return drop(Store::open_with(folder.as_ref(), &[MIGRATIONS, &[ENDLESS]].concat()));
        }
        let folder = tempfile::tempdir().unwrap();
        Store::open(folder.path()).unwrap().write(|memory| memory.add_credit("abc", "codex")).unwrap();
        let mut again = std::process::Command::new(std::env::current_exe().unwrap());
        again.arg("in_the_middle_of_a_migration").env(FOLDER, folder.path()).stdout(std::process::Stdio::null());
        let mut migrating = again.spawn().unwrap();
        let is_under_way = || folder.path().join("memory.db-wal").metadata().is_ok_and(|log| log.len() > 100_000);
        let was_under_way = hookctl_wire::lifecycle::wait_until(std::time::Duration::from_secs(60), is_under_way);
        migrating.kill().and_then(|()| migrating.wait()).unwrap();
        assert!(was_under_way);

        let found =
            Store::open(folder.path()).unwrap().read(|memory| Ok((memory.credit("abc")?, memory.is_erased("1")?)));
        assert_eq!(found, Ok((Some("codex".into()), false)));
    }

    #[test]
    fn a_journal_left_by_a_crash_is_rolled_back() {
        let (folder, crashed) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
        Store::open(folder.path()).unwrap().write(|memory| memory.add_credit("abc", "codex")).unwrap();
        let connection = Connection::open(folder.path().join("memory.db")).unwrap();
        connection.execute_batch("PRAGMA journal_mode = DELETE; BEGIN; DELETE FROM credits").unwrap();
        connection.cache_flush().unwrap();
        for file in ["memory.db", "memory.db-journal"] {
            std::fs::copy(folder.path().join(file), crashed.path().join(file)).unwrap();
        }
        assert_eq!(Store::open(crashed.path()).unwrap().read(|memory| memory.credit("abc")), Ok(Some("codex".into())));
    }

    #[test]
    fn rewrites_heard_out_of_order_or_undone_still_lead_to_the_end() {
        let folder = tempfile::tempdir().unwrap();
        let store = Store::open(folder.path()).unwrap();
        store
            .write(|memory| {
                [("b", "c"), ("a", "b"), ("c", "a")].iter().try_for_each(|(old, new)| memory.rewrite(old, new))
            })
            .unwrap();
        assert_eq!(store.read(|memory| memory.rewritten("a")).unwrap(), "c");
    }
}
