//! One SQLite file, with one writer and a few readers.

use std::{
    path::{Path, PathBuf},
    sync::OnceLock,
};

use hookctl_wire::{Error, Kind, Result};
use parking_lot::Mutex;
use rusqlite::{Connection, ErrorCode, Params, Row, TransactionBehavior, types::FromSql};

const IDLE_READERS: usize = 2;

/// Every connection's settings. The heap limit is shared by all of them, however many repositories are open.
const SETTINGS: &str = "PRAGMA cache_size = -2000; PRAGMA soft_heap_limit = 12000000; PRAGMA temp_store = MEMORY;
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

pub struct Db {
    path: PathBuf,
    /// What to do if the file turns out to be damaged.
    remedy: String,
    writer: Mutex<Connection>,
    readers: Mutex<Vec<Connection>>,
    damage: OnceLock<Error>,
}

pub(super) fn connect(path: &Path) -> Sql<Connection> {
    let connection = Connection::open(path)?;
    connection.execute_batch(SETTINGS)?;
    connection.set_prepared_statement_cache_capacity(48);
    Ok(connection)
}

impl Db {
    pub(super) fn open(path: &Path, remedy: String, prepare: impl FnOnce(&mut Connection) -> Sql<()>) -> Result<Self> {
        let open = || {
            let mut writer = connect(path)?;
            prepare(&mut writer)?;
            Ok(writer)
        };
        let writer = Mutex::new(open().map_err(|fault: Fault| fault.explain(path, &remedy))?);
        Ok(Self { path: path.to_owned(), remedy, writer, readers: Mutex::default(), damage: OnceLock::new() })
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
            let mut connection = idle.map_or_else(|| connect(&self.path), Ok)?;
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
        self.explained(|| act(&mut self.writer.lock()))
    }

    /// Reads the whole file, on a connection of its own: FTS5 checks against the segments that the connection last
    /// searched, and so finds damage in a sound index that has been written to since.
    pub fn check(&self) -> Result<()> {
        self.explained(|| match connect(&self.path)?.one::<String>("PRAGMA quick_check(1)", [])? {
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
            let error = fault.explain(&self.path, &self.remedy);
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
