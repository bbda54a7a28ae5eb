//! One SQLite file, with one writer and a few readers.

use std::{
    path::{Path, PathBuf},
    sync::{
        OnceLock,
        atomic::{AtomicU64, Ordering},
    },
};

use hookctl_capture::backups;
use hookctl_wire::{Error, Kind, Result, platform};
use parking_lot::Mutex;
use rusqlite::{Connection, ErrorCode, OpenFlags, Params, Row, TransactionBehavior, config::DbConfig, types::FromSql};

const IDLE_READERS: usize = 2;

/// Every connection's settings. The heap limit is shared by all of them, and only makes SQLite reuse cached pages.
const SETTINGS: &str = "PRAGMA cache_size = -2000; PRAGMA soft_heap_limit = 6000000; PRAGMA temp_store = MEMORY;
    PRAGMA journal_size_limit = 1000000; PRAGMA secure_delete = ON; PRAGMA foreign_keys = ON;";

/// What can go wrong inside a transaction; [`Db`] turns it into an error that names the file.
#[derive(Debug)]
pub enum Fault {
    Sqlite(rusqlite::Error),
    Other(Error),
}

pub type Sql<T> = Result<T, Fault>;

impl From<rusqlite::Error> for Fault {
    fn from(error: rusqlite::Error) -> Self {
        Self::Sqlite(error)
    }
}

impl From<Error> for Fault {
    fn from(error: Error) -> Self {
        Self::Other(error)
    }
}

impl From<serde_json::Error> for Fault {
    fn from(error: serde_json::Error) -> Self {
        Self::Other(error.into())
    }
}

impl Fault {
    pub fn explain(self, path: &Path, remedy: &str) -> Error {
        let error = match self {
            Self::Other(error) => return error,
            Self::Sqlite(error) => error,
        };
        match error.sqlite_error_code() {
            Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase) => {
                Error::new(Kind::Damaged, format!("{} is damaged: {error}", path.display())).hint(remedy)
            }
            Some(ErrorCode::DiskFull | ErrorCode::SystemIoFailure | ErrorCode::ReadOnly | ErrorCode::CannotOpen) => {
                Error::file("use", path, error)
            }
            _ => Error::failed(format!("{}: {error}", path.display())).hint("Run `hookctl doctor`."),
        }
    }
}

/// What to do if a file turns out to be damaged.
pub enum Remedy {
    Say(&'static str),
    /// Worded only then, since it names the newest backup.
    Restore,
}

impl From<&'static str> for Remedy {
    fn from(text: &'static str) -> Self {
        Self::Say(text)
    }
}

impl Remedy {
    fn explain(&self, fault: Fault, path: &Path) -> Error {
        match self {
            Self::Say(text) => fault.explain(path, text),
            Self::Restore => fault.explain(path, &backups::way_back(path.parent().unwrap_or(path))),
        }
    }
}

/// Where the index of the write-ahead log is kept.
#[derive(Clone, Copy)]
enum LogIndex {
    File,
    /// For a disk with no room for that file, without which nothing could be read. Other programs are locked out.
    Heap,
}

pub struct Db {
    path: PathBuf,
    identity: Option<String>,
    remedy: Remedy,
    log_index: LogIndex,
    writer: Mutex<Connection>,
    readers: Mutex<Vec<Connection>>,
    damage: OnceLock<Error>,
    /// The writer's count of changed rows, which can be read while it is busy.
    changes: AtomicU64,
}

/// Opens a file that exists.
pub(super) fn connect(path: &Path) -> Sql<Connection> {
    LogIndex::File.connect(path, OpenFlags::SQLITE_OPEN_READ_WRITE)
}

/// Reads a file without changing it, not even by closing.
pub(super) fn peek<T>(path: &Path, read: impl Fn(&Connection) -> Sql<T>) -> Sql<T> {
    // A crash on the way to write-ahead logging leaves a journal, which only a writer can roll back.
    let has_journal = path.with_extension("db-journal").exists();
    LogIndex::whichever_fits(|log_index| {
        let is_writer = has_journal || matches!(log_index, LogIndex::Heap);
        let access = if is_writer { OpenFlags::SQLITE_OPEN_READ_WRITE } else { OpenFlags::SQLITE_OPEN_READ_ONLY };
        let connection = log_index.open(path, access)?;
        connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
        read(&connection)
    })
}

impl LogIndex {
    fn whichever_fits<T>(mut open: impl FnMut(Self) -> Sql<T>) -> Sql<T> {
        match open(Self::File) {
            Err(Fault::Sqlite(error))
                if matches!(error.sqlite_error_code(), Some(ErrorCode::DiskFull | ErrorCode::SystemIoFailure)) =>
            {
                open(Self::Heap)
            }
            opened => opened,
        }
    }

    fn open(self, path: &Path, access: OpenFlags) -> Sql<Connection> {
        let flags = access | OpenFlags::SQLITE_OPEN_NO_MUTEX;
        Ok(match self {
            Self::File => Connection::open_with_flags(path, flags)?,
            Self::Heap => Connection::open_with_flags_and_vfs(path, flags, platform::SQLITE_EXCLUSIVE_VFS)?,
        })
    }

    fn connect(self, path: &Path, access: OpenFlags) -> Sql<Connection> {
        let connection = self.open(path, access)?;
        connection.execute_batch(SETTINGS)?;
        connection.set_prepared_statement_cache_capacity(48);
        Ok(connection)
    }
}

impl Db {
    /// `prepare` may be called a second time, if the first found the disk full.
    pub(super) fn open(
        path: &Path,
        remedy: Remedy,
        mut prepare: impl FnMut(&mut Connection) -> Sql<()>,
    ) -> Result<Self> {
        let opened = LogIndex::whichever_fits(|log_index| {
            let mut writer =
                log_index.connect(path, OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_CREATE)?;
            prepare(&mut writer)?;
            Ok((Mutex::new(writer), log_index))
        });
        let (writer, log_index) = opened.map_err(|fault| remedy.explain(fault, path))?;
        let (path, identity) = (path.to_owned(), platform::identity(path));
        Ok(Self {
            path,
            identity,
            remedy,
            log_index,
            writer,
            readers: Mutex::default(),
            damage: OnceLock::new(),
            changes: AtomicU64::new(0),
        })
    }

    /// Whether its path still leads to the file that is open. What is written to any other is lost with the daemon.
    pub fn is_in_place(&self) -> bool {
        platform::identity(&self.path) == self.identity
    }

    fn another_connection(&self) -> Sql<Connection> {
        self.log_index.connect(&self.path, OpenFlags::SQLITE_OPEN_READ_WRITE)
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn is_damaged(&self) -> bool {
        self.damage.get().is_some()
    }

    /// Reads from one consistent state.
    pub(super) fn read<T>(&self, act: impl FnOnce(&Connection) -> Sql<T>) -> Result<T> {
        self.explained(|| {
            let idle = self.readers.lock().pop();
            let mut connection = idle.map_or_else(|| self.another_connection(), Ok)?;
            let result = act(&*connection.transaction()?)?;
            let mut readers = self.readers.lock();
            if readers.len() < IDLE_READERS {
                readers.push(connection);
            }
            Ok(result)
        })
    }

    /// Writes all or nothing.
    pub(super) fn write<T>(&self, act: impl FnOnce(&Connection) -> Sql<T>) -> Result<T> {
        self.exclusively(|connection| {
            let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
            let result = act(&transaction)?;
            transaction.commit()?;
            Ok(result)
        })
    }

    /// The writer, outside any transaction. Nothing more is written to a file once it has shown damage.
    pub(super) fn exclusively<T>(&self, act: impl FnOnce(&mut Connection) -> Sql<T>) -> Result<T> {
        if let Some(damage) = self.damage.get() {
            return Err(damage.clone());
        }
        self.explained(|| {
            let mut writer = self.writer.lock();
            let result = act(&mut writer);
            self.changes.store(writer.total_changes(), Ordering::Relaxed);
            result
        })
    }

    /// Differs once anything has been written, or another file has been opened in its place.
    pub fn changes(&self) -> (Option<String>, u64) {
        (self.identity.clone(), self.changes.load(Ordering::Relaxed))
    }

    /// Reads the whole file, on a connection of its own: FTS5 checks against the segments that the connection last
    /// searched, and so finds damage in a sound index that has been written to since.
    pub fn check(&self) -> Result<()> {
        self.explained(|| match self.another_connection()?.one::<String>("PRAGMA quick_check(1)", [])? {
            Some(verdict) if verdict == "ok" => Ok(()),
            verdict => {
                Err(rusqlite::Error::SqliteFailure(rusqlite::ffi::Error::new(rusqlite::ffi::SQLITE_CORRUPT), verdict)
                    .into())
            }
        })
    }

    fn explained<T>(&self, act: impl FnOnce() -> Sql<T>) -> Result<T> {
        act().map_err(|fault| {
            // A closure may hand on an error from the other database.
            let is_ours = matches!(fault, Fault::Sqlite(_));
            let error = self.remedy.explain(fault, &self.path);
            if is_ours && error.kind == Kind::Damaged {
                self.damage.get_or_init(|| error.clone());
            }
            error
        })
    }
}

/// Short forms of the statements that the store runs, all through the statement cache.
pub(super) trait Statements {
    fn run(&self, sql: &str, params: impl Params) -> Sql<usize>;

    /// Visits rows until `visit` returns false.
    fn each(&self, sql: &str, params: impl Params, visit: impl FnMut(&Row) -> Sql<bool>) -> Sql<()>;

    fn rows<T>(&self, sql: &str, params: impl Params, mut read: impl FnMut(&Row) -> Sql<T>) -> Sql<Vec<T>> {
        let mut rows = Vec::new();
        self.each(sql, params, |row| {
            rows.push(read(row)?);
            Ok(true)
        })?;
        Ok(rows)
    }

    fn tuples<T>(&self, sql: &str, params: impl Params) -> Sql<Vec<T>>
    where
        T: for<'a> TryFrom<&'a Row<'a>, Error = rusqlite::Error>,
    {
        self.rows(sql, params, |row| Ok(T::try_from(row)?))
    }

    fn column<T: FromSql>(&self, sql: &str, params: impl Params) -> Sql<Vec<T>> {
        self.rows(sql, params, |row| Ok(row.get(0)?))
    }

    fn one<T: FromSql>(&self, sql: &str, params: impl Params) -> Sql<Option<T>> {
        Ok(self.column(sql, params)?.into_iter().next())
    }
}

impl Statements for Connection {
    fn run(&self, sql: &str, params: impl Params) -> Sql<usize> {
        Ok(self.prepare_cached(sql)?.execute(params)?)
    }

    fn each(&self, sql: &str, params: impl Params, mut visit: impl FnMut(&Row) -> Sql<bool>) -> Sql<()> {
        let mut statement = self.prepare_cached(sql)?;
        let mut rows = statement.query(params)?;
        while let Some(row) = rows.next()?
            && visit(row)?
        {}
        Ok(())
    }
}

/// Bounds that hold every path below a folder: `0` is the character after `/`.
pub(super) fn below(folder: &str) -> (String, String) {
    if folder.is_empty() { (String::new(), char::MAX.into()) } else { (format!("{folder}/"), format!("{folder}0")) }
}

pub(super) fn json(value: &impl serde::Serialize) -> Sql<String> {
    Ok(serde_json::to_string(value)?)
}

pub(super) fn from_json<T: serde::de::DeserializeOwned>(row: &Row, column: usize) -> Sql<T> {
    Ok(serde_json::from_str(row.get_ref(column)?.as_str_or_null().map_err(rusqlite::Error::from)?.unwrap_or("null"))?)
}
