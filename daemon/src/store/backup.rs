//! Daily copies of `memory.db`.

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
pub(super) fn write(connection: &Connection, folder: &Path, label: &str) -> Sql<()> {
    let backups = folder.join("backups");
    let (partial, whole) = (backups.join("partial"), backups.join(format!("{}-{label}.db", today())));
    let failed = |error| Error::file("write", &whole, error);
    fs::create_dir_all(&backups).map_err(failed)?;
    let file = fs::File::create(&partial).map_err(failed)?;
    connection.run("VACUUM INTO ?1", [partial.to_string_lossy()])?;
    file.sync_all().and_then(|()| fs::rename(&partial, &whole)).map_err(failed)?;
    fs::File::open(&backups).and_then(|folder| folder.sync_all()).map_err(failed)?;
    list(folder).iter().skip(KEPT).try_for_each(fs::remove_file).map_err(failed)?;
    Ok(())
}

impl Store {
    pub(super) fn folder(&self) -> &Path {
        self.0.path().parent().unwrap_or(Path::new(""))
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
