//! Copies of `memory.db`.

use std::{
    fs,
    path::{Path, PathBuf},
};

use hookctl_wire::{Error, Result};
use jiff::Timestamp;
use rusqlite::Connection;

use super::{
    Store,
    db::{Sql, Statements},
};

const KEPT: usize = 7;

fn today() -> String {
    format!("memory-{}", Timestamp::now().strftime("%Y-%m-%d"))
}

/// Newest first.
pub fn list(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder.join("backups")).into_iter().flatten().flatten();
    let mut files: Vec<_> =
        entries.map(|entry| entry.path()).filter(|path| path.extension() == Some("db".as_ref())).collect();
    files.sort_by(|a, b| b.cmp(a));
    files
}

pub fn way_back(folder: &Path) -> String {
    format!(
        "It was left as it is. To restore it: run `hookctl daemon stop`, move memory.db* away, and copy the newest file in {} \
         to memory.db. Without a copy, the memory starts empty.",
        folder.join("backups").display()
    )
}

/// The copy gets its name only once it is whole.
fn copy(connection: &Connection, folder: &Path, name: &str) -> Sql<()> {
    let (partial, whole) = (folder.join("partial"), folder.join(name));
    let failed = |error| Error::file("write", &whole, error);
    fs::create_dir_all(folder).map_err(failed)?;
    let file = fs::File::create(&partial).map_err(failed)?;
    connection.run("VACUUM INTO ?1", [partial.to_string_lossy()])?;
    file.sync_all().and_then(|()| fs::rename(&partial, &whole)).map_err(failed)?;
    Ok(fs::File::open(folder).and_then(|folder| folder.sync_all()).map_err(failed)?)
}

pub(super) fn write(connection: &Connection, folder: &Path, label: &str) -> Sql<()> {
    copy(connection, &folder.join("backups"), &format!("{}-{label}.db", today()))?;
    let remove = |old: &PathBuf| fs::remove_file(old).map_err(|error| Error::file("remove", old, error));
    Ok(list(folder).iter().skip(KEPT).try_for_each(remove)?)
}

impl Store {
    pub(super) fn folder(&self) -> &Path {
        self.0.path().parent().unwrap_or(Path::new(""))
    }

    /// Starts another repository's store with all that this one holds.
    pub fn copy_to(&self, folder: &Path) -> Result<()> {
        self.0.exclusively(|connection| copy(connection, folder, "memory.db"))
    }

    /// Makes today's copy if there is none yet. A damaged store never pushes a good copy out.
    pub fn back_up(&self) -> Result<()> {
        let is_done = list(self.folder())
            .first()
            .and_then(|newest| newest.file_name()?.to_str())
            .is_some_and(|name| name.starts_with(&today()));
        if is_done || self.0.read(|connection| connection.one::<i64>("SELECT 1 FROM entries LIMIT 1", []))?.is_none() {
            return Ok(());
        }
        self.0.check()?;
        self.0.exclusively(|connection| write(connection, self.folder(), "daily"))
    }
}
